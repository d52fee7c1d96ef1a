"""Watching every object that the modules lead to, and describing what changes in them.

An object is known by the order in which it was found. So two processes with the same past give the same
description of the same change.
"""

from __future__ import annotations

import builtins
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from gc import get_referents
from types import CodeType, FunctionType, GeneratorType
from typing import Any, NamedTuple

from . import benign, undo
from .groups import ByItems, ByMemory, ByReferents, ByValues, ByVersions, Group, Watched
from .libraries import ForeignCalls, Libraries
from .memory import Memory
from .origins import Origin, Origins, is_module, is_native, names_of
from .shapes import (
    LEAF,
    OPAQUE,
    WITH_FIELDS,
    Shape,
    code_label,
    function_parts,
    is_text_in_memory,
    items_of,
    namespace_items,
    shape_of_type,
    written_in_c,
)
from .views import PLAIN, is_back, is_unchanged

#: The framework's objects that hold values of the tests'.
HOLDERS = {"Mark", "MarkDecorator", "ParameterSet", "FixtureFunctionDefinition", "MonkeyPatch"}
HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8
CLASS_NAMES = vars(type)["__dict__"].__get__

Changes = list[tuple[Watched, list[Any]]]


class Checkpoint(NamedTuple):
    """What a heap knew at some moment. Its tables only grow, so their sizes are enough."""

    objects: int
    shapes: int
    opaque: int
    groups: list[Group]
    if_mentioned: dict[str, tuple[list[Any], int]]
    #: What each view that has changed since then showed at that moment.
    held: dict[Watched, list[Any]]


