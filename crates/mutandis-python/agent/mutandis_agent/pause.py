"""Stopping a run at the last moment at which one file can still be changed."""

from __future__ import annotations

import ast
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Callable

from .marks import Marks


class Pause:
    """Calls ``on_pause`` once the module at ``path`` has run its opening imports, and nothing else.

    The rest of the module is compiled from the file as it is when that call returns.
    """

    def __init__(self, path: str, marks: Marks, on_pause: Callable[[str], None]) -> None:
        self.usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            module = sys.modules.get(fullname)
            if loader.path != path or module is None or module.__loader__ is not loader:
                return self.usual(loader, fullname)
            self.cancel()
            imports = opening_imports(loader.get_data(path))
            exec(compile(ast.Module(imports, []), path, "exec", dont_inherit=True), vars(module))
            on_pause(fullname)
            lines = loader.get_data(marks.text_for(loader)).splitlines(keepends=True)
            for done in imports:
                if getattr(done, "module", None) != "__future__":
                    lines[done.lineno - 1 : done.end_lineno] = [b"\n"] * len(
                        lines[done.lineno - 1 : done.end_lineno]
                    )
            return loader.source_to_code(b"".join(lines), path)

        SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]

    def cancel(self) -> None:
        SourceFileLoader.get_code = self.usual  # type: ignore[method-assign]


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
