"""The MCP server, through the official SDK's client."""

import base64
import json
import re
import subprocess
import sys

import pytest

from tests.agent import connect_agent
from tests.service.helpers import count_runs, states
from tests.support import CODE_EXEC, wait_for


@pytest.fixture
def agent():
    with connect_agent() as agent:
        yield agent


def test_three_tools_with_their_hints(agent):
    tools = {tool.name: tool for tool in agent.portal.call(agent.client.list_tools).tools}
    hints = {
        name: (t.annotations.read_only_hint, t.annotations.destructive_hint)
        for name, t in tools.items()
    }
    assert hints == {
        "execute_code": (False, True),
        "editor_info": (True, False),
        "lookup_api": (True, False),
    }
    assert "`purpose`" in tools["execute_code"].description
    assert "typed top-level constants" in tools["execute_code"].description


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_run_has_the_clients_name_as_its_author(host, mode):
    with connect_agent(mode=mode) as agent:
        result = agent.start(
            code="print('바위🌲')\n{'id': 2**63 + 1, 'none': []}", purpose="Ids"
        ).result()
    assert result.structured_content == {
        "success": True,
        "message": "Code executed successfully.",
        "data": {
            "index": 0,
            "logs": [{"level": "info", "message": "바위🌲"}],
            "result": {"id": 2**63 + 1, "none": []},
            "compiler": "python",
        },
    }
    assert json.loads(result.content[0].text) == result.structured_content
    assert not result.is_error
    record = host.agent.call("get", index=0)
    assert (record["author"], record["purpose"]) == ("test-agent", "Ids")


def test_results_and_failures_keep_their_shapes(host, agent):
    for code, result in {"[]": [], "0": 0, "''": "", "False": False}.items():
        assert agent.call(code=code)["data"]["result"] == result
    assert "result" not in agent.call(code="x = 1")["data"]

    reply = agent.call(code="x = 1\nif x")
    assert (reply["success"], reply["message"]) == (False, "Compilation failed")
    assert reply["data"]["errors"][0].startswith("Line 2: ")

    result = agent.start(code="def f():\n    raise ValueError('a: b\\nc')\nf()").result()
    reply = result.structured_content
    assert result.is_error
    assert (reply["message"], reply["data"]["exceptionType"]) == (
        "Runtime error: a: b\nc",
        "ValueError",
    )
    assert 'File "snippet.py", line 2, in f' in reply["data"]["stackTrace"]

    reply = agent.call(code="while True: pass", timeout_ms=50)
    assert reply["message"].startswith("Timeout")
    assert "line 1" in reply["data"]["stackTrace"]

    reply = agent.call(code="from os import remove as r; r('x')")
    assert reply["message"].startswith("Blocked pattern detected: os.remove")
    assert "safety_checks=false" in reply["message"]

    reply = agent.call(code="print('\\x1b[1mhi\\x00\\ud800')\n{'a': float('nan')}")
    assert reply["data"]["result"]["a"].lower() == "nan"
    assert agent.call(code="for n in range(200_000): print(n)\nlist(range(10**6))")["data"][
        "truncated"
    ] == ["value", "logs"]


def test_history_replay_undo_and_clear(toy, agent):
    assert agent.call(action="get_history")["message"] == "No execution history."
    changes = agent.call(code=f"editor.actors['a'] = 1\n'{'x' * 600}'")["data"]["changes"]
    actor = {"path": "a", "type": "Actor", "file": "level.json"}
    assert changes == {"added": [actor], "undoable": True}
    assert agent.call(action="undo")["message"] == "Undid run 0."
    assert agent.call(action="replay", index=0)["data"]["index"] == 1
    assert (
        agent.call(action="replay", index=7)["message"] == "Invalid history index. Valid range: 0-1"
    )

    reply = agent.call(action="get_history", limit=0)
    assert reply["message"] == "Returning 1 of 2 history entries."
    first, second = agent.call(action="get_history", limit=999)["data"]["entries"]
    assert (first["index"], first["undone"], second["index"]) == (0, True, 1)
    assert (len(first["codePreview"]), len(first["resultPreview"])) == (503, 203)
    assert (first["success"], first["safetyChecksEnabled"], first["compiler"]) == (
        True,
        True,
        "python",
    )
    assert first["elapsedMs"] == round(first["elapsedMs"], 1)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", first["timestamp"])

    assert agent.call(action="clear_history")["message"] == "Cleared 2 history entries."
    assert not agent.call(action="get_run", index=0)["success"]


