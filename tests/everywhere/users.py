"""Someone who runs code and takes it back, by each of the three ways to the journal.

with USERS["MCP"](host, "python") as user:
    run = user.run("open('a', 'w').close()")
    user.undo(run.index)

Each of these fails the test if it is refused.
"""

import contextlib
from typing import NamedTuple

from tests.agent import connect_agent
from tests.support import cli_json


class Run(NamedTuple):
    index: int
    changes: dict

    def listed(self, name):
        """MCP leaves out a list that is empty."""
        return self.changes.get(name, [])

    def files(self):
        return {file["path"]: file["change"] for file in self.listed("files")}


class CommandLineUser:
    def __init__(self, host, language):
        self._project, self._language = host.project, language

    def run(self, code, rollback=False):
        options = ["--language", self._language, *["--rollback"] * rollback]
        record = self._call("execute", *options, input=code)
        return Run(record["index"], record["changes"] or {})

    def undo(self, index=None):
        self._call("undo", *[index] * (index is not None))

    def redo(self, index):
        self._call("redo", index)

    def _call(self, *words, **options):
        reply = cli_json(*words, cwd=self._project, **options)
        assert reply["success"], reply["error"]
        return reply


class McpUser:
    def __init__(self, agent, language):
        self._agent, self._language = agent, language

    def run(self, code, rollback=False):
        data = self._call(code=code, language=self._language, rollback=rollback)
        return Run(data["index"], data.get("changes", {}))

    def undo(self, index=None):
        self._call(action="undo", index=index)

    def redo(self, index):
        self._call(action="redo", index=index)

    def _call(self, **arguments):
        reply = self._agent.call(**arguments)
        assert reply["success"], reply
        return reply["data"]


class PanelUser:
    def __init__(self, designer, language):
        self._designer, self._language = designer, language

    def run(self, code, rollback=False):
        record = self._designer.send(code, self._language, rollback=rollback)()
        assert record["success"], record["error"]
        return Run(record["index"], record["changes"] or {})

    def undo(self, index=None):
        """With no index, the run on show."""
        self._designer.reverse("Undo", index)

    def redo(self, index):
        self._designer.reverse("Redo", index)


@contextlib.contextmanager
def command_line(host, language):
    yield CommandLineUser(host, language)


@contextlib.contextmanager
def mcp_server(host, language):
    with connect_agent(host.project) as agent:
        yield McpUser(agent, language)


@contextlib.contextmanager
def panel(host, language):
    from tests.panel.driver import opened_panel

    with opened_panel(host.project) as designer:
        yield PanelUser(designer, language)


USERS = {"CLI": command_line, "MCP": mcp_server, "panel": panel}
