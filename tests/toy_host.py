"""A small editor with a level, undo and screenshots, for testing what lies above the host seam.

Snippets find `editor`: its `actors` map a name to a position, and `level_name`, `selection`,
`errors` and `frames` are theirs to read and set. `editor.pump()` re-enters the tick, as a dialog
does; `editor.later(fn)` calls fn between runs, as the designer's hand or a stall would.
`load_level(name)` and `save()` are what the safety check knows. An actor whose name starts with
`stuck` cannot be put back, and `editor.untracked` takes what else a run cannot take back.
`editor.steps` is the editor's own undo history, and `editor.told` what the designer was shown.
"""

import base64
import json
import sys
from pathlib import Path

from code_exec_service.files import Files, system_notifier
from code_exec_service.host import RunScope
from code_exec_service.journal.state import EditorState, Recording
from code_exec_service.loop_host import LoopHost
from code_exec_service.python_language import PythonLanguage
from code_exec_service.safety import STANDARD_RULES, rules_for

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
LEVEL = "level.json"


class ToyPython(PythonLanguage):
    rules = (
        *STANDARD_RULES,
        *rules_for("closes the open level", "load_level", "leaves_level"),
        *rules_for("saves the level", "save", "saves"),
    )

    def __init__(self, editor):
        self.editor = editor

    def names(self, run):
        async def screenshot(picture=PIXEL):
            return run.attach_image(picture)

        editor = self.editor
        own = {"editor": editor, "load_level": editor.load_level, "save": editor.save}
        return super().names(run) | own | {"screenshot": screenshot}


class ToyState(EditorState):
    def __init__(self, editor):
        self.editor = editor

    def of_actors(self):
        """The journal takes JSON."""
        actors = json.loads(json.dumps(self.editor.actors, default=repr))
        return {name: {"position": position} for name, position in actors.items()}

    def read(self, objects, leaving):
        states = self.of_actors()
        return [
            {"state": states.get(edit["key"])}
            | ({"obstacle": "is stuck"} if edit["key"].startswith("stuck") else {})
            for edit in objects
        ]

    def follow(self, moves):
        if LEVEL in moves["replaced"]:
            self.editor.reload()

    def write(self, edits):
        for edit in edits:
            if edit["new"] is None:
                del self.editor.actors[edit["key"]]
            else:
                self.editor.actors[edit["key"]] = edit["new"]["position"]

    def add_step(self, step):
        self.editor.steps.append(step)

    def commit(self, step):
        if step:
            self.add_step(step)


class ToyScope(RunScope):
    def __init__(self, editor):
        self.editor, self.edits = editor, {}
        editor.untracked, editor.saves = [], {}

    def begin_stretch(self):
        self.before = self.editor.state.of_actors()

    def end_stretch(self):
        after = self.editor.state.of_actors()
        for name in {**self.before, **after}:
            if (old := self.before.get(name)) != after.get(name):
                edit = {"file": LEVEL, "key": name, "path": name, "type": "Actor", "old": old}
                self.edits.setdefault(name, edit)["new"] = after.get(name)

    def close(self):
        edits = [edit for edit in self.edits.values() if edit["old"] != edit["new"]]
        untracked = [{"kind": "toy", "what": what} for what in self.editor.untracked]
        return Recording(edits, untracked, saved=self.editor.saves)


class ToyEditor(LoopHost):
    name = "toy"
    engine_version = "1.0"

    def __init__(self, project):
        super().__init__(project, [ToyPython(self)])
        self.state = ToyState(self)
        self.files = Files(self.project, self.local_folder, system_notifier(self.project))
        self.file, self.actors, self.steps, self.told = self.project / LEVEL, {}, [], []
        if not self.file.exists():
            self.save()
        self.reload()
        self.level_name, self.selection, self.errors = "Start", [], []
        self.frames, self.chores = 0, []
        self.later, self.tell = self.chores.append, self.told.append

    def before_tick(self):
        self.frames += 1
        while self.chores:
            self.chores.pop(0)()

    def load_level(self, name):
        self.level_name = name

    def save(self):
        self.file.write_text(json.dumps(self.actors, indent=0, sort_keys=True))
        self.saves = {LEVEL: LEVEL}

    def reload(self):
        self.actors = json.loads(self.file.read_text())

    def open_run(self, run):
        return ToyScope(self)

    def level(self):
        return self.level_name

    def has_unsaved_work(self):
        return self.actors != json.loads(self.file.read_text())

    def view(self):
        selection = [{"path": name, "type": "Actor"} for name in self.selection]
        return super().view() | {"selection": selection, "errors": self.errors}

    def select(self, paths):
        self.selection = paths


if __name__ == "__main__":
    toy = ToyEditor(Path(sys.argv[1]))
    toy.serve(lambda service: setattr(toy, "pump", service.tick))
