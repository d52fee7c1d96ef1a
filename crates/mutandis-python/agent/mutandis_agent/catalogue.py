"""Saying what a test can call.

A callee is a form and a name: ``function module:name``, ``constant module:name``, ``method Class name``,
``attribute Class name`` or ``assign Class name``. A parameter's name ends in ``=`` if it is keyword-only,
and is ``*`` or ``**`` for those that collect the rest.
"""

from __future__ import annotations

import enum
import functools
import inspect
import re
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any, Callable

from .values import FUNCTIONS, Fields, encode, kind_of, name_of

SPECIAL = set(
    "call contains delitem eq ge getitem gt hash iter le len lt ne next repr setitem str bool".split()
)
SPECIAL |= set("add sub mul truediv floordiv mod and or xor neg int float enter await".split())
GIVEN = ("name", "file", "doc", "package", "cached")
#: For a word in an annotation.
EXAMPLES: dict[str, list[object]] = {
    "int": [0, 1],
    "float": [1.5, 0],
    "bool": [True, False],
    "str": ["a"],
    "bytes": [b"a"],
    "none": [None],
    "optional": [None],
    "dict": [{}, {"a": 1}],
    "mapping": [{}, {"a": 1}],
    "set": [{1}, {"a"}],
    "tuple": [(1,), ("a",)],
    **{word: [[], [1], ["a"]] for word in ("list", "sequence", "iterable", "collection")},
}
ANYTHING: list[object] = [1, 0, "a", None, True, [1], str]


def is_public(name: str) -> bool:
    return not name.startswith("_") or name.startswith("__") and name[2:-2] in SPECIAL


def is_metadata(name: str, value: object) -> bool:
    """Such as ``__version__``, but not what the interpreter sets."""
    return type(value) is str and name[:2] == name[-2:] == "__" and name[2:-2] not in GIVEN


