"""The client, MCP and the CLI, on the built-in host with history on."""

import contextlib
import itertools
import subprocess
import sys
import time

from jupyter_client.manager import KernelManager

from tests.agent import connect_agent
from tests.support import CODE_EXEC

from .sandbox import builtin_host, scratch_folder
from .table import Row, medians_ms

EMPTY_MCP_SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("empty", log_level="ERROR")
@server.tool()
async def execute_code(code: str) -> str:
    return ""
server.run()
"""
LONG_SNIPPET = "".join(f"width_{n} = sum(step * {n} for step in range(5))\n" for n in range(200))


def measure():
    with scratch_folder() as folder, builtin_host(folder / "project") as host:
        yield from _client(host, folder)
        yield _mcp()
        yield _command(host)


def _client(host, folder):
    fresh = itertools.count()
    cases = [
        ("`1 + 1`", lambda: "1 + 1", 500, 1 / 3),
        ("a new 200-line snippet", lambda: f"{LONG_SNIPPET}{next(fresh)}", 30, None),
        ("10,000 prints", lambda: "for n in range(10_000): print(n)", 15, None),
        ("a list of 100,000 numbers", lambda: "list(range(100_000))", 30, None),
    ]
    with _ipykernel(folder) as kernel:
        for name, code, rounds, target in cases:
            ours, theirs = medians_ms(
                lambda code=code: _succeed(host.execute(code())),
                lambda code=code: kernel(code()),
                rounds=rounds,
            )
            yield Row(f"client, {name}", ours, "ms", theirs, "ipykernel", ratio_at_most=target)
        ours, theirs = (_after_idling(run) for run in (host.execute, kernel))
        yield Row("client, `1 + 1` after a second of idleness", ours, "ms", theirs, "ipykernel")


def _after_idling(run):
    times = []
    for _ in range(7):
        time.sleep(1)
        times += medians_ms(lambda: run("1 + 1"), rounds=1, warm_up=0)
    return sorted(times)[3]


def _mcp():
    empty_server = (sys.executable, "-c", EMPTY_MCP_SERVER)
    with connect_agent() as agent, connect_agent(command=empty_server) as empty:
        ours, theirs = medians_ms(
            lambda: _succeed(agent.call(code="1 + 1")), lambda: empty.call(code="1 + 1"), rounds=500
        )
    return Row("MCP, `1 + 1`", ours, "ms", theirs, "an empty tool", at_most=theirs + 2)


def _command(host):
    def run(*command):
        return lambda: subprocess.run(command, cwd=host.project, check=True, capture_output=True)

    bare = "import click, json, socket"
    ours, theirs = medians_ms(
        run(CODE_EXEC, "execute", "1 + 1"), run(sys.executable, "-c", bare), rounds=40
    )
    return Row('`code-exec execute "1 + 1"`', ours, "ms", theirs, f"`{bare}`", ratio_at_most=2)


@contextlib.contextmanager
def _ipykernel(folder):
    manager = KernelManager(connection_file=str(folder / "kernel.json"))
    manager.start_kernel(stderr=subprocess.DEVNULL, extra_arguments=[f"--ipython-dir={folder}"])
    client = manager.client()
    client.start_channels()
    try:
        client.wait_for_ready(60)
        yield lambda code: client.execute_interactive(code, output_hook=lambda message: None)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def _succeed(reply):
    assert reply["success"], reply
