import logging

import pytest

from code_exec_ui.app import create_panel
from tests.panel.driver import Designer, until


@pytest.fixture
def open_panel(qtbot, project, caplog):
    """A fault that a slot logs fails the test."""
    windows = []

    def open_(choice=project, *, wait=True, size=None):
        windows.append(window := create_panel(str(choice)))
        if size:
            window.resize(*size)
        window.show()
        if wait:
            seen = []
            window.context.workspace.examples_changed.connect(lambda: seen.append(True))
            until(lambda: seen and window.context.marks.is_loaded)
        return Designer(window)

    yield open_
    for window in windows:
        window.close()
        window.deleteLater()
    until(lambda: True)
    faults = [entry for entry in caplog.get_records("call") if entry.levelno >= logging.ERROR]
    assert not faults, faults[0].exc_text


@pytest.fixture
def designer(toy, open_panel):
    return open_panel()


@pytest.fixture
def root(project):
    return project / ".code-exec" / "snippets"
