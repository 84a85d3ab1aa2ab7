"""However a write is spelt, it is heard before it happens: so it is reported, and taken back."""

import itertools

import pytest

from code_exec_service.files.versions import LARGE_BYTES

TOOL = """@tool
class_name HeardCard
extends Node3D
var depth := 0.0:
\tset(value): position.z = value
func front(): position.z += 1
static func of(node) -> HeardCard: return node
func shift(steps: Array[int]): position.z += steps.size()
static func tint(path): load(path).roughness = 0.25
"""
MATERIAL = """[gd_resource type="StandardMaterial3D" format=3]

[resource]
metadata/items = [1]
metadata/table = {"a": [1]}
"""
THEME = """[gd_resource type="Theme" format=3]

[sub_resource type="StyleBoxFlat" id="box"]

[resource]
Panel/styles/panel = SubResource("box")
"""
STATE = (
    "var m = load(path)\n"
    "var_to_str([m.roughness, m.albedo_color, m.get_meta('items'), m.get_meta('table')])"
)
_numbers = itertools.count()


def gdscript(*codes):
    return [("gdscript", code) for code in codes]


def python(*codes):
    return [("python", code) for code in codes]


@pytest.fixture
def new_file(editor):
    """Makes a file that no scene uses, and keeps it loaded, as an open inspector would."""

    def make(suffix, text):
        path = f"res://heard_{next(_numbers)}{suffix}"
        (editor.project / path.removeprefix("res://")).write_text(text)
        editor.run(f"Engine.set_meta('kept', load('{path}'))")
        return path

    return make


@pytest.fixture
def card(editor):
    if not (editor.project / "heard_card.gd").exists():
        (editor.project / "heard_card.gd").write_text(TOOL)
    editor.run("var card = HeardCard.new()\ncard.name = 'Card'\nscene.add_child(card)")


def check_rolled_back(editor, language, code, path, state):
    parameters = {"path": path}
    before = editor.value(state, parameters=parameters)
    code = code.replace("PATH", repr(path))
    changes = editor.run(code, language=language, parameters=parameters, rollback=True)["changes"]
    assert {change["file"] for change in changes["changed"]} == {path.removeprefix("res://")}
    assert editor.value(state, parameters=parameters) == before


@pytest.mark.parametrize(
    ("language", "code"),
    gdscript(
        "load(path).roughness = 0.25",
        "load(path).albedo_color.r = 0.25",
        "load(path).set_roughness(0.25)",
        "var m: StandardMaterial3D = load(path)\nm.roughness *= 0.25",
        "var m = load(path)\nm['roughness'] = 0.25",
        "var m = load(path)\nm.set('roughness', 0.25)",
        "var m = load(path)\nm.call('set_' + 'roughness', 0.25)",
        "var m = load(path)\nm.callv('set_roughness', [0.25])",
        "var m = load(path)\nm.set_deferred('roughness', 0.25)\nawait next_frame()",
        "var f = load(path).set_roughness.bind(0.25)\nf.call()",
        "Callable(load(path), 'set_roughness').callv([0.25])",
        "[0.25].map(load(path).set_roughness)",
        "var all = [load(path)]\nall[0].albedo_color.r = 0.25",
        "var all = [load(path)]\nall[randi() % 1].roughness = 0.25",
        "var all = {m = load(path)}\nall.m.roughness = 0.25",
        "for m in [load(path)]: (m as BaseMaterial3D).roughness = 0.25",
        "const M = preload(PATH)\nM.set_roughness(0.25)",
        "var items = load(path).get_meta('items')\nitems.append(2)",
        "var items = preload(PATH).get_meta('items')\nitems[0] = 2",
        "var table = ResourceLoader.load(path).get_meta('table')\ntable.a[0] += 1",
        "load(path).get_meta('table').a.clear()",
        "class A:\n\tvar m\n\tfunc go(): m.roughness = 0.25\nvar a = A.new()\n"
        "a.m = load(path)\na.go()",
        "static func go(m): m.roughness = 0.25\ngo(load(path))",
        "var m = load(path)\nfor i in 3:\n\tm.roughness = 1 - i * 0.25\n\tawait next_frame()",
        "func late():\n\tawait next_frame()\n\treturn 0.25\nvar m = load(path)\n"
        "m.roughness = await late()",
        "scene.create_tween().tween_property(load(path), 'roughness', 0.25, 60)",
        "ClassDB.class_set_property(load(path), 'roughness', 0.25)",
        "var history = EditorInterface.get_editor_undo_redo()\nhistory.create_action('A')\n"
        "history.add_do_property(load(path), 'roughness', 0.25)\nhistory.commit_action()",
        "var e = Expression.new()\ne.parse('set_roughness(0.25)')\ne.execute([], load(path))",
        "var t = Thread.new()\nvar m = load(path)\n"
        "t.start(func(): m.roughness = 0.25)\nt.wait_to_finish()",
        "HeardCard.tint(path)",
    )
    + python(
        "load(path).roughness = 0.25",
        "load(path).albedo_color.r = 0.25",
        "load(path).set_roughness(0.25)",
        "load(path).call('set_roughness', 0.25)",
        "load(path).set_roughness.bind(0.25).call()",
        "load(path).set_deferred('roughness', 0.25)\nawait next_frame()",
        "m = load(path)\nawait next_frame()\nm.set('roughness', 0.25)",
        "HeardCard.tint(path)",
    ),
)
def test_an_edit_to_a_resource_that_no_scene_uses(editor, card, new_file, language, code):
    check_rolled_back(editor, language, code, new_file(".tres", MATERIAL), STATE)


