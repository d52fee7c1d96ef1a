"""Running the tests with unittest, where pytest is not installed."""

from __future__ import annotations

import copy
import re
import sys
import traceback
import unittest
import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from .events import Driver, Runner
from .seeds import is_property_test, reseed_hypothesis

PYTEST_STYLE = re.compile(rb"^(import pytest|from pytest |(async )?def test)", re.MULTILINE)


class Found(NamedTuple):
    test: unittest.TestCase
    #: The suites around it that may run their tests in a way of their own, outermost first.
    suites: tuple[unittest.BaseTestSuite, ...]


def needs_pytest(root: str) -> bool:
    """unittest would pass over plain test functions without a word, unless ``load_tests`` wraps them."""
    files = [*Path(root).rglob("test_*.py"), *Path(root).rglob("*_test.py")]
    texts = (file.read_bytes() for file in files)
    return any(PYTEST_STYLE.search(text) and b"def load_tests" not in text for text in texts)


def run(driver: Driver) -> int:
    driver.before_imports()
    tests: dict[str, Found] = {}
    for found in discover():
        key = found.test.id()
        while key in tests:
            key += "'"
        tests[key] = found
        if driver.lists_functions:
            driver.collected(getattr(found.test, getattr(found.test, "_testMethodName", ""), None))
    # `python -m unittest` shows warnings in this way, and tests that record them rely on it.
    if not sys.warnoptions:
        warnings.simplefilter("default")
    runner = Cases(driver, tests)
    if not driver.after_collection(list(tests), runner):
        runner.run(list(tests))
    driver.finish()
    return int(runner.result.saw_failure)


class Cases(Runner):
    """unittest tears a class or a module down when a test of another begins, or when the outermost suite
    ends.
    """

    def __init__(self, driver: Driver, tests: dict[str, Found]) -> None:
        super().__init__()
        self.tests = tests
        self.result = Result(driver, self)
        self.last = next(reversed(tests), "")

    def run(self, keys: Sequence[str]) -> None:
        self.run_suite(keys, is_outermost=True)

    def run_in_place(self, keys: Sequence[str]) -> None:
        self.run_suite(keys, is_outermost=keys[-1:] == [self.last])

    def run_suite(self, keys: Sequence[str], is_outermost: bool) -> None:
        chosen = [Found(unused_copy(self.tests[key].test), self.tests[key].suites) for key in keys]
        self.result.keys = {id(found.test): key for found, key in zip(chosen, keys)}
        vars(self.result).update(_testRunEntered=not is_outermost, shouldStop=False)
        unittest.TestSuite(in_their_suites(chosen))(self.result)
        if is_outermost:
            vars(self.result)["_previousTestClass"] = None
            self.fixtures.clear()

    def values(self) -> list[object]:
        return [found.test for found in self.tests.values()]


def unused_copy(test: unittest.TestCase) -> unittest.TestCase:
    """A test case keeps the state of its run, and ours run many times."""
    unused = copy.copy(test)
    if (examples := vars(test).get("_dt_test")) is not None:
        examples = vars(unused)["_dt_test"] = copy.copy(examples)
        examples.globs = examples.globs.copy()
    return unused


def fixtures_of(kind: type) -> dict[str, object]:
    """The class and its module, as far as they set anything up or tear anything down."""
    owners = {"class": kind, "module": sys.modules.get(kind.__module__)}
    return {
        scope: owner
        for scope, owner in owners.items()
        for name in (f"setUp{scope.title()}", f"tearDown{scope.title()}")
        if getattr(getattr(owner, name, None), "__module__", "unittest.case") != "unittest.case"
    }


def discover() -> list[Found]:
    """What ``python -m unittest`` finds. It does not enter a folder that is not a package."""
    folders = [
        name
        for name in ("tests", "test", "src")
        if Path(name).is_dir() and not Path(name, "__init__.py").exists()
    ]
    return list(flatten(unittest.defaultTestLoader.discover("."))) or [
        found for folder in folders for found in flatten(unittest.TestLoader().discover(folder))
    ]


def flatten(tests: Any, suites: tuple[unittest.BaseTestSuite, ...] = ()) -> Iterator[Found]:
    if isinstance(tests, unittest.BaseTestSuite):
        for test in tests:
            yield from flatten(test, suites if type(tests) is unittest.TestSuite else (*suites, tests))
    else:
        yield Found(tests, suites)


def in_their_suites(chosen: Sequence[Found], depth: int = 0) -> Iterator[Any]:
    """The chosen tests, inside copies of the suites that ``load_tests`` gave them."""
    for _, neighbours in groupby(
        chosen, lambda found: [id(suite) for suite in found.suites[depth : depth + 1]]
    ):
        group = list(neighbours)
        if depth < len(group[0].suites):
            suite = copy.copy(group[0].suites[depth])
            vars(suite)["_tests"] = list(in_their_suites(group, depth + 1))
            yield suite
        else:
            yield from (found.test for found in group)


class Result(unittest.TestResult):
    def __init__(self, driver: Driver, cases: Cases) -> None:
        super().__init__()
        self.driver = driver
        self.cases = cases
        self.keys: dict[int, str] = {}
        self.current = ""
        self.saw_failure = False

    def startTest(self, test: unittest.TestCase) -> None:
        self.current = self.keys.get(id(test)) or test.id()
        reseed_hypothesis()
        self.cases.fixtures.clear()
        self.cases.fixtures.update(fixtures_of(type(test)))
        self.driver.begin(self.current)
        found = self.cases.tests.get(self.current)
        if found is None or found.suites or is_property_test(getattr(test, test._testMethodName, None)):
            self.driver.lose_sight(self.current)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        if self.driver.traces:
            self.driver.remembered.setdefault(self.current, "skipped")
        elif self.current not in self.driver.remembered:
            self.driver.doubt(self.current)

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        """The usual method would keep the failure."""

    def stopTest(self, test: unittest.TestCase) -> None:
        # Python 3.12.1 stops a skipped test that it never started.
        if self.current:
            self.driver.end(self.current)
        self.current = ""

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.fail(test, "".join(traceback.format_exception(*err)))

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.addError(test, err)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err is not None:
            self.addError(test, err)

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.fail(test, "It was expected to fail.")

    def fail(self, test: unittest.TestCase, output: str) -> None:
        self.saw_failure = True
        self.driver.fail(self.current, self.current or test.id(), output)
        self.shouldStop = self.cases.is_stopped
