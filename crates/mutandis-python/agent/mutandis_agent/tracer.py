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

from .events import Driver, RunTests
from .wire import Wire

NOT_ZERO = re.compile(rb"[^\0]")
#: Modules that read a source on someone else's behalf.
MESSENGERS = {"linecache", "tokenize", "inspect", "pathlib", "codecs", "io", "pkgutil", "shutil"}
#: Modules that read a source only to load it, or to show where something happened.
ONLOOKERS = {
    "importlib",
    "_frozen_importlib",
    "_frozen_importlib_external",
    "_pytest",
    "doctest",
    "traceback",
    "warnings",
    "_py_warnings",
}


class Tracer(Driver):
    def __init__(self, wire: Wire, counters: str, notes: str) -> None:
        self.wire = wire
        self.notes = notes
        with open(counters, "r+b") as file:
            self.memory = mmap.mmap(file.fileno(), 0)
        self.counters = memoryview(self.memory).cast("Q")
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
        #: Sites that a change in this process's memory alone would not affect.
        self.on_disk: set[int] = set()
        #: Sites that run before collection starts.
        self.early: set[int] = set()
        self.reported = False
        sys.addaudithook(self.audit)

    def audit(self, event: str, arguments: tuple[object, ...]) -> None:
        """Code that reads a source may depend on any site in it."""
        if (
            event == "open"
            and isinstance(arguments[0], (str, os.PathLike))
            and str(arguments[0]).endswith(".py")
        ):
            sites = self.sites_of.get(os.path.realpath(arguments[0]))
            if sites and is_read_for_its_text(sys._getframe(1)):
                for site in sites:
                    self.counters[2 * site + 1] += 1

    def collect(self) -> None:
        for counter in {found.start() // 8 for found in NOT_ZERO.finditer(self.memory)}:
            site, hits = counter // 2, self.counters[counter]
            self.counters[counter] = 0
            self.totals[site] += hits
            self.current[site] += hits
            if counter % 2:
                self.on_disk.add(site)

    def before_collection(self) -> None:
        self.collect()
        self.early.update(self.totals)

    def after_collection(self, keys: Sequence[str], run: RunTests) -> bool:
        self.collect()
        self.on_disk.update(self.totals)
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
            with open(self.notes, "w", encoding="utf-8") as notes:
                notes.writelines(f"site {site}\n" for site in self.on_disk)
                notes.writelines(f"early {site}\n" for site in self.early)
                notes.writelines(f"module {name}\n" for name in list(sys.modules))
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
