"""What a probed site calls. Any process may import it, so it imports nothing of ours.

Looking at a value runs none of the project's code: no ``repr``, no property, no iterator.
"""

from __future__ import annotations

import enum
import os
import posix
import sys
import zlib
from types import FrameType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any, TypeVar

T = TypeVar("T")

AT_THE_SITE = 100
PER_TEST = 1000
LONGEST = 80
ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
PLAIN = (type(None), bool, float, complex, range, type(...))
LIBRARY_VALUES = {"datetime", "decimal", "fractions", "pathlib", "re", "uuid"}
ABSENT = object()
# Tests may replace `os` or its functions, even in the globals of every module, but not inside an object.
real = SimpleNamespace(open=posix.open, write=posix.write, close=posix.close)
environment = os.environ
#: The interpreter is in a virtual environment in the copy's home.
LOG = sys.executable.rsplit("/", 3)[0] + "/mutandis-probe"
IS_LOGGED = posix.access(LOG, posix.F_OK)

#: A replayer reads and resets these.
nearness = 0
digest = 0
test: str | None = None
visits = 0


class Shower:
    def __init__(self) -> None:
        self.room = 300
        self.is_whole = True

    def show(self, value: object, depth: int = 0) -> str:
        kind, self.room = type(value), self.room - 1
        if any(kind is own for own in PLAIN) or kind.__module__ in LIBRARY_VALUES:
            return repr(value)
        if issubclass(kind, enum.Enum):
            return f"{kind.__name__}.{attribute(value, '_name_')}"
        if issubclass(kind, type):
            return str(vars(type)["__name__"].__get__(value))
        if issubclass(kind, int):
            return int.__repr__(value) if int.bit_length(value) < 4000 else hex(value)  # type: ignore[arg-type]
        for text in (str, bytes, bytearray):
            if issubclass(kind, text):
                return text.__repr__(value)
        if self.room < 0 or depth > 4:
            self.is_whole = False
            return "…"
        return self.show_parts(value, depth + 1)

    def show_parts(self, value: Any, depth: int) -> str:
        kind = type(value)
        bases: list[tuple[Any, str]] = [
            (list, "[]"),
            (tuple, "()"),
            (set, "{}"),
            (frozenset, "{}"),
            (dict, "{}"),
        ]
        for base, brackets in bases:
            if issubclass(kind, base):
                items = list(dict.items(value) if base is dict else base.__iter__(value))
                self.is_whole &= len(items) <= 300
                parts = [
                    ": ".join(self.show(own, depth) for own in (item if base is dict else [item]))
                    for item in items[:300]
                ]
                return (
                    brackets[0]
                    + ", ".join(sorted(parts) if base in (set, frozenset) else parts)
                    + brackets[1]
                )
        fields = fields_of(value)
        if not fields:
            self.is_whole = False
            return f"<{kind.__name__}>"
        return (
            f"{kind.__name__}({', '.join(f'{name}={self.show(own, depth)}' for name, own in fields.items())})"
        )


def fields_of(value: object) -> dict[str, object]:
    fields: dict[str, object] = {}
    if type(value).__module__ == "builtins":
        return fields
    for base in reversed(type(value).__mro__):
        for name, slot in list(vars(base).items()):
            try:
                if type(slot) is MemberDescriptorType:
                    fields[name] = slot.__get__(value)
                elif name == "__dict__" and type(slot).__name__ == "getset_descriptor":
                    fields.update(slot.__get__(value))
            except AttributeError:
                continue
    return fields


def attribute(value: object, name: str) -> object:
    return fields_of(value).get(name, ABSENT)


def cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + "…"


def note(*fields: str) -> None:
    descriptor = real.open(LOG, posix.O_WRONLY | posix.O_APPEND)
    line = "\t".join(field.translate(ESCAPES) for field in fields) + "\n"
    real.write(descriptor, line.encode(errors="backslashreplace"))
    real.close(descriptor)


def current_test(frame: FrameType | None) -> str:
    named = environment.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]
    while frame is not None and not named:
        if frame.f_globals.get("__name__") == "unittest.case" and frame.f_code.co_name == "run":
            named = frame.f_locals["self"].id()
        frame = frame.f_back
    return named


def near(level: int) -> None:
    global nearness
    nearness = max(nearness, level)


def before(*names: str) -> None:
    """Each name is a variable, or a chain of its attributes."""
    global nearness, test, visits
    nearness = AT_THE_SITE
    if not IS_LOGGED:
        return
    frame = sys._getframe(1)
    if (now := current_test(frame)) != test:
        test, visits = now, 0
        note("test", now)
    visits += 1
    if visits > PER_TEST:
        return note("more") if visits == PER_TEST + 1 else None
    inputs = []
    for first, *rest in (name.split(".") for name in names):
        value = frame.f_locals.get(first, frame.f_globals.get(first, ABSENT))
        while rest and attribute(value, rest[0]) is not ABSENT:
            first, value = f"{first}.{rest[0]}", attribute(value, rest.pop(0))
        if value is not ABSENT and not callable(value) and type(value) is not ModuleType:
            inputs.append(f"{first} = {cut(Shower().show(value), LONGEST // 2)}")
    note("before", "; ".join(dict.fromkeys(inputs)))


def after(_: None, value: T) -> T:
    global digest
    if visits <= PER_TEST:
        shower = Shower()
        text = shower.show(value)
        digest = zlib.crc32(text.encode(errors="backslashreplace"), digest if not IS_LOGGED else 0)
        if IS_LOGGED:
            note("after", str(digest) if shower.is_whole else "", cut(text, LONGEST))
    return value
