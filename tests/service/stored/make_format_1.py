"""How format-1.zip was made. Run it with release 0.2.0 installed, from that release's checkout:

    PYTHONPATH=. python make_format_1.py format-1.zip

Each folder of the archive has a history as 0.2.0 left it, and the records that 0.2.0 reads in it.
"""

import json
import os
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.support import HostProcess, cli, wait_for

PROJECT = Path("/tmp/Game")
LOCAL = PROJECT / ".code-exec" / "local"
SET_CLOCK_BACK = """
import datetime
from code_exec_service import records
class Earlier(datetime.datetime):
    @classmethod
    def now(cls, zone):
        return datetime.datetime.now(zone) - datetime.timedelta(minutes=minutes)
records.datetime = Earlier
"""


def killed():
    toy = HostProcess.toy(PROJECT)
    designer, other = toy.designer(), toy.client("other")
    toy.client("clock").execute(SET_CLOCK_BACK, parameters={"minutes": 20})
    toy.execute("editor.actors['old'] = 1", purpose="Before the clearing")
    toy.agent.call("clear")
    toy.execute("editor.actors.update(rock=1, tree=2)", purpose="Plant 森林")
    other.execute("editor.actors['rock'] = 5\nprint('moved')")
    toy.client("clock").execute(SET_CLOCK_BACK, parameters={"minutes": 0})
    toy.execute("del editor.actors['tree']")
    toy.agent.call("undo")
    designer.call("pin", index=toy.execute("await screenshot()")["index"])
    designer.execute("editor.actors['lamp'] = 3")
    toy.execute("editor.actors['trial'] = 1", rollback=True)
    toy.execute("1 / 0")
    toy.agent.request("execute", code="while True: await next_frame()")
    toy.agent.request("execute", code="'never'")
    wait_for(lambda: toy.agent.status()["queued"] and toy.agent.status()["running"])
    toy.kill()


def closed():
    host = HostProcess.builtin(PROJECT)
    for code in ("6 * 7", "print('hello')", "def f(:"):
        cli("execute", code)
    cli("replay", 0)
    host.close()


with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_LZMA) as archive:
    for make in (killed, closed):
        os.environ["CODE_EXEC_HOME"] = tempfile.mkdtemp()
        (PROJECT / ".code-exec").mkdir(parents=True)
        make()
        for file in LOCAL.glob("history.sqlite*"):
            archive.write(file, f"{make.__name__}/{file.name}")
        reader = HostProcess.builtin(PROJECT)
        panel = reader.designer()
        runs = panel.call("history", limit=100)["entries"]
        records = [panel.call("get", index=run["index"]) for run in runs]
        archive.writestr(f"{make.__name__}/records.json", json.dumps(records))
        reader.close()
        shutil.rmtree(PROJECT)
