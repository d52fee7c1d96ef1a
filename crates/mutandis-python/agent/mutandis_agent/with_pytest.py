"""Running the tests with pytest."""

from __future__ import annotations

import os
from collections.abc import Generator
from functools import partial
from typing import Any

import pytest

from . import pytest_savings as savings
from .events import Driver
from .pytest_direct import KNOWN_VERSIONS
from .pytest_items import Items
from .pytest_route import Route
from .seeds import reseed_hypothesis

ENDS_WELL = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)


def run(driver: Driver) -> int:
    driver.before_imports()
    options = ["-q", "--color=no", "--maxfail=0", "-o", f"cache_dir={os.environ['TMPDIR']}/pytest-cache"]
    options += ["--continue-on-collection-errors"] * driver.goes_on
    plugin = Plugin(driver)
    status = pytest.main(options, [plugin, plugin.route, *plugin.route.shortcuts()])
    if status not in ENDS_WELL and not plugin.saw_failure:
        driver.fail("", "the start of pytest" if status == pytest.ExitCode.USAGE_ERROR else "pytest", "")
    driver.finish()
    return int(status)


class Plugin:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.saw_failure = False
        #: What undoes each saving that lasts until the tests are collected.
        self.endings = [] if driver.explains else [savings.summarise_failed_imports()]
        self.search_again = None
        if pytest.__version__.startswith(KNOWN_VERSIONS) and (driver.traces or not driver.explains):
            self.search_again = savings.shorten_the_search_for_fixtures(
                driver.plugins_fixtures, driver.traces
            )
        self.items: Items | None = None
        self.route = Route(driver)

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        # We set this, and it is unknown to a project that switches the cache off.
        parser.addini("cache_dir", "The cache's folder", default=".pytest_cache")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: Any, args: list[str]
    ) -> Generator[None, None, None]:
        settings = vars(early_config.known_args_namespace)
        if "randomly_seed" in settings:
            args.append("--randomly-seed=0")
        # pytest-cov starts in this very hook, from these settings.
        # A mutant that only lowers coverage is not caught.
        if settings.get("cov_source"):
            settings["cov_fail_under"] = 0
        if not self.driver.is_bare:
            if any(settings.get(name) for name in ("cov_source", "numprocesses", "tx")):
                self.driver.switched_off_plugins()
            # With --no-cov it would stay half started, and fail any test that has its `no_cover` mark.
            if "cov_source" in settings:
                settings["cov_source"] = []
            if "numprocesses" in settings:
                args.append("-n0")
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if self.search_again:
            self.search_again()
        if not self.driver.explains:
            savings.mute_terminal(session.config.pluginmanager)
            if session.config.getoption("doctestmodules", False):
                is_unwanted = partial(self.route.is_off_route, root=session.config.rootpath)
                self.endings.append(savings.skip_unwanted_doctests(is_unwanted))

    @pytest.hookimpl(tryfirst=True)
    def pytest_internalerror(self, excinfo: Any) -> None:
        self.driver.stumble(excinfo.value)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.fail("", f"the import of {report.nodeid}", report.longreprtext)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        for end in self.endings:
            end()
        if session.testsfailed and not session.config.option.continue_on_collection_errors:
            return None
        self.items = Items(self.driver, session, self.route)
        if self.driver.after_collection(list(self.items.by_key), self.items):
            return True
        session.config.pluginmanager.register(Bystander(self.driver))
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            key = self.items and self.items.current or report.nodeid
            self.fail(key, key, report.longreprtext)
        elif report.skipped and self.items:
            self.items.has_skipped = True

    def fail(self, key: str, name: str, output: str) -> None:
        self.saw_failure = True
        self.driver.fail(key, name, output)


class Bystander:
    """Follows the tests when pytest runs them by itself, perhaps in other processes."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        reseed_hypothesis()
        self.driver.begin(nodeid)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.driver.end(nodeid)
