"""Reading CPython's own memory, which tells many times faster that objects have not changed.

Each use is tried once on objects of our own. Where that fails, the callers compare the objects in the usual
way.
"""

from __future__ import annotations

import sys
from array import array
from collections.abc import Callable, Iterable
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
#: In bytes. It is less than a page, so all memory between two spans that are so near is there.
LONGEST_GAP = 256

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
        except (AttributeError, ImportError, OSError, OverflowError, TypeError, ValueError):
            return
        self.copy.argtypes = [ctypes.c_size_t] * 6
        self.can_gather = self.gatherer(self.spans_of(sample))()[-WORD:] == array("Q", [id(None)]).tobytes()
        # Since Python 3.13, setting an attribute need not raise the version of its object's dictionary.
        self.has_versions = self.can_gather and sys.version_info < (3, 13) and self.counts_changes()

    def counts_changes(self) -> bool:
        sample = {"key": 1}
        read = self.gatherer([self.version_of(sample)])
        before = read()
        sample["key"] = 2
        return read() != before

    def gatherer(self, spans: Iterable[Span]) -> Callable[[], bytes]:
        """Gives a function that reads up to 1,024 spans. It gives no bytes if one is no longer there."""
        sources = array("Q", chain.from_iterable(spans))
        size, count, copy = sum(sources[1::2]), len(sources) // 2, self.copy
        buffer = array("B", bytes(size))
        target = array("Q", [buffer.buffer_info()[0], size])

        last = b""

        def read() -> bytes:
            nonlocal last
            copied = copy(real.getpid(), sources.buffer_info()[0], count, target.buffer_info()[0], 1, 0)
            # Most reads find no change, and a large set's table takes far longer to copy than to compare.
            if copied != size or not last.startswith(buffer):
                last = buffer.tobytes() if copied == size else b""
            return last

        return read

    def quickened(self, read: Callable[[], bytes], spans: list[Span]) -> Callable[[], bytes]:
        """A gatherer that does nothing while all memory around its spans is as it was.

        That takes less time only if they lie close together. They must be in order, and stay in use.
        """
        runs: list[list[int]] = []
        for address, size in spans:
            if not runs or address - runs[-1][1] > LONGEST_GAP:
                runs.append([address, 0])
            runs[-1][1] = address + size
        if 4 * len(runs) > len(spans):
            return read
        views = [self.words[start // WORD - 1 : end // WORD - 1] for start, end in runs]
        seen: list[bytes] = []
        last = b""

        def read_if_touched() -> bytes:
            nonlocal last
            if not (last and all(map(bytes.startswith, seen, views))):
                seen[:] = map(bytes, views)
                last = read()
            return last

        return read_if_touched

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