def test_loose_arguments_are_taken_and_unclear_ones_named(host, agent):
    (host.project / ".code-exec" / "snippets" / "a.py").write_text("a = 1")
    loose = {
        "safety_checks": "False",
        "timeout_ms": "2000",
        "parameters": '{"b": 2}',
        "index": None,
    }
    for include in ('["a.py"]', "a.py"):
        reply = agent.call(code="os.remove and a + b", include=include, compiler="codedom", **loose)
        assert (reply["data"]["result"], reply["data"]["compiler"]) == (3, "python")
    assert agent.call(action=" Replay ", index="0", limit="", code=None)["success"]
    for name, value in [
        ("safety_checks", "maybe"),
        ("index", "1.5"),
        ("index", True),
        ("action", "set_mode"),
        ("include", [1]),
        ("timeoutMs", 5),
        ("approve", True),
    ]:
        reply = agent.call(code="1", **{name: value})
        assert not reply["success"]
        assert name in reply["message"]
    assert len(states(host.agent)) == 3


def test_a_screenshot_is_an_image_and_progress_is_progress(toy, agent, gate):
    heard = []

    async def on_progress(*report):
        heard.append(report)

    code = f"progress(1, 2, 'rocks')\n{gate.code('await next_frame()')}await screenshot()"
    call = agent.start(code=code, progress_callback=on_progress)
    wait_for(lambda: heard == [(1, 2, "rocks")])
    gate.open()
    _, image = call.result().content
    assert image.mime_type == "image/png"
    assert base64.b64decode(image.data).startswith(b"\x89PNG")


def test_cancelling_and_stop_end_a_run(host, agent):
    call = agent.start(code="while True: pass")
    wait_for(lambda: states(host.agent) == ["running"])
    call.cancel()
    assert host.agent.call("get", index=0, waitMs=20_000)["errorKind"] == "Cancelled"
    call = agent.start(code="while True: pass")
    wait_for(lambda: states(host.agent) == ["done", "running"])
    assert agent.call(action="stop")["data"] == {"index": 1}
    assert call.result().structured_content["data"]["errorKind"] == "Cancelled"


