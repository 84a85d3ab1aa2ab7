"""What agents and the panel can ask about the editor."""

import pytest


def test_info_shows_the_view_and_the_include_tree(toy):
    root = toy.project / ".code-exec" / "snippets"
    (root / "lib").mkdir()
    (root / "lib" / "grid.py").write_text(
        '#!/usr/bin/env python\n"""\nSnap to the grid.\n\nMore.\n"""'
    )
    (root / "rocks.py").write_bytes("\ufeff# 岩石 helpers\r\nx = 1".encode())
    (root / "bare.py").write_text("x = 1  # not a doc")
    (root / "notes.txt").write_text("no code")
    toy.designer().call("select", paths=["Rock"])
    info = toy.agent.call("info")
    assert (info["level"], info["selection"]) == ("Start", [{"path": "Rock", "type": "Actor"}])
    assert info["includes"] == [
        {"path": "bare.py", "doc": ""},
        {"path": "lib/grid.py", "doc": "Snap to the grid."},
        {"path": "rocks.py", "doc": "岩石 helpers"},
    ]


def test_a_long_include_tree_keeps_the_nearest_files_and_says_so(host):
    root = host.project / ".code-exec" / "snippets"
    (root / "a_library").mkdir()
    for number in range(250):
        (root / "a_library" / f"part_{number}.py").touch()
    (root / "rocks.py").touch()
    info = host.agent.call("info")
    assert info["includes"][-1]["path"] == "rocks.py"
    assert info["notes"] == ["200 of 251 includes are listed."]


def test_lookup(host):
    def first(query):
        return host.agent.call("lookup", query=query)[0]

    assert first("json.dumps")["signature"].startswith("dumps(obj")
    assert "Serialize" in first("json dumps")["doc"]
    assert first("PurePath.with_suffix")["name"] == "pathlib.PurePath.with_suffix"
    assert first("pathlib.Path.with_suffix")["name"] == "pathlib.Path.with_suffix"
    assert first("progress")["signature"].startswith("progress(done")
    members = [entry["name"] for entry in host.agent.call("lookup", query="threading.Event")]
    assert members[0] == "threading.Event"
    assert "threading.Event.wait" in members
    assert host.agent.call("lookup", query="no such thing anywhere") == []


@pytest.mark.parametrize(
    ("code", "start", "name"),
    [
        ("os.path.jo", 8, "join"),
        ("import json as j\nif j.du", 22, "dumps"),
        ("from pathlib import Path\np = Path('x')\np.ex", 41, "exists"),
        ("spacing = 2\nprint(spa", 18, "spacing"),
        ("next_f", 0, "next_frame"),
    ],
)
def test_completion(host, code, start, name):
    completions = host.agent.call("complete", code=code)
    assert completions["start"] == start
    assert name in [item["name"] for item in completions["items"]]
