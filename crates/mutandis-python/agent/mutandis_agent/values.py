"""Values as the search for a test sees them: literals, things with a name, and other objects."""

from __future__ import annotations

import enum
import sys
from types import FunctionType
from typing import Any, Callable

LONGEST_TEXT = 2000
MOST_ITEMS = 60
SCALARS = {bool: "boolean", int: "integer", float: "float", str: "text", bytes: "text"}
#: Their ``repr`` is code that makes them again.
SPELLED = {
    "decimal.Decimal",
    "fractions.Fraction",
    "datetime.date",
    "datetime.timedelta",
    "datetime.datetime",
}

Fields = list[object]
#: These stand in for a test's own functions, which no other test can name.
FUNCTIONS: list[Fields] = [
    ["named", "function", f"builtins:(lambda *args: {own})"] for own in (1, 1e9, "args[-1]")
]


def kind_of(kind: type) -> str:
    return kind.__qualname__ if kind.__module__ == "builtins" else f"{kind.__module__}.{kind.__qualname__}"


def name_of(thing: Any) -> str | None:
    """``module:name`` for a class or a function, by the shortest import. A test's own has none."""
    parts, name = str(getattr(thing, "__module__", "")).split("."), getattr(thing, "__qualname__", "")
    if any(part.startswith("test") or part.endswith(("_test", "conftest")) for part in parts):
        return None
    for module in (".".join(parts[: length + 1]) for length in range(len(parts))):
        found: object = sys.modules.get(module)
        for step in name.split("."):
            found = getattr(found, step, None) if step in dir(found) else None
        if found is thing:
            return f"{module}:{name}"
    return None


def encode(value: Any, made: Callable[[object], Fields | None] = lambda _: None, depth: int = 0) -> Fields:
    """``made`` gives the fields of an object that the caller knows."""
    own, kind = type(value), kind_of(type(value))
    if value is None:
        return ["null", "", ""]
    if own in SCALARS:
        text = value.decode("latin-1") if own is bytes else value
        if own is int and value.bit_length() > 120 or own in (str, bytes) and not is_sendable(text):
            return ["object", kind, ""]
        return [SCALARS[own], kind, str(text).lower() if own is bool else text]
    if own in (list, tuple, set, frozenset, dict) and len(value) <= MOST_ITEMS and depth < 4:
        items = [part for pair in value.items() for part in pair] if own is dict else value
        parts = [encode(item, made, depth + 1) for item in items]
        parts = sorted(parts, key=str) if own in (set, frozenset) else parts
        return [
            "pairs" if own is dict else "items",
            kind,
            len(parts),
            *(field for part in parts for field in part),
        ]
    name = None
    if isinstance(value, enum.Enum) and value.name in own.__members__ and (owner := name_of(own)):
        name = f"{owner}.{value.name}"
    elif isinstance(value, (type, FunctionType)):
        name = name_of(value)
    elif kind in SPELLED and getattr(value, "tzinfo", None) is None:
        name = f"{own.__module__}:{value!r}".replace(":datetime.", ":")
    return ["named", kind, name] if name else made(value) or ["object", kind, ""]


def is_sendable(text: str) -> bool:
    return len(text) <= LONGEST_TEXT and not any("\ud800" <= letter <= "\udfff" for letter in text)
