"""The designer's hand in a real editor: statements that it carries out outside of any run."""

import itertools
import json
import tempfile
import textwrap
from pathlib import Path

from tests.support import wait_for

_SCRIPT = """@tool
func act():
\tvar scene = EditorInterface.get_edited_scene_root()
\tvar history = EditorInterface.get_editor_undo_redo()
%s"""
# It looks for an order in each frame, and answers a frame after it has carried that out.
_LISTENER = """@tool
extends Node
var folder
var is_busy = false
func _process(_delta):
\tif is_busy or not FileAccess.file_exists(folder + "/order"): return
\tis_busy = true
\tvar order = JSON.parse_string(FileAccess.get_file_as_string(folder + "/order"))
\tDirAccess.remove_absolute(folder + "/order")
\tvar script = GDScript.new()
\tscript.source_code = order.source
\tscript.reload()
\tvar hand = script.new()
\tEngine.set_meta("hand", hand)
\tvar value = await hand.act()
\tawait get_tree().process_frame
\tFileAccess.open(folder + "/draft", FileAccess.WRITE).store_string(JSON.stringify(value))
\tDirAccess.rename_absolute(folder + "/draft", folder + "/" + order.answer)
\tis_busy = false
"""
_INSTALL = """var script = GDScript.new()
script.source_code = source
script.reload()
var listener = script.new()
listener.folder = folder
EditorInterface.get_base_control().add_child(listener)"""
MENU_CHOICE = """var shortcut = EditorInterface.get_editor_settings().get_shortcut("ui_%s")
var bar = EditorInterface.get_base_control().find_children("*", "EditorTitleBar", true, false)[0]
for menu in bar.find_children("*", "PopupMenu", true, false):
\tfor item in menu.item_count:
\t\tif menu.get_item_shortcut(item) == shortcut: menu.id_pressed.emit(menu.get_item_id(item))"""


def hand_script(code):
    """A tool script whose `act` runs the statements, with `scene` and `history` bound."""
    return _SCRIPT % textwrap.indent(code, "\t")


def set_by_hand(target, name, value):
    """Statements that set a property in a step of its own, as the Inspector does."""
    return f"""var target = {target}
history.create_action("Set {name}")
history.add_do_property(target, "{name}", {value})
history.add_undo_property(target, "{name}", target.get("{name}"))
history.commit_action()"""


class Hand:
    def __init__(self, editor):
        self._temporary = tempfile.TemporaryDirectory()
        self._folder, self._numbers = Path(self._temporary.name), itertools.count()
        parameters = {"source": _LISTENER, "folder": str(self._folder)}
        editor.run(_INSTALL, parameters=parameters, safetyChecks=False)

    def act(self, code):
        """Return what the statements return."""
        answer = self._folder / f"answer_{next(self._numbers)}"
        draft = self._folder / "order.draft"
        draft.write_text(json.dumps({"source": hand_script(code), "answer": answer.name}))
        draft.rename(self._folder / "order")
        wait_for(answer.exists)
        return json.loads(answer.read_text(encoding="utf-8"))

    def close(self):
        self._temporary.cleanup()
