"""The row of what a draft runs with: language, budget, safety, rollback and the game."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from ..models.context import Context
from ..models.languages import SYNTAX
from ..slots import guarded, on
from .parts import Tool, action, column, combo, row
from .theme import icon

# the request's field -> its name, its icon, its default, and what it does
_SWITCHES = {
    "safetyChecks": (
        "Safety checks",
        "shield",
        True,
        "refuse deleting, processes, quitting, and overwriting a file with no copy",
    ),
    "rollback": ("Rollback", "beaker", False, "run for real, then take its changes back"),
    "game": ("In the game", "game", False, "run in the game that is playing"),
}


class _Seconds(QDoubleSpinBox):
    @guarded
    def textFromValue(self, value: float) -> str:
        return self.locale().toString(value, "f", int(value % 1 > 0))


class RunOptions(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._workspace, self._link = context.workspace, context.link
        self.language = combo("Language", self._set_language)
        self.budget = _Seconds(suffix=" s", decimals=1, minimum=0.1)
        self.budget.setKeyboardTracking(False)
        self.budget.setAccessibleName("Time budget")
        self.budget.setToolTip("Time budget")
        self.budget.setFixedWidth(58)
        self.switches = {
            name: action(self, text, self._set_switches, toggles=True)
            for name, (text, *_) in _SWITCHES.items()
        }
        self._tools = {name: Tool(switch) for name, switch in self.switches.items()}
        tools = row(*self._tools.values(), margin=0, gap=0)
        column(self, row(self.language, self.budget, tools, margin=0))
        on(self.budget.valueChanged, lambda seconds: self._set("timeoutMs", round(seconds * 1000)))
        for signal in (self._workspace.current_changed, self._link.connected):
            on(signal, self._show)

    def _show(self) -> None:
        if (draft := self._workspace.current) is None:
            return
        known = self._link.known
        self.language.clear()
        for language in dict.fromkeys([*self._link.languages, draft.language]):
            self.language.addItem(SYNTAX[language].label, language)
        self.language.setCurrentIndex(self.language.findData(draft.language))
        self.language.setEnabled(self.language.count() > 1 and not draft.file)
        with QSignalBlocker(self.budget):
            self.budget.setMaximum(known["maxTimeoutMs"] / 1000 if known else 600)
            usual = known["timeoutMs"] if known else 30_000
            self.budget.setValue((draft.request.get("timeoutMs") or usual) / 1000)
        offered = {"rollback": known and known["canRollback"], "game": known and known["hasGame"]}
        for name, (text, glyph, default, effect) in _SWITCHES.items():
            switch, is_on = self.switches[name], bool(draft.request.get(name, default))
            switch.setChecked(is_on)
            switch.setIcon(
                icon(glyph, "text" if is_on == default else "bad" if default else "refused")
            )
            switch.setToolTip(f"{text}, {'on' if is_on else 'off'}: {effect}")
            self._tools[name].setVisible(bool(offered.get(name, True)) or is_on)

    def _set(self, name: str, value: object) -> None:
        if draft := self._workspace.current:
            self._workspace.set_field(draft, name, value)

    def _set_switches(self) -> None:
        for name, (_, _, default, _) in _SWITCHES.items():
            is_on = self.switches[name].isChecked()
            self._set(name, None if is_on == default else is_on)
        self._show()

    def _set_language(self) -> None:
        if draft := self._workspace.current:
            draft.language = self.language.currentData()
            self._workspace.touch(draft)
