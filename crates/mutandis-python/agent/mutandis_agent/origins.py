"""Whose module each one is. That decides whether its state counts as shared between tests."""

from __future__ import annotations

import os
import sys
import sysconfig
from enum import Enum
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any

LIBRARY = sysconfig.get_path("stdlib")
#: What these packages keep about the tests that have run cannot change the result of another test.
FRAMEWORK = {
    "__main__",
    "__mp_main__",
    "_hypothesis_ftz_detector",
    "_hypothesis_globals",
    "_hypothesis_pytestplugin",
    "_pytest",
    "coverage",
    "execnet",
    "hypothesis",
    "iniconfig",
    "mutandis_agent",
    "pluggy",
    "py",
    "pytest_asyncio",
    "pytest_cov",
    "pytest_mock",
    "pytest_randomly",
    "pytest_timeout",
    "xdist",
}
#: Compiled modules that keep nothing between calls.
STATELESS = {"markupsafe._speedups", "tornado.speedups"}


class Origin(Enum):
    #: Its sources and its tests.
    PROJECT = 1
    #: An installed package, or code that belongs to no module.
    PACKAGE = 2
    STANDARD = 3
    FRAMEWORK = 4


def names_of(module: object) -> dict[str, Any]:
    """A module's globals. A lazy module would load if it were asked for an attribute."""
    names: dict[str, Any] = object.__getattribute__(module, "__dict__")
    return names


def is_module(value: object) -> bool:
    return issubclass(type(value), type(sys))


def is_standard(file: object) -> bool:
    return isinstance(file, str) and file.startswith(LIBRARY) and "-packages" not in file[len(LIBRARY) :]


def may_be_free(package: str) -> bool:
    """Whether a package that is not yet loaded may be the standard library's or the framework's."""
    standard = getattr(sys, "stdlib_module_names", [package])
    return package in FRAMEWORK or package in standard or package.startswith("_")


def is_native(names: dict[str, Any]) -> bool:
    """Whether the module is compiled, and so may have state that nothing can see."""
    file = names.get("__file__")
    return (
        isinstance(file, str)
        and file.endswith(tuple(EXTENSION_SUFFIXES))
        and names.get("__name__") not in STATELESS
    )


class Origins:
    def __init__(self, root: str) -> None:
        self.root = root.rstrip(os.sep) + os.sep
        self.known: dict[str, Origin] = {}

    def of(self, name: object) -> Origin:
        """The origin of the loaded module with this name."""
        if not isinstance(name, str):
            return Origin.PACKAGE
        if name not in self.known:
            if not is_module(module := sys.modules.get(name)):
                return Origin.PACKAGE
            self.known[name] = self.find(name, names_of(module).get("__file__"))
        return self.known[name]

    def find(self, name: str, file: object) -> Origin:
        package = name.partition(".")[0]
        if isinstance(file, str) and file.startswith(self.root):
            return Origin.PROJECT
        if package in FRAMEWORK:
            return Origin.FRAMEWORK
        if file is None and package != name:
            return self.of(package)
        # The importer's own modules are frozen, and have no file in older versions.
        is_built_in = name in sys.builtin_module_names or name.startswith("_frozen_") or name == "zipimport"
        return Origin.STANDARD if is_built_in or is_standard(file) else Origin.PACKAGE
