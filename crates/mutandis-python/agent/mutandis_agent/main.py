"""The agent's commands. Each imports only what it needs, since every process pays for that."""

from __future__ import annotations

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec

from .events import Driver
from .wire import Wire


def main(command: str, arguments: list[str]) -> None:
    sys.argv[1:] = []
    if command == "environment":
        from . import environment

        environment.create(*arguments)
    elif command == "installed":
        from . import installed

        installed.describe(Wire.to_mutandis(), *arguments)
    elif command == "settings":
        # No module of the project may stand in for one that pytest imports.
        del sys.path[0]
        from . import settings

        settings.describe(Wire.to_mutandis())
    elif command == "definitions":
        from .definitions import Definitions

        run_tests(Definitions(Wire.to_mutandis()))
    elif command == "poodle":
        from . import poodle

        poodle.answer(Wire.to_mutandis(), *arguments)
    elif command == "check":
        from . import snippets

        snippets.check(Wire.to_mutandis())
    elif command == "plain":
        from .plain import Plain

        sys.exit(run_tests(Plain(*arguments)))
    elif command == "record":
        from .recorder import Recorder

        run_tests(Recorder(arguments[1], production_files(arguments[0])))
    elif command == "replay":
        sys.path.append(os.path.dirname(os.path.dirname(__file__)))
        from . import replayer

        replayer.serve(Wire.to_mutandis(), production_files(arguments[0]), arguments[1])
    elif command == "trace":
        from .tracer import Tracer

        run_tests(Tracer(Wire.to_mutandis(), *arguments))
    else:
        from .server import Server

        server = Server(Wire.to_mutandis(), *arguments)
        try:
            run_tests(server)
        except Exception as error:
            server.stumble(error)
            raise


def production_files(listing: str) -> dict[str, str]:
    with open(listing, encoding="utf-8") as names:
        return {os.path.abspath(name): name for name in names.read().split("\0")}


def run_tests(driver: Driver) -> int:
    """pytest runs unittest's tests too, so it is the runner wherever it is installed."""
    runner = "pytest" if importlib.util.find_spec("pytest") else "unittest"
    # multiprocessing runs the main module again in its children, unless that is a package's.
    sys.modules["__main__"].__spec__ = ModuleSpec(f"{runner}.__main__", None)
    if runner == "pytest":
        from . import with_pytest

        return with_pytest.run(driver)
    from . import with_unittest

    if with_unittest.needs_pytest(os.getcwd()):
        sys.exit(f"error: the tests need pytest, which {os.environ['MUTANDIS_PYTHON']} does not have")
    return with_unittest.run(driver)