@pytest.mark.parametrize("language", ["gdscript", "python"])
def test_an_edit_to_a_themes_stylebox(editor, new_file, language):
    width = "load(path).get_stylebox('panel', 'Panel').border_width_left"
    check_rolled_back(editor, language, f"{width} = 3", new_file(".tres", THEME), width)


@pytest.mark.parametrize("language", ["gdscript", "python"])
def test_an_edit_to_a_scripts_source(editor, new_file, language):
    path, source = new_file(".gd", "extends Node\n"), "load(path).source_code"
    check_rolled_back(editor, language, f"{source} += 'var a'", path, source)


@pytest.mark.parametrize(
    ("language", "code"),
    gdscript("ROOT.position.x = 1", "var root = ROOT\nroot.propagate_call('hide')")
    + python("ROOT.position.x = 1", "ROOT.hide()"),
)
def test_an_edit_in_another_tab(editor, language, code):
    path = editor.value("scene.scene_file_path")
    editor.run(f"await open_scene('res://heard_{next(_numbers)}.tscn', 'Node')")
    root = "EditorInterface.get_open_scene_roots()[EditorInterface.get_open_scenes().%s(path)]"
    code = code.replace("ROOT", root % ("index" if language == "python" else "find"))
    state = f"[{root % 'find'}.position, {root % 'find'}.visible]"
    check_rolled_back(editor, language, code, path, state)


@pytest.mark.parametrize(
    ("language", "code"),
    gdscript(
        "$Card.front()",
        "var card = $Card\ncard.front()",
        "scene.get_children().front().front()",
        "$Card.depth = 2",
        "var cards = [Node3D.new(), $Card]\nfor c in cards: c.set('depth', 2)\ncards[0].free()",
        "scene.propagate_call('front')",
        "scene.renamed.connect($Card.front, CONNECT_ONE_SHOT)\nscene.renamed.emit()",
    )
    + python("scene.get_node('Card').front()", "scene.get_node('Card').depth = 2"),
)
def test_a_tool_scripts_write_that_looks_like_a_read(editor, card, language, code):
    path = editor.value("scene.scene_file_path")
    check_rolled_back(editor, language, code, path, "$Card.position")


