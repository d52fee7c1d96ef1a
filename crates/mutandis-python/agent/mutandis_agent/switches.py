"""The settings of the process that no module's globals show."""

from __future__ import annotations

import _locale
import _signal  # type: ignore[import-not-found]
import codecs
import gc
import os
import random
import sys
from abc import get_cache_token
from contextlib import suppress
from contextvars import copy_context
from functools import wraps
from typing import Any

from .unpatched import real

SIGNALS = sorted(_signal.valid_signals())
#: Functions that give a setting when they are called with no arguments, by their modules.
GETTERS = {
    "_csv": ["field_size_limit"],
    "_socket": ["getdefaulttimeout"],
    "_tracemalloc": ["is_tracing"],
    "gc": ["get_debug", "get_threshold", "isenabled"],
    "sys": [
        "get_asyncgen_hooks",
        "get_int_max_str_digits",
        "getprofile",
        "getrecursionlimit",
        "getswitchinterval",
        "gettrace",
    ],
}
#: The generator behind the functions of ``random``.
GENERATOR: Any = vars(random)["_inst"]


class Switches:
    """It must be made before the project is imported, which may already seed the generator."""

    def __init__(self) -> None:
        #: The heap watches these two like any other namespaces.
        self.settings: dict[str, object] = {}
        self.context: dict[object, object] = {}
        self.getters: dict[str, Any] = {}
        self.codecs = 0
        #: Until the generator is seeded, its state is as good as any other.
        self.is_seeded = False
        self.before_seeding: object = None
        for name in ("seed", "setstate"):
            self.spy_on(random, name, self.on_seed)
        for name in ("register", "unregister", "register_error"):
            self.spy_on(codecs, name, self.on_codec)
        #: No audit event tells of a named pipe or a device.
        self.has_made_a_special_file = False
        for name in ("mkfifo", "mknod"):
            self.spy_on(os, name, lambda: setattr(self, "has_made_a_special_file", True))

    def spy_on(self, module: Any, name: str, tell: Any) -> None:
        if usual := getattr(module, name, None):

            @wraps(usual)
            def spy(*arguments: Any, **named: Any) -> Any:
                tell()
                return usual(*arguments, **named)

            setattr(module, name, spy)

    def on_seed(self) -> None:
        self.before_seeding = self.before_seeding or GENERATOR.getstate()

    def on_codec(self) -> None:
        self.codecs += 1

    def find_getters(self) -> None:
        """Call this again when modules have been imported."""
        for module, names in GETTERS.items():
            for name in names:
                if getter := getattr(sys.modules.get(module), name, None):
                    self.getters.setdefault(name, getter)

    def read(self) -> None:
        # pytest-randomly seeds the generator anew for each test.
        if self.before_seeding is not None and "pytest_randomly" not in sys.modules:
            self.is_seeded |= GENERATOR.getstate() != self.before_seeding
        self.before_seeding = None
        mask = real.umask(0o077)
        real.umask(mask)
        now = {name: getter() for name, getter in self.getters.items()}
        now.update(
            codecs=self.codecs,
            folder=working_folder(),
            handlers=tuple(map(_signal.getsignal, SIGNALS)),
            blocked=tuple(sorted(_signal.pthread_sigmask(_signal.SIG_BLOCK, ()))),
            timers=tuple(_signal.getitimer(timer)[0] > 0 for timer in range(3)),
            locale=_locale.setlocale(_locale.LC_ALL),
            mask=mask,
            random=hash(GENERATOR.getstate()[1]) if self.is_seeded else None,
            virtual_subclasses=get_cache_token(),
        )
        self.settings.update(
            (name, value) for name, value in now.items() if self.settings.get(name, gc) != value
        )
        context = dict(copy_context())
        if context or self.context:
            self.context.clear()
            self.context.update(sorted(context.items(), key=lambda item: item[0].name))


def working_folder() -> str:
    with suppress(OSError):
        return str(real.getcwd())
    return ""
