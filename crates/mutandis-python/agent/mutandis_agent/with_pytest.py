"""Running the tests with pytest."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Generator, Sequence
from typing import Any

import pytest

from .events import Driver

#: For plugins that measure, spread or shuffle the tests, the options that keep them from it.
NEUTRALISERS = {"pytest_cov": ["--no-cov"], "xdist": ["-n0"], "pytest_randomly": ["--randomly-seed=0"]}
ENDS_WELL = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)


def run(driver: Driver) -> int:
    driver.before_imports()
    options = ["-q", "--color=no", "--maxfail=0", "-o", f"cache_dir={os.environ['TMPDIR']}/pytest-cache"]
    options += [
        option for plugin, own in NEUTRALISERS.items() if importlib.util.find_spec(plugin) for option in own
    ]
    plugin = Plugin(driver)
    status = pytest.main(options, [plugin])
    if status not in ENDS_WELL and not plugin.saw_failure:
        driver.fail("", "the start of pytest" if status == pytest.ExitCode.USAGE_ERROR else "pytest", "")
    driver.finish()
    return int(status)


def summary(failure: Any, *_: object, **__: object) -> str:
    """Rendering a traceback takes longer than most tests do."""
    return str(failure.exconly())


class Plugin:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.saw_failure = False
        self.wanted_names: set[str] | None = None
        self.keys: dict[pytest.Item, str] = {}
        self.current = ""

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        wanted = self.driver.before_collection()
        if wanted is not None:
            paths = [key.partition("[")[0].split("::") for key in wanted]
            session.config.args = [
                str(session.config.rootpath / file) for file in dict.fromkeys(path[0] for path in paths)
            ]
            self.wanted_names = {name for path in paths for name in path[1:]}

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[pytest.Item] | None:
        return [] if self.wanted_names is not None and name not in self.wanted_names else None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.fail("", f"the import of {report.nodeid}", report.longreprtext)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        items: dict[str, pytest.Item] = {}
        for item in session.items:
            key = item.nodeid
            while key in items:
                key += "'"
            items[key], self.keys[item] = item, key

        def run_items(keys: Sequence[str]) -> None:
            chosen = [items[key] for key in keys]
            for item, following in zip(chosen, [*chosen[1:], None]):
                if not self.driver.explains:
                    vars(item).update(repr_failure=summary, _repr_failure_py=summary)
                restore = remember_doctest(item)
                item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
                restore()

        return self.driver.after_collection(list(items), run_items) or None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, None, None]:
        self.current = self.keys.get(item, item.nodeid)
        self.driver.begin(self.current)
        yield
        self.driver.end(self.current)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, None, None]:
        def users() -> list[str]:
            return [
                key
                for item, key in self.keys.items()
                if fixturedef.argname in getattr(item, "fixturenames", ())
                and request.node in item.listchain()
            ]

        shared = fixturedef.scope != "function"
        if shared:
            self.driver.open_fixture()
        yield
        if shared:
            self.driver.close_fixture(users)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.fail(self.current, self.current, report.longreprtext)

    def fail(self, key: str, name: str, output: str) -> None:
        self.saw_failure = True
        self.driver.fail(key, name, output)


def remember_doctest(item: Any) -> Any:
    """A doctest clears its globals when it has run, and a traced one runs twice."""
    names = getattr(getattr(item, "dtest", None), "globs", {})
    kept = dict(names)
    return lambda: names.update(kept)
