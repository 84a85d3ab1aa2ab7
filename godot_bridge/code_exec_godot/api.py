"""The engine's and the project's classes: live from the editor, with the engine's own docs."""

import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from code_exec.contract import Refusal
from code_exec_service.api_search import best_matches
from code_exec_service.records import ApiEntry

from .engine import Engine
from .reference import HELPER_ENTRIES, Members, Reference, entry, read_reference

CLASSES_PER_CALL = 40  # so that no one frame of the editor is long
PATIENCE_SECONDS = 10


class GodotApi:
    """Safe on any thread."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._reference: Reference | None = None
        self._reference_lock = threading.Lock()
        self._names: dict[str, Any] = {}
        self._classes: dict[str, tuple[str, Members]] = {}

    def reference(self) -> Reference:
        with self._reference_lock:
            if self._reference is None:
                facts = self._engine.link.facts
                self._reference = read_reference(facts["executable"], facts["engineVersion"])
            return self._reference

    def refresh(self) -> None:
        """Learn the classes again. While the editor is busy, those known before will do."""
        if not (self._names and self._engine.remote):
            self._wait(self._engine.refresh())
            self.read_names()

    def read_names(self) -> dict[str, Any]:
        """The engine's `classes` and `singletons`, and the `project`'s classes."""
        names: dict[str, Any] = self._wait(self._engine.link.request("names"))
        self._names = names
        for name in names["project"]:
            self._classes.pop(name, None)
        return names

    def lookup(self, query: str, limit: int) -> list[ApiEntry]:
        self.refresh()
        entries = self.globals()
        self._describe(self._class_names())
        for owner in (*self._class_names(), *self.reference().builtin_types):
            entries |= {f"{owner}.{name}": found for name, found in self._own(owner).items()}
        # Inherited members are found when their class is named.
        named = query.replace(".", " ").split()[:1]
        for owner in (
            name for name in self._class_names() if [name.lower()] == [*map(str.lower, named)]
        ):
            entries |= {f"{owner}.{name}": found for name, found in self.members(owner).items()}
        return [
            {**self.documented(entries[name]), "name": name}
            for name in best_matches(query, entries, limit)
        ]

    def globals(self) -> Members:
        classes = {name: entry(name, "class", name) for name in self._class_names()}
        return classes | self.reference().globals | HELPER_ENTRIES

    def members(self, owner: str) -> Members:
        """A class's own and inherited ones, each named as `Class.member`."""
        members: Members = {}
        for ancestor in self._lineage(owner):
            members = self._own(ancestor) | members
        return members

    def scene_type(self) -> str:
        return str(self._names["sceneType"])

    def documented(self, found: ApiEntry) -> ApiEntry:
        name = found["name"]
        documented: ApiEntry = {**found, "doc": found["doc"] or self.reference().docs.get(name, "")}
        if found["kind"] == "class" and name in self._classes and self._classes[name][0]:
            documented["signature"] = f"{name} extends {self._classes[name][0]}"
        if path := self._names["project"].get(name.partition(".")[0]):
            documented["doc"] = f"Defined in {path}."
        return documented

    def _class_names(self) -> list[str]:
        names = self._names or self.read_names()
        return [*names["classes"], *names["project"]]

    def _lineage(self, name: str) -> Iterator[str]:
        while name:
            self._describe([name])
            yield name
            name = self._classes[name][0] if name in self._classes else ""

    def _own(self, owner: str) -> Members:
        with contextlib.suppress(KeyError):
            return self._classes[owner][1]
        return self.reference().builtin_types.get(owner, {})

    def _describe(self, names: list[str]) -> None:
        missing = [name for name in names if name not in self._classes]
        answers = [
            self._engine.link.request("classes", names=missing[start : start + CLASSES_PER_CALL])
            for start in range(0, len(missing), CLASSES_PER_CALL)
        ]
        for answer in answers:
            for owner, facts in self._wait(answer).items():
                members = {row[0]: entry(f"{owner}.{row[0]}", *row[1:]) for row in facts["members"]}
                self._classes[owner] = facts["base"], members

    def _wait(self, answer: Future[Any]) -> Any:
        try:
            return self._engine.link.wait(answer, PATIENCE_SECONDS)
        except TimeoutError:
            raise Refusal("NotAvailable", "The editor is busy. Ask again in a moment.") from None
