"""Everything that one panel knows, for its views to share."""

from PySide6.QtCore import QObject

from ..slots import on
from .background import Background
from .history import HistoryModel
from .include_root import IncludeRoot
from .link import Link
from .log import LogModel
from .marks import Marks
from .messages import Messages
from .run_commands import RunCommands
from .shown_run import ShownRun
from .undoability import Undoability
from .undoing import Undoing
from .workspace import Workspace


class Context:
    def __init__(self, choice: str | None, owner: QObject) -> None:
        self.background = Background(owner)
        self.messages = Messages(owner)
        self.link = Link(choice, self.background, self.messages)
        self.history = HistoryModel(self.link)
        self.marks = Marks(self.link)
        self.shown = ShownRun(self.link)
        self.log = LogModel(self.shown)
        self.runs = RunCommands(self.link, self.shown)
        self.undoing = Undoing(self.link)
        self.undoability = Undoability(self.link, self.shown)
        self.workspace = Workspace(self.link)
        self.includes = IncludeRoot(self.link, self.workspace)
        on(self.marks.changed, self._list_every_run)
        on(self.marks.evicted, self.history.forget)
        on(self.history.counted, self._list_every_run)

    def start(self) -> None:
        self.background.is_open = True
        self.workspace.start()
        self.link.start()

    def close(self) -> None:
        self.workspace.flush()
        self.link.close()
        self.background.close()

    def _list_every_run(self) -> None:
        if self.marks.is_loaded:
            self.history.extend(self.marks.indexes)
