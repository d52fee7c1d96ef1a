"""Giving functions that are already loaded the code or the default arguments of their mutants."""

from __future__ import annotations

import gc
from collections import defaultdict
from inspect import CO_NESTED
from types import AsyncGeneratorType, CoroutineType, FunctionType, GeneratorType

from .notes import namespaces
from .shapes import ORIGINALS
from .snippets import codes_at, compile_snippet

RUNNING = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}


class LiveCode:
    """The project's functions in this process, by where their code starts."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.functions: dict[tuple[str, int, str], list[FunctionType]] = defaultdict(list)
        #: The first lines of code that a swap cannot reach, by file: inner lambdas, and generators that are
        #: under way.
        self.pinned: dict[str, set[int]] = defaultdict(set)
        #: Each attribute that a swap has changed, with its own value and the mutant's.
        self.swapped: list[tuple[FunctionType, str, object, object]] = []
        self.add_new_objects()

    def add_new_objects(self) -> None:
        """The collector does not list the objects that it was told to freeze."""
        for value in gc.get_objects():
            kind = type(value)
            if kind is FunctionType:
                code = value.__code__
                if code.co_filename.startswith(self.root):
                    self.functions[code.co_filename, code.co_firstlineno, code.co_name].append(value)
                    if code.co_name == "<lambda>" and code.co_flags & CO_NESTED:
                        self.pinned[code.co_filename].add(code.co_firstlineno)
            elif type(kind) is type and kind in RUNNING:
                code = getattr(value, RUNNING[kind])
                if code.co_filename.startswith(self.root):
                    self.pinned[code.co_filename].add(code.co_firstlineno)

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
        pinned = [f"{line} {path}" for path, lines in self.pinned.items() for line in lines]
        return [f"0 {path}" for path in files] + pinned

    def swap(self, path: str, snippet: str, lines: str) -> bool:
        """Closures that exist get the new code, and so do the functions that make new ones.

        Returns whether all code could be reached.
        """
        for code in codes_at(compile_snippet(snippet, path), lines):
            for function in self.functions.get((path, code.co_firstlineno, code.co_name), ()):
                self.change(function, "__code__", code)
        first, last = int(lines.partition(" ")[0]), snippet.count("\n")
        return not any(first <= line <= last for line in self.pinned.get(path, ()))

    def swap_default(self, path: str, line: str, name: str, parameter: str, literal: str) -> bool:
        """Returns false if the file is loaded, and the function is not found all the same."""
        functions = self.functions.get((path, int(line), name), ())
        for function in functions:
            self.set_default(function, parameter, eval(compile_snippet(f"({literal}\n)", path, "eval"), {}))
        return bool(functions) or path not in self.loaded_files()

    def set_default(self, function: FunctionType, name: str, value: object) -> None:
        code = function.__code__
        if name in (function.__kwdefaults__ or ()):
            self.change(function, "__kwdefaults__", {**(function.__kwdefaults__ or {}), name: value})
        else:
            defaults = list(function.__defaults__ or ())
            defaults[code.co_varnames.index(name) - code.co_argcount] = value
            self.change(function, "__defaults__", tuple(defaults))

    def change(self, function: FunctionType, attribute: str, value: object) -> None:
        old = getattr(function, attribute)
        self.swapped.append((function, attribute, old, value))
        ORIGINALS[id(value)] = ORIGINALS.get(id(old), old)
        setattr(function, attribute, value)

    def undo(self) -> None:
        while self.swapped:
            setattr(*self.swapped.pop()[:3])
        ORIGINALS.clear()
