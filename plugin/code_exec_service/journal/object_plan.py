"""Which state a reversal gives each object, and what stands in its way."""

import functools
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .conflicts import Obstacle, conflict, newest, object_name
from .entry import Edit, Run, State, links_in
from .orders import agree, is_order, merge_order
from .passage import Passage, follow
from .state import EditorState, Reading, Unmergeable

Address = tuple[str, str]
"""An object's file and key."""
_ABSENT = object()  # the value of every property of an object that is not there


@dataclass
class Subject:
    """One object, with all that the reversal does to it."""

    edit: Edit  # any one of its edits, to find and to name it
    passages: list[Passage[Edit]] = field(default_factory=list)
    orders: list[Passage[Edit]] = field(default_factory=list)
    """Edits that are not reversed themselves, and tell where other objects stood."""
    reading: Reading = field(default_factory=lambda: Reading(state=None))
    goal: State | None = None
    obstacles: list[Obstacle] = field(default_factory=list)

    @property
    def present(self) -> State | None:
        return self.reading["state"]

    @property
    def may_leave(self) -> bool:
        return bool(self.passages) and self.passages[-1].target is None

    @property
    def is_leaving(self) -> bool:
        return self.present is not None and self.goal is None

    def keeps_any(self, state: State | None) -> bool:
        return any((self.goal or {}).get(name) == value for name, value in (state or {}).items())

    def edit_between(self, old: State | None, new: State | None) -> Edit:
        if old is not None and new is not None:
            names = {name for name in {**old, **new} if old.get(name) != new.get(name)}
            old, new = ({n: v for n, v in state.items() if n in names} for state in (old, new))
        return {**self.edit, "old": old, "new": new}


