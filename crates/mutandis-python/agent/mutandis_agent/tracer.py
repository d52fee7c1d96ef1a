"""Recording which tests reach which sites of the woven sources."""

from __future__ import annotations

import linecache
import mmap
import os
import re
import sys
from collections import Counter
from collections.abc import Sequence
from time import perf_counter_ns
from types import FrameType
from typing import Callable

from . import notes
from .events import Driver, RunTests
from .marks import Marks
from .wire import Wire

NOT_ZERO = re.compile(rb"[^\0]")
ZEROS = bytes(1024)
#: Modules that read a source on someone else's behalf.
MESSENGERS = {"linecache", "tokenize", "inspect", "pathlib", "codecs", "io", "pkgutil", "shutil"}
#: Modules that read a source only to load it, or to show where something happened.
ONLOOKERS = {
    "importlib",
    "mutandis_agent",
    "_frozen_importlib",
    "_frozen_importlib_external",
    "_pytest",
    "doctest",
    "traceback",
    "warnings",
    "_py_warnings",
}


class Tracer(Driver):
    traces = True

    def __init__(self, wire: Wire, counters: str, notes: str, findings: str) -> None:
        super().__init__()
        self.wire = wire
        self.notes = notes
        self.findings = findings
        self.started = perf_counter_ns()
        self.start_up = 0
        with open(counters, "r+b") as file:
            self.memory = mmap.mmap(file.fileno(), 0)
        self.counters = memoryview(self.memory).cast("Q")
        self.size = len(self.counters) // 2
        wire.send("ready")
        self.sites_of: dict[str, list[int]] = {}
        for entry in wire.receive()["file"]:
            sites, _, path = entry.partition(" ")
            self.sites_of[path] = [int(site) for site in sites.split(",")]
        self.totals: Counter[int] = Counter()
        self.of_tests: dict[str, Counter[int]] = {}
        self.durations: dict[str, int] = {}
        self.current: Counter[int] = Counter()
        self.outer: list[Counter[int]] = []
        #: Sites whose file must be imported anew: they run before the first test, or their text is read.
        self.imported: set[int] = set()
        #: Sites that other processes run, or whose text is read.
        self.elsewhere: set[int] = set()
        #: The same, before the first test.
        self.early: set[int] = set()
        #: Sources whose text is read.
        self.read: set[str] = set()
        self.reported = False
        # Code that cannot bear marks must fail here, and not first in a trial.
        self.marks = Marks(os.getcwd())
        sys.addaudithook(self.audit)

    def audit(self, event: str, arguments: tuple[object, ...]) -> None:
        """Code that reads a source may depend on any site in it."""
        if (
            event == "open"
            and isinstance(arguments[0], (str, os.PathLike))
            and str(arguments[0]).endswith(".py")
        ):
            path = os.path.realpath(arguments[0])
            if self.marks.is_production(path) and is_read_for_its_text(sys._getframe(1)):
                sites = self.sites_of.get(path, [])
                self.read.add(path)
                self.imported.update(sites)
                for site in sites:
                    self.counters[self.size + site] += 1

    def collect(self) -> None:
        memory, step = self.memory, len(ZEROS)
        for start in [at for at in range(0, len(memory), step) if memory[at : at + step] != ZEROS]:
            for counter in {found.start() // 8 for found in NOT_ZERO.finditer(memory, start, start + step)}:
                site, hits = counter % self.size, self.counters[counter]
                self.counters[counter] = 0
                self.totals[site] += hits
                self.current[site] += hits
                if counter >= self.size:
                    self.elsewhere.add(site)

    def after_collection(self, keys: Sequence[str], run: RunTests) -> bool:
        self.collect()
        self.start_up = perf_counter_ns() - self.started
        self.imported.update(self.totals)
        self.early.update(self.elsewhere)
        run(keys)
        self.report()
        self.wire.receive()
        run(keys)
        self.report()
        return True

    def begin(self, key: str) -> None:
        linecache.clearcache()
        self.collect()
        self.current = self.of_tests.setdefault(key, Counter())
        self.durations[key] = perf_counter_ns()

    def end(self, key: str) -> None:
        self.durations[key] = perf_counter_ns() - self.durations[key]
        self.collect()
        self.current = Counter()

    def open_fixture(self) -> None:
        self.collect()
        self.outer.append(self.current)
        self.current = Counter()

    def close_fixture(self, users: Callable[[], Sequence[str]]) -> None:
        self.collect()
        for key in users() if self.current else ():
            self.of_tests.setdefault(key, Counter()).update(self.current)
        self.outer[-1].update(self.current)
        self.current = self.outer.pop()

    def fail(self, key: str, name: str, output: str) -> None:
        self.wire.send("failure", key, name, output)

    def finish(self) -> None:
        if not self.reported:
            self.report()

    def report(self) -> None:
        self.collect()
        if not self.reported:
            durations = {"": self.start_up, **self.durations}
            notes.write(
                self.notes, {key: duration / 1e9 for key, duration in durations.items()}, self.remembered
            )
            with open(self.findings, "w", encoding="utf-8") as findings:
                for sites in (self.imported, self.elsewhere, self.early):
                    print(*sites, file=findings)
                print(*self.read, sep="\n", file=findings)
        for key, duration in self.durations.items():
            self.wire.send("test", key, duration, pairs(self.of_tests[key]))
        self.wire.send("traced", 0, pairs(self.totals))
        self.totals, self.of_tests, self.durations, self.reported = Counter(), {}, {}, True


def pairs(hits: Counter[int]) -> str:
    return " ".join(f"{site}:{count}" for site, count in hits.items())


def is_read_for_its_text(frame: FrameType | None) -> bool:
    while frame is not None:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package not in MESSENGERS:
            return package not in ONLOOKERS
        frame = frame.f_back
    return False
