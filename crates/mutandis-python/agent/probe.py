"""Run by each woven module, in whatever process imports it. It may import nothing of ours."""

import mmap
import os
import sys
from typing import Callable


def connect(path: str) -> Callable[[int], None]:
    """The function that counts a site's hits in the file at ``path``.

    The file has two counters for each site: one for the test process, and one for any other.
    """
    descriptor = os.open(path, os.O_RDWR)
    counters = memoryview(mmap.mmap(descriptor, 0)).cast("Q")
    os.close(descriptor)
    offset = 0 if "mutandis_agent" in sys.modules else 1

    def hit(site: int) -> None:
        counters[2 * site + offset] += 1

    return hit
