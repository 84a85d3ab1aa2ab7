"""What is always in sight: the editor's state above the docks, and the going run below."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from code_exec_service.discovery import Editor, running_editors
from code_exec_service.records import Summary, preview, title
from code_exec_service.rpc import Params

from ..models.context import Context
from ..slots import Throttle, on, timer
from .approval import ApprovalCard
from .parts import (
    Button,
    Line,
    Tool,
    action,
    column,
    combo,
    label,
    menu_tool,
    no_mnemonic,
    plain_tip,
    pop_up,
    row,
)
from .theme import icon

_MODES = [("Agents allowed", "allowed"), ("Agents ask first", "ask"), ("Agents paused", "paused")]
_TONES = {
    "idle": "good",
    "busy": "pending",
    "awaiting": "pending",
    "stalled": "refused",
    "blocked": "bad",
}


class Header(QFrame):
    def __init__(self, context: Context, menu: Callable[[], Iterable[QAction | None]]) -> None:
        super().__init__()
        self.setObjectName("header")
        self._link = link = context.link
        self._switch = action(self, "", self._find_editors)
        self.switcher, self.state = Tool(self._switch, with_text=True), Line("muted")
        self.mode = combo(
            "What agents may do", lambda: link.call("setMode", mode=self.mode.currentData()), _MODES
        )
        self.mode.setPlaceholderText("Agents")
        self.problem, self.warning = label(), label()
        self._problem_row = row(self.problem, margin=6)
        dismiss = Tool(action(self, "Dismiss", partial(self._warn, ""), "close"))
        self._warning_row = row(self.warning, dismiss, grow=self.warning)
        self.warning.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        for banner in (self._problem_row, self._warning_row):
            banner.setObjectName("banner")
        self.approval = ApprovalCard(context)
        bar = row(
            self.switcher,
            self.state,
            self.mode,
            menu_tool(self, "Panel menu", menu),
            grow=self.state,
        )
        column(self, bar, self._problem_row, self._warning_row, self.approval)
        self._fade = timer(self, 15_000, partial(self._warn, ""))
        on(link.changed, self._describe)
        on(context.messages.warned, self._warn)
        self._warn("")
        self._describe()
        self._problem_row.hide()

    def show_busy(self) -> None:
        """Until the next status, which cannot arrive while a run holds the loop."""
        self._switch.setIcon(icon("circle-filled", _TONES["busy"]))
        self.state.put(self.state.text().replace("Idle", "Busy", 1))

    def _describe(self) -> None:
        link, status = self._link, self._link.status
        named = status or link.known
        self._switch.setText(no_mnemonic(preview(named["name"], 20)) if named else "No editor")
        self._switch.setToolTip(
            plain_tip(f"{named['project'] if named else ''}\nSwitch editor".strip())
        )
        self.mode.setEnabled(bool(status and "mode" in status))
        if status is None:
            self.mode.setCurrentIndex(-1)
            tone, state = "faint", "Disconnected" if named else "Waiting"
            problems = [f"{link.absence}\nYour drafts are kept, and the panel connects by itself."]
        else:
            activity = status["activity"]
            tone, host = (
                _TONES[activity["state"]],
                f"{status['host']} {status.get('engineVersion', '')}",
            )
            state = f"{activity['state'].replace('awaiting', 'busy').capitalize()} · {host.strip()}"
            problems = [activity["text"]] * (tone in ("refused", "bad")) + status.get(
                "problems", []
            )
            if "mode" in status and not self.mode.view().isVisible():
                self.mode.setCurrentIndex(self.mode.findData(status["mode"]))
        self._switch.setIcon(icon("circle-filled", tone))
        self.state.put(state)
        self.problem.setText(preview("\n".join(problems), 600))
        self._problem_row.setVisible(bool(problems))

    def _warn(self, text: str) -> None:
        self.warning.setText(preview(text, 600))
        self._warning_row.setVisible(bool(text))
        if text:
            self._fade.start()

    def _find_editors(self) -> None:
        self._link.background.run("link", running_editors, self._offer)

    def _offer(self, editors: list[Editor]) -> None:
        status, items = self._link.status, []
        for editor in editors:
            switch = partial(self._link.switch, f"{editor.name}:{editor.pid}")
            items.append(action(self, no_mnemonic(repr(editor)), switch, toggles=True))
            items[-1].setChecked(bool(status and status["pid"] == editor.pid))
        items = items or [QAction("No editor is running", self, enabled=False)]
        menu = pop_up(self, items, self.switcher.below())
        for item in items:
            item.setParent(menu)


class Activity(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._link = link = context.link
        self._run_id = self._title = self._detail = self._notice = ""
        self.text, self.progress = Line("muted"), QProgressBar(textVisible=False, maximum=1_000)
        self.progress.setFixedWidth(90)
        self.stop = Button("Stop", lambda: context.runs.stop(self._run_id), glyph="debug-stop")
        self.stop.setToolTip("Stop the run that is going (Shift+F5)")
        column(self, row(self.text, self.progress, self.stop, grow=self.text, margin=0))
        self.setContentsMargins(6, 0, 4, 0)
        self.setFixedHeight(self.stop.sizeHint().height() + 4)
        self._show_soon = Throttle(self, 50, self._show)
        self._fade = timer(self, 8_000, partial(self._tell, ""))
        on(link.run_changed, self._hear_run)
        on(link.output_arrived, self._hear_output)
        on(link.changed, self._hear_status)
        on(context.messages.told, self._tell)
        self._show()

    def show_running(self, run_id: str, name: str) -> None:
        self._set_run(run_id, name)
        self._show()

    def _set_run(self, run_id: str, name: str) -> None:
        if run_id != self._run_id:
            self._run_id, self._title, self._detail = run_id, name, ""
            self.progress.setValue(0)
        self._show_soon.poke()

    def _hear_run(self, run: Summary) -> None:
        if run["state"] == "running":
            self._set_run(run["id"], title(run["purpose"], run["codePreview"]))
        elif run["id"] == self._run_id and run["state"] not in ("waiting", "queued"):
            self._set_run("", "")

    def _hear_status(self) -> None:
        status = self._link.status
        if status and (run := status.get("running")):
            self._hear_run(run)
        elif status is None or "running" in status:
            self._set_run("", "")

    def _hear_output(self, output: Params) -> None:
        if output["id"] == self._run_id and (progress := output["progress"]):
            share = progress["done"] / progress["total"] if progress["total"] else 0
            self.progress.setValue(round(1_000 * min(max(share, 0), 1)))
            self._detail = (
                f"{progress['done']:,g} of {progress['total']:,g} {progress['message']}".strip()
            )
            self._show_soon.poke()

    def _tell(self, text: str) -> None:
        self._notice = text
        if text:
            self._fade.start()
        self._show()

    def _show(self) -> None:
        queued = self._link.status.get("queued", 0) if self._link.status else 0
        going = ["Running", self._detail, self._title] if self._run_id else [self._notice]
        self.text.put(" · ".join(filter(None, [*going, f"{queued} queued" * bool(queued)])))
        self.progress.setVisible(bool(self._detail))
        self.stop.setVisible(bool(self._run_id))
