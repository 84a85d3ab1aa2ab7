"""A snippet neither ends nor changes its host, and leaves nothing of its own behind."""

import asyncio
import gc
import io
import logging
import os
import signal
import sys
import tempfile
import threading
import time
import tracemalloc
import warnings
import weakref
from pathlib import Path

import code_exec

from .isolation import isolated
from .support import WINDOWS, host_module, messages, run


@isolated()
def test_nothing_ends_or_hangs_the_host():
    for code, error in {
        "exit()": "SystemExit",
        "quit(1)": "SystemExit: 1",
        "os._exit(0)": "SystemExit: os._exit(0)",
        "os.abort()": "SystemExit: os.abort()",
        "input('name? ')": "EOFError",
    }.items():
        response = code_exec.run(code)
        assert response["errorKind"] == "Runtime", response
        assert response["error"].startswith(error), response
    assert "skipped" in messages(run("breakpoint()"))[0]
    assert run("sys.stdout.close()\nsys.stdin.read()")["value"] == ""
    assert not sys.stdin.closed
    assert not sys.stdout.closed


RECURSIONS = {
    "function": "def f(): f()\nf()",
    "sort_key": "def f(n): sorted([1], key=f)\nf(0)",
    "special_methods": "class A:\n def __getattr__(self, name): return repr(self)\n"
    " def __repr__(self): return self.other\nA().x",
}


@isolated(RECURSIONS)
def test_runaway_recursion_is_an_error(code):
    limit = sys.getrecursionlimit()
    for prefix in ("", "sys.setrecursionlimit(10**9)\n"):
        response = code_exec.run(prefix + code)
        assert response["error"].startswith("RecursionError"), response
        assert response["error"].count("File ") == 20
    assert sys.getrecursionlimit() == limit


@isolated(threads=["main"])
def test_the_recursion_cap_is_a_setting():
    code = "sys.setrecursionlimit(10**6)\nsys.getrecursionlimit()"
    assert 2000 <= int(run(code)["value"]) <= 3000
    code_exec.set_max_recursion_limit(500)
    assert run(code)["value"] == "500"
    code_exec.set_max_recursion_limit(0)
    assert run(code)["value"] == "1000000"


BYSTANDER = logging.getLogger("bystander")


def host_state():
    logger = logging.getLogger("shared")
    return (
        (sys.path[:], sys.meta_path[:], os.getcwd(), sys.getrecursionlimit()),
        (sys.stdin, sys.stdout, sys.stderr, sys.modules["__main__"], warnings.filters[:]),
        (logging.root.handlers[:], logging.root.level, logger.handlers[:], logger.level),
        (time.sleep, os._exit, threading.Lock, threading.Thread.start, sys.breakpointhook),
        (sys.argv[:], gc.isenabled(), warnings.showwarning, signal.getsignal(signal.SIGINT)),
        (sys.gettrace(), sys.getprofile(), threading.gettrace(), threading.getprofile()),
        (sys.excepthook, sys.displayhook, sys.unraisablehook, threading.excepthook),
        (BYSTANDER.disabled, logging.getLogger("configured").level),
    )


MEDDLING = """
sys.path.insert(0, "mine")
os.chdir(os.path.dirname(os.getcwd()))
sys.setrecursionlimit(900)
warnings.simplefilter("error")
sys.argv.append("--mine")
gc.disable()
if threading.current_thread() is threading.main_thread():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
logging.config.dictConfig({"version": 1, "loggers": {"configured": {"level": "DEBUG"}}})
logging.captureWarnings(True)
logging.basicConfig(level=logging.DEBUG)
logging.getLogger("shared").addHandler(logging.StreamHandler())
logging.getLogger("shared").setLevel(5)
def hook(*event): pass
sys.excepthook = sys.unraisablehook = sys.breakpointhook = threading.excepthook = hook
sys.displayhook = print
for install in sys.settrace, sys.setprofile, threading.settrace, threading.setprofile: install(hook)
sys.stdout = sys.stderr = sys.stdin = None
"""


