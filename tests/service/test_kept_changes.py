"""Runs' entries and copies: through restarts, kills, erasure, eviction and a locked history."""

import contextlib
import os
import sqlite3

import pytest

from code_exec_service.rpc import CallError
from tests.service.helpers import actors, answer, refusal, writes
from tests.support import wait_for

DIE_IN = """
from code_exec_service.%s as owner
owner.%s = eval("lambda *arguments: kill(pid, 9)", {"kill": os.kill, "pid": os.getpid()})
"""


@pytest.fixture
def local(project):
    return project / ".code-exec" / "local"


@pytest.fixture
def file(project):
    (project / "notes.txt").write_text("first")
    return project / "notes.txt"


def is_on_disk(local, content):
    def holds(path):
        with contextlib.suppress(OSError):
            return content in path.read_bytes()

    return any(map(holds, local.rglob("*")))


def test_undo_and_redo_outlast_the_editor(start_host, file):
    toy = start_host(toy=True)
    toy.execute("editor.actors['a'] = 1\n" + writes(file, "second"))
    toy.execute("editor.actors['b'] = 1\nsave()")
    toy.kill()
    toy = start_host(toy=True)
    assert toy.agent.call("history")["entries"][0]["undoable"]
    toy.agent.call("undo", index=0)
    assert (actors(toy), file.read_text()) == ({"b": 1}, "first")
    toy.execute("save()")
    toy.kill()
    toy = start_host(toy=True)
    assert toy.agent.call("redo")["index"] == 0
    assert (actors(toy), file.read_text()) == ({"a": 1, "b": 1}, "second")


def test_a_later_run_is_named_as_the_cause_after_a_restart(start_host, file):
    host = start_host()
    for text in ("second", "third"):
        host.execute(writes(file, text))
    host.close()
    assert "by run 1" in refusal(start_host().agent, "undo", index=0).message


@pytest.mark.parametrize(
    ("owner", "name", "is_undone"),
    [("history import History", "save_changes", False), ("files import Placement", "commit", True)],
)
def test_an_undo_that_the_editor_dies_in_is_whole_or_never_was(
    start_host, file, owner, name, is_undone
):
    host = start_host()
    host.execute(writes(file, "second") + writes(file.with_name("new.txt"), "new"))
    assert host.execute(DIE_IN % (owner, name), safetyChecks=False)["success"]
    assert "exited" in refusal(host.agent, "undo").message
    host.process.wait()
    assert start_host().agent.call("get", index=0)["undone"] == is_undone
    assert {path.name: path.read_text() for path in file.parent.iterdir() if path.is_file()} == (
        {"notes.txt": "first"} if is_undone else {"notes.txt": "second", "new.txt": "new"}
    )


def test_a_run_that_the_editor_died_in_can_be_undone(start_host, file, gate, tmp_path):
    host, outside, moved = start_host(), tmp_path / "outside.txt", file.with_name("moved.txt")
    outside.write_text("first")
    move = f"os.rename({str(file)!r}, {str(moved)!r})\n"
    run = host.agent.request("execute", code=writes(outside, "second") + move + gate.code())
    gate.wait_entered()
    host.kill()
    with pytest.raises(CallError):
        answer(run)
    host = start_host()
    record = host.agent.call("get", index=0)
    assert record["state"] == "interrupted"
    assert [change["change"] for change in record["changes"]["files"]] == ["changed", "moved"]
    host.agent.call("undo")
    assert (file.read_text(), outside.read_text(), moved.exists()) == ("first", "first", False)


def test_the_builtin_host_rolls_files_back(host, file):
    record = host.execute(writes(file, "second"), rollback=True)
    assert (record["success"], record["changes"]["files"][0]["path"]) == (True, "notes.txt")
    assert (file.read_text(), host.agent.status()["canRollback"]) == ("first", True)


def test_an_erased_run_takes_its_copies_and_its_entry_along(toy, file, local):
    file.write_text("qzjxvkw secret")
    toy.execute(f"os.rename({str(file)!r}, {str(file.with_name('vkwqzjx.txt'))!r})")
    toy.execute(writes(file.with_name("vkwqzjx.txt"), "harmless"))
    assert is_on_disk(local, b"qzjxvkw secret")
    toy.designer().call("erase", all=True)
    assert not is_on_disk(local, b"qzjxvkw secret")
    assert b"vkwqzjx" not in b"".join(path.read_bytes() for path in local.glob("history.*"))
    assert "Nothing to undo" in refusal(toy.agent, "undo").message


def test_copies_count_against_the_size_and_go_with_their_runs(start_host, tmp_path, local):
    host, file = start_host(settings="history_megabytes = 2"), tmp_path / "outside.bin"
    file.write_bytes(first := os.urandom(450_000))
    for _ in range(5):
        host.execute(f"pathlib.Path({str(file)!r}).write_bytes(os.urandom(450_000))")
    wait_for(lambda: not is_on_disk(local, first))
    wait_for(lambda: host.agent.call("history")["total"] == 3)
    assert host.agent.call("undo", since=0)["indexes"] == [2, 3, 4]


def test_undo_works_from_memory_while_the_history_is_locked(start_host, file, local):
    host = start_host()
    host.execute(writes(file, "second"))
    with contextlib.closing(sqlite3.connect(local / "history.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert host.execute(writes(file, "third"))["index"] is None
        assert host.agent.call("undo")["index"] is None
        reply = host.agent.call("undo")
        assert (reply["index"], "not being recorded" in reply["notes"][0]) == (0, True)
        assert (file.read_text(), host.agent.call("get", index=0)["undone"]) == ("first", True)
    wait_for(lambda: not host.agent.status()["problems"])
    host.kill()
    assert start_host().agent.call("redo")["index"] == 0
    assert file.read_text() == "second"


def test_undo_works_from_memory_with_no_history_at_all(start_host, file, local):
    local.mkdir()
    (local / "history.sqlite").write_bytes(b"not a database" * 100)
    host = start_host()
    for text in ("second", "third"):
        host.execute(writes(file, text))
    for method, text in (("undo", "second"), ("undo", "first"), ("redo", "second")):
        host.agent.call(method)
        assert file.read_text() == text
    assert "+third" in host.agent.call("changes")["files"][0]["diff"]


def test_another_editors_runs_are_its_own_while_it_lives(start_host, file):
    first, second = start_host(toy=True), start_host(toy=True)
    second.execute(writes(file, "second"))
    first.execute("editor.actors['a'] = 1\n" + writes(file, "third"))
    for selection in ({"index": 1}, {"since": 0}):
        assert "another editor ran it" in refusal(second.designer(), "undo", **selection).message
    assert "changed since, by run 1" in refusal(second.agent, "undo").message
    first.close()
    assert second.agent.call("undo", since=0)["indexes"] == [0, 1]
    assert file.read_text() == "first"


def test_a_host_can_say_on_itself_whether_it_rolls_back(toy):
    assert toy.execute("editor.can_rollback = False")["success"]
    assert not toy.agent.status()["canRollback"]
