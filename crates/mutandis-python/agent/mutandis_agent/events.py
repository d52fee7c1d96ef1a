"""What a test runner tells the command that drives it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

RunTests = Callable[[Sequence[str]], None]


class Driver:
    """The stages come in the order of these methods. By default, the tests just run."""

    #: Whether failures are shown to the user, and so are worth the time to render.
    explains = True
    #: Whether it wants to hear of shared fixtures.
    traces = False
    #: Whether it wants to hear of each test's function.
    lists_functions = False
    #: Whether the runner is left to itself, with the plugins that measure or spread the tests.
    is_bare = False
    #: Whether the other tests run when a test module fails to import.
    goes_on = False

    def __init__(self) -> None:
        #: What the runner keeps from the trace for the trials, by test.
        self.remembered: dict[str, object] = {}

    def before_imports(self) -> None:
        """The runner is loaded, and nothing of the project is."""

    def wanted(self) -> Sequence[str] | None:
        """The only tests that need collecting, if not all. The answer may change during collection."""
        return None

    def switched_off_plugins(self) -> None:
        """The project's settings ask for coverage or for parallel tests, and do not get them."""

    def collected(self, function: Any) -> None:
        """Gets the function of each test, or whatever stands in its place."""

    def after_collection(self, keys: Sequence[str], run: RunTests) -> bool:
        """Returns whether it has dealt with the tests, so that the runner should not run them."""
        return False

    def begin(self, key: str) -> None:
        pass

    def end(self, key: str) -> None:
        pass

    def open_fixture(self) -> None:
        """A fixture that several tests share is being set up."""

    def close_fixture(self, users: Callable[[], Sequence[str]]) -> None:
        pass

    def fail(self, key: str, name: str, output: str) -> None:
        """The key is empty for a failure outside any test."""

    def finish(self) -> None:
        """The runner has stopped, whether or not it came to the tests."""
