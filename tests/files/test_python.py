"""What Python snippets do to files, from the request to its undo, on the built-in host."""

import inspect
import os
import socket
import subprocess

import pytest

from code_exec_service.project import local_folder
from tests.files.disk import TOO_LARGE, change_at_random, fill, listed, sparse, state
from tests.service.helpers import answer, refusal
from tests.support import wait_for

FILES = {"a.txt": "a\n", "b.txt": "b\n", "dir/c.txt": "c\n"}
WRITES = {
    "open('a.txt', 'w')": {"a.txt": "changed"},
    "import sys; sys.kept = open('a.txt', 'a'); sys.kept.write('buffered')": {"a.txt": "changed"},
    "pathlib.Path('new.txt').write_text('x')": {"new.txt": "added"},
    "os.makedirs('x/y')": {"x/y": "added"},
    "shutil.move('a.txt', 'b.txt')": {"b.txt": "moved"},
    "os.rename('b.txt', 'z'); os.rename('a.txt', 'b.txt')": {"b.txt": "moved", "z": "moved"},
    "for move in ('a.txt t', 'b.txt a.txt', 't b.txt'): os.rename(*move.split())": {
        "a.txt": "changed",
        "b.txt": "changed",
    },
    "shutil.move('dir', 'moved')": {"moved/c.txt": "moved"},
    "shutil.copytree('dir', 'copy')": {"copy/c.txt": "added"},
    "shutil.rmtree('dir')": {"dir/c.txt": "removed"},
    "os.unlink('c.txt', dir_fd=os.open('dir', os.O_RDONLY))": {"dir/c.txt": "removed"},
    "open('t', 'w').write('x'); os.replace('t', 'a.txt')": {"a.txt": "changed"},
    "os.truncate('a.txt', 1)": {"a.txt": "changed"},
    "os.chmod('a.txt', 0o755)": {"a.txt": "changed"},
    "os.link('a.txt', 'hard')": {"hard": "added"},
    "os.symlink('a.txt', 'l'); open('l', 'w')": {"l": "added", "a.txt": "changed"},
    "sqlite3.connect('db').execute('create table t (a)')": {"db": "added"},
    "t = threading.Thread(target=open, args=('a.txt', 'w')); t.start(); t.join()": {
        "a.txt": "changed"
    },
    "f = open('a.txt', 'w'); await next_frame(); f.write('x'); f.close()": {"a.txt": "changed"},
    "ctypes.CDLL(None).truncate(b'a.txt', 0)": {"a.txt": "changed?"},
    "subprocess.run('echo x > a.txt; mv dir/c.txt c', shell=True)": {
        "a.txt": "changed?",
        "c": "moved?",
    },
    "os.system('echo x > a.txt'); open('a.txt', 'a').write('y')": {"a.txt": "changed"},
}


@pytest.fixture
def host(start_host, project):
    fill(project, FILES)
    return start_host(cwd=project)


def test_each_write_is_reported_undone_redone_and_rolled_back(host, project):
    before = state(project)
    for code, expected in WRITES.items():
        assert listed(host.execute(code, safetyChecks=False)) == expected, code
        after = state(project)
        for method, outcome in (("undo", before), ("redo", after), ("undo", before)):
            host.agent.call(method)
            assert state(project) == outcome, (code, method)
        record = host.execute(code, safetyChecks=False, rollback=True)
        assert record["success"] != ("echo" in code), code  # a process is never taken back
        assert listed({**record, "success": True}) == expected, code
        assert state(project) == before, code


def test_what_leaves_no_trace_is_no_change(host):
    for code in (
        "open('a.txt').read()",
        "open('a.txt', 'w').write('a\\n')",
        "open('t', 'w').close(); os.remove('t')",
        "os.rename('dir', 'x'); os.rename('x', 'dir')",
        "os.makedirs('dir', exist_ok=True)",
        "open(os.devnull, 'w').write('x'); tempfile.TemporaryFile().write(b'x')",
        "with tempfile.TemporaryDirectory() as t: open(t + '/a', 'w').close()",
        "with contextlib.suppress(OSError): os.rename('missing', 'a.txt')",
        "import py_compile; py_compile.compile('a.txt')",
    ):
        assert listed(host.execute(code, safetyChecks=False)) == {}, code


