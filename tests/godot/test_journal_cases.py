"""Edits that are hard to see or to take back, through the CLI, MCP and the panel.

The judge is what the engine saves. It saves as the designer would, outside of any run.
"""

import contextlib
import itertools

import pytest

from tests.everywhere.users import USERS
from tests.godot import journal_cases as cases
from tests.godot.editor import GodotEditor, create_project

_SAVE = """for path in %s: ResourceSaver.save(load(path), path)
EditorInterface.save_scene_as(scene.scene_file_path, false)"""
_numbers = itertools.count()


class Case:
    """A folder of the project, which `res://` in a snippet stands for."""

    def __init__(self, editor, user, folder):
        self.editor, self.user, self.folder = editor, user, folder
        self.saved()  # the first save gives out ids
        self.first = self.saved()

    def local(self, code):
        return code.replace("res://", f"res://{self.folder}/")

    def named(self, file):
        return f"{self.folder}/{file}"

    def run(self, code, rollback=False):
        return self.user.run(self.local(code), rollback)

    def open(self, scene):
        self.editor.run(self.local(f'await open_scene("res://{scene}")'))

    def on_disk(self):
        files = (self.editor.project / self.folder).iterdir()
        # The editor's scan writes these whenever it comes by.
        return {f.name: f.read_bytes() for f in files if f.suffix not in (".uid", ".import")}

    def saved(self, scene="level.tscn"):
        """Save that scene and every resource, and return all files."""
        resources = [f"res://{name}" for name in self.on_disk() if name.endswith(".tres")]
        self.open(scene)
        self.editor.by_hand(self.local(_SAVE % resources))
        return self.on_disk()

    def check_undo_redo_and_rollback(self, code):
        """Return the two runs."""
        tried = self.run(code, rollback=True)
        assert self.saved() == self.first
        run = self.run(code)
        assert run.changes["undoable"], run.changes
        self.user.undo(run.index)
        assert self.saved() == self.first
        self.user.redo(run.index)
        assert self.saved() != self.first
        return tried, run


