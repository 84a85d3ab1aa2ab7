"""An input action by its keys and buttons, without the dozen other fields of each."""

import re

_EVENT = re.compile(r"Object\(InputEvent(\w+),(.*?)\)\s*(?=,\s*Object\(|\])", re.DOTALL)
_NUMBER = re.compile(r'"(\w+)":(-?[\d.]+)')
_MODIFIER = re.compile(r'"(ctrl|shift|alt|meta)_pressed":true')
_KEY_FIELDS = ("physical_keycode", "keycode", "key_label", "unicode")
_ESCAPE = (1 << 22) + 1
_SPECIAL_KEYS = (
    "Escape Tab Backtab Backspace Enter KpEnter Insert Delete Pause Print SysReq Clear Home End "
    "Left Up Right Down PageUp PageDown Shift Ctrl Meta Alt CapsLock NumLock ScrollLock "
    "F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12"
)
_KEY_NAMES = {0: "(unset)", 32: "Space", **dict(enumerate(_SPECIAL_KEYS.split(), _ESCAPE))}


def events_of(action: str) -> list[str]:
    return [f"{kind} {_detail(kind, fields)}".strip() for kind, fields in _EVENT.findall(action)]


def _detail(kind: str, fields: str) -> str:
    found = {name: float(value) for name, value in _NUMBER.findall(fields)}
    held = "".join(f"{name.title()}+" for name in _MODIFIER.findall(fields))
    if kind == "Key":
        code = int(next(filter(None, map(found.get, _KEY_FIELDS)), 0))
        return held + _KEY_NAMES.get(code, chr(code) if 32 < code < 0xD800 else str(code))
    names = ("button_index", "axis", "axis_value")
    return held + " ".join(f"{found[name]:g}" for name in names if name in found)
