#!/usr/bin/env python3
"""Prints where the workers' time went in a run, from its log of trials."""

import argparse
from collections import Counter
from pathlib import Path

KINDS = (
    "First trials that fail",
    "First trials that pass",
    "Repeats and unmutated runs",
    "Whole suites",
    "Tests that do not end",
    "Compiling alone",
)


def shares(log: Path) -> dict[str, float]:
    seconds: dict[str, float] = dict.fromkeys(KINDS, 0.0)
    tries: Counter[str] = Counter()
    for line in log.read_text(encoding="utf-8").splitlines():
        took, kind, outcome, _, mutants = line.split("\t")
        failing, passing, repeated, suites, endless, compiling = KINDS
        tries[mutants] += kind != "compile"
        if kind == "compile":
            share = compiling
        elif outcome in ("looped", "out of time"):
            share = endless
        elif kind == "suite" and mutants:
            share = suites
        elif not mutants or tries[mutants] > 1:
            share = repeated
        else:
            share = passing if outcome == "passed" else failing
        seconds[share] += float(took)
    return {kind: own / sum(seconds.values()) for kind, own in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="mutandis-out/logs/trials.tsv")
    for kind, share in shares(parser.parse_args().log).items():
        print(f"{share:4.0%} {kind}")


if __name__ == "__main__":
    main()
