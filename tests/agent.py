"""An agent: the official SDK's client, over real stdio, callable from plain tests."""

import contextlib
import os
from functools import partial

import mcp
from anyio.from_thread import start_blocking_portal
from mcp.types import Implementation

from tests.support import CODE_EXEC


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def start(self, tool="execute_code", progress_callback=None, **arguments):
        """Return a future of the SDK's result. Cancelling it cancels the call."""
        call = partial(self.client.call_tool, tool, arguments, progress_callback=progress_callback)
        return self.portal.start_task_soon(call)

    def call(self, tool="execute_code", **arguments):
        return self.start(tool, **arguments).result().structured_content


@contextlib.contextmanager
def connect_agent(cwd=None, command=(CODE_EXEC, "mcp"), **options):
    home = os.environ["CODE_EXEC_HOME"]
    server = mcp.StdioServerParameters(
        command=command[0], args=list(command[1:]), env={"CODE_EXEC_HOME": home}, cwd=cwd or home
    )
    client = mcp.Client(
        server, client_info=Implementation(name="test-agent", version="1"), **options
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)
