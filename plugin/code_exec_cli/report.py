"""A report of changes as lines of text."""

from collections.abc import Iterator

from code_exec_service.records import Change, Changes, Item
from code_exec_service.wording import file_caveats, file_name, object_name, old_and_new


def report_lines(changes: Changes, limit: int | None = None) -> list[str]:
    """Each list is cut at `limit` by itself, so that many moved objects hide no removed file."""
    lists = {
        "added": [
            f"+ {object_name(item)} ({item['type']}){_place(item)}" for item in changes["added"]
        ],
        "removed": [
            f"- {object_name(item)} ({item['type']}){_place(item)}" for item in changes["removed"]
        ],
        "changed": [
            f"~ {object_name(change)} {change['property']}: "
            f"{' -> '.join(old_and_new(change['old'], change['new']))}{_place(change)}"
            for change in changes["changed"]
        ],
        "files": [
            ", ".join([f"file {file['change']}: {file_name(file)}", *file_caveats(file)])
            for file in changes.get("files", ())
        ],
        "settings": [
            f"setting {setting['name']}: {' -> '.join(old_and_new(setting['old'], setting['new']))}"
            for setting in changes.get("settings", ())
        ],
        "untracked": [
            f"cannot be taken back ({each['kind']}): {each['what']}"
            for each in changes.get("untracked", ())
        ],
    }
    lines = []
    for name, listed in lists.items():
        shown = listed[:limit]
        lines += shown
        if left_out := changes.get("counts", {}).get(name, len(listed)) - len(shown):
            lines.append(f"... and {left_out:,} more {name}")
    return [f"  {line}" for line in lines]


def diff_lines(changes: Changes) -> Iterator[tuple[str, str | None]]:
    """The lines of each text file's diff, with their colours."""
    for file in changes.get("files", ()):
        if diff := file.get("diff"):
            yield "", None
            for line in diff.removesuffix("\n").split("\n"):
                yield line.removesuffix("\r"), {"+": "green", "-": "red", "@": "cyan"}.get(line[:1])


def _place(item: Item | Change) -> str:
    """Left out for a resource that is named by its file."""
    file = item.get("file")
    return f"  in {file}" if file and file != item["path"] else ""
