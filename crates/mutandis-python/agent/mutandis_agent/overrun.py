"""Stopping a test that computes for far too long, and going on to the next in the same process."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]

from .unpatched import real

#: A test may catch the error, so it gets another after this many seconds.
AGAIN_AFTER = 1


class Overrun(BaseException):
    pass


class Limit:
    """It counts processor time, whose timer and signal few tests use for themselves."""

    def __init__(self, seconds: float) -> None:
        self.is_exceeded = False
        self.deadline = real.perf_counter_ns() + seconds * 1e9
        self.usual = _signal.signal(_signal.SIGVTALRM, self.stop_the_test)
        _signal.setitimer(_signal.ITIMER_VIRTUAL, seconds, AGAIN_AFTER)

    def stop_the_test(self, *_: object) -> None:
        """The timer adds up the time of all threads, so it may be early."""
        if real.perf_counter_ns() >= self.deadline:
            self.is_exceeded = True
            raise Overrun

    def cancel(self) -> None:
        _signal.setitimer(_signal.ITIMER_VIRTUAL, 0)
        _signal.signal(_signal.SIGVTALRM, _signal.SIG_DFL if self.usual is None else self.usual)
