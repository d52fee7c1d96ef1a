"""Calling a test without pytest's hooks, which take longer than most tests do.

This uses private parts of pytest. So it is only for versions that are known, and for tests in which every
hook is known either to change nothing, or to do what is done here in its place.
"""

from __future__ import annotations

import os
import sys
import threading
import unittest
import warnings
from contextlib import ExitStack
from inspect import iscoroutinefunction
from typing import Any

import pytest

from .seeds import is_property_test

KNOWN_VERSIONS = ("8.", "9.")
KNOWN_ITEMS = ("Function", "TestCaseFunction", "DoctestItem")
PHASES = ["protocol", "setup", "call", "teardown", "makereport", "logstart", "logreport", "logfinish"]
HOOKS = [*(f"pytest_runtest_{phase}" for phase in PHASES), "pytest_warning_recorded"]
#: Apart from pytest's own, their hooks leave a test alone unless it is a coroutine or a property test.
KNOWN_PLUGINS = {
    "_pytest",
    "mutandis_agent",
    "pytest_asyncio",
    "pytest_cov",
    "xdist",
    "_hypothesis_pytestplugin",
}
#: These work through hooks.
MARKERS = {"filterwarnings", "xfail"}
FIXTURES = {"capfd", "capfdbinary", "caplog", "capsys", "capsysbinary", "capteesys", "subtests", "tmp_path"}
VARIABLE = "PYTEST_CURRENT_TEST"


class Unclear(Exception):
    """Only the hooks could tell whether the test has passed."""


def package_of(definition: object) -> str:
    return str(getattr(definition, "__module__", "")).partition(".")[0]


class DirectCalls:
    def __init__(self, config: Any) -> None:
        self.config = config
        self.capture = config.pluginmanager.get_plugin("capturemanager")
        self.logging = config.pluginmanager.get_plugin("logging-plugin")
        self.filters: list[Any] | None = None
        self.served_files: dict[object, bool] = {}
        self.served: dict[object, bool] = {}

    def serves(self, item: Any) -> bool:
        if item not in self.served:
            self.served[item] = self.can_serve(item)
        return self.served[item]

    def can_serve(self, item: Any) -> bool:
        if item.path not in self.served_files:
            hooks = [hook for name in HOOKS for hook in getattr(item.ihook, name).get_hookimpls()]
            self.served_files[item.path] = (
                pytest.__version__.startswith(KNOWN_VERSIONS)
                and self.config.pluginmanager.has_plugin("warnings")
                and not self.config.getoption("setuponly", False)
                and all(package_of(hook.function) in KNOWN_PLUGINS for hook in hooks)
            )
        function = getattr(item, "obj", None)
        return (
            self.served_files[item.path]
            and package_of(type(item)) == "_pytest"
            and type(item).__name__ in KNOWN_ITEMS
            and not (iscoroutinefunction(function) or is_property_test(function))
            and FIXTURES.isdisjoint(item.fixturenames)
            and not any(marker.name in MARKERS or may_skip(marker) for marker in item.iter_markers())
        )

    def usual_filters(self) -> list[Any]:
        if self.filters is None:
            from _pytest.warnings import catch_warnings_for_item

            with catch_warnings_for_item(self.config, self.config.hook, "runtest", None):
                self.filters = list(warnings.filters)
        return self.filters

    def run(self, item: Any, following: Any) -> BaseException | None:
        """Gives the test's failure, if it has one."""
        filters, markers = self.usual_filters(), len(item.own_markers)
        #: Errors in finalizers and in threads, which pytest turns into warnings.
        strays: list[object] = []
        with ExitStack() as undo:
            undo.enter_context(warnings.catch_warnings(record=True))
            warnings.filters[:] = filters  # type: ignore[index]
            undo.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
            undo.callback(setattr, threading, "excepthook", threading.excepthook)
            sys.unraisablehook = lambda _: strays.append(None)
            threading.excepthook = lambda _: strays.append(None)
            if self.logging:
                from _pytest.logging import catching_logs

                # They raise an error if a message cannot be formatted.
                for handler in (self.logging.caplog_handler, self.logging.report_handler):
                    undo.enter_context(catching_logs(handler, level=self.logging.log_level))
                    undo.callback(handler.reset)
            if self.capture:
                self.capture.resume_global_capture()
                undo.callback(self.capture.suspend_global_capture, in_=False)
            failure = call(item, following)
        may_be_errors = bool(strays) and any(action == "error" for action, *_ in filters)
        is_no_failure = isinstance(
            failure, (pytest.skip.Exception, pytest.xfail.Exception, pytest.exit.Exception, unittest.SkipTest)
        )
        is_unclear = is_no_failure or len(item.own_markers) != markers or (may_be_errors and failure is None)
        return Unclear() if is_unclear else failure

    def forget_output(self) -> None:
        if self.capture:
            self.capture.read_global_capture()


def may_skip(marker: Any) -> bool:
    """Only the hooks skip a test.

    They also evaluate a condition that is a string, which may run the project's code.
    """
    conditions = [marker.kwargs["condition"]] if "condition" in marker.kwargs else marker.args
    never_holds = conditions and all(condition is False or condition is None for condition in conditions)
    return bool(marker.name == "skip" or (marker.name == "skipif" and not never_holds))


def fill_parameters(item: Any) -> None:
    """pytest passes each parameter through a fixture that only returns it, unless the test has it already."""
    for name, value in getattr(getattr(item, "callspec", None), "params", {}).items():
        fixtures = item._fixtureinfo.name2fixturedefs.get(name)
        if fixtures and fixtures[-1].func.__name__ == "get_direct_param_fixture_func":
            item.funcargs[name] = value


def call(item: Any, following: Any) -> BaseException | None:
    stack, failure, name = item.session._setupstate, None, item.nodeid.replace("\0", "(null)")
    try:
        os.environ[VARIABLE] = f"{name} (setup)"
        fill_parameters(item)
        stack.setup(item)
        os.environ[VARIABLE] = f"{name} (call)"
        item.runtest()
    except BaseException as error:
        failure = error
    # A case of unittest's raises nothing, and keeps its failures here.
    failure = next((kept.value for kept in vars(item).get("_excinfo") or ()), failure)
    try:
        os.environ[VARIABLE] = f"{name} (teardown)"
        stack.teardown_exact(following)
    except BaseException as error:
        failure = error if failure is None else failure
    os.environ.pop(VARIABLE, None)
    return failure
