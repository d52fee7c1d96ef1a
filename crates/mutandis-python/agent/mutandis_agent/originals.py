"""Putting back the files that a trial has changed, so that what earlier tests have left can stay."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from .unpatched import exists, real, resolved

#: In bytes.
LARGEST_KEPT = 1 << 20


class Originals:
    """What each path held before its first change. It must have been a plain file, or nothing."""

    def __init__(self, folders: tuple[str, ...]) -> None:
        #: The worker's own. Another worker may be using any file outside them.
        self.folders = folders
        self.files: dict[str, tuple[os.stat_result, bytes] | None] = {}
        self.is_complete = True

    def note(self, path: str) -> None:
        """Call this just before the path is changed."""
        if path in self.files:
            return
        folder, _, name = path.rpartition("/")
        self.is_complete &= f"{resolved(folder)}/".startswith(self.folders) and name != ".."
        if not self.is_complete:
            return
        try:
            status = real.lstat(path)
            if not (stat.S_ISREG(status.st_mode) and status.st_nlink == 1 and status.st_size <= LARGEST_KEPT):
                raise OSError
            with real.open(path, "rb") as file:
                self.files[path] = status, file.read()
        except FileNotFoundError:
            self.files[path] = None
        except (OSError, ValueError):
            self.is_complete = False

    def put_back(self) -> bool:
        """Returns whether all is as it was. The latest go first, since a file may have two of these paths."""
        with suppress(OSError):
            while self.is_complete and self.files:
                path, original = next(reversed(self.files.items()))
                put_back(path, original)
                del self.files[path]
        return self.is_complete and not self.files


def put_back(path: str, original: tuple[os.stat_result, bytes] | None) -> None:
    with suppress(FileNotFoundError):
        (real.rmdir if stat.S_ISDIR(real.lstat(path).st_mode) else real.remove)(path)
    # Bytecode counts as current if its source has the same size, and a time within the same second.
    folder, _, name = path.rpartition("/")
    if name.endswith(".py") and exists(f"{folder}/__pycache__"):
        for cached in real.listdir(f"{folder}/__pycache__"):
            if cached.startswith(name[:-2]):
                real.remove(f"{folder}/__pycache__/{cached}")
    if original:
        status, contents = original
        with real.open(path, "xb") as file:
            file.write(contents)
        real.chmod(path, stat.S_IMODE(status.st_mode))
        real.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
