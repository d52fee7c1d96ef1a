"""Reading CPython's own memory, which tells ten times faster that objects have not changed.

Each use is tried once on objects of our own. Where that fails, the callers compare the objects in the usual
way.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

WORD = 8
#: Where a list has the address of its items, and a dictionary the number that each change of it raises.
ITEMS = VERSION = 3


def open_memory() -> Any:
    """All memory as words. The word at an address has the index ``address // WORD - 1``."""
    if (object.__basicsize__, list.__basicsize__) != (2 * WORD, 5 * WORD):
        return None
    try:
        import ctypes

        words = memoryview((ctypes.c_char * (1 << 60)).from_address(WORD)).cast("B").cast("Q")
    except (ImportError, OverflowError, TypeError, ValueError):
        return None
    sample = [None]
    return words if words[words[id(sample) // WORD - 1 + ITEMS] // WORD - 1] == id(None) else None


class Memory:
    def __init__(self) -> None:
        self.words = open_memory()
        # Since Python 3.13, setting an attribute need not raise the version of its object's dictionary.
        self.has_versions = self.words is not None and sys.version_info < (3, 13) and self.counts_changes()

    def counts_changes(self) -> bool:
        sample = {"key": 1}
        read = self.version_reader([sample])
        before = read()
        sample["key"] = 2
        return read() != before

    def version_reader(self, dictionaries: Sequence[object]) -> Callable[[], tuple[int, ...]]:
        """The caller must keep the dictionaries alive."""
        # With one index alone, the getter would not give a tuple.
        indices = [id(dictionary) // WORD - 1 + VERSION for dictionary in [*dictionaries, dictionaries[0]]]
        getter, words = itemgetter(*indices), self.words
        return lambda: getter(words)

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
