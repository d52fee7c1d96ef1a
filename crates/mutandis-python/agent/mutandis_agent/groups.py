"""Finding, among thousands of objects, the few that may have changed.

Each kind of group has its own quick way.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable
from gc import get_referents
from itertools import chain, compress, count, repeat
from operator import is_, ne
from struct import Struct
from typing import Any

from .memory import Memory, Span, Spans
from .undo import PutBack

#: It keeps an item that moves from one object to the next from going unseen.
SEPARATOR = (object(),)


class Watched:
    """One view of an object's state, with what that view last showed."""

    __slots__ = ("held", "is_comparable", "is_ordered", "look", "put_back", "value")

    def __init__(self, value: Any, look: Callable[[Any], list[Any]], put_back: PutBack | None = None) -> None:
        self.value = value
        self.put_back = put_back
        self.look = look
        self.held = look(value)
        self.is_ordered: Callable[[Any], bool] | None = None
        #: Whether a change of it can be told from another change in another process.
        self.is_comparable = True


class Group:
    """Its members, which are in the order of their addresses, are each looked at every time."""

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

    def note_unchanged(self, member: Watched) -> None:
        """A suspect has turned out to be as it was."""


class ByValues(Group):
    """For views that give plain values."""

    def suspects(self) -> Iterable[Watched]:
        return [member for member in self.members if member.look(member.value) != member.held]


class ByVersions(Group):
    size = 256

    def __init__(self, members: list[Watched], memory: Memory) -> None:
        self.spans = Spans(memory, [memory.version_of(member.value) for member in members])
        self.unchanged: dict[Watched, tuple[list[Any], list[Any]]] = {}
        super().__init__(members, memory)

    def refresh(self) -> None:
        self.versions = self.spans.read()

    def suspects(self) -> Iterable[Watched]:
        if self.spans.hold(self.versions):
            return ()
        now = self.spans.read()
        differs = (
            map(ne, array("Q", now), array("Q", self.versions)) if now and self.versions else repeat(True)
        )
        changed = compress(self.members, differs)
        suspects = [member for member in changed if not self.has_come_back(member)]
        self.versions = self.versions if suspects else now
        return suspects

    def has_come_back(self, member: Watched) -> bool:
        """The runner changes a few large dictionaries around each test, and puts them back."""
        held, items = self.unchanged.get(member, (None, ()))
        return (
            held is member.held
            and len(items) == 2 * dict.__len__(member.value)
            and all(map(is_, items, flat(member.value)))
        )

    def note_unchanged(self, member: Watched) -> None:
        self.unchanged[member] = member.held, flat(member.value)


def flat(dictionary: Any) -> list[Any]:
    return [*dict.keys(dictionary), *dict.values(dictionary)]


class ByMemory(Group):
    """For objects that have their parts' addresses in a few known places."""

    size = 256

    def __init__(self, members: list[Watched], memory: Memory) -> None:
        self.spans: list[list[Span]] = [[] for _ in members]
        #: Each member's parts, so that no other object gets one of their addresses.
        self.parts: list[object] = [None] * len(members)
        #: The places of the members that are suspects until the next refresh.
        self.doubted = set(range(len(members)))
        #: Those of the members that have outgrown their spans, and so are always suspects.
        self.outgrown: set[int] = set()
        self.is_new = True
        self.seen = b""
        #: Takes the bytes of all spans apart, into those of each member.
        self.split: Callable[[bytes], tuple[bytes, ...]]
        super().__init__(members, memory)

    def refresh(self) -> None:
        has_moved, earlier = False, self.split(self.seen) if self.seen else ()
        for place in self.doubted:
            value = self.values[place]
            spans, self.parts[place] = self.memory.spans_of(value), get_referents(value)
            has_moved, self.spans[place] = has_moved or spans != self.spans[place], spans
            if not (self.is_new or self.memory.shows_all_parts(value)):
                self.outgrown.add(place)
        if has_moved:
            self.all_spans = Spans(self.memory, chain.from_iterable(self.spans))
            self.split = Struct("".join(f"{sum(size for _, size in some)}s" for some in self.spans)).unpack
        self.seen, self.is_new = self.all_spans.read(), False
        # A finalizer or another thread may have changed a member meanwhile, and freed the items that its
        # spans lead to.
        late = set(compress(count(), map(ne, earlier, self.split(self.seen)))) if self.seen else set()
        late -= self.doubted
        late.update(at for at in self.doubted if self.memory.spans_of(self.values[at]) != self.spans[at])
        self.doubted, self.is_consistent = self.outgrown | late, not late

    def suspects(self) -> Iterable[Watched]:
        if not (self.is_consistent and self.all_spans.hold(self.seen)):
            now = self.all_spans.read()
            differs = map(ne, self.split(now), self.split(self.seen)) if now and self.seen else repeat(True)
            self.doubted.update(compress(count(), differs))
        return [self.members[place] for place in self.doubted]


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
