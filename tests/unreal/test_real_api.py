"""Neither the bridge, the examples nor the stand-in may use an API that Unreal does not have."""

import ast
import collections
import concurrent.futures
import contextlib
import ctypes
import importlib
import inspect
import io
import os
import random
import re
import subprocess
import sys
import threading
import types
import typing
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path

import pytest
from PySide6 import QtCore, QtWidgets

from code_exec_unreal import effects
from code_exec_unreal.bundle import NEEDED_PLUGINS
from code_exec_unreal.rules import UNREAL_RULES
from tests.provision import CHECKOUT
from tests.unreal.real_api import real_api
from tests.unreal.stand_in.module import make_unreal

BRIDGE = CHECKOUT / "unreal_bridge" / "code_exec_unreal"
IN_THE_EDITOR = sorted(
    file
    for part in ("editor", "tracking", "examples", "entry")
    for file in (BRIDGE / part).glob("*.py")
)
NATIVE = re.compile(
    r"^(_user|system|screens|self\._xcb|self\._libc|ctypes\.PyDLL)\b"
)  # C libraries
# The types besides ours and Unreal's whose members that code uses.
OTHERS = [
    *(str, bytes, list, dict, set, type, types.ModuleType, collections.deque, collections.Counter),
    *(Path, os.stat_result, io.BufferedReader, re.Pattern, re.Match, random.Random, ctypes.c_ulong),
    *(
        contextlib.ExitStack,
        threading.Thread,
        threading.Event,
        concurrent.futures.Future,
        subprocess.Popen,
    ),
    *(
        typing.ParamSpec,
        ModuleSpec("", None),
        SourceFileLoader,
        types.SimpleNamespace(returncode=0, restype=0),
    ),
    *(QtWidgets.QApplication, QtWidgets.QMainWindow, QtCore.Qt),
]


def nodes_of(text):
    return list(ast.walk(ast.parse(text)))


def our_names():
    names = set()
    for folder in ("code_exec", "plugin", "ui", "unreal_bridge"):
        for file in (CHECKOUT / folder).rglob("*.py"):
            for node in nodes_of(file.read_text("utf-8")):
                match node:
                    case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                        names.add(name)
                    case ast.Attribute(ast.Name("self"), name, ast.Store()):
                        names.add(name)
                    case ast.ClassDef(body=body):
                        targets = (each for line in body for each in ast.iter_child_nodes(line))
                        names.update(each.id for each in targets if isinstance(each, ast.Name))
    return (
        names
        | {name for other in OTHERS for name in dir(other)}
        | {"_replace", "__mro__", "__self__", "__objclass__"}
    )


def chain(node):
    """`a.b.c` as a list, with None for a start that is no name."""
    if isinstance(node, ast.Attribute):
        return [*chain(node.value), node.attr]
    return [node.id if isinstance(node, ast.Name) else None]


def fits(call, member):
    if member.signature is None:
        return False
    parameters = member.parameters
    keywords = {keyword.arg for keyword in call.keywords}
    rest = list(parameters)[len(call.args) :]
    is_complete = all(parameters[name] or name in keywords for name in rest)
    is_open = any(isinstance(argument, ast.Starred) for argument in call.args)
    return is_open or (len(call.args) <= len(parameters) and keywords <= set(rest) and is_complete)


