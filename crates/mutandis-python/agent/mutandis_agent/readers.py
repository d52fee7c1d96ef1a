"""Noticing that the tests read a source for its text. Any mutant in it may then matter to them."""

from __future__ import annotations

import linecache
import os
import struct
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from types import CodeType, FrameType, FunctionType
from typing import Callable

from .audits import audited_frame, listen
from .unpatched import real, resolved

#: Modules that read a source on someone else's behalf.
MESSENGERS = {
    "linecache",
    "tokenize",
    "inspect",
    "pathlib",
    "codecs",
    "io",
    "pkgutil",
    "shutil",
    "glob",
    "os",
}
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
LISTINGS = {"os.listdir", "os.scandir"}
IN_OPEN, IN_Q_OVERFLOW = 0x20, 0x4000
#: An inotify event: its watch, a mask, a cookie, and the length of the name that follows it.
EVENT = struct.Struct("iI4xI")


class Readers:
    """An audit hook sees this interpreter's reads. On Linux, inotify sees those of any other program.

    A source that cannot be watched counts as read by every test that starts a program. The hook also sees
    code read a function's default arguments without calling it, as ``inspect.signature`` does. To list a
    watched folder is to read it.
    """

    def __init__(
        self,
        is_source: Callable[[str], bool],
        watched: Iterable[str],
        on_read: Callable[[str], None],
        on_defaults: Callable[[CodeType], None] | None = None,
        expects_programs: bool = True,
    ) -> None:
        self.on_read = on_read
        self.on_defaults = on_defaults
        self.is_source = is_source
        self.opened_here: set[str] = set()
        self.unwatched = set(watched)
        self.watches: dict[int, str] = {}
        self.has_seen_a_program = False
        if not self.unwatched:
            return
        # The system gives each user only a few queues.
        if expects_programs:
            self.watch_other_processes()
        listen(STARTS, self.on_program)
        listen(["open", *LISTINGS], self.on_open)
        if on_defaults:
            listen(["object.__getattr__"], self.on_attribute)

    def watch_other_processes(self) -> None:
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

    def on_attribute(self, event: str, arguments: tuple[object, ...]) -> None:
        function, name = arguments
        if type(function) is FunctionType and name in ("__defaults__", "__kwdefaults__"):
            frame = audited_frame()
            if self.on_defaults and frame and frame.f_globals.get("__package__") != __package__:
                self.on_defaults(function.__code__)

    def on_program(self, event: str, arguments: tuple[object, ...]) -> None:
        self.has_seen_a_program = True
        for path in self.unwatched:
            self.on_read(path)

    def on_open(self, event: str, arguments: tuple[object, ...]) -> None:
        name = "." if arguments[0] is None else str(arguments[0])
        if type(arguments[0]) is not int and (event in LISTINGS or name.endswith(".py")):
            path = resolved(name)
            if self.is_source(path):
                self.opened_here.add(path)
                if (frame := audited_frame()) and self.is_a_read(frame):
                    self.on_read(path)

    def is_a_read(self, frame: FrameType) -> bool:
        return is_read_for_its_text(frame)

    def take_other_reads(self, loaded: Collection[str] = ()) -> set[str]:
        """What other processes have opened since the last call, apart from the sources that they loaded."""
        read, self.opened_here = set(self.opened()).difference(self.opened_here, loaded), set()
        return read

    def opened(self) -> Iterator[str]:
        with suppress(OSError):
            while self.watches and (events := real.read(self.events, 1 << 16)):
                at = 0
                while at < len(events):
                    watch, mask, length = EVENT.unpack_from(events, at)
                    at += EVENT.size + length
                    if mask & IN_Q_OVERFLOW:
                        yield from self.watches.values()
                    # The watch of a folder also tells of the files in it, with their names.
                    elif watch in self.watches and not length:
                        yield self.watches[watch]


def forget_cached_files() -> None:
    """Whoever wants a line of a file must then open it. Generated code has no file, and so stays."""
    for name in [name for name, entry in linecache.cache.items() if len(entry) == 4 and entry[1] is not None]:
        del linecache.cache[name]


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
