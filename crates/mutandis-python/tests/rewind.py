"""A seeded check that a rewound process is as a new fork would be, whatever its last trial has done."""

import ctypes
import fcntl
import hashlib
import mmap
import os
import platform
import random
import re
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest

from mutandis_agent.rewind import Rewinder

LIBC = ctypes.CDLL(None)
LIBC.getenv.restype = ctypes.c_char_p
TRIALS = 100


class World:
    def __init__(self):
        self.buffers = [
            bytearray([number]) * size for number, size in enumerate([100, 9000, 1 << 20], 1) for _ in "ab"
        ]
        self.words = [str(number) for number in range(50_000)]
        self.pages = mmap.mmap(-1, 1 << 20, mmap.MAP_PRIVATE)
        self.pages[:5000] = b"x" * 5000
        self.file = os.open(__file__, os.O_RDONLY)

    def describe(self):
        digest = hashlib.sha1(b"".join([*self.buffers, self.pages[:], "".join(self.words).encode()]))
        with open("/proc/self/status") as status, open("/proc/self/maps") as maps:
            signals = re.findall(r"Sig(?:Blk|Ign|Cgt).*", status.read())
            files = sorted({line.split()[-1] for line in maps if " /" in line})
        descriptors = [(name, os.path.realpath(f"/dev/fd/{name}")) for name in os.listdir("/dev/fd")]
        settings = os.getcwd(), LIBC.getenv(b"SPOILT"), signal.getitimer(signal.ITIMER_REAL), LIBC.rand()
        flags = fcntl.fcntl(self.file, fcntl.F_GETFD)
        return digest.hexdigest(), signals, files, descriptors, settings, flags, len(sys.modules)

    def spoil(self, chance):
        ways = [
            lambda: self.buffers.pop(),
            lambda: self.buffers[-1].extend(bytes(3 << 20)),
            lambda: self.buffers[0].reverse(),
            lambda: self.buffers.append(bytearray(1 << 20)),
            lambda: self.words.clear(),
            lambda: self.words.extend(map(hex, range(50_000))),
            lambda: (self.pages.madvise(mmap.MADV_DONTNEED), self.pages[0]),
            lambda: self.pages.resize(2 << 20),
            lambda: self.pages.write(chance.randbytes(100_000)),
            lambda: LIBC.malloc_trim(0),
            lambda: os.close(self.file),
            lambda: os.dup2(2, self.file),
            lambda: os.pipe(),
            lambda: os.chdir("/"),
            lambda: os.putenv("SPOILT", "1"),
            lambda: signal.signal(signal.SIGUSR1, signal.SIG_IGN),
            lambda: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2]),
            lambda: signal.alarm(100),
            lambda: __import__("decimal"),
            lambda: subprocess.run(["true"]),
        ]
        for way in chance.sample(ways, 4):
            way()


def at_depth(depth, work):
    """Each level has frames on the C stack."""
    return next(map(at_depth, [depth - 1], [work])) if depth else work()


def trials_passed(spoil):
    """How many trials in a row start alike in one fork."""
    world, rewinder, shared = World(), Rewinder(), mmap.mmap(-1, 1 << 20)
    if not (child := os.fork()):
        try:
            os.setpgid(0, 0)
            rewinder.prepare()
            at_depth(30, rewinder.keep)
            description = repr(world.describe()).encode()
            place = slice(1, 1 + len(description))
            shared[place] = shared[place] if shared[0] else description
            if shared[place] == description and shared[0] < TRIALS:
                shared[0] += 1
                chance = random.Random(shared[0])
                spoil(world, chance)
                at_depth(chance.choice([0, 30, 200]), rewinder.rewind_or_exit)
        finally:
            os._exit(0)
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    os.killpg(child, signal.SIGKILL)
    rewinder.end_holder()
    return shared[0]


def is_allowed():
    release = [int(part) for part in re.findall(r"\d+", platform.release())[:2]]
    userfaultfd, in_user_mode = 323, 1
    return (
        platform.machine() == "x86_64" and release >= [6, 7] and LIBC.syscall(userfaultfd, in_user_mode) >= 0
    )


class RewindTest(unittest.TestCase):
    def test_each_trial_starts_alike_unless_the_system_allows_no_rewind(self):
        self.assertEqual(trials_passed(World.spoil), TRIALS if is_allowed() else 1)

    def test_a_child_of_an_ended_child_does_not_outlast_its_trial(self):
        with tempfile.NamedTemporaryFile() as lock:

            def leave_one_that_holds_the_lock(*_):
                file = os.open(lock.name, os.O_RDONLY)
                signal.alarm(20)
                fcntl.flock(file, fcntl.LOCK_EX)
                subprocess.run("sleep 60 &", shell=True, pass_fds=[file])

            self.assertEqual(trials_passed(leave_one_that_holds_the_lock), TRIALS if is_allowed() else 1)

    def test_a_process_ends_if_it_has_changed_in_a_way_that_is_not_put_back(self):
        ways = {
            "thread": lambda: threading.Thread(target=time.sleep, args=[9]).start(),
            "child": lambda: subprocess.Popen(["sleep", "9"]),
            "limit": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1000, 1000)),
            "rounding": lambda: ctypes.CDLL("libm.so.6").fesetround(0x400),
            "peak": lambda: b"x" * (64 << 20),
            "umask": lambda: os.umask(0o777),
            "priority": lambda: os.nice(1) or None,
            "signal": lambda: (signal.pthread_sigmask(signal.SIG_BLOCK, [10]), signal.raise_signal(10)),
            "descriptors": lambda: os.closerange(3, 2000),
        }
        if os.nice(0) == 19:
            del ways["priority"]
        for name, way in ways.items():
            with self.subTest(name):
                self.assertEqual(trials_passed(lambda *_, way=way: way()), 1)


if __name__ == "__main__":
    unittest.main()
