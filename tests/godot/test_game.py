import anyio
import mcp
import pytest

from tests.support import CODE_EXEC, wait_for

PLAYER = """extends CharacterBody2D
var has_won := false
func _physics_process(_delta):
\tvelocity.x = 600 * Input.get_axis("ui_left", "ui_right")
\tmove_and_slide()
func win(_body):
\thas_won = true
"""
BOMB = """extends Node3D
var armed
func _ready(): push_error("from the game")
func _process(_delta):
\tif armed: armed.boom()
"""
ARM = 'get_tree().create_timer(1).timeout.connect(scene.set.bind("armed", scene))'
BUILD = """
await open_scene("res://levels/flag.tscn", "Node2D")
var file = FileAccess.open("res://levels/player.gd", FileAccess.WRITE)
file.store_string(player_source)
file.close()

func place(body: Node2D, name: String, x: float) -> Node2D:
    var collision := CollisionShape2D.new()
    collision.shape = CircleShape2D.new()
    body.add_child(collision)
    body.name = name
    body.position.x = x
    scene.add_child(body)
    return body

var player = place(CharacterBody2D.new(), "Player", 0)
player.set_script(load("res://levels/player.gd"))
place(Area2D.new(), "Flag", 200).body_entered.connect(Callable(player, "win"))
"""
WALK = """
var had_won = $Player.has_won
while not $Player.has_won:
    await press("ui_right", 5)
[had_won, $Player.position.x > 150]
"""


@pytest.fixture
def game(editor):
    editor.run("await play()")
    yield lambda code, **fields: editor.execute(code, game=True, **fields)
    editor.run("stop_play()")


def test_an_agent_builds_a_level_and_walks_to_the_flag_over_mcp(editor, home):
    server = mcp.StdioServerParameters(
        command=CODE_EXEC, args=["mcp"], cwd=editor.project, env={"CODE_EXEC_HOME": str(home)}
    )

    async def session():
        async with mcp.Client(server) as client:

            async def execute(code, **arguments):
                reply = await client.call_tool("execute_code", {"code": code, **arguments})
                assert reply.structured_content["success"], reply.structured_content
                return reply.structured_content["data"].get("result")

            await execute(BUILD, parameters={"player_source": PLAYER})
            await execute('await play("res://levels/flag.tscn")')
            try:
                assert await execute(WALK, game=True) == [False, True]
            finally:
                await execute("stop_play()")

    anyio.run(session)


def test_without_a_game_the_answer_says_how_to_start_one(editor):
    record = editor.execute("1", game=True)
    assert (record["errorKind"], "play(" in record["error"]) == ("NotAvailable", True)
    assert "--game" in editor.execute('await press("ui_left")')["error"]
    assert "headless" in editor.execute("await screenshot()")["error"]


def test_the_game_outlives_errors_loops_and_stops(editor, game):
    record = game("print('pre')\nvar n = null\nn.get_name()")
    assert (record["errorKind"], record["logs"][0]["message"]) == ("Runtime", "pre")
    assert "line 3" in record["error"]
    assert game("var x: int = 'a'")["errorKind"] == "Compile"
    assert game("while true: pass", timeoutMs=1000)["errorKind"] == "Timeout"
    assert "no input action 'jump'" in game("await press('jump')")["error"]
    running = editor.agent.request("execute", code="print('in')\nwhile true: pass", game=True)
    index = wait_for(lambda: editor.agent.status()["running"])["index"]
    wait_for(lambda: editor.agent.call("get", index=index)["logs"])
    editor.agent.call("stop")
    assert running.result(30)["errorKind"] == "Cancelled"
    record = game("[Engine.is_editor_hint(), scene.get_class()]")
    assert (record["result"], record["changes"]) == ([False, "Node3D"], None)
    assert game("scene.get_class()", language="python")["result"] == "Node3D"

    assert editor.agent.call("info")["playing"]
    record = editor.run("scene.position.x = 1")
    assert "The game is playing" in record["notes"][0]
    assert record["changes"]["undoable"]

    record = game("get_tree().quit()\nawait scene.renamed", safetyChecks=False)
    assert "game ended" in record["error"]


def test_a_game_halted_in_the_debugger_answers_with_the_reason(editor):
    (editor.project / "bomb.gd").write_text(BOMB)
    editor.run('scene.set_script(load("res://bomb.gd"))\nawait play()')
    try:
        assert any("from the game" in error for error in editor.agent.call("info")["errors"])
        editor.run(ARM, game=True)
        wait_for(lambda: any("boom" in error for error in editor.agent.call("info")["errors"]))
        record = wait_for(lambda: (r := editor.execute("1", game=True))["error"] and r)
        assert record["errorKind"] == "NotAvailable"
        assert "halted in the debugger" in record["error"]
        assert "boom" in record["error"]
    finally:
        editor.run("stop_play()")


def test_a_run_leaves_ignore_error_breaks_as_the_designer_set_it(editor):
    toggle = """var base = EditorInterface.get_base_control()
var panel = base.find_children("*", "ScriptEditorDebugger", true, false)[0]
for button in panel.find_children("*", "Button", true, false):
\tif button.tooltip_text == "Ignore Error Breaks": button.pressed.emit()"""
    (editor.project / "squib.gd").write_text(BOMB.replace("boom", "pop"))
    editor.run('scene.set_script(load("res://squib.gd"))\nawait play()')
    editor.by_hand(toggle)
    try:
        editor.run(ARM, game=True)
        wait_for(lambda: any("pop" in error for error in editor.agent.call("info")["errors"]))
        editor.run("scene.armed = null", game=True)
    finally:
        editor.by_hand(toggle)
        editor.run("stop_play()")


def test_play_says_so_when_the_game_halts_as_it_starts(editor):
    (editor.project / "dud.gd").write_text("extends Node3D\nfunc _ready(): get_parent().fizzle()")
    record = editor.execute('scene.set_script(load("res://dud.gd"))\nawait play()')
    editor.run("stop_play()")
    assert "fizzle" in record["error"]


def test_the_projects_main_scene_takes_snippets_when_the_designer_plays_it(editor):
    editor.by_hand("""ProjectSettings.set_setting("application/run/main_scene", "res://main.tscn")
EditorInterface.play_main_scene()""")
    try:
        assert wait_for(lambda: editor.execute("scene.name", game=True)["result"]) == "Main"
    finally:
        editor.run("stop_play()")
