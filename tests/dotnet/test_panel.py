"""The panel against a real .NET program."""

import pytest
from PySide6.QtTest import QTest

from tests.panel.conftest import open_panel  # noqa: F401
from tests.panel.driver import CTRL, Key, keys, press, until

pytestmark = pytest.mark.parametrize("runtime", ["coreclr"], indirect=True)


def test_a_designer_completes_runs_and_stops_csharp(game, open_panel):  # noqa: F811
    designer = open_panel(game.project)
    assert designer.run()["language"] == "csharp"

    designer.write("int extra = 1;\nWorld.Nodes[0]")
    QTest.keyClicks(designer.code, ".Hea")
    until(designer.code.popup.isVisible)
    QTest.keyClick(designer.code.popup, Key.Key_Return)
    QTest.keyClicks(designer.code, " + extra")
    assert designer.run()["value"] == "101"
    assert designer.field("extra")

    assert designer.run("var a = 1;\na.Nope")["errorKind"] == "Compile"
    until(lambda: [cursor.blockNumber() + 1 for cursor, _ in designer.code.faults] == [2])

    designer.write("while (true) { }")
    keys(designer.code, Key.Key_Return, CTRL)
    index = until(lambda: (r := designer.record) and r["state"] == "running" and r)["index"]
    press(designer.window, "Stop")
    assert designer.ended(index)["errorKind"] == "Cancelled"
