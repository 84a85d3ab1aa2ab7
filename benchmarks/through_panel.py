"""A panel on a running editor, pumped as a host would pump it. It paints into memory."""

import contextlib
import os
import time


class Panel:
    """Call it to run code. `turns` collects the seconds that each turn of its loop takes."""

    def __init__(self, window):
        self.window, self.context = window, window.context
        self.turns = []

    def __call__(self, code, language=None, include=(), **fields):
        """Put the code in the tab in front, press Run, and return the record once it is painted.

        `fields` are further ones of the request, by their JSON names.
        """
        editor, shown, draft = self.window.editor, self.context.shown, self.draft
        draft.code, draft.language = code, language or next(iter(self.context.link.languages))
        draft.request = {"include": list(include), **fields}
        self.timed(lambda: self.context.workspace.touch(draft))
        warnings = []
        self.context.messages.warned.connect(refusals := lambda text: warnings.append(text))
        self.timed(editor.run_button.click)
        run_id = shown.id
        self.pump(lambda: (warnings and shown.id != run_id) or self._has_ended(run_id))
        self.context.messages.warned.disconnect(refusals)
        assert self._has_ended(run_id), warnings
        self.pump(self._is_filled)
        self.timed(self.window.result.repaint)
        return shown.record

    @property
    def draft(self):
        return self.context.workspace.current

    def timed(self, act):
        """Something that the designer does holds the loop too."""
        start = time.perf_counter()
        act()
        self.turns.append(time.perf_counter() - start)

    def pump(self, is_over, seconds=120):
        from PySide6.QtCore import QEvent
        from PySide6.QtWidgets import QApplication

        deadline = time.monotonic() + seconds
        while not is_over():
            assert time.monotonic() < deadline, "The panel never got there."
            time.sleep(0.0002)
            self.timed(QApplication.processEvents)
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def rest(self, seconds):
        end = time.monotonic() + seconds
        self.pump(lambda: time.monotonic() > end)

    def _has_ended(self, run_id):
        record = self.context.shown.record
        return record and record["id"] == run_id and record["state"] == "done"

    def _is_filled(self):
        result = self.window.result
        return {"Image": result.image.images, "Plot": result.plot.view}.get(result.page, True)


@contextlib.contextmanager
def panel_on(project):
    """Yield a `Panel` that is connected to the editor of that project, with a new tab in front."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from code_exec_ui.app import create_panel

    with contextlib.closing(create_panel(str(project))) as window:
        panel, settled = Panel(window), []
        panel.context.workspace.examples_changed.connect(lambda: settled.append(True))
        window.show()
        panel.pump(lambda: settled and panel.context.marks.is_loaded)
        panel.context.workspace.new()
        yield panel
    window.deleteLater()
