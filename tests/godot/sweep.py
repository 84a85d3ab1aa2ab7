"""Checks undo, redo and rollback on real projects, by the bytes that the editor saves.

    python -m tests.godot.sweep FOLDER [PROJECT ...]

FOLDER holds Godot projects, such as the engine's demos. They are copied, and never played.
"""

import argparse
import collections
import difflib
import functools
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import traceback
from pathlib import Path

from code_exec_service.rpc import CallError
from tests.godot.editor import GodotEditor, editor_command, godot_environment
from tests.godot.sweep_edits import EDITS
from tests.support import CODE_EXEC, wait_for

SIDECARS = (".import", ".uid")
INHERITS = re.compile(r'^\[node name="[^"]*"( unique_id=\d+)? instance=', re.MULTILINE)
MAX_ROW_LENGTH = 2000
# By object, an expression that reaches it. Only what a save of the scene would write is listed.
SURVEY = """var reach = {}
var pending = []
for node in [scene] + scene.find_children("*", "", true, true):
\tvar top = node
\twhile top.owner not in [null, scene] and scene.is_editable_instance(top.owner): top = top.owner
\tif top == scene or top.owner == scene:
\t\tpending.append([node, 'scene.get_node("%s")' % scene.get_path_to(node)])
while pending:
\tvar next = pending.pop_front()
\tvar value = next[0]
\tif value is Array or value is Dictionary:
\t\tfor key in value.keys() if value is Dictionary else range(value.size()):
\t\t\tif typeof(value[key]) in [TYPE_OBJECT, TYPE_ARRAY, TYPE_DICTIONARY]:
\t\t\t\tpending.append([value[key], "%s[%s]" % [next[1], var_to_str(key)]])
\telif is_instance_valid(value) and value not in reach and value is not PackedScene:
\t\tvar file = value.resource_path.get_slice("::", 0) if value is Resource else ""
\t\tfor surface in value.get_surface_count() if value is ArrayMesh else 0:
\t\t\tvar material = "%s.surface_get_material(%d)" % [next[1], surface]
\t\t\tpending.append([value.surface_get_material(surface), material])
\t\tvar is_anothers = file.ends_with("scn") and file != scene.scene_file_path
\t\tif is_anothers and not value.resource_local_to_scene: continue
\t\tif FileAccess.file_exists(file + ".import") or file.ends_with(".gd"): continue
\t\tif value is FontFile: continue  # it saves whatever glyphs the editor has drawn
\t\treach[value] = next[1]
\t\tfor p in value.get_property_list():
\t\t\tif p.usage & PROPERTY_USAGE_STORAGE and p.type in [24, 27, 28]:
\t\t\t\tpending.append([value.get(p.name), '%s.get("%s")' % [next[1], p.name]])
"""
LIST_FILES = """var paths = []
for n in reach:
\tif n is Resource and n is not Shader and not n.is_built_in(): paths.append(n.resource_path)
return paths"""
FLAG = "for path in %s: EditorInterface.set_object_edited(load(path), true)\n"
SAVE = "EditorInterface.save_scene_as(scene.scene_file_path, false)"
CLOSE = """while EditorInterface.get_edited_scene_root(): EditorInterface.close_scene()
history.clear_history()
OS.low_processor_usage_mode_sleep_usec = 6900"""
STOP_TREES = 'for tree in scene.find_children("*", "AnimationTree"): tree.active = false\n'
IS_BUSY = "return EditorInterface.get_resource_filesystem().is_scanning()"


class MissError(Exception):
    pass


@functools.lru_cache(2000)
def _read(path, *version):
    return path.read_bytes()


def difference(expected, found):
    lines = []
    for path in sorted(expected.keys() | found.keys()):
        if expected.get(path) != found.get(path):
            texts = (
                f.get(path, b"").decode(errors="replace").splitlines() for f in (expected, found)
            )
            lines += [path, *[*difflib.unified_diff(*texts, n=1, lineterm="")][2:22]]
    return "\n".join(f"    {line[:200]}" for line in lines)


def nearest(versions, found):
    """A value that is written back has been through fewer reloads than those beside it."""
    expected = dict(versions[-1])
    for name, content in found.items() - expected.items():
        lines = content.splitlines()
        others = [files.get(name, b"").splitlines() for files in versions]
        others = [other for other in others if len(other) == len(lines)]
        if others and all(line in rest for line, *rest in zip(lines, *others, strict=True)):
            expected[name] = content
    return expected


def rows_of(changes):
    return changes["added"] + changes["removed"] + changes["changed"]


