"""Running the suite, and noting each call that it makes into production code."""

from __future__ import annotations

import inspect
import sys
from types import CodeType, FrameType
from typing import Any

from .catalogue import Catalogue, is_public
from .events import Driver
from .values import FUNCTIONS, Fields, encode, kind_of
from .wire import encode as encode_line

PER_TEST = 300
RESUMES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def code_of(member: Any) -> object:
    member = getattr(member, "__func__", member)
    return getattr(inspect.unwrap(member), "__code__", None) if callable(member) else None


class Recorder(Driver):
    explains = False

    def __init__(self, log: str, files: dict[str, str]) -> None:
        super().__init__()
        self.log = open(log, "ab", buffering=0)
        self.catalogue = Catalogue(self.send, files)
        #: By identity: each object that a call returned, with that call's number.
        self.made: dict[int, tuple[object, int]] = {}
        self.count = 0
        self.room = PER_TEST
        #: The outermost frame of production code that is running.
        self.running: FrameType | None = None
        self.number = 0

    def send(self, *fields: object) -> None:
        self.log.write(encode_line(*fields))

    def before_imports(self) -> None:
        sys.settrace(self.enter)

    def begin(self, key: str) -> None:
        self.room, self.running = PER_TEST, None
        self.send("test", key)
        sys.settrace(self.enter)

    def end(self, key: str) -> None:
        self.room = PER_TEST
        self.send("test", "")

    def finish(self) -> None:
        sys.settrace(None)
        for module in self.catalogue.modules():
            self.catalogue.add_module(module)

    def enter(self, frame: FrameType, _event: str, _argument: object) -> Any:
        code = frame.f_code
        is_generated = code.co_name == "__init__" and code.co_filename.startswith("<")
        if self.running or self.room <= 0 or not (code.co_filename in self.catalogue.files or is_generated):
            return None
        self.number = 0
        if code.co_flags & inspect.CO_NEWLOCALS and frame.f_trace is None:
            try:
                if not self.record(frame):
                    return None
            except Exception:  # The project's objects may refuse to be looked at, in any way.
                return None
        self.running, frame.f_trace_lines = frame, False
        return self.leave

    def leave(self, frame: FrameType, event: str, result: object) -> Any:
        if event == "return" and frame is self.running:
            self.running = None
            code = frame.f_code
            made = frame.f_locals.get(code.co_varnames[0]) if code.co_name == "__init__" else result
            if self.number and not code.co_flags & RESUMES:
                self.made[id(made)] = (made, self.number)
        return self.leave

    def record(self, frame: FrameType) -> bool:
        """Returns whether a test could make this call, whatever its arguments."""
        code, given = frame.f_code, frame.f_locals
        caller = frame.f_back.f_code.co_filename if frame.f_back else ""
        if caller in self.catalogue.files and not is_public(code.co_name) and code.co_name != "__init__":
            return False
        first = given.get(code.co_varnames[0]) if code.co_argcount else None
        callee, function = self.resolve(code, first, frame.f_globals)
        if callee is None:
            return False
        arguments: Fields = []
        for parameter in inspect.signature(function).parameters.values():
            value = given[parameter.name]
            is_rest = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            is_omitted = value is parameter.default or is_rest and not value
            fields = encode(value, self.recall)
            # A call with a stand-in is a better start than none.
            if is_omitted or fields[0] == "object" and parameter.default is not parameter.empty:
                fields = ["omitted", "", ""]
            elif fields[0] == "object" and inspect.isroutine(value):
                fields = FUNCTIONS[self.count % len(FUNCTIONS)]
            arguments += fields
        self.count, self.room = self.count + 1, self.room - 1
        self.number = self.count
        self.send("call", self.number, callee, *arguments)
        return True

    def resolve(self, code: CodeType, first: Any, names: dict[str, Any]) -> tuple[str | None, Any]:
        """The callee, and what has the parameters that a test gives it."""
        name, catalogue = code.co_name, self.catalogue
        if code_of(names.get(name)) is code:
            return catalogue.add_function(names[name]), names[name]
        classes = [own for own in names.values() if isinstance(own, type)]
        for owner in [first if isinstance(first, type) else type(first), *classes]:
            member = inspect.getattr_static(owner, name, None)
            if isinstance(member, property) and code in (code_of(member.fget), code_of(member.fset)):
                getter = catalogue.add_member(owner, name)
                if code is code_of(member.fget):
                    return getter, member.fget
                return f"assign {kind_of(owner)} {name}", member.fset
            if code_of(member) is not code or not catalogue.home_of(owner):
                continue
            if name == "__init__":
                return (catalogue.add_function(owner) if type(first) is owner else None), owner
            return catalogue.add_member(owner, name), getattr(owner, name)
        return None, None

    def recall(self, value: object) -> Fields | None:
        if id(value) in self.made:
            return ["made", kind_of(type(value)), self.made[id(value)][1]]
        for module in self.catalogue.modules():
            for name, own in list(vars(module).items()):
                if own is value and not name.startswith("_"):
                    return ["named", kind_of(type(value)), f"{module.__name__}:{name}"]
        return None
