"""What the trace leaves for the servers: how long the tests take, and what they load on the way."""

from __future__ import annotations

import importlib
import marshal
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .events import NOTHING, UNKNOWN, Driver, family_of
from .origins import is_module, is_standard, names_of
from .unpatched import real
from .uses import Use, Uses


def namespaces() -> Iterator[tuple[str, dict[str, Any]]]:
    """Each loaded module's name and globals. A lazy one would load if it were asked for an attribute."""
    # Listing the items may start the collector, and a finalizer may then remove a module.
    for name, module in sys.modules.copy().items():
        if is_module(module):
            yield name, names_of(module)


def write(
    path: str, times: dict[str, tuple[float, float]], left: dict[str, str], uses: Uses, driver: Driver
) -> None:
    """``times`` has each test's own seconds, and those of any setting up that it may need."""
    modules = [
        name
        for name, names in namespaces()
        if is_standard(names.get("__file__")) or name in sys.builtin_module_names
        if not name.startswith(("test", "__", "this", "antigravity"))
    ]
    cached = vars(re).get("_cache", ())
    patterns = [(pattern, int(flags)) for kind, pattern, flags in cached if kind in (str, bytes)]
    with real.open(path, "wb") as notes:
        marshal.dump((times, left, driver.remembered, driver.plugins_fixtures, modules, patterns), notes)
        marshal.dump((uses.test_files, uses.written, uses.has_seen_a_program), notes)


class Notes:
    def __init__(self, path: str, untraced_seconds: float) -> None:
        with open(path, "rb") as notes:
            times, left, self.remembered, self.plugins_fixtures, self.modules, self.patterns = marshal.load(
                notes
            )
            self.test_files, self.uses, self.starts_programs = marshal.load(notes)
        #: By test. The empty key has the time until the first test.
        self.own_seconds: dict[str, float] = {key: own for key, (own, _) in times.items()}
        self.seconds: dict[str, float] = {key: own + more for key, (own, more) in times.items()}
        self.left: dict[str, str] = left
        #: The test that follows each in the suite, where neither of the two leaves anything.
        self.followers = {
            key: other for key, other in zip(left, list(left)[1:]) if left[key] == left[other] == NOTHING
        }
        #: The tests that leave what cannot be compared.
        self.spoilers = {key for key in left if left[key] == UNKNOWN}
        #: A test that has no time of its own is given this one.
        self.longest = max(untraced_seconds, *self.seconds.values())

    def has_seen(self, use: Use) -> bool:
        """Whether the trace has seen this use of a test file, by the same test or outside all tests."""
        return use in self.uses or ("", *use[1:]) in self.uses

    def has_a_leaver_among(self, family: str) -> bool:
        """Whether any test leaves something, from a function's first case to its last."""
        places = [place for place, key in enumerate(self.left) if family_of(key) == family]
        return not places or any(list(self.left.values())[places[0] : places[-1]])

    def warm_up(self) -> None:
        """Does once what every fork would do again, unless that gives a warning that a test could see.

        Of modules it loads only the standard library's. Others may read settings that the project
        makes before it imports them.
        """
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            for name in self.modules:
                with suppress(Exception):
                    importlib.import_module(name)
            for pattern, flags in self.patterns:
                with suppress(Exception):
                    re.compile(pattern, flags)
