"""Collecting only the tests that a trial wants, and knowing them again under other names."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .events import Driver
from .pytest_direct import KNOWN_VERSIONS


def family_of(key: str) -> str:
    """What the cases of one test function have in common."""
    return key.partition("[")[0]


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

    def keys_of(self, items: list[Any]) -> dict[str, Any]:
        """A case that has a new name takes the key of the one that was in its place in the trace."""
        by_key: dict[str, Any] = {}
        for item in items:
            key = item.nodeid
            while key in by_key:
                key += "'"
            by_key[key] = item
        known = self.driver.remembered
        if not known or by_key.keys() <= known.keys():
            return by_key
        usual: dict[str, dict[int, str]] = defaultdict(dict)
        for key, notes in known.items():
            if key not in by_key:
                usual[family_of(key)][notes[1]] = key
        return {
            key if key in known else usual[family_of(key)].pop(self.places.get(item, -1), key): item
            for key, item in by_key.items()
        }
