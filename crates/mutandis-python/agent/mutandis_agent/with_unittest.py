"""Running the tests with unittest, where pytest is not installed."""

from __future__ import annotations

import copy
import re
import traceback
import unittest
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .events import Driver

PYTEST_STYLE = re.compile(rb"^(import pytest|from pytest |(async )?def test)", re.MULTILINE)


def needs_pytest(root: str) -> bool:
    """unittest would pass over plain test functions without a word."""
    files = [*Path(root).rglob("test_*.py"), *Path(root).rglob("*_test.py")]
    return any(PYTEST_STYLE.search(file.read_bytes()) for file in files)


def run(driver: Driver) -> int:
    driver.before_imports()
    tests: dict[str, unittest.TestCase] = {}
    for test in discover():
        key = test.id()
        while key in tests:
            key += "'"
        tests[key] = test
    failures = []

    def run_tests(keys: Sequence[str]) -> None:
        # A test case keeps the state of its run, and a traced one runs twice.
        chosen = [(copy.copy(tests[key]), key) for key in keys]
        result = Result(driver, {id(test): key for test, key in chosen})
        unittest.TestSuite(test for test, _ in chosen).run(result)
        failures.append(result.saw_failure)

    if not driver.after_collection(list(tests), run_tests):
        run_tests(list(tests))
    driver.finish()
    return int(any(failures))


def discover() -> Iterator[unittest.TestCase]:
    """Discovery from the root does not enter a folder that is not a package."""
    folders = [
        name
        for name in ("tests", "test", "src")
        if Path(name).is_dir() and not Path(name, "__init__.py").exists()
    ]
    for start in [".", *folders]:
        yield from flatten(unittest.TestLoader().discover(start))


def flatten(tests: Any) -> Iterator[unittest.TestCase]:
    if isinstance(tests, unittest.TestSuite):
        for test in tests:
            yield from flatten(test)
    else:
        yield tests


class Result(unittest.TestResult):
    def __init__(self, driver: Driver, keys: dict[int, str]) -> None:
        super().__init__()
        self.driver = driver
        self.keys = keys
        self.saw_failure = False

    def startTest(self, test: unittest.TestCase) -> None:
        self.driver.begin(self.keys[id(test)])

    def stopTest(self, test: unittest.TestCase) -> None:
        self.driver.end(self.keys[id(test)])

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
        key = self.keys.get(id(test), "")
        self.driver.fail(key, key or test.id(), output)
