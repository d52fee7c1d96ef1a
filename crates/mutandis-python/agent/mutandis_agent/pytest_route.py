"""Collecting only the tests that a trial wants."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .events import Driver, family_of
from .pytest_direct import KNOWN_VERSIONS


class Route:
    """A plugin for pytest."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        #: The paths and names that lead to the wanted tests.
        self.steps: set[object] | None = None
        #: Each collected test's place among the cases of its function.
        self.places: dict[Any, int] = {}
        self.sizes: Counter[str] = Counter()

    def is_off_route(self, step: object, root: Path) -> bool:
        if self.steps is None and (wanted := self.driver.wanted()) is not None:
            self.steps = set()
            for file, *names in (family.split("::") for family in set(map(family_of, wanted))):
                self.steps.update([root / file, *(root / file).parents, *names])
        return self.steps is not None and step not in self.steps

    def shortcuts(self) -> list[object]:
        """More plugins, whose hooks older versions of pytest would refuse."""
        return [FileRoute(self)] if pytest.__version__.startswith(KNOWN_VERSIONS) else []

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if self.is_off_route(collector.path, collector.config.rootpath):
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> list[pytest.Item] | None:
        return [] if self.is_off_route(name, collector.config.rootpath) else None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_generate_tests(self, metafunc: Any) -> Generator[None, None, None]:
        yield
        if (wanted := self.driver.wanted()) is not None and pytest.__version__.startswith(KNOWN_VERSIONS):
            family = metafunc.definition.nodeid
            cases = {key for key in wanted if family_of(key) == family}
            calls = [call for call in metafunc._calls if f"{family}[{call.id}]" in cases]
            if len(calls) == len(cases) > 0:
                metafunc._calls = calls

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.places[item] = self.sizes[family_of(item.nodeid)]
        self.sizes[family_of(item.nodeid)] += 1


class FileRoute:
    """It spares pytest making a collector for each file that is off the route."""

    def __init__(self, route: Route) -> None:
        self.route = route

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path, config: pytest.Config) -> bool | None:
        is_off_route = self.route.is_off_route(collection_path, config.rootpath)
        return True if is_off_route and collection_path.is_file() else None
