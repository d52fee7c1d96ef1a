"""The system's own functions, for code of ours that runs while a test has replaced them.

A mock replaces an attribute of ``os`` or ``builtins``. pyfakefs and freezegun also search the globals of
every module, so an imported name is not safe either. None of them looks inside another object.
"""

from __future__ import annotations

import io
import os
import time
from types import SimpleNamespace

real = SimpleNamespace(
    chmod=os.chmod,
    exit=os._exit,
    fsdecode=os.fsdecode,
    getcwd=os.getcwd,
    getpid=os.getpid,
    listdir=os.listdir,
    lstat=os.lstat,
    open=io.open,
    perf_counter_ns=time.perf_counter_ns,
    read=os.read,
    readlink=os.readlink,
    remove=os.remove,
    rmdir=os.rmdir,
    stat=os.stat,
    umask=os.umask,
    utime=os.utime,
    waitid=getattr(os, "waitid", None),
    write=os.write,
)


def exists(path: str) -> bool:
    try:
        real.stat(path)
    except (OSError, ValueError):
        return False
    return True


def resolved(path: str) -> str:
    """The absolute path of a file, without links. ``os.path.realpath`` would call a test's mocks."""
    if not exists(path):
        return path
    result = "" if path.startswith("/") else real.getcwd().rstrip("/")
    for name in path.split("/"):
        if name == "..":
            result = result.rpartition("/")[0]
        elif name not in ("", "."):
            try:
                target = real.readlink(f"{result}/{name}")
                result = resolved(target if target.startswith("/") else f"{result}/{target}")
            except OSError:
                result = f"{result}/{name}"
    return result
