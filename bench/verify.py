#!/usr/bin/env python3
"""Times `mutandis verify` on the examples, against an ordinary edit, build and test."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path
from statistics import median

from measuring import executable, timed

COMMANDS = {
    "python": "PYTHONPATH=src python -m pytest",
    "c": "make test",
    "cpp": "cmake -B build && cmake --build build && ctest --test-dir build",
    "java": "mvn --batch-mode test",
    "kotlin": "gradle --no-daemon test",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", nargs="*", default=list(COMMANDS))
    parser.add_argument("--mutandis", default="mutandis", help="the executable")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    program = executable(options.mutandis)

    print(
        "| Example | Clean build and test | Edit, build and test | Missed | Caught |\n|---|--:|--:|--:|--:|"
    )
    for name in options.examples:
        with tempfile.TemporaryDirectory() as folder:
            project, own = (Path(folder, side, name) for side in ("verified", "ordinary"))
            for copy in (project, own):
                shutil.copytree(Path(__file__).parent.parent / "examples" / name, copy)
            report = json.loads(timed([program, "run", "--format", "json"], project, (0, 1))[1])
            by_verdict = {mutant["verdict"]: mutant for mutant in reversed(report["mutants"])}
            mutant = by_verdict["missed"]
            file, command = own / mutant["file"], ["sh", "-c", COMMANDS[name]]
            text = file.read_bytes()
            edited = text[: mutant["start"]] + mutant["replacement"].encode() + text[mutant["end"] :]
            clean, ordinary, missed, caught = timed(command, own)[0], [], [], []
            for turn in range(options.repeats):
                file.write_bytes(text if turn % 2 else edited)
                ordinary.append(timed(command, own)[0])
                missed.append(timed([program, "verify", mutant["id"]], project, (1,))[0])
                caught.append(timed([program, "verify", by_verdict["caught"]["id"]], project)[0])
            cells = " | ".join(f"{median(own):.1f}" for own in (ordinary, missed, caught))
            print(f"| {name} | {clean:.1f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
