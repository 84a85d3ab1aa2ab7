"""Runs, hand edits, undos, redos and restarts in a seeded order, against a simple model.

No value is written twice, so a run can be undone just if each of its places still holds what it
left there, or already holds what it found.
"""

import itertools
import json
import random
from dataclasses import dataclass

import pytest

from code_exec_service.rpc import CallError
from tests.service.helpers import actors, by_hand

ACTORS, FILES = ("a", "b", "c"), ("x.txt", "y.txt")


@dataclass
class Run:
    index: int
    task: str
    old: dict
    new: dict
    undone: set


def reversed_state(state, parts, is_undo):
    """None if one of the parts, each a run and a place, meets a conflict."""
    state = dict(state)
    for place in {place for _, place in parts}:
        row = [(run.old[place], run.new[place]) for run, other in parts if other == place]
        row = [(new, old) for old, new in reversed(row)] if is_undo else row
        value = state[place]
        for source, goal in row:  # what the value is past already is left out
            fits = value in (source, goal)
            value = goal if fits else value
        if not fits:
            return None
        state[place] = value
    return state


class Trial:
    def __init__(self, start_host, project, seed):
        self.start_host, self.project, self.random = start_host, project, random.Random(seed)
        self.values, self.runs = map(str, itertools.count()), []
        self.state = {place: next(self.values) for place in ACTORS + FILES}
        for name in FILES:
            (project / name).write_text(self.state[name])
        self.start()

    def start(self):
        level = {name: self.state[name] for name in ACTORS}
        (self.project / "level.json").write_text(json.dumps(level))
        self.toy = self.start_host(toy=True)

    def restart(self):
        self.toy.kill()
        self.start()

    def statements(self, new):
        return "\n".join(
            f"editor.actors[{place!r}] = {value!r}"
            if place in ACTORS
            else f"with open({str(self.project / place)!r}, 'w') as file: file.write({value!r})"
            for place, value in new.items()
        )

    def edits(self, most):
        places = self.random.sample(ACTORS + FILES, self.random.randint(1, most))
        return {place: next(self.values) for place in places}

    def run(self):
        new, title = self.edits(most=2), self.random.choice("PQ")
        record = self.toy.execute(self.statements(new), task=title)
        self.runs.append(Run(record["index"], record["task"]["id"], self.state, new, set()))
        self.state = self.state | new

    def rollback(self):
        assert self.toy.execute(self.statements(self.edits(most=3)), rollback=True)["success"]

    def hand_edit(self):
        by_hand(self.toy, self.statements(new := self.edits(most=1)))
        self.state = self.state | new

    def reverse(self):
        one, is_undo = self.random.choice(self.runs[-5:]), self.random.random() < 0.55
        params, runs = self.random.choice(
            [
                ({"index": one.index}, [one]),
                ({"since": one.index}, [run for run in self.runs if run.index >= one.index]),
                ({"task": one.task}, [run for run in self.runs if run.task == one.task]),
            ]
        )
        only = [self.random.choice([*one.new])] if self.random.random() < 0.3 else []
        parts = [
            (run, place)
            for run in runs
            for place in run.new
            if (place in run.undone) != is_undo and place in (only or run.new)
        ]
        expected = reversed_state(self.state, parts, is_undo) if parts else None
        forecast = self.toy.agent.call("conflicts", redo=not is_undo, only=only, **params)
        assert (forecast["obstacle"] is None) == (expected is not None), (params, forecast)
        if expected is None:
            with pytest.raises(CallError):
                self.toy.agent.call("undo" if is_undo else "redo", only=only, **params)
            return
        reply = self.toy.agent.call("undo" if is_undo else "redo", only=only, **params)
        assert reply["indexes"] == sorted({run.index for run, _ in parts})
        self.state = expected
        for run, place in parts:
            run.undone ^= {place}

    def check(self):
        files = {name: (self.project / name).read_text() for name in FILES}
        assert actors(self.toy) | files == self.state
        for run in self.runs[-3:]:
            record = self.toy.agent.call("get", index=run.index)
            left = [(run, place) for place in run.new if place not in run.undone]
            is_undoable = bool(left and reversed_state(self.state, left, is_undo=True))
            assert (record["undone"], record["redoable"]) == (not left, bool(run.undone))
            assert record["changes"]["undoable"] == is_undoable


@pytest.mark.parametrize(
    "seed", [0, 1, 2, *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 40))]
)
def test_the_editor_and_the_history_agree_with_the_model(start_host, project, seed):
    trial = Trial(start_host, project, seed)
    moves = {
        trial.run: 25,
        trial.reverse: 60,
        trial.hand_edit: 6,
        trial.rollback: 6,
        trial.restart: 2,
    }
    for move in [trial.run, *trial.random.choices([*moves], [*moves.values()], k=100)]:
        move()
        trial.check()
