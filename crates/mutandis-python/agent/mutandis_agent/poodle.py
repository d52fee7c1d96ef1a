"""Reading ``poodle_config.py``, and running mutators that were written for Poodle."""

from __future__ import annotations

import ast
import importlib
import importlib.util
import inspect
import json
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, Callable

from . import poodle_api
from .wire import Wire

CONFIG = "poodle_config.py"


def answer(wire: Wire, command: str) -> None:
    """Ends with ``done``, or with ``error`` and what the user's code has raised."""
    if not importlib.util.find_spec("poodle"):
        for name in ("poodle", "poodle.data_types", "poodle.data_types.data", "poodle.data_types.interfaces"):
            sys.modules[name] = poodle_api
    try:
        wire.send("done", settings() if command == "settings" else mutate(wire))
    except (Exception, SystemExit) as error:
        wire.send("error", describe(error))


def describe(error: BaseException) -> str:
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    places += [(str(error.filename), error.lineno)] if isinstance(error, SyntaxError) else []
    own = [
        f"{os.path.relpath(file)}:{line}: " for file, line in places if file.startswith(os.getcwd() + os.sep)
    ]
    return f"{''.join(own[-1:])}{type(error).__name__}: {error}"


def settings() -> str:
    """Its public values as JSON. Code stands there as its name."""

    def plain(value: Any) -> Any:
        if isinstance(value, (set, frozenset)):
            return sorted(value, key=str)
        return (
            os.fspath(value)
            if isinstance(value, os.PathLike)
            else getattr(value, "__name__", type(value).__name__)
        )

    names = vars(importlib.import_module(Path(CONFIG).stem))
    public = {name: own for name, own in names.items() if name[0] != "_" and not isinstance(own, ModuleType)}
    return json.dumps(public, default=plain, skipkeys=True)


def mutate(wire: Wire) -> str:
    request = wire.receive()
    config = SimpleNamespace(mutator_opts=json.loads(request["options"][0] or "{}"), source_folders=[Path()])
    sys.path += [os.path.abspath(folder) for folder in ("src", "lib")]
    named: list[Any] = []
    for name in request["mutator"]:
        listed = importlib.import_module(Path(CONFIG).stem).add_mutators if name == CONFIG else [name]
        named += listed if isinstance(listed, (list, tuple, set)) else [listed]
    # A name with no dot is one of Poodle's own, which stands for operators.
    mutators = [prepared(own, config) for own in named if not isinstance(own, str) or "." in own]
    for number, text in enumerate(request["text"]):
        for mutator in mutators:
            try:
                tree = ast.parse(text)
            except SyntaxError:
                break
            lines = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
            for own in mutator(tree, lines) or ():
                wire.send(
                    "change",
                    number,
                    own.lineno,
                    own.col_offset,
                    own.end_lineno,
                    own.end_col_offset,
                    own.mutator_name,
                    own.text,
                )
    return ""


def prepared(mutator: Any, config: SimpleNamespace) -> Callable[[ast.Module, list[str]], Any]:
    def echo(*_: object, **__: object) -> None:
        """What a mutator prints has no place in the output."""

    if isinstance(mutator, str):
        module, _, name = mutator.rpartition(".")
        mutator = getattr(importlib.import_module(module), name)
    if isinstance(mutator, type):
        mutator = mutator(config=config, echo=echo)
    if hasattr(mutator, "create_mutations"):
        return lambda tree, lines: mutator.create_mutations(parsed_ast=tree, file_lines=lines)
    wanted = {"config": config} | ({"echo": echo} if "echo" in inspect.signature(mutator).parameters else {})
    return lambda tree, lines: mutator(parsed_ast=tree, file_lines=lines, **wanted)
