"""The faults that users of editor scripting tools report, tried on every host and interface."""

import contextlib
import functools
import json
import textwrap

import pytest

from tests.service.helpers import Relay, Wire, answer, line
from tests.support import cli, cli_json, wait_for

from .dialects import quoted
from .interfaces import INTERFACES


@pytest.fixture(scope="module")
def its_home(stage, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_EXEC_HOME", str(folder := tmp_path_factory.mktemp("home")))
        # As under a Windows code page, no stream of the host's can hold the tests' text.
        patch.setenv("PYTHONIOENCODING", "cp1252")
        patch.setenv("LC_ALL", "en_US.ISO-8859-1")
        yield folder


@pytest.fixture(autouse=True)
def home(its_home):
    """One for all the tests of a host, because they share its editor."""
    return its_home


@pytest.fixture(scope="module")
def host(stage, its_home, tmp_path_factory):
    """Every interface finds it behind a relay, whose connections a test can cut."""
    start = stage.set_up(tmp_path_factory.mktemp("stage"))
    with contextlib.closing(start()) as host, contextlib.closing(Relay(host.editor)) as host.relay:
        host.relay.editor.announce()
        yield host


@pytest.fixture(scope="module")
def opened(stage, host):
    with contextlib.ExitStack() as stack:
        language = stage.dialect.language
        yield functools.cache(lambda name: stack.enter_context(INTERFACES[name](host, language)))


@pytest.fixture(params=INTERFACES)
def send(request, opened):
    return opened(request.param)


@pytest.fixture
def marks(tmp_path):
    (file := tmp_path / "marks").touch()
    return file


def run_count(host):
    return host.agent.call("history")["total"]


def test_a_retry_does_not_run_the_work_again(host, dialect, send, gate, marks):
    before = run_count(host)
    pending = send(f'{dialect.mark(marks, "ran")}\n{dialect.hold(gate)}\n"made"')
    gate.wait_entered()
    connections = host.relay.connections
    host.relay.cut()
    wait_for(lambda: host.relay.connections > connections)
    gate.open()
    assert pending().result == "made"
    assert (marks.read_text(), run_count(host)) == ("ran\n", before + 1)


# An MCP client that closes cancels its calls first. tests/cli has one that just leaves.
@pytest.mark.parametrize("interface", ["client", "CLI", "panel"])
def test_the_result_waits_for_a_caller_that_left(host, dialect, gate, interface):
    with INTERFACES[interface](host, dialect.language) as send:
        send(f"{dialect.say % quoted('half')}\n{dialect.hold(gate)}\n42")
        gate.wait_entered()
    (entry,) = host.agent.call("history", limit=1)["entries"]
    assert entry["state"] == "running"
    gate.open()
    record = host.agent.call("get", index=entry["index"], waitMs=30_000)
    assert (record["result"], record["logs"]) == (42, [{"level": "info", "message": "half"}])


def test_frames_can_be_awaited(dialect, send):
    assert send(f"{dialect.repeat % (3, dialect.next_frame)}\n42")().result == 42


def test_an_await_that_never_ends_times_out_at_its_line(dialect, send):
    outcome = send(dialect.await_forever, timeout_ms=700)()
    assert outcome.kind == "Timeout"
    assert f'"snippet{dialect.suffix}", line 2' in outcome.error
    assert outcome.logs == ["finally"] * ("finally" in dialect.await_forever)


def test_a_script_error_is_no_timeout_and_keeps_the_log(dialect, send):
    outcome = send(f"{dialect.say % quoted('pre')}\n{dialect.fail}")()
    assert (outcome.kind, outcome.logs[0]) == ("Runtime", "pre")
    assert f'"snippet{dialect.suffix}", line 3' in outcome.error


def test_a_selection_runs_and_keeps_its_line_numbers(dialect, send):
    outcome = send("\n" * 10 + textwrap.indent(dialect.fail, "    "))()
    assert outcome.kind == "Runtime"
    assert f'"snippet{dialect.suffix}", line 12' in outcome.error


def test_nan_and_control_bytes_leave_the_reply_whole(dialect, send):
    outcome = send(f"{dialect.say % dialect.escape_code}\n{dialect.nan_and_largest}")()
    assert outcome.logs == ["\x1b[1m"]
    assert (outcome.result["a"].lower(), outcome.result["id"]) == ("nan", 2**63 - 1)


def test_a_big_payload_comes_back_marked_as_cut(dialect, send):
    prints = dialect.repeat % (200_000, dialect.say % "i")
    outcome = send(f"{prints}\n{dialect.numbers % 1_000_000}")()
    assert (outcome.kind, outcome.truncated) == ("None", ["value", "logs"])
    assert (outcome.logs[0], outcome.logs[-1]) == ("0", "199999")
    assert len(json.dumps(outcome)) < 100_000


def test_any_script_is_kept_exactly(host, dialect, send):
    code = f"{dialect.say % quoted('바위🌲')}\n{quoted('关卡🌲')}"
    outcome = send(code)()
    assert (outcome.logs, outcome.result) == (["바위🌲"], "关卡🌲")
    stored = host.agent.call("get", index=outcome.index)
    assert (stored["code"], stored["value"]) == (code, "关卡🌲")


def test_an_edited_include_is_never_stale(host, dialect, send):
    file = host.project / ".code-exec" / "snippets" / f"岩 [a]{dialect.suffix}"
    for factor in (2, 3):
        function = dialect.function % ("scaled", f"n * {factor}")
        file.write_text(f"\ufeff{function}\n", encoding="utf-8", newline="\r\n")
        assert send("scaled(7)", include=[file.name])().result == 7 * factor


def test_a_held_main_thread_delays_neither_the_status_nor_the_budget(host, dialect, send, gate):
    held = host.agent.request("execute", code=dialect.block(gate), language=dialect.language)
    gate.wait_entered()
    pending = send("6 * 7", timeout_ms=1_000)
    wait_for(lambda: host.agent.call("status")["queued"] == 1)
    since = host.agent.call("status")["activity"]["seconds"]
    wait_for(lambda: host.agent.call("status")["activity"]["seconds"] > since + 1)
    gate.open()
    assert (answer(held)["errorKind"], pending().result) == ("None", 42)


def test_a_character_split_between_reads(host, dialect):
    text = "关卡🌲" * 2_800
    code = dialect.length % quoted(text)
    message = line("execute", id="split", code=code, language=dialect.language)
    with Wire(host.editor) as wire:
        for start in range(0, len(message), 7):
            wire.socket.sendall(message[start : start + 7])
        assert wire.read()["result"]["result"] == len(text)


@pytest.mark.parametrize("opening", ["no token", "wrong token", "http"])
def test_nothing_runs_without_the_token(host, dialect, marks, opening):
    run = line("execute", id="x", code=dialect.mark(marks, "ran"), language=dialect.language)
    hello = line("hello", token=host.editor.token, protocol=1)
    before = run_count(host)
    with Wire(host.editor, hello=False) as wire:
        wire.socket.sendall(
            {
                "no token": run,
                "wrong token": line("hello", token="0" * 48, protocol=1) + run,
                "http": b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\n" + hello + run,
            }[opening]
        )
        assert "error" in wire.read()
        assert wire.read() is None
    assert host.execute("1")["success"]
    assert (marks.read_text(), run_count(host)) == ("", before + 1)


def test_an_argument_a_file_and_stdin_give_the_same(host, dialect, tmp_path):
    text = 'it\'s "$HOME" %PATH% * é'
    code = f"{dialect.declare % ('words', quoted(text))}\n{dialect.say % 3}\nwords\n"
    plain, notepad = (tmp_path / f"{name}{dialect.suffix}" for name in ("plain", "notepad"))
    plain.write_text(code, encoding="utf-8")
    notepad.write_text(code, encoding="utf-8-sig", newline="\r\n")
    for done in (
        cli("execute", "--language", dialect.language, code),
        cli("execute", "--language", dialect.language, input=code),
        cli("execute", "-f", plain),
        cli("execute", "-f", notepad),
    ):
        assert (done.returncode, done.stdout, done.stderr.split()[0]) == (0, f"{text}\n", "3")


def test_a_utf16_file_is_named_with_its_encoding(host, dialect):
    file = host.project / ".code-exec" / "snippets" / f"wide{dialect.suffix}"
    file.write_text("1", encoding="utf-16")
    for words in (("-f", file), ("1", "--language", dialect.language, "--include", file.name)):
        refusal = cli_json("execute", *words)
        assert refusal["errorKind"] == "InvalidRequest"
        assert f"{file.name} is encoded as UTF-16" in refusal["error"]
