"""Noticing that a test uses a test file, which it can do without naming that file.

Code gets at a module's contents through the module's attributes, or else runs or reads its file.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable
from types import CodeType, FrameType, ModuleType

from .origins import FRAMEWORK, names_of
from .readers import MESSENGERS, ONLOOKERS, Readers, callers, package_behind
from .unpatched import real, resolved

#: These also use a file only for their callers.
GO_BETWEENS = {*MESSENGERS, "unittest"}
#: These go through all modules for reasons of their own, as pytest's plugins do.
PASSERS_BY = {*ONLOOKERS, *FRAMEWORK, "freezegun", "pyfakefs", "time_machine"}


class Uses(Readers):
    def __init__(self, root: str, paths: Collection[str]) -> None:
        self.root = root + "/"
        #: The paths of the files whose code has been used since the last credit.
        self.used: set[str] = set()
        #: The key of a test. It is empty between tests.
        self.running = ""
        #: Each is a test's key, ``code`` or ``text``, and a path. A use with no key may act on any test.
        self.found: set[tuple[str, str, str]] = set()
        self.paths = set(paths)
        super().__init__(self.paths.__contains__, paths, lambda _: None)

    def hear(self, event: str, arguments: tuple[object, ...], frame: FrameType) -> None:
        if event == "exec" and type(code := arguments[0]) is CodeType:
            if code.co_filename.endswith(".py") and (path := resolved(code.co_filename)) in self.paths:
                self.note_loading(code, path, frame)
        else:
            super().hear(event, arguments, frame)

    def is_a_read(self, frame: FrameType) -> bool:
        """``inspect.stack`` only quotes the lines that are running."""
        is_quoting = any(caller.f_code.co_name == "getframeinfo" for caller in callers(frame))
        return not is_quoting and is_for_a_test(frame)

    def note_loading(self, code: CodeType, path: str, frame: FrameType) -> None:
        modules = [module for module in list(sys.modules.values()) if type(module) is ModuleType]
        new = [module for module in modules if names_of(module).get("__file__") == code.co_filename]
        if self.running or (not new and self.is_unnamed_in_an_import(path, frame)):
            self.used.add(path)
        for module in new:
            module.__class__ = self.watching_type(path)

    def watching_type(self, path: str) -> type[ModuleType]:
        note_access = self.note_access

        class Watched(ModuleType):
            def __getattribute__(self, name: str) -> object:
                if name == "__dict__" or not name.startswith("__"):
                    note_access(path, sys._getframe(1))
                return ModuleType if name == "__class__" else super().__getattribute__(name)

        return Watched

    def note_access(self, path: str, frame: FrameType) -> None:
        if path in self.used or not is_for_a_test(frame):
            return
        if self.running or self.is_unnamed_in_an_import(path, frame):
            self.used.add(path)

    def is_unnamed_in_an_import(self, path: str, frame: FrameType) -> bool:
        """Whether another module of the project is being imported, and does not name the file's module."""
        for code in (caller.f_code for caller in callers(frame)):
            if code.co_name == "<module>" and code.co_filename.startswith(self.root):
                named = {f"{name.rpartition('.')[2]}.py" for name in code.co_names}
                return code.co_filename != path and path.rpartition("/")[2] not in named
        return False

    def turn_to(self, key: str) -> None:
        self.credit()
        self.running = key

    def credit(self, others: Callable[[], Iterable[str]] = tuple) -> None:
        """The new uses count for the running test, and for ``others`` that share its fixture."""
        uses = [("text", path) for path in self.take(set())] + [("code", path) for path in self.used]
        self.used = set()
        self.found.update((key, *use) for key in ([self.running, *others()] if uses else ()) for use in uses)

    def write(self, path: str) -> None:
        self.credit()
        with real.open(path, "w", encoding="utf-8", errors="replace") as file:
            file.write("".join(f"{field}\0" for use in self.found for field in use))


def is_for_a_test(frame: FrameType) -> bool:
    package = package_behind(frame, GO_BETWEENS)
    return package is not None and package not in PASSERS_BY and not package.startswith("pytest_")
