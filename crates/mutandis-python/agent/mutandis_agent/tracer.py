"""Recording which tests reach which sites of the woven sources."""

from __future__ import annotations

import builtins
import linecache
import mmap
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from types import CodeType
from typing import Callable

from . import notes
from .events import Driver, Runner
from .marks import Marks
from .readers import Readers
from .sameness import Comparison, probe
from .shared import SOME_CHANGE, UNKNOWN, SharedState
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
        self.counters_file = counters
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
        request = wire.receive()
        self.comparisons: dict[int, Comparison] = {}
        for entry in request["comparison"]:
            site, kind, original, *mutants = entry.split("\0")
            texts = dict(zip(map(int, mutants[::2]), mutants[1::2]))
            self.comparisons[int(site)] = Comparison(kind == "condition", original, texts)
        vars(builtins)["__mutandis_same__"] = probe(counts, self.comparisons)
        #: The counters that are set when a function's defaults are read, by its file and name.
        self.defaults: dict[tuple[str, str], list[int]] = {}
        for entry in request["defaults"]:
            flag, name, path = entry.split(" ", 2)
            self.defaults.setdefault((path, name), []).append(int(flag))
        for entry in request["file"]:
            probes, _, path = entry.partition(" ")
            self.sites_of[path] = list(map(int, probes.split(",")))
            self.files[self.sites_of[path][0]] = path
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
        self.readers = Readers(marks.is_production, self.sites_of, self.on_defaults_read)
        self.state = SharedState(os.getcwd())
        #: What each test has left in the first pass.
        self.left: dict[str, str] = {}
        #: The hits of each test that has passed there.
        self.passed_first: dict[str, Counter[int]] = {}
        self.checking_time = 0
        #: Sites that run between tests. A trial of some tests would not run them, so the two passes must
        #: differ there.
        self.between: Counter[int] = Counter()

    def on_defaults_read(self, code: CodeType) -> None:
        for flag in self.defaults.get((code.co_filename, code.co_name), ()):
            self.counters[flag] = 1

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
                    # Other processes compare no values.
                    for flag in self.comparisons[site].flags if site in self.comparisons else ():
                        self.totals[flag] = self.current[flag] = 1
                if site in self.files:
                    loaded.add(self.files[site])
        # Code that reads a source may depend on any site in it.
        for path in self.readers.take(loaded):
            self.read.add(path)
            for counts in (self.totals, self.current, self.elsewhere):
                counts.update(self.sites_of.get(path, ()))

    def after_collection(self, keys: Sequence[str], runner: Runner) -> bool:
        self.collect()
        self.start_up = real.perf_counter_ns() - self.started
        self.imported.update(self.totals)
        self.early.update(self.elsewhere)
        self.current = self.between
        self.state.start(runner)
        self.state.outside.ours += (self.counters_file,)
        self.checking_time = real.perf_counter_ns() - self.started - self.start_up
        with self.state.watching():
            runner.run(keys)
        self.report()
        self.wire.receive()
        self.comparisons.clear()
        runner.run(keys)
        self.write_notes()
        # What runs as the session ends counts in this pass alone, and so is tried against the whole suite.
        if not runner.has_an_epilogue:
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
        self.current = self.between
        if not self.reported:
            started = real.perf_counter_ns()
            left = self.state.take_change(describes=False)
            self.left.setdefault(key, left)
            self.checking_time += real.perf_counter_ns() - started

    def lose_sight(self, key: str) -> None:
        self.left[key] = UNKNOWN

    def unwatched(self) -> AbstractContextManager[None]:
        return self.state.outside.paused()

    def make_private(self, folder: str) -> None:
        self.state.outside.private += (folder + os.sep,)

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

    def trips_over_itself(self, key: str) -> bool:
        """Whether a test fails in the second pass alone, where it meets what it has left in the first.

        Its hits are then taken from the first pass, or the sites that it did not get to would seem to run
        once.
        """
        return key in self.failed and key in self.passed_first and self.left.get(key) == SOME_CHANGE

    def finish(self) -> None:
        if not self.reported or self.durations:
            self.report()

    def write_notes(self) -> None:
        notes.write(self.notes, self.seconds, self.remembered)

    def report(self) -> None:
        self.collect()
        if not self.reported:
            durations = {key: time for key, time in self.durations.items() if key not in self.failed}
            durations[""] = self.start_up
            self.seconds, setting_up = {}, 0
            for key, duration in durations.items():
                # A test that runs apart from the suite may have to do what an earlier one has left done.
                self.seconds[key] = (duration + setting_up) / 1e9
                setting_up = max(setting_up, duration) if self.left.get(key) else setting_up
            self.passed_first = {key: self.of_tests[key] for key in durations if key}
            self.write_notes()
            with real.open(self.findings, "w", encoding="utf-8") as findings:
                for sites in (self.imported, self.elsewhere, self.early, self.run):
                    print(*sites, file=findings)
                print(self.checking_time, file=findings)
                print(*self.read, sep="\n", file=findings)
        else:
            for key in filter(self.trips_over_itself, list(self.of_tests)):
                self.totals += self.passed_first[key]
                self.totals -= self.of_tests[key]
                self.of_tests[key] = self.passed_first[key]
            for site in self.between:
                self.totals[site] += 1
        for key, duration in self.durations.items():
            self.wire.send("test", key, duration, pairs(self.of_tests[key]), self.left.get(key, UNKNOWN))
        self.wire.send("traced", 0, pairs(self.totals))
        self.totals, self.of_tests, self.durations, self.reported = Counter(), {}, {}, True


def pairs(hits: Counter[int]) -> str:
    return " ".join(f"{site}:{count}" for site, count in hits.items())
