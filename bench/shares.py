#!/usr/bin/env python3
"""Prints where the workers' time went in a run, from its log of trials."""

import argparse
from collections import Counter
from pathlib import Path

KINDS = (
    "First trials",
    "Proofs, checks and controls",
    "Preparing state",
    "Whole suites",
    "Tests that do not end",
    "Compiling alone",
)


def shares(log: Path) -> dict[str, float]:
    seconds: dict[str, float] = dict.fromkeys(KINDS, 0.0)
    tries: Counter[str] = Counter()
    for line in log.read_text(encoding="utf-8").splitlines():
        took, kind, outcome, _, mutants = line.split("\t")
        first, repeated, preparing, suites, endless, compiling = KINDS
        tries[mutants] += kind not in ("compile", "declined")
        if kind == "compile":
            share = compiling
        elif outcome in ("looped", "stalled", "out of time"):
            share = endless
        elif kind in ("suite", "trace"):
            share = suites
        elif kind.endswith("prepare"):
            share = preparing
        else:
            share = first if mutants and (tries[mutants] == 1 or kind.endswith("search")) else repeated
        seconds[share] += float(took)
    return {kind: part / sum(seconds.values()) for kind, part in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="mutandis-out/logs/trials.tsv")
    for kind, share in shares(parser.parse_args().log).items():
        print(f"{share:4.0%} {kind}")


if __name__ == "__main__":
    main()
