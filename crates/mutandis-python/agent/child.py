"""Run as a child interpreter of a test starts. It tells the test's process what the child may leave behind.

It imports only built-in modules, since tests may check what a program imports.
"""

import atexit
import posix
import sys

#: Audit events, by how they start, that may reach outside the process.
OUTWARD = ("os.", "socket.", "subprocess.", "sqlite3.", "ctypes.", "syslog.")
HARMLESS = {
    "os.chdir",
    "os.fwalk",
    "os.getxattr",
    "os.listdir",
    "os.listxattr",
    "os.putenv",
    "os.scandir",
    "os.unsetenv",
    "os.walk",
    "socket.__new__",
    "socket.gethostname",
}
FOR_WRITING = posix.O_WRONLY | posix.O_RDWR | posix.O_CREAT | posix.O_TRUNC


def report_to(log: str) -> None:
    """Appends ``start ID``, then each path that is written or ``escape`` for anything else, and then ``end
    ID``.
    """
    descriptor, write, getcwd = posix.open(log, posix.O_WRONLY | posix.O_APPEND), posix.write, posix.getcwd

    process = posix.getpid()

    def say(word: str) -> None:
        write(descriptor, word.encode(errors="replace") + b"\0")

    def audit(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open":
            path, _, flags = arguments
            if isinstance(flags, int) and flags & FOR_WRITING and not isinstance(path, int) and path != log:
                say(str(path) if str(path).startswith("/") else f"{getcwd()}/{path}")
        elif event.startswith(OUTWARD) and event not in HARMLESS and "/__pycache__" not in str(arguments[:1]):
            say("escape")

    def end() -> None:
        modules = [module for module in list(sys.modules.values()) if type(module) is type(sys)]
        files = [str(vars(module).get("__file__")) for module in modules]
        say(
            "escape"
            if any(file.endswith(".so") and "/lib-dynload/" not in file for file in files)
            else f"end {process}"
        )

    say(f"start {process}")
    atexit.register(end)
    sys.addaudithook(audit)
