"""Which runs an undo or a redo takes, who may ask for it, and what the records then say."""

import pytest

from tests.service.helpers import actors, answer, by_hand, refusal, writes
from tests.support import wait_for


@pytest.fixture
def designer(toy):
    return toy.designer()


def place(client, name, position, **fields):
    return client.execute(f"editor.actors[{name!r}] = {position!r}", **fields)


def flags(client, index):
    record = client.call("get", index=index)
    return record["undone"], record["redoable"], record["changes"]["undoable"]


def test_undo_takes_the_newest_run_with_changes_and_redo_brings_it_back(toy):
    place(toy, "a", 1)
    changes = place(toy, "a", 2)["changes"]
    assert changes["changed"] == [
        {"path": "a", "property": "position", "old": 1, "new": 2, "file": "level.json"}
    ]
    assert (changes["undoable"], changes["obstacle"]) == (True, None)
    toy.execute("1")
    assert toy.agent.call("undo") == {"index": 1, "indexes": [1], "notes": [], "skipped": []}
    assert toy.agent.call("undo")["index"] == 0
    assert (actors(toy), flags(toy.agent, 1)) == ({}, (True, True, False))
    assert "Nothing to undo" in refusal(toy.agent, "undo").message
    assert "undone already" in refusal(toy.agent, "undo", index=1).message
    assert "left no changes" in refusal(toy.agent, "undo", index=2).message
    assert [toy.agent.call("redo")["index"] for _ in range(2)] == [0, 1]
    assert (actors(toy), flags(toy.agent, 1)) == ({"a": 2}, (False, False, True))
    assert "Nothing to redo" in refusal(toy.agent, "redo").message
    assert "none of it is undone" in refusal(toy.agent, "redo", index=1).message


def test_a_bare_undo_takes_a_run_that_only_wrote_a_file(toy):
    place(toy, "a", 1)
    toy.execute(writes(toy.project / "notes.txt", "text"))
    assert toy.agent.call("undo")["index"] == 1
    assert (actors(toy), (toy.project / "notes.txt").exists()) == ({"a": 1}, False)


def test_a_bare_undo_takes_the_callers_own_and_the_designers_anyones(toy, designer):
    other = toy.client("other")
    for number, client in enumerate((toy.agent, other, other, designer)):
        place(client, f"a{number}", 1)
    assert toy.agent.call("undo")["index"] == 0
    assert "no run by tester" in refusal(toy.agent, "undo").message
    assert other.call("undo")["index"] == 2
    assert toy.agent.call("redo")["index"] == 0
    assert [designer.call("undo")["index"] for _ in range(3)] == [3, 1, 0]


def test_a_run_is_undone_from_the_middle_past_other_work(toy):
    place(toy, "a", 1)
    place(toy, "b", 1)
    by_hand(toy, "editor.actors['c'] = 1")
    toy.agent.call("undo", index=0)
    assert actors(toy) == {"b": 1, "c": 1}


def test_a_range_goes_back_and_comes_back_whole(toy):
    place(toy, "kept", 1, task="First")
    task = place(toy, "a", 1, task="Second")["task"]["id"]
    place(toy.client("other"), "b", 1)
    place(toy, "trial", 1, rollback=True)
    place(toy, "a", 2)
    assert toy.agent.call("undo", task=task)["indexes"] == [1, 4]
    assert actors(toy) == {"kept": 1, "b": 1}
    assert toy.agent.call("redo", task=task)["indexes"] == [1, 4]
    assert toy.agent.call("undo", since=1)["indexes"] == [1, 2, 4]
    assert toy.agent.call("redo")["indexes"] == [1, 2, 4]
    assert toy.agent.call("undo", since=0)["index"] == 4
    assert actors(toy) == {}
    toy.agent.call("redo", since=0)
    assert actors(toy) == {"kept": 1, "a": 2, "b": 1}


def test_runs_go_back_in_the_order_in_which_they_ran(toy, designer):
    designer.call("setMode", mode="ask")
    late = toy.agent.request("execute", code="editor.actors['a'] = 2")
    (waiting,) = wait_for(lambda: designer.status()["waiting"])
    place(designer, "a", 1)
    designer.call("approve", id=waiting)
    assert answer(late)["index"] == 0
    assert designer.call("undo", since=0)["indexes"] == [1, 0]
    assert designer.execute("editor.actors")["result"] == {}


def test_only_takes_a_part(toy):
    file = toy.project / "notes.txt"
    toy.execute("editor.actors.update(a=1, b=1)\n" + writes(file, "text"))
    place(toy, "c", 1)
    assert toy.agent.call("undo", only=["a", "notes.txt"])["index"] == 0
    assert (actors(toy), file.exists()) == ({"b": 1, "c": 1}, False)
    assert flags(toy.agent, 0) == (False, True, True)
    assert "at or under a" in refusal(toy.agent, "undo", index=0, only=["a"]).message
    toy.agent.call("redo", index=0, only=["notes.txt"])
    toy.agent.call("undo", index=0)
    assert (actors(toy), file.exists()) == ({"c": 1}, False)


