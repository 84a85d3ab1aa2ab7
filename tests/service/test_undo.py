"""What the service does with a host's change reports and undo steps."""

from tests.service.helpers import answer, refusal


def actors(toy):
    return toy.execute("editor.actors")["result"]


def test_undo_takes_the_newest_run_with_changes(toy):
    toy.execute("editor.actors['a'] = 1")
    moved = toy.execute("editor.actors['a'] = 2")
    assert moved["changes"]["changed"] == [
        {"path": "a", "property": "position", "old": 1, "new": 2}
    ]
    assert actors(toy) == {"a": 2}
    assert [toy.agent.call("undo")["index"] for _ in range(2)] == [1, 0]
    assert actors(toy) == {}
    assert toy.agent.call("get", index=1)["undone"]
    assert "Nothing to undo" in refusal(toy.agent, "undo").message
    assert "undone already" in refusal(toy.agent, "undo", index=1).message
    assert "left no changes" in refusal(toy.agent, "undo", index=2).message


def test_a_failed_run_says_that_its_edits_were_kept(toy):
    record = toy.execute("editor.actors['a'] = 1\nwhile True: pass", timeoutMs=100)
    assert record["errorKind"] == "Timeout"
    assert "edits were kept" in record["notes"][0]
    toy.agent.call("undo")
    assert actors(toy) == {}


def test_the_hosts_refusal_reaches_the_caller(toy):
    toy.execute("editor.actors['a'] = 1\neditor.later(lambda e=editor: e.actors.update(a=9))")
    assert "later edit" in refusal(toy.agent, "undo").message
    assert actors(toy) == {"a": 9}
    assert not toy.agent.call("get", index=0)["undone"]


def test_edits_between_frames_are_not_the_runs(toy):
    record = toy.execute(
        "editor.later(lambda e=editor: e.actors.update(hand=1))\n"
        "await next_frame()\neditor.actors['mine'] = 1"
    )
    assert [item["path"] for item in record["changes"]["added"]] == ["mine"]


def test_undo_in_the_editor_itself_shows_in_the_history(toy):
    run_id = toy.execute("editor.actors['a'] = 1")["id"]
    toy.execute(f"editor.report_undone({run_id!r}, True)")
    assert toy.agent.call("get", index=0)["undone"]


def test_undo_steps_end_with_the_editor(start_host):
    toy = start_host(toy=True)
    toy.execute("editor.actors['a'] = 1")
    toy.kill()
    toy = start_host(toy=True)
    assert not toy.agent.call("history")["entries"][0]["undoable"]
    assert "not in this editor" in refusal(toy.agent, "undo", index=0).message


def test_rollback_reports_and_reverts(toy):
    record = toy.execute("editor.actors['a'] = 1", rollback=True)
    assert (record["success"], record["changes"]["undoable"]) == (True, False)
    assert record["changes"]["added"] == [{"path": "a", "type": "Actor"}]
    assert actors(toy) == {}


def test_rollback_fails_over_what_it_left(toy):
    record = toy.execute("editor.actors['stuck one'] = 1", rollback=True)
    assert not record["success"]
    assert "did not revert stuck one" in record["error"]


def test_rollback_blocks_saving_even_without_checks(toy):
    record = toy.execute("save()", rollback=True, safetyChecks=False)
    assert record["errorKind"] == "Blocked"
    assert toy.execute("save()")["success"]


def test_leaving_the_level_is_blocked_over_work_unsaved_when_the_run_starts(toy, gate):
    toy.agent.request("execute", code=gate.code() + "editor.actors['a'] = 1")
    leave = toy.agent.request("execute", code="load_level('Cave')")
    gate.open()
    assert "unsaved work" in answer(leave)["error"]
    toy.execute("save()")
    assert toy.execute("load_level('Cave')")["success"]


def test_a_long_change_report_is_cut_but_counted(toy):
    changes = toy.execute("editor.actors = {f'a{n}': n for n in range(2000)}")["changes"]
    assert (len(changes["added"]), changes["counts"]) == (500, {"added": 2000})
    assert toy.agent.call("history")["entries"][0]["changeSummary"] == "2,000 added"


def test_undo_after_stop_takes_the_stopped_run(toy, gate):
    toy.execute("editor.actors['good'] = 1")
    toy.agent.request("execute", code="editor.actors['bad'] = 1\n" + gate.code())
    gate.wait_entered()
    assert "run 1 has not finished" in refusal(toy.agent, "undo").message
    toy.agent.request("stop")
    assert toy.agent.call("undo")["index"] == 1
    assert actors(toy) == {"good": 1}


def test_any_changed_value_is_reported_as_plain_data(toy):
    toy.execute("editor.actors.update(a=1, b=1, c=1)")
    record = toy.execute("editor.actors.update(a=math.inf, b=range(3), c='x' * 10**6)")
    infinite, odd, long = (change["new"] for change in record["changes"]["changed"])
    assert (type(infinite), odd) == (str, "range(0, 3)")
    assert len(long) < 3000
