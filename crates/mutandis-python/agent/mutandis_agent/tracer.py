"""Recording which tests reach which sites of the woven sources."""

from __future__ import annotations

import builtins
import linecache
import mmap
import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import Callable

from . import notes
from .events import Driver, RunTests
from .marks import Marks
from .readers import Readers
from .unpatched import real
from .wire import Wire

NOT_ZERO = re.compile(rb"[^\0]")
ZEROS = bytes(1024)


class Tracer(Driver):
    traces = True

    def __init__(self, wire: Wire, counters: str, notes: str, findings: str, mode: str = "") -> None:
        super().__init__()
        self.goes_on = mode == "go-on"
        self.wire = wire
        self.notes = notes
        self.findings = findings
        self.started = real.perf_counter_ns()
        self.start_up = 0
        with open(counters, "r+b") as file:
            self.memory = mmap.mmap(file.fileno(), 0)
        self.counters = counts = memoryview(self.memory).cast("Q")
        self.size = len(self.counters) // 2

        def hit(site: int) -> None:
            counts[site] += 1

        # A module that loads while a test has replaced the file system could not connect itself.
        vars(builtins)["__mutandis_hit__"] = hit
        wire.send("ready")
        self.sites_of: dict[str, list[int]] = {}
        #: Each file, by the probe that runs when it is loaded.
        self.files: dict[int, str] = {}
        for entry in wire.receive()["file"]:
            probes, _, path = entry.partition(" ")
            loaded, *self.sites_of[path] = map(int, probes.split(","))
            self.files[loaded] = path
        self.totals: Counter[int] = Counter()
        self.of_tests: dict[str, Counter[int]] = {}
        self.durations: dict[str, int] = {}
        self.failed: set[str] = set()
        self.current: Counter[int] = Counter()
        self.outer: list[Counter[int]] = []
        #: Sites whose file must be imported anew: they run, or their text is read, before the first test.
        self.imported: set[int] = set()
        #: Sites that other processes run, or whose text is read.
        self.elsewhere: set[int] = set()
        #: The same, before the first test.
        self.early: set[int] = set()
        #: Sites that really run.
        self.run: set[int] = set()
        #: Sources whose text is read.
        self.read: set[str] = set()
        self.reported = False
        # Code that cannot bear marks must fail here, and not first in a trial.
        marks = Marks(os.getcwd())
        marks.load_twins()
        self.readers = Readers(marks.is_production, self.sites_of)

    def collect(self) -> None:
        memory, step, loaded = self.memory, len(ZEROS), set()
        for start in [at for at in range(0, len(memory), step) if memory[at : at + step] != ZEROS]:
            for counter in {found.start() // 8 for found in NOT_ZERO.finditer(memory, start, start + step)}:
                site, hits = counter % self.size, self.counters[counter]
                self.counters[counter] = 0
                self.totals[site] += hits
                self.current[site] += hits
                self.run.add(site)
                if counter >= self.size:
                    self.elsewhere.add(site)
                if site in self.files:
                    loaded.add(self.files[site])
        # Code that reads a source may depend on any site in it.
        for path in self.readers.take(loaded):
            self.read.add(path)
            for counts in (self.totals, self.current, self.elsewhere):
                counts.update(self.sites_of.get(path, ()))

    def after_collection(self, keys: Sequence[str], run: RunTests) -> bool:
        self.collect()
        self.start_up = real.perf_counter_ns() - self.started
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
        self.durations[key] = real.perf_counter_ns()

    def end(self, key: str) -> None:
        self.durations[key] = real.perf_counter_ns() - self.durations[key]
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
        self.failed.add(key)
        self.wire.send("failure", key, name, output)

    def finish(self) -> None:
        if not self.reported:
            self.report()

    def report(self) -> None:
        self.collect()
        if not self.reported:
            durations = {key: time for key, time in self.durations.items() if key not in self.failed}
            durations[""] = self.start_up
            notes.write(
                self.notes, {key: duration / 1e9 for key, duration in durations.items()}, self.remembered
            )
            with real.open(self.findings, "w", encoding="utf-8") as findings:
                for sites in (self.imported, self.elsewhere, self.early, self.run):
                    print(*sites, file=findings)
                print(*self.read, sep="\n", file=findings)
        for key, duration in self.durations.items():
            self.wire.send("test", key, duration, pairs(self.of_tests[key]))
        self.wire.send("traced", 0, pairs(self.totals))
        self.totals, self.of_tests, self.durations, self.reported = Counter(), {}, {}, True


def pairs(hits: Counter[int]) -> str:
    return " ".join(f"{site}:{count}" for site, count in hits.items())
