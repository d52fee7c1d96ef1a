"""Telling whether any code of a compiled library has run. Only that code can change the library's own state.

A library's code is mapped from its file. So its pages can be dropped from the process at any time, and the
system brings back those that run, and shows which are there. Only Linux does the latter. A function of
``ctypes`` may be in any library, so its calls are watched instead.
"""

from __future__ import annotations

import mmap
import os
from contextlib import suppress
from typing import Any, NamedTuple

from .memory import WORD, Memory
from .unpatched import real

#: The word in which a type has the address of the code that frees its instances.
FREE = 6
#: In the last byte of a page's entry: it is in memory or swapped out, and it is still the file's own.
IS_THERE, IS_THE_FILES = 0xC0, 0x20
ABSENT = bytes(byte for byte in range(256) if not byte & IS_THERE)


class Code(NamedTuple):
    start: int
    end: int
    path: str
    is_writable: bool


def mapped_code() -> list[Code]:
    with real.open("/proc/self/maps", "rb") as maps:
        lines = [real.fsdecode(line).rstrip("\n").split(maxsplit=5) for line in maps]
    spans = [(span.split("-"), path[0], mode) for span, mode, _, _, _, *path in lines if "x" in mode and path]
    return [Code(int(start, 16), int(end, 16), path, "w" in mode) for (start, end), path, mode in spans]


class ForeignCalls:
    """A class of foreign functions is watched for as long as the process lasts."""

    kinds = 0
    has_been_one = False

    @classmethod
    def watch(cls, kind: Any, base: Any) -> bool:
        """``base`` is the nearest class that is written in C. Returns whether ``kind`` can be watched."""
        if base.__module__ != "_ctypes" or not base.__name__.endswith("CFuncPtr") or kind is base:
            return False

        def call(function: object, /, *arguments: object, **named: object) -> object:
            cls.has_been_one = True
            return base.__call__(function, *arguments, **named)

        if kind.__call__ is base.__call__:
            kind.__call__ = call
            cls.kinds += 1
        return getattr(kind.__call__, "__code__", None) is call.__code__


class Libraries:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.mapped: list[Code] = []
        self.watched: set[Code] = set()

    def watch_module(self, file: str) -> bool:
        """Returns whether it can be watched."""
        with suppress(OSError):
            path = os.path.realpath(file)
            if all(code.path != path for code in self.mapped):
                self.mapped = mapped_code()
            return self.watch([code for code in self.mapped if code.path == path])
        return False

    def watch_type(self, kind: type) -> bool:
        """The same for the library of a type, unless that is the interpreter."""
        with suppress(OSError, TypeError):
            self.mapped = mapped_code()
            own, interpreters = (
                [code for code in self.mapped if code.start <= address < code.end]
                for address in [self.memory.words[id(each) // WORD - 1 + FREE] for each in (kind, object)]
            )
            return own != interpreters and self.watch(own)
        return False

    def watch(self, parts: list[Code]) -> bool:
        if not parts or self.memory.words is None:
            return False
        for code in set(parts) - self.watched:
            # A page that has been patched would lose its patch.
            if code.is_writable or any(not flags & IS_THE_FILES for flags in pages_of(code)):
                return False
            # This also shows that the system tells of pages, and it makes the library count as having run.
            self.memory.drop(code.start, code.end)
            was_there, _ = pages_of(code), self.memory.words[code.start // WORD - 1]
            if was_there or not pages_of(code):
                return False
            self.watched.add(code)
        return True

    def count(self) -> int:
        """It grows whenever more code comes to be watched."""
        return len(self.watched) + ForeignCalls.kinds

    def have_run(self) -> bool:
        """Whether any has since ``forget`` was last called."""
        return ForeignCalls.has_been_one or bool(self.watched and pages_of(*self.watched))

    def forget(self) -> None:
        ForeignCalls.has_been_one = False
        for code in self.watched:
            self.memory.drop(code.start, code.end)


def pages_of(*parts: Code) -> bytes:
    """The flags of each of their pages that is there."""
    flags = b""
    with real.open("/proc/self/pagemap", "rb", buffering=0) as table:
        for code in parts:
            table.seek(code.start // mmap.PAGESIZE * WORD)
            entries = table.read((code.end - code.start) // mmap.PAGESIZE * WORD)
            flags += entries[WORD - 1 :: WORD].translate(None, ABSENT)
    return flags
