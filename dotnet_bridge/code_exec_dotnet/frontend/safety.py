"""Calls that undo may not take back, found by what a name means and not by how it is written."""

from collections.abc import Iterable

from code_exec_service.records import Finding

from . import roslyn
from .roslyn import Model, Node

_FILE_SYSTEM = "Microsoft.VisualBasic.FileIO.FileSystem"
_REASONS = {
    "deletes files": (
        "System.IO.File.Delete System.IO.Directory.Delete System.IO.FileInfo.Delete "
        "System.IO.DirectoryInfo.Delete System.IO.FileSystemInfo.Delete "
        f"{_FILE_SYSTEM}.DeleteFile {_FILE_SYSTEM}.DeleteDirectory"
    ),
    "starts a process": "System.Diagnostics.Process.Start Microsoft.VisualBasic.Interaction.Shell",
    "kills a process": "System.Diagnostics.Process.Kill System.Diagnostics.Process.CloseMainWindow",
    "ends the editor's process": "System.Environment.Exit System.Environment.FailFast",
}


class Rules:
    def __init__(self, of_host: Iterable[tuple[str, str]]) -> None:
        """Each of the host's is a member's full name and the reason."""
        self._reasons = {call: why for why, calls in _REASONS.items() for call in calls.split()}
        self._reasons.update(of_host)
        self._names = {call.rpartition(".")[2] for call in self._reasons}

    def check(self, model: Model, name: Node) -> Finding | None:
        """Any use counts, since a method can be stored in a delegate and called later."""
        if name.Identifier.ValueText not in self._names:
            return None
        symbol = roslyn.symbol_of(model, name)
        call = roslyn.dotted_name(symbol)
        if call not in self._reasons:
            return None
        place = name.GetLocation().GetMappedLineSpan()
        return {
            "file": place.Path,
            "line": place.StartLinePosition.Line + 1,
            "call": call,
            "reason": self._reasons[call],
            "kind": "destructive",
        }
