"""Giving functions that are already loaded the code of their mutants."""

from __future__ import annotations

import gc
from collections import defaultdict
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType

from .notes import namespaces
from .snippets import codes_at, compile_snippet


class LiveCode:
    """The project's functions in this process, by where their code starts."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.functions: dict[tuple[str, int, str], list[FunctionType]] = defaultdict(list)
        #: Code that a swap cannot reach: lambdas, and generators that are under way.
        self.pinned: list[CodeType] = []
        running = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}
        for value in gc.get_objects():
            if type(value) is FunctionType and value.__code__.co_filename.startswith(root):
                code = value.__code__
                self.functions[code.co_filename, code.co_firstlineno, code.co_name].append(value)
                if code.co_name == "<lambda>":
                    self.pinned.append(code)
            elif type(value) in running:
                self.pinned.append(getattr(value, running[type(value)]))

    def loaded_files(self, apart_from: str = "") -> set[str]:
        return {
            file
            for module, names in namespaces()
            if isinstance(file := names.get("__file__"), str)
            and file.startswith(self.root)
            and module != apart_from
        }

    def describe(self, importing: str) -> list[str]:
        """A line number and a path: 0 for each loaded file, and the first line of pinned code."""
        files = self.loaded_files(importing) | {path for path, _, _ in self.functions}
        pinned = {
            f"{code.co_firstlineno} {code.co_filename}"
            for code in self.pinned
            if code.co_filename.startswith(self.root)
        }
        return [f"0 {path}" for path in files] + sorted(pinned)

    def swap(self, path: str, snippet: str, lines: str) -> None:
        """Closures that exist get the new code, and so do the functions that make new ones."""
        for code in codes_at(compile_snippet(snippet, path), lines):
            for function in self.functions.get((path, code.co_firstlineno, code.co_name), ()):
                function.__code__ = code
