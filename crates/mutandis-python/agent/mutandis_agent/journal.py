"""Memory that a server shares with its forks, and so still has when a trial has ended or crashed."""

from __future__ import annotations

import marshal
import mmap
from collections import defaultdict

from .unpatched import real
from .wire import Request, encode

#: The fields of ``Journal.status``. The process is 0 between trials. The step grows with each trial and each
#: test.
PROCESS, STEP, USUAL_SECONDS, TRIAL, CLOCK, STOPS_LOOPS, IS_IMPATIENT, HAS_STRAYED = range(8)
CRASHED = encode("crashed")


class Journal:
    """A trial's replies, and how far it has come."""

    def __init__(self) -> None:
        self.progress = mmap.mmap(-1, 1 << 27)
        self.conclusion = mmap.mmap(-1, 1 << 20)
        self.mailbox = mmap.mmap(-1, 1 << 27)
        self.status = memoryview(mmap.mmap(-1, 64)).cast("d")
        self.hits = mmap.mmap(-1, 1 << 20)

    def new_hits(self, count: int) -> memoryview:
        """Counters for a trial's sites. Forks that its tests make count there too."""
        self.hits[: 8 * count] = bytes(8 * count)
        return memoryview(self.hits).cast("Q")[:count]

    def open(self, request: Request, usual_seconds: float) -> None:
        """Starts a trial in this process."""
        self.progress[0] = 0
        self.progress.seek(0)
        self.conclude("crashed")
        self.step(usual_seconds)
        status = self.status
        status[TRIAL], status[CLOCK] = status[STEP], float(request["clock"][0])
        status[STOPS_LOOPS], status[IS_IMPATIENT] = not request["unwatched"], bool(request["impatient"])
        status[PROCESS], status[HAS_STRAYED] = real.getpid(), False

    def close(self) -> bytes:
        """Ends the trial, and gives its replies."""
        self.conclusion.seek(0)
        end = self.progress.find(b"\n\0", 0) + 1 if self.progress[0] else 0
        strayed = encode("strayed") if self.status[HAS_STRAYED] else b""
        replies = self.progress[:end] + strayed + self.conclusion.readline()
        self.status[PROCESS] = 0
        return replies

    def step(self, usual_seconds: float) -> None:
        self.status[USUAL_SECONDS] = usual_seconds
        self.status[STEP] += 1

    def add(self, *fields: object) -> None:
        self.progress.write(encode(*fields) + b"\0")
        self.progress.seek(-1, 1)

    def conclude(self, *fields: object) -> None:
        self.conclusion.seek(0)
        self.conclusion.write(encode(*fields))

    def is_concluded(self) -> bool:
        return self.conclusion[: len(CRASHED)] != CRASHED

    def post(self, request: Request) -> None:
        """Leaves a request for the process that this one was forked from."""
        text = marshal.dumps(dict(request))
        self.mailbox[8 : 8 + len(text)] = text
        self.mailbox[:8] = len(text).to_bytes(8, "little")

    def take_post(self) -> Request | None:
        size, self.mailbox[:8] = int.from_bytes(self.mailbox[:8], "little"), bytes(8)
        return defaultdict(list, marshal.loads(self.mailbox[8 : 8 + size])) if size else None
