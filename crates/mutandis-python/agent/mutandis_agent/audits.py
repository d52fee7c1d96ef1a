"""The agent's one audit hook. Each hook slows down every audited call, such as ``id``."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from types import FrameType
from typing import Any, Callable

Listener = Callable[[str, Any], None]
LISTENERS: dict[str, list[Listener]] = {}


def listen(events: Iterable[str], listener: Listener) -> None:
    if not LISTENERS:
        sys.addaudithook(audit)
    for event in events:
        LISTENERS.setdefault(event, []).append(listener)


def audit(event: str, arguments: tuple[object, ...]) -> None:
    if event in LISTENERS:
        for listener in LISTENERS[event]:
            listener(event, arguments)


def audited_frame() -> FrameType | None:
    """Call this from a listener itself. It gives the code that has caused the event."""
    return sys._getframe(2).f_back
