"""What the benchmarks share: timing a command, and a run of Mutandis."""

import json
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Result:
    name: str
    mutants: int
    tested: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.tested / self.seconds

    def row(self) -> str:
        return f"| {self.name} | {self.mutants:,} | {self.tested:,} | {self.seconds:,.0f} | {self.rate:.2f} |"


def table(results: list[Result]) -> str:
    head = "| Run | Mutants | Tested | Wall seconds | Tested per second |\n|---|--:|--:|--:|--:|"
    return "\n".join([head, *(result.row() for result in results)])


def executable(name: str) -> str:
    return str(Path(shutil.which(name) or name).resolve())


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
