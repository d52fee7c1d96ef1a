"""The settings that pytest finds in the user's own folder. No plugin and no code of the project is loaded."""

from __future__ import annotations

import glob
from pathlib import Path
from typing import Any, NoReturn

import pytest

from .wire import Wire


def describe(wire: Wire) -> None:
    class Interceptor:
        @pytest.hookimpl(tryfirst=True)
        def pytest_cmdline_parse(self, pluginmanager: Any) -> None:
            def stop(*_: object, **__: object) -> NoReturn:
                send(wire, pluginmanager.get_plugin("pytestconfig"))
                raise SystemExit

            # pytest calls this once it has read its settings, to load the first plugins.
            pluginmanager.consider_preparse = stop

    pytest.main([], [Interceptor()])


def send(wire: Wire, config: Any) -> None:
    cut = config.known_args_namespace.confcutdir
    for folder in (config.rootpath, config.inipath and config.inipath.parent, cut and Path(cut).resolve()):
        if folder:
            wire.send("folder", folder)
    for pattern in config.getini("python_files"):
        wire.send("pattern", pattern)
    # pytest heeds these only when it is started in its root.
    for paths in config.getini("testpaths") if config.rootpath == Path.cwd() else ():
        for path in glob.iglob(str(paths), recursive=True):
            wire.send("path", Path(path))
