#!/usr/bin/env python3
"""Times Mutandis against its reference engine and PIT on a Kotlin project. See README.md."""

import argparse
import shutil
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

from measuring import Result, executable, mutandis, table, timed

PIT = "org.pitest:pitest-maven:1.30.2:mutationCoverage"
# The operators whose changes PIT's default mutators also make.
MATCHING = (
    "arithmetic,assignment,relational,unary-removal,unary-replacement,call-removal,condition,return-value"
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


def pit(project: Path, packages: str, workers: str) -> Result:
    options = [
        f"-Dthreads={workers}",
        f"-DtargetClasses={packages}",
        f"-DtargetTests={packages}",
        "-DoutputFormats=XML",
    ]
    seconds, _ = timed(["mvn", "--batch-mode", "test-compile", PIT, *options], project)
    reports = project.rglob("pit-reports/mutations.xml")
    statuses = [mutant.get("status") for report in reports for mutant in ElementTree.parse(report).getroot()]
    return Result(
        "PIT, default mutators",
        len(statuses),
        sum(s not in ("NO_COVERAGE", "NON_VIABLE") for s in statuses),
        seconds,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--mutandis", default="mutandis", help="the executable")
    parser.add_argument("--workers", default="2")
    parser.add_argument("--sample", type=int, default=10, help="mutants to time the reference engine on")
    parser.add_argument(
        "--pit", metavar="PACKAGES", help="also run PIT through Maven, on classes such as 'com.example.*'"
    )
    options = parser.parse_args()
    run = [executable(options.mutandis), "run", "--workers", options.workers]

    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, options.project.resolve().name)
        shutil.copytree(options.project, project, symlinks=True)
        results = [mutandis("Mutandis, default operators", run, project)]
        results.append(reference(run, project, results[0], options.sample))
        if options.pit:
            results.append(
                mutandis(
                    "Mutandis, matching operators",
                    [*run, "--operators", MATCHING],
                    project,
                )
            )
            results.append(pit(project, options.pit, options.workers))
    print(table(results))


if __name__ == "__main__":
    main()
