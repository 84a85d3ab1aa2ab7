"""Runs the cases of fixtures/golden against any language.

    @pytest.mark.parametrize("case", golden.cases("gdscript"), ids=str)
    def test_golden(case, editor):
        case.check(editor.execute, editor.include_root)

A language gets the cases in `common/` and those in its own folder. Each file is a list of:

    name       what the case shows
    files      optional; path -> text, written under the include root first
    request    with the JSON names
    response   the fields that must match; `success` is true unless `errorKind` is given

A text may be written as a list of lines. In `response`, an object that is expected matches if the
keys that it names do, and these stand for any text: {"startsWith": "..."}, {"endsWith": "..."},
{"contains": [...]}, {"lacks": [...]}.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "fixtures" / "golden"
FIELD_TYPES = {
    "success": bool,
    "value": str | None,
    "returnType": str | None,
    "logs": list,
    "errorKind": str,
    "error": str | None,
    "diagnostics": list,
    "autoImported": list,
    "compileMs": int,
    "executeMs": int,
    "cacheHit": bool,
    "truncated": list,
}
TEXT_CHECKS = {
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "contains": lambda text, parts: all(part in text for part in parts),
    "lacks": lambda text, parts: not any(part in text for part in parts),
}


@dataclass(frozen=True)
class Case:
    name: str
    request: dict
    response: dict
    files: dict = field(default_factory=dict)

    def __str__(self):
        return self.name.replace(" ", "_")

    def check(self, execute, include_root):
        """`execute(request)` returns the response; it takes includes from `include_root`."""
        for name, text in self.files.items():
            path = Path(include_root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_text(text).encode())
        request = dict(self.request)
        if "code" in request:
            request["code"] = _text(request["code"])
        response = execute(request)
        check_shape(response)
        for name, expected in {"errorKind": "None", **self.response}.items():
            wanted = _text(expected) if name in ("value", "error") else expected
            assert _matches(response[name], wanted), f"{name} is not {wanted!r} in {response}"


def cases(language):
    paths = [
        path for name in ("common", language) for path in sorted(FOLDER.glob(f"{name}/*.json"))
    ]
    return [Case(**case) for path in paths for case in json.loads(path.read_bytes())]


def saved_forms(text):
    """A file of several lines as other editors save it. No string in it may span lines."""
    forms = [
        "\ufeff" + text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        text.replace("\n", "\r\n", 1),
        text.replace("\n", " \n"),
        text.rstrip("\n"),
        f"{text}   \n\n\t",
    ]
    return [form.encode() for form in forms]


def _text(value):
    return "\n".join(value) if isinstance(value, list) else value


def check_shape(response):
    for name, kind in FIELD_TYPES.items():
        assert isinstance(response[name], kind), f"{name} has the wrong type in {response}"
    assert response["success"] == (response["errorKind"] == "None") == (response["error"] is None)
    json.dumps(response, allow_nan=False, ensure_ascii=False).encode()


def _matches(actual, expected):
    if isinstance(expected, dict) and isinstance(actual, str):
        return all(TEXT_CHECKS[check](actual, operand) for check, operand in expected.items())
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(_matches(actual[name], value) for name, value in expected.items())
    if isinstance(expected, list) and isinstance(actual, list):
        return len(actual) == len(expected) and all(map(_matches, actual, expected))
    return actual == expected
