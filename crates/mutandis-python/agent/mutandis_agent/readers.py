"""Noticing that the tests read a source for its text. Any mutant in it may then matter to them."""

from __future__ import annotations

import os
import struct
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from types import CodeType, FrameType, FunctionType
from typing import Callable

from .unpatched import real, resolved

#: Modules that read a source on someone else's behalf.
MESSENGERS = {"linecache", "tokenize", "inspect", "pathlib", "codecs", "io", "pkgutil", "shutil"}
#: Modules that read a source only to load it, to show where something happened, or to get ideas for inputs.
ONLOOKERS = {
    "importlib",
    "mutandis_agent",
    "_frozen_importlib",
    "_frozen_importlib_external",
    "_pytest",
    "doctest",
    "hypothesis",
    "traceback",
    "warnings",
    "_py_warnings",
}
#: The audit events for starting another program.
STARTS = {"subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn"}
HEARD = {"exec", "object.__getattr__", "open", *STARTS}
IN_OPEN = 0x20
#: An inotify event for a file: its watch, then a mask, a cookie and the length of a name that is not there.
EVENT = struct.Struct("i12x")


class Readers:
    """An audit hook sees this interpreter's reads. On Linux, inotify sees those of any other program.

    A source that cannot be watched counts as read by every test that starts a program. The hook also sees
    code read a function's default arguments without calling it, as ``inspect.signature`` does.
    """

    def __init__(
        self,
        is_source: Callable[[str], bool],
        watched: Iterable[str],
        on_defaults: Callable[[CodeType], None],
    ) -> None:
        self.on_defaults = on_defaults
        self.is_source = is_source
        self.opened_here: set[str] = set()
        self.read: set[str] = set()
        self.unwatched = set(watched)
        self.watches: dict[int, str] = {}
        with suppress(ImportError, AttributeError, OSError):
            import ctypes

            system = ctypes.CDLL(None)
            self.events = system.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            self.watches = {
                system.inotify_add_watch(self.events, os.fsencode(path), IN_OPEN): path
                for path in self.unwatched
            }
            self.watches.pop(-1, None)
        self.unwatched.difference_update(self.watches.values())

    def hear(self, event: str, arguments: tuple[object, ...], frame: FrameType) -> None:
        if event == "object.__getattr__":
            function, name = arguments
            if type(function) is FunctionType and name in ("__defaults__", "__kwdefaults__"):
                if frame.f_globals.get("__package__") != __package__:
                    self.on_defaults(function.__code__)
        elif event in STARTS:
            self.read |= self.unwatched
        elif event == "open" and type(arguments[0]) is not int and str(arguments[0]).endswith(".py"):
            path = resolved(str(arguments[0]))
            if self.is_source(path):
                self.opened_here.add(path)
                if self.is_a_read(frame):
                    self.read.add(path)

    def is_a_read(self, frame: FrameType) -> bool:
        return is_read_for_its_text(frame)

    def take(self, loaded: set[str]) -> set[str]:
        """The sources that were read since the last call. Another process must open one to load it, too."""
        read = self.read | (set(self.opened()) - self.opened_here - loaded)
        self.read, self.opened_here = set(), set()
        return read

    def opened(self) -> Iterator[str]:
        with suppress(OSError, struct.error):
            while self.watches and (events := real.read(self.events, 4096 * EVENT.size)):
                yield from (
                    self.watches[watch] for (watch,) in EVENT.iter_unpack(events) if watch in self.watches
                )


def listen(*listeners: Readers) -> None:
    """They share one hook, since each hook slows down every call of ``id``."""

    def audit(event: str, arguments: tuple[object, ...]) -> None:
        if event in HEARD and (frame := sys._getframe().f_back):
            for listener in listeners:
                listener.hear(event, arguments, frame)

    sys.addaudithook(audit)


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def package_behind(frame: FrameType | None, go_betweens: Collection[str]) -> str | None:
    """That of the nearest caller which is not one of ``go_betweens``."""
    packages = (str(caller.f_globals.get("__name__")).partition(".")[0] for caller in callers(frame))
    return next((package for package in packages if package not in go_betweens), None)


def is_read_for_its_text(frame: FrameType | None) -> bool:
    package = package_behind(frame, MESSENGERS)
    return package is not None and package not in ONLOOKERS
