"""Taking a fork back to its start after a trial, so that the next trial needs no new one. ``rewind.c`` does that."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any, NoReturn

from .unpatched import real

LIBRARY = os.path.join(os.path.dirname(os.path.dirname(__file__)), "rewind.so")


class Rewinder:
    """Where the system allows no rewind, a fork ends after its trial."""

    def __init__(self) -> None:
        self.is_prepared = False
        self.functions: Any = None
        with suppress(ImportError, OSError):
            import ctypes

            library = ctypes.PyDLL(LIBRARY)
            self.functions = library.mutandis_prepare, library.mutandis_keep, library.mutandis_rewind

    def prepare(self) -> None:
        """Call this in a new fork. It opens some files."""
        self.is_prepared = bool(self.functions and self.functions[0]())

    def keep(self) -> bool:
        """Returns false at first, and then true after each rewind."""
        return self.is_prepared and bool(self.functions[1]())

    def rewind_or_exit(self) -> NoReturn:
        if self.is_prepared:
            self.functions[2]()
        raise real.exit(0)
