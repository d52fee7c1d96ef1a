"""Noticing that a test uses a test file, which it can do without naming that file.

Code gets at a module's contents through the module's attributes, or else runs or reads its file. It
learns the file's name by listing its folder.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable
from types import CodeType, FrameType, ModuleType

from .audits import audited_frame, listen
from .origins import FRAMEWORK, names_of
from .readers import MESSENGERS, ONLOOKERS, Readers, callers, forget_cached_files, package_behind
from .unpatched import real, resolved

#: These also use a file only for their callers.
GO_BETWEENS = {*MESSENGERS, "unittest"}
#: These go through all modules for reasons of their own, as pytest's plugins do.
PASSERS_BY = {*ONLOOKERS, *FRAMEWORK, "freezegun", "pyfakefs", "time_machine"}
#: A test's key, then ``code``, ``text`` or ``names``, and a path from the root. A use with no key may act on
#: any test. The path for ``names`` is that of a folder.
Use = tuple[str, str, str]


class Uses(Readers):
    def __init__(
        self,
        root: str,
        test_files: Collection[str],
        on_use: Callable[[Use], None] = lambda _: None,
        expects_programs: bool = True,
    ) -> None:
        self.root = root + "/"
        self.on_use = on_use
        #: The kinds and paths of the uses since the last credit.
        self.used: set[tuple[str, str]] = set()
        #: The key of a test. It is empty between tests.
        self.running = ""
        self.are_tests_collected = False
        self.found: set[Use] = set()
        #: Those that Mutandis has been told of.
        self.written: set[Use] = set()
        self.test_files = list(test_files)
        self.paths = {self.root + path for path in test_files}
        watched = self.paths | {path.rpartition("/")[0] for path in self.paths}
        super().__init__(watched.__contains__, watched, self.note_read, expects_programs=expects_programs)
        if test_files:
            listen(["exec"], self.on_exec)

    def note(self, kind: str, path: str) -> None:
        self.used.add((kind, path))
        self.on_use((self.running, kind, path[len(self.root) :]))

    def note_read(self, path: str) -> None:
        self.note("text" if path in self.paths else "names", path)

    def on_exec(self, event: str, arguments: tuple[object, ...]) -> None:
        if type(code := arguments[0]) is CodeType and code.co_filename.endswith(".py"):
            if (path := resolved(code.co_filename)) in self.paths and (frame := audited_frame()):
                self.note_loading(code, path, frame)

    def is_a_read(self, frame: FrameType) -> bool:
        """``inspect.stack`` only quotes the lines that are running."""
        is_quoting = any(caller.f_code.co_name == "getframeinfo" for caller in callers(frame))
        return not is_quoting and is_for_a_test(frame)

    def note_loading(self, code: CodeType, path: str, frame: FrameType) -> None:
        # A module that is about to run is among the newest.
        modules = (module for module in reversed([*sys.modules.values()]) if type(module) is ModuleType)
        new = next(
            (module for module in modules if names_of(module).get("__file__") == code.co_filename), None
        )
        if self.running or (new is None and self.is_unnamed(path, frame)):
            self.note("code", path)
        if new is not None:
            new.__class__ = self.watching_type(path)

    def watching_type(self, path: str) -> type[ModuleType]:
        note_access = self.note_access

        class Watched(ModuleType):
            def __getattribute__(self, name: str) -> object:
                if name == "__dict__" or not name.startswith("__"):
                    note_access(path, sys._getframe(1))
                return ModuleType if name == "__class__" else super().__getattribute__(name)

        return Watched

    def note_access(self, path: str, frame: FrameType) -> None:
        if ("code", path) in self.used or not is_for_a_test(frame):
            return
        if self.running or self.is_unnamed(path, frame):
            self.note("code", path)

    def is_unnamed(self, path: str, frame: FrameType) -> bool:
        """For a use outside all tests. Another module of the project is being imported and does not name the
        file's module, or another file's fixture runs, as one of unittest's classes does.
        """
        if self.are_tests_collected:
            return all(caller.f_code.co_filename != path for caller in callers(frame))
        for code in (caller.f_code for caller in callers(frame)):
            if code.co_name == "<module>" and code.co_filename.startswith(self.root):
                named = {f"{name.rpartition('.')[2]}.py" for name in code.co_names}
                return code.co_filename != path and path.rpartition("/")[2] not in named
        return False

    def turn_to(self, key: str) -> None:
        self.credit()
        self.running = key
        forget_cached_files()

    def credit(self, others: Callable[[], Iterable[str]] = tuple) -> None:
        """The new uses count for the running test, and for ``others`` that share its fixture."""
        for path in self.take_other_reads():
            self.note_read(path)
        uses, self.used = [(kind, path[len(self.root) :]) for kind, path in self.used], set()
        self.found.update((key, *use) for key in ([self.running, *others()] if uses else ()) for use in uses)

    def forget(self) -> None:
        """What has happened so far is no part of the next trial."""
        self.take_other_reads()
        self.used, self.running, self.found = set(), "", set()

    def write(self, path: str) -> None:
        self.credit()
        self.written = set(self.found)
        with real.open(path, "w", encoding="utf-8", errors="replace") as file:
            file.write("".join(f"{field}\0" for use in self.found for field in use))


def is_for_a_test(frame: FrameType) -> bool:
    package = package_behind(frame, GO_BETWEENS)
    return package is not None and package not in PASSERS_BY and not package.startswith("pytest_")