class Catalogue:
    def __init__(self, send: Callable[..., None], files: dict[str, str]) -> None:
        """``files`` has the name of each production file, by its path."""
        self.send = send
        self.files = files
        self.said: dict[object, bool] = {}

    def modules(self) -> Iterator[ModuleType]:
        for module in list(sys.modules.values()):
            if type(module) is ModuleType and vars(module).get("__file__") in self.files:
                yield module

    def home_of(self, thing: Any) -> str:
        code = getattr(inspect.unwrap(thing), "__code__", None)
        module = sys.modules.get(getattr(thing, "__module__", ""))
        return self.files.get(code.co_filename if code else "") or self.files.get(
            getattr(module, "__file__", ""), ""
        )

    def add_module(self, module: ModuleType) -> None:
        for name, thing in list(vars(module).items()):
            if callable(thing) and not name.startswith("_") and self.home_of(thing):
                self.add_function(thing)
                if isinstance(thing, type):
                    self.add_class(thing)
            elif name.isupper() and not name.startswith("_") or is_metadata(name, thing):
                home = self.files.get(module.__file__ or "", "")
                self.add(f"constant {module.__name__}:{name}", lambda: None, home, "", None)

    def add_function(self, function: Any, name: str | None = None) -> str | None:
        name = name or name_of(function)
        is_class = isinstance(function, type)
        if name is None or is_class and issubclass(function, enum.Enum):
            return None
        home = self.home_of(function.__init__) if is_class else ""
        result = kind_of(function) if is_class else ""
        return self.add(f"function {name}", function, home or self.home_of(function), result, None)

    def add_class(self, owner: type) -> None:
        if self.said.setdefault(owner, False):
            return
        self.said[owner] = True
        self.send("kind", kind_of(owner), *map(kind_of, owner.__mro__))
        for name in dict.fromkeys(name for base in owner.__mro__[:-1] for name in vars(base)):
            if is_public(name):
                self.add_member(owner, name)

    def add_member(self, owner: type, name: str) -> str | None:
        member = inspect.getattr_static(owner, name, None)
        if isinstance(member, (staticmethod, classmethod)):
            path = name_of(owner)
            return self.add_function(getattr(owner, name), f"{path}.{name}") if path else None
        if isinstance(member, (property, functools.cached_property)):
            getter = member.fget if isinstance(member, property) else member.func
            if isinstance(member, property) and member.fset:
                self.add(f"assign {kind_of(owner)} {name}", member.fset, self.home_of(member.fset), "", owner)
            return self.add_attribute(owner, name, self.home_of(getter))
        # Of a library's class, only what shows its contents is of use.
        if (
            isinstance(member, FunctionType)
            and self.home_of(owner)
            or name[2:-2] in ("iter", "len", "getitem", "call", "await")
        ):
            callee = f"method {kind_of(owner)} {name}"
            if isinstance(member, FunctionType):
                return self.add(callee, member, self.home_of(member), "", owner)
            if member is not None:
                takes_one = name in ("__getitem__", "__call__")
                return self.add(
                    callee, (lambda _, key: None) if takes_one else (lambda _: None), "", "", owner
                )
        return None

    def add_fields(self, value: object, fields: dict[str, object]) -> None:
        """A decorator often gives its wrapper functions of its own."""
        for name, field in (vars(value) if type(value) is FunctionType else fields).items():
            if type(field) is FunctionType and not name.startswith("_"):
                self.add(f"method {kind_of(type(value))} {name}", lambda _, *args: None, "", "", type(value))
            elif name.isidentifier() and not name.startswith("_"):
                self.add_attribute(type(value), name)

    def add_attribute(self, owner: type, name: str, home: str = "") -> str | None:
        return self.add(f"attribute {kind_of(owner)} {name}", lambda _: None, home, "", owner)

    def add(self, callee: str, function: Any, home: str, result: str, receiver: type | None) -> str | None:
        if callee not in self.said:
            try:
                parameters = list(inspect.signature(function).parameters.values())
            except (TypeError, ValueError):
                self.said[callee] = False
                return None
            fields: Fields = ["", kind_of(receiver), 0] if receiver else []
            for parameter in parameters[bool(receiver) :]:
                fields += self.describe(parameter, function)
            name = re.split("[ .:]", callee)[-1]
            self.send("signature", callee, name, home, result, "", *fields)
            self.said[callee] = True
        return callee if self.said[callee] else None

    def describe(self, parameter: inspect.Parameter, function: Any) -> Fields:
        annotation, kind = parameter.annotation, ""
        written = getattr(annotation, "__name__", "") if type(annotation) is type else str(annotation)
        words = re.findall(r"\w+", written) if annotation is not parameter.empty else []
        examples = [example for word in words for example in EXAMPLES.get(word.lower(), [])]
        if words and words[0].lower() in ("list", "dict", "set", "tuple"):
            examples = EXAMPLES[words[0].lower()]
        names = getattr(sys.modules.get(getattr(function, "__module__", "")), "__dict__", {})
        for named in (names.get(word) for word in words):
            if isinstance(named, type) and self.home_of(named):
                kind = "" if examples and examples != [None] else kind_of(named)
                examples = [*examples, *named] if issubclass(named, enum.Enum) else examples
        default = parameter.default
        if default is not parameter.empty and default is not None and encode(default)[0] != "object":
            examples = [*examples, default]
        name = parameter.name + ("=" if parameter.kind is parameter.KEYWORD_ONLY else "")
        if parameter.kind is parameter.VAR_POSITIONAL:
            name, kind, examples = "*", "tuple", [(), (1,), ("a",)]
        elif parameter.kind is parameter.VAR_KEYWORD:
            name, kind, examples = "**", "dict", [{}, {"a": 1}]
        encoded = [encode(example) for example in examples or ([] if kind else ANYTHING)]
        if "Callable" in words or not (words or name.startswith("*")):
            encoded += FUNCTIONS if words else FUNCTIONS[-1:]
        if default is not parameter.empty or name.startswith("*"):
            encoded.append(["omitted", "", ""])
        return [name, kind, len(encoded), *(field for example in encoded for field in example)]
