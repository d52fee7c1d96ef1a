#!/usr/bin/env python3
"""Times Mutandis against its reference engine on a CMake project, and weaving's cost."""

import argparse
import json
import random
import shutil
import tempfile
from pathlib import Path

from measuring import Result, executable, mutandis, table, timed

#: The seconds that the clock gives every suite, beyond twice its own time.
CLOCK = 4


def costs(project: Path, flags: list[str], wrapper: list[str], jobs: str) -> tuple[float, float]:
    """The seconds for a build, and for the quickest of three runs of its suite, which must pass."""
    with tempfile.TemporaryDirectory() as build:
        timed(["cmake", "-B", build, "-G", "Ninja", *flags], project)
        seconds, _ = timed([*wrapper, "ninja", "-j", jobs, "-C", build], project)
        return seconds, min(timed(["ctest"], Path(build))[0] for _ in range(3))


def reference(program: str, workers: str, project: Path, fast: Result, sample: int) -> Result:
    """Scales the time for a seeded sample up to all of a fast run's mutants.

    A sample would hold too few timeouts to count on, so each adds the least that the clock allows.
    """
    saved = project / "mutandis-out" / "report.json"
    report = json.loads(saved.read_text(encoding="utf-8"))
    ending = [mutant for mutant in report["mutants"] if mutant["verdict"] not in ("ignored", "timeout")]

    def audit(count: int) -> float:
        chosen = random.Random(1).sample(ending, count)
        saved.write_text(json.dumps({**report, "mutants": chosen}), encoding="utf-8")
        return timed([program, "audit", "--workers", workers, "--sample", str(count)], project, (0, 1))[0]

    first = int(workers)
    start_up = audit(first)
    pace = (audit(first + sample) - start_up) / sample
    seconds = start_up + pace * (fast.mutants - first) + report["summary"]["timeout"] * CLOCK / first
    return Result(f"Reference engine, scaled from {sample}", fast.mutants, fast.tested, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options, such as -DX=1, go to CMake.")
    parser.add_argument("project", type=Path)
    parser.add_argument("--mutandis", default="mutandis", help="the executable, with mut-gen beside it")
    parser.add_argument("--workers", default="2")
    parser.add_argument(
        "--sample", type=int, default=20, help="mutants for the reference engine; 0 times no run"
    )
    parser.add_argument("--audit", metavar="N", help="also audit this many of the run's verdicts")
    options, flags = parser.parse_known_args()
    program = executable(options.mutandis)

    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, options.project.resolve().name)
        shutil.copytree(options.project, project, symlinks=True)
        plain = costs(project, flags, [], options.workers)
        woven = costs(project, flags, [str(Path(program).with_name("mut-gen"))], options.workers)
        for step, before, after in zip(["Build", "Suite"], plain, woven):
            print(
                f"{step}: {before:.2f} s plain, {after:.2f} s woven, {after / before:.1f} times", flush=True
            )
        if options.sample:
            run = [program, "run", "--workers", options.workers]
            if flags:
                configure = f"test -d out || cmake -B out -G Ninja {' '.join(flags)}"
                run += ["--build-command", f"({configure}) && ninja -C out"]
            fast = mutandis("Mutandis, default operators", run, project)
            if options.audit:
                print(timed([program, "audit", "--sample", options.audit], project, (0, 1))[1], flush=True)
            print(table([fast, reference(program, options.workers, project, fast, options.sample)]))


if __name__ == "__main__":
    main()
