import contextlib
import logging

import pytest

from tests.panel.driver import opened_panel


@pytest.fixture
def open_panel(qtbot, project, caplog):
    """A fault that a slot logs fails the test."""
    with contextlib.ExitStack() as panels:
        yield lambda choice=project, **options: panels.enter_context(
            opened_panel(choice, **options)
        )
    faults = [entry for entry in caplog.get_records("call") if entry.levelno >= logging.ERROR]
    assert not faults, faults[0].exc_text


@pytest.fixture
def designer(toy, open_panel):
    return open_panel()


@pytest.fixture
def shelf(project):
    return project / ".code-exec" / "local" / "panel"


@pytest.fixture
def root(project):
    return project / ".code-exec" / "snippets"
