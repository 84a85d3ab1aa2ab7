"""The budget ends code that waits, and waits that end in time work as ever."""

import multiprocessing
import os
import queue
import socket
import sys
import tempfile
import threading
from pathlib import Path

import code_exec

from .isolation import isolated
from .support import WINDOWS, host_module, in_background, messages, run, timed_out, wait_until

MODULES = "import asyncio, concurrent.futures, queue, select, socket, threading, time\n"
WAITS = {
    "sleep": ["time.sleep(600)  # here", "from time import sleep\nsleep(600)  # here"],
    "conditions": [
        "threading.Event().wait()  # here",
        "queue.Queue().get()  # here",
        "queue.SimpleQueue().get()  # here",
        "import multiprocessing\na, b = multiprocessing.Pipe()\na.recv()  # here",
        "q = queue.Queue(1)\nq.put(1)\nq.put(2)  # here",
        "threading.Semaphore(0).acquire(timeout=600)  # here",
        "concurrent.futures.Future().result()  # here",
    ],
    "locks": [
        "lock = threading.Lock()\nlock.acquire()\nlock.acquire()  # here",
        "lock = threading.Lock()\nwith lock:\n with lock: pass  # here",
        "lock = threading.RLock()\nt = threading.Thread(target=lock.acquire)\n"
        "t.start(); t.join()\nlock.acquire()  # here",
        "c = threading.Condition()\nt = threading.Thread(target=c.acquire)\n"
        "t.start(); t.join()\nc.acquire()  # here",
    ],
    "swallowed": ["while True:\n try: time.sleep(600)  # here\n except BaseException: pass"],
    "asyncio_run": ["asyncio.run(asyncio.sleep(600))  # here"],
    "sockets": [
        "a, b = socket.socketpair()\nwith a, b: a.recv(1)  # here",
        "a, b = socket.socketpair()\nwith a, b, a.makefile() as f: f.readline()  # here",
        "a, b = socket.socketpair()\nwith a, b: select.select([a], [], [])  # here",
        "with socket.create_server(('127.0.0.1', 0)) as s: s.accept()  # here",
    ],
}


@isolated(WAITS)
def test_a_wait_is_stopped(snippets):
    exec(MODULES, {})
    for code in snippets:
        assert messages(timed_out(f"{MODULES}print('before')\n{code}")) == ["before"]


@isolated()
def test_a_wait_for_the_hosts_thread_harms_neither():
    release = threading.Event()
    thread = in_background(release.wait)
    timed_out("thread.join()  # here", parameters={"thread": thread})
    timed_out("release.wait()  # here", parameters={"release": release})
    assert thread.is_alive()
    release.set()
    thread.join()


@isolated()
def test_a_wait_in_a_library_is_stopped():
    host_module("library", "import time\ndef hang(): time.sleep(600)")
    timed_out("import library\nlibrary.hang()  # here")


@isolated()
def test_a_librarys_wait_for_its_child_is_stopped():
    source = "import subprocess, sys\ndef hang():\n"
    source += " subprocess.check_output([sys.executable, '-c', 'import time; time.sleep(600)'])"
    host_module("library", source)
    timed_out("import library\nlibrary.hang()  # here")


@isolated(threads=["main"])
def test_a_signal_breaks_any_system_call():
    if not WINDOWS:
        timed_out("os.read(pipe[0], 1)  # here", parameters={"pipe": os.pipe()})
        timed_out("q.get()  # here", parameters={"q": queue.SimpleQueue()})