@pytest.mark.parametrize(
    ("language", "code"),
    gdscript(
        "FileAccess.open(path, FileAccess.WRITE).get_as_text()",
        "var file := FileAccess.open(path + '', FileAccess.READ_WRITE)\nfile.store_string('new')",
        "var Files = FileAccess\nFiles.open_compressed(path, FileAccess.WRITE).store_8(1)",
        "DirAccess.copy_absolute('res://project.godot', path)",
        "DirAccess.rename_absolute(path, path + '.moved')",
        "DirAccess.open(path.get_base_dir()).rename(path.get_file(), 'moved')",
        "DirAccess.open(path.get_base_dir()).remove(path.get_file())",
        "Image.create(1, 1, false, Image.FORMAT_L8).save_png(path)",
        "ConfigFile.new().call('save', path)",
        "var config := ConfigFile.new()\nconfig.save.bind(path).call()",
        "ResourceSaver.save(Resource.new(), path)",
        "var zip := ZIPPacker.new()\nzip.open(path)\nzip.close()",
    )
    + python(
        "file = FileAccess.open(path, FileAccess.WRITE)\nfile.store_string('new')",
        "DirAccess.rename_absolute(path, path + '.moved')",
        "ConfigFile().save(path)",
        "ResourceSaver.save(Resource(), path)",
    ),
)
class TestAFileOutsideTheProject:
    def test_it_is_reported_and_restored(self, editor, tmp_path, language, code):
        (file := tmp_path / "notes.tres").write_text("old")
        fields = {"language": language, "parameters": {"path": file.as_posix()}}
        (change,) = editor.run(code, safetyChecks=False, **fields)["changes"]["files"]
        assert file.as_posix() in (change["path"], change.get("from"))
        editor.agent.call("undo")
        assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {file.name: "old"}

    def test_it_is_not_lost_if_it_is_too_large_to_keep(self, editor, tmp_path, language, code):
        with (file := tmp_path / "large.tres").open("wb") as large:
            large.truncate(LARGE_BYTES + 1)
        fields = {"language": language, "parameters": {"path": file.as_posix()}}
        record = editor.execute(f"print('before')\n{code}\nprint('after')", **fields)
        if "rename" in code:  # it can be moved back
            editor.agent.call("undo")
        else:
            assert record["errorKind"] == "Blocked", record["error"]
            assert "line 2" in record["error"] or "line 3" in record["error"]
            assert "after" not in [entry["message"] for entry in record["logs"]]
        assert file.stat().st_size == LARGE_BYTES + 1


@pytest.mark.parametrize("path", ["user://heard.txt", "heard.txt", "res://addons/../heard_too.txt"])
def test_a_file_that_is_left_open_is_complete_when_the_run_ends(editor, path):
    code = (
        "var f = FileAccess.open(path, FileAccess.WRITE)\nf.store_string('a')\n"
        "Engine.set_meta('f', f)"
    )
    (change,) = editor.run(code, parameters={"path": path})["changes"]["files"]
    assert (editor.project / change["path"]).read_text() == "a"
    assert change.get("heard", True)
    editor.agent.call("undo")
    assert not (editor.project / change["path"]).exists()


def test_each_pass_of_a_loop_has_its_file_kept(editor, tmp_path):
    files = [tmp_path / name for name in "abc"]
    for file in files:
        file.write_text("old")
    code = "var config := ConfigFile.new()\nfor path in paths: config.save(path)"
    editor.run(code, parameters={"paths": [*map(str, files)]}, rollback=True)
    assert [file.read_text() for file in files] == ["old"] * 3


def test_an_edit_after_a_save_is_told_from_the_saved_one(editor, new_file):
    path = new_file(".tres", MATERIAL)
    code = (
        "var m = load(path)\nfor r in [0.5, 0.25]:\n\tm.roughness = r\n"
        "\tif r > 0.3: ResourceSaver.save(m)"
    )
    editor.run(code, parameters={"path": path}, rollback=True)
    assert editor.value(f"load('{path}').roughness") == 1
    assert (editor.project / path.removeprefix("res://")).read_text() == MATERIAL


