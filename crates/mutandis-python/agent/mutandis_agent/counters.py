"""The counters of the trace, which the probes in the woven sources raise.

A probe stops counting once it has had many hits in one test, so a hot loop only pays for asking whether it is
on.
"""

from __future__ import annotations

import builtins
import mmap
import os
import re
import sys
from collections.abc import Iterator

from .sameness import MOST_EVALUATIONS, Comparison

MOST_HITS = 1000
NOT_ZERO = re.compile(rb"[^\0]")
ZEROS = bytes(1024)


class Counters:
    """The file's first half has the counters of this process and its forks, and its second those of any
    other.
    """

    def __init__(self, path: str) -> None:
        with open(path, "r+b") as file:
            self.memory = mmap.mmap(file.fileno(), 0)
        self.counts = counts = memoryview(self.memory).cast("Q")
        self.size = len(counts) // 2
        self.comparisons: dict[int, Comparison] = {}
        self.are_on = are_on = [True] * self.size
        self.most_hits = MOST_HITS

        def hit(site: int) -> None:
            hits = counts[site] = counts[site] + 1
            if hits >= self.most_hits:
                are_on[site] = False

        def compare(site: int) -> None:
            """The woven code calls this just before it evaluates the expression with this number."""
            hit(site)
            if (hits := counts[site]) <= MOST_EVALUATIONS + 1 and (comparison := self.comparisons.get(site)):
                flags = [flag for flag in comparison.flags if not counts[flag]]
                if flags and hits <= MOST_EVALUATIONS:
                    flags = comparison.differing(flags, sys._getframe(1))
                for flag in flags:
                    counts[flag] = 1

        # A module that loads while a test has replaced the file system could not connect itself.
        vars(builtins).update(__mutandis_on__=are_on, __mutandis_hit__=hit, __mutandis_same__=compare)
        os.register_at_fork(after_in_child=self.count_all)

    def count_all(self) -> None:
        """A fork may outlive its test, and nothing would then switch its probes on again."""
        self.are_on[:], self.most_hits = [True] * self.size, sys.maxsize

    def take(self) -> Iterator[tuple[int, int, bool]]:
        """Each site that has run since the last call, its hits, and whether another process ran it."""
        memory, step = self.memory, len(ZEROS)
        for start in [at for at in range(0, len(memory), step) if memory[at : at + step] != ZEROS]:
            for counter in {found.start() // 8 for found in NOT_ZERO.finditer(memory, start, start + step)}:
                site, hits = counter % self.size, self.counts[counter]
                self.counts[counter], self.are_on[site] = 0, True
                yield site, hits, counter >= self.size
