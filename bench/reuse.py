#!/usr/bin/env python3
"""Times reruns and `--since` after an edit to one leaf function."""

import argparse
import json
import random
import re
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from measuring import executable, timed

Mutant = dict[str, Any]


def leaves(project: Path, mutants: list[Mutant]) -> list[list[Mutant]]:
    """The tested functions that call no other of the project's on the lines that have their mutants."""
    functions = defaultdict(list)
    for mutant in mutants:
        functions[mutant["file"], mutant["function"]].append(mutant)
    names = {name.rpartition(".")[2] for _, name in functions}

    def is_leaf(own: list[Mutant]) -> bool:
        text = (project / own[0]["file"]).read_text(encoding="utf-8").splitlines()
        code = " ".join(text[own[0]["line"] - 1 : own[-1]["line"]])
        name = own[0]["function"].rpartition(".")[2]
        # What lies in a class and in none of its functions goes by the name of the class.
        is_function = name[:1].islower() or "_" in name
        is_tested = any(mutant["verdict"] == "caught" for mutant in own)
        return is_function and is_tested and names.isdisjoint(re.findall(r"(\w+)\s*\(", code))

    return [own for own in functions.values() if is_leaf(own)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `mutandis run`.")
    parser.add_argument("project", type=Path)
    parser.add_argument("--plain", required=True, help="the shell command for a clean build and test")
    parser.add_argument("--mutandis", default="mutandis", help="the executable")
    parser.add_argument("--edits", type=int, default=3)
    options, flags = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as folder:
        project, plain, saved = (Path(folder, side, options.project.resolve().name) for side in "abc")
        for copy in (project, plain):
            shutil.copytree(
                options.project, copy, symlinks=True, ignore=shutil.ignore_patterns(".git", "mutandis-out")
            )
        git = "git init && git add . && git -c user.name=Bench -c user.email=bench@example.com commit -m base"
        timed(["sh", "-c", git], project)
        clean = timed(["sh", "-c", options.plain], plain)[0]

        def run(*more: str) -> tuple[float, Any]:
            command = [executable(options.mutandis), "run", "--format", "json", *flags, *more]
            seconds, output = timed(command, project, (0, 1))
            return seconds, json.loads(output)

        (full, report), (again, _) = run(), run()
        print(f"Clean build {clean:.1f} s, full run {full:.0f} s, rerun {again:.2f} s ({again / full:.1%})")
        print(
            "| Function | `--since` mutants | Seconds | Times a clean build | Reused | Full run, seconds |",
            flush=True,
        )
        shutil.copytree(project / "mutandis-out", saved)
        for own in random.Random(1).sample(leaves(project, report["mutants"]), options.edits):
            file, end = project / own[0]["file"], min(mutant["end"] for mutant in own)
            text = file.read_bytes()
            file.write_bytes(text[:end] + b" " + text[end:])
            results = []
            for more in (["--since", "HEAD"], []):
                shutil.copytree(saved, project / "mutandis-out", dirs_exist_ok=True)
                results.append(run(*more))
            (quick, part), (seconds, whole) = results
            share = whole["summary"]["reused"] / (len(whole["mutants"]) - whole["summary"]["ignored"])
            cells = (
                f"{len(part['mutants'])} | {quick:.1f} | {quick / clean:.1f} | {share:.0%} | {seconds:.0f}"
            )
            print(f"| {own[0]['function']} | {cells} |", flush=True)
            for before, after in zip(report["mutants"], whole["mutants"]):
                if before["verdict"] != after["verdict"]:
                    print(f"{after['id']} was {before['verdict']}, and is {after['verdict']}", flush=True)
            file.write_bytes(text)


if __name__ == "__main__":
    main()
