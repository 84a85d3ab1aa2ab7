"""Histories that release 0.2.0 wrote (stored/make_format_1.py) open whole."""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from code_exec_service.history import History, Query
from code_exec_service.settings import Settings
from tests.service.helpers import refusal

ARCHIVE = Path(__file__).with_name("stored") / "format-1.zip"
NEW_LISTS = {"files": [], "settings": [], "untracked": []}
# For each folder: dies just before that many statements have been given to SQLite.
OPEN_AND_DIE = """
import itertools, os, pathlib, signal, sqlite3, sys
from code_exec_service.history import History
from code_exec_service.settings import Settings

def connect(*arguments, real=sqlite3.connect, **options):
    database = real(*arguments, **options)
    database.set_trace_callback(lambda sql: next(left) or os.kill(os.getpid(), signal.SIGKILL))
    return database

sqlite3.connect = connect
for line in sys.stdin:
    count, folder = line.rstrip("\\n").split(" ", 1)
    if os.fork() == 0:
        left = itertools.count(int(count), -1)
        os._exit(History(pathlib.Path(folder), "dying", Settings(), print).check() is not None)
    print(os.wait()[1], flush=True)
"""


def unpack(name, folder):
    """Put that history in the folder, and return the records that 0.2.0 read in it."""
    folder.mkdir(parents=True)
    for member in zipfile.Path(ARCHIVE, f"{name}/").iterdir():
        (folder / member.name).write_bytes(member.read_bytes())
    return json.loads((folder / "records.json").read_bytes())


def as_in_format_1(record):
    record = {name: value for name, value in record.items() if name not in ("task", "redoable")}
    if changes := record["changes"]:
        assert {name: changes.pop(name) for name in NEW_LISTS} == NEW_LISTS
        changes |= {"undoable": False}
        del changes["obstacle"]
    return record


def grouped(runs):
    tasks = {}
    for run in runs:
        tasks.setdefault(run["task"]["id"], []).append(run["index"])
    return [*tasks.values()]


# Twenty minutes passed before run 5, and each author has tasks of their own.
TASKS = [[0, 4], [1, 2], [3], [5, 6, 8, 9, 10, 11], [7]]


@pytest.fixture
def local(project):
    return project / ".code-exec" / "local"


@pytest.mark.parametrize("name", ["killed", "closed"])
def test_every_record_is_as_it_was(start_host, local, name):
    records = unpack(name, local)
    host = start_host()
    designer = host.designer()
    assert [as_in_format_1(designer.call("get", index=r["index"])) for r in records] == records
    assert host.execute("1")["index"] == len(records)


def test_old_runs_keep_their_flags_and_get_tasks(start_host, local):
    unpack("killed", local)
    toy = start_host(toy=True)
    assert grouped(toy.designer().call("history", limit=100)["entries"]) == TASKS
    seen = toy.agent.call("history", limit=100)["entries"]
    assert seen[0]["index"] == 2
    assert [run["index"] for run in seen if run["pinned"]] == [6]
    assert [run["index"] for run in seen if run["undone"]] == [5]
    assert [run["state"] for run in seen[-2:]] == ["interrupted", "expired"]
    assert not any(run["undoable"] or run["redoable"] for run in seen)
    assert toy.agent.call("history", search="森林")["total"] == 1
    assert toy.agent.call("history", task=seen[-1]["task"]["id"])["total"] == 6


def test_old_runs_say_why_they_cannot_be_undone(start_host, local):
    unpack("killed", local)
    toy = start_host(toy=True)
    toy.execute("editor.actors['new'] = 1")
    changes = toy.agent.call("changes", index=2)
    assert [item["path"] for item in changes["added"]] == ["rock", "tree"]
    assert "An older Code Exec ran it" in changes["obstacle"]
    assert "older Code Exec" in refusal(toy.agent, "undo", index=3).message
    assert "older Code Exec" in refusal(toy.agent, "redo", index=5).message
    assert "Run 7 cannot be undone" in refusal(toy.designer(), "undo", since=0).message
    assert toy.agent.call("undo", since=8)["indexes"] == [12]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks.")
def test_the_migration_survives_a_kill_before_any_statement(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", OPEN_AND_DIE], **pipes) as dying:
        kills = 0
        while True:
            records = unpack("killed", folder := tmp_path / str(kills))
            print(kills, folder, file=dying.stdin)
            status = int(dying.stdout.readline())
            with contextlib.closing(History(folder, "next", Settings(), print)) as history:
                read = [history.get(record["index"], hidden_too=True) for record in records]
                assert grouped(history.page(Query(limit=100))["entries"]) == TASKS
                assert [run.index for run in history.changed.since(0)] == [7, 5, 3, 2, 1]
            assert [as_in_format_1(record) for record in read] == records
            if status == 0:
                break
            assert status == 9
            kills += 1
    assert kills > 50


def test_an_editor_of_format_1_may_go_on_writing(start_host, local):
    unpack("killed", local)
    with contextlib.closing(sqlite3.connect(local / "history.sqlite")) as older:
        older.execute("PRAGMA foreign_keys=1")
        summary, record = older.execute(
            "SELECT summary, record FROM records WHERE idx = 3"
        ).fetchone()
        toy = start_host(toy=True)
        toy.execute("editor.actors['new'] = 1")
        with older:  # these are its statements
            older.execute("UPDATE counter SET next_index = next_index + 1")
            older.execute(
                "INSERT INTO runs (idx, id, session, author, started) VALUES (?, ?, ?, ?, ?)",
                (13, "late", "older", "other", 2e9),
            )
            older.execute("UPDATE runs SET outcome = 'success', finished = 1 WHERE idx = 13")
            older.execute("REPLACE INTO texts VALUES (?, ?)", (13, "late"))
            older.execute("REPLACE INTO records VALUES (?, ?, ?)", (13, summary, record))
            older.execute("DELETE FROM runs WHERE idx = ?", (2,))
    assert toy.agent.call("get", index=13)["task"]["id"]
    assert "Run 13 cannot be undone" in refusal(toy.agent, "undo", since=12).message
    assert toy.agent.call("undo")["index"] == 12
