"""Giving an object back what it held before a trial, so that its process can serve the next one.

None of this need succeed: the heap is compared again afterwards.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable
from types import CellType
from typing import Any

from .shapes import OF_FUNCTIONS, with_attributes

#: It gets the object, what the object held then, and what it holds now.
PutBack = Callable[[Any, list[Any], list[Any]], None]


def pairs(held: list[Any]) -> zip[tuple[Any, Any]]:
    return zip(held[::2], held[1::2])


def names_by(assign: Callable[[Any, Any], None], delete: Callable[[Any], None]) -> PutBack:
    def put_back(_: object, before: list[Any], now: list[Any]) -> None:
        old, new = dict(pairs(before)), dict(pairs(now))
        for name in new.keys() - old.keys():
            delete(name)
        for name, value in old.items():
            if name not in new or new[name] is not value:
                assign(name, value)

    return put_back


def globals_of(names: dict[str, Any]) -> PutBack:
    return names_by(names.__setitem__, names.__delitem__)


def attributes_of(kind: type) -> PutBack:
    """The interpreter caches a class's attributes, so its dictionary must not be changed directly."""
    return names_by(
        lambda name, value: type.__setattr__(kind, name, value), lambda name: type.__delattr__(kind, name)
    )


def put_back_items(dictionary: Any, before: list[Any], now: list[Any]) -> None:
    # An ordered dictionary keeps its order apart from its items, and so does the cache that these links
    # belong to.
    has_links = any(type(item).__name__ == "_lru_list_elem" for item in (*before[1:2], *now[1:2]))
    if type(dictionary) in (dict, defaultdict) and not has_links:
        dictionary.clear()
        dictionary.update(pairs(before))


def put_back_parts(value: Any, before: list[Any], _: object) -> None:
    """The parts are in the garbage collector's order."""
    kind = type(value)
    if kind is list:
        value[:] = reversed(before)
    elif kind is deque:
        value.clear()
        value.extend(part for part in before if part is not kind)
    elif kind is set:
        value.difference_update(value.difference(before))
        value.update(before)
    elif kind is CellType and before:
        value.cell_contents = before[0]
    elif kind.__name__ == "_lru_cache_wrapper" and len(with_attributes(value)) > len(before):
        kind.cache_clear(value)


def put_back_function(function: Any, before: list[Any], now: list[Any]) -> None:
    for name, old, new in zip(OF_FUNCTIONS, before, now):
        if old is not new:
            setattr(function, name, old)


def put_back_setting(value: Any, before: list[Any], _: object) -> None:
    """For an object whose state is read as one plain value."""
    if (type(value).__module__, type(value).__name__) == ("decimal", "Context"):
        for flag in value.flags:
            value.flags[flag] = flag.__name__ in before[0][0]
