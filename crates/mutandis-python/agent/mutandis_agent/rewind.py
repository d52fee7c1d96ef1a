"""Taking a fork back to its start after a trial, with ``rewind.c``, so that it can serve the next."""

from __future__ import annotations

import mmap
import os
from contextlib import suppress
from signal import SIGKILL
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

            #: The id of the process that keeps a fork's memory. The fork's parent sees it too.
            self.holder = ctypes.c_int.from_buffer(mmap.mmap(-1, mmap.PAGESIZE))
            self.place_of_holder = ctypes.byref(self.holder)
            library = ctypes.PyDLL(LIBRARY)
            self.functions = library.mutandis_prepare, library.mutandis_keep, library.mutandis_rewind

    def prepare(self) -> None:
        """Call this in a new fork. It opens some files."""
        self.is_prepared = bool(self.functions and self.functions[0]())

    def keep(self) -> bool:
        """Returns false at first, and then true after each rewind."""
        return self.is_prepared and bool(self.functions[1](self.place_of_holder))

    def rewind_or_exit(self) -> NoReturn:
        if self.is_prepared:
            self.functions[2]()
        raise real.exit(0)

    def end_holder(self) -> None:
        """Call this in the parent, once the fork has ended."""
        if self.functions and (holder := self.holder.value):
            self.holder.value = 0
            with suppress(ChildProcessError):
                if not os.waitpid(holder, os.WNOHANG)[0]:
                    os.kill(holder, SIGKILL)
                    os.waitpid(holder, 0)
