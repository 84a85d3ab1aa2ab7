"""Runs, hand edits, saves, reloads, undos and redos in a seeded order.

The judge is the text that the engine writes. Each run's effect is the difference between two such
texts, and that says what its undo must do, and whether it must be refused.
"""

import random
import re

import pytest

from code_exec_service.rpc import CallError
from tests.godot.hand import set_by_hand

_NODE = 'scene.get_node("{node}")'
EDITS = [
    _NODE + ".process_priority = {n}",
    _NODE + ".set_meta('m{few}', [{n}])",
    _NODE + ".add_to_group('g{n}')",
    _NODE + ".name = 'N{n}'",
    _NODE + ".free()",
    "var a = " + _NODE + "\nvar b = scene.get_node('{other}')\n"
    "if a != b and not a.is_ancestor_of(b) and not b.has_node(str(a.name)): a.reparent(b, false)",
    "var box = MeshInstance3D.new()\nbox.name = 'Box{n}'\nbox.mesh = BoxMesh.new()\n"
    + _NODE
    + ".add_child(box)",
    "var prop = load('res://prop.tscn').instantiate()\nprop.name = 'Prop{n}'\n"
    + _NODE
    + ".add_child(prop)",
    "for box in scene.find_children('Box*').slice(0, 1): box.mesh.size.x = {n}",
    "load('res://paint.tres').roughness = {n} / 1024.0",
]
_WRITE_A_COPY = """var packed = PackedScene.new()
packed.pack(scene)
ResourceSaver.save(packed, "%s")
return load("res://paint.tres").roughness"""
_UID = re.compile(r' uid="[^"]*"')  # paint.tres gets one when it is first saved
_HEADER = re.compile(r'(\w+)=("[^"]*"|\[[^]]*\]|\S+?)(?=[ \]])')


def facts_in(text):
    """A scene file as `{(id, name): value}`, so that no fact depends on a path or on an order."""
    facts, ids, files = {}, {".": "root"}, {}
    for header, body in re.findall(r"^(\[\w+ .*\])\n((?:[^[\n].*\n)*)", text, re.MULTILINE):
        fields = {name: value.strip('"') for name, value in _HEADER.findall(header)}
        if header.startswith("[ext_resource"):
            files[fields["id"]] = fields["path"]
        if header.startswith("[node"):
            key = fields.pop("unique_id") if "parent" in fields else "root"
            if parent := fields.get("parent"):
                ids[f"{parent}/{fields['name']}".removeprefix("./")] = key
                fields["parent"] = ids[parent]
            fields |= dict.fromkeys(re.findall(r"\w+", fields.pop("groups", "")), "in the group")
        elif header.startswith("[connection"):
            key, fields = ids[fields["to"]], {fields["signal"]: ids[fields["from"]]}
        elif header.startswith("[sub_resource"):
            key = fields["id"]
        else:
            continue
        fields |= re.findall(r"^(\S+) = (.*)", body, re.MULTILINE)
        for name, value in fields.items():
            named = re.sub(r'ExtResource\("([^"]*)"\)?', lambda found: files[found[1]], value)
            facts[key, name] = re.sub(r'SubResource\("(.*)"\)', r"\1", named)
    return facts, [path for path in ids if path != "."]


def is_whole(facts):
    """Whether all that a fact is about or refers to is there, and no siblings share a name."""
    there = {key for key, name in facts if name in ("name", "id")} | {"paint"}
    used = {value for (_, name), value in facts.items() if name in ("parent", "mesh", "timeout")}
    nodes = [key for key, name in facts if name == "parent"]
    places = {(facts[key, "parent"], facts.get((key, "name"))) for key in nodes}
    for key in nodes:
        for _ in nodes:
            key = facts.get((key, "parent"), key)
        if key != "root":
            return False
    return used | {key for key, _ in facts} <= there and len(places) == len(nodes)