def test_a_write_outside_the_project_is_undone_and_has_no_diff_for_agents(host, tmp_path):
    fill(tmp_path, {"outside.txt": "secret\n"})
    outside = tmp_path / "outside.txt"
    record = host.execute(f"open({str(outside)!r}, 'w').write('x'); open('a.txt', 'w').write('x')")
    assert listed(record) == {str(outside): "changed", "a.txt": "changed"}
    for client, count in ((host.agent, 1), (host.designer(), 2)):
        changes = client.call("changes", index=record["index"])
        assert sum("diff" in file for file in changes["files"]) == count
    host.agent.call("undo")
    assert outside.read_text() == "secret\n"


def test_large_art_is_copied_when_a_write_is_heard_even_after_a_move(host, project):
    sparse(project / "rock.png", 20 << 20)
    before = state(project)
    code = "os.rename('rock.png', 'stone.png'); open('stone.png', 'w')"
    assert listed(host.execute(code)) == {"stone.png": "moved"}
    host.agent.call("undo")
    assert state(project) == before


@pytest.mark.parametrize("code", ["open('huge', 'w')", "shutil.move('a.txt', 'huge')"])
def test_destroying_a_file_that_is_too_large_is_blocked(host, project, code):
    sparse(project / "huge", TOO_LARGE)
    before = state(project)
    for attempt in (code, f"try: {code}\nexcept Exception: pass"):
        record = host.execute(attempt)
        assert (record["success"], record["errorKind"]) == (False, "Blocked")
        assert "huge was left as it is" in record["error"]
        assert state(project) == before
    [file] = host.execute("open('huge', 'w')", safetyChecks=False)["changes"]["files"]
    assert not file["restorable"]
    assert "huge has no copy: it was too large" in refusal(host.agent, "undo").message


@pytest.mark.parametrize("first", ["os.utime('rock.png')", "open('rock.png', 'a').write('x')"])
def test_art_that_is_touched_before_it_is_overwritten_comes_back(host, project, first):
    sparse(project / "rock.png", 1 << 20)
    before, code = state(project), f"{first}; open('rock.png', 'w').write('x')"
    assert host.execute(code, rollback=True)["success"]
    assert state(project) == before
    assert host.execute(code)["changes"]["undoable"]
    host.agent.call("undo")
    assert state(project) == before


@pytest.mark.parametrize(
    ("size", "code"),
    [
        (TOO_LARGE, "open('rock.png', 'a').write('x'); open('rock.png', 'w')"),
        (TOO_LARGE, "os.utime('rock.png'); os.rename('rock.png', 'x.png'); open('x.png', 'w')"),
        (1 << 20, "ctypes.CDLL(None).utime(b'rock.png', None); open('rock.png', 'w')"),
    ],
)
def test_a_file_that_has_changed_with_no_copy_is_not_destroyed(host, project, size, code):
    sparse(project / "rock.png", size)
    os.utime(project / "rock.png", (1, 1))
    record = host.execute(code)
    assert (record["errorKind"], record["changes"]["undoable"]) == ("Blocked", False)
    assert [path.stat().st_size >= size for path in project.glob("*.png")] == [True]


