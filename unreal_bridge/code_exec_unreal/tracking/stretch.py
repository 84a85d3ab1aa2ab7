"""What a snippet edits while it has the main thread, learnt from snapshots and from its setters."""

from collections.abc import Iterator
from threading import get_ident
from types import SimpleNamespace
from typing import Any

import unreal

from code_exec import shielded

from ..editor import world
from ..editor.features import optional
from ..setters import DRESSING, PLACING, SETTER
from . import restore, snapshot
from .edits import Edits
from .snapshot import Detail

FEATURE = "Recording plain setters"
_RECORDS_ITSELF = "set_editor_property", "set_editor_properties"

Setting = tuple[str, str]  # an object's path, and the setter or property


class Stretch:
    def __init__(self, detail: Detail | None, is_narrow: bool) -> None:
        """A narrow stretch edits only through announced setters, so only their actors are read."""
        self.is_narrow = is_narrow
        self.recorded: dict[Setting, None] = {}
        self.unrecorded: dict[Setting, None] = {}
        self.notified: dict[str, None] = {}  # The engine records these, if they change.
        actors = world.actor_subsystem().get_all_level_actors()
        self.level = world.level()
        self.detail = snapshot.detail_for(len(actors)) if detail is None else detail
        self._before = {} if is_narrow else snapshot.read(actors, self.detail)
        self._unread = set(actors) if is_narrow else set()
        self._read: list[Any] = []
        self._in_transaction: set[str] = set()
        self._thread = get_ident()

    def edits(self) -> Edits:
        if not self.is_narrow:
            return Edits.between(self._before, snapshot.take(self.detail))
        return Edits.between(self._before, snapshot.read(self._read, self.detail))

    def watch(self, owner: Any, name: str) -> Any:
        """The snippet is about to write through `owner.name`. Return what it is to use as owner."""
        if get_ident() != self._thread:
            return owner
        if isinstance(owner, type | unreal.Subsystem):
            if SETTER.match(name) and hasattr(owner, name):
                return SimpleNamespace(**{name: self._watching_subject(getattr(owner, name), name)})
        elif isinstance(owner, unreal.Object) and hasattr(type(owner), name):
            self._before_write(owner, name)
        return owner

    def _watching_subject(self, function: Any, name: str) -> Any:
        """A library's setter edits its first argument."""

        def call(*arguments: Any, **keywords: Any) -> Any:
            subject = next(iter((*arguments, *keywords.values())), None)
            if isinstance(subject, unreal.Object):
                self._before_write(subject, name)
            return function(*arguments, **keywords)

        return call

    @shielded
    def _before_write(self, thing: Any, name: str) -> None:
        try:
            path = thing.get_path_name()
        except Exception:  # Its world is gone, which the setter itself is about to say.
            return
        if path.startswith("/Engine/Transient") or isinstance(thing, unreal.World | unreal.Package):
            return
        actor = thing.get_owner() if isinstance(thing, unreal.ActorComponent) else thing
        actor = actor if isinstance(actor, unreal.Actor) else None
        if actor and actor in self._unread:
            attached = actor.get_attached_actors(True, True)
            family = [each for each in (actor, *attached) if each in self._unread]
            self._before |= snapshot.read(family, self.detail)
            self._unread.difference_update(family)
            self._read += family
        if actor and self._is_in_snapshot(thing, actor, name):
            return
        if actor and path not in self._in_transaction:
            self._in_transaction.add(path)
            self._record_earlier_edits(actor)
        if name in _RECORDS_ITSELF:
            self.notified[path] = None
        elif (path, name) not in self.recorded:
            (self.recorded if _record(thing, name) else self.unrecorded)[path, name] = None

    def _is_in_snapshot(self, thing: Any, actor: Any, name: str) -> bool:
        if actor.get_path_name() not in self._before:  # The editor does not list every actor.
            return False
        if PLACING.match(name):
            return self.detail >= Detail.PLACES and (
                thing is actor or thing == actor.root_component
            )
        is_dressed = isinstance(thing, unreal.Actor | unreal.MeshComponent)
        return self.detail is Detail.FULL and is_dressed and bool(DRESSING.match(name))

    @optional(FEATURE)
    def _record_earlier_edits(self, actor: Any) -> None:
        """An object is recorded once a transaction, and plain setters may have been at it."""
        now = snapshot.read(_with_ancestors(actor), self.detail)
        before = {path: self._before[path] for path in now if path in self._before}
        restore.record_plain_setters(Edits.between(before, now))


@optional(FEATURE)
def _record(thing: Any, name: str) -> bool:
    """Hiding an actor for now leaves nothing to save, and metadata is not in its object."""
    return bool(thing.modify("temporarily" not in name)) and "metadata" not in name


def _with_ancestors(actor: Any) -> Iterator[Any]:
    while actor:
        yield actor
        actor = actor.get_attach_parent_actor()