def test_a_conflict_is_named_and_only_the_designer_goes_past_it(toy, designer):
    toy.execute("editor.actors.update(a=0, b=0)")
    toy.execute("editor.actors.update(a=1, b=1)")
    place(toy, "a", 2)
    text = "position of a in level.json has been changed since, by run 2"
    assert text in refusal(toy.agent, "undo", index=1).message
    forecast = toy.agent.call("conflicts", index=1)
    assert [(c["path"], c["property"], c["run"]) for c in forecast["conflicts"]] == [
        ("a", "position", 2)
    ]
    assert (forecast["indexes"], forecast["obstacle"]) == ([1], f"{text}.")
    assert "Only the designer" in refusal(toy.agent, "undo", index=1, onConflict="skip").message
    assert actors(toy) == {"a": 2, "b": 1}

    assert designer.call("undo", index=1, onConflict="skip")["skipped"] == forecast["conflicts"]
    assert actors(toy) == {"a": 2, "b": 0}
    assert "Nothing was undone" in refusal(designer, "undo", index=1, onConflict="skip").message
    designer.call("undo", index=1, onConflict="overwrite")
    assert actors(toy) == {"a": 0, "b": 0}
    designer.call("redo", index=1)
    assert actors(toy) == {"a": 2, "b": 1}


def test_an_agent_leaves_the_designers_runs_and_undos_alone(toy, designer):
    place(toy, "a", 1)
    place(designer, "b", 1)
    toy.execute("editor.actors.update(c=1, d=1)")
    assert (
        "Run 1 cannot be undone: it is the designer's"
        in refusal(toy.agent, "undo", since=0).message
    )
    assert (flags(toy.agent, 1)[2], flags(designer, 1)[2]) == (False, True)
    assert toy.agent.call("undo", since=0, only=["a"])["indexes"] == [0]
    designer.call("undo", index=2, only=["c"])
    toy.agent.call("undo", index=2)
    for selection in ({}, {"index": 2}, {"since": 0}):
        assert "the designer took it back" in refusal(toy.agent, "redo", **selection).message
    assert actors(toy) == {"b": 1}
    designer.call("redo", index=2)
    toy.agent.call("undo", index=2)
    assert toy.agent.call("redo")["index"] == 2


def test_cleared_runs_are_out_of_an_agents_reach(toy, designer):
    place(toy, "a", 1)
    place(toy, "b", 1)
    toy.agent.call("undo")
    toy.agent.call("clear")
    place(toy, "c", 1)
    assert "Nothing to redo" in refusal(toy.agent, "redo").message
    assert [item["path"] for item in toy.agent.call("changes", since=0)["added"]] == ["c"]
    reply = toy.agent.call("undo", since=0)
    assert (reply["indexes"], "Runs before 2" in reply["notes"][0]) == ([2], True)
    assert designer.call("undo", since=0)["indexes"] == [0]


def test_a_redo_waits_for_approval_and_looks_again_when_it_starts(toy, designer):
    place(toy, "a", 1, purpose="Add a")
    place(toy, "b", 1)
    toy.agent.call("undo", since=0)
    designer.call("setMode", mode="ask")
    redo = toy.agent.request("redo", since=0)
    (waiting,) = wait_for(lambda: designer.status()["waiting"])
    approval = designer.call("approval", id=waiting)
    assert (approval["action"], approval["indexes"]) == ("redo", [0, 1])
    designer.call("redo", index=1)
    designer.call("approve", id=waiting)
    assert answer(redo)["indexes"] == [0]
    designer.call("setMode", mode="paused")
    assert "paused" in refusal(toy.agent, "undo").message


def test_a_request_that_arrives_twice_is_carried_out_once(toy):
    for name in "ab":
        place(toy, name, 1)
    assert [toy.agent.call("undo", id="same")["index"] for _ in range(2)] == [1, 1]
    toy.agent.call("undo")
    assert [toy.agent.call("redo", id="again")["index"] for _ in range(2)] == [0, 0]
    assert actors(toy) == {"a": 1}


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"index": 0, "since": 0}, "one of index, since and task"),
        ({"since": 5}, "Valid range: 0-0"),
        ({"since": -1}, "Valid range: 0-0"),
        ({"only": [""]}, "none empty"),
        ({"only": "a"}, "only takes a list"),
        ({"onConflict": "force"}, "overwrite or skip"),
    ],
)
def test_a_wrong_selection_is_refused_with_its_cause(toy, designer, params, cause):
    place(toy, "a", 1)
    for method in ("undo", "redo", "conflicts"):
        error = refusal(designer, method, **params)
        assert (error.kind, cause in error.message) == ("InvalidRequest", True)


def test_a_failed_run_says_that_its_edits_were_kept(toy):
    record = toy.execute("editor.actors['a'] = 1\nwhile True: pass", timeoutMs=100)
    assert record["errorKind"] == "Timeout"
    assert "edits were kept" in record["notes"][0]
    toy.agent.call("undo")
    assert actors(toy) == {}


