"""Trying each feature in a live editor, on scratch objects only: the level stays as it is."""

import asyncio
import inspect
import operator
import sys
from collections.abc import Callable
from concurrent.futures import Future
from time import monotonic
from typing import Any

import unreal

import code_exec
from code_exec.request import Request
from code_exec_service.safety import check_python

from ..layout import LIBRARIES, PLATFORM
from ..rules import UNREAL_RULES
from ..tracking import hooks, packages, snapshot, transactions
from ..tracking.edits import Edits
from ..tracking.undo import InTheWay, Step
from . import escape_key, foreground, menus, throttle, values, world
from .dialogs import REINSTALL
from .features import failures
from .frames import native_depth, wait_until
from .launcher import Process, command_line
from .screenshot import take_screenshot
from .startup import running_plugin

PROCESS_SECONDS = 50  # A first start compiles the packages, under a virus scanner's eyes.


async def run_checks() -> list[dict[str, Any]]:
    checks, results = _Checks(), []
    await code_exec.next_frame()
    for name, check in checks.by_name().items():
        try:
            is_async = inspect.iscoroutinefunction(check)
            detail, passed = await (check() if is_async else checks.outside_the_run(check)), True
        except Exception as error:
            detail, passed = str(error) or type(error).__name__, False
        results.append({"name": name, "passed": passed, "detail": detail})
    return results


def _require(condition: object, failure: str) -> None:
    if not condition:
        raise RuntimeError(failure)


class _Listener:
    def __init__(self) -> None:
        self.heard: set[str] = set()

    def calling(self, owner: Any, name: str, arguments: Any) -> None:
        self.heard.add(name)

    def writing(self, owner: Any, name: str, value: Any) -> None:
        self.heard.add(name)

    lending = writing


