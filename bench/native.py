#!/usr/bin/env python3
"""Times Mutandis against its reference engine on a CMake project, and weaving's cost. See README.md."""

import argparse
import json
import os
import random
import shutil
import tempfile
from pathlib import Path

from measuring import Result, executable, mutandis, table, timed


def costs(project: Path, flags: list[str], wrapper: list[str], jobs: str) -> tuple[float, float]:
    """The seconds for a build, and for the quickest of three runs of its suite, which must pass."""
    with tempfile.TemporaryDirectory() as build:
        timed(["cmake", "-B", build, "-G", "Ninja", *flags], project)
        seconds, _ = timed([*wrapper, "ninja", "-j", jobs, "-C", build], project)
        return seconds, min(timed(["ctest"], Path(build))[0] for _ in range(3))


def reference(program: str, workers: str, project: Path, fast: Result, sample: int) -> Result:
    """Scales the time for a seeded sample, less the start-up, up to all of a fast run's mutants."""
    saved = project / "mutandis-out" / "report.json"
    report = json.loads(saved.read_text(encoding="utf-8"))
    tried = [mutant for mutant in report["mutants"] if mutant["verdict"] != "ignored"]
    caught = [mutant for mutant in tried if mutant["verdict"] == "caught"]

    def audit(mutants: list[object]) -> float:
        saved.write_text(json.dumps({**report, "mutants": mutants}), encoding="utf-8")
        return timed([program, "audit", "--workers", workers, "--sample", str(len(mutants))], project, (0, 1))[0]

    start_up = audit(caught[: int(workers)])
    pace = (audit(random.Random(1).sample(tried, sample)) - start_up) / (sample - int(workers))
    seconds = start_up + pace * (len(tried) - int(workers))
    return Result(f"Reference engine, scaled from {sample}", fast.mutants, fast.tested, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options, such as -DX=1, go to CMake.")
    parser.add_argument("project", type=Path)
    parser.add_argument("--mutandis", default="mutandis", help="the executable, with mut-gen beside it")
    parser.add_argument("--workers", default="2")
    parser.add_argument("--sample", type=int, default=30, help="mutants for the reference engine; 0 times no run")
    options, flags = parser.parse_known_args()
    program = executable(options.mutandis)

    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, options.project.resolve().name)
        shutil.copytree(options.project, project, symlinks=True)
        plain = costs(project, flags, [], options.workers)
        woven = costs(project, flags, [os.fspath(Path(program).with_name("mut-gen"))], options.workers)
        for step, before, after in zip(["Build", "Suite"], plain, woven):
            print(f"{step}: {before:.2f} s plain, {after:.2f} s woven, {after / before:.1f} times", flush=True)
        if options.sample:
            run = [program, "run", "--workers", options.workers]
            if flags:
                configure = f"test -d out || cmake -B out -G Ninja {' '.join(flags)}"
                run += ["--build-command", f"({configure}) && ninja -C out"]
            fast = mutandis("Mutandis, default operators", run, project)
            print(table([fast, reference(program, options.workers, project, fast, options.sample)]))


if __name__ == "__main__":
    main()