class ObjectPlan:
    def __init__(
        self,
        state: EditorState,
        subjects: dict[Address, Subject],
        held: set[Address],
        others: Callable[[], list[Run]],
        renamed: Callable[[Any], Any],
    ) -> None:
        """`held` are the objects of the same runs that the reversal leaves as they are.

        `renamed` gives a state the names that moved files have, which the editor may not know yet.
        """
        self.subjects = subjects
        self._state, self._held, self._others = state, set(held), others
        self._renamed = renamed
        self._linked = self._objects_linked_to()
        everything = [*subjects.values(), *self._linked.values()]
        for subject, reading in zip(everything, self._read(everything), strict=True):
            subject.reading = reading
        self._work_out()

    @property
    def obstacles(self) -> list[Obstacle]:
        return [obstacle for subject in self.subjects.values() for obstacle in subject.obstacles]

    def leave_out(self, is_chosen: Callable[[Address], bool]) -> list[Subject]:
        """Leave objects that have obstacles as they are, and then those that this gives one."""
        left = []
        while stuck := [a for a, s in self.subjects.items() if s.obstacles and is_chosen(a)]:
            for address in stuck:
                subject = self.subjects[address]
                left.append(subject)
                orders = subject.orders + subject.passages
                self.subjects[address] = Subject(subject.edit, [], orders, subject.reading)
                self._held.add(address)
            self._work_out()
        return left

    def keeps_hanging(self, edit: Edit, address: Address) -> bool:
        """Whether the work that hangs from that object is still there after the writes."""
        own = self.subjects.get((edit["file"], edit["key"]))
        if own is None:
            return True
        is_cut = address in _links(edit["file"], edit["new"]) - _links(edit["file"], own.goal)
        return not is_cut and own.keeps_any(edit["new"])

    def writes(self) -> list[Edit]:
        return [s.edit_between(s.present, s.goal) for s in self._written()]

    def misses(self) -> list[str]:
        """After the writes: what is not as it should be."""
        written = self._written()
        as_written = [Subject(each.edit_between(each.present, each.goal)) for each in written]
        return [
            name
            for subject, reading in zip(written, self._read(as_written, leaving=False), strict=True)
            for name in self._differences(subject, reading)
        ]

    def writes_back(self) -> list[Edit]:
        written = [*self.subjects.values()]
        return [
            subject.edit_between(reading["state"], subject.present)
            for subject, reading in zip(written, self._read(written, leaving=False), strict=True)
            if reading["state"] != subject.present
        ]

    def _written(self) -> list[Subject]:
        return [subject for subject in self.subjects.values() if subject.goal != subject.present]

    def _read(self, subjects: list[Subject], leaving: bool = True) -> list[Reading]:
        edits, leave = [s.edit for s in subjects], [leaving and s.may_leave for s in subjects]
        readings = self._state.read(edits, leave) if edits else []
        return [{**reading, "state": self._renamed(reading["state"])} for reading in readings]

    def _differences(self, subject: Subject, reading: Reading) -> Iterator[str]:
        goal, state, name = subject.goal, reading["state"], object_name(subject.edit)
        if state is None or goal is None:
            yield from [name] * (state is not goal)
            return
        for key in {**goal, **state}.keys() - reading.get("transient", ()):
            ours, theirs = _value(goal, key, reading.get("defaults", {}).get(key)), state.get(key)
            if is_order(key):
                yield from [f"the order of {name}"] * (not agree(_names(ours), _names(theirs)))
            elif ours != theirs and not self._state.resembles(ours, theirs):
                yield f"{self._labels(subject.edit, key, ours, theirs)[0]} of {name}"

    def _labels(self, edit: Edit, name: str, first: Any, second: Any) -> list[str]:
        """What a report calls the property, or the parts of it in which the values differ."""
        old, new = ({} if value in (None, _ABSENT) else {name: value} for value in (first, second))
        shown = self._state.describe({**edit, "old": old, "new": new, "route": ""})
        return [change["property"] for change in shown] or [name]

    def _objects_linked_to(self) -> dict[Address, Subject]:
        linked: dict[Address, Subject] = {}
        for subject in self.subjects.values():
            for passage in subject.passages:
                for file, key in _links(subject.edit["file"], passage.target):
                    if (file, key) not in self.subjects and (file, key) not in linked:
                        hints = passage.part.get("hints")
                        edit: Edit = {**subject.edit, "file": file, "key": key, "hints": hints}
                        linked[file, key] = Subject(edit)
        return linked

    def _work_out(self) -> None:
        for subject in self.subjects.values():
            subject.obstacles = []
            self._find_goal(subject)
        self._spare_parts_in_use()
        for subject in self.subjects.values():
            if subject.is_leaving:
                subject.obstacles += self._dependents(subject)
            elif subject.goal != subject.present and subject.passages:
                subject.obstacles += self._missing_links(subject)
        written = [s for s in self._written() if s.passages and not s.obstacles]
        edits = [subject.edit_between(subject.present, subject.goal) for subject in written]
        for position, why, other in self._state.clashes(edits) if edits else ():
            self._refuse(written[position], why, other)

    def _find_goal(self, subject: Subject) -> None:
        present, passages = subject.present, subject.passages
        if subject.reading.get("obstacle") and passages:
            subject.goal = present
            self._refuse(subject, subject.reading["obstacle"])
            return
        exists, stuck = follow(
            present is not None,
            [(passage.source is not None, passage.target is not None) for passage in passages],
            operator.eq,
        )
        if stuck:
            subject.goal = present
            self._refuse(subject, "is no longer there")
            return
        by_name: dict[str, list[Passage[Edit]]] = {name: [] for name in present or ()}
        for passage in passages + subject.orders:
            for name in {**(passage.source or {}), **(passage.target or {})}:
                by_name.setdefault(name, [])
        for passage in passages:
            is_whole = passage.source is None or passage.target is None
            for name in by_name if is_whole else {**passage.source, **passage.target}:
                by_name[name].append(passage)
        goal = {name: self._find_value(subject, name, row) for name, row in by_name.items()}
        kept = {name: value for name, value in goal.items() if value not in (None, _ABSENT)}
        subject.goal = kept if exists else None

    def _find_value(self, subject: Subject, name: str, passages: list[Passage[Edit]]) -> Any:
        default = subject.reading.get("defaults", {}).get(name)
        changes = [
            (_value(each.source, name, default), _value(each.target, name, default))
            for each in passages
        ]
        value = _value(subject.present, name)
        if is_order(name):
            value, stuck = self._find_order(subject, name, value, changes)
        else:
            merge = functools.partial(self._merge, name, default)
            value, stuck = follow(value, changes, operator.eq, merge)
        if stuck and name in subject.reading.get("transient", ()):
            return changes[-1][1]
        if stuck:
            passage = passages[stuck.position]
            now, expected = (
                {} if each in (None, _ABSENT) else {name: each}
                for each in (stuck.value, changes[stuck.position][0])
            )
            # Of a value's parts that have changed since, the one in the way is also the run's.
            own = set(self._labels(passage.part, name, *changes[stuck.position]))
            since = self._labels(passage.part, name, changes[stuck.position][0], stuck.value)
            label = next((each for each in since if each in own), since[0])
            found = conflict(
                subject.edit["file"],
                f"{label} of {object_name(subject.edit)} has been changed since",
                self._cause(subject.edit, name),
                subject.edit["path"],
                label,
            )
            later: Edit = {**subject.edit, "old": now, "new": expected}
            subject.obstacles.append(Obstacle(found, passage.run, [later]))
        return value

    def _merge(
        self, name: str, default: Any, present: Any, source: Any, target: Any
    ) -> tuple[Any] | None:
        if present is not _ABSENT and (
            self._state.is_a_spare(name) or self._state.resembles(present, source)
        ):
            return (target,)
        if any(value is _ABSENT for value in (present, source, target)):
            return None
        values = (default if value is None else value for value in (present, source, target))
        try:
            merged = self._state.merge(name, *values)
        except Unmergeable:
            return None
        return (None if merged == default or self._state.resembles(merged, default) else merged,)

    def _find_order(
        self, subject: Subject, name: str, present: Any, changes: list[tuple[Any, Any]]
    ) -> tuple[Any, Any]:
        file = subject.edit["file"]

        def may_move(key: str) -> bool:
            return (file, key) not in self._held

        def is_reversed(key: str) -> bool:
            return (file, key) in self.subjects and bool(self.subjects[file, key].passages)

        def merge(value: Any, source: Any, target: Any) -> tuple[Any] | None:
            merged = merge_order(_names(value), _names(source), _names(target), may_move, True)
            return None if merged is None else (merged,)

        def same(first: Any, second: Any) -> bool:
            return not self._held and _names(first) == _names(second)

        value, stuck = follow(present, changes, same, merge)
        for passage in subject.orders:
            source, target = (_names(_value(s, name)) for s in (passage.source, passage.target))
            value = merge_order(_names(value), source, target, is_reversed, False)
        return _names(value) or None, stuck

    def _spare_parts_in_use(self) -> None:
        """A resource comes and goes with the objects that use it, so other users just keep it."""
        parts = [s for s in self.subjects.values() if s.is_leaving and "route" in s.edit]
        while spared := [part for part in parts if any(self._dependents(part))]:
            for part in spared:
                part.goal, part.obstacles = part.present, []
            parts = [part for part in parts if part.is_leaving]

    def _dependents(self, subject: Subject) -> Iterator[Obstacle]:
        address = subject.edit["file"], subject.edit["key"]
        for edit in subject.reading.get("dependents", ()):
            if not self.keeps_hanging(edit, address):
                continue
            found = conflict(
                edit["file"],
                f"{object_name(edit)} has been made to depend on {subject.edit['path']} since",
                self._cause(edit, None),
                edit["path"],
            )
            later: Edit = {**edit, "old": edit["new"], "new": edit["old"]}
            yield Obstacle(found, subject.passages[-1].run, [later])

    def _missing_links(self, subject: Subject) -> Iterator[Obstacle]:
        file = subject.edit["file"]
        for address in _links(file, subject.goal) - _links(file, subject.present):
            if other := self.subjects.get(address):
                is_there = other.goal is not None
            else:
                is_there = address not in self._linked or self._linked[address].present is not None
            if not is_there:
                missing: Edit = {**subject.edit, "file": address[0], "key": address[1]}
                text = f"what {object_name(subject.edit)} belongs to or uses is no longer there"
                cause = self._cause(missing, None)
                found = conflict(file, text, cause, subject.edit["path"], can_overwrite=False)
                yield Obstacle(found, subject.passages[0].run, [])

    def _refuse(self, subject: Subject, why: str, other: Edit | None = None) -> None:
        edit = subject.edit
        text, cause = f"{object_name(edit)} {why}", self._cause(other or edit, None)
        found = conflict(edit["file"], text, cause, edit["path"], can_overwrite=False)
        subject.obstacles.append(Obstacle(found, subject.passages[0].run, []))

    def _cause(self, edit: Edit, name: str | None) -> int | None:
        def is_cause(run: Run) -> bool:
            return any(
                name is None or None in (old, new) or name in (old or ()) or name in (new or ())
                for old, new in self._later_edits.get((run.id, edit["file"], edit["key"]), ())
            )

        return newest(self._others(), is_cause)

    @functools.cached_property
    def _later_edits(self) -> dict[tuple[str, str, str], list[tuple[State | None, State | None]]]:
        edits: dict[tuple[str, str, str], list[tuple[State | None, State | None]]] = {}
        for run in self._others():
            for edit in run.entry["edits"]:
                if not edit.get("undone"):
                    row = edits.setdefault((run.id, edit["file"], edit["key"]), [])
                    row.append((edit["old"], edit["new"]))
        return edits


def _value(state: State | None, name: str, default: Any = None) -> Any:
    if state is None:
        return _ABSENT
    return None if state.get(name) == default else state.get(name)


def _names(order: Any) -> list[str]:
    return order if isinstance(order, list) else []


def _links(file: str, state: State | None) -> set[Address]:
    return {(link.get("file", file), link["ref"]) for link in links_in(state) if "ref" in link}
