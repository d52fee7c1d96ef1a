"""What a test leaves outside the heap: files, other processes, sockets and threads."""

from __future__ import annotations

import _thread
import os
import re
import stat
import sys
from _blake2 import blake2b
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from resource import RUSAGE_CHILDREN, getrusage
from typing import Any

from .audits import listen
from .marks import has_children
from .originals import Originals
from .readers import STARTS
from .unpatched import exists, real

#: Audit events whose effects cannot be followed.
ESCAPES = STARTS | {
    "ctypes.dlopen",
    "ctypes.dlsym",
    "os.fork",
    "os.forkpty",
    "os.kill",
    "os.killpg",
    "socket.bind",
    "socket.connect",
    "socket.sendmsg",
    "socket.sendto",
    "sqlite3.load_extension",
}
#: Audit events for changes to the process that cannot be compared.
HIDDEN = {"ctypes.set_errno", "resource.prlimit", "resource.setrlimit", "sys.addaudithook"}
#: Audit events that change files. Each has the positions of its paths, and of the folders that they start
#: from.
WRITES: dict[str, list[tuple[int, int | None]]] = {
    "os.chflags": [(0, None)],
    "os.chmod": [(0, 2)],
    "os.chown": [(0, 3)],
    "os.link": [(0, 2), (1, 3)],
    "os.remove": [(0, 1)],
    "os.removexattr": [(0, None)],
    "os.rename": [(0, 2), (1, 3)],
    "os.rmdir": [(0, 1)],
    "os.setxattr": [(0, None)],
    "os.symlink": [(1, 2)],
    "os.truncate": [(0, None)],
    "os.utime": [(0, 3)],
}
FOR_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
#: In bytes. A change to a larger file is not compared.
LARGEST_FILE = 1 << 24
#: Each run of pytest has a temporary folder with another number.
PYTESTS_NUMBER = re.compile(r"(?<=/pytest-)\d+(?=/)")


def open_files() -> set[tuple[int, int]]:
    """Files and sockets, less the devices and the unnamed files that output is captured in."""
    found = set()
    for name in real.listdir("/dev/fd"):
        with suppress(OSError):
            status = real.stat(int(name))
            if status.st_nlink > 0 and not stat.S_ISCHR(status.st_mode):
                found.add((status.st_dev, status.st_ino))
    return found


