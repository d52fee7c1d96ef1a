"""Reading CPython's own memory, which tells many times faster that objects have not changed.

Each use is tried once on objects of our own. Where that fails, the callers compare the objects in the usual
way.
"""

from __future__ import annotations

import os
import sys
from array import array
from collections.abc import Iterable
from gc import get_referents
from itertools import chain
from mmap import MADV_DONTNEED
from typing import Any

from .unpatched import real

WORD = 8
#: The word in which a list has the address of its items, and a dictionary the number that each change of it
#: raises.
ITEMS = VERSION = 3
#: The words in which a set has the size of its table, less one, and the table's address.
MASK, TABLE = 4, 5
#: An instance of a type with this flag has the address of its dictionary before its own.
MANAGED_DICTIONARY = 1 << 4
#: With this one, it keeps its attributes after its own fields, and its dictionary does not show them.
INLINE_VALUES = 1 << 2
FLAGS, SIZE = (vars(type)[name].__get__ for name in ("__flags__", "__basicsize__"))
LIBRARY = os.path.join(os.path.dirname(os.path.dirname(__file__)), "compare.so")

#: An address, and a number of bytes.
Span = tuple[int, int]


class Memory:
    def __init__(self) -> None:
        #: All memory as words. The word at an address has the index ``address // WORD - 1``.
        self.words: Any = None
        self.can_gather = self.has_versions = False
        if (object.__basicsize__, list.__basicsize__) != (2 * WORD, 5 * WORD):
            return
        try:
            import ctypes

            words = memoryview((ctypes.c_char * (1 << 60)).from_address(WORD)).cast("B").cast("Q")
            sample = [None]
            if words[words[id(sample) // WORD - 1 + ITEMS] // WORD - 1] != id(None):
                return
            self.advise = ctypes.PyDLL(None).madvise
            self.advise.argtypes = [ctypes.c_size_t] * 3
            self.words = words
            # Only Linux has this call, which copies many spans at once and fails safely on one that is gone.
            self.copy = ctypes.PyDLL(None).process_vm_writev
            self.holds = ctypes.PyDLL(LIBRARY).mutandis_holds
        except (AttributeError, ImportError, OSError, OverflowError, TypeError, ValueError):
            return
        self.copy.argtypes = [ctypes.c_size_t] * 6
        self.holds.argtypes = [ctypes.c_size_t, ctypes.c_size_t, ctypes.c_char_p]
        self.can_gather = (
            Spans(self, self.spans_of(sample)).read()[-WORD:] == array("Q", [id(None)]).tobytes()
        )
        # Since Python 3.13, setting an attribute need not raise the version of its object's dictionary.
        self.has_versions = self.can_gather and sys.version_info < (3, 13) and self.counts_changes()

    def counts_changes(self) -> bool:
        sample = {"key": 1}
        version = Spans(self, [self.version_of(sample)])
        before = version.read()
        sample["key"] = 2
        return not version.hold(before)

    def drop(self, start: int, end: int) -> None:
        """Takes pages out of the process. Those of a file come back when they are next used."""
        self.advise(start, end - start, MADV_DONTNEED)

    def version_of(self, dictionary: object) -> Span:
        return id(dictionary) + VERSION * WORD, WORD

    def spans_of(self, value: Any) -> list[Span]:
        """Up to three places that hold the addresses of an object's parts, for the usual kinds of object."""
        kind, start = type(value), id(value) // WORD - 1
        spans = [(id(value) + WORD, SIZE(kind) // WORD * WORD - WORD)]
        if FLAGS(kind) & MANAGED_DICTIONARY:
            spans.append((id(value) - 4 * WORD, 2 * WORD))
        if issubclass(kind, list):
            spans.append((self.words[start + ITEMS], list.__len__(value) * WORD))
        elif issubclass(kind, set):
            spans.append((self.words[start + TABLE], (self.words[start + MASK] + 1) * 2 * WORD))
        return spans

    def shows_all_parts(self, value: object) -> bool:
        """Whether the object's parts cannot change unless its spans do."""
        if not self.can_gather or FLAGS(type(value)) & INLINE_VALUES:
            return False
        missing = set(map(id, get_referents(value)))
        for address, size in self.spans_of(value):
            missing.difference_update(self.words[address // WORD - 1 : (address + size) // WORD - 1])
        return not missing

    def addresses(self, items: list[Any]) -> object:
        """Equal for two lists of the same objects, as long as the first one's objects are kept alive."""
        if self.words is None or not items:
            return list(map(id, items))
        start = self.words[id(items) // WORD - 1 + ITEMS] // WORD - 1
        return self.words[start : start + len(items)].tobytes()

    def fields(self, value: object) -> bytes:
        """The fields of an object that is written in C, without what they point to."""
        start = id(value) // WORD - 1
        return bytes(self.words[start + 2 : start + type(value).__basicsize__ // WORD])


class Spans:
    """Up to 1,024 spans, which are read together."""

    def __init__(self, memory: Memory, spans: Iterable[Span]) -> None:
        self.memory = memory
        self.table = array("Q", chain.from_iterable(spans))
        self.size = sum(self.table[1::2])
        self.place = self.table.buffer_info()[0], len(self.table) // 2

    def read(self) -> bytes:
        """It gives no bytes if a span is no longer there."""
        buffer = array("B", bytes(self.size))
        target = array("Q", [buffer.buffer_info()[0], self.size])
        copied = self.memory.copy(real.getpid(), *self.place, target.buffer_info()[0], 1, 0)
        return buffer.tobytes() if copied == self.size else b""

    def hold(self, seen: bytes) -> bool:
        """Many times quicker than a read, but safe only if ``seen`` is from when all spans were in use."""
        return bool(seen and self.memory.holds(*self.place, seen))
