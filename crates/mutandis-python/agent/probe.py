"""Run by a woven module in a child process of the tests. It may import nothing of ours."""

import builtins
import mmap
import posix


def connect(path: str) -> None:
    """Adds the built-in function that counts a site's hits in the file at ``path``.

    It is in no module, since tests may list a module's names.
    The file's first half has the counters of the test process, and its second those of any other.
    """
    descriptor = posix.open(path, posix.O_RDWR)
    both = memoryview(mmap.mmap(descriptor, 0)).cast("Q")
    posix.close(descriptor)
    counters = both[len(both) // 2 :]

    def hit(site: int) -> None:
        counters[site] += 1

    vars(builtins).update(__mutandis_on__=[True] * len(counters), __mutandis_hit__=hit, __mutandis_same__=hit)
