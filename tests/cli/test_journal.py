"""`changes`, `undo` and `redo`, through the real command and the real MCP client."""

import pytest

from tests.agent import connect_agent
from tests.support import cli, cli_json


def actors(toy):
    return toy.execute("editor.actors")["result"]


def writing(file, text):
    return f"pathlib.Path({str(file)!r}).write_text({text!r})"


@pytest.fixture
def agent():
    with connect_agent() as agent:
        yield agent


def test_a_task_is_listed_shown_undone_and_redone_whole(toy):
    cli("execute", "editor.actors['lamp'] = 1", "--task", "Light the 街")
    cli("execute", "editor.actors['rock'] = 1", "--task", "Rocks")
    task = cli_json("execute", "editor.actors['lamp'] = 2", "--task", "Light the 街")["task"]
    assert cli("history").stdout.count(f"{task['id']} Light the 街") == 2
    assert f"Task: {task['id']} Light the 街" in cli("show", 0).stdout
    net = cli_json("changes", "--task", task["id"])
    assert ([item["path"] for item in net["added"]], net["changed"]) == (["lamp"], [])
    assert cli("undo", "--task", task["id"]).stdout == "Undid 2 runs (0, 2).\n"
    assert actors(toy) == {"rock": 1}
    assert cli_json("redo", "--task", task["id"])["indexes"] == [0, 2]
    assert actors(toy) == {"rock": 1, "lamp": 2}
    assert cli("undo", "--since", 1).stdout == "Undid 2 runs (1, 2).\n"
    assert actors(toy) == {"lamp": 1}


def test_a_report_has_numbers_that_a_designer_reads(toy):
    cli("execute", "editor.actors.update(a={'x': 0.0, 'y': 0.1 + 0.2, 'z': 1e7}, b=1.0)")
    moved = cli("execute", "editor.actors.update(a={'x': 1.0, 'y': 2, 'z': -0.0}, b=1.0000001)")
    assert "~ a position: (0, 0.3, 10000000) -> (1, 2, 0)  in " in moved.stderr
    assert "~ b position: 1 -> 1.0000001  in " in moved.stderr
    cli("execute", "editor.actors['a'] = [0] * 99")
    longer = cli("execute", "editor.actors['a'] = [0] * 98 + [1, 2]")
    assert "[98 unchanged, 0] -> [98 unchanged, 1, 2]" in longer.stderr


def test_many_objects_hide_no_file(toy, project):
    code = (
        f"editor.actors.update(dict.fromkeys(map(str, range(50)), 1))\n{writing(project / 'a', '')}"
    )
    report = cli("execute", code).stderr
    assert "... and 30 more added\n  file added: a\n" in report
    assert cli("changes").stdout.count("(Actor)") == 50


def test_changes_shows_moves_and_diffs(host, project):
    (project / "a.txt").write_text("one\ntwo\n")
    (project / "old.txt").write_text("kept\n")
    cli("execute", writing(project / "a.txt", "one\n2\n"))
    cli("execute", f"os.rename({str(project / 'old.txt')!r}, {str(project / 'new.txt')!r})")
    shown = cli("changes", "--since", 0).stdout
    assert "  file changed: a.txt\n  file moved: old.txt -> new.txt\n" in shown
    assert " one\n-two\n+2\n" in shown
    cli("execute", writing(project / "a.txt", "one\ntwo\n"))
    assert [file["path"] for file in cli_json("changes", "--since", 0)["files"]] == ["new.txt"]


def test_a_write_that_was_not_heard_is_marked(host, project):
    code = f"subprocess.run([sys.executable, '-c', 'open(\"x\", \"w\")'], cwd={str(project)!r})"
    report = cli("execute", code, "--no-safety-checks").stderr
    assert "file added: x, may be another program's" in report


