"""Telling whether a view of an object still shows what it did, without running any code of the project's."""

from __future__ import annotations

from operator import is_
from types import MethodType
from typing import Any

from .groups import Watched

PLAIN = frozenset({str, int, bool, type(None), bytes, float})


def is_unchanged(watched: Watched, now: list[Any]) -> bool:
    before = watched.held
    if len(before) != len(now):
        return False
    if all(map(is_, before, now)) or all(map(is_same, before, now)):
        return True
    is_ordered = watched.is_ordered is None or watched.is_ordered(watched.value)
    return not is_ordered and sorted(map(id, before)) == sorted(map(id, now))


def is_back(watched: Watched) -> bool:
    """A set that has grown and shrunk may list its members in another order, which a test could notice."""
    now = watched.look(watched.value)
    return is_unchanged(watched, now) and (type(watched.value) is not set or all(map(is_, watched.held, now)))


def is_same(first: Any, second: Any) -> bool:
    """Whether only ``is`` could tell them apart."""
    kind = type(first)
    if first is second or kind is not type(second) or type(kind) is not type:
        return first is second
    if kind is tuple:
        return len(first) == len(second) and all(map(is_same, first, second))
    if kind is MethodType:
        return first.__func__ is second.__func__ and first.__self__ is second.__self__
    return first.hex() == second.hex() if kind is float else kind in PLAIN and bool(first == second)
