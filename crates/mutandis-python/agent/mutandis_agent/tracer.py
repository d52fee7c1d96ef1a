"""Recording which tests reach which sites of the woven sources."""

from __future__ import annotations

import gc
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from types import CodeType
from typing import Callable

from . import notes
from .counters import MOST_HITS, Counters
from .events import NOTHING, UNKNOWN, Driver, Runner
from .marks import Marks
from .overrun import Limit
from .readers import Readers
from .sameness import Comparison
from .shared import IN_THE_HEAP, SharedState
from .supervision import PATIENCE
from .unpatched import real
from .uses import Uses
from .wire import Wire

#: In nanoseconds.
QUICK = 10_000_000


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
        self.counters = Counters(counters)
        wire.send("ready")
        self.sites_of: dict[str, list[int]] = {}
        #: Each file, by the probe that runs when it is loaded.
        self.files: dict[int, str] = {}
        request = wire.receive()
        self.comparisons = self.counters.comparisons
        for entry in request["comparison"]:
            site, kind, original, *mutants = entry.split("\0")
            texts = dict(zip(map(int, mutants[::2]), mutants[1::2]))
            self.comparisons[int(site)] = Comparison(kind == "condition", original, texts)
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
        self.newly_read: set[str] = set()
        self.reported = False
        # Code that cannot bear marks must fail here, and not first in a trial.
        marks = self.marks = Marks(os.getcwd(), self.sites_of)
        marks.load_twins()
        self.readers = Readers(marks.is_production, self.sites_of, self.newly_read.add, self.on_defaults_read)
        self.uses = Uses(os.getcwd(), request["test-file"])
        self.state = SharedState(os.getcwd())
        #: What each test has left in the first pass.
        self.left: dict[str, str] = {}
        #: The functions without probes that each, or the imports, have entered in this process.
        self.entered: dict[str, str] = {}
        #: The hits of each test that has passed there.
        self.passed_first: dict[str, Counter[int]] = {}
        #: The tests that set up a shared fixture.
        self.setters: set[str] = set()
        #: The tests that the second pass leaves out.
        self.passed_over: set[str] = set()
        #: What earlier tests have left may make a test far slower in that pass. It is then left out too.
        self.limit: Limit | None = None
        #: The nanoseconds that the comparisons have taken, and a guess at those of the probes in hot tests.
        self.checking_time = self.probing_time = 0
        #: Sites that run between tests. A trial of some tests would not run them, so the two passes must
        #: differ there.
        self.between: Counter[int] = Counter()

    def on_defaults_read(self, code: CodeType) -> None:
        for flag in self.defaults.get((code.co_filename, code.co_name), ()):
            self.counters.counts[flag] = 1

    def collect(self) -> None:
        loaded = set()
        for site, hits, is_elsewhere in self.counters.take():
            self.totals[site] += hits
            self.current[site] += hits
            self.run.add(site)
            if is_elsewhere:
                self.elsewhere.add(site)
                # Other processes compare no values.
                for flag in self.comparisons[site].flags if site in self.comparisons else ():
                    self.totals[flag] = self.current[flag] = 1
            if site in self.files:
                loaded.add(self.files[site])
        # Code that reads a source may depend on any site in it.
        self.newly_read |= self.readers.take_other_reads(loaded)
        while self.newly_read:
            path = self.newly_read.pop()
            self.read.add(path)
            for counts in (self.totals, self.current, self.elsewhere):
                counts.update(self.sites_of.get(path, ()))

    def after_collection(self, keys: Sequence[str], runner: Runner) -> bool:
        self.collect()
        self.uses.are_tests_collected = True
        self.start_up = real.perf_counter_ns() - self.started
        self.imported.update(self.totals)
        self.early.update(self.elsewhere)
        self.current = self.between
        # The collector would run the code of any compiled library that has made an object.
        gc.freeze()
        self.marks.check_loaders()
        self.marks.keep()
        self.state.start(runner)
        self.state.outside.ours += (self.counters_file,)
        self.checking_time = real.perf_counter_ns() - self.started - self.start_up
        with self.state.watching():
            runner.run(keys)
        self.report()
        self.wire.receive()
        self.comparisons.clear()
        self.passed_over = set(filter(self.needs_one_pass, keys))
        # A test may have to set up what one of those has in the first pass.
        self.setting_up = max((self.first_durations[key] for key in self.passed_over), default=0)
        runner.run([key for key in keys if key not in self.passed_over])
        self.write_notes({**self.first_durations, **self.durations})
        # What runs as the session ends counts in this pass alone, and so is tried against the whole suite.
        if not runner.has_an_epilogue:
            self.report()
        return True

    def begin(self, key: str) -> None:
        self.collect()
        self.uses.turn_to(key)
        self.current = self.of_tests.setdefault(key, Counter())
        if key in self.passed_first and self.limit is None:
            self.limit = Limit(1 + PATIENCE * (self.first_durations[key] + self.setting_up) / 1e9)
        self.durations[key] = real.perf_counter_ns()

    def end(self, key: str) -> None:
        if self.limit:
            self.limit.cancel()
            self.passed_over.update([key] * self.limit.is_exceeded)
            self.limit = None
        self.durations[key] = real.perf_counter_ns() - self.durations[key]
        self.collect()
        self.uses.turn_to("")
        self.current = self.between
        if not self.reported:
            started = real.perf_counter_ns()
            self.left.setdefault(key, self.state.take_change(describes=False))
            self.state.drop_garbage()
            self.marks.check_loaders()
            if self.marks.is_complete:
                self.entered[key] = self.marks.entered()
            self.marks.forget()
            self.checking_time += real.perf_counter_ns() - started
            # The counts do not show how much of a hot test's time its probes took.
            if max(self.of_tests[key].values(), default=0) >= MOST_HITS:
                self.probing_time += self.durations[key] // 2

    def lose_sight(self, key: str) -> None:
        self.left[key] = UNKNOWN

    def unwatched(self) -> AbstractContextManager[None]:
        return self.state.outside.paused()

    def make_private(self, folder: str) -> None:
        self.state.outside.private += (folder + os.sep,)

    def open_fixture(self) -> None:
        self.collect()
        self.uses.credit()
        self.setters.update(list(self.durations)[-1:])
        self.outer.append(self.current)
        self.current = Counter()

    def close_fixture(self, users: Callable[[], Sequence[str]]) -> None:
        self.collect()
        self.uses.credit(users)
        for key in users() if self.current else ():
            self.of_tests.setdefault(key, Counter()).update(self.current)
        self.outer[-1].update(self.current)
        self.current = self.outer.pop()

    def fail(self, key: str, name: str, output: str) -> None:
        if self.limit and self.limit.is_exceeded:
            return
        self.failed.add(key)
        # What a test has left in the heap ends with the process, and so cannot make it flaky.
        if not (self.reported and self.trips_over_leftovers(key) and self.left[key] == IN_THE_HEAP):
            self.wire.send("failure", key, name, output)

    def needs_one_pass(self, key: str) -> bool:
        """The second pass finds sites that fill a cache, and quick tests that can do without the runner's
        hooks.
        """
        if key not in self.passed_first or self.first_durations[key] < QUICK:
            return False
        return self.left.get(key) == NOTHING or not self.passed_first[key]

    def trips_over_leftovers(self, key: str) -> bool:
        """Whether a test fails in the second pass alone, where it meets what the first has left.

        Its hits are then taken from the first pass, or the sites that it did not
        get to would seem to run once.
        """
        return key in self.failed and key in self.passed_first and self.left.get(key, UNKNOWN) != UNKNOWN

    def finish(self) -> None:
        if not self.reported or self.durations:
            self.report()

    def write_notes(self, again: dict[str, int]) -> None:
        """A test that runs apart from the suite may have to do what an earlier one has left done.

        That takes about as long as the earlier one saved when it ran ``again``.
        """
        times, setting_up = {}, 0
        for key, duration in self.first_durations.items():
            times[key] = duration / 1e9, setting_up / 1e9
            is_saved = key in self.passed_over or again.get(key, 0) < duration / 2 or key in self.setters
            setting_up = max(setting_up, duration) if self.left.get(key) and is_saved else setting_up
        notes.write(self.notes, times, self.left, self.uses, self)

    def report(self) -> None:
        self.collect()
        if not self.reported:
            durations = {key: time for key, time in self.durations.items() if key not in self.failed}
            durations[""] = self.start_up
            self.passed_first = {key: self.of_tests[key] for key in durations if key}
            self.first_durations = durations
            self.uses.write(self.findings + ".uses")
            self.write_notes({})
            with real.open(self.findings, "w", encoding="utf-8") as findings:
                for sites in (self.imported, self.elsewhere, self.early, self.run):
                    print(*sites, file=findings)
                print(self.checking_time, self.probing_time, file=findings)
                print(*self.read, sep="\n", file=findings)
        else:
            self.durations.update((key, self.first_durations[key]) for key in self.passed_over)
            for key in {*filter(self.trips_over_leftovers, self.of_tests), *self.passed_over}:
                self.totals.update(self.passed_first[key])
                self.totals.subtract(self.of_tests.get(key, ()))
                self.of_tests[key] = self.passed_first[key]
            self.totals = +self.totals
            for site in self.between:
                self.totals[site] += 1
        for key, duration in self.durations.items():
            more = ("", self.entered.pop(key)) if key in self.entered else ()
            left = self.left.get(key, UNKNOWN)
            self.wire.send("test", key, duration, pairs(self.of_tests[key]), left, *more)
        self.wire.send("traced", 0, pairs(self.totals))
        self.totals, self.of_tests, self.durations, self.reported = Counter(), {}, {}, True


def pairs(hits: Counter[int]) -> str:
    return " ".join(f"{site}:{count}" for site, count in hits.items())
