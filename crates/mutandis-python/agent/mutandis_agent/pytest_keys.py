"""Giving each of pytest's tests the key that it had in the trace.

A case's name is not enough. Cases that come from a set are numbered otherwise in each process, and a mutant
may change the values that a name is made of.
"""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import islice
from types import FunctionType
from typing import Any, NamedTuple
from zlib import crc32

from .events import family_of
from .shapes import VALUES, attributes, written_in_c

#: How far a parameter is described.
DEEPEST, WIDEST = 3, 20


class Case(NamedTuple):
    #: Its number among the cases of its function.
    place: int
    #: A digest of its parameters.
    label: int


def describe(value: Any, depth: int = 0) -> object:
    """It runs no code of the project's, and shows no address."""
    kind = type(value)
    base: Any = kind if kind.__module__ == "builtins" else written_in_c(kind)
    if base is FunctionType:
        # The probes of the trace and the marks of a trial add such names.
        return value.__qualname__, [name for name in value.__code__.co_names if not name.startswith("__")]
    if issubclass(kind, type):
        return vars(type)["__qualname__"].__get__(value)
    if base is int:
        return hex(int.__index__(value))
    if base.__name__ in ("datetime", "time"):
        # Its text would include that of its time zone.
        return base.__reduce__(value)[1][0]
    if base.__name__ in VALUES.split():
        return base.__repr__(value)
    if depth == DEEPEST:
        return kind.__name__
    if base in (set, frozenset):
        return base.__len__(value)
    if base in (list, tuple, dict):
        parts = dict.values(value) if base is dict else base.__iter__(value)
        return [describe(part, depth + 1) for part in islice(parts, WIDEST)]
    return kind.__name__, (names := attributes(value)) and describe(names, depth)


def label_of(item: Any) -> int:
    text = ascii(describe(getattr(getattr(item, "callspec", None), "params", {})))
    # Each worker has its own copy of the project.
    return crc32(text.replace(os.getcwd(), "").encode())


class Keys:
    """``usual`` has the trace's notes for each key, which start with the fields of its case."""

    def __init__(self, items: list[Any], places: dict[Any, int], usual: dict[str, Any]) -> None:
        named: dict[str, Any] = {}
        for item in items:
            name = item.nodeid
            while name in named:
                name += "'"
            named[name] = item
        self.cases = {item: Case(places.get(item, -1), label_of(item)) for item in items}
        keys = {
            item: name
            for name, item in named.items()
            if name in usual and usual[name][1] == self.cases[item].label
        }
        rest = {name: item for name, item in named.items() if item not in keys}
        #: Their parameters are not those of the trace, so each may have taken another's key.
        self.unsure: set[Any] = set()
        if rest and usual:
            free = {key: Case(*case[:2]) for key, case in usual.items() if key not in named or key in rest}
            keys |= self.match(rest, free, lambda _, case: case.label)
            sizes = Counter(map(family_of, rest))
            self.unsure = {item for name, item in rest.items() if sizes[family_of(name)] > 1}
            keys |= self.match(rest, free, lambda name, _: name)
            keys |= self.match(rest, free, lambda _, case: case.place)
            keys |= self.match(rest, free, lambda *_: None)
        taken = set(keys.values())
        self.items = {keys.get(item) or name + "'" * (name in taken): item for name, item in named.items()}

    def match(
        self, rest: dict[str, Any], free: dict[str, Case], mark: Callable[[str, Case], object]
    ) -> dict[Any, str]:
        """Pairs tests with keys of the same function that have the same mark, and takes both out."""
        by_mark: dict[object, list[str]] = defaultdict(list)
        for key, case in free.items():
            by_mark[family_of(key), mark(key, case)].append(key)
        pairs = {}
        for name, item in list(rest.items()):
            if candidates := by_mark[family_of(name), mark(name, self.cases[item])]:
                pairs[item] = candidates.pop(0)
                del rest[name], free[pairs[item]]
        return pairs
