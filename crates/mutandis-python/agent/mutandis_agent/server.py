"""A process that stops at one stage of a test run, and forks from there for each trial."""

from __future__ import annotations

import gc
import linecache
import os
import random
import stat
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from .events import Driver, RunTests
from .marks import Marks
from .notes import Notes
from .pause import Pause
from .supervision import supervise
from .swap import LiveCode
from .trial import Journal, Trial
from .wire import Wire

BEFORE_IMPORTS = ("start", "bare")


class Server(Driver):
    """Its own stage returns only in a fork, which from then on is a trial."""

    explains = False

    def __init__(
        self, wire: Wire, root: str, notes: str, untraced_seconds: str, stage: str, file: str = ""
    ) -> None:
        self.wire = wire
        self.stage = stage
        self.root = root + os.sep
        self.notes = Notes(notes, float(untraced_seconds))
        self.remembered = self.notes.remembered
        self.files_at_start = open_files()
        self.marks = Marks(root)
        self.is_bare = self.explains = stage == "bare"
        if self.is_bare:
            self.marks.is_complete = False
        else:
            self.marks.load_twins()
        self.trial: Trial | None = None
        self.pause = Pause(file, self.marks, self.serve) if stage == "importing" else None

    def before_imports(self) -> None:
        if self.stage in BEFORE_IMPORTS:
            self.serve()

    def wanted(self) -> Sequence[str] | None:
        return self.trial.wanted if self.trial else None

    def after_collection(self, keys: Sequence[str], run: RunTests) -> bool:
        if self.is_bare:
            return False
        collects = self.trial is not None
        if not collects:
            self.serve()
        assert self.trial is not None
        self.trial.run(keys, run, widen=collects)
        return True

    def begin(self, key: str) -> None:
        assert self.trial is not None
        self.trial.begin(key)

    def fail(self, key: str, name: str, output: str) -> None:
        if self.trial is None:
            # Only the first lines of this are shown, and a traceback's last ones name the cause.
            sys.exit("\n".join([f"error: {name} failed:", *output.splitlines()[-10:]]))
        self.trial.fail(key, name, output)

    def finish(self) -> None:
        if self.trial is not None:
            self.trial.finish()

    def serve(self, importing: str = "") -> None:
        """``importing`` names a module that counts as not loaded, since its code is still to run."""
        if self.pause:
            self.pause.cancel()
        # A fork would reseed the generator that an imported module may have seeded.
        seeded = random.getstate()
        if sys.platform != "darwin" and not self.is_bare:
            self.notes.warm_up()
        live = LiveCode(self.root)
        self.wire.send("ready", "safe" if self.is_safe_to_fork() else "unsafe", *live.describe(importing))
        journal = Journal()
        self.marks.check()
        linecache.clearcache()
        if not self.is_bare:
            gc.freeze()
        while True:
            request = self.wire.receive()
            journal.clear()
            ended, alive = os.pipe()
            child = os.fork()
            if child == 0:
                os.close(ended)
                os.setpgid(0, 0)
                if self.stage not in BEFORE_IMPORTS:
                    random.setstate(seeded)
                self.marks.forked()
                self.trial = Trial(request, journal, live, self.marks, self.notes.seconds)
                return
            os.close(alive)
            supervise(child, ended, journal, self.notes.seconds if request["impatient"] else None)
            os.close(ended)
            self.wire.send_encoded(journal.read())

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
