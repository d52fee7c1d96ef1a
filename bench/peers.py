#!/usr/bin/env python3
"""Prints the tables of docs/performance.md: Mutandis beside a peer, in each language."""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import kraken
import native
import pit
import python
from measuring import Result, executable, mutandis
from shares import KINDS

HEAD = (
    "| Project | Tested | Seconds | Rate | Peer | Its seconds | Its rate | Ratio | Peak MiB | Its MiB "
    "| Not in tests |\n|---|--:|--:|--:|---|--:|--:|--:|--:|--:|--:|"
)


@contextmanager
def copy_of(project: str) -> Iterator[Path]:
    # A build daemon may still write there as it ends.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, Path(project).resolve().name)
        yield shutil.copytree(project, copy, symlinks=True, ignore=shutil.ignore_patterns("mutandis-out"))


def pairs(options: argparse.Namespace) -> Iterator[tuple[str, Result, Result]]:
    program = executable(options.mutandis)
    run = [program, "run", "--workers", options.workers]
    for own in (own for own in python.PROJECTS if own.name in options.python):
        bench = python.Bench(options)
        yield own.name, bench.mutandis(own, bench.unpacked(own)), bench.mutmut(own, bench.unpacked(own))
    for path, packages in options.maven:
        with copy_of(path) as copy:
            yield copy.name, mutandis(copy.name, run, copy), pit.run(copy, packages, options.workers)
    for path, package in options.maven_package:
        with copy_of(path) as copy:
            ours = mutandis(copy.name, [*run, f"src/main/java/{package.replace('.', '/')}"], copy)
            yield copy.name, ours, pit.run(copy, f"{package}.*", options.workers, tests="*Test")
    for path in options.gradle:
        with copy_of(path) as copy:
            yield copy.name, mutandis(copy.name, run, copy), kraken.run(options.kraken, copy, 15)
    for path in options.native:
        with copy_of(path) as copy:
            ours = mutandis(copy.name, run, copy)
            yield copy.name, ours, native.reference(program, options.workers, copy, ours, 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps what comes from PyPI")
    parser.add_argument("--mutandis", default="mutandis", help="the executable")
    parser.add_argument("--kraken", default="mutant-kraken", help="its executable")
    parser.add_argument("--workers", default="2")
    parser.add_argument("--patience", type=float, metavar="SECONDS", help="stop mutmut after this long")
    parser.add_argument("--python", nargs="*", default=[], choices=[own.name for own in python.PROJECTS])
    parser.add_argument("--maven", nargs=2, action="append", default=[], metavar=("PATH", "PACKAGES"))
    parser.add_argument(
        "--maven-package",
        nargs=2,
        action="append",
        default=[],
        metavar=("PATH", "PACKAGE"),
        help="one package, against all tests",
    )
    parser.add_argument("--gradle", nargs="*", default=[], metavar="PATH", help="Kotlin projects")
    parser.add_argument("--native", nargs="*", default=[], metavar="PATH", help="C or C++ projects")
    options = parser.parse_args()

    print(HEAD, flush=True)
    profile = [f"| Project | {' | '.join(KINDS)} |", "|---|" + "--:|" * len(KINDS)]
    for name, ours, peer in pairs(options):
        profile.append(f"| {name} | {' | '.join(f'{share:.0%}' for share in ours.shares.values())} |")
        # Tests that only wait run beside the workers, and can add up to more than all of their time.
        outside = max(0, 1 - ours.test_seconds / int(options.workers) / ours.seconds)
        own = f"{name} | {ours.tested:,} | {ours.seconds:.0f} | {ours.rate:.1f}"
        tool = peer.name.removeprefix(name + ", ")
        theirs = f"{tool} | {peer.seconds:.0f} | {peer.rate:.2f} | {ours.rate / peer.rate:.1f}"
        print(f"| {own} | {theirs} | {ours.memory:,} | {peer.memory or ''} | {outside:.0%} |", flush=True)
    print("", *profile, sep="\n")


if __name__ == "__main__":
    main()