class Heap:
    def __init__(self, origins: Origins, memory: Memory, passed_over: Iterable[object]) -> None:
        self.origins = origins
        self.memory = memory
        self.libraries = Libraries(memory)
        #: Each object's number, by its address. ``kept`` holds the objects, so that no address is used again.
        self.numbers: dict[int, int] = {}
        self.kept: list[object] = []
        self.shapes: dict[int, Shape] = {}
        self.groups: list[Group] = []
        self.ungrouped: dict[type[Group], list[Watched]] = defaultdict(list)
        #: The objects that cannot be seen into.
        self.opaque: list[object] = []
        #: Whether there is state that no object shows, in compiled code that cannot be watched.
        self.has_hidden_state = False
        #: Objects still to be looked into: those that the standard library keeps for itself come last.
        self.queues: tuple[deque[Any], deque[Any]] = (deque(), deque())
        #: The names that the project's functions use. A few of them show state that is otherwise out of
        #: reach.
        self.mentioned: set[str] = set()
        self.if_mentioned: dict[str, list[tuple[Any, Callable[[Any], object]]]] = defaultdict(list)
        self.description: list[object] | None = None
        self.checkpoint: Checkpoint | None = None
        for value in passed_over:
            self.is_new(value)

    def is_new(self, value: object) -> bool:
        if id(value) in self.numbers:
            return False
        self.numbers[id(value)] = len(self.kept)
        self.kept.append(value)
        return True

    def needs_events(self, value: Any) -> bool:
        """Whether it is shared, and no comparison would show a change to its code, its name or its class."""
        is_compared = type(value) is FunctionType and self.origin_of(value) is Origin.PROJECT
        return id(value) in self.numbers and not is_compared

    def origin_of(self, function: FunctionType) -> Origin:
        return self.origins.of(function.__globals__.get("__name__"))

    def add_modules(self, modules: Iterable[object]) -> None:
        """The project's come first, so that an object which it shares with the standard library counts as its
        own.
        """
        found = [module for module in modules if is_module(module)]
        found.sort(key=lambda module: self.origins.of(names_of(module).get("__name__")).value)
        for module in [module for module in found if self.is_new(module) and self.is_new(names_of(module))]:
            self.enter_module(module)

    def add_namespace(self, names: dict[Any, Any], passed_over: Collection[object] = ()) -> None:
        """Such a dictionary stands for something else, so changing it back would undo nothing."""
        self.is_new(names)
        self.watch_namespace(names, passed_over, is_standard=False, put_back=None)

    def add(self, values: Iterable[Any], is_standard: bool = False) -> None:
        queue, numbers = self.queues[is_standard], self.numbers
        for value in values:
            kind = type(value)
            if type(kind) is type and kind in PLAIN:
                if self.description is not None:
                    self.description.append(hex(value) if kind is int else value)
                continue
            if (address := id(value)) not in numbers:
                numbers[address] = len(self.kept)
                self.kept.append(value)
                queue.append(value)
            if self.description is not None:
                self.description.append([numbers[address]])

    def follow(self) -> None:
        """Looks into all that has been added, and into all that it leads to."""
        counted, standard = self.queues
        while (counted or standard) and not self.has_hidden_state:
            is_standard = not counted
            value = (counted or standard).popleft()
            kind = type(value)
            if kind is FunctionType:
                self.enter_function(value)
            elif issubclass(kind, type):
                self.enter_class(value)
            elif is_module(value):
                if self.is_new(names_of(value)):
                    self.enter_module(value)
            else:
                self.enter_instance(value, is_standard)
        for name in self.mentioned.intersection(self.if_mentioned):
            for value, reader in self.if_mentioned.pop(name):
                self.poll(value, reader)
        for method, members in self.ungrouped.items():
            size = method.size
            if (last := self.last_group(method)) and len(last.members) + len(members) <= size:
                self.groups.remove(last)
                members[:0] = last.members
            # Memory is read several times faster in its own order.
            members.sort(key=lambda member: id(member.value))
            self.groups += [
                method(members[at : at + size], self.memory) for at in range(0, len(members), size)
            ]
        self.ungrouped.clear()

    def last_group(self, method: type[Group]) -> Group | None:
        """The latest group of this kind, if none of its members has a change that is still to be reported."""
        last = next((group for group in reversed(self.groups) if type(group) is method), None)
        return last if last is not None and not last.suspects() else None

    def note(self, *facts: object) -> None:
        if self.description is not None:
            self.description.append(facts)

    def watch(self, method: type[Group], watched: Watched, is_standard: bool) -> None:
        # The standard library may keep a copy of the same state where it is not seen: in C, or in a cache.
        if is_standard and not any(watched.value is plain for plain in (vars(builtins), sys.path, sys.argv)):
            watched.put_back = None
        self.ungrouped[method].append(watched)
        self.add(watched.held, is_standard)

    def poll(self, value: object, reader: Callable[[Any], object], method: type[Group] = ByValues) -> Watched:
        watched = Watched(value, lambda value: [reader(value)], undo.put_back_setting)
        self.ungrouped[method].append(watched)
        self.note(watched.held)
        return watched

    def watch_dictionary(self, watched: Watched, is_standard: bool) -> None:
        self.watch(ByVersions if self.memory.has_versions else ByItems, watched, is_standard)

    def watch_parts(self, watched: Watched, is_standard: bool) -> None:
        if type(watched.value) is GeneratorType:
            method = Group if sys.version_info < (3, 11) else ByReferents
        else:
            method = ByMemory if self.memory.shows_all_parts(watched.value) else ByReferents
        self.watch(method, watched, is_standard)

    def watch_namespace(
        self, names: object, passed_over: Collection[object], is_standard: bool, put_back: undo.PutBack | None
    ) -> None:
        self.watch_dictionary(Watched(names, partial(namespace_items, passed_over), put_back), is_standard)

    def benign_in(self, module: Any, origin: Origin) -> Collection[object]:
        by_module = benign.STANDARD if origin is Origin.STANDARD else benign.PACKAGES
        return by_module.get(module, benign.ANYWHERE)

    def enter_module(self, module: object) -> None:
        names = names_of(module)
        name = names.get("__name__")
        origin = self.origins.of(name)
        self.note("module", name)
        if names is vars(builtins):
            self.watch_dictionary(Watched(names, builtin_items, undo.globals_of(names)), is_standard=True)
        elif origin is not Origin.FRAMEWORK:
            if origin is not Origin.STANDARD and is_native(names):
                self.has_hidden_state |= not self.libraries.watch_module(names["__file__"])
            self.watch_namespace(
                names, self.benign_in(name, origin), origin is Origin.STANDARD, undo.globals_of(names)
            )

    def enter_class(self, kind: type) -> None:
        # Before Python 3.10, a type that is written in C has no names until it is first used.
        [names] = get_referents(CLASS_NAMES(kind)) or [{}]
        origin, flags = self.origins.of(names.get("__module__")), vars(type)["__flags__"].__get__(kind)
        self.note("class", vars(type)["__qualname__"].__get__(kind))
        if flags & HEAP_TYPE and not flags & IMMUTABLE_TYPE and origin is not Origin.FRAMEWORK:
            self.is_new(names)
            self.watch_namespace(
                names,
                self.benign_in(names.get("__module__"), origin),
                origin is Origin.STANDARD,
                undo.attributes_of(kind),
            )
            self.add([type(kind), *vars(type)["__bases__"].__get__(kind)])
            if origin is Origin.PROJECT:
                self.if_mentioned["__subclasses__"].append((kind, subclass_names))

    def enter_function(self, function: FunctionType) -> None:
        """Unless it is the project's, only an audit event tells of a change to its code or its defaults."""
        module = function.__globals__.get("__name__")
        origin, code = self.origins.of(module), function.__code__
        if self.description is not None:
            self.note("function", function.__qualname__, code_label(code))
        if origin is Origin.FRAMEWORK:
            return
        cells: Iterable[object] = function.__closure__ or ()
        if origin is Origin.STANDARD:
            if cells and module in benign.STANDARD:
                cells = [
                    cell for name, cell in zip(code.co_freevars, cells) if name not in benign.STANDARD[module]
                ]
            if cells or function.__dict__:
                self.add([*cells, function.__dict__ or None], is_standard=True)
            return
        self.add(
            [*cells, function.__dict__, function.__defaults__, function.__kwdefaults__, function.__globals__]
        )
        if origin is Origin.PROJECT:
            self.mentioned.update(names_in(code))
            self.watch_parts(Watched(function, function_parts, undo.put_back_function), is_standard=False)

    def enter_instance(self, value: Any, is_standard: bool) -> None:
        kind = type(value)
        shape = self.shapes.get(id(kind)) or self.learn_shape(kind, is_standard)
        if shape.reader and self.memory.words is not None and is_text_in_memory(value):
            shape = WITH_FIELDS
        if kind.__name__ == "_lru_cache_wrapper":
            if self.origins.of(getattr(value, "__module__", None)) in (Origin.STANDARD, Origin.FRAMEWORK):
                return
            self.if_mentioned["cache_info"].append((value, lambda cached: tuple(kind.cache_info(cached))))
        if self.description is not None:
            self.note(self.numbers[id(kind)], kind.__name__, shape.label(value))
        if not is_standard and shape.is_opaque(value):
            self.opaque.append(value)
        if shape.reader is not None:
            self.poll(value, shape.reader)
        if shape.has_fields:
            method = ByMemory if self.memory.shows_all_parts(value) else ByValues
            self.poll(value, self.memory.fields, method).is_comparable = False
        if shape.is_dictionary:
            self.watch_dictionary(Watched(value, items_of, undo.put_back_items), is_standard)
        if is_logger(kind) and self.is_new(vars(value)):
            self.watch(Group, Watched(vars(value), logger_items), is_standard)
        if shape.is_mutable:
            watched = Watched(value, shape.parts, undo.put_back_parts)
            watched.is_ordered = shape.is_ordered
            self.watch_parts(watched, is_standard)
        else:
            self.add(shape.parts(value), is_standard)

    def learn_shape(self, kind: type, is_standard: bool) -> Shape:
        module = (CLASS_NAMES(kind) or {}).get("__module__")
        is_the_frameworks = self.origins.of(module) is Origin.FRAMEWORK and kind.__name__ not in HOLDERS
        is_benign = is_the_frameworks or kind.__name__ in benign.PACKAGES.get(str(module), ())
        shape = LEAF if is_benign else shape_of_type(kind, self.memory)
        if shape is OPAQUE and not is_standard and self.is_guarded(kind):
            # The interpreter itself can set some of its fields.
            shape = WITH_FIELDS
        # Whether a type's shape is known yet must not show in a description.
        description, self.description = self.description, None
        self.add([kind])
        self.description, self.shapes[id(kind)] = description, shape
        return shape

    def is_guarded(self, kind: type) -> bool:
        """A type that is none of the standard library's has its code in compiled modules, which are all
        watched.
        """
        base = written_in_c(kind)
        if self.origins.of(base.__module__) is not Origin.STANDARD:
            return bool(self.libraries.watched)
        return ForeignCalls.watch(kind, base) or self.libraries.watch_type(base)

    def changes(self) -> Changes:
        """The views that differ from what they last showed, with what they show now."""
        changes: Changes = []
        for group in self.groups:
            if suspects := group.suspects():
                before = len(changes)
                for watched in suspects:
                    now = watched.look(watched.value)
                    if is_unchanged(watched, now):
                        group.note_unchanged(watched)
                    else:
                        changes.append((watched, now))
                if len(changes) == before:
                    group.refresh()
                else:
                    group.doubt()
        return changes

    def accept(self, changes: Changes, describes: bool) -> list[object] | None:
        """Takes the changes for the new state, and describes them if asked."""
        self.description = [] if describes else None
        for watched, now in sorted(changes, key=lambda change: self.rank_of(change[0])):
            self.note("changed", self.numbers[id(watched.value)], len(now))
            if self.checkpoint:
                self.checkpoint.held.setdefault(watched, watched.held)
            watched.held = now
            self.add(now)
        self.follow()
        description, self.description = self.description, None
        return description

    def rank_of(self, watched: Watched) -> tuple[int, str]:
        """It is the same in each process, even for two views of one object."""
        return self.numbers[id(watched.value)], getattr(watched.look, "__name__", "")

    def set_checkpoint(self) -> None:
        waiting = {name: (readers, len(readers)) for name, readers in self.if_mentioned.items()}
        self.checkpoint = Checkpoint(
            len(self.kept), len(self.shapes), len(self.opaque), self.groups[:], waiting, {}
        )

    def has_accepted_changes(self) -> bool:
        return self.checkpoint is None or bool(self.checkpoint.held)

    def go_back(self, changes: Changes) -> bool:
        """Tries to undo all since the checkpoint, given the changes that are not yet accepted.

        Returns whether those views are as they were. Others may have changed meanwhile, through a finalizer.
        """
        if (point := self.checkpoint) is None:
            return False
        held = {watched: watched.held for watched, _ in changes} | point.held
        held = {
            watched: old for watched, old in held.items() if self.numbers[id(watched.value)] < point.objects
        }
        for watched, old in held.items():
            watched.held = old
            if watched.put_back and not is_unchanged(watched, now := watched.look(watched.value)):
                watched.put_back(watched.value, old, now)
        for table, size in ((self.numbers, point.objects), (self.shapes, point.shapes)):
            while len(table) > size:
                table.popitem()
        del self.kept[point.objects :], self.opaque[point.opaque :]
        self.groups[:] = point.groups
        for readers, size in point.if_mentioned.values():
            del readers[size:]
        self.if_mentioned = defaultdict(
            list, {name: readers for name, (readers, _) in point.if_mentioned.items()}
        )
        point.held.clear()
        return all(map(is_back, held))


def builtin_items(names: dict[str, Any]) -> list[Any]:
    """Each doctest leaves its last value in ``_``. A function there is more likely a translator."""
    return namespace_items(
        benign.STANDARD["builtins"] | (set() if callable(names.get("_")) else {"_"}), names
    )


def is_logger(kind: type) -> bool:
    logging = sys.modules.get("logging")
    return logging is not None and type.__subclasscheck__(names_of(logging).get("Logger", Heap), kind)


def logger_items(names: dict[str, Any]) -> list[Any]:
    """A logger's list of handlers is replaced whenever pytest removes its own."""
    return [*namespace_items(("_cache", "handlers"), names), *names.get("handlers", ())]


def subclass_names(kind: type) -> tuple[str, ...]:
    subclasses: list[type] = type.__subclasses__(kind)
    return tuple(subclass.__qualname__ for subclass in subclasses)


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if type(inner) is CodeType:
            yield from names_in(inner)
