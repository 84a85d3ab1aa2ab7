"""Godot's objects behind the journal's seam. The addon's journal/ folder is the other half."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from code_exec_service.journal.entry import Edit
from code_exec_service.journal.state import (
    Clash,
    Dependence,
    EditorState,
    FileMoves,
    Reading,
    Step,
    Use,
)
from code_exec_service.records import Change

from .engine import Engine
from .journal.changes import describe, former_path
from .journal.imports import import_choices
from .journal.merging import list_with_a_gap, merge
from .journal.values import HIDDEN, resembles

_PLACE = {":name", ":parent"}


class GodotState(EditorState):
    def __init__(self, engine: Engine) -> None:
        self._engine, self._link = engine, engine.link

    def whereabouts(self, edits: Sequence[Edit]) -> list[str]:
        self._engine.read_disk()
        known = [
            (edit["file"], hints.get("scene", ""), hints.get("uid", ""))
            for edit in edits
            for hints in [edit.get("hints") or {}]
        ]
        distinct = [*dict.fromkeys(known)]
        files = dict(zip(distinct, self._link.call("whereabouts", files=distinct), strict=True))
        return [files[each] for each in known]

    def read(self, objects: Sequence[Edit], leaving: Sequence[bool]) -> list[Reading]:
        self._engine.read_disk()
        wanted = [
            {"file": e["file"], "key": e["key"], "hints": e.get("hints")}
            | ({"movedTo": e["path"]} if "/" in e["key"] and _PLACE & {*(e["new"] or ())} else {})
            for e in objects
        ]
        readings: list[Reading] = self._link.call("read", objects=wanted, leaving=leaving)
        for edit, reading in zip(objects, readings, strict=True):
            if names := _unchecked(edit, reading):
                reading["transient"] = [*reading.get("transient", ()), *names]
            hints = {n: v for n, v in (edit.get("hints") or {}).items() if n in ("scene", "uid")}
            for dependent in reading.get("dependents", ()):  # it may become a part of the run
                if dependent["file"] == edit["file"]:
                    dependent["hints"] = hints | dependent.get("hints", {})
        return readings

    def unsaved(self, paths: Sequence[str]) -> list[str]:
        self._engine.read_disk()
        edited: list[str] = self._link.call("edited", files=paths)
        return edited

    def is_rewrite(self, path: str, first: bytes, second: bytes) -> bool:
        if path.endswith(".import"):
            return import_choices(first) == import_choices(second)
        digests = self._link.call("resaves", file=path)
        return all(hashlib.sha256(content).hexdigest() in digests for content in (first, second))

    def users(
        self, paths: Sequence[str], moved: Sequence[str], edited: Sequence[str], since: int
    ) -> list[Use]:
        self._engine.read_disk()
        uses: list[Use] = self._link.call(
            "users", files=paths, moved=moved, edited=edited, since=since / 1e9
        )
        return uses

    def losses(self, paths: Sequence[str], content_of: Callable[[str], bytes]) -> list[Use]:
        scripts = {
            path: content_of(path).decode(errors="replace")
            for path in paths
            if path.endswith(".gd")
        }
        uses: list[Use] = self._link.call("variable_users", sources=scripts) if scripts else []
        return uses

    def dependences(self, edits: Sequence[Edit], since: int) -> list[Dependence]:
        positions = [position for position, edit in enumerate(edits) if _displaces_a_node(edit)]
        if not positions:
            return []
        places = [_place_only(edits[position]) for position in positions]
        found = self._link.call("dependences", edits=places, since=since / 1e9)
        return [Dependence(positions[position], key, user) for position, key, user in found]

    def dependences_on_files(
        self, paths: Sequence[str], goal_of: Callable[[str], bytes], since: int
    ) -> list[Dependence]:
        texts = [
            (position, path, goal_of(path).decode(errors="replace"))
            for position, path in enumerate(paths)
            if path.endswith(".tscn")
        ]
        if not texts:
            return []
        self._engine.read_disk()
        found = self._link.call("dependences_on_files", texts=texts, since=since / 1e9)
        return [Dependence(*each) for each in found]

    def clashes(self, edits: Sequence[Edit]) -> list[Clash]:
        gaps = [
            Clash(position, f"has been given more {items} since, which depend on the earlier", edit)
            for position, edit in enumerate(edits)
            if (items := list_with_a_gap((edit["new"] or {}).get("#properties", [])))
        ]
        if not any(_PLACE.intersection(edit["new"] or ()) for edit in edits):
            return gaps
        places = [*map(_place_only, edits)]
        return gaps + [Clash(*found) for found in self._link.call("clashes", edits=places)]

    def hold(self, edits: Sequence[Edit], moves: FileMoves) -> bool:
        self._engine.read_disk()
        wanted = [{"file": edit["file"], "hints": edit.get("hints")} for edit in edits]
        return bool(self._link.call("hold", edits=wanted, moves=moves))

    def follow(self, moves: FileMoves) -> None:
        self._link.call("follow", **moves)
        self._engine.read_disk()

    def write(self, edits: Sequence[Edit]) -> None:
        self._link.call("write", edits=edits)

    def commit(self, step: Step | None) -> None:
        self._link.call("commit", step=step and step._asdict())

    def cancel(self) -> None:
        self._link.call("cancel")

    def take_in(self, paths: Sequence[str]) -> list[Edit] | None:
        # A script that no longer exports a variable takes its value from every object.
        scripts = [path for path in paths if path.endswith(".gd")]
        edits: list[Edit] | None = self._link.call("take_in", files=scripts) if scripts else None
        return edits

    def add_step(self, step: Step) -> None:
        self._link.notify("add_step", **step._asdict())

    def resembles(self, first: Any, second: Any) -> bool:
        return resembles(first, second)

    def is_a_spare(self, name: str) -> bool:
        return name.startswith(HIDDEN)

    def merge(self, name: str, present: Any, old: Any, new: Any) -> Any:
        return merge(name, present, old, new)

    def former_path(self, edit: Edit) -> str | None:
        return former_path(edit)

    def describe(self, edit: Edit) -> Iterator[Change]:
        return describe(edit)


def _displaces_a_node(edit: Edit) -> bool:
    return edit["key"] != "." and not _PLACE.isdisjoint(edit["old"] or ())


def _place_only(edit: Edit) -> Edit:
    new = edit["new"]
    return {**edit, "old": None, "new": new and {n: new[n] for n in _PLACE.intersection(new)}}


def _unchecked(edit: Edit, reading: Reading) -> list[str]:
    """What a reload has lost: a hidden value, or the overrides of an inherited node that was
    removed and is back. The editor decides whether a hidden value has to be set."""
    old, new = (
        [name.removeprefix(HIDDEN) for name in state or () if name.startswith(HIDDEN)]
        for state in (edit["old"], edit["new"])
    )
    if edit["new"] is None and "/" in edit["key"]:
        old += edit["old"] or ()
    lost = [name for name in old if name not in (reading["state"] or ())]
    return [*lost, *new, *(HIDDEN + name for name in new)]
