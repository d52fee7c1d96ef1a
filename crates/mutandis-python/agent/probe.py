"""Run by each woven module, in whatever process imports it. It may import nothing of ours."""

import mmap
import os
import sys
from typing import Callable


def connect(path: str) -> Callable[[int], None]:
    """The function that counts a site's hits in the file at ``path``.

    The file's first half has the counters of the test process, and its second those of any other.
    """
    descriptor = os.open(path, os.O_RDWR)
    both = memoryview(mmap.mmap(descriptor, 0)).cast("Q")
    os.close(descriptor)
    counters = both if "mutandis_agent" in sys.modules else both[len(both) // 2 :]

    def hit(site: int) -> None:
        counters[site] += 1

    return hit
