#!/usr/bin/env python3
"""Times Mutandis against its reference engine and PIT on a Java or Kotlin project."""

import argparse
import shutil
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path

import pit
from measuring import Result, executable, mutandis, table

# The operators whose changes PIT's default mutators also make.
MATCHING = ",".join(
    [
        "arithmetic,bitwise,assignment,relational,unary-removal,unary-replacement",
        "call-removal,condition,return-value",
    ]
)


def reference(command: list[str], project: Path, fast: Result, sample: int) -> Result:
    """Scales the reference engine's pace up to all of a fast run's mutants.

    The pace is taken between its verdicts, once every worker has given one. Start-up and any
    timeouts that the whole run would meet are left out, in the reference engine's favour.
    """
    warm_up = int(command[command.index("--workers") + 1])
    times = []
    with subprocess.Popen(
        [*command, "--engine", "reference", "--format", "jsonl"],
        cwd=project,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as run:
        for _ in islice(run.stdout or [], warm_up + sample):
            times.append(time.monotonic())
        run.terminate()
    if len(times) < warm_up + sample:
        raise SystemExit("the reference engine stopped early")
    pace = (times[-1] - times[warm_up - 1]) / sample
    return Result(f"Reference engine, scaled from {sample}", fast.mutants, fast.tested, pace * fast.mutants)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--mutandis", default="mutandis", help="the executable")
    parser.add_argument("--workers", default="2")
    parser.add_argument(
        "--sample", type=int, default=10, help="mutants to time the reference engine on, or 0"
    )
    parser.add_argument(
        "--pit", metavar="PACKAGES", help="also run PIT through Maven, on classes such as 'com.example.*'"
    )
    parser.add_argument("--compare", action="store_true", help="compare verdicts with PIT's, for Java")
    options = parser.parse_args()
    run = [executable(options.mutandis), "run", "--workers", options.workers]

    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, options.project.resolve().name)
        shutil.copytree(options.project, project, symlinks=True)
        results = [mutandis("Mutandis, default operators", run, project)]
        if options.sample:
            results.append(reference(run, project, results[0], options.sample))
        if options.pit:
            results.append(mutandis("Mutandis, matching operators", [*run, "--operators", MATCHING], project))
            results.append(pit.run(project, options.pit, options.workers))
        print(table(results), flush=True)
        if options.pit and options.compare:
            pit.compare(project, run[0])


if __name__ == "__main__":
    main()
