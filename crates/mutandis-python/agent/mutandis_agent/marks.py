"""Noting which of the project's functions a trial enters.

Each source has a twin whose functions set a mark. It is at FOLDER/PATH/TIME.py, so a file that is
written again no longer matches it.
"""

from __future__ import annotations

import _imp
import builtins
import os
import re
import sys
from importlib.machinery import SourceFileLoader
from resource import RUSAGE_CHILDREN, getrusage
from types import CodeType

from .notes import namespaces
from .unpatched import exists, real, resolved

SLOTS = 4096
SET = re.compile(b"\1")
ANY_CHILD = (os.P_ALL, 0, os.WEXITED | os.WNOWAIT | os.WNOHANG)


class Marks:
    def __init__(self, root: str) -> None:
        self.root = root + os.sep
        self.folder = os.environ["MUTANDIS_MARKED"]
        self.marks = vars(builtins)["__mutandis_entered__"] = bytearray(SLOTS)
        self.is_complete = not any(self.is_production(names.get("__file__")) for _, names in namespaces())
        # A process inherits this from whatever started the interpreter.
        self.children_at_start = getrusage(RUSAGE_CHILDREN)
        #: How many modules there were when all were last found to have their marks.
        self.modules_checked = 0

    def load_twins(self) -> None:
        load = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            twin = self.text_for(loader)
            if twin == loader.path:
                return load(loader, name)
            code = load(SourceFileLoader(name, twin), name)
            vars(_imp)["_fix_co_filename"](code, loader.path)
            return code

        SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]

    def is_production(self, path: object) -> bool:
        return isinstance(path, str) and path.startswith(self.root) and exists(self.twins_of(path))

    def twins_of(self, path: str) -> str:
        return f"{self.folder}/{path[len(self.root) :]}"

    def text_for(self, loader: SourceFileLoader) -> str:
        """The file that a module is to be compiled from: its twin, if it has one."""
        path = loader.path
        if type(loader) is SourceFileLoader and self.is_production(path):
            twin = f"{self.twins_of(path)}/{real.stat(path).st_mtime_ns}.py"
            if exists(twin):
                return twin
        self.is_complete &= not self.is_production(resolved(path))
        return path

    def keep(self) -> None:
        """``forget`` will leave the marks that are set now, which are those of the imports."""
        self.kept = bytes(self.marks), self.is_complete

    def forget(self) -> None:
        self.marks[:], self.is_complete = self.kept
        self.forked()

    def check(self) -> None:
        """Notes whether code may have run without marks: in a child process, or through another loader."""
        has_new_modules = self.is_complete and len(sys.modules) != self.modules_checked
        for _, names in namespaces() if has_new_modules else ():
            if type(names.get("__loader__")) is not SourceFileLoader:
                self.is_complete &= not self.is_production(names.get("__file__"))
        self.modules_checked = len(sys.modules) * self.is_complete
        self.is_complete &= getrusage(RUSAGE_CHILDREN) == self.children_at_start and not has_children()

    def forked(self) -> None:
        self.children_at_start = getrusage(RUSAGE_CHILDREN)

    def entered(self) -> str:
        return " ".join(str(found.start()) for found in SET.finditer(self.marks))


def has_children() -> bool:
    try:
        if real.waitid:
            real.waitid(*ANY_CHILD)
    except ChildProcessError:
        return False
    return True
