"""Giving a property test the same inputs in the trace and in every trial."""

from __future__ import annotations

import sys
from random import Random
from typing import Any


def reseed_hypothesis() -> None:
    """Call this before each test. ``--hypothesis-seed`` would switch off the saved examples, and may warn."""
    core = sys.modules.get("hypothesis.core")
    # Older releases have one generator for all threads.
    owner: Any = getattr(core, "threadlocal", core)
    if hasattr(owner, "_hypothesis_global_random"):
        owner._hypothesis_global_random = Random(0)


def is_property_test(function: object) -> bool:
    """Hypothesis keeps examples and constants from one test for the next, in state that is not compared."""
    return getattr(function, "is_hypothesis_test", False) is True