def test_undo_after_stop_takes_the_stopped_run(toy, gate):
    place(toy, "good", 1)
    toy.agent.request("execute", code="editor.actors['bad'] = 1\n" + gate.code())
    gate.wait_entered()
    assert "run 1 has not finished" in refusal(toy.agent, "undo").message
    toy.agent.request("stop")
    assert toy.agent.call("undo")["index"] == 1
    assert actors(toy) == {"good": 1}


def test_what_was_not_tracked_is_said_to_stay(toy):
    toy.execute("editor.actors['a'] = 1\neditor.untracked.append('the mail that it sent')")
    only = toy.execute("editor.untracked.append('the build that it began')")["changes"]
    assert only["untracked"] == [{"kind": "toy", "what": "the build that it began"}]
    assert (only["undoable"], "the build" in only["obstacle"]) == (False, True)
    for selection in ({}, {"index": 1}):
        assert "the build that it began" in refusal(toy.agent, "undo", **selection).message
    reply = toy.agent.call("undo", since=0)
    assert (reply["indexes"], actors(toy)) == ([0], {})
    assert reply["notes"] == [
        "Not undone of run 0: the mail that it sent.",
        "Not undone of run 1: the build that it began.",
    ]


def test_a_rollback_is_a_run_and_its_undo(toy):
    record = toy.execute("editor.actors['a'] = 1\nsave()", rollback=True)
    changes = record["changes"]
    assert (record["success"], record["undone"], changes["undoable"]) == (True, True, False)
    assert [item["path"] for item in changes["added"] + changes["files"]] == ["a", "level.json"]
    assert (actors(toy), (toy.project / "level.json").read_text()) == ({}, "{}")
    assert toy.execute("editor.steps")["result"] == []
    assert "Nothing to redo" in refusal(toy.agent, "redo").message
    toy.agent.call("redo", index=0)
    assert (actors(toy), toy.execute("editor.has_unsaved_work()")["result"]) == ({"a": 1}, False)


def test_a_rollback_fails_over_what_it_left(toy):
    code = "editor.actors.update(stuck=1, free=1)\neditor.untracked.append('the mail')"
    record = toy.execute(code, rollback=True)
    assert (record["success"], record["undone"]) == (False, False)
    assert record["changes"]["unreverted"] == ["stuck in level.json is stuck", "the mail"]
    assert "did not revert" in record["error"]
    assert actors(toy) == {"stuck": 1}


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("editor.actors['stuck'] = 1", "stuck in level.json is stuck"),
        (
            "editor.actors['a'] = 1\neditor.state.write = lambda edits: None",
            "the editor does not accept the value for a in level.json",
        ),
    ],
)
def test_a_rollback_that_takes_back_nothing_says_so(toy, code, why):
    assert toy.execute(code, rollback=True)["error"] == f"Nothing was rolled back: {why}."


def test_leaving_the_level_is_blocked_over_work_unsaved_when_the_run_starts(toy, gate):
    toy.agent.request("execute", code=gate.code() + "editor.actors['a'] = 1")
    leave = toy.agent.request("execute", code="load_level('Cave')")
    gate.open()
    assert "unsaved work" in answer(leave)["error"]
    toy.execute("save()")
    assert toy.execute("load_level('Cave')")["success"]


def test_a_hand_edit_between_two_runs_with_one_result_is_a_conflict(toy):
    place(toy, "a", 0)
    place(toy, "a", 2)
    by_hand(toy, "editor.actors['a'] = 1")
    place(toy, "a", 2)
    assert "position of a" in refusal(toy.agent, "undo", since=1).message
    assert actors(toy) == {"a": 2}


@pytest.mark.parametrize("named", [{"index": 0}, {"since": 0}])
def test_a_run_is_undone_again_if_its_undo_ended_unsaved(toy, named):
    place(toy, "a", 1)
    by_hand(toy, "editor.save()")
    toy.agent.call("undo")
    refusal(toy.agent, "undo", **named)
    by_hand(toy, "editor.reload()")
    assert "Nothing to undo" in refusal(toy.agent, "undo").message
    assert toy.agent.call("undo", **named)["indexes"] == [0]
    assert (actors(toy), flags(toy.agent, 0)) == ({}, (True, True, False))
    toy.agent.call("redo")
    assert actors(toy) == {"a": 1}


def test_an_undone_run_is_not_undone_again_over_later_work(toy):
    place(toy, "a", 1)
    toy.agent.call("undo")
    by_hand(toy, "editor.actors['a'] = 2")
    assert "undone already" in refusal(toy.agent, "undo", index=0).message
    place(toy, "a", 1)
    assert "undone already" in refusal(toy.agent, "undo", index=0).message


def test_an_undo_says_when_it_found_nothing_to_change(toy):
    place(toy, "a", 1)
    by_hand(toy, "editor.reload()")
    assert "as before already" in toy.agent.call("undo")["notes"][0]
