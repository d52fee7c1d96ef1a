"""A plain run of the suite, for the reference engine. It only takes notes."""

from __future__ import annotations

from .events import Driver
from .wire import encode


class Plain(Driver):
    def __init__(self, results: str, mode: str = "") -> None:
        super().__init__()
        self.is_bare = mode == "bare"
        self.results = open(results, "wb", buffering=0)
        self.results.write(encode("started"))

    def switched_off_plugins(self) -> None:
        self.results.write(encode("switched off plugins"))

    def end(self, key: str) -> None:
        self.results.write(encode("ran"))

    def fail(self, key: str, name: str, output: str) -> None:
        self.results.write(encode("failure", name, output))

    def finish(self) -> None:
        self.results.write(encode("finished"))
