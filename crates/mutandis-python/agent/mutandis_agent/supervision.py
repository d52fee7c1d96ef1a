"""Waiting for a trial's process, and ending whatever it leaves behind."""

from __future__ import annotations

import os
from contextlib import suppress
from select import select
from signal import SIGKILL

from .trial import Journal
from .wire import unescape

#: Seconds.
LOOK_EVERY = 0.025
SLACK = 0.1


def supervise(child: int, ended: int, journal: Journal, seconds: dict[str, float] | None) -> None:
    """``ended`` closes with the child. Given the tests' usual times, it gives up on one that only waits."""
    # The child stays a zombie meanwhile, so the id of its group cannot pass to a stranger.
    if hasattr(os, "waitid"):
        stalled = seconds is not None and stalls(child, ended, journal, seconds)
        if stalled:
            os.kill(child, SIGKILL)
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        if stalled:
            journal.conclude("stalled")
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child, SIGKILL)
    os.waitpid(child, 0)


def stalls(child: int, ended: int, journal: Journal, seconds: dict[str, float]) -> bool:
    last, asleep = b"", 0.0
    while not select([ended], [], [], LOOK_EVERY)[0]:
        state, now = state_of(child), journal.so_far()
        if state in (b"Z", b""):
            break
        asleep = asleep + LOOK_EVERY * (state == b"S") if now == last else 0.0
        last = now
        test = unescape(now[:-1].rpartition(b"\t")[2].decode())
        if test and asleep > 3 * (seconds.get(test) or max(1, *seconds.values())) + SLACK:
            return True
    return False


def state_of(process: int) -> bytes:
    with suppress(OSError), open(f"/proc/{process}/stat", "rb") as status:
        return status.read().rpartition(b") ")[2][:1]
    return b""