@pytest.mark.parametrize("names", [["rock.png"], ["a.txt", "b.txt", "c.txt"]])
def test_a_run_keeps_copies_within_its_share_of_the_history(start_host, project, names):
    for name in names:
        sparse(project / name, (6 << 20) // len(names))
    host = start_host(settings="history_megabytes = 20", cwd=project)
    record = host.execute(f"for name in {names}: open(name, 'w')")
    assert (record["errorKind"], "history_megabytes" in record["error"]) == ("Blocked", True)
    assert (project / names[-1]).stat().st_size


def test_the_newest_run_with_changes_outlasts_a_full_history(start_host, project):
    sparse(project / "large.txt", 3 << 20)
    host, before = start_host(settings="history_megabytes = 1", cwd=project), state(project)
    index = host.execute("ctypes.CDLL(None).truncate(b'large.txt', 0)")["index"]
    for _ in range(3):
        host.execute("1")
    wait_for(lambda: host.agent.call("history")["total"] == 2)
    host.agent.call("undo", index=index)
    assert state(project) == before


@pytest.mark.parametrize("has_repository", [True, False])
def test_a_file_that_was_ignored_has_no_diff_for_agents(host, project, has_repository):
    def diffs(client, index):
        files = client.call("changes", index=index)["files"]
        return {file["path"] for file in files if "diff" in file and "ignore" not in file["path"]}

    if has_repository:
        subprocess.run(["git", "init", "-q", project], check=True)
    fill(project, {"secrets/.gitignore": "*\n", "secrets/key": "hunter2\n"})
    code = "shutil.rmtree('secrets'); open('a.txt', 'w')"
    index = host.execute(code, safetyChecks=False)["index"]
    assert diffs(host.agent, index) == {"a.txt"}
    assert diffs(host.designer(), index) == {"a.txt", "secrets/key"}
    code = "open('.gitignore', 'w').write('b.txt'); open('b.txt', 'w'); open('dir/c.txt', 'w')"
    index = host.execute(code)["index"]
    later = host.execute("open('b.txt', 'w').write('a secret')")["index"]
    host.agent.call("undo", since=index)
    assert (diffs(host.agent, index), diffs(host.agent, later)) == ({"dir/c.txt"}, set())


def test_processes_and_connections_are_untracked_and_fail_a_rollback(host):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = (address := server.getsockname())[1]
        for code, what in {
            "subprocess.run(['true', 'x'])": "the process true x",
            "subprocess.run(['/bin/true'], close_fds=False)": "the process /bin/true",
            "os.system('true')": "the process /bin/sh -c true",
            "os.waitpid(os.posix_spawnp('true', ['true'], {}), 0)": "the process true",
            "await asyncio.to_thread(os.system, 'true')": "the process /bin/sh -c true",
            f"socket.create_connection({address}).close()": f"the connection to 127.0.0.1:{port}",
            f"(await asyncio.open_connection(*{address}))[1].close()": (
                f"the connection to 127.0.0.1:{port}"
            ),
        }.items():
            record = host.execute(code, safetyChecks=False, rollback=True)
            assert [item["what"] for item in record["changes"]["untracked"]] == [what], code
            assert (record["success"], record["changes"]["unreverted"]) == (False, [what])
    assert host.execute("await asyncio.sleep(0.01); open('a.txt', 'w')", rollback=True)["success"]


def test_a_rollback_names_what_a_process_wrote_while_it_waited(host, project, gate):
    running = host.agent.request("execute", code=gate.code("await next_frame()"), rollback=True)
    gate.wait_entered()
    wait_for(lambda: host.agent.status()["activity"]["state"] == "awaiting")
    for number in range(5):  # most of a frame is spent between two stretches
        subprocess.run(f"echo {number} > b.txt", shell=True, cwd=project, check=True)
        host.agent.call("info")
    gate.open()
    record = answer(running)
    assert not record["success"]
    assert record["changes"]["unreverted"] == ["b.txt, which changed while the run waited"]


@pytest.mark.parametrize("name", ["a.txt", "new.txt"])
def test_a_file_that_the_run_left_read_only_is_undone_and_redone(host, project, name):
    before = state(project)
    record = host.execute(f"open({name!r}, 'w').write('x'); os.chmod({name!r}, 0o444)")
    assert record["changes"]["undoable"]
    for method, outcome in (("undo", before), ("redo", state(project)), ("undo", before)):
        host.agent.call(method)
        assert state(project) == outcome


def test_a_reply_names_the_obstacle_that_an_undo_would_meet(host):
    record = host.execute("open('dir/c.txt', 'w'); os.chmod('dir', 0o555)")
    assert record["changes"]["obstacle"] == "dir/c.txt is in a read-only folder."
    assert "dir/c.txt is in a read-only folder" in refusal(host.agent, "undo").message


def test_a_file_that_is_too_large_can_be_moved_and_moved_back(host, project):
    sparse(project / "dir/huge", TOO_LARGE)
    sparse(project / "dir/rock.png", 1 << 20)
    before = state(project)
    assert listed(host.execute("shutil.move('dir', 'art')"))["art/huge"] == "moved"
    for method in ("undo", "redo", "undo"):
        host.agent.call(method)
    assert state(project) == before
    assert all(path.stat().st_size < 1 << 20 for path in local_folder(project).rglob("content/*"))


def test_undo_does_not_remove_an_unheard_file_that_it_cannot_keep(host, project):
    host.execute(f"os.system('truncate -s {TOO_LARGE} huge')", safetyChecks=False)
    assert "huge would be lost" in refusal(host.agent, "undo").message
    assert (project / "huge").exists()


def test_on_a_full_disk_a_write_is_blocked_and_an_undo_changes_nothing(host, project):
    for name in ("one.png", "two.png"):
        sparse(project / name, 5 << 20)
    index = host.execute("open('a.txt', 'w'); open('one.png', 'w')")["index"]
    host.execute("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, -1))")
    before = state(project)
    record = host.execute("open('two.png', 'w')")
    assert record["errorKind"] == "Blocked"
    assert "copying it failed" in record["error"]
    assert "one.png could not be put in place" in refusal(host.agent, "undo", index=index).message
    assert state(project) == before


def test_a_read_only_file_is_a_conflict(host, project):
    host.execute("open('a.txt', 'w'); open('b.txt', 'w')")
    (project / "b.txt").chmod(0o444)
    before = state(project)
    assert "b.txt is read-only" in refusal(host.agent, "undo").message
    assert state(project) == before


def test_an_editor_that_dies_halfway_through_an_undo_leaves_it_not_done(host, start_host, project):
    before = state(project)
    index = host.execute("for name in ('a.txt', 'b.txt'): open(name, 'w')")["index"]
    after = state(project)
    hook = (
        "import sys, ctypes\n"
        "def die(event, arguments, seen=[], exit=ctypes.CDLL(None)._exit):\n"
        "    if event == 'os.rename' and str(arguments[1]).endswith('.txt'):\n"
        "        seen.append(seen and exit(9))\n"
        "sys.addaudithook(die)"
    )
    assert host.execute("exec(hook, {})", parameters={"hook": hook})["success"]
    assert "exited" in refusal(host.agent, "undo", index=index).message
    host.process.wait()
    assert state(project) not in (before, after)
    restarted = start_host()
    assert state(project) == after
    restarted.agent.call("undo", index=index)
    assert state(project) == before


def test_another_programs_change_during_an_await_is_left_to_the_designer(host, project, gate):
    code = f"open('a.txt', 'w').close()\n{gate.code('await next_frame()')}"
    running = host.agent.request("execute", code=code)
    gate.wait_entered()
    wait_for(lambda: host.agent.status()["activity"]["state"] == "awaiting")
    for number in range(5):  # most of a frame is spent between two stretches
        fill(project, {"b.txt": f"theirs {number}"})
        host.agent.call("info")
    gate.open()
    assert listed(answer(running))["b.txt"] == "changed?"
    host.agent.call("undo")
    assert [(project / name).read_text() for name in ("a.txt", "b.txt")] == ["a\n", "theirs 4"]


def test_copies_are_private_ignored_and_go_with_their_run(host, project):
    def stored():
        return {path.read_bytes() for path in local_folder(project).rglob("content/*")}

    host.execute("open('a.txt', 'w').write('a secret')")
    host.execute("open('a.txt', 'w').write('last')")
    assert stored() >= {b"a\n", b"a secret"}
    assert (local_folder(project) / "copies").stat().st_mode & 0o077 == 0
    assert (local_folder(project) / ".p4ignore").read_text() == "*\n"
    fill(project, {"a.txt": "by hand"})
    host.designer().call("erase", all=True)
    wait_for(lambda: stored() <= {b"b\n", b"c\n", b"by hand"})


@pytest.mark.parametrize("seed", range(int(os.environ.get("CODE_EXEC_EXAMPLES", 3))))
def test_any_runs_can_be_undone_and_redone_together(host, project, seed):
    code = f"{inspect.getsource(change_at_random)}\ndice = random.Random(seed)\n"
    code += "for _ in range(dice.randint(1, 6)): change_at_random(pathlib.Path.cwd(), dice)"
    states = [state(project)]
    for number in range(15):
        fields = {"parameters": {"seed": f"{seed} {number}"}, "safetyChecks": False}
        assert host.execute(code, **fields)["success"]
        states.append(state(project))
    for index, before in enumerate(states[:-1]):
        if before != states[-1]:
            for method, outcome in (("undo", before), ("redo", states[-1])):
                host.agent.call(method, since=index)
                assert state(project) == outcome, (method, index)