@isolated()
def test_host_state_is_put_back():
    before = host_state()
    for ending in ("1", "1 / 0", "while True: pass"):
        code_exec.run(MEDDLING + ending, timeout_ms=200)
        assert host_state() == before
    for _ in range(2):
        assert messages(run("logging.warning('w')")) == ["WARNING:root:w"]
    assert "NameError" in code_exec.run("ending")["error"]


@isolated()
def test_between_steps_each_side_has_its_own_state():
    before = host_state()
    code = "os.chdir('..')\nsys.path.append('mine')\nhere = os.getcwd()\n"
    code += "sys.excepthook = print\nawait next_frame()\n"
    code += "[os.getcwd() == here, sys.path[-1], sys.excepthook is print]"
    started = code_exec.start(code, parameters={"next_frame": code_exec.next_frame})
    assert not started.step()
    assert host_state() == before
    assert asyncio._get_running_loop() is None
    assert started.step()
    assert started.result == [True, "mine", True]
    assert host_state() == before


@isolated()
def test_a_profiler_that_is_left_on_ends_with_the_run():
    for _ in range(2):  # Since Python 3.12 a second one cannot start beside the first.
        run("cProfile.Profile().enable()")
    assert sys.getprofile() is None


@isolated(threads=["main"])
def test_a_hook_that_cannot_be_looked_at_ends_with_the_run():
    hosts = sys.excepthook
    code = "class Strict:\n  def __getattr__(self, name): raise KeyError\nsys.excepthook = Strict()"
    assert run(code)["success"]
    assert sys.excepthook is hosts


@isolated(threads=["main"])
def test_a_debugger_that_a_snippet_attaches_stays():
    source = "import sys\ndef trace(*event): pass\ndef attach(): sys.settrace(trace)"
    debugger = host_module("debugger", source)
    run("import debugger\ndebugger.attach()")
    assert sys.gettrace() is debugger.trace
    run("sys.settrace(None)")
    assert sys.gettrace() is debugger.trace


@isolated(threads=["main"])
def test_records_reach_the_log_beside_the_hosts_own_handler():
    console = io.StringIO()
    logging.basicConfig(stream=console, format="%(message)s")
    assert run("logging.error('e')")["logs"] == [{"level": "error", "message": "e"}]
    assert console.getvalue() == "e\n"


@isolated(threads=["main"])
def test_a_host_without_streams_or_with_a_code_page():
    before = sys.stdout
    for sys.stdout in (None, io.TextIOWrapper(io.BytesIO(), "cp1252")):
        response = run("print('바위🌲')")
    sys.stdout = before
    assert messages(response) == ["바위🌲"]


class Level:
    pass


LEFTOVERS = [
    "lvl = load()",
    "lvl = load()\ndef f(): return lvl\nraise ValueError",
    "def f(lvl): raise KeyError(lvl)\ntry: f(load())\nexcept KeyError as e: saved = e",
    "class Holder:\n lvl = load()\n def f(self): return lvl\nHolder()",
    "ring = [load()]\nring.append(ring)",
    "def g(lvl): yield\nlive = g(load())\nnext(live)\nlive",
    "lvl = load()\nlvl.nmae",
    "lvl = load()\nsys.excepthook = lambda *error: lvl",
    "lvl = load()\ndef f(): return lvl\nwhile True: f()",
    "lvl = load()\nasync def f(): await asyncio.Event().wait()\nawait f()",
    "lvl = load()\ndef f():\n while lvl: time.sleep(1)\nthreading.Thread(target=f).start()",
    # These grow old during the run, so a collection of the young generations misses them.
    "lvl = load()\ndef f(): return lvl\ngc.collect()\nraise ValueError",
    "class Holder:\n lvl = load()\n def f(self): return Holder\nheld = Holder()\ngc.collect()",
    "lvl = load()\nasync def f(): return lvl\ngc.collect()\nawait f()\n1 / 0",
    "def f(lvl): raise KeyError\ntry: f(load())\nexcept KeyError as e: saved = e\ngc.collect()",
    "import helper\nhelper.lvl = load()\ngc.collect()",
]


