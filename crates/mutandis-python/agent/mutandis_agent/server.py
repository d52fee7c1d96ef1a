"""A process that stops at one stage of a test run, and forks from there for each trial."""

from __future__ import annotations

import gc
import importlib
import mmap
import os
import random
import signal
import stat
import sys
import sysconfig
import threading
from collections.abc import Sequence
from contextlib import suppress

from .events import Driver, RunTests
from .swap import LiveCode
from .trial import LONGEST_RESULT, Trial
from .wire import Wire, encode


class Server(Driver):
    """Its own stage returns only in a fork, which from then on is a trial."""

    explains = False

    def __init__(self, wire: Wire, stage: str, root: str, notes: str) -> None:
        self.wire = wire
        self.stage = stage
        self.root = root + os.sep
        self.notes = notes
        self.files_at_start = open_files()
        self.trial: Trial | None = None

    def before_imports(self) -> None:
        if self.stage != "collected":
            preload_standard_library(self.notes)
        if self.stage == "start":
            self.serve()

    def before_collection(self) -> Sequence[str] | None:
        if self.stage == "configured":
            self.serve()
        return self.trial.wanted if self.trial else None

    def after_collection(self, keys: Sequence[str], run: RunTests) -> bool:
        if self.stage == "collected":
            self.serve()
        assert self.trial is not None
        self.trial.run(keys, run, widen=self.stage != "collected")
        return True

    def begin(self, key: str) -> None:
        assert self.trial is not None
        self.trial.begin(key)

    def fail(self, key: str, name: str, output: str) -> None:
        if self.trial is None:
            sys.exit(f"error: {name}: {output}")
        self.trial.fail(key, name, output)

    def serve(self) -> None:
        live = LiveCode(self.root)
        self.wire.send("ready", "safe" if self.is_safe_to_fork() else "unsafe", *live.describe())
        result = mmap.mmap(-1, LONGEST_RESULT)
        # A fork would reseed the generator that an imported module may have seeded.
        seeded = random.getstate()
        gc.freeze()
        while True:
            request = self.wire.receive()
            result.seek(0)
            result.write(encode("crashed"))
            child = os.fork()
            if child == 0:
                os.setpgid(0, 0)
                if self.stage != "start":
                    random.setstate(seeded)
                self.trial = Trial(self.wire, request, result, live)
                return
            # The child stays a zombie meanwhile, so the id of its group cannot pass to a stranger.
            if hasattr(os, "waitid"):
                os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child, signal.SIGKILL)
            os.waitpid(child, 0)
            result.seek(0)
            self.wire.send_encoded(result.readline())

    def is_safe_to_fork(self) -> bool:
        """Forks lose threads and share open files. On macOS they crash once system frameworks are loaded."""
        return (
            sys.platform != "darwin" and threading.active_count() == 1 and open_files() <= self.files_at_start
        )


def open_files() -> set[tuple[int, int]]:
    """Files and sockets, less the devices and the unnamed files that output is captured in."""
    found = set()
    for name in os.listdir("/dev/fd"):
        with suppress(OSError):
            status = os.fstat(int(name))
            if status.st_nlink > 0 and not stat.S_ISCHR(status.st_mode):
                found.add((status.st_dev, status.st_ino))
    return found


def preload_standard_library(notes: str) -> None:
    """Other libraries may read settings that the project makes before it imports them."""
    library = sysconfig.get_path("stdlib")
    with open(notes, encoding="utf-8") as lines:
        names = [line.split()[1] for line in lines if line.startswith("module ")]
    for name in names:
        top = os.path.join(library, name.partition(".")[0])
        if (os.path.isdir(top) or os.path.isfile(top + ".py")) and not name.startswith(("test", "__")):
            with suppress(Exception):
                importlib.import_module(name)
