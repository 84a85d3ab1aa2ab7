"""Generated programs end as they do in plain Python, and their errors are in the right lines.

CODE_EXEC_EXAMPLES sets how many programs each test tries.
"""

import ast
import asyncio
import io
import json
import os
import re
import tempfile
import traceback
from contextlib import redirect_stdout
from pathlib import Path

import code_exec

from .isolation import isolated
from .programs import MARK, PRELUDE, Generator
from .support import drive, messages

SEEDS = range(int(os.environ.get("CODE_EXEC_EXAMPLES", "12")))
ABILITIES = [set(), {"return"}, {"await"}, {"return", "await"}]
# The tokenizer finds the first, the parser the next two, and the compiler the last.
MISTAKES = ["'open", "1 = 2", "n = = 1", "note(a=1, a=2)"]
NO_LIMITS = {"max_log_chars": 0, "max_log_line_chars": 0}


def plainly(code):
    """Run the code as a function's body. Return its value, the lines of its error, its output."""
    tree = ast.parse("async def main(): global n")
    *statements, last = compile(code, "plain", "exec", ast.PyCF_ONLY_AST).body
    if isinstance(last, ast.Expr):
        last = ast.copy_location(ast.Return(last.value), last)
    tree.body[0].body += *statements, last
    namespace = {"__name__": __name__}
    exec(compile(tree, "plain", "exec"), namespace)
    value = failure = None
    with redirect_stdout(io.StringIO()) as output:
        try:
            value = asyncio.run(namespace["main"]())
        except (KeyError, ZeroDivisionError) as error:
            frames = traceback.extract_tb(error.__traceback__)
            failure = type(error).__name__, [f.lineno for f in frames if f.filename == "plain"]
    return value if value is None else json.dumps(value), failure, output.getvalue().splitlines()


def outcome(response, file="snippet.py"):
    failure = None
    if error := response["error"]:
        lines = re.findall(rf'File "{re.escape(file)}", line (\d+)', error.split("\nCaused by")[0])
        failure = re.match(r"\w+", error)[0], [*map(int, lines)]
    return response["value"], failure, messages(response)


def line_of_mark(code):
    return code.partition(MARK)[0].count("\n") + 1


@isolated(threads=["main"])
def test_a_snippet_ends_as_it_does_in_plain_python():
    endings = set()
    for seed in SEEDS:
        generator = Generator(seed)
        code = "\n".join(generator.program(ABILITIES[seed % 4]))
        for planted in ("pass", "1 / 0"):
            clean = code.replace(MARK, planted)
            expected = _, failure, _ = plainly(clean)
            # With a parameter the whole snippet is rewritten, and else only its last statement.
            parameters = generator.chance.choice([{}, {"unused": 1}])
            run = code_exec.start(generator.as_pasted(clean), parameters=parameters, **NO_LIMITS)
            response = drive(run) if seed % 3 else run.finish()
            assert outcome(response) == expected, (seed, planted, response["error"], expected[:2])
            endings.add(failure and failure[0])
            if failure and failure[0] == "ZeroDivisionError":
                assert failure[1][-1] == line_of_mark(code)
    assert endings == {None, "KeyError", "ZeroDivisionError"}


def test_a_handler_that_leaves_its_loop_calls_off_a_return():
    code = f"{PRELUDE}for _ in 'a':\n try:\n  with Door(True): return 1\n except KeyError: break\n2"
    assert code_exec.run(code)["value"] == "2"


@isolated(threads=["main"])
def test_an_include_ends_as_it_does_in_plain_python():
    with tempfile.TemporaryDirectory(suffix=" 关卡 [1]") as root:
        (helper := Path(root, "lib [a-z]", "helper.py")).parent.mkdir()
        name = helper.relative_to(root).as_posix()
        ways = (name, "n"), (helper.parent.name, "import helper\nhelper.n")
        for seed in SEEDS:
            generator = Generator(seed)
            code = generator.program(set())[0].replace(MARK, "1 / 0" if seed % 3 else "pass")
            helper.write_bytes(generator.as_pasted(code).encode())
            include, snippet = ways[seed % 2]
            response = code_exec.run(snippet, [include], root, **NO_LIMITS)
            assert outcome(response, name) == plainly(f"{code}\nn"), (seed, response["error"])


@isolated(threads=["main"])
def test_a_mistake_that_does_not_compile_is_reported_in_its_line():
    with tempfile.TemporaryDirectory() as root:
        for seed in SEEDS:
            generator = Generator(seed)
            is_included = seed % 5 == 0
            code = "\n".join(generator.program(set() if is_included else ABILITIES[seed % 4]))
            pasted = generator.as_pasted(code.replace(MARK, generator.chance.choice(MISTAKES)))
            Path(root, "helper.py").write_bytes(pasted.encode())
            request = ("1", ["helper.py"], root) if is_included else (pasted,)
            response = code_exec.run(*request)
            place = "helper.py" if is_included else "snippet.py", line_of_mark(code)
            assert [(d["file"], d["line"]) for d in response["diagnostics"]] == [place], seed
            assert (response["errorKind"], response["logs"]) == ("Compile", [])


@isolated(threads=["main"])
def test_a_mistyped_program_is_answered_in_the_authors_terms():
    for seed in SEEDS:
        generator = Generator(seed)
        code = "\n".join(generator.program(ABILITIES[seed % 4])).replace(MARK, "pass")
        response = code_exec.run(generator.as_pasted(generator.mistyped(code)), timeout_ms=200)
        error = response["error"] or 'File "snippet.py"'
        assert not re.search("code_exec|<result>|<returning", error), (seed, error)
        assert 'File "snippet.py"' in error or response["errorKind"] == "Timeout", (seed, error)
