"""One run's entry in the journal. It is exact JSON data: nothing in it is cut short or worded."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

from ..files import FileEdit
from ..records import Untracked

State = dict[str, Any]
"""An object's properties by name. One that is missing has its default value.

A value is any JSON data that the host compares by equality. Within it, `{"ref": key}` is another
object of the same file, `{"ref": key, "file": path}` one of another, and `{"file": path}` a file.
A property whose name starts with `#` is an order (`orders.py`).
"""


class Edit(TypedDict):
    """What a run did to one object. `old` is None if it added it, and `new` if it removed it.

    Those have the object's whole state. Otherwise both have only the properties that changed.
    """

    file: str  # that of its scene or resource, named as in `FileEdit`
    key: str  # the host's lasting name for it within that file
    path: str  # what `Host.select` takes
    type: str
    old: State | None
    new: State | None
    defaults: NotRequired[State]  # for reports: the values that `old` or `new` leaves out
    route: NotRequired[str]  # for a part of the object at `path`, such as `mesh:material:`
    isSettings: NotRequired[bool]
    hints: NotRequired[Any]  # the host's own, to find the object again
    undone: NotRequired[bool]
    overwritten: NotRequired[bool]  # not the run's: later work that a reversal of it went over


class Entry(TypedDict):
    edits: list[Edit]
    files: list[FileEdit]
    untracked: list[Untracked]


@dataclass(frozen=True)
class Run:
    index: int | None
    id: str
    entry: Entry
    started: float = 0.0  # a file that was last written before this holds no later work


def empty_entry() -> Entry:
    return {"edits": [], "files": [], "untracked": []}


def parts_of(entry: Entry) -> list[Edit | FileEdit]:
    return [*entry["edits"], *entry["files"]]


def is_undone(entry: Entry) -> bool:
    parts = parts_of(entry)
    return bool(parts) and all(part.get("undone") for part in parts)


def digests_of(entry: Entry) -> set[str]:
    """The copies that must be kept for as long as the entry is."""
    versions = (version for edit in entry["files"] for version in (edit["old"], edit["new"]))
    return {version["digest"] for version in versions if version and version["digest"]}


def files_of(entry: Entry) -> set[str]:
    """The files that the entry changes, edits objects of, or makes an object refer to."""
    files = {edit["path"] for edit in entry["files"]}
    for edit in entry["edits"]:
        files.add(edit["file"])
        files.update(link["file"] for link in links_in(edit["new"]) if "file" in link)
    return files


def links_in(value: Any) -> Iterator[dict[str, str]]:
    """The references to objects and files within a value or a state."""
    if isinstance(value, dict):
        if is_link(value):
            yield value
            return
        value = [*value.values()]
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict | list):
                yield from links_in(item)


def is_link(value: dict[str, Any]) -> bool:
    return bool(value) and value.keys() <= {"ref", "file"}