@pytest.fixture(scope="module")
def godot(shared_home, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_EXEC_HOME", str(shared_home))
        project = create_project(tmp_path_factory.mktemp("cases") / "game")
        for interface in USERS:  # before the start, at which they are imported
            cases.write_files(project, f"imported_{interface}", cases.IMPORTED)
        with contextlib.closing(GodotEditor(project)) as editor:
            yield editor


@pytest.fixture(scope="module", params=USERS)
def interface(request):
    return request.param


@pytest.fixture(scope="module")
def user(godot, interface):
    with USERS[interface](godot, "gdscript") as user:
        yield user


@pytest.fixture
def start(godot, user):
    def start(files):
        folder = f"case_{next(_numbers)}"
        cases.write_files(godot.project, folder, files)
        return Case(godot, user, folder)

    logged = godot.log.stat().st_size
    yield start
    close = "for each in EditorInterface.get_open_scenes(): EditorInterface.close_scene()"
    godot.run(close, safetyChecks=False)
    assert not godot.addon_errors(logged)


OVERWRITES = {
    "FileAccess": ("enemy.gd", 'FileAccess.open("res://enemy.gd", FileAccess.WRITE).get_as_text()'),
    "save_scene_as": ("other.tscn", 'EditorInterface.save_scene_as("res://other.tscn")'),
    "ResourceSaver": (
        "unused.tres",
        'ResourceSaver.save(ORMMaterial3D.new(), "res://unused.tres")',
    ),
    "rename": ("enemy.gd", 'DirAccess.rename_absolute("res://spare.gd", "res://enemy.gd")'),
}


@pytest.mark.parametrize("name", OVERWRITES)
def test_an_overwritten_file_is_reported_and_restored(start, name):
    case, (file, code) = start(cases.PLAIN), OVERWRITES[name]
    assert case.named(file) in case.run(code, rollback=True).files()
    assert case.on_disk() == case.first
    run = case.run(code)
    assert case.named(file) in run.files()
    assert case.on_disk()[file] != case.first[file]
    case.user.undo(run.index)
    assert case.on_disk() == case.first
    assert case.editor.value("scene.scene_file_path") == case.local("res://level.tscn")
    assert case.saved() == case.first


def test_a_rollback_reverts_a_project_setting(start, godot):
    case, settings = start(cases.PLAIN), godot.project / "project.godot"
    godot.by_hand("ProjectSettings.save()")
    before = settings.read_bytes()
    run = case.run('ProjectSettings.set_setting("a/b", 1)', rollback=True)
    assert run.listed("settings") == [{"name": "a/b", "old": None, "new": 1}]
    godot.by_hand("ProjectSettings.save()")
    assert settings.read_bytes() == before


def test_a_resource_that_no_scene_uses(start):
    case = start(cases.PLAIN)
    for run in case.check_undo_redo_and_rollback(
        'load("res://unused.tres").albedo_color = Color.RED'
    ):
        [change] = run.listed("changed")
        assert (change["file"], change["property"]) == (case.named("unused.tres"), "albedo_color")


@pytest.mark.usefixtures("start")
def test_the_material_of_an_imported_mesh(godot, user, interface):
    case = Case(godot, user, f"imported_{interface}")
    code = "$Model/Rock.get_active_material(0).albedo_color = Color.RED"
    for run in case.check_undo_redo_and_rollback(code):
        [change] = run.listed("changed")
        assert (change["file"], change["property"]) == (case.named("stone.tres"), "albedo_color")


TILE_EDITS = {
    "tile data": "get_source(0).get_tile_data(Vector2i(0, 0), 0).z_index = 3",
    "remove_tile": "get_source(0).remove_tile(Vector2i(0, 0))",
    "remove_source": "remove_source(0)",
    "remove_physics_layer": "remove_physics_layer(0)",
}


@pytest.mark.parametrize("name", TILE_EDITS)
def test_a_tile_set_keeps_its_collision(start, interface, name):
    # Where the tile set is kept has nothing to do with the interface, so they share the two out.
    case = start(cases.TILES if interface == "MCP" else cases.EMBEDDED_TILES)
    assert b"".join(case.first.values()).count(b"polygon_0/points") == 2
    case.run(code := f"$Tiles.tile_set.{TILE_EDITS[name]}")
    case.editor.choose("undo")
    assert case.saved() == case.first
    case.check_undo_redo_and_rollback(code)


HIDDEN_EDITS = {
    "an instance made local": (
        cases.PROPS,
        '$Crate.scene_file_path = ""\nfor child in $Crate.get_children(): child.owner = scene',
    ),
    "a built-in script": (cases.PROPS, '$Door.get_script().source_code = "extends Node3D\\n"'),
    "a resource made local": (cases.PROPS, '$Box.material_override.resource_path = ""'),
    "a placeholder": (cases.PROPS, "$Crate.set_scene_instance_load_placeholder(true)"),
    "a blend tree's middle": (cases.BLEND_TREE, '$Tree.tree_root.remove_node("speed")'),
}


@pytest.mark.parametrize("name", HIDDEN_EDITS)
def test_an_edit_that_no_plain_property_shows(start, name):
    files, code = HIDDEN_EDITS[name]
    start(files).check_undo_redo_and_rollback(code)


def test_what_a_tool_script_does_to_itself(start):
    for run in start(cases.PROPS).check_undo_redo_and_rollback("$Card.front()"):
        [change] = run.listed("changed")
        assert (change["path"], change["property"]) == ("Card", "position")


def test_undo_after_an_instanced_scene_was_edited_and_saved(start):
    case = start(cases.NESTED)
    case.saved("leaf.tscn")  # which gives it the id by which the level then names it
    first = case.saved()
    run = case.run("$Lamp.position.x = 4")
    case.run(
        'await open_scene("res://leaf.tscn")\n$Lid.position.y = 2\nEditorInterface.save_scene()'
    )
    leaf = case.on_disk()["leaf.tscn"]
    case.open("level.tscn")  # which loads it anew
    case.user.undo(run.index)
    assert leaf != first["leaf.tscn"]
    assert case.saved() == first | {"leaf.tscn": leaf}


def test_one_run_in_two_scenes(start):
    case = start(cases.PLAIN)
    first = case.saved("other.tscn")
    case.open("level.tscn")
    earlier = case.run("$Crate.position.x = 1")
    run = case.run('$Lamp.hide()\nawait open_scene("res://other.tscn")\nscene.position.y = 2')
    files = {change["file"] for change in run.listed("changed")}
    assert files == {case.named("level.tscn"), case.named("other.tscn")}
    case.user.undo(run.index)
    case.user.undo(earlier.index)
    case.saved("other.tscn")
    assert case.saved() == first


_MUSHROOMS = """for i in 3:
\tvar mushroom = Node3D.new()
\tmushroom.name = "Mushroom%d" % i
\tscene.add_child(mushroom)"""
_HIDE_THE_LAMP = """history.create_action("Toggle Visible")
history.add_do_property(scene.get_node("Lamp"), "visible", false)
history.add_undo_property(scene.get_node("Lamp"), "visible", true)
history.commit_action()"""


def test_undo_past_a_later_run_and_a_hand_edit(start):
    case = start(cases.PLAIN)

    def later_work():
        case.run("$Crate.rotation_degrees.y = 90")
        case.editor.by_hand(_HIDE_THE_LAMP)

    later_work()
    only_later_work = case.saved()
    case.editor.by_hand('scene.get_node("Crate").basis = Basis()\nscene.get_node("Lamp").show()')
    assert case.saved() == case.first
    mushrooms = case.run(_MUSHROOMS)
    assert len(mushrooms.listed("added")) == 3
    later_work()
    case.user.undo(mushrooms.index)
    assert case.saved() == only_later_work


def test_a_bare_undo_takes_a_run_that_only_wrote_a_file(start):
    case = start(cases.PLAIN)
    case.run("$Lamp.hide()")
    case.run('FileAccess.open("res://notes.txt", FileAccess.WRITE).store_string("a")')
    case.user.undo()
    saved = case.saved()
    assert "notes.txt" not in saved
    assert b"visible = false" in saved["level.tscn"]


def test_a_bare_undo_leaves_another_agents_run(start):
    case = start(cases.PLAIN)
    case.run("$Lamp.hide()")
    case.editor.run("$Crate.process_priority = 7")
    case.user.undo()
    level = case.saved()["level.tscn"]
    assert level.replace(b"process_priority = 7\n", b"") == case.first["level.tscn"] != level


PAINTING = {
    "tiles": (
        cases.TILES,
        "for x in 4: $Tiles.set_cell(Vector2i(x, 2), 0, Vector2i(1, 0))",
        [f"cell ({x}, 2)" for x in range(4)],
    ),
    "GridMap": (
        cases.GRID,
        "for x in 4:\n\tfor z in 4: $Grid.set_cell_item(Vector3i(x, 0, z), 0)",
        [f"cell ({x}, 0, {z})" for x in range(4) for z in range(4)],
    ),
}


@pytest.mark.parametrize("name", PAINTING)
def test_painting_reports_the_cells_that_changed(start, name):
    files, code, cells = PAINTING[name]
    for run in start(files).check_undo_redo_and_rollback(code):
        assert sorted(change["property"] for change in run.listed("changed")) == cells
        assert all(change["old"] != change["new"] for change in run.listed("changed"))
