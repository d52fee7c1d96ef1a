"""One run of some tests, in a fork of its own. Its first failure ends it."""

from __future__ import annotations

import builtins
import mmap
from collections.abc import Sequence
from typing import NoReturn

from .events import RunTests
from .laps import LoopWatch
from .marks import Marks
from .swap import LiveCode
from .unpatched import real
from .wire import Request, encode

LONGEST_FIELD = 2000


class Journal:
    """A trial's replies, in memory that its server still has when the trial has ended or crashed."""

    def __init__(self) -> None:
        self.progress = mmap.mmap(-1, 1 << 27)
        self.conclusion = mmap.mmap(-1, 1 << 20)

    def clear(self) -> None:
        self.progress[0] = 0
        self.conclude("crashed")

    def add(self, *fields: object) -> None:
        self.progress.write(encode(*fields) + b"\0")
        self.progress.seek(-1, 1)

    def conclude(self, *fields: object) -> None:
        self.conclusion.seek(0)
        self.conclusion.write(encode(*fields))

    def so_far(self) -> bytes:
        return self.progress[: self.progress.find(b"\n\0") + 1 if self.progress[0] else 0]

    def read(self) -> bytes:
        self.conclusion.seek(0)
        return self.so_far() + self.conclusion.readline()


class Trial:
    """The mutated files are on disk already. Functions that were loaded before that are swapped."""

    def __init__(
        self, request: Request, journal: Journal, live: LiveCode, marks: Marks, seconds: dict[str, float]
    ) -> None:
        self.request = request
        self.journal = journal
        self.live = live
        self.marks = marks
        #: None stands for the whole suite.
        self.wanted = request["test"] if request["go"] != ["suite"] else None
        self.has_begun = False
        self.watch = LoopWatch(request, seconds, lambda: self.conclude("looped"))

        # Forks that the tests make count here too.
        self.hits = memoryview(mmap.mmap(-1, 8 * len(request["snippet"]) + 8)).cast("Q")
        vars(builtins)["__mutandis_hit__"] = self.hit
        for path, snippet, lines in zip(request["path"], request["snippet"], request["lines"]):
            live.swap(path, snippet, lines)

    def hit(self, position: int) -> None:
        self.hits[position] += 1

    def run(self, keys: Sequence[str], run: RunTests, widen: bool) -> None:
        """With ``widen``, the other cases of the wanted test functions run too."""
        if self.wanted is not None:
            collected = set(keys)
            chosen = dict.fromkeys(key for key in self.wanted if key in collected)
            if widen and self.request["edited"]:
                functions = {key.partition("[")[0] for key in self.wanted}
                chosen.update((key, None) for key in keys if key.partition("[")[0] in functions)
            keys = list(chosen)
        run(keys)
        # The end of a whole session can still fail, as when it finds a leak.
        if self.wanted is not None:
            self.finish()

    def finish(self) -> NoReturn:
        swapped = [f"{site}:{hits}" for site, hits in zip(self.request["site"], self.hits)]
        loaded = self.live.loaded_files() if self.request["imported"] else ()
        imported = [
            entry.partition(" ")[0] for entry in self.request["imported"] if entry.partition(" ")[2] in loaded
        ]
        self.conclude("passed", " ".join(swapped + imported))

    def begin(self, key: str) -> None:
        self.has_begun = True
        self.journal.add("begun", key)
        self.watch.restart(key)

    def fail(self, key: str, name: str, output: str) -> None:
        if name in self.request["flaky"]:
            return
        if not self.has_begun and self.wanted:
            # A failed import stands for the test that was about to run.
            key = self.wanted[0]
            self.journal.add("begun", key)
        self.conclude("failed", key, name[:LONGEST_FIELD], output[-LONGEST_FIELD:])

    def conclude(self, *fields: object) -> NoReturn:
        self.journal.conclude(*fields)
        try:
            if fields[0] != "passed":
                self.marks.check()
                if self.marks.is_complete:
                    self.journal.add("entered", self.marks.entered())
        finally:
            raise real.exit(0)