class Checker:
    def __init__(self):
        self.api, self.ours = real_api(), our_names()
        self.by_name = collections.defaultdict(list)
        self.properties = {"bThrottleCPUWhenNotForeground"}  # of a class that the stub lacks
        for kind in self.api.classes.values():
            self.properties.update(re.findall(r"- ``(\w+)``", kind.doc))
            for name, member in kind.own.items():
                self.by_name[name].append(member)

    def mistakes(self, text):
        nodes = nodes_of(text)
        calls = {node.func: node for node in nodes if isinstance(node, ast.Call)}
        imports = (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
        modules = {
            alias.asname or alias.name.partition(".")[0] for n in imports for alias in n.names
        }
        found = []
        for node in nodes:
            if isinstance(node, ast.Attribute) and not NATIVE.search(ast.unparse(node.value)):
                members = self._candidates(chain(node), modules)
                call = calls.get(node)
                if members is not None and not any(not call or fits(call, m) for m in members):
                    found.append(f"line {node.lineno}: {ast.unparse(call or node)}")
                if call and node.attr.endswith("et_editor_property"):
                    name = getattr(call.args[0], "value", None)
                    found += [name] * (isinstance(name, str) and name not in self.properties)
        return found

    def _candidates(self, names, modules):
        """What the name may be in Unreal's API; None if it is not Unreal's at all."""
        match names:
            case ["unreal", name]:
                member = self.api.functions.get(name) or self.api.members(name).get("__init__")
                return [member] if member else []
            case ["unreal", kind, name] if not name.startswith("__"):
                return [self.api.members(kind)[name]] if name in self.api.members(kind) else []
            case [first, *_, name] if first in modules or name in self.ours:
                return None
        return self.by_name[names[-1]]


@pytest.fixture(scope="module")
def checker():
    return Checker()


@pytest.mark.parametrize("file", IN_THE_EDITOR, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_every_name_method_and_keyword_is_real(checker, file):
    assert checker.mistakes(file.read_text("utf-8")) == []


@pytest.mark.parametrize(
    "invented",
    [
        "unreal.UndoLibrary",
        "unreal.SystemLibrary.undo()",
        "unreal.Rotator(heading=1)",
        "unreal.AppMsgType.FINE",
        "actor.set_actor_position(place)",
        "actor.set_actor_location(place)",
        "actor.set_actor_label(label='x')",
        "actor.get_editor_property('overide_materials')",
    ],
)
def test_the_check_notices_an_invented_api(checker, invented):
    assert checker.mistakes(invented)


def test_the_stand_in_has_only_real_names_with_their_real_parameters():
    api = real_api()
    for name, value in vars(make_unreal()).items():
        if isinstance(value, types.FunctionType):
            assert_same_parameters(value, api.functions[name])
        elif isinstance(value, type):
            real = api.members(name)
            documented = re.findall(r"- ``(\w+)``", api.classes[name].doc)
            if name != "Object":
                assert set(re.findall(r"- ``(\w+)``", value.__doc__ or "")) <= set(documented), name
            for key in dir(value):
                if key[0] != "_" or (key == "__init__" and key in vars(value)):
                    assert key in real, f"{name}.{key}"
                    if key in vars(value) and inspect.isroutine(member := getattr(value, key)):
                        assert_same_parameters(member, real[key])


def assert_same_parameters(function, real):
    """The stand-in may leave out those that have a default."""
    named = inspect.signature(function).parameters.values()
    ours = [p for p in named if p.name != "self" and str(p)[0] != "*"]
    positional = [p.name for p in ours if p.kind is not p.KEYWORD_ONLY]
    required = {name for name, has_default in real.parameters.items() if not has_default}
    assert positional == list(real.parameters)[: len(positional)], function
    assert {p.name for p in ours} <= set(real.parameters), function
    assert {name for name in required if name[0] != "*"} <= {p.name for p in ours}, function


def test_the_impact_point_is_where_drop_to_ground_takes_it_from():
    example = (BRIDGE / "examples" / "drop_to_ground.py").read_text("utf-8")
    position = int(re.search(r"to_tuple\(\)\[(\d+)\]", example)[1])
    assert list(real_api().members("HitResult")["__init__"].parameters)[position] == "impact_point"


def test_the_plugin_depends_on_each_plugin_whose_classes_it_uses():
    used = {
        name
        for file in IN_THE_EDITOR
        for name in re.findall(r"unreal\.(\w+)", file.read_text("utf-8"))
    }
    docs = "".join(kind.doc for name, kind in real_api().classes.items() if name in used)
    assert set(re.findall(r"\*\*Plugin\*\*: (\w+)", docs)) <= set(NEEDED_PLUGINS)


def test_each_safety_rule_names_a_real_method(checker):
    from code_exec_service.safety import STANDARD_RULES

    names = {rule.name.removeprefix("*.") for rule in set(UNREAL_RULES) - set(STANDARD_RULES)}
    assert [name for name in names if not checker.by_name[name]] == []


def test_the_members_whose_types_are_hooked_are_their_classes_own():
    classes = real_api().classes
    assert {"set_actor_label", "tags"} <= classes["Actor"].own.keys()
    assert "get_frame_count" in classes["SystemLibrary"].own


def test_the_classes_that_calls_are_judged_by_are_real():
    named = {*effects.HARMLESS_CLASSES, *effects.ASSET_MANAGERS, *effects.EDITING_VALUES}
    assert named <= real_api().classes.keys()


@pytest.mark.parametrize(
    ("effect", "names"),
    [
        ("NONE", "actor_has_tag line_trace_component blueprint_get_size_x do_assets_exist"),
        ("NONE", "list_assets set_level_viewport_camera_info editor_request_begin_play"),
        ("SETS", "set_mobility add_instance set_actor_hidden_in_game set_rotation"),
        ("UNKNOWN", "find_or_create_control_rig_track export_anim_sequence break_constraint"),
        ("UNKNOWN", "evaluate_terminal_node_by_name compute_polygon_triangulation"),
        ("UNKNOWN", "select_option save_default_spawnable_state teleport destroy_component"),
    ],
)
def test_real_methods_are_judged_by_what_they_do(checker, effect, names):
    judged = {
        effects.of_call(name).name if checker.by_name[name] else name for name in names.split()
    }
    assert judged == {effect}


@pytest.fixture(scope="module")
def language():
    """On the whole of the real API."""
    before = set(sys.modules)
    sys.modules["unreal"] = real_api().as_module()
    yield importlib.import_module("code_exec_unreal.editor.language").UnrealPython()
    for name in set(sys.modules) - before:
        if name == "unreal" or name.startswith("code_exec_unreal."):
            del sys.modules[name]


@pytest.mark.parametrize(
    ("query", "name", "signature"),
    [
        (
            "spawn actor from class",
            "unreal.EditorActorSubsystem.spawn_actor_from_class",
            "actor_class",
        ),
        ("spawn actor", "unreal.EditorActorSubsystem.spawn_actor_from_class", "location"),
        ("save level", "unreal.LevelEditorSubsystem.save_current_level", "-> bool"),
        ("SetActorLocation", "unreal.Actor.set_actor_location", "new_location, sweep, teleport"),
        ("StaticMeshActor.get_actor_label", "unreal.StaticMeshActor.get_actor_label", "-> str"),
        ("EditorActorSubsystem", "unreal.EditorActorSubsystem", ""),
        ("override_materials", "unreal.MeshComponent.override_materials", "get_editor_property("),
        (
            "PointLightComponent.relative_location",
            "unreal.PointLightComponent.relative_location",
            "",
        ),
    ],
)
def test_lookup_finds_the_real_api(language, query, name, signature):
    assert len(real_api().classes) > 8500
    entries = {entry["name"]: entry for entry in language.lookup(query, 3)}
    assert signature in entries[name]["signature"]
    assert entries[name]["doc"]


@pytest.mark.parametrize(
    ("code", "offered"),
    [
        ("unreal.EditorAc", "EditorActorSubsystem"),
        ("Vecto", "Vector"),
        (
            "s = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)\ns.get_all",
            "get_all_level_actors",
        ),
        ("mesh.set_editor_property('override_mat", "override_materials"),
        ("for actor in s.get_all_level_actors():\n    actor.set_actor_l", "set_actor_label"),
        ("unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).load_l", "load_level"),
    ],
)
def test_completion_knows_the_real_api(language, code, offered):
    assert offered in [item["name"] for item in language.complete(code, len(code))["items"]]
