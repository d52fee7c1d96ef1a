"""Telling whether a mutant would give the value that the original is about to give.

Both expressions are evaluated on stand-ins for the variables. A stand-in raises an error wherever the real
object would run code of its own, so nothing has an effect. Any error counts as a different value.
"""

from __future__ import annotations

from inspect import CO_OPTIMIZED
from types import CodeType, FrameType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any, NoReturn

from .snippets import compile_snippet

#: A site that runs more often than this in one test counts as changing a value there.
MOST_EVALUATIONS = 12
PLAIN = (str, int, bool, type(None), float, bytes)
CONTAINERS = (list, tuple, dict, set, frozenset)
ABSENT = object()


class Unsafe(Exception):
    pass


def is_among(kind: type, kinds: tuple[type, ...]) -> bool:
    """A class's metaclass may define ``==``."""
    return type(kind) is type and kind in kinds


def class_attribute(kind: type, name: str) -> Any:
    for base in kind.__mro__:
        if (found := base.__dict__.get(name, ABSENT)) is not ABSENT:
            return found
    return ABSENT


def is_inherited(value: object, name: str) -> bool:
    return class_attribute(type(value), name) is vars(object)[name]


class StandIn:
    __slots__ = ("parts",)

    def __init__(self, value: object, scope: Scope) -> None:
        self.parts = value, scope

    def __getattribute__(self, name: str) -> Any:
        value, scope = parts_of(self)
        kind, found = type(value), class_attribute(type(value), name)
        if kind is ModuleType and found is ABSENT:
            return scope.wrap(vars(value)[name])
        if kind is type and found is ABSENT:
            found = class_attribute(value, name)
            if found is not ABSENT and class_attribute(type(found), "__get__") is ABSENT:
                return scope.wrap(found)
        elif (kind is SimpleNamespace or is_inherited(value, "__getattribute__")) and (
            found is ABSENT
            or type(found) is MemberDescriptorType
            or class_attribute(type(found), "__get__") is ABSENT
        ):
            return scope.wrap(object.__getattribute__(value, name))
        raise Unsafe

    def __bool__(self) -> bool:
        value = parts_of(self)[0]
        kind = type(value)
        if (
            is_among(kind, CONTAINERS)
            or class_attribute(kind, "__bool__") is class_attribute(kind, "__len__") is ABSENT
        ):
            return bool(value)
        raise Unsafe

    def __eq__(self, other: object) -> bool:
        sides = [parts_of(side)[0] for side in (self, other) if not is_among(type(side), PLAIN)]
        if all(is_inherited(side, "__eq__") and is_inherited(side, "__ne__") for side in sides):
            return self is other
        raise Unsafe

    def __len__(self) -> int:
        return len(container_of(self))

    def __getitem__(self, key: object) -> object:
        if not is_among(type(key), PLAIN):
            raise Unsafe
        return parts_of(self)[1].wrap(container_of(self)[key])

    def __contains__(self, item: object) -> bool:
        container = container_of(self)
        is_hashed = not isinstance(container, (list, tuple))
        is_plain = is_hashed or (
            len(container) < 50 and all(is_among(type(part), PLAIN) for part in container)
        )
        if not (is_plain and is_among(type(item), PLAIN)):
            raise Unsafe
        return item in container

    def __repr__(self) -> NoReturn:
        raise Unsafe


parts_of = vars(StandIn)["parts"].__get__


def container_of(stand_in: StandIn) -> Any:
    value = parts_of(stand_in)[0]
    if not is_among(type(value), CONTAINERS):
        raise Unsafe
    return value


def is_instance(subject: object, wanted: Any) -> bool:
    value = parts_of(subject)[0] if type(subject) is StandIn else subject
    kinds = [parts_of(kind)[0] for kind in wanted] if type(wanted) is tuple else [parts_of(wanted)[0]]
    if not all(type(kind) is type for kind in kinds):
        raise Unsafe
    # An object that is no instance is asked for its `__class__`, which a proxy or a mock may compute.
    getter = class_attribute(type(value), "__getattribute__")
    if type(getter) is not type(vars(object)["__getattribute__"]) or not is_inherited(value, "__class__"):
        raise Unsafe
    return isinstance(value, tuple(kinds))


class Scope:
    """The variables of a frame, for ``eval``."""

    def __init__(self, frame: FrameType, variables: Any, multiplies: bool) -> None:
        self.frame = frame
        self.variables = variables
        self.multiplies = multiplies
        self.stand_ins: dict[int, StandIn] = {}

    def __getitem__(self, name: str) -> object:
        value = self.variables.get(name, ABSENT)
        if value is ABSENT:
            frame, code = self.frame, self.frame.f_code
            value = frame.f_globals.get(name, frame.f_builtins.get(name, ABSENT))
            if value is ABSENT or name in code.co_varnames + code.co_cellvars + code.co_freevars:
                raise Unsafe
        return len if value is len else is_instance if value is isinstance else self.wrap(value)

    def wrap(self, value: object) -> object:
        kind = type(value)
        if type(kind) is type and kind in PLAIN:
            # A repeated string might fill the memory.
            if self.multiplies and kind in (str, bytes):
                raise Unsafe
            return value
        return self.stand_ins.setdefault(id(value), StandIn(value, self))


class Comparison:
    """An expression, with its mutants by the numbers of the counters that are set once they differ."""

    def __init__(self, is_condition: bool, original: str, mutants: dict[int, str]) -> None:
        self.is_condition = is_condition
        self.texts = {-1: original, **mutants}
        self.flags = list(mutants)
        self.codes: dict[int, CodeType] = {}
        self.multiplies = any("*" in text for text in self.texts.values())

    def value(self, flag: int, scope: Any) -> object:
        if flag not in self.codes:
            self.codes[flag] = compile_snippet(f"({self.texts[flag]}\n)", "<mutant>", "eval")
        code = self.codes[flag]
        if self.multiplies and any(type(constant) in (str, bytes, tuple) for constant in code.co_consts):
            raise Unsafe
        value = eval(code, NO_NAMES, scope)
        return bool(value) if self.is_condition else value

    def differing(self, flags: list[int], frame: FrameType) -> list[int]:
        variables = frame.f_locals
        scope = Scope(frame, variables, self.multiplies)
        try:
            original = self.value(-1, scope)
            return [flag for flag in flags if not self.gives(original, flag, scope)]
        except Exception:
            return flags
        finally:
            # Nothing of ours may keep an object alive. Before Python 3.13, the frame keeps this copy of its
            # variables.
            scope.stand_ins.clear()
            if type(variables) is dict and frame.f_code.co_flags & CO_OPTIMIZED:
                variables.clear()

    def gives(self, original: Any, flag: int, scope: Scope) -> bool:
        try:
            value: Any = self.value(flag, scope)
        except Exception:
            return False
        if value is original:
            return True
        if type(value) is not type(original) or not is_among(type(value), PLAIN):
            return False
        return bool(value.hex() == original.hex() if type(value) is float else value == original)


NO_NAMES: dict[str, Any] = {"__builtins__": {}}
