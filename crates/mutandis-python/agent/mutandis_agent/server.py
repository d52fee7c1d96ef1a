"""A process that stops at one stage of a test run, and serves trials from there.

The server itself never runs a test. Once the tests are collected, it forks a process that keeps what the
preparing trials leave. That one forks another, which runs trial after trial. The youngest of them
reads the requests, and ends when it gets one that is for an older one.

A fork that a trial has changed is rewound to its start, or else ends. At the earlier stages every trial does
change it.

A server that has stopped before the project's first source can also fork one that goes on to a later source.
"""

from __future__ import annotations

import gc
import linecache
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from enum import IntEnum
from traceback import walk_tb

from .events import Driver, Runner
from .journal import HAS_STRAYED, PROCESS, Journal
from .marks import Marks
from .notes import Notes
from .origins import is_standard
from .outside import open_files
from .pause import Pause
from .rewind import Rewinder
from .shared import SharedState
from .supervision import supervise
from .swap import LiveCode
from .switches import GENERATOR
from .trial import LONGEST_FIELD, Equipment, Trial
from .unpatched import real
from .uses import Use, Uses
from .warm import WarmTrial, compares_state
from .wire import Request, Wire

BEFORE_IMPORTS = ("start", "bare")
#: Making a fork fit for rewinding, with its first rewind, costs about as much as this many plain forks.
FORKS_PER_REWINDER = 2


class Role(IntEnum):
    SERVER = 0
    ADVANCED = 1
    PREPARED = 2
    REUSED = 3
    #: A fork that starts each trial from the same moment, and takes no other requests.
    ISOLATED = 4


def role_for(request: Request) -> Role:
    """That of the process which is to carry out the request."""
    if request["go"] == ["warm"]:
        return Role.PREPARED if request["purpose"] == ["prepare"] else Role.REUSED
    return {"advance": Role.SERVER, "rewind": Role.ADVANCED, "fork": Role.ISOLATED}[request["go"][0]]


def leads_to(role: Role, wanted: Role) -> bool:
    """Whether a process with this role is the wanted one, or can fork it."""
    if Role.ISOLATED in (role, wanted):
        return role == wanted or role <= min(wanted, Role.ADVANCED)
    return role <= wanted


