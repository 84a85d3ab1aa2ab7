"""Adding the plugin to a project, upgrading it and removing it."""

import contextlib
import filecmp
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from pathlib import Path

from code_exec.contract import Refusal
from code_exec_service.discovery import running_editors
from code_exec_service.manifest import read_manifest

from .layout import PLATFORM, PLUGIN
from .receipt import NAME as RECEIPT
from .receipt import Receipt
from .uproject import obstacles


def install(project: Path) -> list[str]:
    from .bundle import own_files

    found = obstacles(project)
    if found.old_engine:
        raise Refusal("InvalidRequest", found.old_engine)
    plugin = _plugin_folder(project)
    before = Receipt.read(plugin)
    files: dict[str, bytes | Path] = dict(own_files())
    if before is None and any((plugin / name).exists() for name in files):
        raise Refusal(
            "InvalidRequest",
            f"{plugin} holds a plugin that this command did not install. Move it away first.",
        )
    receipt = deepcopy(before) or Receipt(made_plugins_folder=not plugin.parent.exists())
    receipt.files = list(files)
    with tempfile.TemporaryDirectory() as scratch, _file_errors_refused():
        warnings = [found.unreadable] if found.unreadable else []
        try:
            files |= _fetch_libraries(plugin, receipt, Path(scratch))
        except Refusal as refusal:
            warnings += [refusal.message, _without_libraries(receipt)]
        files |= receipt.as_file()
        changed = {name: data for name, data in files.items() if _differs(plugin / name, data)}
        stale = before.paths() - receipt.paths() if before else set()
        _refuse_read_only(plugin, [*changed, *stale])
        if any(isinstance(data, Path) for data in changed.values()) and before:
            _refuse_while_open(project)
        _write(plugin, changed, before or receipt)
        _remove(plugin, stale)
    version = read_manifest()["version"]
    if not changed and not stale:
        return [f"Code Exec {version} in {plugin} is up to date.", *warnings]
    done = f"{'Upgraded' if before else 'Installed'} Code Exec {version} in {plugin}."
    advice = found.switched_off or "Start the editor anew, then choose Tools > Code Exec."
    return [done, advice, *warnings]


def uninstall(project: Path) -> list[str]:
    plugin = _plugin_folder(project)
    receipt = Receipt.read(plugin)
    if receipt is None:
        return [f"Code Exec is not installed in {project}."]
    _refuse_while_open(project)
    with _file_errors_refused():
        _refuse_read_only(plugin, receipt.paths())
        _remove(plugin, receipt.paths() - {RECEIPT})
        _remove(plugin, [RECEIPT])  # last, so that an uninstall that fails can be repeated
    if receipt.made_plugins_folder:
        with contextlib.suppress(OSError):
            plugin.parent.rmdir()
    kept = [f"{plugin} stays, because it holds other files."] if plugin.exists() else []
    return [f"Removed Code Exec from {project}. Snippets and history stay.", *kept]


def check(project: Path) -> str | None:
    plugin, mend = _plugin_folder(project), f'Run `code-exec install "{project}"`.'
    try:
        receipt = Receipt.read(plugin)
    except Refusal as refusal:
        return refusal.message
    if receipt is None:
        return f"The plugin is not installed. {mend}"
    if PLATFORM not in receipt.libraries:
        return f"The plugin lacks the panel's and the MCP server's packages for {PLATFORM}. {mend}"
    if missing := _first_missing(plugin, receipt.files + receipt.libraries[PLATFORM]):
        return f"{missing} is missing. {mend}"
    found = obstacles(project)
    return found.old_engine or found.switched_off


def _plugin_folder(project: Path) -> Path:
    return project / "Plugins" / PLUGIN


def _fetch_libraries(plugin: Path, receipt: Receipt, scratch: Path) -> dict[str, Path]:
    from . import libraries

    wanted = libraries.requirements()
    is_current = receipt.requirements.get(PLATFORM) == wanted
    if is_current and not _first_missing(plugin, receipt.libraries[PLATFORM]):
        return {}
    files = libraries.fetch(PLATFORM, scratch)
    receipt.note_libraries(PLATFORM, wanted, list(files))
    return files


def _without_libraries(receipt: Receipt) -> str:
    if PLATFORM in receipt.libraries:
        return "The packages of the earlier install stay. Install again to renew them."
    return "Agents work without them. For the editor's own panel and MCP server, install again."


def _first_missing(plugin: Path, names: list[str]) -> Path | None:
    return next((plugin / name for name in names if not (plugin / name).is_file()), None)


def _differs(path: Path, data: bytes | Path) -> bool:
    if not path.is_file():
        return True
    if isinstance(data, Path):
        return not filecmp.cmp(path, data, shallow=False)
    # Version control gives text files the line ends of the platform.
    return path.read_bytes().replace(b"\r\n", b"\n") != data.replace(b"\r\n", b"\n")


def _write(plugin: Path, files: Mapping[str, bytes | Path], until_done: Receipt) -> None:
    """An install that is cut short leaves a receipt, by which the next one knows its folder."""
    plugin.mkdir(parents=True, exist_ok=True)
    if not (plugin / RECEIPT).exists():
        (plugin / RECEIPT).write_bytes(until_done.as_file()[RECEIPT])
    for name, data in files.items():
        path = plugin / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(data, Path):
            shutil.copy(data, path)
        else:
            path.write_bytes(data)


def _remove(plugin: Path, names: Iterable[str]) -> None:
    folders: set[Path] = set()
    for name in names:
        (plugin / name).unlink(missing_ok=True)
        folders.update(plugin / parent for parent in Path(name).parents)
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError):  # It holds other files.
            folder.rmdir()


def _refuse_read_only(plugin: Path, names: Iterable[str]) -> None:
    paths = sorted(plugin / name for name in names)
    homes = {next(filter(Path.exists, path.parents)) for path in paths}
    if closed := sorted(home for home in homes if not os.access(home, os.W_OK)):
        raise Refusal("Blocked", f"Nothing was changed. You may not write in {closed[0]}.")
    if locked := [path for path in paths if path.exists() and is_read_only(path)]:
        listing = "".join(f"\n  {path}" for path in locked)
        raise Refusal(
            "Blocked", f"Nothing was changed. Check these read-only files out first:{listing}"
        )


def is_read_only(path: Path) -> bool:
    """By the flag that version control sets, which an administrator could write through."""
    return not path.stat().st_mode & stat.S_IWUSR


def _refuse_while_open(project: Path) -> None:
    """Windows locks a library that is loaded, and elsewhere overwriting it crashes the editor."""
    if any(Path(editor.project) == project.resolve() for editor in running_editors()):
        raise Refusal("Blocked", f"Nothing was changed. Close the editor of {project} first.")


@contextlib.contextmanager
def _file_errors_refused() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "See that you may write there, and that no editor or agent uses the plugin."
        raise Refusal("NotAvailable", f"{error.filename}: {error.strerror}. {advice}") from None
