"""The engine's objects, as opposed to Python's wrappers of them, and the undo buffer."""

import itertools
from dataclasses import dataclass, field

from .engine import engine

things = {}  # by path
_serial = itertools.count()


class Thing:
    def __init__(self, kind, path, package=None, **properties):
        self.kind, self.path, self.package = kind, path, package or self
        self.properties = {"alive": True, **properties}
        self.purged = self.dirty = False
        self.ever_attached = set()
        things[path] = self

    def __getitem__(self, name):
        return self.properties[name]

    def modify(self, mark_dirty=True):
        """Classes' default objects are never recorded."""
        if is_recorded := bool(undo_buffer.open) and not self.path.startswith("/Script/"):
            undo_buffer.record(self)
        if mark_dirty and self.package is not TRANSIENT:
            self.package.dirty = True
        return is_recorded


def unique(name):
    return f"{name}_{next(_serial)}"


@dataclass
class Transaction:
    title: str
    records: dict = field(default_factory=dict)  # thing -> its properties
    dirty_flags: dict = field(default_factory=dict)

    def flip(self):
        for thing, properties in self.records.items():
            self.records[thing], thing.properties = thing.properties, properties
        for package, dirty in self.dirty_flags.items():
            self.dirty_flags[package], package.dirty = package.dirty, dirty

    def is_transient(self):
        in_play = any("UEDPIE" in thing.path for thing in self.records)
        return in_play or all(thing.properties == was for thing, was in self.records.items())


class UndoBuffer:
    def __init__(self):
        self.done, self.undone = [], []
        self.open, self.depth = None, 0

    def begin(self, title):
        self.open = self.open or Transaction(str(title))
        self.depth += 1
        return self.depth - 1

    def record(self, thing):
        if thing not in self.open.records:
            self.open.records[thing] = dict(thing.properties)
            self.open.dirty_flags.setdefault(thing.package, thing.package.dirty)

    def end(self):
        depth, self.depth = self.depth, max(self.depth - 1, 0)
        if depth == 1:
            ended, self.open = self.open, None
            if not ended.is_transient():
                self.done.append(ended)
                self.undone.clear()
        return depth

    def cancel(self):
        """It reverts nothing, and takes the outer transactions with it."""
        self.open, self.depth = None, 0

    def reset(self):
        self.__init__()

    def undo(self):
        self._move(self.done, self.undone, "Undo")

    def redo(self):
        self._move(self.undone, self.done, "Redo")

    def _move(self, source, target, verb):
        if source and not self.depth:
            target.append(source.pop())
            engine.log("LogEditorTransaction", f"{verb} {target[-1].title}")
            target[-1].flip()


undo_buffer = UndoBuffer()
TRANSIENT = Thing("Package", "/Engine/Transient")
SELECTION = Thing("Object", "/Engine/Transient.TypedElementSelectionSet_0", TRANSIENT, actors=())
PERFORMANCE = Thing(
    "Object",
    "/Script/UnrealEd.Default__EditorPerformanceSettings",
    TRANSIENT,
    bThrottleCPUWhenNotForeground=True,
)
