"""Making the calls that the search for a test asks for. Each is a line of code."""

from __future__ import annotations

import importlib
import sys
import warnings
from contextlib import suppress
from dis import opname
from pathlib import Path
from typing import Any

import mutandis_watch as watch

from .catalogue import Catalogue
from .values import Fields, encode, is_sendable, name_of
from .wire import Wire
from .wire import encode as encode_line

ACCIDENTS = (TypeError, AttributeError, IndexError, NameError, ZeroDivisionError)


def serve(wire: Wire, files: dict[str, str], mutated: str) -> None:
    catalogue = Catalogue(wire.send, files)
    path = Path(mutated).absolute().with_suffix("")
    names = [path.relative_to(root).parts for root in sys.path if root and path.is_relative_to(root)]
    # The folder of a script has no ``__init__.py``, and a package's has one.
    names.sort(key=lambda parts: ((path.parents[len(parts) - 1] / "__init__.py").exists(), len(parts)))
    if names and path.name != "__main__":
        with suppress(Exception, SystemExit):
            catalogue.add_module(importlib.import_module(".".join(names[0]).removesuffix(".__init__")))
    wire.send("ready")
    while True:
        variables: dict[str, Any] = {"load": importlib.import_module}
        replies = []
        for number, code in enumerate(wire.receive()["call"]):
            watch.nearness = watch.digest = 0
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                effect = attempt(code, f"made{number}", variables, catalogue)
            for first in caught[:1]:
                # The interpreter gives those whenever it collects garbage.
                if not issubclass(first.category, (ResourceWarning, RuntimeWarning)) and is_sendable(
                    str(first.message)
                ):
                    replies.append(encode_line("warned", class_name(first.category), first.message))
            replies.append(encode_line("did", watch.nearness, watch.digest or "", *effect))
        wire.send_encoded(b"".join(replies) + encode_line("done"))


def attempt(code: str, result: str, variables: dict[str, Any], catalogue: Catalogue) -> Fields:
    try:
        exec(code, variables)
    except (MemoryError, RecursionError, SyntaxError):
        return ["invalid"]
    except (Exception, SystemExit) as thrown:
        is_ours = (
            thrown.__traceback__ and thrown.__traceback__.tb_next and not thrown.__traceback__.tb_next.tb_next
        )
        return ["invalid"] if is_ours and isinstance(thrown, NameError) else describe(thrown)
    if result not in variables:
        return ["ended"]
    value = variables[result]
    catalogue.add_class(type(value))
    catalogue.add_fields(value, watch.fields_of(value))
    return ["returned", *encode(value)]


def class_name(own: type) -> str:
    """Its own, or that of the nearest base that has one."""
    return next(filter(None, map(name_of, own.__mro__)))


def describe(thrown: BaseException) -> Fields:
    try:
        message = str(thrown)
    except Exception:
        return ["invalid"]
    how = "tripped" if isinstance(thrown, ACCIDENTS) and not is_raised_on_purpose(thrown) else "threw"
    return [how, class_name(type(thrown)), message] if is_sendable(message) else ["invalid"]


def is_raised_on_purpose(thrown: BaseException) -> bool:
    place = thrown.__traceback__
    while place is not None and place.tb_next is not None:
        place = place.tb_next
    return place is not None and opname[place.tb_frame.f_code.co_code[place.tb_lasti]] == "RAISE_VARARGS"