@pytest.mark.parametrize("spelling", ["a.txt", "./a.txt", "sub/a.txt", "res://sub/a.txt", None])
def test_only_takes_a_file_however_it_is_spelt(host, project, spelling):
    (sub := project / "sub").mkdir()
    (sub / "a.txt").write_text("first")
    code = f"{writing(project / 'a.txt', 'new')}\nos.remove({str(sub / 'a.txt')!r})"
    cli("execute", code, "--no-safety-checks")
    only = ("--only", spelling or sub / "a.txt")
    assert cli("undo", *only, cwd=sub).stdout == "Undid part of run 0.\n"
    assert ((sub / "a.txt").read_text(), (project / "a.txt").read_text()) == ("first", "new")
    assert "partly undone" in cli("history").stdout
    assert cli("redo", *only, cwd=sub).stdout == "Redid part of run 0.\n"
    assert not (sub / "a.txt").exists()


def test_only_takes_objects(toy, project):
    cli("execute", "editor.actors.update(a=1, b=1, c=1)")
    assert cli("undo", "--only", "a", "--only", "c", cwd=project / ".code-exec").returncode == 0
    assert cli("undo", "--only", "missing").returncode != 0
    assert actors(toy) == {"b": 1}


def test_what_is_in_the_way_is_shown_and_refuses(toy):
    for place in range(3):
        cli("execute", f"editor.actors['rock'] = {place}")
    refused = cli("undo", 1)
    assert (refused.returncode, refused.stdout) == (1, "")
    for text in (refused.stderr, cli("show", 1).stdout, cli("changes", 1).stdout):
        assert all(word in text for word in ("rock", "position", "run 2"))


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["undo", 1, "--since", 0], "only one of INDEX, --since and --task"),
        (["changes", "--since", 0, "--task", "t"], "only one of INDEX, --since and --task"),
        (["redo", "--only", "res://"], "names no object or file"),
        (["execute", "--local", "--rollback", "open('made', 'w')"], "cannot roll back"),
    ],
)
def test_bad_requests_name_their_cause(host, project, words, reason):
    done = cli(*words, cwd=project)
    assert (done.returncode, reason in done.stderr) == (2, True)
    assert not (project / "made").exists()


def test_an_agent_undoes_and_redoes_a_task_or_a_part(toy, agent):
    task = agent.call(code="editor.actors.update(a=1, b=1)", task="Dress")["data"]["task"]
    assert agent.call(code="editor.actors['c'] = 1", task="Dress")["data"]["task"] == task
    assert agent.call(action="get_history")["data"]["entries"][0]["task"] == task
    reply = agent.call(action="undo", task=task["id"])
    assert reply["message"] == "Undid 2 runs (0, 1)."
    assert (reply["data"], actors(toy)) == ({"index": 1, "indexes": [0, 1]}, {})
    assert agent.call(action="redo", since=0, task="", only=[])["message"] == "Redid 2 runs (0, 1)."
    assert agent.call(action="undo", since=0, only="b")["message"] == "Undid part of run 0."
    assert actors(toy) == {"a": 1, "c": 1}
    assert agent.call(action="get_history")["data"]["entries"][0]["partlyUndone"]
    assert "only one of" in agent.call(action="undo", index=1, since=0)["message"]


def test_an_agent_gets_diffs_and_the_obstacle(host, project, agent):
    (file := project / "a.txt").write_text("one\n")
    assert agent.call(code=writing(file, "two\n"))["data"]["changes"] == {
        "files": [{"path": "a.txt", "change": "changed", "restorable": True}],
        "undoable": True,
    }
    file.write_text("by hand\n")
    net = agent.call(action="get_changes")["data"]["changes"]
    assert "-one\n+two\n" in net["files"][0]["diff"]
    for changes in (net, agent.call(action="get_run", index=0)["data"]["changes"]):
        assert (changes["undoable"], "a.txt" in changes["obstacle"]) == (False, True)
    assert not agent.call(action="undo")["success"]
    assert file.read_text() == "by hand\n"
