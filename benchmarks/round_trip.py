"""A round trip to each host, through the client, with history on."""

import contextlib
import itertools
import socket
import subprocess
import sys

from tests.godot import editor as godot
from tests.unreal import editor as unreal

from .sandbox import builtin_host, scratch_folder
from .table import Row, medians_ms

ECHO_SERVER = """
import socket
with socket.create_server(("127.0.0.1", 0)) as listener:
    print(listener.getsockname()[1], flush=True)
    connection = listener.accept()[0]
    while data := connection.recv(4096):
        connection.sendall(data)
"""


def measure():
    hosts = {
        "built-in": lambda folder: builtin_host(folder / "plain"),
        "Unreal stand-in at 120 frames a second": _unreal,
        "Godot, headless": _godot,
    }
    with _echo() as echo:
        for name, start in hosts.items():
            with scratch_folder() as folder, start(folder) as host:
                fresh = itertools.count()

                def run(host=host, fresh=fresh):
                    assert host.execute(f"{next(fresh)} + 1")["success"]

                ours, bare = medians_ms(run, echo, rounds=300)
            yield Row(f"a new one-liner: {name}", ours, "ms", bare, "loopback echo")


def _unreal(folder):
    unreal.install(project := unreal.make_project(folder))
    return contextlib.closing(unreal.UnrealEditor(project))


def _godot(folder):
    return contextlib.closing(godot.GodotEditor(godot.create_project(folder / "godot")))


@contextlib.contextmanager
def _echo():
    with (
        subprocess.Popen([sys.executable, "-c", ECHO_SERVER], stdout=subprocess.PIPE) as server,
        socket.create_connection(("127.0.0.1", int(server.stdout.readline()))) as connection,
    ):

        def echo():
            connection.sendall(b"1 + 1\n")
            connection.recv(4096)

        yield echo