class Session:
    def __init__(self, editor, chance, copy):
        self.editor, self.chance, self.copy = editor, chance, copy
        self.numbers = iter(range(2, 1000))
        self.effects, self.undone = {}, set()
        self.inverses = []
        self.is_exact = True  # whether the inverses lead all the way back
        self.look()

    def look(self):
        self.editor.run("null")
        roughness = self.editor.by_hand(_WRITE_A_COPY % self.copy)
        self.text = self.copy.read_text()
        self.facts, self.paths = facts_in(self.text)
        self.facts["paint", "roughness"] = roughness

    def pick(self):
        return self.chance.choice([p for p in self.paths if not re.search("Crew|Fence", p)])

    def run(self):
        values = {"n": next(self.numbers), "few": self.chance.randrange(2)}
        code = self.chance.choice(EDITS).format(node=self.pick(), other=self.pick(), **values)
        before = self.facts
        record = self.editor.run(code + "\nEditorInterface.save_scene()" * self.saves_too())
        self.look()
        if before != self.facts:
            self.effects[record["index"]] = before, self.facts
            self.inverses.append(lambda: self.editor.agent.call("undo", index=record["index"]))

    def saves_too(self):
        return self.chance.random() < 0.2

    def edit_by_hand(self):
        target = _NODE.format(node=self.pick())
        old = self.editor.by_hand(f"return {target}.process_priority")
        self.editor.by_hand(set_by_hand(target, "process_priority", next(self.numbers)))
        self.inverses.append(
            lambda: self.editor.by_hand(set_by_hand(target, "process_priority", old))
        )
        self.look()

    def save(self):
        self.editor.saved()

    def reload(self):
        self.editor.saved()
        path = self.editor.by_hand("return scene.scene_file_path")
        self.editor.by_hand("EditorInterface.close_scene()")
        self.editor.run(f'await open_scene("{path}")')

    def reverse(self):
        if not self.effects:
            return
        index = self.chance.choice([*self.effects])
        method, opposite = ("redo", "undo") if index in self.undone else ("undo", "redo")
        source, target = self.effects[index][:: 1 if method == "redo" else -1]
        changed = {key for key in source | target if source.get(key) != target.get(key)}
        expected = {key: value for key, value in self.facts.items() if key not in changed}
        expected |= {key: target[key] for key in changed if key in target}
        is_free = all(self.facts.get(key) == source.get(key) for key in changed)
        is_moot = any(self.facts.get(key) == target.get(key) for key in changed)
        text, call = self.text, self.editor.agent.call
        is_promised = not call("conflicts", index=index, redo=method == "redo")["conflicts"]
        try:
            call(method, index=index)
        except CallError as refusal:
            assert not is_promised, refusal.message  # noqa: PT017
            assert not (is_free and is_whole(expected)), refusal.message  # noqa: PT017
            self.look()
            assert self.text == text
            return
        self.undone ^= {index}
        self.look()
        assert is_promised
        # Where later work has taken some of it away already, only the rest is left to do.
        if (is_free and is_whole(expected)) or not is_moot:
            assert self.facts == expected
        if self.text != text or not is_moot:
            self.inverses.append(lambda: call(opposite, index=index))
        self.is_exact &= is_free


@pytest.mark.parametrize(
    "seed", [*range(5), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(5, 60))]
)
def test_any_order_of_runs_edits_saves_reloads_undos_and_redos(level, seed, tmp_path):
    chance = random.Random(seed)
    session = Session(level, chance, tmp_path / "copy.tscn")
    weights = {"run": 6, "reverse": 7, "edit_by_hand": 2, "save": 1, "reload": 1}
    for action in chance.choices([*weights], [*weights.values()], k=40):
        getattr(session, action)()
    if session.is_exact:
        for inverse in reversed(session.inverses):
            inverse()
        assert _UID.sub("", level.saved()) == _UID.sub("", level.before)
