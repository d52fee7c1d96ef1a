"""Work of pytest's that a trial can do without."""

from __future__ import annotations

import traceback
from types import FunctionType, ModuleType
from typing import Any, Callable
from unittest import SkipTest

import pytest

from .origins import FRAMEWORK


def summary(failure: Any, *_: object, **__: object) -> str:
    """Rendering a traceback takes longer than most tests do."""
    return str(failure.exconly())


def summary_of(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(type(error), error)).rstrip()


def summarise_failed_imports() -> Callable[[], None]:
    """Returns what undoes this, since a test may want the real thing."""
    owner: Any = pytest.ExceptionInfo
    usual = owner.getrepr

    def getrepr(failure: Any, *arguments: object, **named: object) -> object:
        # pytest takes apart what it gets for a module that skips itself.
        is_a_skip = failure.errisinstance((pytest.skip.Exception, SkipTest))
        return usual(failure, *arguments, **named) if is_a_skip else summary(failure)

    owner.getrepr = getrepr
    return lambda: setattr(owner, "getrepr", usual)


def summarise_failures(item: pytest.Item) -> None:
    vars(item).update(repr_failure=summary, _repr_failure_py=summary)


def shorten_the_search_for_fixtures(known: dict[str, list[str]], learns: bool) -> Callable[[], None]:
    """Searching pytest's own plugins for fixtures takes longer than the rest of its start.

    ``known`` has the names of those that the trace found in each. It returns what undoes this.
    """
    from _pytest import fixtures

    def names_to_search(holder: object) -> list[str]:
        kind = type(holder)
        plugin = vars(holder)["__name__"] if kind is ModuleType else f"{kind.__module__}.{kind.__qualname__}"
        if learns and plugin.partition(".")[0] in FRAMEWORK:
            namespaces = [getattr(holder, "__dict__", {}), *map(vars, kind.__mro__)]
            found = {name for names in namespaces for name, value in names.items() if is_a_fixture(value)}
            known[plugin] = sorted(found)
        return dir(holder) if learns or plugin not in known else known[plugin]

    vars(fixtures)["dir"] = names_to_search
    return lambda: delattr(fixtures, "dir")


def skip_unwanted_doctests(is_unwanted: Callable[[str], bool]) -> Callable[[], None]:
    """pytest parses every docstring of a module, even if a trial wants none. It returns what undoes this."""
    import doctest

    owner: Any = doctest.DocTestFinder
    usual = owner._get_test

    def get_test(finder: object, holder: object, name: str, *more: object) -> object:
        is_skipped = type(finder).__module__ == "_pytest.doctest" and is_unwanted(name)
        return None if is_skipped else usual(finder, holder, name, *more)

    owner._get_test = get_test
    return lambda: setattr(owner, "_get_test", usual)


def is_a_fixture(value: object) -> bool:
    """Before pytest 8.4, it is a function with a mark."""
    return type(value).__name__ == "FixtureFunctionDefinition" or (
        type(value) is FunctionType and "_pytestfixturefunction" in vars(value)
    )


class Mute:
    """Takes the place of a plugin for those who ask for it by name, but has none of its hooks."""

    def __init__(self, plugin: object) -> None:
        self.__plugin = plugin

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__plugin, name)


def mute_terminal(plugins: pytest.PytestPluginManager) -> None:
    if reporter := plugins.unregister(name="terminalreporter"):
        plugins.register(Mute(reporter), "terminalreporter")
