"""Compiling the part of a file that holds a mutant. The project's interpreter has the last word."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

from .wire import Wire


@lru_cache(maxsize=64)
def compile_snippet(snippet: str | bytes, path: str, mode: str = "exec") -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(snippet, path, mode, dont_inherit=True)


def codes_at(code: CodeType, lines: str) -> Iterator[CodeType]:
    """The functions within ``code`` that start on one of these lines, outermost first.

    Lambdas count only if the word ``lambda`` follows the lines.
    """
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            if str(inner.co_firstlineno) in lines.split() and (
                inner.co_name[0] != "<" or inner.co_name[1:-1] in lines.split()
            ):
                yield inner
            yield from codes_at(inner, lines)


def check(wire: Wire) -> None:
    """Says of each mutated snippet whether it compiles, and whether it fits its original's closures."""
    originals: dict[tuple[str, str], list[tuple[str, ...]] | None] = {}
    while True:
        request = wire.receive()
        original, lines = request["original"][0], request["lines"][0]
        if (original, lines) not in originals:
            originals[original, lines] = closures(original, lines)
        before, after = originals[original, lines], closures(request["mutated"][0], lines)
        wire.send(
            "unknown"
            if before is None
            else "unviable"
            if after is None
            else "swappable"
            if after == before
            else "viable"
        )


def closures(snippet: str, lines: str) -> list[tuple[str, ...]] | None:
    try:
        return [code.co_freevars for code in codes_at(compile_snippet(snippet, "<mutant>"), lines)]
    except (SyntaxError, ValueError):
        return None
