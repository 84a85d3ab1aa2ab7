"""Python behind the language seam, with Godot's names."""

import sys
from functools import partial
from types import ModuleType
from typing import Any

import code_exec
from code_exec.contract import Response, failure
from code_exec.errors import Fault, format_error
from code_exec.request import Request
from code_exec.sources import SourceFile
from code_exec_service.active_run import ActiveRun
from code_exec_service.language import Execution, Program
from code_exec_service.python_language import PythonLanguage
from code_exec_service.records import ApiEntry, Completions
from code_exec_service.safety import STANDARD_RULES, check_python, rules_for

from ..api import GodotApi
from ..completion import complete
from ..engine import Engine
from ..rules import GODOT_RULES
from ..wire import typed
from .proxies import Late, Proxy, Struct, Type, named
from .session import GodotError, Session

_VALUE_TYPES = (
    *("Vector2", "Vector2i", "Vector3", "Vector3i", "Vector4", "Vector4i", "Rect2", "Rect2i"),
    *("Transform2D", "Transform3D", "Plane", "Quaternion", "AABB", "Basis", "Projection", "Color"),
    *("NodePath", "StringName", "Callable"),
)
# The check cannot tell a folder from a list, so this counts only where a folder is opened.
_REMOVES_FROM_FOLDER = (*rules_for("deletes files", "*.remove"),)


class GodotPython(PythonLanguage):
    imports = ("godot",)
    rules = STANDARD_RULES + GODOT_RULES

    def __init__(self, engine: Engine, api: GodotApi) -> None:
        self._engine, self._godot_api = engine, api
        self._module = sys.modules["godot"] = _Godot(api)
        self.convert = _plain

    def prepare(self, request: Request, includes: tuple[SourceFile, ...]) -> Program:
        program = super().prepare(request, includes)
        self._godot_api.reference()  # the first dump takes seconds, which must not be the budget's
        if "DirAccess.open" in request.code:
            program.findings = [
                *program.findings,
                *check_python(request.code, [], _REMOVES_FROM_FOLDER),
            ]
        return _Program(program, self._engine, self._module)

    def names(self, run: ActiveRun) -> dict[str, object]:
        session = self._module.session()

        def awaited(helper: str) -> object:
            return partial(session.wait_for, f"__H.{helper}({{all}})")

        async def open_scene(path: str, root_type: str = "") -> Any:
            return await session.wait_for("__H.open_scene({all})", path, root_type)

        async def press(action: str, frames: int = 1) -> None:
            await session.wait_for("__H.press({all})", action, frames)

        return super().names(run) | {
            "scene": named(Late, "Node")(session, "__G.scene()"),
            "open_scene": open_scene,
            "press": press,
            "play": awaited("play"),
            "screenshot": awaited("screenshot"),
            "stop_play": partial(session.evaluate, "await __H.stop_play()"),
            "get_tree": partial(session.evaluate, "__H.get_tree()"),
            "load": partial(session.evaluate, "load({0})"),
        }

    def lookup(self, query: str, limit: int) -> list[ApiEntry]:
        return self._godot_api.lookup(query, limit)

    def complete(self, code: str, offset: int) -> Completions:
        found = complete(self._godot_api, code, offset)
        items = {item["name"]: item for item in super().complete(code, offset)["items"]}
        items |= {item["name"]: item for item in found["items"] if item["kind"] != "keyword"}
        return {"start": found["start"], "items": [*items.values()]}


class _Godot(ModuleType):
    """The `godot` module: singletons, classes, and the engine's global constants and functions."""

    GodotError = GodotError

    def __init__(self, api: GodotApi) -> None:
        super().__init__("godot")
        self._api = api
        self._session: Session | None = None
        self._names: dict[str, Any] = {}

    def begin(self, run: ActiveRun, engine: Engine) -> None:
        assert engine.remote
        self._session, self._names = Session(run, engine.remote, self._api), {}

    def session(self) -> Session:
        assert self._session
        return self._session

    @code_exec.shielded
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or self._session is None or name in sys.stdlib_module_names:
            raise AttributeError(name)
        if name in _VALUE_TYPES:
            return Type(self.session, name, is_class=False)
        names = self._names = self._names or self._api.read_names()
        if name in names["singletons"]:
            return named(Late, name)(self._session, f'Engine.get_singleton("{name}")')
        if name in names["project"] or name in names["classes"]:
            return Type(self.session, name, is_class=True)
        match self._api.reference().globals.get(name):
            case {"kind": "constant"}:
                return self._session.evaluate(name)
            case {"kind": "function"}:
                return partial(self._session.evaluate, f"await {name}({{all}})")
        raise AttributeError(f"Godot has no '{name}'.")

    def __dir__(self) -> list[str]:
        return [*_VALUE_TYPES, *self._names.get("classes", ()), *self._names.get("project", ())]


class _Program(Program):
    def __init__(self, program: Program, engine: Engine, module: _Godot) -> None:
        self._program, self._engine, self._module = program, engine, module
        self.findings = program.findings

    def start(self, run: ActiveRun) -> Execution:
        self._engine.open(run, self.findings)
        self._module.begin(run, self._engine)
        return _Execution(self._program.start(run), self._module.session())


class _Execution:
    """A Python run that also fails when one of its deferred calls does."""

    response: Response
    result: Any = None

    def __init__(self, python: Execution, session: Session) -> None:
        self._python, self._session = python, session
        self._fault: Fault | None = None
        self.stop = python.stop

    def step(self) -> bool:
        is_finished = self._python.step()
        if is_finished:
            self.response, self.result = self._python.response, self._python.result
        if self._fault is None and not (is_finished and self.response["error"]):
            self._fault = self._session.make_deferred_calls()
        if self._fault and is_finished:
            failed = failure("Runtime", format_error(self._fault))
            self.response, self.result = {**failed, "logs": self.response["logs"]}, None
        elif self._fault:
            self.stop()
        return is_finished


def _plain(value: object) -> object:
    if isinstance(value, Struct):
        return typed(value._wire())
    if isinstance(value, Proxy):
        return value._session.evaluate("__G.describe({0})", value)
    return NotImplemented
