"""Imitating, in a process that has loaded a module, what a mutant does as that module loads.

The module runs in a namespace of its own, with the mutant and without, and the values that differ are copied
to the loaded one. Whatever was made from the old values stays as it is. So this only finds the test that is
likely to fail, and a trial with a real import must prove it.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from types import FunctionType
from typing import Any

from .notes import namespaces
from .snippets import compile_snippet
from .unpatched import real

ADDRESS = re.compile(r"0x[0-9a-f]+")
IDENTITY = ("__name__", "__file__", "__package__", "__path__", "__spec__", "__loader__")
ABSENT = object()
#: What each module makes when it runs unmutated, by its path. One that cannot run twice makes nothing.
UNMUTATED: dict[str, dict[str, Any]] = {}


class Imitation(ExitStack):
    """Closing it puts all values back."""

    def __init__(self, root: str, path: str) -> None:
        super().__init__()
        self.path = path
        self.modules = [names for _, names in namespaces() if str(names.get("__file__")).startswith(root)]
        self.loaded = next((names for names in self.modules if names["__file__"] == path), {})
        self.has_changed = False

    def run(self, text: str | bytes) -> dict[str, Any]:
        names = {name: self.loaded[name] for name in IDENTITY if name in self.loaded}
        exec(compile_snippet(text, self.path), names)
        return names

    def load(self, text: str) -> None:
        if self.path not in UNMUTATED:
            UNMUTATED[self.path] = {}
            with suppress(Exception), real.open(self.path, "rb") as source:
                UNMUTATED[self.path] = self.run(source.read())
        self.mutated = self.run(text) if UNMUTATED[self.path] else {}

    def copy_values(self) -> None:
        usual = UNMUTATED[self.path]
        for name, new in self.mutated.items():
            if name in self.loaded and name in usual and not name.startswith("__"):
                with suppress(Exception):
                    self.copy(self.loaded[name], usual[name], new, self.set_global, name)

    def copy(self, old: Any, usual: Any, new: Any, assign: Callable[..., None], *place: object) -> None:
        """Other modules may have added to the ``old`` value, so only the ``usual`` one shows what the mutant
        changes.
        """
        if usual is new:
            return
        if isinstance(old, type) and isinstance(new, type):
            for name, value in vars(new).items():
                if name in vars(old) and name not in ("__dict__", "__weakref__", "_abc_impl"):
                    with suppress(Exception):
                        self.copy(vars(old)[name], vars(usual)[name], value, self.set_attribute, old, name)
        elif type(old) is type(new) is FunctionType and old.__code__.co_name == new.__code__.co_name:
            for name in ("__defaults__", "__kwdefaults__"):
                self.copy(
                    getattr(old, name),
                    getattr(usual, name),
                    getattr(new, name),
                    self.set_attribute,
                    old,
                    name,
                )
        elif differ(usual, new):
            self.has_changed = True
            if type(old) is type(new) and type(old) in (list, dict, set):
                self.callback(refill, old, old.copy())
                refill(old, new)
            else:
                assign(*place, old, new)

    def set_global(self, name: str, old: object, new: object) -> None:
        """Other modules may have imported the name."""
        for names in self.modules:
            if names.get(name, ABSENT) is old:
                self.callback(names.__setitem__, name, old)
                names[name] = new

    def set_attribute(self, owner: object, name: str, old: object, new: object) -> None:
        setattr(owner, name, new)
        self.callback(setattr, owner, name, old)


def differ(old: object, new: object) -> bool:
    """Objects that were made again are unequal, though they print alike."""
    if type(old) is type(new) and type(old) in (list, dict, set, tuple, str, int) and old == new:
        return False
    first, second = (ADDRESS.sub("", f"{value!r} {getattr(value, '__dict__', '')}") for value in (old, new))
    return first != second


def refill(container: Any, contents: Any) -> None:
    container.clear()
    (container.extend if type(container) is list else container.update)(contents)
