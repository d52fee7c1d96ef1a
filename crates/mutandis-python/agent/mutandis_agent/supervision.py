"""Watching a fork's trials from outside, at no cost to them, and ending whatever the fork leaves behind."""

from __future__ import annotations

import os
from contextlib import suppress
from select import select
from signal import SIGCONT, SIGKILL, SIGSTOP
from time import monotonic

from .journal import CLOCK, IS_IMPATIENT, PROCESS, STEP, STOPS_LOOPS, TRIAL, USUAL_SECONDS, Journal

#: Seconds.
LOOK_EVERY = 0.01
#: A test is set aside once it has computed, or waited, for this many times its usual time and for that slack.
PATIENCE = 3
LOOP_SLACK = 0.25
IMPATIENT_LOOP_SLACK = 0.02
WAIT_SLACK = 0.05
#: A trial that had a processor for this part of its time was not slowed by load.
BUSY = 0.75
#: However little of a processor a trial gets, it ends after this many times its clock. ``worker/mod.rs``
#: knows this.
LONGEST_WAIT = 4


def supervise(child: int, ended: int, journal: Journal) -> None:
    """Returns when the child has ended, which closes the descriptor ``ended``."""
    # The child stays a zombie meanwhile, so the id of its group cannot pass to a stranger.
    if hasattr(os, "waitid"):
        watch = Watch(child, journal)
        while not select([ended], [], [], LOOK_EVERY)[0]:
            if os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT | os.WNOHANG):
                break
            if outcome := watch.look():
                stop(child, journal, watch.step, outcome)
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child, SIGKILL)
    os.waitpid(child, 0)


def stop(child: int, journal: Journal, step: float, outcome: str) -> None:
    """The child may have gone on since it was looked at, and must not be ended while it replies."""
    os.kill(child, SIGSTOP)
    os.waitid(os.P_PID, child, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    is_stuck = journal.status[PROCESS] == child and journal.status[STEP] == step
    if is_stuck and not journal.is_concluded():
        journal.conclude(outcome)
    os.kill(child, SIGKILL if is_stuck else SIGCONT)


class Watch:
    def __init__(self, child: int, journal: Journal) -> None:
        self.child = child
        self.status = journal.status
        self.trial = self.step = 0.0
        self.trial_start = self.busy_at_start = self.busy_at_step = self.asleep = 0.0

    def look(self) -> str | None:
        """The outcome that the trial should be given now, if any."""
        status = self.status
        if status[PROCESS] != self.child:
            return None
        (state, busy), now = usage_of(self.child), monotonic()
        if self.trial != status[TRIAL]:
            self.trial, self.trial_start, self.busy_at_start = status[TRIAL], now, busy
        if self.step != status[STEP]:
            self.step, self.busy_at_step, self.asleep = status[STEP], busy, 0.0
        self.asleep += LOOK_EVERY * (state == b"S")
        usual = PATIENCE * status[USUAL_SECONDS]
        loop_slack = IMPATIENT_LOOP_SLACK if status[IS_IMPATIENT] else LOOP_SLACK
        if status[STOPS_LOOPS] and busy - self.busy_at_step > usual + loop_slack:
            return "looped"
        if status[IS_IMPATIENT] and self.asleep > usual + WAIT_SLACK:
            return "stalled"
        if now - self.trial_start > status[CLOCK]:
            busy += sum(usage_of(process)[1] for process in descendants(self.child))
            share = (busy - self.busy_at_start) / status[CLOCK]
            # A trial that only lacks a processor gets its whole time on one, and so need not be run again
            # alone.
            if state != b"R" or share >= 1 or now - self.trial_start > LONGEST_WAIT * status[CLOCK]:
                return "looped" if share >= BUSY else "overran"
        return None


def usage_of(process: int) -> tuple[bytes, float]:
    """Its state, and its seconds on a processor with those of its ended children. Only Linux tells these."""
    with suppress(OSError), open(f"/proc/{process}/stat", "rb", buffering=0) as status:
        fields = status.read().rpartition(b") ")[2].split()
        return fields[0], sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return b"", 0.0


def descendants(process: int) -> list[int]:
    with suppress(OSError), open(f"/proc/{process}/task/{process}/children", "rb") as listing:
        return [found for child in map(int, listing.read().split()) for found in [child, *descendants(child)]]
    return []