class Server(Driver):
    """Its own stage returns only in a fork, which from then on is a trial."""

    explains = False

    def __init__(self, wire: Wire, root: str, notes: str, untraced_seconds: str, stage: str) -> None:
        self.wire = wire
        self.stage = stage
        self.root = root + os.sep
        self.notes = Notes(notes, float(untraced_seconds))
        self.remembered, self.plugins_fixtures = self.notes.remembered, self.notes.plugins_fixtures
        self.is_bare = self.explains = stage == "bare"
        self.journal = Journal()
        test_files = () if self.is_bare else self.notes.test_files
        self.uses = Uses(root, test_files, self.on_use, self.notes.starts_programs)
        self.files_at_start = open_files()
        self.marks = Marks(root)
        if self.is_bare:
            self.marks.is_complete = False
        else:
            self.marks.load_twins()
        self.trial: Trial | None = None
        self.rewinder = Rewinder()
        self.pause = Pause(self.marks, self.serve)
        if stage == "importing":
            self.pause.at_first_source()
        self.state = SharedState(root) if stage == "collected" else None
        self.role = Role.SERVER
        self.can_fork = True
        #: How many of this process's forks in a row have ended with a trial.
        self.spent_forks = 0

    def before_imports(self) -> None:
        if self.stage in BEFORE_IMPORTS:
            self.serve()

    def wanted(self) -> Sequence[str] | None:
        return self.trial.wanted if self.trial else None

    def after_collection(self, keys: Sequence[str], runner: Runner) -> bool:
        if self.is_bare:
            return False
        collects, self.uses.are_tests_collected = self.trial is not None, True
        while self.trial is None:
            self.runner, self.keys = runner, set(keys)
            self.serve()
        self.trial.run(keys, runner, widen=collects)
        return True

    def begin(self, key: str) -> None:
        assert self.trial is not None
        self.trial.begin(key)

    def end(self, key: str) -> None:
        assert self.trial is not None
        self.trial.end(key)

    def on_use(self, use: Use) -> None:
        """The trial may never end, or this may be a fork that its test has made."""
        if not self.notes.has_seen(use):
            self.journal.status[HAS_STRAYED] = True

    def doubt(self, key: str) -> None:
        assert self.trial is not None
        self.trial.is_exact = False

    def lose_sight(self, key: str) -> None:
        if isinstance(self.trial, WarmTrial):
            self.trial.unseen.add(key)

    def unwatched(self) -> AbstractContextManager[None]:
        return self.state.outside.paused() if self.state else super().unwatched()

    def make_private(self, folder: str) -> None:
        if self.state:
            self.state.outside.private += (folder + os.sep,)

    def fail(self, key: str, name: str, output: str) -> None:
        if self.trial is None:
            # Only the first lines of this are shown, and a traceback's last ones name the cause.
            sys.exit("\n".join([f"error: {name} failed:", *output.splitlines()[-10:]]))
        self.trial.fail(key, name, output)

    def stumble(self, error: BaseException) -> None:
        """Our own failure is no catch. The runner's may be, since a mutant can break a plugin."""
        files = [frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__)]
        raiser = next((file for file in reversed(files) if not is_standard(file)), "")
        if self.trial is not None and os.path.dirname(raiser) == os.path.dirname(__file__):
            self.journal.conclude("broken", repr(error)[:LONGEST_FIELD])
            real.exit(0)

    def finish(self) -> None:
        if self.trial is not None:
            self.trial.finish()

    def serve(self, importing: str = "") -> None:
        """``importing`` names a module that counts as not loaded, since its code is still to run."""
        self.get_ready(importing)
        while True:
            request = self.journal.take_post() or self.wire.receive()
            role = role_for(request)
            if not leads_to(self.role, role):
                self.journal.post(request)
                real.exit(0)
            if request["go"] == ["rewind"]:
                self.wire.send("passed", "")
                continue
            if role == Role.SERVER:
                if self.advance(request):
                    return
                continue
            self.may_skip_hooks = not request["hooks"]
            self.pause.compile_early(request)
            if self.role <= Role.ADVANCED or (role > self.role and self.can_fork):
                if not self.fork(role, request):
                    continue
                if self.rewinder.keep():
                    self.marks.forked()
                    if self.state:
                        self.state.rewound()
                    self.wire.send_encoded(self.journal.close())
                    continue
            if role == Role.ISOLATED:
                self.trial = Trial(request, self.equipment)
                return
            self.run_warm(request)

    def advance(self, request: Request) -> bool:
        """Returns true in a fork that is to go on to the requested source.

        With none, this process serves again.
        """
        if not request["path"]:
            self.wire.send(*self.greeting)
        elif self.fork(Role.ADVANCED, request):
            self.files_at_start |= open_files()
            self.pause.after_imports_of(request["path"][0])
            return True
        return False

    def get_ready(self, importing: str) -> None:
        self.pause.cancel()
        # An imported module may have seeded the generator.
        seeded = GENERATOR.getstate()
        if sys.platform != "darwin" and not self.is_bare:
            self.notes.warm_up()
        GENERATOR.setstate(seeded)
        self.live = LiveCode(self.root)
        self.equipment = Equipment(self.journal, self.live, self.marks, self.notes, self.rewinder, self.uses)
        is_safe = self.is_safe_to_fork()
        linecache.clearcache()
        if self.state and is_safe:
            self.runner.keep_fixtures()
            self.state.start(self.runner)
        self.marks.check()
        self.marks.keep()
        self.journal.close()
        self.greeting = ("ready", "safe" if is_safe else "unsafe", *self.live.describe(importing))
        self.wire.send(*self.greeting)
        if not self.is_bare:
            gc.freeze()

    def fork(self, role: Role, request: Request) -> bool:
        """Returns true in the child. The parent returns once the child has ended, and has answered for it."""
        # A fork would reseed the generator.
        seeded, (ended, alive) = GENERATOR.getstate(), os.pipe()
        # The request gets an answer even if the child ends at once.
        self.journal.open(request, self.notes.longest)
        child = os.fork()
        if child == 0:
            self.journal.status[PROCESS] = real.getpid()
            os.close(ended)
            os.setpgid(0, 0)
            if self.stage not in BEFORE_IMPORTS:
                GENERATOR.setstate(seeded)
            self.role = role
            self.marks.forked()
            is_worth_it, self.spent_forks = self.spent_forks >= FORKS_PER_REWINDER, 0
            if role >= Role.REUSED and is_worth_it and self.stage not in BEFORE_IMPORTS:
                self.rewinder.prepare()
            if role in (Role.PREPARED, Role.REUSED) and self.state:
                self.files_at_start |= open_files()
                is_discarded = role == Role.REUSED and not self.rewinder.is_prepared
                self.state.forked(is_discarded and self.spoils_its_process(request))
            return True
        os.close(alive)
        supervise(child, ended, self.journal)
        os.close(ended)
        self.rewinder.end_holder()
        self.marks.forked()
        if self.state:
            self.state.outside.forked()
        self.spent_forks = self.spent_forks + 1 if self.journal.status[PROCESS] else 0
        if self.spent_forks:
            # The fork may have died in a test whose child process had opened a test file.
            self.uses.opened_here.clear()
            self.uses.credit()
            self.wire.send_encoded(self.journal.close())
        return False

    def spoils_its_process(self, request: Request) -> bool:
        """Whether a trial compares no state, and starts with a test that leaves what cannot be undone."""
        return not compares_state(request) and request["tests"][0].partition("\0")[0] in self.notes.spoilers

    def run_warm(self, request: Request) -> None:
        assert self.state is not None
        can_be_discarded, process = self.role == Role.REUSED, real.getpid()
        self.trial = WarmTrial(request, self.equipment, self.runner, self.state)
        is_as_before = self.trial.carry_out(self.keys, can_be_discarded)
        # The parent replies once it has ended all that this process has started.
        if (can_be_discarded and not is_as_before) or process != real.getpid():
            self.rewinder.rewind_or_exit()
        if request["purpose"] == ["prepare"]:
            self.runner.keep_fixtures()
            self.live.add_new_objects()
            self.marks.forked()
            self.can_fork = self.is_safe_to_fork() and not self.state.outside.has_live_parts()
            gc.freeze()
        self.wire.send_encoded(self.journal.close())

    def is_safe_to_fork(self) -> bool:
        """Forks lose threads and share open files. On macOS they crash once system frameworks are loaded."""
        return (
            sys.platform != "darwin" and threading.active_count() == 1 and open_files() <= self.files_at_start
        )
