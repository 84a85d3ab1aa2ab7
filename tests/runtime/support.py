"""What the guard tests share. Only the standard library is used: it runs on every interpreter."""

import sys
import textwrap
import threading
import time
import types

import code_exec

WINDOWS = sys.platform == "win32"


def run(code, **parameters):
    """Return the response of a run that has to succeed."""
    response = code_exec.run(code, parameters=parameters)
    assert response["success"], response
    return response


def timed_out(code, **options):
    """Return the response of a run that timed out at the line marked `# here`.

    On a loaded machine a short budget can end before that line, so longer ones follow.
    """
    for budget in (60, 600, 6_000):
        response = code_exec.run(code, timeout_ms=budget, **options)
        assert response["errorKind"] == "Timeout", response
        if response["error"].endswith("# here"):
            return response
    raise AssertionError(response)


def messages(response):
    return [entry["message"] for entry in response["logs"]]


def host_module(name, source):
    """Return an importable module that is neither the author's nor the standard library's."""
    module = sys.modules[name] = types.ModuleType(name)
    exec(textwrap.dedent(source), vars(module))
    return module


def in_background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.002)


def drive(run):
    """Step a run as a host's tick does, and return its response."""
    wait_until(run.step)
    return run.response