@pytest.mark.parametrize(
    ("language", "code", "kinds"),
    [
        ("gdscript", "InputMap.add_action('heard')\nInputMap.erase_action('heard')", {"input map"}),
        ("gdscript", "var server = AudioServer\nserver.bus_count = 1", {"audio"}),
        ("gdscript", "TranslationServer.get_or_add_domain('heard')", {"translation"}),
        ("gdscript", "EditorInterface.get_editor_settings().get_shortcut_list()", set()),
        (
            "python",
            "EditorInterface.get_editor_settings().set_setting('a/b', 1)",
            {"editor setting"},
        ),
        ("python", "OS.set_environment('HEARD', '1')", {"process"}),
        ("gdscript", "if false: InputMap.add_action('never')", set()),
        ("gdscript", "InputMap.action_get_events('ui_accept')\nAudioServer.get_bus_name(0)", set()),
        ("gdscript", "Engine.set_meta('a', 1)\nEditorInterface.get_selection().clear()", set()),
    ],
)
def test_untracked_names_only_what_the_run_did(editor, language, code, kinds):
    changes = editor.run(code, language=language)["changes"] or {}
    assert {item["kind"] for item in changes.get("untracked", [])} == kinds


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("var v := Vector2()\nv.x = 2\nvar w := v.abs()\nw.x", 2),
        ("var p := PackedInt32Array()\np.append(1)\np[0] += 1\np", [2]),
        ("var t := [Transform3D()]\nt[0].basis[0].x = 2\nt[0].basis.x.x", 2),
        ("enum E {A, B}\nvar keys := E.keys()\nkeys", ["A", "B"]),
        ("var a := Curve.new().duplicate().get_class()\nvar b := a.length() + 1\nb", 6),
        ("var n := scene.get_tree().get_frame()\nvar m := n * 0\nm", 0),
        ("var e := ConfigFile.new().load('res://none'.to_lower())\ne", 7),
        ("var c := ConfigFile.new()\nvar e := c.load('res://none'.to_lower())\ne", 7),
        ("var x := await scene.get_tree().create_timer(0).get_time_left()\nx", 0),
        ("class A:\n\tclass B:\n\t\tvar n := 1\nvar b := A.B.new()\nb.n", 1),
        ("class A:\n\tvar all: Array[int]\nvar a := A.new()\na.all = [1]\na.all", [1]),
        (
            "class A:\n\tvar all: Array[int]\nfunc make() -> A: return A.new()\n"
            "make().all = [1]\n1",
            1,
        ),
        ("class A:\n\tfunc f(all: Array[int]): return all\nA.new().f([1])", [1]),
        (
            "class A:\n\tfunc f(all: Array[int]): return all\nfunc a() -> A: return A.new()\n"
            "a().f([1])",
            [1],
        ),
        (
            "var n = 0\nfunc next():\n\tn += 1\n\treturn n - 1\nvar a = [[0]]\na[next()][0] = 5\n"
            "[n, a]",
            [1, [[5]]],
        ),
        (
            "var script := GDScript.new()\nfunc f(): script.source_code = 'a'\nf()\n"
            "script.source_code",
            "a",
        ),
        ("var v: Vector2:\n\tget: return v\n\tset(new): v = new * 2\nv.x = 1\nv.x", 2),
        ("for a in scene.get_class().to_lower().split('3'):\n\tvar n := a.length()\n1", 1),
        ("class A:\n\tfunc save(all: Array[int]): return all\nvar a := A.new()\na.save([1])", [1]),
        ("var d := {}\nd.a = {}\nd.a.b = 1\nd", {"a": {"b": 1}}),
        ("var s := Node \\\n\t.new()\ns \\\n\t.name = 'A'\nscene.add_child(s)\ns.name", "A"),
    ],
)
def test_hooks_leave_types_and_order_as_they_were(editor, code, result):
    start = editor.log.stat().st_size
    assert editor.value(code) == result
    assert b"Parse Error" not in editor.log.read_bytes()[start:]


def test_a_literal_takes_the_type_of_a_parameter_of_a_computed_receivers_method(editor, card):
    record = editor.run("HeardCard.of($Card).shift([1, 2])", rollback=True)
    assert [change["property"] for change in record["changes"]["changed"]] == ["position"]
