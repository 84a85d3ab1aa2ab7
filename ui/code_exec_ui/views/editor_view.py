"""The Editor dock: a tab for each draft and file, after a read-only one for the run on show."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from code_exec.sources import clean_source
from code_exec_service.records import Record, title

from ..models.constants import parameters_of
from ..models.context import Context
from ..models.drafts import Draft
from ..models.messages import Choice, Problem
from ..models.outcomes import run_name
from ..models.places import Place, faults_of
from ..slots import on
from .code_edit import CodeEdit
from .code_page import CodePage
from .code_view import CodeView
from .find_bar import FindBar
from .parts import Button, Line, Tool, action, column, menu_tool, no_mnemonic, plain_tip, row
from .run_actions import RunActions
from .run_options import RunOptions
from .sheet import ask_name
from .theme import icon


class EditorView(QWidget):
    wanted = Signal()

    def __init__(self, context: Context, actions: RunActions) -> None:
        super().__init__()
        self._context, self._workspace, self._actions = context, context.workspace, actions
        self.pages: dict[Draft, CodePage] = {}  # made when a tab first comes to the front
        self._last_run: tuple[str, Draft, str] | None = None  # its id, its draft, and the code then
        self._run_id = ""
        self.tabs = QTabBar(expanding=False, tabsClosable=True, movable=True)
        self.tabs.setElideMode(Qt.TextElideMode.ElideNone)
        self._stack, self.hint = QStackedWidget(), Line("muted")
        self.run_page = CodePage(
            context.background, CodeView(context.background), "Replay", self.run
        )
        self.options, self.finder = RunOptions(context), FindBar(lambda: self.page.view)
        self.run_button = Button("Run", self.run, "primary", "play")
        self.run_button.setToolTip("Run the selection, or everything (Ctrl+Enter)")
        self._run_tools = row(Tool(actions.copy, True), Tool(actions.tool, True), margin=0)
        new = action(self, "New draft", self._new, "add", "Ctrl+T Ctrl+N")
        self._for_drafts = [
            action(self, "Save", self._save, "save", "Ctrl+S"),
            action(self, "Toggle comment", lambda: self._edit.toggle_comment(), keys="Ctrl+/"),
            action(self, "Complete", lambda: self._edit.complete(), keys="Ctrl+Space"),
            action(self, "Replace", partial(self.finder.open, True), "replace", "Ctrl+H"),
            action(self, "Close tab", lambda: self._close(self.tabs.currentIndex()), keys="Ctrl+W"),
        ]
        menu = [
            *(new, *self._for_drafts),
            action(self, "Find", partial(self.finder.open, False), "search", "Ctrl+F"),
            action(self, "Next tab", partial(self._step, 1), keys="Ctrl+Tab Ctrl+PgDown"),
            action(self, "Previous tab", partial(self._step, -1), keys="Ctrl+PgUp"),
        ]
        more = menu_tool(self, "Editor commands", lambda: menu)
        tools = row(self.run_button, self.options, self._run_tools, None, more)
        tabs = row(self.tabs, Tool(new), grow=self.tabs, margin=0)
        self.hint.setContentsMargins(8, 0, 8, 0)
        self._hint_row = row(self.hint)
        self._hint_row.hide()
        column(self, tabs, tools, self.finder, self._stack, self._hint_row, grow=self._stack)
        self._stack.addWidget(self.run_page)
        self.tabs.addTab("")
        actions.hold_under(self.run_button, self._run_tools, self.run_page.run_button)
        self.tabs.setTabIcon(0, icon("history", "muted"))
        self.tabs.setTabButton(0, QTabBar.ButtonPosition.RightSide, None)
        self.tabs.setTabVisible(0, False)
        self._wire()

    def _wire(self) -> None:
        on(self.tabs.currentChanged, self._turn)
        on(self.tabs.tabCloseRequested, self._close)
        on(self.tabs.tabMoved, self._keep_order)
        on(self._workspace.opened, self._open)
        on(self._workspace.closed, self._remove)
        on(self._workspace.changed, self._refresh)
        on(self._workspace.current_changed, self.show_draft)
        on(self._workspace.revealed, self._reveal_draft)
        on(self._actions.code_wanted, self._reveal_run)
        on(self._context.shown.changed, self._take_run)
        on(self.run_page.form_edited, self._context.shown.stay)

    @property
    def page(self) -> CodePage:
        draft = self._draft_at(self.tabs.currentIndex())
        return self._page_of(draft) if draft else self.run_page

    @property
    def _edit(self) -> CodeEdit:
        assert isinstance(self.page.view, CodeEdit)
        return self.page.view

    def show_draft(self) -> None:
        if draft := self._workspace.current:
            self.tabs.setCurrentIndex(self._tab_of(draft))

    def show_run(self) -> None:
        self.tabs.setTabVisible(self._tab_of(None), True)
        self.tabs.setCurrentIndex(self._tab_of(None))

    def go_to(self, place: Place) -> None:
        """In the draft that the run came from, unless that has been edited since."""
        if place.file:
            self._context.includes.open(place.file, lambda draft: self._point_at(draft, place))
            return
        run_id, draft, code = self._last_run or ("", None, "")
        if run_id == self._run_id and draft in self.pages and draft and draft.code == code:
            self._workspace.set_current(draft)
            self._reveal_draft()
        else:
            self._reveal_run()
        self.page.view.go_to(place)

    def run(self, whole: bool = False) -> None:
        page, record = self.page, self._context.shown.record
        try:
            values = page.changed_values()
        except Problem as problem:
            self._context.messages.warn(problem)
            return
        if draft := self._draft_at(self.tabs.currentIndex()):
            self._run_draft(draft, values, "" if whole else self._edit.selection_in_place())
        elif record and record["index"] is not None and self._actions.replay.isEnabled():
            self._context.runs.replay(record["index"], values)

    def _run_draft(self, draft: Draft, values: dict[str, Any], selection: str) -> None:
        def ended(record: Record) -> None:
            self._last_run = record["id"], draft, code
            if draft in self.pages and draft.code == code:
                self.pages[draft].view.underline([p for p in faults_of(record) if not p.file])

        code, page = draft.code, self.page
        if selection:  # it may leave the constants out, and still use them
            values = {constant.name: constant.value for constant in page.constants} | values
        purpose = title("", selection) if selection else draft.file
        request = draft.request | {"code": selection or code, "language": draft.language}
        if unsaved := self._context.includes.unsaved_includes(draft):
            self._context.messages.warn(f"Unsaved edits are not in this run: {', '.join(unsaved)}.")
        self._workspace.flush()  # the run may be what brings the editor down
        parameters = page.parameters | values or None
        self._context.runs.execute(request | {"purpose": purpose, "parameters": parameters}, ended)

    def _point_at(self, draft: Draft, place: Place) -> None:
        record, view = self._context.shown.record, self._page_of(draft).view
        view.underline([p for p in faults_of(record) if p.file == place.file] if record else [])
        view.go_to(place)

    def _take_run(self) -> None:
        record, page, tab = self._context.shown.record, self.run_page, self._tab_of(None)
        if record is None:
            self.show_draft()
        self.tabs.setTabVisible(tab, record is not None)
        self.tabs.setTabText(tab, run_name(record["index"]) if record else "")
        if self.page is page or record is None:
            self._fill_run_page()
        self._run_id = record["id"] if record else ""

    def _fill_run_page(self) -> None:
        record, page = self._context.shown.record, self.run_page
        code, parameters = (
            ("", {}) if record is None else (record["code"], parameters_of(record["request"]))
        )
        code, before = clean_source(code), (page.view.code, page.parameters)
        page.view.show_code(code, record["language"] if record else "python")
        page.view.underline([p for p in faults_of(record) if not p.file] if record else [])
        includes = record["request"].get("include") if record else None
        if self.page is page:
            self._show_hint(f"Includes {', '.join(includes)}" if includes else "")
        if before != (code, parameters):
            page.parameters = parameters
            page.reset_form()

    def _reveal_run(self) -> None:
        self.show_run()
        self.wanted.emit()

    def _reveal_draft(self) -> None:
        self.show_draft()
        self.wanted.emit()

    def _new(self) -> None:
        self._workspace.new()
        self.page.setFocus()

    def _open(self, draft: Draft) -> None:
        self.tabs.setTabData(self.tabs.addTab(""), draft)
        self._refresh(draft)

    def _page_of(self, draft: Draft) -> CodePage:
        if draft in self.pages:
            return self.pages[draft]
        edit = CodeEdit(self._context.link)
        run = partial(self.run, whole=True)
        page = self.pages[draft] = CodePage(self._context.background, edit, "Run", run)
        edit.show_code(draft.code, draft.language)
        page.typed = draft.typed
        self._stack.addWidget(page)
        self._refresh(draft)
        on(edit.edited, partial(self._take_edit, draft))
        on(edit.hinted, self._show_hint)
        on(edit.selectionChanged, self._name_run_button)
        on(page.form_edited, lambda: self._workspace.set_typed(draft, page.typed))
        on(page.overruled, partial(self._drop_parameters, draft))
        return page

    def _drop_parameters(self, draft: Draft, names: list[str]) -> None:
        kept = {n: value for n, value in parameters_of(draft.request).items() if n not in names}
        self._workspace.set_field(draft, "parameters", kept or None)

    def _name_run_button(self) -> None:
        is_part = self.page.view.textCursor().selectedText().strip()
        verb = "Replay" if self.page is self.run_page else "Selection" if is_part else "Run"
        self.run_button.setText(verb)

    def _remove(self, draft: Draft) -> None:
        self.tabs.removeTab(self._tab_of(draft))
        if page := self.pages.pop(draft, None):
            self._stack.removeWidget(page)
            page.deleteLater()

    def _take_edit(self, draft: Draft) -> None:
        if (code := self.pages[draft].view.code) != draft.code:
            draft.code, draft.is_edited = code, True
            self._workspace.touch(draft)

    def _refresh(self, draft: Draft) -> None:
        if (page := self.pages.get(draft)) and isinstance(page.view, CodeEdit):
            if page.view.code != draft.code:
                page.view.replace_code(draft.code)
            page.view.show_code(page.view.code, draft.language)
            page.parameters = parameters_of(draft.request)
            page.read_soon.start()
        tab, mark = self._tab_of(draft), " •" * bool(draft.file and draft.is_edited)
        if self.tabs.tabText(tab) != (text := no_mnemonic(draft.title) + mark):
            self.tabs.setTabText(tab, text)
            self.tabs.setTabToolTip(tab, plain_tip(draft.file))

    def _turn(self) -> None:
        page, draft = self.page, self._draft_at(self.tabs.currentIndex())
        self._stack.setCurrentWidget(page)
        self.setFocusProxy(page)
        self._name_run_button()
        self.options.setVisible(draft is not None)
        self._run_tools.setVisible(draft is None)
        self._show_hint("")
        self.finder.hide()
        for item in self._for_drafts:
            item.setEnabled(draft is not None)
        if draft:
            self._workspace.set_current(draft)
            page.read_constants()
        elif page is self.run_page:
            self._fill_run_page()

    def _show_hint(self, text: str) -> None:
        self.hint.put(text.replace("\n", "   ", 1))
        self._hint_row.setVisible(bool(text))

    def _close(self, tab: int) -> None:
        if draft := self._draft_at(tab):
            discard = partial(self._workspace.discard, draft)
            if draft.is_edited and (draft.file or draft.code.strip()):
                text = "Its edits are not saved in a file. What has run stays in the History."
                self._context.messages.ask(
                    f"Close {draft.title}?", text, Choice("Discard", discard, True)
                )
            else:
                discard()

    def _save(self) -> None:
        draft, root = self._workspace.current, self._context.includes
        assert draft is not None
        if draft.file:
            root.save(draft)
        else:
            save = lambda typed: root.save_as(draft, root.name_for(typed, draft.language))  # noqa: E731
            ask_name(self, "Save as a file", draft.title.lower().replace(" ", "_"), "Save", save)

    def _step(self, by: int) -> None:
        shown = [tab for tab in range(self.tabs.count()) if self.tabs.isTabVisible(tab)]
        self.tabs.setCurrentIndex(shown[(shown.index(self.tabs.currentIndex()) + by) % len(shown)])
        self.page.setFocus()

    def _keep_order(self) -> None:
        self._workspace.reorder([*filter(None, map(self._draft_at, range(self.tabs.count())))])

    def _draft_at(self, tab: int) -> Draft | None:
        """None for the tab of the run on show."""
        draft: Draft | None = self.tabs.tabData(tab)
        return draft

    def _tab_of(self, draft: Draft | None) -> int:
        return next(tab for tab in range(self.tabs.count()) if self._draft_at(tab) is draft)
