"""One run of some tests, in a fork that then ends or is rewound. Its first failure ends it."""

from __future__ import annotations

import builtins
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import NamedTuple, NoReturn

from .events import Runner, family_of
from .journal import Journal
from .marks import Marks
from .notes import Notes
from .rewind import Rewinder
from .swap import LiveCode
from .uses import Uses
from .wire import Request

LONGEST_FIELD = 2000


class Equipment(NamedTuple):
    """What a server has made ready for all its trials."""

    journal: Journal
    live: LiveCode
    marks: Marks
    notes: Notes
    rewinder: Rewinder
    uses: Uses


class Trial:
    """Functions that are loaded already are swapped.

    If the mutated files are needed, they are on disk by now.
    """

    def __init__(self, request: Request, equipment: Equipment) -> None:
        self.request = request
        self.journal, self.live, self.marks, self.notes, self.rewinder, self.uses = equipment
        self.uses.forget()
        self.journal.open(request, self.notes.longest)
        #: None stands for the whole suite.
        self.wanted = request["tests"][0].split("\0") if request["tests"] else None
        #: The wanted case for which each added one runs.
        self.stands_for: dict[str, str] = {}
        self.has_begun = False
        self.is_exact = bool(request["exact"])
        #: How long the tests usually take. A search allows for no more setting up than has been measured.
        self.seconds: Mapping[str, float] = self.notes.seconds
        if request["purpose"] == ["search"] and request["impatient"]:
            entries = (entry.split(" ", 1) for entry in request["apart"])
            apart = {key: float(time or self.seconds.get(key, 0)) for time, key in entries}
            self.seconds = ChainMap(apart, self.notes.own_seconds)

        self.hits = hits = self.journal.new_hits(len(request["snippet"]) + 1)

        def hit(position: int) -> None:
            hits[position] += 1

        vars(builtins)["__mutandis_hit__"] = hit
        for swap in zip(request["path"], request["snippet"], request["lines"]):
            self.is_exact &= self.live.swap(*swap)
        for default in request["default"]:
            self.is_exact &= self.live.swap_default(*default.split("\0"))

    def run(self, keys: Sequence[str], runner: Runner, widen: bool) -> None:
        """With ``widen``, a wanted case that the mutant has changed is sought among its function's others."""
        if self.wanted is not None:
            collected = set(keys)
            chosen = dict.fromkeys(key for key in self.wanted if key in collected)
            self.is_exact &= len(chosen) == len(self.wanted)
            if widen and self.request["edited"]:
                chosen = self.widened(self.wanted, keys, runner.unsure)
            keys = list(chosen)
        runner.run(keys)
        # The end of a whole session can still fail, as when it finds a leak.
        if self.wanted is not None:
            self.finish()

    def widened(self, wanted: list[str], keys: Sequence[str], unsure: set[str]) -> dict[str, None]:
        """An added case stands for a wanted one only if the suite starts both in the same state."""
        chosen: dict[str, None] = {}
        collected, is_wanted = set(keys), set(wanted).__contains__
        sought: set[str] = set()
        for key in wanted:
            family = family_of(key)
            if key in collected:
                chosen[key] = None
            if family not in sought and (key not in collected or key in unsure):
                sought.add(family)
                cases = [other for other in keys if family_of(other) == family and not is_wanted(other)]
                added = [case for case in cases if key not in collected or case in unsure]
                chosen.update(dict.fromkeys(added))
                if not self.notes.has_a_leaver_among(family):
                    self.stands_for.update(dict.fromkeys(added, key))
        return chosen

    def hit_counts(self) -> str:
        swapped = [f"{site}:{hits}" for site, hits in zip(self.request["site"], self.hits) if hits]
        loaded = self.live.loaded_files() if self.request["imported"] else ()
        counted = {entry.partition(":")[0] for entry in swapped}
        imported = [
            hits
            for hits, _, path in (entry.partition(" ") for entry in self.request["imported"])
            if path in loaded and hits.partition(":")[0] not in counted
        ]
        return " ".join(swapped + imported)

    def finish(self) -> NoReturn:
        self.journal.conclude("passed", self.hit_counts())
        self.leave(has_passed=True)

    def begin(self, key: str) -> None:
        self.has_begun = True
        self.uses.turn_to(self.stands_for.get(key, key))
        self.journal.add("begun", self.stands_for.get(key, key))
        # A mutant may have renamed a test's case.
        self.journal.step(self.seconds.get(key) or self.notes.longest)

    def end(self, key: str) -> None:
        self.uses.turn_to("")
        self.journal.step(self.notes.longest)

    def fail(self, key: str, name: str, output: str) -> None:
        if name in self.request["flaky"]:
            return
        if not self.has_begun and self.wanted:
            # A failed import stands for the test that was about to run.
            key = self.wanted[0]
            self.journal.add("begun", key)
        self.journal.conclude(
            "failed", self.stands_for.get(key, key), name[:LONGEST_FIELD], output[-LONGEST_FIELD:]
        )
        self.stop()

    def stop(self) -> None:
        self.leave(has_passed=False)

    def add_findings(self, needs_marks: bool) -> None:
        self.uses.credit()
        if self.is_exact:
            self.journal.add("exact")
        if needs_marks:
            self.marks.check()
            if self.marks.is_complete:
                self.journal.add("entered", self.marks.entered())

    def leave(self, has_passed: bool) -> NoReturn:
        try:
            self.add_findings(needs_marks=not has_passed)
        finally:
            self.rewinder.rewind_or_exit()
