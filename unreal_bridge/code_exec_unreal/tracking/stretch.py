"""What a snippet edits while it has the main thread, learnt from its calls and from snapshots.

Most of the engine's setters record nothing for undo, so each object is recorded before its first
edit. An actor is read just before that too, and a run that only reads costs no snapshot.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from threading import get_ident
from typing import Any

import unreal

from code_exec import shielded

from ..editor import world
from ..editor.features import failures, optional
from ..effects import Effect
from . import calls, hooks, restore, snapshot
from .calls import Call
from .edits import Edits
from .loans import Loans, with_earlier_values
from .snapshot import Detail, State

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
        """Without a detail, it follows from the level's size."""
        self.detail, self.level = detail, world.level()
        self.unlisted = Unlisted()
        self.has_edited = self.has_saved = False
        self.has_recorded = False  # anything, if only the selection
        self._loans, self._thread = loans, get_ident()
        self._before: dict[str, State] | None = None
        self._unread: set[Any] = set()
        self._is_whole = self._is_busy = False
        self._recorded: dict[Any, bool] = {}
        self._settling: set[int] = set()
        self._tracked: set[str] = set()  # the actors whose tracked values were set

    def begin(self) -> None:
        if hooks.FEATURE in failures:
            self._prepare(Call("calls that could not be watched", Effect.UNKNOWN, is_bounded=False))
        self._loans.begin_stretch()
        hooks.watcher = self

    def end(self) -> Edits | None:
        """None if it made no call that could edit."""
        for owner in self._loans.owners():
            self._settle(owner)
        if self._before is None:
            return None
        actors = world.actor_subsystem().get_all_level_actors()
        if gone := len(self._unread.difference(actors)):
            self.unlisted.unchecked[f"the removal of {gone:,} actors"] = None
        touched = (actor for actor in actors if actor not in self._unread)
        edits = Edits.between(self._before, snapshot.read(touched, self._detail))
        if self._is_whole:
            restore.record_plain_setters(edits)
        for actor in filter(None, map(world.find_actor, edits.after.keys() & self._tracked)):
            actor.modify()  # Or the editor would close without asking to save it.
        return edits

    def calling(self, owner: Any, name: str, arguments: tuple[Any, ...]) -> None:
        self._hear(name, lambda: calls.of_method(owner, name, arguments))

    def writing(self, owner: Any, name: str, value: Any) -> None:
        self._hear(name, lambda: calls.of_write(owner, name, value))

    def lending(self, owner: Any, name: str, value: Any) -> None:
        if not self._is_busy and get_ident() == self._thread:
            self._lend(owner, name, value)

    @shielded
    @optional(hooks.FEATURE)
    def _lend(self, owner: Any, name: str, value: Any) -> None:
        self._loans.add(owner, name, value)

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
        self.has_saved |= call.effect is Effect.SAVES
        self.has_recorded |= call.effect not in (Effect.NONE, Effect.SAVES)
        if call.effect in (Effect.NONE, Effect.SAVES, Effect.SELECTS):
            return
        things = [call.subject, *call.others] if call.subject else [*call.others]
        actors = [actor for thing in things if (actor := _actor_of(thing))]
        self._read(None if _reaches_far(call, actors) else actors)
        if not call.is_bounded:
            self.unlisted.unchecked[call.name] = None
        if call.effect is Effect.POPULATES:
            return
        for actor in actors:
            self._record_actor(actor, with_parent="tach_" in call.name)
        if call.subject:
            self._note_edit(call)
        else:
            for thing in filter(self._record, things):
                self.unlisted.suspected[thing.get_path_name(), call.name] = None

    def _note_edit(self, call: Call) -> None:
        thing, actor = call.subject, _actor_of(call.subject)
        is_recorded = self._record(thing)
        if actor and self._is_in_snapshot(call, actor):
            self._tracked.add(actor.get_path_name())
            return
        if "temporarily" not in call.name:  # Hiding an actor for now leaves nothing to save.
            thing.modify()
        if not is_recorded or "metadata" in call.name:  # That is not kept in its object.
            self.unlisted.unrecorded[thing.get_path_name(), call.name] = None
            return
        self.has_edited = True
        if call.effect is not Effect.RECORDS:
            self.unlisted.edited[thing.get_path_name(), call.name] = None

    def _is_in_snapshot(self, call: Call, actor: Any) -> bool:
        if actor.get_path_name() not in (self._before or ()):  # The editor does not list them all.
            return False
        if call.effect is Effect.PLACES:
            placed = actor if "actor_" in call.name else actor.root_component
            return self._detail >= Detail.PLACES and bool(call.subject == placed)
        kind = {Effect.FILES: unreal.Actor, Effect.DRESSES: unreal.MeshComponent}.get(call.effect)
        return self._detail is Detail.FULL and isinstance(call.subject, kind or ())

    @property
    def _detail(self) -> Detail:
        assert self.detail is not None
        return self.detail

    def _read(self, actors: Iterable[Any] | None) -> None:
        """These and those that hang from them, or else all."""
        if self._before is None:
            listed = world.actor_subsystem().get_all_level_actors()
            self._before, self._unread = {}, set(listed)
            self.detail = snapshot.detail_for(len(listed)) if self.detail is None else self.detail
        if actors is None:
            listed = () if self._is_whole else world.actor_subsystem().get_all_level_actors()
            self._is_whole = True
        else:
            unread = self._unread.intersection(actors)
            listed = [
                each for one in unread for each in (one, *one.get_attached_actors(True, True))
            ]
        family = [actor for actor in listed if actor in self._unread]
        self._before |= snapshot.read(family, self._detail)
        self._unread.difference_update(family)

    def _record_actor(self, actor: Any, with_parent: bool) -> None:
        """Many of an actor's setters write to its components. A parent lists its children."""
        if actor not in self._recorded:
            components = actor.get_components_by_class(unreal.ActorComponent)
            for thing in (actor, *components):
                self._settle(thing)
            for thing in (actor, *components):
                self._record(thing)
        if with_parent and (parent := actor.get_attach_parent_actor()):
            self._record_actor(parent, with_parent=False)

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


def _actor_of(thing: Any) -> Any:
    actor = thing.get_owner() if isinstance(thing, unreal.ActorComponent) else thing
    return actor if isinstance(actor, unreal.Actor) else None


def _reaches_far(call: Call, actors: list[Any]) -> bool:
    """Whether it may move or dress other actors than those that it is given."""
    if call.effect is Effect.POPULATES:
        return "selected" in call.name
    if call.effect is Effect.SETS and call.is_bounded:  # It may run a construction script.
        return any(actor.get_class().get_name().endswith("_C") for actor in actors)
    return not call.is_bounded or (call.effect is Effect.UNKNOWN and bool(actors))
