"""Timing Mutant Kraken, which would take hours to finish, on its first mutants."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

from measuring import PeakMemory, Result

#: It builds in five copies at once, and each has a daemon to warm up.
WARM_UP = 10
#: Stands in for the project's wrapper, with daemons that no one else has. Each mutant starts with `clean`.
WRAPPER = """#!/bin/sh
[ "$1" != clean ] || date +%s.%N >> '{folder}/starts'
exec gradle '-Dorg.gradle.daemon.registry.base={folder}/daemons' \\
    -Pkotlin.compiler.execution.strategy=in-process "$@"
"""


def run(program: str, project: Path, sample: int) -> Result:
    """Its start-up is left out, and mutants that do not compile count as tested, in its favour."""
    wrapper, log = project / "gradlew", project.parent / "starts"
    wrapper.write_text(WRAPPER.format(folder=project.parent), encoding="utf-8")
    wrapper.chmod(0o755)
    log.write_text("", encoding="utf-8")
    starts: list[float] = []
    quiet = subprocess.DEVNULL
    with (
        PeakMemory() as peak,
        subprocess.Popen([program, "mutate"], cwd=project, stdout=quiet, start_new_session=True) as kraken,
    ):
        while len(starts) <= WARM_UP + sample and kraken.poll() is None:
            time.sleep(1)
            starts = sorted(map(float, log.read_text(encoding="utf-8").split()))
        if kraken.poll() is None:
            os.killpg(kraken.pid, signal.SIGTERM)
    subprocess.run([wrapper, "--stop"], cwd=project, stdout=quiet, check=False)
    if len(starts) <= WARM_UP + sample:
        raise SystemExit("Mutant Kraken stopped early")
    listing = json.loads(next(project.rglob("mutations.json")).read_text(encoding="utf-8"))
    count = sum(len(file["mutations"]) for file in listing.values())
    pace = (starts[WARM_UP + sample] - starts[WARM_UP]) / sample
    return Result(f"Mutant Kraken, scaled from {sample}", count, count, pace * count, peak.mebibytes)
