"""The addon's entry in the text of project.godot, which otherwise stays byte for byte.

The spacing around the entry tells whether the section and the list were there before it.
"""

import re

from code_exec.contract import Refusal

_ENTRY = '"res://addons/code_exec/plugin.cfg"'
_LINE = f"enabled=PackedStringArray({_ENTRY})"
_HEADER = r"^[ \t]*\[editor_plugins\][ \t]*(?:;[^\r\n]*)?"
_STRING = r'"(?:[^"\\]|\\.)*"'
_KEY = re.compile(rf"{_HEADER}\r?\n(?:(?![ \t]*\[).*\n)*[ \t]*enabled\s*=\s*", re.MULTILINE)
_LIST = re.compile(
    rf"(?:PackedStringArray\s*\(|(?:Array\[String\]\(\s*)?\[)((?:{_STRING}|;.*\n|[\s,])*)[)\]]"
)
_OWN_SECTION = re.compile(
    rf"(?:\r?\n)?^\[editor_plugins\](?:\r?\n){{2}}{re.escape(_LINE)}(?:\r?\n|\Z)(?=\s*(?:\[|\Z))",
    re.MULTILINE,
)
_OWN_LINE = re.compile(rf"({_HEADER})\r?\n{re.escape(_LINE)}", re.MULTILINE)


def with_addon(settings: str) -> str:
    newline = "\r\n" if "\r\n" in settings else "\n"
    if found := _find_list(settings):
        items = _items(found)
        if any(item[0] == _ENTRY for item in items):
            return settings
        at, text = (items[-1].end(), f", {_ENTRY}") if items else (found.start(1), f"{_ENTRY} ")
    elif _KEY.search(settings):
        problem = "In project.godot, `enabled` under [editor_plugins] is not a list of strings."
        raise Refusal("InvalidRequest", problem)
    elif header := re.search(_HEADER, settings, re.MULTILINE):
        at, text = header.end(), newline + _LINE
    else:
        end = newline if settings.endswith("\n") else ""
        at, text = len(settings), f"{newline}[editor_plugins]{newline * 2}{_LINE}{end}"
    return settings[:at] + text + settings[at:]


def without_addon(settings: str) -> str:
    for pattern, rest in ((_OWN_SECTION, ""), (_OWN_LINE, r"\1")):
        if pattern.search(settings):
            return pattern.sub(rest, settings)
    if not (found := _find_list(settings)):
        return settings
    entry = re.escape(_ENTRY)
    others = re.sub(rf",\s*{entry}|{entry}(?:\s*,\s*| ?)", "", found[1])
    return settings[: found.start(1)] + others + settings[found.end(1) :]


def _find_list(settings: str) -> re.Match[str] | None:
    """Of several, Godot takes the last."""
    keys = [*_KEY.finditer(settings)]
    return _LIST.match(settings, keys[-1].end()) if keys else None


def _items(found: re.Match[str]) -> list[re.Match[str]]:
    tokens = re.compile(rf"{_STRING}|;.*").finditer(found.string, *found.span(1))
    return [token for token in tokens if token[0].startswith('"')]
