"""One run as the engine has it: in the editor, or in the running game."""

import base64
import re
import time
from collections.abc import Callable
from typing import Any, Literal

from code_exec.contract import Refusal
from code_exec.errors import Frame
from code_exec_service.active_run import ActiveRun
from code_exec_service.companion import EngineLink
from code_exec_service.rpc import Params

SCRIPT_HEADER = "@tool\n@static_unload\nextends RefCounted"
STAND_INS = {
    **dict.fromkeys(("call_deferred", "set_deferred"), "defer"),
    **dict.fromkeys(("create_action", "commit_action", "force_fixed_history"), "act"),
    **dict.fromkeys(("open_scene_from_path", "reload_scene_from_path", "close_scene"), "switch"),
    **{
        f"add_{way}_{part}": "act"
        for way in ("do", "undo")
        for part in ("method", "property", "reference")
    },
}
"""For some methods, what in `__G` takes their receiver, name and arguments in their place."""
PULSE_SECONDS = 0.05
GAME_PATIENCE_SECONDS = 5
_ADDON_SCRIPTS = {
    "__G": "Engine.get_meta(&'code_exec')",
    "__W": "Engine.get_meta(&'code_exec_hooks')",
    "__H": "preload('res://addons/code_exec/run/helpers.gd')",
}
_ADDON_NAME = re.compile(r"\b__[GHW](?=\.)")
_EDITOR_PATH = re.compile(r"/root/@EditorNode@\S*?/@SubViewport@\d+/")
_ANSI_CODE = re.compile(r"\x1b\[[\d;]*m")

EngineFrame = tuple[str, int, str]
"""A file, which is '' for the script that was invoked, a line and a function."""
Report = dict[str, Any]
"""An invocation's `value`, `fault` or `compileErrors`; while it awaits, its `invocation`."""


def linked(template: str) -> str:
    """Code in which `__G`, `__H` and `__W` are the addon's support.gd, helpers.gd and hooks.gd."""
    return _ADDON_NAME.sub(lambda found: _ADDON_SCRIPTS[found[0]], template)


class RemoteRun:
    def __init__(self, link: EngineLink, run: ActiveRun) -> None:
        self.stopped_as: Literal["Timeout", "Cancelled"] | None = None
        self.locate: Callable[[list[EngineFrame]], list[Frame]] = lambda frames: []
        """Gives the author's frames for the engine's."""
        self._link, self._run = link, run
        self._deadline = time.monotonic() + run.request.timeout_ms / 1000
        self._stopped_at = 0.0
        self._is_holding = False

    def open(self) -> None:
        run = self._run
        if run.game:
            self._call("open")
            return
        self._link.handlers["beforeWrite"] = self._before_write
        facts = {"id": run.id, "title": run.title, "budgetMs": run.request.timeout_ms}
        self._link.notify("open", **facts, rollback=run.rollback)

    def extend_budget(self, seconds: float) -> None:
        self._deadline += seconds

    def compile(self, source: str) -> list[tuple[int, str]]:
        """The errors in a script that is not to run."""
        errors: list[tuple[int, str]] = self._call("compile", source=source)
        return errors

    def invoke(self, source: str, arguments: list[Any], room: int) -> Report:
        """With no `room`, the value comes whole, and the editor waits for `release`."""
        if self.stopped_as:
            return {"fault": {"frames": []}}
        self._is_holding = not room
        report: Report = self._call("invoke", source=source, arguments=arguments, room=room)
        return report

    def step(self, invocation: int, room: int) -> Report:
        self._check_budget()
        report: Report = self._call("step", invocation=invocation, room=room)
        return report

    def release(self) -> None:
        if self._is_holding and not self._run.game:
            self._link.notify("release")
        self._is_holding = False

    def stop(self, kind: Literal["Timeout", "Cancelled"]) -> None:
        """Any thread."""
        if self.stopped_as is None:
            self.stopped_as, self._stopped_at = kind, time.monotonic()
            self._notify("stop")

    def close(self) -> Any:
        if self._run.game:
            return self._notify("close")
        try:
            return self._link.call("close")
        finally:
            self._link.handlers.pop("beforeWrite", None)

    def hear(self, events: list[list[Any]]) -> None:
        """The link's thread."""
        run = self._run
        for event in events:
            match event:
                case ["print", level, text]:
                    run.logs.write(level, _ANSI_CODE.sub("", text) if "\x1b[0m" in text else text)
                case ["engine", level, text, frames]:
                    places = [f" ({at.file}, line {at.line})" for at in self.locate(frames)]
                    run.logs.add(level, _EDITOR_PATH.sub("", text) + "".join(places[-1:]))
                case ["progress", done, total, message]:
                    run.progress(done, total, message)
                case ["image", data]:
                    try:
                        run.attach_image(base64.b64decode(data))
                    except ValueError as error:
                        run.logs.add("error", f"A screenshot was left out. {error}")

    def _before_write(self, params: Params) -> None:
        """The link's thread. The engine waits, and a Refusal reaches it as an error."""
        self._run.before_write(params["path"], params["movedTo"] or None, effect=params["effect"])

    def _call(self, method: str, **params: object) -> Any:
        name, fields = self._address(method, params)
        answer = self._link.request(name, **fields)
        while True:
            try:
                return self._link.wait(answer, PULSE_SECONDS)
            except TimeoutError:
                self._check_budget()
                self._check_game()
                self._notify("flush")
                if self.stopped_as:  # the first may have overtaken the run's start
                    self._notify("stop")

    def _check_budget(self) -> None:
        if time.monotonic() > self._deadline:
            self.stop("Timeout")

    def _check_game(self) -> None:
        """The editor is free while its game hangs, and is needed to end that game."""
        waited = time.monotonic() - self._stopped_at
        if self._run.game and self.stopped_as and waited > GAME_PATIENCE_SECONDS:
            message = (
                "The game is blocked in a call that cannot be stopped. End it with stop_play()."
            )
            raise Refusal(self.stopped_as, message)

    def _notify(self, method: str) -> None:
        name, fields = self._address(method, {})
        self._link.notify(name, **fields)

    def _address(self, method: str, params: dict[str, object]) -> tuple[str, dict[str, object]]:
        return (
            ("game", {"method": method, "params": params}) if self._run.game else (method, params)
        )
