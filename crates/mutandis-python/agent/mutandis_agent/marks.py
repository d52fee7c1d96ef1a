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
from collections.abc import Collection
from importlib.machinery import SourceFileLoader
from itertools import islice
from resource import RUSAGE_CHILDREN, getrusage
from types import CodeType

from .notes import namespaces
from .origins import is_module, names_of
from .unpatched import exists, real, resolved

SLOTS = 4096
SET = re.compile(b"\1")
ANY_CHILD = (os.P_ALL, 0, os.WEXITED | os.WNOWAIT | os.WNOHANG)


class Marks:
    def __init__(self, root: str, probed: Collection[str] = ()) -> None:
        """The ``probed`` sources are those of a trace, and need no marks."""
        self.root = root + os.sep
        self.probed = probed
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
            if not (twin := self.note_loading(loader)):
                return load(loader, name)
            code = load(SourceFileLoader(name, twin), name)
            vars(_imp)["_fix_co_filename"](code, loader.path)
            return code

        SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]

    def is_production(self, path: object) -> bool:
        return isinstance(path, str) and path.startswith(self.root) and exists(self.twins_of(path))

    def twins_of(self, path: str) -> str:
        return f"{self.folder}/{path[len(self.root) :]}"

    def twin_of(self, loader: SourceFileLoader) -> str | None:
        path = loader.path
        if type(loader) is SourceFileLoader and self.is_production(path):
            twin = f"{self.twins_of(path)}/{real.stat(path).st_mtime_ns}.py"
            return twin if exists(twin) else None
        return None

    def note_loading(self, loader: SourceFileLoader) -> str | None:
        """Gives the twin that the module is to be compiled from, if it has one."""
        twin = self.twin_of(loader)
        self.is_complete &= (
            bool(twin) or loader.path in self.probed or not self.is_production(resolved(loader.path))
        )
        return twin

    def keep(self) -> None:
        """``forget`` will leave the marks that are set now, which are those of the imports."""
        self.kept = bytes(self.marks), self.is_complete
        # A module moves to the end when its import is done, and would then pass for a new one.
        self.modules_checked -= sum(
            getattr(names.get("__spec__"), "_initializing", False) for _, names in namespaces()
        )

    def forget(self) -> None:
        self.marks[:], self.is_complete = self.kept
        self.forked()

    def check(self) -> None:
        """Notes whether code may have run without marks: in a child process, or through another loader."""
        self.check_loaders()
        self.is_complete &= getrusage(RUSAGE_CHILDREN) == self.children_at_start and not has_children()

    def check_loaders(self) -> None:
        # The newest modules come last. A fork would have to copy the memory of every one that it looked at.
        newest = [*islice(reversed(sys.modules.values()), max(0, len(sys.modules) - self.modules_checked))]
        for names in [names_of(module) for module in newest if self.is_complete and is_module(module)]:
            if type(names.get("__loader__")) is not SourceFileLoader:
                self.is_complete &= not self.is_production(names.get("__file__"))
        self.modules_checked = len(sys.modules) * self.is_complete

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
