"""Stopping a run at the last moment at which some files can still be changed."""

from __future__ import annotations

import ast
import sys
import warnings
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Callable

from .marks import Marks
from .snippets import codes_at
from .wire import Request


class Pause:
    """Calls ``on_pause`` with the name of a module that is being imported, and whose own code has not yet
    run.
    """

    def __init__(self, marks: Marks, on_pause: Callable[[str], None]) -> None:
        self.marks = marks
        self.on_pause = on_pause
        self.is_installed = False
        #: The module that waits, with the imports that it has run.
        self.loader: SourceFileLoader | None = None
        self.imports: list[ast.stmt] = []
        #: The text of the rest of it, without any mutant.
        self.unmutated = b""
        #: The rest of it, if that is compiled already.
        self.rest: CodeType | None = None

    def at_first_source(self) -> None:
        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            if not self.marks.is_production(loader.path):
                return self.usual(loader, fullname)
            self.cancel()
            self.on_pause(fullname)
            return SourceFileLoader.get_code(loader, fullname)

        self.install(get_code)

    def after_imports_of(self, path: str) -> None:
        """The rest of the module is compiled from the file as it is when the pause ends."""

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            module = sys.modules.get(fullname)
            if loader.path != path or module is None or module.__loader__ is not loader:
                return self.usual(loader, fullname)
            self.cancel()
            self.imports = opening_imports(loader.get_data(path))
            exec(compile(ast.Module(self.imports, []), path, "exec", dont_inherit=True), vars(module))
            self.loader, self.unmutated = loader, self.text_of_the_rest(loader)
            self.on_pause(fullname)
            self.marks.note_loading(loader)
            return self.rest or loader.source_to_code(self.text_of_the_rest(loader), loader.path)

        self.install(get_code)

    def compile_early(self, request: Request) -> None:
        """A fork compiles several times more slowly.

        It still does so if there is an error or a warning to show.
        """
        self.rest = None
        if self.loader is not None:
            with suppress(Exception), warnings.catch_warnings():
                warnings.simplefilter("error")
                if request["graft"]:
                    lines, _, snippet = request["graft"][0].partition("\0")
                    new = next(codes_at(compile(snippet, self.loader.path, "exec", dont_inherit=True), lines))
                    self.rest = grafted(compile_quietly(self.loader, self.unmutated), new)
                self.rest = self.rest or compile_quietly(self.loader, self.text_of_the_rest(self.loader))

    def text_of_the_rest(self, loader: SourceFileLoader) -> bytes:
        lines = loader.get_data(self.marks.twin_of(loader) or loader.path).splitlines(keepends=True)
        for done in self.imports:
            if getattr(done, "module", None) != "__future__":
                span = slice(done.lineno - 1, done.end_lineno)
                lines[span] = [b"\n"] * len(lines[span])
        return b"".join(lines)

    def install(self, get_code: Callable[[SourceFileLoader, str], CodeType | None]) -> None:
        self.usual, self.is_installed = SourceFileLoader.get_code, True
        SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]

    def cancel(self) -> None:
        if self.is_installed:
            SourceFileLoader.get_code = self.usual  # type: ignore[method-assign]
        self.is_installed = False


@lru_cache(maxsize=8)
def compile_quietly(loader: SourceFileLoader, text: bytes) -> CodeType:
    """Call this only while warnings are errors, so that no code which gives one is kept."""
    return loader.source_to_code(text, loader.path)


def grafted(code: CodeType, new: CodeType) -> CodeType | None:
    """``code`` with ``new`` in the place of the function that starts on its line, if it has that one."""
    for place, inner in enumerate(code.co_consts):
        if type(inner) is CodeType and inner.co_firstlineno <= new.co_firstlineno:
            is_the_one = (inner.co_firstlineno, inner.co_name) == (new.co_firstlineno, new.co_name)
            if changed := new if is_the_one else grafted(inner, new):
                return code.replace(
                    co_consts=(*code.co_consts[:place], changed, *code.co_consts[place + 1 :])
                )
    return None


def opening_imports(source: bytes) -> list[ast.stmt]:
    """The imports before any other code, as far as they have their lines to themselves."""
    module = ast.parse(source)
    statements = module.body[ast.get_docstring(module) is not None :]
    imports: list[ast.stmt] = []
    for statement, following in zip(statements, statements[1:]):
        is_alone = statement.col_offset == 0 and following.lineno != statement.end_lineno
        if not (is_alone and isinstance(statement, (ast.Import, ast.ImportFrom))):
            break
        imports.append(statement)
    return imports
