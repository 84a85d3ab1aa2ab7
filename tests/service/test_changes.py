"""Reports of what runs changed, and whether that can be undone now."""

from tests.service.helpers import answer, by_hand, refusal, writes


def undoable(client, **query):
    return [run["undoable"] for run in client.call("history", **query)["entries"]]


def test_a_run_that_changes_nothing_has_an_empty_report(host):
    lists = {name: [] for name in ("added", "removed", "changed", "files", "settings", "untracked")}
    empty = lists | {"undoable": False, "obstacle": None, "notes": []}
    assert host.execute("1")["changes"] == empty == host.agent.call("get", index=0)["changes"]
    assert "Nothing to undo" in host.agent.call("changes")["obstacle"]


def test_edits_between_frames_are_not_the_runs(toy):
    record = toy.execute(
        "editor.later(lambda e=editor: e.actors.update(hand=1))\n"
        "await next_frame()\neditor.actors['mine'] = 1"
    )
    assert [item["path"] for item in record["changes"]["added"]] == ["mine"]


def test_a_long_report_is_cut_but_counted_and_the_entry_is_whole(toy):
    changes = toy.execute(
        "editor.actors = {f'a{n}': n for n in range(2000)}\n"
        f"for n in range(501): pathlib.Path({str(toy.project)!r}, f'{{n}}.txt').touch()"
    )["changes"]
    assert (len(changes["added"]), len(changes["files"])) == (500, 500)
    assert changes["counts"] == {"added": 2000, "files": 501}
    assert toy.agent.call("history")["entries"][0]["changeSummary"] == "2,000 added, 501 files"
    assert len(toy.agent.call("changes")["added"]) == 2000
    toy.agent.call("undo")
    assert (toy.execute("editor.actors")["result"], [*toy.project.glob("*.txt")]) == ({}, [])


def test_any_changed_value_is_reported_as_plain_data_and_kept_exactly(toy):
    toy.execute("editor.actors.update(a=1, b=1, c=1)")
    record = toy.execute("editor.actors.update(a=math.inf, b=range(3), c='x' * 10**6)")
    infinite, odd, long = (change["new"] for change in record["changes"]["changed"])
    assert (type(infinite), odd) == (str, "range(0, 3)")
    assert len(long) < 3000
    assert toy.agent.call("changes")["changed"][0]["new"] == infinite
    toy.agent.call("undo")
    toy.agent.call("redo")
    assert toy.execute("len(editor.actors['c'])")["result"] == 10**6


def test_the_changes_of_a_task_are_net_and_have_diffs(toy, tmp_path):
    inside, outside = toy.project / "notes.txt", tmp_path / "secret.txt"
    inside.write_text("one\n")
    toy.execute("editor.actors.update(a=1, gone=1)\n" + writes(inside, "two\n"))
    toy.execute("editor.actors = {'a': 2}\n" + writes(inside, "three\n") + writes(outside, "key"))
    task = toy.execute("editor.actors['undone'] = 1")["task"]["id"]
    toy.agent.call("undo")
    changes = toy.agent.call("changes", task=task)
    assert ([item["path"] for item in changes["added"]], changes["removed"]) == (["a"], [])
    assert (changes["indexes"], changes["undoable"]) == ([0, 1], True)
    diffs = {file["path"]: file.get("diff") for file in changes["files"]}
    assert "-one\n+three" in diffs["notes.txt"]
    assert diffs[outside.as_posix()] is None
    assert all(file["diff"] for file in toy.designer().call("changes", since=1)["files"])
    newest = toy.agent.call("changes")
    assert (newest["added"][0]["path"], newest["obstacle"]) == ("undone", "It is undone already.")


def test_undoable_is_checked_against_the_present(toy):
    toy.execute("editor.actors['a'] = 1")
    toy.execute("editor.actors['b'] = 1")
    by_hand(toy, "editor.actors['a'] = 9")
    changes = toy.agent.call("get", index=0)["changes"]
    assert (changes["undoable"], "position of a" in changes["obstacle"]) == (False, True)
    assert undoable(toy.agent) == [False, True, False]
    assert undoable(toy.agent, check=False) == [None] * 3
    by_hand(toy, "editor.actors['a'] = 1")
    assert toy.agent.call("get", index=0)["changes"]["undoable"]


def test_nothing_is_undoable_while_a_run_is_under_way(toy, gate):
    toy.execute("editor.actors['a'] = 1")
    run = toy.agent.request("execute", code=gate.code("await next_frame()"))
    gate.wait_entered()
    assert toy.agent.call("get", index=0)["changes"]["obstacle"] == "Run 1 is under way."
    assert undoable(toy.agent) == [False, False]
    assert "has not finished" in refusal(toy.agent, "changes", index=1).message
    gate.open()
    answer(run)
    assert undoable(toy.agent) == [True, False]


def test_a_stalled_editor_is_the_obstacle(toy, gate):
    toy.execute("editor.actors['a'] = 1")
    toy.execute(gate.stall())
    gate.wait_entered()
    changes = toy.agent.call("get", index=0)["changes"]
    assert (changes["undoable"], "cannot answer now" in changes["obstacle"]) == (False, True)


def test_a_file_with_no_copy_is_an_obstacle_from_the_start(host):
    with (host.project / "huge.bin").open("wb") as file:
        file.truncate(200 << 20)
    changes = host.execute(writes(host.project / "huge.bin", ""), safetyChecks=False)["changes"]
    assert (changes["undoable"], "huge.bin has no copy" in changes["obstacle"]) == (False, True)
    assert "huge.bin has no copy" in refusal(host.agent, "undo").message


def test_what_changed_while_a_run_waited_is_not_an_agents_to_undo(toy, gate):
    toy.execute("editor.actors['a'] = 1")
    run = toy.agent.request("execute", code=gate.stall() + "\nawait next_frame()")
    gate.wait_entered()
    by_hand = toy.project / "by hand.txt"
    by_hand.write_text("mine")
    gate.open()
    assert not answer(run)["changes"]["undoable"]
    assert "only the designer" in refusal(toy.agent, "undo", index=1).message
    assert toy.agent.call("undo")["index"] == 0
    assert by_hand.exists()
