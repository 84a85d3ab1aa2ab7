"""One Python run's way into the engine. Every operation is a line of GDScript that it evaluates."""

import struct
import sys
from collections.abc import Iterable
from typing import Any

import code_exec
from code_exec.contract import Refusal
from code_exec.errors import Fault, Frame
from code_exec_service.active_run import ActiveRun

from ..api import GodotApi
from ..hints import with_hint
from ..remote import SCRIPT_HEADER, RemoteRun, Report, linked
from ..wire import Tagged, decode
from .proxies import Handle, Proxy, Struct, named

GRACE_SECONDS = 2  # Python keeps the budget itself, and `finally` blocks still need the engine


class GodotError(Exception):
    """The engine has reported a script error."""


class Session:
    def __init__(self, run: ActiveRun, remote: RemoteRun, api: GodotApi) -> None:
        self.api, self._remote = api, remote
        self.methods: set[tuple[str, str]] = set()
        """Each handle and name that is known to be a method."""
        self._place: list[Frame] = []
        self._deferred_at: list[list[Frame]] = []
        self._files = ("snippet.py", *run.request.include)
        remote.extend_budget(GRACE_SECONDS)
        remote.locate = lambda frames: self._place

    def evaluate(self, expression: str, *arguments: object) -> Any:
        """`{0}`, `{1}` and so on stand for the arguments, and `{rest}` for all but the first."""
        return self._outcome(self._invoke(expression, arguments))

    async def wait_for(self, expression: str, *arguments: object) -> Any:
        report = self._invoke(f"await {expression}", arguments)
        while "invocation" in report:
            await code_exec.next_frame()
            with code_exec.shielded:
                report = self._remote.step(report["invocation"], 0)
        return self._outcome(report)

    def note_deferred_call(self) -> None:
        self._deferred_at.append(self._authors_place())

    def make_deferred_calls(self) -> Fault | None:
        """At the end of a stretch, where the snippet can no longer catch their error."""
        places, self._deferred_at = self._deferred_at, []
        fault = self._invoke("__G.settle()", ()).get("fault", {}) if places else {}
        if "message" not in fault:
            return None
        is_one_place = all(place == places[0] for place in places)
        return Fault("GodotError", fault["message"], places[0] if is_one_place else [])

    def _invoke(self, expression: str, arguments: Iterable[object]) -> Report:
        encoded = [self._encode(argument) for argument in arguments]
        names = [f"a{number}" for number in range(len(encoded))]
        body = expression.format(*names, rest=", ".join(names[1:]), all=", ".join(names))
        source = f"{SCRIPT_HEADER}\nfunc __main({', '.join(names)}):\n\treturn {linked(body)}\n"
        self._place = self._authors_place()
        with code_exec.shielded:
            return self._remote.invoke(source, encoded, 0)

    def _outcome(self, report: Report) -> Any:
        if "value" in report:
            return decode(report["value"], self._proxy)
        if "isRefusal" in report.get("fault", {}):
            raise Refusal("Blocked", report["fault"]["message"])
        if errors := report.get("compileErrors"):
            message = errors[0][1].removeprefix("Parse Error: ")
        else:
            message = report["fault"].get("message", "The run was stopped.")
        with code_exec.shielded:
            raise GodotError(with_hint(message, self.api, ""))

    def _proxy(self, tagged: Tagged) -> Proxy:
        if "handle" in tagged:
            return named(Handle, tagged["type"])(self, tagged["handle"], tagged["type"])
        kind = tagged["literal"].partition("(")[0]
        return named(Struct, kind)(self, tagged["literal"], tagged["text"])

    def _encode(self, value: object) -> object:
        match value:
            case None | bool() | str():
                return value
            case Proxy():
                return value._wire()
            case int() if -(2**63) <= value < 2**63:
                return {"literal": str(int(value))}  # Godot's JSON has only floats
            case float():
                return {"double": struct.pack("<d", value).hex()}  # and reads those inexactly
            case list() | tuple() | set() | range():
                return [self._encode(item) for item in value]
            case dict():
                return {"pairs": [self._encode(pair) for pair in value.items()]}
        raise TypeError(f"Godot cannot take {value!r:.60}, of type {type(value).__name__}.")

    def _authors_place(self) -> list[Frame]:
        frame: Any = sys._getframe()
        while frame and not frame.f_code.co_filename.endswith(self._files):
            frame = frame.f_back
        if frame is None:
            return []
        name = next(name for name in self._files if frame.f_code.co_filename.endswith(name))
        return [Frame(name, frame.f_lineno, "<snippet>")]
