"""Real, unmarked Qt slots that fire inside a snippet's nested event loop."""

import os
import subprocess
import sys

HOST = """
import time, code_exec
from PySide6.QtCore import QCoreApplication, QEventLoop, QTimer

application, loop, timer, calls = QCoreApplication(), QEventLoop(), QTimer(), []

def slot():
    calls.append("in")
    sum(number for number in range(2_000))
    time.sleep(0.01)
    calls.append("out")
    if len(calls) == 2:
        run.stop()
    if len(calls) == 40:
        loop.quit()

timer.timeout.connect(slot)
timer.start(0)
run = code_exec.start("loop.exec()\\nprint('never')", parameters={"loop": loop})
run.step()
print(calls == ["in", "out"] * 20, run.response["logs"], run.response["error"])
"""


def test_a_stop_waits_until_the_nested_loop_has_returned():
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    host = subprocess.run(
        [sys.executable, "-c", HOST], env=environment, capture_output=True, text=True, timeout=120
    )
    assert host.stdout.startswith("True [] Cancelled: "), host
    assert host.stdout.endswith("loop.exec()\n")
