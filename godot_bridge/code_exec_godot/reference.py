"""What ClassDB does not hold: docs, value types and global functions. The engine dumps them."""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from code_exec_service.folders import make_private, replace_text, user_folder
from code_exec_service.records import ApiEntry, preview

MAX_DOC_CHARS = 600
DUMP_SECONDS = 120
KEYWORDS = re.findall(
    r"\w+",
    "and as await break class const continue elif else enum extends false for func if in is match "
    "not null or pass return self signal static true var while",
)
_CODE_BLOCK = re.compile(r"\[(codeblocks?)\b.*?\[/\1\]", re.DOTALL)
_MARKUP = re.compile(
    r"\[(?:param|method|member|constant|signal|enum|annotation) ([^\]]+)\]|\[([A-Z@]\w*)\]"
    r"|\[/?(?:code|b|i|u|kbd|url)\b[^\]]*\]"
)

Members = dict[str, ApiEntry]


class Reference(NamedTuple):
    docs: dict[str, str]
    """By `Class` or `Class.member`."""
    builtin_types: dict[str, Members]
    globals: Members


def entry(name: str, kind: str, signature: str, doc: str = "") -> ApiEntry:
    return {"name": name, "kind": kind, "signature": signature, "doc": doc}


def _functions(docs: dict[str, str]) -> Members:
    named = ((signature.partition("(")[0], signature, doc) for signature, doc in docs.items())
    return {name: entry(name, "function", signature, doc) for name, signature, doc in named}


HELPER_ENTRIES = _functions(
    {
        "open_scene(path: String, root_type: String = '') -> Node": (
            "With await: opens a scene, or creates it with a root of that type, and goes on there."
        ),
        "next_frame() -> void": "With await: lets the editor or the game draw a frame.",
        "progress(done: float, total: float, message = '') -> void": "Says how far the run is.",
        "screenshot() -> String": "With await: adds a picture of the viewport to the reply.",
        "play(path: String = '') -> void": "With await: starts the game, ready for snippets.",
        "stop_play() -> void": "Ends the running game.",
        "press(action: StringName, frames: int = 1) -> void": (
            "With await, in the game: holds an input action down for some physics frames."
        ),
    }
) | {"scene": entry("scene", "value", "scene: Node", "The root of the edited or playing scene.")}
# GDScript's own, which the dump lacks.
_LANGUAGE_FUNCTIONS = _functions(
    {
        "assert(condition: bool, message: String = '') -> void": "Fails unless it holds.",
        "is_instance_of(value: Variant, type: Variant) -> bool": "Whether a value is of a type.",
        "len(value: Variant) -> int": "The length of a text or a collection.",
        "load(path: String) -> Resource": "Loads a resource.",
        "preload(path: String) -> Resource": "Loads a resource when the script is compiled.",
        "range(...) -> Array": "The integers up to an end, or from a start, by a step.",
    }
)


def read_reference(executable: str, version: str) -> Reference:
    """Dumped once for each version of the engine. Without a dump, the live classes still work."""
    cached = user_folder() / f"godot-{re.sub(r'[^0-9A-Za-z.]+', '-', version)}.json"
    try:
        if not cached.exists():
            make_private(cached.parent)
            replace_text(cached, json.dumps(_condense(_dump(executable))))
        return Reference(*json.loads(cached.read_bytes()))
    except (OSError, ValueError, subprocess.SubprocessError):
        return Reference({}, {}, _LANGUAGE_FUNCTIONS)


def _dump(executable: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = [executable, "--headless", "--dump-extension-api-with-docs"]
        subprocess.run(command, cwd=folder, capture_output=True, timeout=DUMP_SECONDS, check=True)
        return json.loads(Path(folder, "extension_api.json").read_bytes())


def _condense(dump: dict[str, Any]) -> Reference:
    docs: dict[str, str] = {}
    types: dict[str, Members] = {}
    globals_ = {**_LANGUAGE_FUNCTIONS}
    for owner in dump["classes"]:
        docs[owner["name"]] = _doc(owner)
        constants = [value for enum in owner.get("enums", ()) for value in enum["values"]]
        for group in ("methods", "properties", "signals", "constants"):
            for member in (*owner.get(group, ()), *constants):
                docs[f"{owner['name']}.{member['name']}"] = _doc(member)
            constants = []
    for owner in dump["builtin_classes"]:
        name = owner["name"]
        globals_[name] = entry(name, "class", name, _doc(owner))
        types[name] = {
            member["name"]: _member(f"{name}.", kind, member)
            for kind, group in (
                ("method", "methods"),
                ("property", "members"),
                ("constant", "constants"),
            )
            for member in owner.get(group, ())
        }
    for function in dump["utility_functions"]:
        globals_[function["name"]] = _member("", "function", function)
    for constant in (value for enum in dump["global_enums"] for value in enum["values"]):
        globals_[constant["name"]] = _member("", "constant", {"type": "int", **constant})
    return Reference(docs, types, globals_)


def _member(prefix: str, kind: str, member: dict[str, Any]) -> ApiEntry:
    signature = f"{member['name']}: {member.get('type')}"
    if kind in ("method", "function"):
        arguments = [
            f"{argument['name']}: {argument['type']}"
            + (f" = {argument['default_value']}" if "default_value" in argument else "")
            for argument in member.get("arguments", ())
        ] + ["..."] * member["is_vararg"]
        signature = (
            f"{member['name']}({', '.join(arguments)}) -> {member.get('return_type', 'void')}"
        )
    return entry(prefix + member["name"], kind, signature, _doc(member))


def _doc(member: dict[str, Any]) -> str:
    text = _CODE_BLOCK.sub("", member.get("description") or member.get("brief_description", ""))
    plain = _MARKUP.sub(lambda found: found[1] or found[2] or "", text)
    return preview(" ".join(plain.split()), MAX_DOC_CHARS)
