"""Run by each woven module, in whatever process imports it. It may import nothing of ours."""

import builtins
import mmap
import os
import sys


def connect(path: str) -> None:
    """Adds the built-in function that counts a site's hits in the file at ``path``.

    It is in no module, since tests may list a module's names.
    The file's first half has the counters of the test process, and its second those of any other.
    """
    descriptor = os.open(path, os.O_RDWR)
    both = memoryview(mmap.mmap(descriptor, 0)).cast("Q")
    os.close(descriptor)
    counters = both if "mutandis_agent" in sys.modules else both[len(both) // 2 :]

    def hit(site: int) -> None:
        counters[site] += 1

    vars(builtins)["__mutandis_hit__"] = hit
