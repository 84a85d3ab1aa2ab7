"""What a snippet edits while it has the main thread, learnt from its calls and from snapshots.

Most of the engine's setters record nothing for undo, so each object is recorded before its first
edit. An actor is read just before that too, and a run that only reads costs no snapshot.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from threading import get_ident
from typing import Any

import unreal

from code_exec import shielded

from ..editor import world
from ..editor.features import failures, optional
from ..effects import Effect
from . import calls, hooks, restore
from .baseline import Baseline
from .calls import Call
from .edits import Edits
from .loans import Loans, with_earlier_values
from .snapshot import Detail

FEATURE = "The change report"

Setting = tuple[str, str]  # an object's path, and the method or property


@dataclass
class Unlisted:
    """The edits that no snapshot holds."""

    edited: dict[Setting, None] = field(default_factory=dict)
    suspected: dict[Setting, None] = field(default_factory=dict)  # recorded, in case
    unrecorded: dict[Setting, None] = field(default_factory=dict)
    unchecked: dict[str, None] = field(default_factory=dict)  # calls that may edit anything

    def extend(self, later: "Unlisted") -> None:
        for name, found in vars(later).items():
            getattr(self, name).update(found)


class Stretch:
    def __init__(self, detail: Detail | None, loans: Loans) -> None:
        self.detail, self.level = detail, world.level()
        self.unlisted = Unlisted()
        self.has_edited = self.has_saved = False
        self.has_recorded = False  # anything, if only the selection
        self._loans, self._thread = loans, get_ident()
        self._baseline: Baseline | None = None
        self._is_busy = False
        self._prepared: set[Call] = set()
        self._recorded: dict[Any, bool] = {}
        self._settling: set[int] = set()
        self._tracked: set[str] = set()  # the actors whose tracked values were set
        self._saved: set[str] = set()  # those of them that a save has come after

    def begin(self) -> None:
        hooks.hook_new_types()
        if hooks.FEATURE in failures:
            self._prepare(Call("calls that could not be watched", Effect.UNKNOWN, is_bounded=False))
        self._loans.begin_stretch()
        hooks.watcher = self

    def end(self) -> Edits | None:
        """None if it made no call that could edit."""
        if hooks.hook_new_types():
            self.unlisted.unchecked["a module that loaded during the run"] = None
        for owner in self._loans.owners():
            self._settle(owner)
        if self._baseline is None:
            return None
        edits, gone = self._baseline.compare()
        if gone:
            self.unlisted.unchecked[f"the removal of {gone:,} actors"] = None
        if self._baseline.is_whole:
            restore.record_plain_setters(edits, self._saved)
        _mark_unsaved(edits.after.keys() & (self._tracked - self._saved))
        return edits

    def calling(self, owner: Any, name: str, arguments: tuple[Any, ...]) -> None:
        self._hear(name, lambda: calls.of_method(owner, name, arguments))

    def writing(self, owner: Any, name: str, value: Any) -> None:
        self._hear(name, lambda: calls.of_write(owner, name, value))

    @shielded
    def lending(self, owner: Any, name: str, value: Any) -> None:
        if not self._is_busy and get_ident() == self._thread:
            try:
                self._loans.add(owner, name, value)
            except Exception:  # The engine cannot copy every kind of array.
                self.unlisted.unchecked[f"the use of {name}"] = None

    @shielded
    def _hear(self, name: str, understand: Callable[[], list[Call]]) -> None:
        if get_ident() != self._thread:
            self.unlisted.unchecked[f"{name} on another thread"] = None
        elif not self._is_busy:
            self._is_busy = True  # We call the engine too.
            try:
                self._prepare_all(understand)
            finally:
                self._is_busy = False

    @optional(FEATURE)
    def _prepare_all(self, understand: Callable[[], list[Call]]) -> None:
        for call in understand():
            self._prepare(call)

    def _prepare(self, call: Call) -> None:
        if call.effect is Effect.SAVES:
            self.has_saved = True
            _mark_unsaved(self._tracked - self._saved)
            self._saved |= self._tracked
            self._prepared.clear()  # Its package has to be marked as unsaved again.
        elif call.effect is Effect.SELECTS:
            self.has_recorded = True
        elif call.effect is not Effect.NONE and call not in self._prepared:
            self.has_recorded = True
            self._prepare_edit(call)
            self._prepared.add(call)

    def _prepare_edit(self, call: Call) -> None:
        things = [call.subject, *call.others] if call.subject else [*call.others]
        actors = [actor for thing in things if (actor := _actor_of(thing))]
        baseline = self._baseline = self._baseline or Baseline(self.detail)
        self.detail = baseline.detail
        if _reaches_far(call, actors):
            baseline.read_all()
        else:
            baseline.read_families(actors)
        if not call.is_bounded:
            self.unlisted.unchecked[call.name] = None
        if call.effect is Effect.POPULATES:
            if not all(map(baseline.lists, actors)):
                self.unlisted.unchecked[call.name] = None
            return
        for actor in actors:
            for each in _with_relatives(actor, call.name):
                self._record_actor(each)
        if call.subject:
            self._note_edit(call, baseline)
            return
        for thing in things:
            if self._record(thing):
                self.unlisted.suspected[thing.get_path_name(), call.name] = None
            else:
                self.unlisted.unchecked[call.name] = None

    def _note_edit(self, call: Call, baseline: Baseline) -> None:
        thing, actor = call.subject, _actor_of(call.subject)
        is_recorded = self._record(thing)
        if actor and _is_in_snapshot(call, actor, baseline):
            self._tracked.add(path := actor.get_path_name())
            if path in self._saved:  # Even its old place is now news to the file.
                actor.modify()
            return
        if "temporarily" not in call.name:  # Hiding an actor for now leaves nothing to save.
            thing.modify()
        if not is_recorded or "metadata" in call.name:  # That is not kept in its object.
            self.unlisted.unrecorded[thing.get_path_name(), call.name] = None
            return
        self.has_edited = True
        if call.effect is not Effect.RECORDS:
            self.unlisted.edited[thing.get_path_name(), call.name] = None

    def _record_actor(self, actor: Any) -> None:
        """Many of an actor's setters write to its components."""
        if actor not in self._recorded:
            components = actor.get_components_by_class(unreal.ActorComponent)
            for thing in (actor, *components):
                self._settle(thing)
            for thing in (actor, *components):
                self._record(thing)

    def _record(self, thing: Any) -> bool:
        if thing not in self._recorded:
            self._settle(thing)
            self._recorded[thing] = bool(thing.modify(False))
        return self._recorded[thing]

    def _settle(self, owner: Any) -> None:
        """Treat what was edited in place as if it were being set now."""
        earlier = {} if id(owner) in self._settling else self._loans.edited(owner)
        writes = [call for name in earlier for call in calls.of_write(owner, name, earlier[name])]
        if not writes:
            return

        def prepare() -> None:
            for call in writes:
                self._prepare(call)

        if owner in self._recorded:
            prepare()
            return
        self._settling.add(id(owner))
        try:
            with_earlier_values(owner, earlier, prepare)
        except Exception:  # The property is read-only.
            self.unlisted.unrecorded |= {(owner.get_path_name(), name): None for name in earlier}
        self._settling.remove(id(owner))


