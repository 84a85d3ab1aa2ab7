"""The examples in the library's pages run, and give what the pages say."""

import re
import time
import types

import pytest

import code_exec
from tests.manual import example

from .support import messages


def as_host(block, **names):
    exec(block, names := {"code_exec": code_exec, **names})
    return names


def test_the_first_run():
    block = example("library.md", "hello")
    names = as_host(block)
    claims = re.findall(r"(?m)^(response\[.*\])  # (.*)", block)
    assert [repr(eval(expression, names)) for expression, _ in claims] == [c for _, c in claims]
    assert len(claims) == 2


def test_an_error_with_its_cause(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/layers.py").write_text(
        "LAYERS = {}\n\ndef find(name):\n    try:\n        return LAYERS[name]\n"
        '    except KeyError as error:\n        raise ValueError("no such layer") from error'
    )
    response = code_exec.run('import layers\nlayers.find("Props")', ["lib"], tmp_path)
    assert response["error"] + "\n" == example("library.md", "no such layer")


def test_driving_a_run_from_a_tick():
    shown = []
    block = example("library.md", "def tick")
    tick = as_host(block, code="await next_frame()\n42", show=shown.append)["tick"]
    tick()
    assert not shown
    tick()
    assert shown[0]["value"] == "42"


def test_compiling_on_another_thread(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/size.py").write_text("N = 42")
    code = "import size\nawait next_frame()\nprint(size.N)"
    names = as_host(example("library.md", "parse_request"), code=code, root=tmp_path)
    assert messages(names["run"].finish()) == ["42"]
    assert names["logs"].since(0)[1] == 1


def test_shielding():
    """The page's `send` is not torn by a stop that comes in the middle of it."""
    sent = []

    def write(message):
        run.stop()
        time.sleep(1.3)
        sent.append(message)

    send = as_host(example("guards.md", "shielded"), link=types.SimpleNamespace(write=write))[
        "send"
    ]
    run = code_exec.start("send('whole')\nsend('never')", parameters={"send": send})
    assert (run.finish()["errorKind"], sent) == ("Cancelled", ["whole"])


@pytest.mark.parametrize(("parameters", "step"), [({}, 200), ({"spacing": 50}, 50)])
def test_the_first_snippet(parameters, step):
    response = code_exec.run(example("snippets.md", "spacing: float"), parameters=parameters)
    assert response["value"] == f"[[0, 0], [{step}, 0], [{2 * step}, 0]]"
    assert messages(response) == ["3 points"]


def test_the_hints():
    mistakes = ("sqrt(2)", ["math", "cmath"]), ("[].apend(1)", []), ("Path()", [])
    errors = [code_exec.run(code, imports=imports)["error"] for code, imports in mistakes]
    hints = example("snippets.md", "Did you mean").splitlines()
    assert [error.splitlines()[0] for error in errors] == hints


def test_a_snippet_that_gives_frames_back():
    built, shown = [], []
    names = {"actors": "ab", "rebuild": built.append, "next_frame": code_exec.next_frame}
    names["progress"] = lambda *news: shown.append(news)
    run = code_exec.start(example("snippets.md", "rebuild(actor)"), parameters=names)
    assert [run.step() for _ in range(3)] == [False, False, True]
    assert (run.response["success"], built, shown) == (True, ["a", "b"], [(1, 2), (2, 2)])
