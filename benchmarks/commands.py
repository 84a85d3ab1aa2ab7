"""Each command on each host, in milliseconds, beside an echo over a bare loopback socket."""

import contextlib
import itertools
import json
import socket
import subprocess
import sys

from tests.agent import connect_agent
from tests.everywhere import stages
from tests.support import CODE_EXEC
from tests.unreal.editor import WITH_ACTORS

from .sandbox import scratch_folder
from .table import figure, header, line, medians_ms

HEADER = header("Host", "Command", "client", "CLI", "MCP", "echo")
ECHO_SERVER = """
import socket
with socket.create_server(("127.0.0.1", 0)) as listener:
    print(listener.getsockname()[1], flush=True)
    connection = listener.accept()[0]
    while data := connection.recv(4096):
        connection.sendall(data)
"""
EDITS = {
    stages.UNREAL: WITH_ACTORS + "actors.spawn_actor_from_class(PointLight, Vector())",
    stages.GODOT: "scene.add_child(Node3D.new())",
}


def measure():
    for stage in stages.ONE_PER_HOST:
        with (
            _echo() as echo,
            scratch_folder() as folder,
            contextlib.closing(stage.set_up(folder)()) as host,
            connect_agent(host.project) as agent,
        ):
            for name, ways in _commands(stage, host, agent).items():
                times = [way and medians_ms(way, rounds=15)[0] for way in (*ways, echo)]
                yield line(stage, name, *(figure(time) if time else "" for time in times))


def _commands(stage, host, agent):
    """Through the client, the CLI and MCP; None where that has no such command."""
    call, fresh, first = host.agent.call, itertools.count(), host.execute("6 * 7")["index"]

    def cli(*words):
        command = [CODE_EXEC, *map(str, words), "--json"]
        done = subprocess.run(command, cwd=host.project, check=True, capture_output=True)
        return json.loads(done.stdout)

    def tool(name="execute_code", **arguments):
        reply = agent.call(name, **arguments)
        assert reply["success"], reply

    def run(method, **fields):
        assert call(method, **fields)["success"]

    commands = {
        "a new one-liner": (
            lambda: run("execute", code=f"{next(fresh)} + 1"),
            lambda: cli("execute", f"{next(fresh)} + 1"),
            lambda: tool(code=f"{next(fresh)} + 1"),
        ),
        "replay": (
            lambda: run("replay", index=first),
            lambda: cli("replay", first),
            lambda: tool(action="replay", index=first),
        ),
        "50 entries of the history": (
            lambda: call("history", limit=50, check=False),
            lambda: cli("history", "-n", 50),
            lambda: tool(action="get_history", limit=50),
        ),
        "what the editor is doing": (
            lambda: call("info"),
            lambda: cli("status"),
            lambda: tool("editor_info"),
        ),
        "an API search": (
            lambda: call("lookup", query="get name"),
            None,
            lambda: tool("lookup_api", query="get name"),
        ),
    }
    if edit := EDITS.get(stage):
        commands["an edit and its undo"] = (
            lambda: (run("execute", code=edit), call("undo")),
            lambda: (cli("execute", edit), cli("undo")),
            lambda: (tool(code=edit), tool(action="undo")),
        )
    return commands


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
