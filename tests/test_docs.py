"""The manual's examples run, and its links lead somewhere."""

import contextlib
import dataclasses
import json
import re
import shlex
import subprocess
import sys

import pytest

from code_exec_service.settings import Settings, read_settings
from code_exec_ui.qt_start import DEBIAN_PACKAGES
from tests.agent import connect_agent
from tests.manual import example
from tests.provision import CHECKOUT
from tests.support import CODE_EXEC, HostProcess, cli

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def test_a_new_host_needs_only_the_seam(project):
    command = [sys.executable, "-c", example("architecture.md", "python")]
    with contextlib.closing(HostProcess(command, project, cwd=project)) as game:
        assert cli("execute", "world['score'] += 5\nworld").stdout == '{"score": 5}\n'
        assert game.execute("world['quit'] = True")["success"]
        assert game.process.wait(30) == 0


def test_the_client_example(host):
    subprocess.run(
        [sys.executable, "-c", example("protocol.md", "python")], cwd=host.project, check=True
    )
    assert host.agent.call("get", index=0)["author"] == "build script"


def test_the_command_line_example(host):
    command, output = example("cli.md", "console").split("\n", 1)
    assert cli(*shlex.split(command)[2:]).stdout == output


def test_the_settings_page_has_every_setting_with_its_default(project):
    (project / ".code-exec" / "settings.toml").write_text(example("settings.md", "toml"))
    assert read_settings(project) == (Settings(timeout_ms=60_000, history_runs=250_000), [])
    page = (CHECKOUT / "docs" / "settings.md").read_text(encoding="utf-8")
    for name, default in dataclasses.asdict(Settings()).items():
        assert f"| `{name}` | {'`false`' if default is False else f'{default:,}'} |" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_mcp_entry_starts_the_server(host):
    text = example("agents.md", "json").replace("/path/to/code-exec", CODE_EXEC)
    (entry,) = json.loads(text)["mcpServers"].values()
    with connect_agent(command=(entry["command"], *entry["args"])) as agent:
        assert agent.call(code="6 * 7")["data"]["result"] == 42


def test_the_readme_names_the_libraries_that_the_tests_install():
    readme = (CHECKOUT / "README.md").read_text(encoding="utf-8")
    named = re.search(r"apt install (.*?)\n(?! )", readme, re.DOTALL)[1].replace("\\", "").split()
    assert named == ["python3-venv", *DEBIAN_PACKAGES.split()]
