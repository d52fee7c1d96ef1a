"""Runs Poodle on a seeded sample of its mutants: ``poodle_sample.py SIZE ARGUMENT...``.

The last line of output holds the number of all its mutants, and the seconds that the sample took.
"""

import importlib
import os
import random
import sys
import time
from typing import Any

core: Any = importlib.import_module("poodle.core")
run_trials, size = core.run_mutant_trails, int(sys.argv.pop(1))


def run_sample(work: object, mutants: list[object], timeout: float) -> None:
    started = time.monotonic()
    run_trials(work, random.Random(1).sample(mutants, size), timeout)
    print(len(mutants), time.monotonic() - started, flush=True)
    # Poodle would take an exception, even SystemExit, for a fault of its own.
    os._exit(0)


core.run_mutant_trails = run_sample
importlib.import_module("poodle.cli").main()
