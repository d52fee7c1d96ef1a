"""Running the tests with unittest, where pytest is not installed."""

from __future__ import annotations

import copy
import io
import re
import sys
import traceback
import unittest
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from .events import Driver
from .seeds import reseed_hypothesis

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
    failures = []

    def run_tests(keys: Sequence[str]) -> None:
        # A test case keeps the state of its run, and a traced one runs twice.
        chosen = [Found(copy.copy(tests[key].test), tests[key].suites) for key in keys]
        result = Result(driver, {id(found.test): key for found, key in zip(chosen, keys)})
        # `python -m unittest` shows warnings in this way, and tests that record them rely on it.
        runner = unittest.TextTestRunner(io.StringIO(), warnings=None if sys.warnoptions else "default")
        vars(runner)["_makeResult"] = lambda: result
        runner.run(unittest.TestSuite(in_their_suites(chosen)))
        failures.append(result.saw_failure)

    if not driver.after_collection(list(tests), run_tests):
        run_tests(list(tests))
    driver.finish()
    return int(any(failures))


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
    def __init__(self, driver: Driver, keys: dict[int, str]) -> None:
        super().__init__()
        self.driver = driver
        self.keys = keys
        self.current = ""
        self.saw_failure = False

    def startTest(self, test: unittest.TestCase) -> None:
        self.current = self.keys.get(id(test)) or test.id()
        reseed_hypothesis()
        self.driver.begin(self.current)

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
