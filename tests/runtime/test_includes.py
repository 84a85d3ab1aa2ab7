"""Reading includes: the root, edits, encodings and bounds."""

import json
import os
import sys
import types

import pytest

import code_exec
from code_exec import sources
from tests.golden import saved_forms


@pytest.fixture
def root(tmp_path):
    (tmp_path / "关卡 一 [a-z]/lib").mkdir(parents=True)
    return tmp_path / "关卡 一 [a-z]"


def run(root, code, *include, **options):
    return code_exec.run(code, include, root, **options)


def test_an_edit_of_the_same_size_and_time_is_seen(root):
    helper = root / "lib/helper.py"
    for number in "12":
        helper.write_text(f"N = {number}")
        os.utime(helper, (1, 1))
        assert run(root, "import helper\nhelper.N", "lib")["value"] == number
        assert run(root, "N", "lib/helper.py")["value"] == number
    assert [path.name for path in helper.parent.iterdir()] == ["helper.py"]


def test_a_folder_is_importable_for_its_run_only(root, monkeypatch):
    hosts = types.ModuleType("utilities")
    monkeypatch.setitem(sys.modules, "utilities", hosts)
    (root / "lib/utilities.py").write_text("OWNER = 'author'")
    (root / "lib/extra.py").write_text("")
    assert run(root, "import extra, utilities\nutilities.OWNER", "lib")["value"] == "author"
    assert sys.modules["utilities"] is hosts
    assert "ModuleNotFoundError" in run(root, "import extra")["error"]


def test_the_disk_is_not_read_through_the_hosts_path(root, monkeypatch):
    monkeypatch.syspath_prepend(root)
    (root / "lib/__init__.py").write_text("")
    (root / "lib/late.py").write_text("N = 1")
    started = code_exec.start("from lib import late\nlate.N", ["lib"], root)
    (root / "lib/late.py").write_text("N = 2")
    assert started.finish()["value"] == "1"


@pytest.mark.parametrize("way", ["dots", "absolute", "link", "link_in_folder", "linked_folder"])
def test_leaving_the_root_needs_the_hosts_consent(root, way):
    outside = root.with_name(f"{root.name}-sibling") / "secret.py"
    outside.parent.mkdir()
    outside.write_text("N = 5")
    (root / "link.py").symlink_to(outside)
    if way == "linked_folder":
        (root / "lib/more").symlink_to(outside.parent)
    else:
        (root / "lib/secret.py").symlink_to(outside)
    include, code = {
        "dots": (f"../{root.name}-sibling/secret.py", "N"),
        "absolute": (outside, "N"),
        "link": ("link.py", "N"),
        "link_in_folder": ("lib", "import secret\nsecret.N"),
        "linked_folder": ("lib", "from more import secret\nsecret.N"),
    }[way]
    response = run(root, code, include)
    assert (response["errorKind"], "outside" in response["error"]) == ("InvalidRequest", True)
    assert run(root, code, include, include_outside_root=True)["value"] == "5"


def test_a_link_cycle_and_a_pipe_do_not_hang(root):
    (root / "lib/again").symlink_to(root / "lib")
    assert run(root, "1", "lib")["success"]
    os.mkfifo(root / "lib/pipe.py")
    assert "not an ordinary file" in run(root, "1", "lib")["error"]


@pytest.mark.parametrize(
    "data",
    [
        *saved_forms("if True:\n    word = 'é'\n    more = 1\n"),
        "# coding: cp1252\nword = 'é'".encode("cp1252"),
    ],
)
def test_a_file_from_another_editor_runs(root, data):
    (root / "lib/saved.py").write_bytes(data)
    assert run(root, "word", "lib/saved.py")["value"] == "é"
    assert run(root, "import saved\nsaved.word", "lib")["value"] == "é"


def test_an_included_file_binds_names_through_its_own_module(root):
    own = "sys.modules[__name__]"
    (root / "units.py").write_text(f"gone = 1\nsetattr({own}, 'metre', 100)\ndel {own}.gone")
    assert run(root, "metre, 'gone' in globals()", "units.py")["value"] == "[100, false]"


def test_included_files_with_like_names_keep_their_own_classes(root):
    names = ["lib/a.py", "lib_a.py", "lib.a.py"]
    for number, name in enumerate(names):
        (root / name).write_text(f"class K{number}: pass")
    code = "[inspect.getfile(pickle.loads(pickle.dumps(k)))[-8:] for k in (K0, K1, K2)]"
    assert json.loads(run(root, code, *names)["value"]) == names


def test_a_suffix_in_capitals_counts(root):
    (root / "lib/saved.PY").write_text("N = 1")
    assert run(root, "import saved\nN + saved.N", "lib", "lib/saved.PY")["value"] == "2"


@pytest.mark.parametrize(("encoding", "cause"), [("utf-16", "UTF-16"), ("cp1252", "encoding")])
def test_an_unreadable_encoding_is_named(root, encoding, cause):
    (root / "saved.py").write_text("word = 'é'", encoding)
    error = run(root, "word", "saved.py")["error"]
    assert "saved.py" in error
    assert cause in error


def test_includes_are_bounded(root):
    with (root / "huge.py").open("wb") as file:
        file.truncate(sources.MAX_INCLUDE_BYTES + 1)
    assert "bytes" in run(root, "1", "huge.py")["error"]
    for number in range(sources.MAX_INCLUDE_FILES + 1):
        (root / f"lib/m{number}.py").touch()
    assert "1000 files" in run(root, "1", "lib")["error"]
