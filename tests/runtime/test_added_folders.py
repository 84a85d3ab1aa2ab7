"""Modules that a snippet imports through its own `sys.path.append`."""

import importlib
import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from .isolation import isolated
from .support import run

ADD = "sys.path.append(folder)\n"


@contextmanager
def folder_with(files):
    with tempfile.TemporaryDirectory(suffix="关卡 [1]", ignore_cleanup_errors=True) as folder:
        write(folder, files)
        yield folder


def write(folder, files):
    """Every version of a file has the same time, as edits within one second do."""
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        os.utime(path, (1, 1))


@isolated(threads=["main"])
def test_an_edit_is_seen_and_an_unchanged_module_keeps_its_state():
    sys.pycache_prefix = None
    files = {"tool.py": "from parts.size import N\nruns = []", "parts/size.py": "N = 1"}
    code = f"{ADD}import tool\nsys.path.pop()\ntool.runs.append(tool.N)\ntool.runs"
    with folder_with(files) as folder:
        assert [run(code, folder=folder)["value"] for _ in range(2)] == ["[1]", "[1, 1]"]
        write(folder, {"parts/size.py": "N = 2"})
        assert run(code, folder=folder)["value"] == "[2]"


@isolated(threads=["main"])
def test_the_same_name_in_another_folder_is_another_module():
    with folder_with({"tool.py": "N = 1"}) as one, folder_with({"tool.py": "N = 2"}) as two:
        values = [run(f"{ADD}from tool import N\nN", folder=f)["value"] for f in (one, two, one)]
    assert values == ["1", "2", "1"]


@isolated(threads=["main"])
def test_a_library_is_imported_only_once():
    # Whichever is a file of its own: Debian builds many into the interpreter.
    extension = next(
        name for name in ("unicodedata", "mmap") if name not in sys.builtin_module_names
    )
    library = Path(importlib.import_module(extension).__file__)
    installed = {"installed.py": "N = 1", "installed-1.dist-info/METADATA": ""}
    native = {"native/__init__.py": f"from . import {extension}\nN = 1"}
    for files, name in ((installed, "installed"), (native, "native")):
        with folder_with(files) as folder:
            if files is native:
                shutil.copy(library, Path(folder, name))
            run(f"{ADD}import {name}", folder=folder)
            module = sys.modules[name]
            write(folder, dict.fromkeys(files, "N = 2"))
            assert run(f"{ADD}import {name}\n{name}.N", folder=folder)["value"] == "1"
            assert sys.modules[name] is module