class Scene:
    """One scene in an editor. `base` has the project's files as the editor's own save left them."""

    def __init__(self, editor, file, tally):
        self.editor, self.file, self.tally = editor, file, tally
        self.reopen()
        self.resources = json.dumps(editor.by_hand(SURVEY + LIST_FILES))
        if self.save(all_files=True) != self.save():
            editor.by_hand(STOP_TREES + SAVE)
            tally["scenes whose animation trees were stopped, since no two saves agreed"] += 1
        self.base = self.reloaded(self.files())

    def files(self):
        found = {}
        for folder, folders, names in os.walk(self.editor.project):
            folders[:] = [name for name in folders if name[0] != "." and name != "code_exec"]
            for path in (Path(folder, name) for name in names if not name.endswith(SIDECARS)):
                stat = path.stat()
                name = path.relative_to(self.editor.project).as_posix()
                found[name] = _read(path, stat.st_mtime_ns, stat.st_ino, stat.st_size)
        return found

    def save(self, all_files=False):
        """A resource that is not flagged is not saved, and could hide a wrong value."""
        self.editor.by_hand((FLAG % self.resources if all_files else "") + SAVE)
        return self.files()

    def reopen(self):
        self.editor.by_hand(CLOSE)
        self.open()

    def open(self):
        self.editor.run("await open_scene(path)\nnull", parameters={"path": f"res://{self.file}"})

    def reloaded(self, files):
        """What a plain reload and save makes of these files."""
        self.editor.by_hand(CLOSE)
        for name, _ in files.items() - self.files().items():
            (self.editor.project / name).write_bytes(files[name])
        self.open()
        return self.save(all_files=True)

    def targets(self):
        """For each edit, the objects that it suits."""
        tests = "".join(
            f'\tif n.is_class("{edit.kind}") and ({edit.condition}): found[{at}].append(reach[n])\n'
            for at, edit in enumerate(EDITS)
        )
        start = f"var found = range({len(EDITS)}).map(func(_at): return [])\nfor n in reach:\n"
        found = self.editor.by_hand(f"{SURVEY}{start}{tests}return found")
        return {edit: targets for edit, targets in zip(EDITS, found, strict=True) if targets}

    def check_reading(self):
        record = self.editor.run(f"scene.set_meta('absent', null)\n{SURVEY}reach.size()")
        changes = record["changes"]
        if rows := rows_of(changes) + changes.get("files", []) + changes.get("untracked", []):
            raise MissError(f"a run that only reads reports {str(rows)[:500]}")
        self.tally["checks of read-only runs"] += 1
        return "exact"

    def check_edit(self, code, is_durable):
        trial = self.editor.execute(code, rollback=True)
        if trial["changes"] and trial["changes"].get("unreverted"):
            raise MissError(
                f"rollback: {trial['changes']['unreverted']} {trial['changes']['notes']}"
            )
        self.compare("rollback", self.base, self.save(all_files=True))
        if not trial["success"]:
            return f"did not run: {trial['error']}"
        record = self.editor.run(code)
        index, after = record["index"], self.save()
        self.report = record["changes"]
        if after == self.base and after == self.save(all_files=True):
            if rows_of(self.report):
                self.compare("undo", self.base, self.reverse("undo", index))
            return "no-op"
        self.check_report(after)
        self.compare("undo", self.base, self.reverse("undo", index))
        self.compare("redo", after, self.reverse("redo", index))
        if is_durable:
            self.check_from_the_journal_alone(index, after)
        else:
            self.compare("undo", self.base, self.reverse("undo", index))
        return "exact"

    def check_from_the_journal_alone(self, index, after):
        """Some scenes change at each reload, so the judge reloads as often as the check has."""
        undone = self.reverse("undo", index, is_closed=True)
        redone = self.reverse("redo", index, is_closed=True)
        last = self.reverse("undo", index)
        befores, afters = [self.base], [after]
        if [undone, redone, last] != [self.base, after, self.base]:
            self.tally["edits that were compared with a plain reload and save"] += 1
            for versions in afters, afters, befores, befores:
                versions.append(self.reloaded(versions[-1]))
            self.base = befores[-1]
        self.compare("undo with the scene closed", nearest(befores[:2], undone), undone)
        self.compare("redo with the scene closed", nearest(afters, redone), redone)
        self.compare("undo", nearest(befores, last), last)

    def check_report(self, after):
        rows = rows_of(self.report)
        changed = {name for name, _ in after.items() ^ self.base.items()}
        if not changed & {row["file"] for row in rows}:
            raise MissError(f"the report names none of {changed}\n{difference(self.base, after)}")
        if self.report.get("untracked") or not self.report["undoable"]:
            raise MissError(f"not undoable: {self.report['untracked']} {self.report['obstacle']}")
        for row in rows:
            is_idle = "old" in row and row["old"] == row["new"]
            if is_idle or not row["path"] or len(json.dumps(row)) > MAX_ROW_LENGTH:
                self.flaws.append(f"an unreadable report: {json.dumps(row)[:300]}")
                break
        self.tally["checks of reports"] += 1

    def reverse(self, method, index, is_closed=False):
        step = method + " with the scene closed" * is_closed
        if is_closed:
            self.editor.by_hand(CLOSE)
        try:
            self.editor.agent.call(method, index=index)
        except CallError as error:
            raise MissError(f"{step}: {error.message}") from None
        if is_closed:
            self.open()
        return self.save()

    def compare(self, step, expected, found):
        if found != expected:
            raise MissError(f"{step} gives other bytes\n{difference(expected, found)}")
        self.tally[f"checks of {step}"] += 1

    def attempt(self, name, check):
        """Print and count the outcome. After a miss the scene starts afresh."""
        start, self.flaws, self.report = self.editor.log.stat().st_size, [], None
        try:
            outcome = check()
        except MissError as miss:
            self.flaws.append(str(miss))
            self.base = self.reloaded(self.base)
        self.flaws += [f"an error: {text[:500]}" for text in self.editor.addon_errors(start)[:1]]
        outcome = "MISS: " + "\n  and ".join(self.flaws) if self.flaws else outcome
        print(f"{self.file}: {name}: {outcome}", flush=True)
        return outcome.partition(":")[0]


