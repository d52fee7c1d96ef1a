#!/usr/bin/env python3
"""Times Mutandis against its reference engine and PIT on a Kotlin project. See README.md."""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

PIT = "org.pitest:pitest-maven:1.30.2:mutationCoverage"
# The operators whose changes PIT's default mutators also make.
MATCHING = (
    "arithmetic,assignment,relational,unary-removal,unary-replacement,call-removal,condition,return-value"
)


@dataclass
class Result:
    name: str
    mutants: int
    tested: int
    seconds: float

    def row(self) -> str:
        cells = [
            self.name,
            self.mutants,
            self.tested,
            round(self.seconds),
            f"{self.tested / self.seconds:.2f}",
        ]
        return f"| {' | '.join(map(str, cells))} |"


def timed(command: list[str], folder: Path, allowed: tuple[int, ...] = (0,)) -> tuple[float, str]:
    started = time.monotonic()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in allowed:
        raise SystemExit(
            f"{' '.join(command)} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
        )
    return time.monotonic() - started, done.stdout


def mutandis(name: str, command: list[str], project: Path) -> Result:
    seconds, output = timed([*command, "--format", "json"], project, allowed=(0, 1))
    report = json.loads(output)
    if report["run"]["engine"] != "fast":
        raise SystemExit(f"the fast engine did not run: {report['run']['fallback']}")
    summary = report["summary"]
    tested = summary["caught"] + summary["timeout"] + summary["missed"]
    return Result(name, tested + summary["uncovered"] + summary["unviable"], tested, seconds)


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
    executable = str(Path(shutil.which(options.mutandis) or options.mutandis).resolve())
    workers = ["--workers", options.workers]

    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, options.project.resolve().name)
        shutil.copytree(options.project, project, symlinks=True)
        results = [mutandis("Mutandis, default operators", [executable, "run", *workers], project)]
        results.append(reference([executable, "run", *workers], project, results[0], options.sample))
        if options.pit:
            results.append(
                mutandis(
                    "Mutandis, matching operators",
                    [executable, "run", "--operators", MATCHING, *workers],
                    project,
                )
            )
            results.append(pit(project, options.pit, options.workers))
    print("| Run | Mutants | Tested | Wall seconds | Tested per second |\n|---|--:|--:|--:|--:|")
    print("\n".join(result.row() for result in results))


if __name__ == "__main__":
    main()
