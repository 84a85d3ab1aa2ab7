"""The Python safety check: what it refuses, and what it must not cry wolf about."""

import ast
import gc

import pytest

from code_exec_service.safety import STANDARD_RULES, check_python

REFUSED = [
    "from os import remove as r; r(p)",
    "os.remove(p)",
    "import os as o\no.unlink(p)",
    "import os.path\nos.rmdir(p)",
    "from shutil import *\nrmtree(p)",
    "import shutil\nwipe = shutil.rmtree\nagain = wipe\nagain(p)",
    "a, b = os.getcwd, os.remove",
    "list(map(os.remove, paths))",
    "getattr(os, 'remove')(p)",
    "__import__('os').system('x')",
    "import importlib as i\ni.import_module('subprocess').run(['x'])",
    "sys.modules['os'].remove(p)",
    "Path(p).unlink()",
    "for file in folder.glob('*'): file.unlink()",
    "def later():\n    import subprocess as s\n    s.Popen(['x'])",
    "def f(os): pass\nos.remove(p)",
    "await asyncio.create_subprocess_exec('x')\nreturn 1",
    "from concurrent.futures import ProcessPoolExecutor as P\nP()",
    "os.kill(pid, 9)",
    "os._exit(0)",
    "def unlink(p): Path(p).unlink()",
    "class Tidy:\n    def rmdir(self): self.folder.rmdir()",
    "erase = file.unlink\nerase()",
    "list(map(Path.unlink, files))",
    "game = psutil.Process(7)\ngame.kill()",
    "exec('import os; os.remove(p)')",
    "import posix\nposix.remove(p)",
    "os.\uff52emove(p)",
    "f'{os.remove(p)}'",
]
PASSED = [
    "# os.remove",
    "'os.remove(p)'",
    "while True:\n    break",
    "actors.remove(actor)",
    "os = ['linux']\nos.remove('linux')",
    "def remove(x): pass\nremove(1)",
    "def run(): pass\nrun()",
    "asyncio.run(main())",
    "platform.system()",
    "os.rename(a, b); open(p, 'w').write('x')",
    "import subprocess\nsubprocess.list2cmdline(['run'])",
    "class Node:\n    def unlink(self): pass\nNode().unlink()",
    "enemy.kill()",
    "if options.unlink: pass",
    "help(os.remove); isinstance(p, subprocess.Popen)",
    "def unlink(a, b): pass\nunlink(1, 2)",
    "a = b\nb = a\na.remove(1)",
    "def wait(process: subprocess.Popen) -> subprocess.Popen: pass",
    "print('exec(\"os.remove(p)\")')",
]


@pytest.mark.parametrize("code", REFUSED)
def test_refused(code):
    assert check_python(code, [], STANDARD_RULES)


@pytest.mark.parametrize("code", PASSED)
def test_passed(code):
    assert check_python(code, [], STANDARD_RULES) == []


def test_a_long_chain_of_aliases_is_followed():
    chain = "".join(f"a{n + 1} = a{n}\n" for n in range(3000))
    assert check_python(f"a0 = os\n{chain}a3000.remove(p)", [], STANDARD_RULES)


def test_a_blocked_run_names_the_line_and_the_way_on(host, tmp_path):
    victim = tmp_path / "victim"
    victim.touch()
    code = f"    print('ran')\n    from os import remove as r\n    r({str(victim)!r})"
    record = host.execute(code)
    assert (record["errorKind"], record["logs"]) == ("Blocked", [])
    assert record["error"].startswith("Blocked pattern detected: os.remove (snippet.py, line 3)")
    assert "safety_checks=false" in record["error"]
    assert host.agent.call("replay", index=0)["errorKind"] == "Blocked"
    assert victim.exists()
    assert host.execute(code, safetyChecks=False)["success"]
    assert not victim.exists()


def test_includes_are_checked_and_their_aliases_followed(host):
    root = host.project / ".code-exec" / "snippets"
    (root / "lib").mkdir()
    (root / "lib" / "tidy.py").write_text("import shutil\n\ndef wipe(p):\n    shutil.rmtree(p)")
    (root / "lib" / "names.py").write_text("import os as system")
    (root / "names.py").write_text("from os import remove as erase")
    assert "(lib/tidy.py, line 4)" in host.execute("1", include=["lib"])["error"]
    assert "(snippet.py, line 1)" in host.execute("erase('x')", include=["names.py"])["error"]
    assert host.execute("1", include=["names.py"])["success"]


def test_names_that_imports_bring_are_checked(host):
    assert host.execute("rmtree('nowhere')", imports=["shutil"])["errorKind"] == "Blocked"


def test_the_trees_of_past_snippets_do_not_pile_up():
    for number in range(50):
        check_python(f"names.remove('past {number}')", [], STANDARD_RULES)
    constants = (item.value for item in gc.get_objects() if type(item) is ast.Constant)
    assert sum(str(value).startswith("past ") for value in constants) < 10
