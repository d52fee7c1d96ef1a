"""Lines of tab-separated fields, in which a backslash escapes tabs, line breaks and itself."""

from __future__ import annotations

import os
import re
from collections import defaultdict

from .unpatched import real

ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
UNESCAPED = {"\\": "\\", "t": "\t", "n": "\n", "r": "\r"}
ESCAPED = re.compile(r"\\(.)")

Request = dict[str, list[str]]


def encode(*fields: object) -> bytes:
    return ("\t".join(str(field).translate(ESCAPES) for field in fields) + "\n").encode(
        errors="backslashreplace"
    )


def unescape(field: str) -> str:
    return ESCAPED.sub(lambda found: UNESCAPED[found[1]], field) if "\\" in field else field


class Wire:
    def __init__(self, requests: int, replies: int) -> None:
        self.requests = open(requests, encoding="utf-8", newline="\n")
        self.replies = replies

    @classmethod
    def to_mutandis(cls) -> Wire:
        for descriptor in (3, 4):
            os.set_inheritable(descriptor, False)
        return cls(3, 4)

    def send(self, *fields: object) -> None:
        self.send_encoded(encode(*fields))

    def send_encoded(self, line: bytes) -> None:
        while line:
            line = line[real.write(self.replies, line) :]

    def receive(self) -> Request:
        """Lines of a key and a value, up to the key ``go``. The process ends if Mutandis has."""
        request: Request = defaultdict(list)
        for line in self.requests:
            key, _, value = line[:-1].partition("\t")
            request[key].append(unescape(value))
            if key == "go":
                return request
        raise real.exit(0)
