"""What the benchmarks share: timing a command, and a run of Mutandis."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from shares import shares


@dataclass
class Result:
    name: str
    mutants: int
    tested: int
    seconds: float
    #: The most that all of its processes held at once, in MiB.
    memory: int = 0
    #: For how long its workers ran tests, added up. Only Mutandis tells.
    test_seconds: float = 0
    #: The share of each kind of trial in that.
    shares: dict[str, float] = field(default_factory=dict)

    @property
    def rate(self) -> float:
        return self.tested / self.seconds

    def row(self) -> str:
        counts = f"{self.mutants:,} | {self.tested:,} | {self.seconds:,.0f} | {self.rate:.2f}"
        return f"| {self.name} | {counts} | {self.memory or ''} |"


def table(results: list[Result]) -> str:
    head = (
        "| Run | Mutants | Tested | Wall seconds | Tested per second | Peak MiB |\n|---|--:|--:|--:|--:|--:|"
    )
    return "\n".join([head, *(result.row() for result in results)])


def executable(name: str) -> str:
    return str(Path(shutil.which(name) or name).resolve())


class PeakMemory(threading.Thread):
    """Follows the resident memory of this process's descendants, while it is open."""

    def __init__(self) -> None:
        super().__init__()
        self.done = threading.Event()
        self.mebibytes = 0

    def __enter__(self) -> "PeakMemory":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.done.set()
        self.join()

    def run(self) -> None:
        while not self.done.wait(0.5):
            self.mebibytes = max(self.mebibytes, pages_below("self") * os.sysconf("SC_PAGESIZE") >> 20)


def descendants(process: str) -> list[str]:
    found = []
    with suppress(OSError):
        for listing in Path("/proc", process, "task").glob("*/children"):
            with suppress(OSError):
                for child in listing.read_text().split():
                    found += [child, *descendants(child)]
    return found


def pages_below(process: str) -> int:
    pages = 0
    for child in descendants(process):
        with suppress(OSError):
            pages += int(Path("/proc", child, "statm").read_text().split()[1])
    return pages


def timed(command: list[str], folder: Path, allowed: tuple[int, ...] = (0,)) -> tuple[float, str]:
    started = time.monotonic()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in allowed:
        raise SystemExit(
            f"{' '.join(command)} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
        )
    return time.monotonic() - started, done.stdout


def mutandis(name: str, command: list[str], project: Path) -> Result:
    with PeakMemory() as peak:
        seconds, output = timed([*command, "--no-cache", "--format", "json"], project, allowed=(0, 1))
    report = json.loads(output)
    if report["run"]["engine"] != "fast":
        raise SystemExit(f"the fast engine did not run: {report['run']['fallback']}")
    summary = report["summary"]
    tested = summary["caught"] + summary["timeout"] + summary["missed"]
    mutants = tested + summary["uncovered"] + summary["unviable"]
    result = Result(name, mutants, tested, seconds, peak.mebibytes, report["run"]["test_seconds"])
    result.shares = shares(project / "mutandis-out" / "logs" / "trials.tsv")
    # A later step may fail, long after this one.
    print(result.row(), file=sys.stderr, flush=True)
    return result
