"""What the source must avoid, because of an interpreter that the tests may not be running on."""

import ast
import re
import tomllib

from tests.provision import CHECKOUT


def test_no_pattern_repeats_a_group_possessively():
    """Python 3.11.2, which Debian 12 has, matches `(...)*+` wrongly. `(?>(...)*)` is right."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
    folders = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    files = [file for folder in folders for file in (CHECKOUT / folder).rglob("*.py")]
    found = [
        f"{file}:{node.lineno}"
        for file in files
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Constant) and re.search(r"(?<!\\)\)[*+?]\+", str(node.value))
    ]
    assert files
    assert found == []
