"""Recognising an endless loop, at no cost to a test that ends in its usual time."""

from __future__ import annotations

import sys
from signal import ITIMER_VIRTUAL, SIGVTALRM, setitimer, signal
from types import FrameType
from typing import Any, Callable

from .wire import Request

#: The engine's lap limit is meant for compiled code, which is about this much faster.
SLOWNESS = 30


class LoopWatch:
    """Once a test is far over its usual processor time, counts laps in the calls that are under way."""

    def __init__(self, request: Request, on_loop: Callable[[], None]) -> None:
        self.on_loop = on_loop
        self.laps = int(request["laps"][0]) // SLOWNESS
        self.grace = int(request["grace"][0]) / 1000
        self.patience = float(request["patience"][0])
        self.looping: FrameType | None = None
        if self.patience:
            signal(SIGVTALRM, self.on_alarm)
        self.restart()

    def restart(self) -> None:
        self.looping = None
        setitimer(ITIMER_VIRTUAL, self.patience)

    def on_alarm(self, _: int, frame: FrameType | None) -> None:
        while frame is not None:
            if frame is self.looping:
                self.on_loop()
            frame.f_trace = self.counter()
            frame = frame.f_back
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
