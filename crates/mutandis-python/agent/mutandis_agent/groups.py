"""Finding, among thousands of objects, the few that may have changed.

Each kind of group has its own quick way.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from gc import get_referents
from itertools import chain, compress
from operator import ne
from typing import Any

from .memory import Memory

#: It keeps an item that moves from one object to the next from going unseen.
SEPARATOR = (object(),)


class Watched:
    """One view of an object's state, with what that view last showed."""

    __slots__ = ("held", "is_comparable", "is_ordered", "look", "value")

    def __init__(self, value: Any, look: Callable[[Any], list[Any]]) -> None:
        self.value = value
        self.look = look
        self.held = look(value)
        self.is_ordered: Callable[[Any], bool] | None = None
        #: Whether a change of it can be told from another change in another process.
        self.is_comparable = True


class Group:
    """Its members are each looked at every time."""

    size = 1000

    def __init__(self, members: list[Watched], memory: Memory) -> None:
        self.members = members
        self.memory = memory
        self.values = [member.value for member in members]
        self.refresh()

    def refresh(self) -> None:
        """Takes the members as they are now for unchanged."""

    def doubt(self) -> None:
        """Suspects the members until the next refresh, even if they go back to what they were at the last
        one.
        """

    def suspects(self) -> Iterable[Watched]:
        return self.members


class ByValues(Group):
    """For views that give plain values."""

    def suspects(self) -> Iterable[Watched]:
        return [member for member in self.members if member.look(member.value) != member.held]


class ByVersions(Group):
    size = 256

    def __init__(self, members: list[Watched], memory: Memory) -> None:
        self.read = memory.version_reader([member.value for member in members])
        super().__init__(members, memory)

    def refresh(self) -> None:
        self.versions = self.read()

    def suspects(self) -> Iterable[Watched]:
        now = self.read()
        return () if now == self.versions else list(compress(self.members, map(ne, now, self.versions)))


class ByReferents(Group):
    """One call of the garbage collector lists what all its members hold."""

    size = 128

    def __init__(self, members: list[Watched], memory: Memory) -> None:
        self.separated = tuple(chain.from_iterable((member.value, SEPARATOR) for member in members))
        super().__init__(members, memory)

    def view(self, *values: Any) -> list[Any]:
        return get_referents(*values)

    def refresh(self) -> None:
        self.kept = self.view(*self.separated)
        self.addresses = self.memory.addresses(self.kept)

    def doubt(self) -> None:
        self.addresses = None

    def suspects(self) -> Iterable[Watched]:
        return () if self.memory.addresses(self.view(*self.separated)) == self.addresses else self.members


class ByItems(ByReferents):
    """For dictionaries without versions. The collector does not list keys that are strings."""

    size = 16

    def view(self, *values: Any) -> list[Any]:
        view = get_referents(*values)
        view += chain.from_iterable(map(dict.keys, self.values))
        return view
