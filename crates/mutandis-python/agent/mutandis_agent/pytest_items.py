"""Running pytest's collected tests any number of times, and following the fixtures that they share."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from shutil import rmtree
from typing import Any

import pytest

from . import pytest_savings as savings
from .events import Driver, Runner
from .notes import namespaces
from .origins import FRAMEWORK
from .pytest_direct import DirectCalls, Unclear, package_of
from .pytest_keys import Keys
from .pytest_route import Route
from .seeds import is_property_test, reseed_hypothesis

#: The hooks that pytest calls after the last test.
EPILOGUE = ["pytest_sessionfinish", "pytest_terminal_summary", "pytest_unconfigure", "pytest_runtestloop"]
TEMPORARY = ("tmp_path", "tmp_path_factory", "tmpdir_factory")
#: What the trace remembers of a test, after its case and its location.
SKIPS, IS_DIRECT = "skips", "direct"


class Items(Runner):
    def __init__(self, driver: Driver, session: Any, route: Route) -> None:
        super().__init__()
        self.driver = driver
        self.session = session
        self.remembered = driver.remembered
        self.keys = Keys(session.items, route.places, self.remembered)
        self.by_key = self.keys.items
        for key, item in self.by_key.items():
            if driver.lists_functions:
                driver.collected(getattr(item, "function", None))
            if key in self.remembered:
                # pytest would search the test's source for it.
                vars(item)["location"] = self.remembered[key][2]
        self.unsure = {key for key, item in self.by_key.items() if item in self.keys.unsure}
        self.successors = dict(zip(self.by_key, [*session.items[1:], None]))
        self.last = next(reversed(self.by_key), "")
        self.current = ""
        self.has_skipped = False
        #: The test after the last one that ran in place, and the one whose fixtures are to be kept.
        self.upcoming = self.kept_for = None
        self.folders: list[str] = []
        #: The value of a fixture that every doctest uses. It is shared state only once something is in it.
        self.doctest_names: dict[str, object] = {}
        self.direct = DirectCalls(session.config)
        hooks = [getattr(session.config.hook, name).get_hookimpls() for name in EPILOGUE]
        self.has_an_epilogue = any(
            package_of(hook.function) not in FRAMEWORK for some in hooks for hook in some
        )

    def follow_fixtures(self) -> None:
        plugins = self.session.config.pluginmanager
        if not plugins.has_plugin("mutandis-fixtures"):
            plugins.register(Fixtures(self), "mutandis-fixtures")

    def run(self, keys: Sequence[str]) -> None:
        if self.driver.traces:
            self.follow_fixtures()
        for key, following in zip(keys, [*keys[1:], ""]):
            self.run_test(key, self.by_key.get(following))

    def run_in_place(self, keys: Sequence[str]) -> None:
        # The engine removes pytest's temporary folder when it puts the files back.
        factory = getattr(self.session.config, "_tmp_path_factory", None)
        if getattr(factory, "_basetemp", None) and not os.path.isdir(factory._basetemp):  # type: ignore[union-attr]
            vars(factory)["_basetemp"] = None
        for key in keys:
            if self.is_stopped:
                break
            if not self.tear_down_for(self.by_key[key]):
                self.driver.doubt(key)
            self.upcoming = self.successors[key]
            self.run_test(key, self.upcoming)

    def keep_fixtures(self) -> None:
        self.follow_fixtures()
        self.kept_for, self.folders = self.upcoming, []

    def tidy_up(self) -> bool:
        is_tidy = self.tear_down_for(self.kept_for)
        while self.folders:
            with self.driver.unwatched():
                rmtree(self.folders.pop(), ignore_errors=True)
        self.session.testsfailed, self.session.shouldfail, self.upcoming = 0, False, self.kept_for
        self.direct.forget_output()
        return is_tidy

    def tear_down_for(self, item: Any) -> bool:
        try:
            self.session._setupstate.teardown_exact(item)
        except BaseException:
            return False
        return True

    def run_test(self, key: str, following: Any) -> None:
        item, driver, known = self.by_key[key], self.driver, self.remembered.get(key)
        self.current, self.has_skipped = key, False
        restore = remember(item)
        reseed_hypothesis()
        driver.begin(key)
        if key in self.unsure:
            driver.doubt(key)
        if is_property_test(getattr(item, "obj", None)):
            driver.lose_sight(key)
        if driver.traces and known and SKIPS not in known and self.direct.serves(item):
            self.try_directly(key, following, restore)
        elif driver.may_skip_hooks and known and IS_DIRECT in known and self.direct.serves(item):
            failure = self.direct.run(item, following)
            if isinstance(failure, Unclear):
                driver.doubt(key)
            elif failure is not None:
                driver.fail(key, key, savings.summary_of(failure))
        else:
            self.run_with_hooks(item, following)
        if driver.traces and not known:
            self.remembered[key] = (
                *self.keys.cases[item],
                tuple(item.location),
                *[SKIPS] * self.has_skipped,
            )
        elif self.has_skipped != bool(known and SKIPS in known):
            driver.doubt(key)
        restore()
        # It still holds the values of the test's fixtures, and with them any files that they have open.
        del restore
        if self.doctest_names:
            self.fixtures["doctest_namespace"] = self.doctest_names
        driver.end(key)

    def try_directly(self, key: str, following: Any, restore: Callable[[], None]) -> None:
        """The second pass of the trace shows whether the test passes without the hooks too."""
        item = self.by_key[key]
        if (failure := self.direct.run(item, following)) is None:
            self.remembered[key] += (IS_DIRECT,)
            return
        restore()
        # A flaky test that passed with the hooks next would only seem to need them.
        if not isinstance(failure, Unclear) and self.direct.run(item, following) is None:
            self.driver.fail(key, key, savings.summary_of(failure))
        else:
            restore()
            self.run_with_hooks(item, following)

    def forget_doctest_names(self) -> None:
        self.doctest_names = {}
        self.fixtures.pop("doctest_namespace", None)

    def run_with_hooks(self, item: Any, following: Any) -> None:
        if not self.driver.explains or (self.driver.traces and self.current in self.remembered):
            savings.summarise_failures(item)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)

    def namespaces(self) -> Iterator[tuple[dict[Any, Any], Collection[object]]]:
        config = self.session.config
        yield vars(config), ("_cleanup", "_inicache")
        yield vars(config.option), ()
        yield vars(self.session), ("testsfailed", "shouldfail", "_shouldfail", "fspath")
        stash_keys = {
            value
            for module, names in namespaces()
            if module.partition(".")[0] in FRAMEWORK
            for value in names.values()
            if type(value) is pytest.StashKey
        }
        yield config.stash._storage, stash_keys
        for node in self.collectors():
            yield node.stash._storage, stash_keys
            yield vars(node), {*vars(node), "_obj", "fspath"}

    def collectors(self) -> list[Any]:
        parents = dict.fromkeys(item.parent for item in self.session.items)
        return list(dict.fromkeys(node for parent in parents for node in parent.listchain()))

    def streams(self) -> Iterator[object]:
        captures = getattr(self.direct.capture, "_global_capturing", None)
        for name in ("in_", "out", "err"):
            yield getattr(getattr(getattr(captures, name, None), "tmpfile", None), "buffer", None)

    def values(self) -> Iterator[object]:
        yield from self.session.config.pluginmanager.get_plugins()
        # A module that is imported by its path need not be in ``sys.modules``.
        yield from (vars(node).get("_obj") for node in self.collectors())
        for item in self.session.items:
            yield from getattr(getattr(item, "callspec", None), "params", {}).values()


class Fixtures:
    def __init__(self, items: Items) -> None:
        self.items = items
        self.driver = items.driver

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, None]:
        def users() -> list[str]:
            return [
                key
                for key, item in self.items.by_key.items()
                if fixturedef.argname in getattr(item, "fixturenames", ())
                and request.node in item.listchain()
            ]

        if fixturedef.argname in TEMPORARY and package_of(fixturedef.func) == "_pytest":
            with self.driver.unwatched():
                outcome = yield
            if fixturedef.argname == "tmp_path" and outcome.excinfo is None:
                self.items.folders.append(str(outcome.get_result()))
                self.driver.make_private(self.items.folders[-1])
        elif fixturedef.argname == "doctest_namespace" and package_of(fixturedef.func) == "_pytest":
            self.items.doctest_names = (yield).get_result()
            request.addfinalizer(self.items.forget_doctest_names)
        elif fixturedef.scope != "function" and may_hold_state(fixturedef, request):
            self.driver.open_fixture()
            outcome = yield
            value = outcome.get_result() if outcome.excinfo is None else None
            self.items.fixtures[name_of(fixturedef)] = [getattr(request, "param_index", 0), value]
            self.driver.close_fixture(users)
        else:
            yield

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        if fixturedef.scope != "function":
            self.items.fixtures.pop(name_of(fixturedef), None)


def name_of(fixturedef: Any) -> str:
    return f"{fixturedef.baseid} {fixturedef.argname} {package_of(fixturedef.func)}"


def may_hold_state(fixturedef: Any, request: Any) -> bool:
    """pytest gives each of unittest's classes a fixture, even if the class sets nothing up."""
    if fixturedef.argname.startswith("_unittest_"):
        methods = (getattr(request.cls, name, None) for name in ("setUpClass", "tearDownClass"))
        return any(package_of(method) != "unittest" for method in methods)
    is_stateless = fixturedef.argname in ("pytestconfig", "event_loop_policy", "record_testsuite_property")
    return not (is_stateless and package_of(fixturedef.func) in FRAMEWORK)


def remember(item: Any) -> Callable[[], None]:
    """Gives a function that restores the item. A run changes both it and its class's instance."""
    if getattr(item, "_request", None) is False:
        item._initrequest()
    instance = getattr(vars(item).get("_obj"), "__self__", None)
    holders = [
        vars(item),
        item.stash._storage,
        getattr(instance, "__dict__", {}) if not isinstance(instance, type) else {},
        getattr(getattr(item, "dtest", None), "globs", {}),
    ]
    kept, markers = [names.copy() for names in holders], item.own_markers[:]

    def restore() -> None:
        for names, before in zip(holders, kept):
            names.clear()
            names.update(before)
        item.own_markers[:], item.user_properties[:], item._report_sections[:] = markers, [], []
        if hasattr(item, "_request"):
            item._initrequest()

    return restore