def test_a_client_that_leaves_does_not_stop_its_run(host, gate):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "leaver", "version": "1"}
    call = {"name": "execute_code", "arguments": {"code": gate.code() + "42"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([CODE_EXEC, "mcp"], cwd=host.project, text=True, **pipes) as server:
        server.stdin.writelines(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in messages)
        server.stdin.flush()
        gate.wait_entered()
    gate.open()
    assert host.agent.call("get", index=0, waitMs=20_000)["result"] == 42


def test_a_long_run_is_handed_over_to_get_run(host, gate, tmp_path):
    impatient = (
        "from code_exec_cli.tools import mcp_server, toolbox\n"
        "toolbox.PATIENCE_SECONDS = 2\n"
        "mcp_server.serve_stdio(None)"
    )
    with connect_agent(command=(sys.executable, "-c", impatient)) as agent:
        code = f"{count_runs(tmp_path / 'marks')}print('half')\n{gate.code()}42"
        result = agent.start(code=code).result()
        reply = result.structured_content
        assert reply["message"] == "Run 0 has not finished. Do not send it again; call get_run."
        assert (reply["success"], reply["data"]["state"], result.is_error) == (
            False,
            "running",
            False,
        )
        assert agent.call(action="get_run", index=0)["data"]["logs"][0]["message"] == "half"
        gate.open()
        for index in (0, None):
            assert (
                agent.call(action="get_run", index=index, timeout_ms=2000)["data"]["result"] == 42
            )
    assert (tmp_path / "marks").read_text() == "x"


def test_the_server_finds_an_editor_that_starts_or_restarts_and_keeps_to_it(
    agent, start_host, project, tmp_path
):
    assert "No editor is running" in agent.call(code="1")["message"]
    first = start_host()
    assert agent.call(code="'old'")["success"]
    first.kill()
    (tmp_path / "Other").mkdir()
    other = start_host(tmp_path / "Other")
    assert str(project) in agent.call(code="1")["message"]
    second = start_host()
    assert agent.call(code="os.getpid()")["data"]["result"] == second.process.pid
    assert "before this editor started" in agent.call(action="replay", index=0)["message"]
    assert agent.call(action="get_run", index=0)["data"]["code"] == "'old'"
    assert agent.call(code="1", editor="Other")["success"]
    assert agent.call(code="os.getpid()")["data"]["result"] == other.process.pid


def test_the_agent_hears_that_the_editor_died_and_nothing_is_sent_again(start_host, agent, gate):
    host = start_host()
    call = agent.start(code=gate.code())
    gate.wait_entered()
    host.kill()
    assert "exited during this run" in call.result(30).structured_content["message"]
    start_host()
    (entry,) = agent.call(action="get_history")["data"]["entries"]
    assert (entry["state"], entry["author"]) == ("interrupted", "test-agent")


def test_editor_info_tells_of_a_dialog(toy, agent, gate):
    toy.execute(gate.stall())
    gate.wait_entered()
    wait_for(lambda: "stalled for" in json.dumps(agent.call("editor_info")))


@pytest.mark.parametrize("code_page", ["cp936", "cp1252"])
def test_a_windows_code_page_loses_nothing(host, code_page):
    command = "env", f"PYTHONIOENCODING={code_page}", CODE_EXEC, "mcp"
    with connect_agent(host.project, command) as agent:
        data = agent.call(code='print("바위🌲")\n"关卡🌲"')["data"]
    assert (data["logs"][0]["message"], data["result"]) == ("바위🌲", "关卡🌲")


def test_the_designers_pause_and_reason_come_back(host, agent):
    designer = host.designer()
    designer.call("setMode", mode="paused")
    assert "paused agents" in agent.call(code="1")["message"]
    designer.call("setMode", mode="ask")
    call = agent.start(code="1")
    (request_id,) = wait_for(lambda: designer.call("status")["waiting"])
    designer.call("reject", id=request_id, reason="Leave the bridge.")
    assert "Leave the bridge." in call.result().structured_content["message"]


def test_editor_info_and_lookup(toy, agent):
    (toy.project / ".code-exec" / "snippets" / "grid.py").write_text('"""Snap things."""')
    toy.execute("editor.selection = ['Rock']; editor.errors = ['Missing mesh']")
    info = agent.call("editor_info")["data"]
    assert [editor["project"] for editor in info["editors"]] == [str(toy.project)]
    assert (info["engineVersion"], info["languages"], info["level"]) == ("1.0", ["python"], "Start")
    assert (info["playing"], info["activity"], info["errors"]) == (False, "Idle.", ["Missing mesh"])
    assert info["selection"][0]["path"] == "Rock"
    assert info["includes"] == [{"path": "grid.py", "doc": "Snap things."}]
    (entry,) = agent.call("lookup_api", query="json.loads", limit="1")["data"]["entries"]
    assert entry["signature"].startswith("loads(s")

    toy.agent.request("execute", code="sum(range(10**12))")
    wait_for(lambda: toy.agent.status()["activity"]["state"] == "blocked")
    assert "alive but blocked" in agent.call("editor_info")["message"]
    toy.kill()


def test_stray_output_cannot_corrupt_the_stream(host, agent):
    code = "os.write(1, b'raw\\n')\nsys.__stdout__.write('{')\nsubprocess.run(['echo', 'child'])\n1"
    assert agent.call(code=code, safety_checks=False)["data"]["result"] == 1
    assert agent.call(code="2")["data"]["result"] == 2


def test_replay_heeds_what_it_is_given(toy, agent):
    agent.call(
        code="editor.actors[name] = 1\nos.remove", parameters={"name": "a"}, safety_checks=False
    )
    assert agent.call(action="replay", index=0, parameters={"name": "b"}, rollback=True)["success"]
    assert agent.call(action="replay", index=1, rollback=False, code="")["success"]
    assert toy.execute("editor.actors")["result"] == {"a": 1}
    assert "Blocked" in agent.call(action="replay", index=0, safety_checks=True)["message"]
    assert "takes no code" in agent.call(action="replay", index=0, code="1")["message"]


def test_get_run_without_an_index_is_the_last_that_became_a_run(host, agent):
    agent.call(code="42")
    assert not agent.call(code="1", include=["gone.py"])["success"]
    assert agent.call(action="get_run")["data"]["result"] == 42
    agent.call(action="clear_history")
    assert "Invalid history index" in agent.call(action="get_run")["message"]


def test_progress_keeps_growing_when_its_count_starts_again(host, agent, gate):
    heard = []

    async def on_progress(*report):
        heard.append(report)
        gate.open()

    code = f"progress(9, 10, 'scan')\n{gate.code()}progress(1, 3, 'apply')"
    agent.start(code=code, progress_callback=on_progress).result()
    wait_for(lambda: heard == [(9, 10, "scan"), (10, 12, "apply")])