@isolated()
def test_waits_that_end_in_time_are_unchanged():
    code = """
a, b = socket.socketpair()
with a, b:
    a.settimeout(0.02)
    with contextlib.suppress(TimeoutError):
        a.recv(1)
        print("never")
    a.settimeout(None)
    threading.Timer(0.02, b.sendall, [b"hi"]).start()
    print(a.recv(2, socket.MSG_PEEK), select.select([a], [], [], 0)[0] == [a], a.recv(2))
began = time.monotonic()
time.sleep(0.05)
print(time.monotonic() - began >= 0.03, threading.Event().wait(0.02))
with contextlib.suppress(ValueError):
    time.sleep(-1)
    print("never")
echo = [sys.executable, "-c", "import sys; print(len(sys.stdin.read()))"]
print(subprocess.run(echo, input="x" * 200_000, stdout=subprocess.PIPE, text=True).stdout.strip())
print(os.system("exit 3") in (3, 3 << 8))
"""
    assert messages(run(code)) == ["b'hi' True b'hi'", "True False", "200000", "True"]


CHILDREN = {
    "run": "subprocess.run(command)",
    "captured": "subprocess.check_output(command)",
    "shell": "subprocess.run(line + ' && exit', shell=True, capture_output=True)",
    "system": "os.system(line)",
    "pipe": "subprocess.Popen(command, stdout=subprocess.PIPE).stdout.read()",
}


@isolated(CHILDREN)
def test_a_child_does_not_outlive_the_stop(call):
    """The child holds a connection, which closes when it dies."""
    with socket.create_server(("127.0.0.1", 0)) as server, tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "child.py")
        port = server.getsockname()[1]
        script.write_text(f"import socket\nsocket.create_connection(('127.0.0.1', {port})).recv(1)")
        command = [sys.executable, "-S", str(script)]
        parameters = {"command": command, "line": " ".join(command)}
        started = code_exec.start(f"\n{call}", parameters=parameters)
        connections = []
        in_background(lambda: (connections.append(server.accept()[0]), started.stop()))
        assert started.step()
        assert started.response["error"].endswith(f"line 2, in <module>\n    {call}"), (
            started.response
        )
        with connections[0] as connection:
            try:
                assert connection.recv(1) == b""
            except ConnectionResetError:
                assert WINDOWS


@isolated()
def test_a_slow_child_times_out_at_its_line():
    command = [sys.executable, "-c", "import time; time.sleep(60)"]
    code = "child = subprocess.Popen(command)\nchildren.append(child)\nchild.wait()  # here"
    children = []
    timed_out(code, parameters={"command": command, "children": children})
    assert children[-1].wait(30) != 0
    timed_out("subprocess.run(command)  # here", parameters={"command": command})


@isolated(threads=["main"])
def test_a_simple_queue_is_still_one():
    code = """
q = queue.SimpleQueue[int]()
threading.Timer(0.02, q.put, [1]).start()
with contextlib.suppress(queue.Empty): hosts.get(timeout=0.01), print("never")
with contextlib.suppress(queue.Empty): queue.SimpleQueue().get(timeout=0.01), print("never")
[q.get(), isinstance(hosts, queue.SimpleQueue), isinstance(q, type(hosts))]"""
    hosts = queue.SimpleQueue()
    response = run(code, hosts=hosts)
    assert (response["value"], response["logs"]) == ("[1, true, true]", [])
    assert queue.SimpleQueue is type(hosts)


@isolated(threads=["main"])
def test_a_multiprocessing_child_does_not_outlive_the_stop():
    code = "child = multiprocessing.Process(target=time.sleep, args=[600], daemon=True)\n"
    timed_out(code + "child.start(); child.join()  # here")
    wait_until(lambda: not multiprocessing.active_children())


@isolated(threads=["main"])
def test_a_stopped_asyncio_child_logs_nothing():
    code = "child = await asyncio.create_subprocess_exec(*command); await child.wait()  # here"
    command = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]
    for _ in range(3):
        assert timed_out(code, parameters={"command": command})["logs"] == []


@isolated(threads=["main"])
def test_the_hosts_own_timer_and_handler_come_back():
    import signal

    if not WINDOWS:
        signal.signal(signal.SIGALRM, print)
        signal.setitimer(signal.ITIMER_REAL, 1000)
        timed_out("time.sleep(600)  # here")
        assert signal.getsignal(signal.SIGALRM) is print
        assert 800 < signal.setitimer(signal.ITIMER_REAL, 0)[0] < 1000