class _Checks:
    """Each returns what it saw, or raises with what is wrong."""

    def __init__(self) -> None:
        self._plugin = running_plugin()
        self.host = self._plugin.host

    def by_name(self) -> dict[str, Callable[[], Any]]:
        return {
            "Frames": self._frames,
            "Dialogs": self._dialogs,
            "Time budget": self._budget,
            "Values": self._values,
            "Engine log": self._log,
            "Background throttle": self._throttle,
            "Level and play state": self._level,
            "Selection": self._selection,
            "Change report": self._change_report,
            "Untracked edits": self._untracked,
            "Undo": self._undo,
            "Screenshot": self._screenshot,
            "Safety checks": self._safety,
            "API lookup": self._lookup,
            "Examples": self._examples,
            "Menu": self._menu,
            "Esc key": self._escape,
            "Editor's panel": self._panel,
            "Editor's MCP server": self._mcp,
            "Features turned off": self._features,
        }

    async def outside_the_run(self, check: Callable[[], str]) -> str:
        """Between two frames, when the run's own transaction is not open."""
        answer: Future[str] = Future()

        def call() -> None:
            try:
                answer.set_result(check())
            except Exception as error:
                answer.set_exception(RuntimeError(str(error) or type(error).__name__))

        self._plugin.chores.append(call)
        await wait_until(answer.done)
        return answer.result()

    async def _frames(self) -> str:
        first, began = unreal.SystemLibrary.get_frame_count(), monotonic()
        for _ in range(3):
            await code_exec.next_frame()
        _require(unreal.SystemLibrary.get_frame_count() >= first + 3, "no frames passed")
        return f"three passed in {(monotonic() - began) * 1000:.0f} ms"

    def _dialogs(self) -> str:
        here, deeper = native_depth() or 0, operator.call(native_depth) or 0
        _require(deeper > here, "a run may start in the first tick of an autosave's dialog")
        return f"the editor ticks {here} native calls deep"

    def _budget(self) -> str:
        kind = code_exec.run("while True: pass", timeout_ms=50)["errorKind"]
        _require(kind == "Timeout", f"an endless loop ended as {kind}")
        return "an endless loop was stopped"

    def _values(self) -> str:
        numbers = unreal.Array(int)
        numbers.append(7)
        scratch = unreal.new_object(unreal.AssetImportTask)
        for value, expected in (
            (unreal.Vector(1, 2, 3), {"x": 1, "y": 2, "z": 3}),
            (unreal.ComponentMobility.MOVABLE, "ComponentMobility.MOVABLE"),
            (unreal.Name("Rock"), "Rock"),
            (numbers, [7]),
            (scratch, scratch.get_path_name()),
        ):
            converted = values.convert(value)
            _require(converted == expected, f"{expected} came out as {converted}")
        return "a struct, an enum, a name, an array and an object convert"

    def _log(self) -> str:
        log, text = self.host.log, "Code Exec: a warning from the self-test"
        log.catch_up()
        unreal.log_warning(text)
        seen = [(line.level, line.text) for line in log.read()]
        _require(("warning", text) in seen, f"a warning was not found in {log.path}")
        return f"read from {log.path}"

    def _throttle(self) -> str:
        foreground.is_in_front()  # Without that it is never lifted.
        self._plugin.throttle.lift()
        _require(not throttle.is_throttled(), "the editor still slows down in the background")
        return "lifted for now" if self._plugin.throttle.is_lifted else "off in your preferences"

    def _level(self) -> str:
        _require(not world.is_playing(), "play is on. Stop it, and test again")
        _require(level := world.level(), "the open level has no name")
        return f"{level}, not playing"

    def _selection(self) -> str:
        _require(world.selection() is not None, "it cannot be read")
        world.select(paths := world.selected_paths())
        again = world.selected_paths()
        _require(sorted(again) == sorted(paths), "selecting the same actors selected others")
        return f"{len(paths)} selected"

    def _change_report(self) -> str:
        began, first = monotonic(), snapshot.take()
        took = monotonic() - began
        some = list(first)[:200]
        _require(all(map(world.find_actor, some)), "an actor is not found by its path")
        _require(not Edits.between(first, snapshot.take()), "a read shows as an edit")
        _require((unsaved := packages.dirty()) is not None, "unsaved packages cannot be listed")
        counts = f"{len(first):,} actors in {took * 1000:.0f} ms"
        return f"{counts}, {len(unsaved or ())} unsaved packages"

    def _untracked(self) -> str:
        _require(hooks.install() is not None, "calls into the engine cannot be watched")
        scratch = unreal.new_object(unreal.AssetImportTask)
        hooks.watcher = listener = _Listener()
        try:  # The engine makes each of these in another way.
            scratch.modify()
            scratch.filename = "Rock"
            transactions.make_undo_audible()
            world.select(world.selected_paths())
        finally:
            hooks.watcher = None
        wanted = {"modify", "filename", "execute_console_command", "set_selected_level_actors"}
        _require(not (unheard := wanted - listener.heard), f"{', '.join(unheard)} went unheard")
        return "each kind of call was heard before the engine got it"

    def _undo(self) -> str:
        title, marker = "Code Exec: self-test", transactions.Marker()
        _require(self.host.log.works and not transactions.open_count(), "it cannot be tried now")
        _require(transactions.begin(title) == 0, "no transaction can be begun")
        marker.mark(title)
        transactions.end()
        try:
            self.host.steps.undo_transactions(Step("", None, titles=[title], needed=title))
        except InTheWay as obstacle:
            raise RuntimeError(f"an edit was not undone: {obstacle}") from None
        _require(marker.has_moved(), "undo changed nothing")
        return "an edit of a scratch object was recorded, named and undone"

    async def _screenshot(self) -> str:
        return f"{len(await take_screenshot()):,} bytes of PNG"

    def _safety(self) -> str:
        code = "unreal.SystemLibrary.quit_editor()"
        _require(check_python(code, [], UNREAL_RULES), "quitting the editor is not noticed")
        return "quitting the editor is refused"

    async def _lookup(self) -> str:
        [best] = await asyncio.to_thread(self.host.languages[0].lookup, "get_actor_label", 1)
        _require("get_actor_label(" in best["signature"], f"it found {best}")
        return str(best["name"])

    def _examples(self) -> str:
        files = sorted(self.host.examples.glob("*.py"))
        for file in files:
            self.host.languages[0].prepare(Request(file.read_text("utf-8")), ())
        _require(files, f"there are none in {self.host.examples}")
        return f"{len(files)} compile"

    def _menu(self) -> str:
        for name in (menus.TOOLS, menus.TOOLBAR):
            _require(unreal.ToolMenus.get().is_menu_registered(name), f"there is no menu {name}")
        return "in Tools and in the toolbar"

    def _escape(self) -> str:
        if sys.platform == "win32":
            _require(escape_key.is_held() is not None, "the keyboard cannot be read")
        return "holding it stops a run" if PLATFORM == "Win64" else "for Windows only"

    async def _panel(self) -> str:
        panel = self._plugin.panel
        self._require_package("PySide6")
        await self._require_success(panel.start_trial())
        reason = panel.why_separate()
        return f"Qt starts. It gets its own process: {reason}" if reason else "Qt starts"

    async def _mcp(self) -> str:
        self._require_package("mcp")
        await self._require_success(Process(command_line(self._plugin.folder, "mcp")))
        return "it starts on the editor's Python"

    def _features(self) -> str:
        _require(not failures, "; ".join(map("{0[0]} ({0[1]})".format, failures.items())))
        return "none"

    def _require_package(self, name: str) -> None:
        folder = self._plugin.folder / LIBRARIES / PLATFORM / name
        _require(folder.is_dir(), f"{folder} is missing. {REINSTALL}")

    async def _require_success(self, process: Process) -> None:
        deadline = monotonic() + PROCESS_SECONDS
        try:
            await wait_until(lambda: process.poll() is not None or monotonic() > deadline)
            _require(process.poll() is not None, f"it has not started in {PROCESS_SECONDS} s")
        finally:
            process.kill()
        _require(process.wait() == 0, f"it does not start: {process.last_words()}")
