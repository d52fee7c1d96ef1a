"""What a custom mutator imports from Poodle, for a project that no longer has it installed."""

from __future__ import annotations

import ast
import textwrap
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

PoodleConfig = SimpleNamespace


@dataclass
class FileMutation:
    mutator_name: str
    lineno: int
    col_offset: int
    end_lineno: int
    end_col_offset: int
    text: str


class Mutator:
    mutator_name = ""

    def __init__(self, config: Any = None, echo: Any = print, *_: object, **__: object) -> None:
        self.config = config
        self.echo = echo

    @classmethod
    def create_file_mutation(cls, node: ast.AST, text: str) -> FileMutation:
        return FileMutation(cls.mutator_name, *cls.get_location(node), text)

    @staticmethod
    def get_location(node: ast.AST) -> tuple[int, int, int, int]:
        """It takes in any decorators, with their signs."""
        parts: list[Any] = [part for part in ast.walk(node) if hasattr(part, "lineno")]
        end: tuple[int, int] = max((part.end_lineno, part.end_col_offset) for part in parts)
        return min(part.lineno for part in parts), parts[0].col_offset, *end

    @staticmethod
    def add_parent_attr(parsed_ast: ast.AST) -> None:
        for parent in ast.walk(parsed_ast):
            for child in ast.iter_child_nodes(parent):
                vars(child)["parent"] = parent

    @classmethod
    def is_annotation(cls, node: Any) -> bool:
        while parent := getattr(node, "parent", None):
            if any(getattr(parent, field, None) is node for field in ("annotation", "returns")):
                return True
            node = parent
        return False

    @classmethod
    def unparse(cls, node: ast.AST, indent: int) -> str:
        return textwrap.indent(ast.unparse(node), " " * indent)[indent:]