@isolated()
def test_nothing_of_a_run_stays_alive():
    loaded = []

    def load():
        loaded.append(weakref.ref(level := Level()))
        return level

    gc.disable()
    with tempfile.TemporaryDirectory() as root:
        Path(root, "helper.py").write_text("def f(): return lvl")
        for code in LEFTOVERS:
            options = {"include": ["."], "include_root": root} if "helper" in code else {}
            started = code_exec.start(code, parameters={"load": load}, timeout_ms=300, **options)
            started.finish()
            assert all(level() is None for level in loaded), code
    assert len(loaded) > len(LEFTOVERS) // 2


@isolated()
def test_a_callback_keeps_working_and_pins_only_what_it_names():
    for aging in ("", "gc.collect()"):
        kept, level = [], [Level()]
        alive = weakref.ref(level[0])
        code = f"""
lvl = level.pop()
def unrelated(): return lvl
SCALE = 3
class Tool:
    offset = 1
    def scaled(self, n): return math.floor(n * SCALE) + self.offset
def callback(n): return Tool().scaled(n)
kept.append(callback)
{aging}
"""
        run(code, kept=kept, level=level)
        assert alive() is None
        assert kept[0](2) == 7


@isolated(threads=["main"])
def test_endless_printing_takes_bounded_memory():
    run("print()")
    tracemalloc.start()
    for end in ("\n", ""):
        response = run("for _ in range(20_000): print('x' * 5_000, end=end)", end=end)
        assert response["truncated"] == ["logs"]
    assert tracemalloc.get_traced_memory()[1] < 5_000_000


@isolated(threads=["main"])
def test_a_forked_child_ends_with_the_snippet():
    if not WINDOWS:
        for ending, status in {"os._exit(7)": 7, "sys.exit(7)": 7, "1 / 0": 1, "return": 0}.items():
            code = f"if not (pid := os.fork()):\n {ending}\nos.waitpid(pid, 0)[1] >> 8"
            assert run(code)["value"] == str(status)


@isolated(threads=["main"])
def test_what_the_host_does_to_logging_between_steps_stays():
    code = "logging.basicConfig()\nawait next_frame()"
    started = code_exec.start(code, parameters={"next_frame": code_exec.next_frame})
    started.step()
    logging.root.addHandler(handler := logging.NullHandler())
    assert started.step()
    assert logging.root.handlers == [handler]


@isolated()
def test_a_snippet_that_breaks_its_surroundings_still_gets_a_response():
    before = host_state()
    for code in (
        "def depth(f): return 1 + depth(f.f_back) if f else 0\n"
        "sys.setrecursionlimit(depth(sys._getframe()) + 8)\nmissing",
        "del sys.stdout\nsys.path = None\nawait asyncio.sleep(0.01)",
        "globals().clear()",
        "import sys\ndel sys.excepthook",
        "class A:\n def __eq__(self, other): raise KeyError\nsys.excepthook = A()",
        "def hook(*event): raise KeyError\nsys.setprofile(hook)",
        "asyncio.get_running_loop().stop()\nawait asyncio.sleep(0.01)",
        "asyncio.current_task().cancel()\nawait asyncio.sleep(0.01)",
        "class A:\n def __del__(self):\n  while True: pass\na = A()",
    ):
        response = code_exec.run(code, timeout_ms=300)
        assert "code_exec" not in str(response), response
        assert host_state() == before, code
    assert run("6 * 7")["value"] == "42"


@isolated(threads=["main"])
def test_the_hosts_own_garbage_is_still_collected():
    first = None
    for _ in range(2_000):
        level = Level()
        level.ring = [level, *([] for _ in range(100))]
        first = first or weakref.ref(level)
        run("def f(): pass")
    assert first() is None
