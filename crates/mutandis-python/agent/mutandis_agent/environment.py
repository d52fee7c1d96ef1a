"""A virtual environment that is the project's own, except that it imports the project from a copy.

An editable install points at the user's files. Tests start Python through ``sys.executable``, often
with no environment variables, so the interpreter itself must prefer the copy.
"""

from __future__ import annotations

import importlib.util
import os
import site
import sys
import sysconfig
from pathlib import Path

OLDEST = (3, 9)


def create(folder: str, origin: str, copy: str, *entries: str) -> None:
    """``entries`` are the project's top-level packages and modules, relative to its root."""
    if sys.version_info < OLDEST:
        sys.exit(
            f"error: {sys.executable} is Python {sys.version.split()[0]}, and Mutandis needs 3.9 or later"
        )
    compile_the_agent()
    home, prefix = Path(folder), Path(sys.prefix)
    packages = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": folder, "platbase": folder}))
    packages.mkdir(parents=True)
    base = Path(sys.executable).resolve()
    (home / "pyvenv.cfg").write_text(
        f"home = {base.parent}\ninclude-system-site-packages = false\n", encoding="utf-8"
    )
    link_programs(home / "bin", base)
    for shared in ("share", "etc"):
        (home / shared).symlink_to(prefix / shared)

    first, last = import_roots(Path(origin), Path(copy), [Path(entry) for entry in entries])
    own = [path for path in [*site.getsitepackages(), site.USER_SITE] if path in sys.path]
    line = (
        f"import site, sys; sys.path += {first!a}; [*map(site.addsitedir, {own!a})]; sys.path += {last!a}\n"
    )
    # `outside.py` makes this log when a test that it watches starts the interpreter.
    log, child = "f'{sys.prefix}/child-of-{os.getppid()}'", str(Path(__file__).parents[1] / "child.py")
    run = f"exec(open({child!a}, 'rb').read() + b'report_to(log)', {{'log': {log}}})"
    line += f"import os, sys; os.path.exists({log}) and {run}\n"
    (packages / "mutandis.pth").write_text(line, encoding="ascii")
    # These go on PYTHONPATH, which comes before the standard library.
    standard = {path.stem for path in Path(sysconfig.get_path("stdlib")).iterdir()}
    harmless = [root for root in first if standard.isdisjoint(path.stem for path in Path(root).glob("[!_]*"))]
    (home / "roots").write_text(os.pathsep.join(harmless), encoding="utf-8")


def compile_the_agent() -> None:
    """The other commands run in a sandbox, where the bytecode that they write does not outlast the run."""
    for source in map(str, Path(__file__).parent.glob("*.py")):
        if not os.path.exists(importlib.util.cache_from_source(source)):
            import py_compile

            py_compile.compile(source)


def link_programs(programs: Path, interpreter: Path) -> None:
    programs.mkdir()
    for name in ("python", "python3", "python{}.{}".format(*sys.version_info)):
        (programs / name).symlink_to(interpreter)
    if sys.prefix == sys.base_prefix:
        return
    for script in Path(sys.executable).parent.iterdir():
        if script.is_file() and not (programs / script.name).exists():
            with script.open("rb") as file:
                start = file.read(1024)
            if start.startswith(b"#!") and os.fsencode(sys.prefix) in start:
                (programs / script.name).write_text(
                    f'#!/bin/sh\nexec "${{0%/*}}/python" "${{0%/*}}/.{script.name}" "$@"\n', encoding="utf-8"
                )
                (programs / script.name).chmod(0o755)
                (programs / f".{script.name}").symlink_to(script)
            else:
                (programs / script.name).symlink_to(script)


def import_roots(origin: Path, copy: Path, entries: list[Path]) -> tuple[list[str], list[str]]:
    """The copy's folders that go before the installed packages, and those that go after them."""

    def is_installed(entry: Path) -> bool:
        spec = (
            importlib.util.find_spec(entry.stem)
            if entry.stem.isidentifier() and entry.stem != "__main__"
            else None
        )
        return (
            spec is not None
            and spec.origin is not None
            and Path(spec.origin).resolve().is_relative_to(origin / entry)
        )

    on_path = [Path(path).resolve() for path in sys.path[1:]]
    first = [
        path.relative_to(origin)
        for path in on_path
        if path.is_relative_to(origin) and not path.is_relative_to(Path(sys.prefix).resolve())
    ]
    first += [entry.parent for entry in entries if is_installed(entry)]
    first += [
        Path(name)
        for name in ("src", "lib")
        if (copy / name).is_dir() and not (copy / name / "__init__.py").exists()
    ]
    first += [entry.parent for entry in entries if (copy / entry).is_dir() and entry.parent == Path()]
    last = [entry.parent for entry in entries if entry.parent not in first]
    return [str(copy / path) for path in dict.fromkeys(first)], [
        str(copy / path) for path in dict.fromkeys(last)
    ]
