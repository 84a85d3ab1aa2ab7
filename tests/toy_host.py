"""A small editor with a level, undo and screenshots, for testing what lies above the host seam.

Snippets find `editor`: its `actors` map a name to a position, and `level_name`, `selection`,
`errors` and `frames` are theirs to read and set. `editor.pump()` re-enters the tick, as a dialog
does; `editor.later(fn)` calls fn between runs, as the designer's hand or a stall would.
`load_level(name)` and `save()` are what the safety check knows.
"""

import base64
import sys
from pathlib import Path

from code_exec.contract import Refusal
from code_exec_service.host import RunScope
from code_exec_service.journal.state import Recording
from code_exec_service.loop_host import LoopHost
from code_exec_service.python_language import PythonLanguage
from code_exec_service.safety import STANDARD_RULES, rules_for

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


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


class ToyScope(RunScope):
    def __init__(self, editor, run):
        self.editor, self.run, self.edits = editor, run, {}

    def begin_stretch(self):
        self.before = dict(self.editor.actors)

    def end_stretch(self):
        after = self.editor.actors
        for name in {**self.before, **after}:
            if self.before.get(name) != after.get(name):
                old = self.edits.get(name, (self.before.get(name),))[0]
                self.edits[name] = (old, after.get(name))

    def close(self):
        changes = {"added": [], "removed": [], "changed": [], "notes": []}
        for name, (old, new) in self.edits.items():
            if old is None or new is None:
                changes["removed" if new is None else "added"].append(
                    {"path": name, "type": "Actor"}
                )
            else:
                changes["changed"].append(
                    {"path": name, "property": "position", "old": old, "new": new}
                )
        self.editor.steps[self.run.id] = self.edits
        if self.run.rollback:
            changes["unreverted"] = [name for name in self.edits if name.startswith("stuck")]
            self.editor.undo(self.run.id)
        return Recording(report=changes | {"undoable": bool(self.edits)})


class ToyEditor(LoopHost):
    name = "toy"
    engine_version = "1.0"
    can_rollback = True

    def __init__(self, project):
        super().__init__(project, [ToyPython(self)])
        self.actors, self.saved, self.steps = {}, {}, {}
        self.level_name, self.selection, self.errors = "Start", [], []
        self.frames, self.chores = 0, []
        self.later = self.chores.append

    def before_tick(self):
        self.frames += 1
        while self.chores:
            self.chores.pop(0)()

    def load_level(self, name):
        self.level_name = name

    def save(self):
        self.saved = dict(self.actors)

    def open_run(self, run):
        return ToyScope(self, run)

    def undo(self, run_id):
        edits = self.steps[run_id]
        if any(self.actors.get(name) != new for name, (_, new) in edits.items()):
            raise Refusal("Blocked", "A later edit is in the way.")
        restored = self.actors | {name: old for name, (old, _) in edits.items()}
        self.actors = {name: place for name, place in restored.items() if place is not None}
        return []

    def level(self):
        return self.level_name

    def has_unsaved_work(self):
        return self.actors != self.saved

    def view(self):
        selection = [{"path": name, "type": "Actor"} for name in self.selection]
        return super().view() | {"selection": selection, "errors": self.errors}

    def select(self, paths):
        self.selection = paths


if __name__ == "__main__":
    toy = ToyEditor(Path(sys.argv[1]))
    toy.serve(lambda service: setattr(toy, "pump", service.tick))
