"""Work of pytest's that a trial can do without."""

from __future__ import annotations

import traceback
from types import FunctionType, ModuleType
from typing import Any, Callable
from unittest import SkipTest

import pytest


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


def skip_plugins_without_fixtures(known: dict[str, bool], learns: bool) -> Callable[[], None]:
    """Searching pytest's own plugins for fixtures takes longer than the rest of its start.

    ``known`` says which of them have had none. It returns what undoes this.
    """
    from _pytest.fixtures import FixtureManager

    owner: Any = FixtureManager
    usual = owner.parsefactories

    def parsefactories(manager: Any, *arguments: Any, **named: Any) -> None:
        holder = arguments[0] if arguments else named.get("holder")
        name = holder.__name__ if type(holder) is ModuleType else type(holder).__module__
        name += "" if type(holder) is ModuleType else f".{type(holder).__qualname__}"
        if learns and name.startswith("_pytest.") and not isinstance(holder, pytest.Collector):
            namespaces = [getattr(holder, "__dict__", {}), *map(vars, type(holder).__mro__)]
            known[name] = not any(is_a_fixture(value) for names in namespaces for value in names.values())
        if learns or not known.get(name):
            usual(manager, *arguments, **named)

    owner.parsefactories = parsefactories
    return lambda: setattr(owner, "parsefactories", usual)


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
