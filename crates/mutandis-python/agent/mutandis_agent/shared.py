"""Comparing shared state, which is all that one test can leave for another."""

from __future__ import annotations

import gc
import importlib._bootstrap
import os
import sys
from _blake2 import blake2b
from _thread import get_ident
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .events import NOTHING, UNKNOWN, Runner
from .heap import Changes, Heap
from .memory import Memory
from .originals import Originals
from .origins import Origin, Origins, may_be_free
from .outside import Outside, open_files
from .switches import GENERATOR, Switches
from .unpatched import resolved

#: The digests of changes that were not described.
IN_THE_HEAP, IN_FILES = "1", "2"


class SharedState:
    """It must be made before the project is imported. It sees nothing until ``start``."""

    def __init__(self, root: str) -> None:
        self.origins = Origins(root)
        self.own_folders = self.origins.root, resolved(os.environ.get("TMPDIR", root)) + os.sep
        self.switches = Switches()
        self.usual_files = open_files()
        self.is_watching = False
        #: Whether a test has left something that ending its process would not undo.
        self.has_escaped = False
        #: Whether files have changed since ``keep``.
        self.has_written = False
        #: Whether the process has changed in a way that cannot be undone, even if that does not count as a
        #: test's change.
        self.is_used = False
        #: Whether compiled code has run since the last comparison.
        self.has_run_unseen = False
        #: Whether the heap was not compared after the last test.
        self.is_stale = False
        #: How many objects the last survey found.
        self.surveyed = 0

    def start(self, runner: Runner) -> None:
        self.runner = runner
        self.memory = Memory()
        # The policy is made on first use, which pytest-asyncio has in whichever test comes first.
        if "asyncio.events" in sys.modules and sys.version_info < (3, 14):
            sys.modules["asyncio.events"].get_event_loop_policy()
        self.outside = Outside(self.usual_files, lambda value: self.heap.needs_events(value))
        self.heap = Heap(self.origins, self.memory, ())
        with self.carefully():
            self.survey()
            self.follow_imports()
            self.heap.libraries.forget()

    def survey(self) -> None:
        self.switches.find_getters()
        self.switches.read()
        heap = self.heap = Heap(self.origins, self.memory, [GENERATOR, sys.modules, *self.runner.streams()])
        self.modules = set(sys.modules)
        heap.add_modules(sys.modules.values())
        for names in (
            sys.modules,
            self.switches.settings,
            self.switches.context,
            self.runner.fixtures,
            self.outside.environment,
            vars(os.environ).get("_data", {}),
        ):
            heap.add_namespace(names)
        for names, passed_over in self.runner.namespaces():
            heap.add_namespace(names, passed_over)
        heap.add(self.runner.values())
        heap.follow()
        self.opaque_fixtures = self.runner.fixtures.copy() if heap.opaque else {}
        self.surveyed = len(heap.kept)

    def drop_garbage(self) -> None:
        """The heap watches all that it has ever seen, so it starts anew once that has doubled."""
        if len(self.heap.kept) > 2 * self.surveyed and not (self.is_stale or self.is_blind()):
            with self.carefully():
                libraries = self.heap.libraries
                self.survey()
                self.heap.libraries.watched |= libraries.watched
                self.heap.libraries.forget()

    def forked(self, is_for_one_trial: bool) -> None:
        """Call this in a fork that is no test's. The standard library renews its locks there."""
        self.usual_files |= open_files()
        self.outside.forked()
        if is_for_one_trial:
            self.is_used = True
        else:
            self.keep()

    def rewound(self) -> None:
        """A rewind leaves the pages of code that the last trial has run, and its children's times."""
        self.outside.forked()
        self.heap.libraries.forget()

    def keep(self) -> None:
        """Takes all that the tests have done so far for the state that trials start from."""
        self.heap.libraries.forget()
        self.take_change(describes=False)
        self.drop_garbage()
        self.has_escaped = self.has_written = self.is_used = False
        self.outside.originals = Originals(self.own_folders)
        self.heap.set_checkpoint()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Only what happens within this is a test's doing."""
        self.is_watching = self.outside.is_on = True
        try:
            yield
        finally:
            self.is_watching = self.outside.is_on = False

    @contextmanager
    def carefully(self) -> Iterator[None]:
        """An odd object, or another thread, may make a comparison fail. That must not fail a test."""
        try:
            yield
        except Exception:
            self.heap.has_hidden_state = self.has_escaped = self.is_used = True

    def is_blind(self) -> bool:
        return self.heap.has_hidden_state or bool(self.heap.opaque)

    def take_files(self) -> list[object] | None:
        """The changed files, if those are all that has changed outside the heap.

        Native code may write unseen.
        """
        files = self.outside.take_changes()
        self.has_run_unseen = self.heap.has_hidden_state or self.heap.libraries.have_run()
        files = None if self.has_run_unseen or self.switches.has_made_a_special_file else files
        self.switches.has_made_a_special_file = False
        self.has_escaped |= files is None
        self.has_written |= bool(files)
        return files

    def undo(self) -> bool:
        """Brings the process back to where ``keep`` found it.

        If that fails, it cannot be compared any more.
        """
        with self.carefully():
            self.put_files_back()
            changes = self.find_changes()
            if changes is not None and (changes or self.heap.has_accepted_changes()):
                has_gone_back = self.heap.go_back(changes)
                del changes
                with self.watching():
                    gc.collect()
                self.put_files_back()
                changes = self.find_changes() if has_gone_back else None
            return changes == []
        return False

    def put_files_back(self) -> None:
        self.take_files()
        originals, self.outside.originals = self.outside.originals, Originals(self.own_folders)
        if self.has_written and not self.has_escaped:
            self.has_escaped = not (originals and originals.put_back())
        self.has_written = False

    def find_changes(self) -> Changes | None:
        """The changes in the heap, or nothing if some are beyond undoing."""
        if self.has_escaped or self.is_used or self.is_blind():
            return None
        self.switches.read()
        changes = None if self.outside.has_hidden_change else self.heap.changes()
        # The comparison itself runs a library's code, to list what its objects hold.
        self.heap.libraries.forget()
        return changes

    def take_change(self, describes: bool) -> str:
        """What has been left since the last call."""
        with self.carefully():
            left = self.compare(describes)
            self.heap.libraries.forget()
            return left
        return UNKNOWN

    def compare(self, describes: bool) -> str:
        has_own_folder = bool(self.outside.private)
        files = self.take_files()
        is_unknown = files is None or self.outside.has_hidden_change or self.is_blind()
        self.outside.has_hidden_change = False
        self.is_used |= is_unknown
        # Most tests of such a project run compiled code, so only the next one that does not is compared.
        was_stale, self.is_stale = self.is_stale, self.has_run_unseen
        if self.is_stale:
            return UNKNOWN
        is_unknown |= was_stale
        self.switches.read()
        changes = self.heap.changes()
        if not (changes or files):
            return UNKNOWN if is_unknown else NOTHING
        was_blind, watched = self.is_blind(), self.heap.libraries.count()
        description = self.heap.accept(changes, describes)
        self.modules = set(sys.modules)
        is_unknown |= self.is_blind() or (describes and not all(view.is_comparable for view, _ in changes))
        # The change may tell a later test of this one's folder, whose files are not compared.
        is_unknown |= has_own_folder
        has_met_a_library = self.heap.libraries.count() > watched
        is_unknown |= has_met_a_library
        self.is_used |= self.is_blind() or has_met_a_library
        if self.is_blind() and not was_blind:
            self.opaque_fixtures = self.runner.fixtures.copy()
        elif self.opaque_fixtures.keys() - self.runner.fixtures.keys():
            # What could not be seen into may have gone with a fixture.
            self.survey()
        if is_unknown:
            return UNKNOWN
        return self.digest([description, files]) if describes else IN_FILES if files else IN_THE_HEAP

    def digest(self, description: object) -> str:
        # Each worker has its own copy of the project.
        text = ascii(description).replace(os.path.dirname(sys.prefix), "").encode()
        return blake2b(text, digest_size=8).hexdigest()

    def follow_imports(self) -> None:
        """The first import of a module of the standard library is no change, but what a test then does to it
        is.

        The importer takes a lock around each import. Our code runs there, since a frame of ours around the
        import would show in warnings.
        """
        lock: Any = vars(importlib._bootstrap)["_ModuleLockManager"]
        enter, leave, thread = lock.__enter__, lock.__exit__, get_ident()
        #: The lock of the outermost import. If it may be such a one, the views that had changed before it
        #: follow.
        outermost: list[Any] = []

        def on_enter(manager: Any) -> None:
            is_first = not outermost and manager._name not in sys.modules and get_ident() == thread
            if is_first and self.is_watching:
                outermost.append(manager)
                if self.is_free_to_import(manager._name):
                    with self.carefully():
                        self.switches.read()
                        outermost.append({id(watched) for watched, _ in self.heap.changes()})
            enter(manager)

        def on_leave(manager: Any, *arguments: object) -> None:
            leave(manager, *arguments)
            if outermost and outermost[0] is manager:
                for earlier in outermost[1:]:
                    with self.carefully():
                        self.accept_imports(earlier)
                outermost.clear()

        lock.__enter__, lock.__exit__ = on_enter, on_leave
        self.heap.accept(self.heap.changes(), describes=False)

    def is_free_to_import(self, name: str) -> bool:
        package = name.partition(".")[0]
        is_free = self.is_free(package) if package in sys.modules else may_be_free(package)
        return is_free and not self.heap.has_hidden_state

    def is_free(self, name: str) -> bool:
        return self.origins.of(name) in (Origin.STANDARD, Origin.FRAMEWORK)

    def accept_imports(self, earlier: set[int]) -> None:
        new = [name for name in sys.modules if name not in self.modules]
        if new and all(map(self.is_free, new)):
            self.is_used = True
            self.modules.update(new)
            self.switches.find_getters()
            self.switches.read()
            self.heap.add_modules(sys.modules[name] for name in new)
            self.heap.accept(
                [change for change in self.heap.changes() if id(change[0]) not in earlier], False
            )
