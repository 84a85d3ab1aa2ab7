"""Building and starting real programs that embed the host class, on .NET and on Mono."""

import functools
import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest

from code_exec_dotnet.sdk import HOST_SOURCE, find_sdk
from tests.provision import dotnet
from tests.support import CODE_EXEC, HostProcess

PROGRAMS = Path(__file__).with_name("programs")
RUNTIMES = ["coreclr", "mono"]


def environment():
    if not (program := dotnet.find()):
        pytest.skip("The .NET SDK is missing.")
    return {"DOTNET_ROOT": os.path.dirname(program), "CODE_EXEC_PYTHON": sys.executable}


@functools.cache
def sdk():
    with mock.patch.dict(os.environ, environment()):
        return find_sdk()


def framework(runtime):
    if runtime == "coreclr":
        return sdk().reference_files(".dll")
    if not (mono := shutil.which("mono")):
        pytest.skip("Mono is missing.")
    folder = Path(mono).resolve().parents[1] / "lib/mono/4.5"
    return [folder / name for name in ("mscorlib.dll", "System.dll", "System.Core.dll")]


@functools.cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="code-exec-dotnet-")


@functools.cache
def build(runtime, source=PROGRAMS / "Game.cs"):
    """Return the command that starts the program."""
    output = Path(tempfile.mkdtemp(dir=_scratch().name), f"{source.stem}.exe")
    options = "-warnaserror", "-langversion:9", f"-doc:{output.with_suffix('.xml')}", "-nowarn:1591"
    if runtime == "coreclr":
        sdk().build_program(output, [source], *options)
        return [sdk().dotnet, output]
    sdk().compile(output, [source, HOST_SOURCE], framework(runtime), *options)
    return [shutil.which("mono"), output]


def start_game(runtime, project, **variables):
    env = os.environ | environment() | variables
    return HostProcess([*build(runtime), project], project, env=env)


def start_console(project, **options):
    command = [CODE_EXEC, "serve", "--dotnet", "--project", project]
    return HostProcess(command, project, env=os.environ | environment(), **options)


def value(host, code, **fields):
    record = host.execute(code, **fields)
    assert record["success"], record["error"]
    return record["result"]


def messages(record):
    return [entry["message"] for entry in record["logs"]]
