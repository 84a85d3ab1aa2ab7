"""An editor that is killed during a run, with a caller waiting on each interface."""

import contextlib

from tests.service.helpers import states
from tests.support import wait_for

from .interfaces import INTERFACES


def test_every_caller_hears_at_once_and_nothing_runs_again(stage, dialect, tmp_path, gate):
    start, marks = stage.set_up(tmp_path), tmp_path / "marks"
    marks.touch()
    code = f"{dialect.mark(marks, 'ran')}\n{dialect.block(gate)}"
    with contextlib.closing(start()) as host, contextlib.ExitStack() as stack:
        pending = []
        for name in ("client", "CLI", "MCP"):  # tests/panel has what the panel shows
            pending.append(stack.enter_context(INTERFACES[name](host, dialect.language))(code))
            gate.wait_entered()
            wait_for(lambda: states(host.agent).count("queued") == len(pending) - 1)
        host.kill()
        for outcome in (wait() for wait in pending):
            assert (outcome.kind, "editor exited" in outcome.error) == ("NotAvailable", True)
    wait_for(lambda: not host.editor.is_running())

    gate.open()
    with contextlib.closing(start()) as host:
        assert host.execute("1")["success"]
        entries = host.agent.call("history", limit=50)["entries"]
    assert [(run["author"], run["state"]) for run in entries if run["state"] != "done"] == [
        ("script", "interrupted"),
        ("CLI", "expired"),
        ("test-agent", "expired"),
    ]
    assert marks.read_text() == "ran\n"
