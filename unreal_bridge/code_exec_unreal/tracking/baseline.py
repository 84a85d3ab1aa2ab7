"""The level as it was, read actor by actor just before each is first edited."""

from collections.abc import Iterable
from typing import Any

from ..editor import world
from . import snapshot
from .edits import Edits
from .snapshot import Detail, State


class Baseline:
    def __init__(self, detail: Detail | None) -> None:
        """Without a detail, it follows from the level's size."""
        listed = world.actor_subsystem().get_all_level_actors()
        self.detail = snapshot.detail_for(len(listed)) if detail is None else detail
        self.states: dict[str, State] = {}
        self.is_whole = False
        self._unread = set(listed)
        self._listed = set(self._unread)

    def lists(self, actor: Any) -> bool:
        """The editor leaves out transient actors, and those inside a level instance."""
        if actor not in self._listed:  # It may be new.
            self._listed.update(world.actor_subsystem().get_all_level_actors())
        return actor in self._listed

    def read_families(self, actors: Iterable[Any]) -> None:
        """These, and those that hang from them."""
        for actor in self._unread.intersection(actors):
            self._read([actor, *actor.get_attached_actors(True, True)])

    def read_all(self) -> None:
        if not self.is_whole:
            self.is_whole = True
            self._listed.clear()  # A level may be about to load, which no reference should outlast.
            self._read(world.actor_subsystem().get_all_level_actors())

    def compare(self) -> tuple[Edits, int]:
        """The edits since, and how many actors have gone before they could be read."""
        listed = [*world.actor_subsystem().get_all_level_actors()]
        touched = [actor for actor in listed if actor not in self._unread]
        edits = Edits.between(self.states, snapshot.read(touched, self.detail))
        return edits, len(self._unread) - (len(listed) - len(touched))

    def _read(self, actors: Iterable[Any]) -> None:
        unread = [actor for actor in actors if actor in self._unread]
        self.states |= snapshot.read(unread, self.detail)
        self._unread.difference_update(unread)
