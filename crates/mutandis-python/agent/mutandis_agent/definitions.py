"""Collecting the tests, to learn where each one's function is written."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

from .events import Driver, Runner
from .unpatched import resolved
from .wire import Wire


class Definitions(Driver):
    lists_functions = True

    def __init__(self, wire: Wire) -> None:
        super().__init__()
        self.wire = wire

    def collected(self, function: Any) -> None:
        function = inspect.unwrap(getattr(function, "__func__", function))
        # A decorator of the project's may have put its own function in the test's place.
        is_a_test = inspect.isfunction(function) and function.__name__.startswith(("test", "runTest"))
        if is_a_test and "<locals>" not in function.__qualname__:
            self.wire.send(resolved(function.__code__.co_filename), function.__qualname__)

    def after_collection(self, keys: Sequence[str], runner: Runner) -> bool:
        return True
