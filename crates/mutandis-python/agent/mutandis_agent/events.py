"""What a test runner tells the command that drives it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Callable

#: What a test has left, as Mutandis reads it. Any other answer is the digest of a change.
NOTHING, UNKNOWN = "", "?"


def family_of(key: str) -> str:
    """What the cases of one test function have in common."""
    return key.partition("[")[0]


class Runner:
    """The collected tests, ready to run any number of times."""

    def __init__(self) -> None:
        #: The shared fixtures that are set up now, with their values.
        self.fixtures: dict[str, object] = {}
        #: The key of the suite's last test.
        self.last = ""
        #: The keys of cases that a mutant has changed, so that each may stand for any other of its
        #: function's.
        self.unsure: set[str] = set()
        #: No more tests begin once this is set.
        self.is_stopped = False
        #: Whether code of the project's runs after the last test, and so may look at what that has left.
        self.has_an_epilogue = False

    def run(self, keys: Sequence[str]) -> None:
        """Runs these tests as if they were the whole suite."""
        raise NotImplementedError

    def run_in_place(self, keys: Sequence[str]) -> None:
        """Runs each test as a part of the whole suite, which keeps the fixtures that the next test shares."""
        raise NotImplementedError

    def keep_fixtures(self) -> None:
        """``tidy_up`` will leave the fixtures that are set up now."""

    def tidy_up(self) -> bool:
        """Tears down the other fixtures after ``run_in_place``. Returns whether that went well."""
        return True

    def namespaces(self) -> Iterable[tuple[dict[Any, Any], Collection[object]]]:
        """The runner's own dictionaries in which tests can leave things, each with the keys that are the
        runner's.
        """
        return ()

    def streams(self) -> Iterable[object]:
        """The files in which it captures output. Code that keeps one of them keeps no state by that."""
        return ()

    def values(self) -> Iterable[object]:
        """Objects that tests share, and that no module may lead to."""
        return ()


class Driver:
    """The stages come in the order of these methods. By default, the tests just run."""

    #: Whether failures are shown to the user, and so are worth the time to render.
    explains = True
    #: Whether it wants to hear of shared fixtures, and the runner should find out how each test can be run.
    traces = False
    #: Whether it wants to hear of each test's function.
    lists_functions = False
    #: Whether the runner is left to itself, with the plugins that measure or spread the tests.
    is_bare = False
    #: Whether a test may be called without the runner's hooks, if it has passed in that way in the trace.
    may_skip_hooks = False
    #: Whether the other tests run when a test module fails to import.
    goes_on = False

    def __init__(self) -> None:
        #: What the runner keeps from the trace for the trials, by test.
        self.remembered: dict[str, Any] = {}
        #: The same for the runner's own plugins: the names of each one's fixtures.
        self.plugins_fixtures: dict[str, list[str]] = {}

    def before_imports(self) -> None:
        """The runner is loaded, and nothing of the project is."""

    def wanted(self) -> Sequence[str] | None:
        """The only tests that need collecting, if not all. The answer may change during collection."""
        return None

    def switched_off_plugins(self) -> None:
        """The project's settings ask for coverage or for parallel tests, and do not get them."""

    def collected(self, function: Any) -> None:
        """Gets the function of each test, or whatever stands in its place."""

    def after_collection(self, keys: Sequence[str], runner: Runner) -> bool:
        """Returns whether it has dealt with the tests, so that the runner should not run them."""
        return False

    def begin(self, key: str) -> None:
        pass

    def end(self, key: str) -> None:
        pass

    def doubt(self, key: str) -> None:
        """The test is running otherwise than it did in the trace, so its result may not be the suite's."""

    def lose_sight(self, key: str) -> None:
        """The test may leave state where it cannot be compared."""

    def unwatched(self) -> AbstractContextManager[None]:
        """The runner does its own work on files within this."""
        return nullcontext()

    def make_private(self, folder: str) -> None:
        """No other test will be told of this folder."""

    def open_fixture(self) -> None:
        """A fixture that several tests share is being set up."""

    def close_fixture(self, users: Callable[[], Sequence[str]]) -> None:
        pass

    def fail(self, key: str, name: str, output: str) -> None:
        """The key is empty for a failure outside any test."""

    def stumble(self, error: BaseException) -> None:
        """An error has come from outside any test, and is about to end the run."""

    def finish(self) -> None:
        """The runner has stopped, whether or not it came to the tests."""
