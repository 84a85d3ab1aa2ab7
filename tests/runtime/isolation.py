"""Runs a test's body in a process of its own on every interpreter, so that a hang is a failure.

Those interpreters have no pytest. There this file is the program, and it imports the test module.
"""

import faulthandler
import importlib
import os
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

HANG_SECONDS = 120
IN_CHILD = "pytest" not in sys.modules


def isolated(cases=None, *, threads=("main", "other")):
    """The body runs once on each of `threads`. With `cases`, it takes one of that dict's values."""

    def decorate(body):
        body.cases = cases
        return body if IN_CHILD else _as_pytest_function(body, threads)

    return decorate


def _as_pytest_function(body, threads):
    import pytest

    def test(case):
        _run_everywhere(body.__module__, body.__name__, case, *threads)

    if body.cases:
        return pytest.mark.parametrize("case", body.cases)(test)
    return lambda: test("-")


def _run_everywhere(*arguments):
    """The interpreters run side by side, because most of their time is spent waiting."""
    from subprocess import PIPE, STDOUT

    from . import interpreters

    def attempt(name):
        # Standard input stays open, so a read of it would hang.
        streams = {"stdin": PIPE, "stdout": PIPE, "stderr": STDOUT}
        process = interpreters.launch(name, "-m", __name__, *arguments, **streams)
        if process is None:
            return None, ""
        with process:
            try:
                process.wait(HANG_SECONDS + 20)
            finally:
                process.kill()
            os.set_blocking(process.stdout.fileno(), False)  # Wine's services keep the pipe open.
            text = (process.stdout.read() or b"").decode(errors="replace")
            # They also write to it as Wine starts: when one crashes, and when it finds no Wayland.
            return process, re.sub(r"(?m)^(wine: |error: XDG_RUNTIME_DIR ).*\n", "", text)

    with ThreadPoolExecutor(len(interpreters.NAMES)) as pool:
        outcomes = dict(zip(interpreters.NAMES, pool.map(attempt, interpreters.NAMES), strict=True))
    # Any output but the last word is a fault too: a leak from a run, or an ignored exception.
    faults = [
        f"--- {name}, exit status {process.returncode} ---\n{text}"
        for name, (process, text) in outcomes.items()
        if process and (process.returncode or text.strip() != "passed")
    ]
    assert not faults, "\n".join(faults)
    for name, (process, _) in outcomes.items():
        interpreters.require(process, name)


def _main(module, name, case, *threads):
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
    body = getattr(importlib.import_module(module), name)
    arguments = (body.cases[case],) if body.cases else ()
    if "main" in threads:
        body(*arguments)
    if "other" in threads:
        thread = threading.Thread(target=body, args=arguments, name="other than main")
        thread.start()
        thread.join()
    print("passed")


if __name__ == "__main__":
    _main(*sys.argv[1:])