def _mark_unsaved(paths: set[str]) -> None:
    """Or a save would leave them out, and the editor would close without asking."""
    for actor in filter(None, map(world.find_actor, paths)):
        actor.modify()


def _actor_of(thing: Any) -> Any:
    actor = thing.get_owner() if isinstance(thing, unreal.ActorComponent) else thing
    return actor if isinstance(actor, unreal.Actor) else None


def _with_relatives(actor: Any, name: str) -> Iterator[Any]:
    """Those that a call of this name edits too."""
    yield actor
    if re.search("visibility|hidden|mobility", name):
        yield from actor.get_attached_actors(True, True)
    while re.search("attach_|detach_|mobility", name) and (
        actor := actor.get_attach_parent_actor()
    ):
        yield actor


def _is_in_snapshot(call: Call, actor: Any, baseline: Baseline) -> bool:
    if actor.get_path_name() not in baseline.states:  # The editor does not list every actor.
        return False
    if call.effect is Effect.PLACES:
        placed = actor if "actor_" in call.name else actor.root_component
        return baseline.detail >= Detail.PLACES and bool(call.subject == placed)
    kind = {Effect.FILES: unreal.Actor, Effect.DRESSES: unreal.MeshComponent}.get(call.effect)
    return baseline.detail is Detail.FULL and isinstance(call.subject, kind or ())


def _reaches_far(call: Call, actors: list[Any]) -> bool:
    """Whether it may move or dress other actors than those that it is given."""
    if call.effect is Effect.POPULATES:
        return "selected" in call.name
    if not call.is_bounded or call.effect is Effect.UNKNOWN:
        return True
    if not actors:  # What a Blueprint or its template gets, its instances get.
        return isinstance(call.subject, unreal.Blueprint | unreal.ActorComponent)
    # It may run a construction script.
    is_blueprint = (actor.get_class().get_name().endswith("_C") for actor in actors)
    return call.effect is Effect.SETS and any(is_blueprint)
