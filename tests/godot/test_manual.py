"""The examples of docs/godot.md run."""

import re
import shlex

from tests.manual import example
from tests.provision import CHECKOUT
from tests.support import cli

ADD_PLAYER = 'var player = Node3D.new()\nplayer.name = "Player"\nscene.add_child(player)'


def test_the_examples_one_after_another(editor):
    lamps = editor.value(example("godot.md", "gdscript"), parameters={"COUNT": 2})
    assert lamps == ["OmniLight3D", "OmniLight3D2"]
    assert editor.value(example("godot.md", "python"), language="python") == [*lamps, "Lamp"]

    editor.run(ADD_PLAYER)
    page = (CHECKOUT / "docs" / "godot.md").read_text(encoding="utf-8")
    commands = re.findall(r"^code-exec (execute [^']*'[^']*')$", page, re.MULTILINE)
    runs = [cli(*shlex.split(command), cwd=editor.project) for command in commands]
    assert [done.returncode for done in runs] == [0, 0, 0]
    assert runs[1].stdout == "(0.0, 0.0, 0.0)\n"
