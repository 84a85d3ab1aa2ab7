"""The golden cases, through `run_json`, on every interpreter."""

import json
from subprocess import DEVNULL, PIPE

import pytest

from tests import golden

from . import interpreters

SERVER = """
import sys, code_exec
for line in sys.stdin:
    print(code_exec.run_json(line), flush=True)
"""


@pytest.fixture(scope="module", params=interpreters.NAMES)
def host(request):
    name = request.param
    process = interpreters.launch(name, "-c", SERVER, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    with interpreters.require(process, name):
        yield name, process
        process.kill()


@pytest.mark.parametrize("case", golden.cases("python"), ids=str)
def test_golden(case, host, tmp_path):
    name, process = host
    root = tmp_path / "关卡 一"
    root.mkdir()

    def execute(request):
        request = {"includeRoot": interpreters.path(name, root), **request}
        process.stdin.write(json.dumps(request).encode() + b"\n")
        process.stdin.flush()
        return json.loads(process.stdout.readline())

    case.check(execute, root)
