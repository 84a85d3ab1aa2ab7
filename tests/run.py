"""Install whatever the tests need that is missing, then run them.

    python3 tests/run.py [PYTEST ARGUMENTS]    the tests
    python3 tests/run.py --lint                ruff, mypy, import-linter and gdlint
    python3 tests/run.py --benchmarks [NAME]   the timings

Only the standard library is used here, because nothing else is installed yet.
"""

import importlib
import os
import signal
import subprocess
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from tests.provision import CHECKOUT, packages

# Each is a module of tests/provision with an install() that does nothing the second time.
TOOLS = ["desktop", "pythons", "dotnet", "godot", "windows", "unreal"]
LINTERS = [
    ["ruff", "check", "."],
    ["ruff", "format", "--check", "."],
    ["mypy"],
    ["lint-imports"],
    ["gdlint", "godot_bridge"],
]


def main(arguments):
    # A shell's background job ignores Ctrl+C, which the tests that send it would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    scripts = packages.install()
    if Path(sys.executable).parent != scripts:  # Debian's own Python has no pip
        return subprocess.call([scripts / "python", __file__, *arguments])
    os.environ["PATH"] = f"{scripts}{os.pathsep}{os.environ['PATH']}"
    if arguments == ["--lint"]:
        commands = LINTERS
    else:
        for tool in TOOLS:
            importlib.import_module(f"tests.provision.{tool}").install()
        if arguments[:1] == ["--benchmarks"]:
            commands = [["python", "-m", "benchmarks", *arguments[1:]]]
        else:
            commands = [["pytest", *(arguments or ["-n", "3", "--dist", "loadfile"])]]
    codes = [subprocess.call([scripts / name, *rest], cwd=CHECKOUT) for name, *rest in commands]
    return int(any(codes))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
