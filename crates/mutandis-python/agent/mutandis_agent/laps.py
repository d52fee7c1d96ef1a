"""Recognising an endless loop, at no cost to a test that ends in its usual time."""

from __future__ import annotations

import sys
from signal import ITIMER_VIRTUAL, SIGVTALRM, setitimer, signal
from types import FrameType
from typing import Any, Callable

from .wire import Request

#: The engine's lap limit is meant for compiled code, which is about this much faster.
SLOWNESS = 30
#: No lap through the project's code takes fewer seconds than this.
QUICKEST_LAP = 1e-7


class LoopWatch:
    """Once a test is far over its usual processor time, counts laps in the calls that are under way.

    The limit is more laps than would fit in the usual time, so a loop that is only slower never meets it.
    """

    def __init__(self, request: Request, seconds: dict[str, float], on_loop: Callable[[], None]) -> None:
        self.on_loop = on_loop
        self.seconds = seconds
        self.fewest_laps = int(request["laps"][0]) // SLOWNESS
        self.grace = int(request["grace"][0]) / 1000
        self.is_on = not request["unwatched"]
        self.is_counting = False
        self.looping: FrameType | None = None
        if self.is_on:
            signal(SIGVTALRM, self.on_alarm)
        self.restart("")

    def restart(self, test: str) -> None:
        if self.is_counting:
            sys.settrace(None)
        self.is_counting, self.looping = False, None
        # A mutant may have renamed a test's case.
        usual = self.seconds.get(test) or max(self.seconds.values())
        self.laps = max(self.fewest_laps, usual / QUICKEST_LAP)
        if self.is_on:
            setitimer(ITIMER_VIRTUAL, 3 * usual + 0.1)

    def on_alarm(self, _: int, frame: FrameType | None) -> None:
        while frame is not None:
            if frame is self.looping:
                self.on_loop()
            frame.f_trace = self.counter()
            frame = frame.f_back
        self.is_counting = True
        sys.settrace(lambda *_: None)

    def counter(self) -> Any:
        visits: dict[int, int] = {}

        def count(frame: FrameType, event: str, _: object) -> Any:
            laps = visits[frame.f_lineno] = visits.get(frame.f_lineno, 0) + 1
            if laps >= self.laps:
                sys.settrace(None)
                self.looping = frame
                setitimer(ITIMER_VIRTUAL, max(self.grace, 0.001))
            return count

        return count