class Outside:
    """A file that a test makes and removes again is no change. Any write to a file that existed is one."""

    def __init__(self, usual_files: set[tuple[int, int]], needs_events: Callable[[object], bool]) -> None:
        self.usual_files = usual_files
        self.needs_events = needs_events
        self.is_on = False
        #: The environment that child processes would get.
        self.environment = dict(os.environb)
        #: Folders that only the current test knows of.
        self.private: tuple[str, ...] = ()
        #: The paths that have been written to, and whether each had existed.
        self.touched: dict[str, bool] = {}
        #: It is absent unless this process is to undo its trials.
        self.originals: Originals | None = None
        #: The files that our own code writes to in a child.
        self.ours: tuple[str, ...] = (os.devnull,)
        #: How many children are to tell what they have done.
        self.interpreters = 0
        #: The paths that were touched before the first of those started. What a child does to them shows.
        self.lent: set[str] = set()
        #: A write through a link changes a file whose own path is not seen.
        self.has_made_a_link = False
        self.has_escaped = False
        self.has_hidden_change = self.has_odd_writes = False
        self.descriptors: list[str] = []
        self.has_open_files = False
        self.children = getrusage(RUSAGE_CHILDREN)
        handlers: dict[str, Callable[[str, Any], None]] = {
            **dict.fromkeys(ESCAPES, self.on_escape),
            **dict.fromkeys(HIDDEN, self.on_hidden_change),
            **dict.fromkeys(WRITES, self.on_write),
            "object.__delattr__": self.on_attribute,
            "object.__setattr__": self.on_attribute,
            "open": self.on_open,
            "os.mkdir": self.on_mkdir,
            "os.putenv": self.on_variable,
            "os.unsetenv": self.on_variable,
            "os.posix_spawn": self.on_program,
            "sqlite3.connect": self.on_database,
            "subprocess.Popen": self.on_program,
        }

        def hear(event: str, arguments: tuple[object, ...]) -> None:
            if self.is_on:
                handlers[event](event, arguments)

        listen(handlers, hear)

    def forked(self) -> None:
        self.children = getrusage(RUSAGE_CHILDREN)

    @contextmanager
    def paused(self) -> Iterator[None]:
        was_on, self.is_on = self.is_on, False
        try:
            yield
        finally:
            self.is_on = was_on

    def on_escape(self, event: str, arguments: Any) -> None:
        # The standard library loads the interpreter itself in this way.
        self.has_escaped |= event != "ctypes.dlopen" or arguments[0] is not None

    def on_program(self, event: str, arguments: Any) -> None:
        """Our own interpreter runs ``child.py`` as it starts, if it finds the log."""
        if arguments[0] != sys.executable:
            self.has_escaped = True
        elif event == "subprocess.Popen":
            if not self.interpreters:
                self.lent = {path for path in self.touched if not is_a_link(path)}
            self.interpreters += 1
            with self.paused():
                real.open(log_of_children(), "ab").close()

    def have_children_left_nothing(self) -> bool:
        started, self.interpreters = self.interpreters, 0
        with self.paused(), real.open(log_of_children(), "rb") as log:
            words = log.read().decode().split("\0")[:-1]
            real.remove(log_of_children())
        # An interpreter may read the file that starts ``child.py`` twice, and so say everything twice.
        unseen = set(words) - (set() if self.has_made_a_link else self.lent)
        others = [word.partition(" ")[0] for word in unseen if not self.is_unshared(word)]
        return sorted(others) == ["end"] * started + ["start"] * started

    def is_unshared(self, path: str) -> bool:
        is_private = f"{path}/".startswith(self.private) and "/../" not in path
        return is_private or "/__pycache__" in path or path in self.ours

    def on_hidden_change(self, event: str, arguments: Any) -> None:
        self.has_hidden_change = True

    def on_attribute(self, event: str, arguments: Any) -> None:
        """The interpreter tells of changes to a function's code and defaults, and to a class's name and
        bases.
        """
        self.has_hidden_change |= self.needs_events(arguments[0]) and arguments[1] in (
            "__bases__",
            "__class__",
            "__code__",
            "__defaults__",
            "__kwdefaults__",
            "__name__",
            "__qualname__",
        )

    def on_variable(self, event: str, arguments: Any) -> None:
        if event == "os.putenv":
            self.environment[arguments[0]] = arguments[1]
        else:
            self.environment.pop(arguments[0], None)

    def on_open(self, event: str, arguments: Any) -> None:
        path, mode, flags = arguments
        if flags & FOR_WRITING and not isinstance(path, int):
            self.touch(path, None, spared=(stat.S_IFCHR, stat.S_IFDIR))
            is_private = self.is_unshared(real.fsdecode(path))
            self.has_escaped |= not is_private and (self.has_made_a_link or is_a_link(path))
            # The event for ``os.open`` does not say which folder a relative path starts from.
            self.has_escaped |= mode is None and not real.fsdecode(path).startswith("/")

    def on_mkdir(self, event: str, arguments: Any) -> None:
        self.touch(arguments[0], arguments[2], spared=(stat.S_IFDIR,))

    def on_write(self, event: str, arguments: Any) -> None:
        """A file's times, owner, links and attributes are not compared, so only one that is gone again may
        change in those.
        """
        for path, folder in WRITES[event]:
            self.touch(arguments[path], None if folder is None else arguments[folder])
        # Two paths may lead to one file only for as long as a link lasts.
        self.has_made_a_link |= event == "os.symlink"
        if self.originals and event in ("os.link", "os.symlink"):
            self.originals.is_complete = False
        self.has_odd_writes |= event not in (
            "os.chmod",
            "os.remove",
            "os.rename",
            "os.rmdir",
            "os.symlink",
            "os.truncate",
        )

    def on_database(self, event: str, arguments: Any) -> None:
        name = real.fsdecode(arguments[0])
        if name.startswith("file:"):
            self.has_escaped = True
        elif name not in ("", ":memory:"):
            self.touch(name, None)

    def touch(self, name: Any, folder: int | None, spared: tuple[int, ...] = ()) -> None:
        """``spared`` has the kinds of existing file that the operation does not change."""
        try:
            path = real.readlink(f"/proc/self/fd/{name}") if isinstance(name, int) else real.fsdecode(name)
            if not path.startswith("/"):
                is_relative = folder is not None and folder >= 0
                path = f"{real.readlink(f'/proc/self/fd/{folder}') if is_relative else real.getcwd()}/{path}"
        except (OSError, TypeError):
            self.has_escaped = True
            return
        if path in self.touched or self.is_unshared(path):
            return
        try:
            kind = stat.S_IFMT(real.stat(path).st_mode)
        except (OSError, ValueError):
            kind = None
        if kind in (None, stat.S_IFREG):
            self.touched[path] = kind is not None
            if self.originals:
                self.originals.note(path)
        else:
            self.has_escaped |= kind not in spared

    def take_changes(self) -> list[object] | None:
        """The files that have changed since the last call, or nothing if more may have, which cannot be
        compared.
        """
        children = getrusage(RUSAGE_CHILDREN)
        are_children_clean = (
            self.have_children_left_nothing() if self.interpreters else children == self.children
        )
        is_known = are_children_clean and not self.has_escaped
        files: list[object] = []
        for path, has_existed in sorted(self.touched.items()):
            try:
                if (contents := contents_of(path)) is not None or has_existed:
                    files.append((PYTESTS_NUMBER.sub("", path), contents))
            except OSError:
                is_known = False
        is_known &= not (files and self.has_odd_writes)
        self.has_escaped, self.has_odd_writes, self.children, self.private = False, False, children, ()
        self.has_made_a_link = False
        self.touched.clear()
        return files if is_known and not self.has_live_parts() else None

    def has_live_parts(self) -> bool:
        """Threads, child processes and open files have state that cannot be compared, for as long as they
        live.
        """
        if (descriptors := real.listdir("/dev/fd")) != self.descriptors:
            self.descriptors, self.has_open_files = descriptors, not open_files() <= self.usual_files
        return self.has_open_files or _thread._count() > 0 or (real.waitid is not None and has_children())


def log_of_children() -> str:
    return f"{sys.prefix}/child-of-{real.getpid()}"


def is_a_link(path: Any) -> bool:
    """A link to a device, such as ``/dev/stdout``, does not count."""
    with suppress(OSError, ValueError):
        return stat.S_ISLNK(real.lstat(path).st_mode) and not real.fsdecode(path).startswith("/dev/")
    return False


def contents_of(path: str) -> object:
    """What tells this file from another, or nothing if it does not exist."""
    with suppress(OSError, ValueError):
        return real.readlink(path)
    if not exists(path):
        return None
    status = real.stat(path)
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode
    if not stat.S_ISREG(status.st_mode) or status.st_size > LARGEST_FILE:
        raise OSError
    with real.open(path, "rb") as file:
        return status.st_mode, blake2b(file.read()).hexdigest()
