"""What waits for the designer's approval, oldest first."""

import json

from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QFrame

from code_exec.sources import clean_source
from code_exec_service.records import Approval, preview
from code_exec_service.wording import name_runs

from ..models.context import Context
from ..models.places import Place
from ..slots import on, timer
from .code_view import CodeView
from .parts import READING_MS, Button, Line, column, combo, field, label, plain_tip, row


class ApprovalCard(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setObjectName("approval")
        self._link = context.link
        self.approval: Approval | None = None
        self._wanted: str | None = None
        self.title, self._more, self.findings = Line("title"), Line("muted"), label(role="warning")
        self.parameters = Line()
        self.source = combo("The snippet, or one of its includes", self._show_source)
        self.code, self.reason = CodeView(context.background), field("Reason, if you reject")
        self.code.setLineWrapMode(self.code.LineWrapMode.WidgetWidth)  # nothing hides to the right
        self.code.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
        self.approve = Button("Approve", lambda: self._answer("approve"), "primary", "check")
        reject = Button("Reject", lambda: self._answer("reject"), glyph="close")
        heading = row(self.title, self._more, self.source, grow=self.title, margin=0)
        buttons = row(self.reason, reject, self.approve, grow=self.reason, margin=0)
        column(self, heading, self.code, self.parameters, self.findings, buttons, gap=8)
        # A click that was aimed at the last request must not approve the one that took its place.
        self._arm = timer(self, READING_MS, lambda: self.approve.setEnabled(True))
        on(self._link.changed, self._follow)
        self.hide()

    def _follow(self) -> None:
        waiting = self._link.status.get("waiting", []) if self._link.status else []
        self._more.put(f"{len(waiting) - 1} more" if waiting[1:] else "")
        self._wanted = waiting[0] if waiting else None
        if self._wanted is None:
            self.approval = None
            self.code.show_code("", self.code.language or "python")
            self.hide()
        elif not self.approval or self.approval["id"] != self._wanted:
            self._link.query("approval", self._show, id=self._wanted)

    def _show(self, approval: Approval) -> None:
        if approval["id"] != self._wanted or approval == self.approval:
            return
        self.approval = approval
        self.title.put(f"{approval['author']} asks to {_request_in_words(approval)}")
        lines = [
            f"{f['call']} ({f['file']}, line {f['line']}) {f['reason']}."
            for f in approval["findings"]
        ]
        lines = ["Safety checks are off."] * (not approval["safetyChecks"]) + lines
        self.findings.setText(
            "\n".join([*(preview(line, 160) for line in lines[:4]), *["..."] * bool(lines[4:])])
        )
        self.findings.setToolTip(plain_tip("\n".join(lines)))
        self.findings.setVisible(bool(lines))
        self.parameters.put(f"With {json.dumps(approval['parameters'], ensure_ascii=False)}")
        self.parameters.setVisible(bool(approval["parameters"]))
        self.source.clear()
        self.source.addItems(["Snippet", *approval["includes"]])
        if approval["parameters"]:
            self.source.addItem("Parameters")
        self.source.setVisible(self.source.count() > 1)
        self.reason.clear()
        self.approve.setEnabled(False)
        self._arm.start()
        self._show_source()
        self.show()

    def _show_source(self) -> None:
        assert self.approval is not None
        name, includes = self.source.currentText(), self.approval["includes"]
        own = {
            "Snippet": self.approval["code"],
            "Parameters": json.dumps(self.approval["parameters"], indent=2),
        }
        self.code.show_code(clean_source((own | includes)[name]), self.approval["language"])
        findings = self.approval["findings"]
        here = [f for f in findings if (f["file"] if f["file"] in includes else "Snippet") == name]
        self.code.underline([Place("", f["line"], 0, f"It {f['reason']}.") for f in here])
        room = max(self.window().width() - 80, 1) // self.code.fontMetrics().horizontalAdvance("0")
        wrapped = (len(line) // max(room, 1) + 1 for line in self.code.code.split("\n", 8))
        lines = min(max(sum(wrapped), 2), 8)
        self.code.setFixedHeight(lines * self.code.fontMetrics().lineSpacing() + 22)

    def _answer(self, method: str) -> None:
        if self.approval:
            self._link.call(method, id=self.approval["id"], reason=self.reason.text())


def _request_in_words(approval: Approval) -> str:
    purpose = f": {approval['purpose']}" if approval["purpose"] else ""
    if approval["action"] == "run":
        return f"run this{purpose}"
    indexes, only = approval["indexes"], approval["only"]
    part = f"{', '.join(only)} of " if only else ""
    return f"{approval['action']} {part}{name_runs(indexes)}{purpose if len(indexes) == 1 else ''}"
