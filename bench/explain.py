#!/usr/bin/env python3
"""Measures the share of a project's misses that get a suggested test."""

import argparse
import json
import random
import shutil
import tempfile
from pathlib import Path
from typing import Any

from measuring import executable, timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to each command.")
    parser.add_argument("project", type=Path, help="its last run is used, if it has one")
    parser.add_argument("--mutandis", default="mutandis", help="the executable")
    parser.add_argument("--sample", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a file for the explanations")
    options, flags = parser.parse_known_args()
    program = executable(options.mutandis)

    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, options.project.resolve().name)
        shutil.copytree(options.project, project, symlinks=True)
        saved = project / "mutandis-out" / "report.json"

        def verdicts() -> dict[str, str]:
            return {own["id"]: own["verdict"] for own in json.loads(saved.read_bytes())["mutants"]}

        if not saved.exists():
            timed([program, "run", *flags], project, (0, 1))
        before = verdicts()
        misses = [name for name, verdict in before.items() if verdict in ("missed", "uncovered")]
        chosen = random.Random(options.seed).sample(misses, min(options.sample, len(misses)))
        command = [program, "explain", *chosen, "--apply", "--format", "jsonl", *flags]
        seconds, output = timed(command, project, (0, 1))
        if options.keep:
            options.keep.write_text(output, encoding="utf-8")
        tested: list[dict[str, Any]] = [
            own for own in map(json.loads, output.splitlines()) if own["suggestion"]
        ]
        for verdict in ("missed", "uncovered"):
            asked = sum(before[name] == verdict for name in chosen)
            print(f"{verdict}: {sum(before[own['id']] == verdict for own in tested)} of {asked}")
        share, pace = len(tested) / len(chosen), seconds / len(chosen)
        print(f"{len(tested)} of {len(chosen)} get a test ({share:.0%}), of {len(misses)}; {pace:.1f} s each")

        # A run builds the added tests with the project's own build, and needs them all to pass.
        names = {own["function"] for own in tested}
        scope = [f"--only-function={name}" for name in names if "" not in names]
        timed([program, "run", *scope, *flags], project, (0, 1))
        after = verdicts()
        caught = sum(after[own["id"]] in ("caught", "timeout") for own in tested)
        print(f"With all of those tests added, a run catches {caught} of the {len(tested)}")


if __name__ == "__main__":
    main()