def sweep_scene(scene, options, uses):
    if scene.attempt("reading", scene.check_reading) != "exact":
        scene.tally["read-only runs that missed"] += 1
    targets = scene.targets()
    edits = [edit for edit in targets if re.search(options.edit, f"{edit.kind} {edit.name}")]
    # The rarest first, so that a short sweep still meets every kind.
    edits.sort(key=lambda edit: (uses[edit], edit.kind in ("Node", "Resource")))
    edits.sort(key=lambda edit: "is_editable_instance" not in edit.condition)
    for number, edit in enumerate(edits[: options.edits]):
        uses[edit] += 1
        target = random.Random(f"{options.seed} {scene.file} {edit.name}").choice(targets[edit])
        is_durable = number % options.durable == 0 or edit.name.startswith(("add", "remove", "dup"))
        check = functools.partial(scene.check_edit, f"var n = {target}\n{edit.code}", is_durable)
        scene.tally[scene.attempt(f"{edit.kind} {edit.name} [{target}]", check)] += 1
        if options.reports and scene.report:
            print("  ", json.dumps(rows_of(scene.report)[:4])[:900], scene.report["notes"])


def sweep_project(source, project, options, tally, uses):
    # The editor rewrites import settings, and would import again if they were put back.
    kept = shutil.ignore_patterns("*.import") if project.exists() else None
    shutil.copytree(source, project, dirs_exist_ok=True, ignore=kept)
    shutil.rmtree(project / ".code-exec", ignore_errors=True)
    (project / ".code-exec").mkdir()
    subprocess.run([CODE_EXEC, "install", project], check=True, capture_output=True)
    files = [path for path in source.rglob("*.tscn") if re.search(options.scene, path.as_posix())]
    files = [path for path in files if path.stat().st_size < options.kilobytes * 1000]
    files.sort(key=lambda path: (-path.read_text(encoding="utf-8").count("\n["), path))
    heirs = [path for path in files if INHERITS.search(path.read_text(encoding="utf-8"))]
    if not (project / ".godot" / "imported").exists():
        importing = [*editor_command(project), "--import"]
        subprocess.run(importing, env=godot_environment(project), capture_output=True)
    editor = GodotEditor(project, scene=None)
    try:
        wait_for(lambda: not editor.by_hand(IS_BUSY))
        for file in dict.fromkeys(files[: options.scenes] + heirs[:1]):
            sweep_scene(Scene(editor, file.relative_to(source).as_posix(), tally), options, uses)
            tally["scenes"] += 1
        tally["projects"] += 1
    finally:
        editor.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("projects", nargs="*", help="folders inside it; by default all")
    parser.add_argument(
        "--scenes", type=int, default=3, help="the largest, beside an inherited one"
    )
    parser.add_argument("--kilobytes", type=int, default=300, help="larger scenes are left out")
    parser.add_argument("--edits", type=int, default=12, help="for each scene")
    parser.add_argument("--durable", type=int, default=3, help="close the scene for every Nth too")
    parser.add_argument("--scene", default="", help="a pattern for their paths")
    parser.add_argument("--edit", default="", help="a pattern for their class and name")
    parser.add_argument("--seed", default="0", help="it picks the objects")
    parser.add_argument("--reports", action="store_true", help="print the start of each report")
    parser.add_argument("--copies", type=Path, help="keep them here, to spare the next import")
    options = parser.parse_intermixed_args()
    everything = (path.parent for path in options.folder.rglob("project.godot"))
    names = options.projects or sorted(path.relative_to(options.folder) for path in everything)
    tally, uses = collections.Counter(), collections.Counter()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["CODE_EXEC_HOME"] = str(Path(temporary, "home"))
        for name in names:
            print(f"== {name}", flush=True)
            copy = Path(options.copies or temporary, "copies", name)
            try:
                sweep_project(options.folder / name, copy, options, tally, uses)
            except Exception:  # such as a crash, which must not cost the other projects
                print(f"MISS: the sweep of {name} broke off: {traceback.format_exc()}", flush=True)
                tally["MISS"] += 1
    for name, count in sorted(tally.items()):
        print(f"{count:6} {name}")
    print(f"{tally['exact']} of {tally['exact'] + tally['MISS']}")
    return bool(tally["MISS"] or tally["read-only runs that missed"])


if __name__ == "__main__":
    raise SystemExit(main())
