"""A trial in a process that goes on to other trials, as long as shared state can be put back as it was."""

from __future__ import annotations

import gc
from typing import NoReturn

from .events import NOTHING, UNKNOWN, Runner
from .imitation import Imitation
from .shared import SharedState
from .trial import Equipment, Trial
from .wire import Request


def compares_state(request: Request) -> bool:
    return request["purpose"] == ["check"] and not request["proof"]


class WarmTrial(Trial):
    def __init__(self, request: Request, equipment: Equipment, runner: Runner, state: SharedState) -> None:
        equipment.marks.forget()
        super().__init__(request, equipment)
        self.runner = runner
        self.state = state
        self.purpose = request["purpose"][0]
        self.compares = compares_state(request)
        self.unseen: set[str] = set()
        #: The wanted test after each, and the first of those that have run since the last comparison.
        self.upcoming = dict(zip(self.wanted or (), (self.wanted or ())[1:]))
        self.uncompared = ""
        self.has_failed = runner.is_stopped = False

    def carry_out(self, known: set[str], can_be_discarded: bool) -> bool:
        """Returns whether the process is as it was before, or as a trial that prepares has left it."""
        state, runner, wanted = self.state, self.runner, self.wanted or []
        keys = [key for key in wanted if key in known]
        self.is_exact &= len(keys) == len(wanted)
        with state.watching():
            if self.request["imitated"]:
                self.imitate(keys)
            else:
                runner.run_in_place(keys)
        if not self.has_failed:
            self.journal.conclude("passed", self.hit_counts())
        self.live.undo()
        self.add_findings(needs_marks=self.has_failed or self.purpose != "search")
        if self.purpose == "prepare":
            state.keep()
            return True
        with state.watching():
            is_tidy = state.is_used or runner.tidy_up()
            # What a test has dropped must not be finalised during another trial.
            gc.collect()
        # Code that has read the edited file may remember it.
        is_as_before = state.undo() and is_tidy and not self.unseen and not self.request["edited"]
        if (is_as_before or can_be_discarded) and not state.has_escaped and not self.unseen:
            self.journal.add("undone")
        return is_as_before

    def imitate(self, keys: list[str]) -> None:
        """If the imitation changes no value, no test runs, and the mutant has no hits."""
        with Imitation(self.live.root, self.request["imitated"][0]) as imitation:
            try:
                imitation.load(self.request["text"][0])
            except BaseException as error:
                self.fail("", "the import of a module", type(error).__name__)
                return
            with self.state.outside.paused():
                imitation.copy_values()
            if imitation.has_changed:
                self.hits[0] = 1
                self.runner.run_in_place(keys)
            with self.state.outside.paused():
                imitation.close()

    def end(self, key: str) -> None:
        super().end(key)
        if not self.compares or (self.has_failed and not self.uncompared):
            return
        first, self.uncompared = self.uncompared or key, ""
        goes_on = key in self.upcoming and self.upcoming[key] == self.notes.followers.get(key)
        if goes_on and not self.has_failed and key not in self.unseen:
            self.uncompared = first
            return
        # A test that has failed may have met what an earlier one left, and set that right again.
        is_unknown = self.has_failed or key in self.unseen
        left = UNKNOWN if is_unknown else self.state.take_change(describes=True)
        if left != NOTHING:
            self.journal.add("left", first, left if first == key else UNKNOWN)
            # The engine does not compare what the suite's last tests leave.
            self.is_exact &= not self.runner.has_an_epilogue or key != self.runner.last

    def fail(self, key: str, name: str, output: str) -> None:
        if not self.has_failed:
            super().fail(key, name, output)

    def stop(self) -> None:
        self.has_failed = self.runner.is_stopped = True

    def finish(self) -> NoReturn:
        """A test has ended the whole session."""
        self.is_exact = False
        if self.has_failed:
            self.leave(has_passed=False)
        super().finish()
