"""A report of changes as the rows of a tree, with objects under the file that holds them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from code_exec_service.records import Change, Changes, FileChange, Item, SettingChange, Untracked
from code_exec_service.wording import file_caveats, file_name, object_name, old_and_new

from .results import Node, branches, one_line

_TONES = {"added": "good", "removed": "bad", "changed": "refused", "moved": "refused"}
_DIFF_TONES = {"+": "good", "-": "bad", "@": "muted"}


def change_nodes(changes: Changes, diffs: Mapping[str, str]) -> list[Node]:
    groups: list[Callable[[], Node]] = []
    if untracked := changes.get("untracked"):
        groups.append(partial(_group, "Cannot be taken back", untracked, _untracked_node))
    for kind, items in (("added", changes["added"]), ("removed", changes["removed"])):
        groups += [partial(_item_group, kind, *each) for each in _by(items, "file").items()]
    groups += [partial(_change_group, *each) for each in _by(changes["changed"], "file").items()]
    if files := changes.get("files"):
        groups.append(partial(_group, "Files", files, partial(_file_node, diffs)))
    if settings := changes.get("settings"):
        groups.append(partial(_group, "Settings", settings, _setting_node))
    lists: Mapping[str, Any] = changes
    left_out = [
        Node((f"{total - len(lists[name]):,} more {name}, not listed",), tone="muted")
        for name, total in changes.get("counts", {}).items()
        if total > len(lists[name])
    ]
    return branches(groups, lambda group: group()) + left_out


def _by(items: Iterable[Any], key: str) -> dict[str, list[Any]]:
    groups: dict[str, list[Any]] = {}
    for item in items:
        groups.setdefault(item.get(key, ""), []).append(item)
    return groups


def _group(title: str, items: Sequence[Any], make: Callable[[Any], Node], file: str = "") -> Node:
    place = f" in {file}" if file else ""
    cells = (one_line(f"{title}{place} ({len(items):,})"),)
    return Node(cells, partial(branches, items, make), items, file=file)


def _item_group(kind: str, file: str, items: list[Item]) -> Node:
    def node(item: Item) -> Node:
        cells = (one_line(f"{object_name(item)} ({item['type']})"),)
        return Node(cells, value=item["path"], path=item["path"], tone=_TONES[kind], file=file)

    return _group(kind.capitalize(), items, node, file)


def _change_group(file: str, changes: list[Change]) -> Node:
    def node(of_object: list[Change]) -> Node:
        path, name = of_object[0]["path"], object_name(of_object[0])
        parts = [part for change in of_object for part in _parts_that_differ(change)]
        children = partial(branches, parts, _property_node)
        return Node((one_line(name),), children, path, path, _TONES["changed"], file)

    return _group("Changed", [*_by(changes, "path").values()], node, file)._replace(value=changes)


def _property_node(change: Change) -> Node:
    cells = one_line(change["property"]), *old_and_new(change["old"], change["new"])
    return Node(cells, value=change, path=change["path"], file=change.get("file", ""))


def _file_node(diffs: Mapping[str, str], file: FileChange) -> Node:
    path, caveats = file["path"], file_caveats(file)
    diff = diffs.get(path, "")

    def line_node(line: str) -> Node:
        text = one_line(line.removesuffix("\r")).expandtabs(4)
        return Node((text,), None, diff, "", _DIFF_TONES.get(line[:1], ""), path, is_code=True)

    def children() -> list[Node]:
        lines = diff.removesuffix("\n").split("\n")[2:]  # the first two repeat the file's name
        warnings = [Node((text,), value=text, tone="bad", file=path) for text in caveats]
        return warnings + branches(lines, line_node)

    cells, tone = (one_line(f"{file_name(file)} ({file['change']})"),), _TONES[file["change"]]
    return Node(cells, children if caveats or diff else None, path, tone=tone, file=path)


def _setting_node(setting: SettingChange) -> Node:
    """Its name has a row to itself: it is long, and its end tells it from the others."""
    values = Node(("", *old_and_new(setting["old"], setting["new"])), value=setting)
    return Node((one_line(setting["name"]),), lambda: [values], setting, tone=_TONES["changed"])


def _untracked_node(untracked: Untracked) -> Node:
    text = f"{untracked['what']} ({untracked['kind']})"
    return Node((one_line(text),), value=untracked["what"], tone="bad")


def _parts_that_differ(change: Change) -> list[Change]:
    """A move along one axis reads `position.y`, where two whole vectors would not fit."""
    old, new = change["old"], change["new"]
    if not (isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys()):
        return [change]
    parts: list[Change] = [
        {**change, "property": f"{change['property']}.{key}", "old": old[key], "new": new[key]}
        for key in old
        if old[key] != new[key]
    ]
    return [inner for part in parts for inner in _parts_that_differ(part)] or [change]
