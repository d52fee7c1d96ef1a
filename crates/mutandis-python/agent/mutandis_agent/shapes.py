"""How to see all the state that an object holds, without running any code of the project's."""

from __future__ import annotations

import _thread
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from gc import get_referents
from io import BytesIO, TextIOWrapper
from itertools import chain
from operator import attrgetter, itemgetter
from pathlib import PurePath
from types import CodeType, FunctionType, MemberDescriptorType
from typing import Any, NamedTuple

from .memory import WORD, Memory


def nothing(_: object) -> list[Any]:
    return []


class Shape(NamedTuple):
    #: The objects that it holds. Those of a dictionary are found apart from these.
    parts: Callable[[Any], list[Any]] = nothing
    #: Whether its parts can change. They must then change whenever the garbage collector's view of it does.
    is_mutable: bool = False
    #: Whether the order of its parts means anything.
    is_ordered: Callable[[Any], bool] = lambda _: True
    is_dictionary: bool = False
    #: Gives the state that is in no part, as a plain value.
    reader: Callable[[Any], object] | None = None
    #: Whether the rest of its state is in the fields that it has in C. Those mean nothing in another process.
    has_fields: bool = False
    #: Tells it from other objects of its type, by what never changes.
    label: Callable[[Any], object] = lambda _: ""
    is_opaque: Callable[[Any], bool] = lambda _: False


LEAF = Shape()
FROZEN = Shape(get_referents)
CONTAINER = Shape(get_referents, is_mutable=True)
OPAQUE = Shape(is_opaque=lambda _: True)

#: Types that are written in C, by their names.
VALUES = "bool bytes complex float range str Decimal date datetime time timedelta timezone ZoneInfo"
LEAVES = (
    "NoneType NotImplementedType ellipsis object ReferenceType ProxyType CallableProxyType ContextVar "
    "Token tzinfo _lru_list_elem _abc_data TypeVar TypeVarTuple ParamSpec ParamSpecArgs ParamSpecKwargs "
    "TypeAliasType Generic NoDefaultType ForwardRef _tuplegetter PyCapsule EncodingMap UCD Dialect "
    "DirEntry traceback frame _PlaceholderType _IOBase _RawIOBase _BufferedIOBase _TextIOBase"
)
NAMED = "method_descriptor wrapper_descriptor getset_descriptor member_descriptor classmethod_descriptor"
FROZEN_TYPES = (
    "tuple method property staticmethod classmethod mappingproxy partial slice itemgetter attrgetter "
    "methodcaller GenericAlias UnionType Union dict_keys dict_values dict_items super instancemethod "
    "KeyWrapper odict_keys odict_values odict_items Scanner Encoder"
)
CONTAINERS = "list deque cell SimpleNamespace module map filter zip callable_iterator"
FILES = "FileIO BufferedReader BufferedWriter BufferedRandom TextIOWrapper"
#: These iterators, like ``_tee``, keep their positions in memory that their fields only point to. But their
#: last field shows that they are used up, as those are that gave a test its parameters.
COMBINERS = "product permutations combinations combinations_with_replacement"
HAS_STOPPED = (1).to_bytes(WORD, "little")
#: The modules whose types are known by those names.
KNOWN_MODULES = frozenset(
    "builtins types typing collections _collections functools _functools operator _operator weakref "
    "_weakref _abc datetime decimal zoneinfo re _struct _thread _io _random _contextvars _json _csv array "
    "posix unicodedata itertools _queue".split()
)
#: What code can set on a function.
OF_FUNCTIONS = (
    "__code__ __defaults__ __kwdefaults__ __dict__ __doc__ __module__ __name__ __qualname__".split()
)
READ_FUNCTION = attrgetter(*OF_FUNCTIONS)
#: What each value that a mutant has swapped in has replaced, by its address.
ORIGINALS: dict[int, object] = {}


def function_parts(function: FunctionType) -> list[Any]:
    """A mutant's own swap is no change."""
    return [ORIGINALS.get(id(part), part) for part in READ_FUNCTION(function)]


def code_label(code: CodeType) -> object:
    constants = [code_label(each) if type(each) is CodeType else each for each in code.co_consts]
    return code.co_name, code.co_firstlineno, code.co_code, code.co_names, constants


def written_in_c(kind: type) -> type:
    """The nearest base with more fields than its slots and its dictionary, or else ``object``."""
    while (base := kind.__base__) is not None:
        own = vars(kind)
        slots = (
            sum(type(value) is MemberDescriptorType for value in own.values()) if "__slots__" in own else 0
        )
        has_dictionary = kind.__dictoffset__ > 0 or kind.__dictoffset__ != 0 and kind.__itemsize__ != 0
        slots += has_dictionary and not base.__dictoffset__
        slots += kind.__weakrefoffset__ > 0 and not base.__weakrefoffset__
        if kind.__basicsize__ > base.__basicsize__ + WORD * slots or kind.__itemsize__ != base.__itemsize__:
            break
        kind = base
    return kind


def shape_of_type(kind: type, memory: Memory) -> Shape:
    """The shape of an instance that is no function and no class."""
    if issubclass(kind, PurePath):
        # A path keeps what it has computed from its text.
        return Shape(label=PurePath.__str__)
    base = written_in_c(kind)
    shape = shape_of_base(base, memory)
    if shape is OPAQUE or shape.parts not in (nothing, get_referents):
        return shape if kind is base or base is _thread._local else OPAQUE
    if kind.__dictoffset__ and base.__name__ not in FILES.split():
        return shape._replace(parts=with_attributes, is_mutable=True)
    has_slots = kind.__basicsize__ > base.__basicsize__
    return shape._replace(parts=get_referents, is_mutable=True) if has_slots else shape


def attributes(value: object) -> object:
    """An instance's dictionary. The interpreter makes it only when it is first asked for."""
    for base in type(value).__mro__:
        if type(slot := vars(base).get("__dict__")).__name__ in ("getset_descriptor", "member_descriptor"):
            with suppress(TypeError, AttributeError):
                return slot.__get__(value)  # type: ignore[union-attr]
    return None


def with_attributes(value: object) -> list[Any]:
    names = attributes(value)
    parts = get_referents(value)
    return parts if any(part is names for part in parts) else [*parts, names]


#: An object of C code that has all its state in its parts and its fields.
WITH_FIELDS = Shape(with_attributes, is_mutable=True, has_fields=True)


def is_text_in_memory(value: object) -> bool:
    """Such a stream is no file, though it has a file's type."""
    kind = type(value)
    return issubclass(kind, TextIOWrapper) and any(
        issubclass(type(part), BytesIO) for part in get_referents(value)
    )


def shape_of_base(base: Any, memory: Memory) -> Shape:
    name = base.__name__
    if issubclass(base, BaseException):
        return CONTAINER
    if issubclass(base, tuple):
        return FROZEN
    if base.__module__ not in KNOWN_MODULES:
        return OPAQUE
    if name == "int":
        return Shape(label=lambda number: hex(int.__index__(number)))
    by_names = [
        (VALUES, Shape(label=base.__repr__)),
        (LEAVES, LEAF),
        (NAMED, Shape(label=lambda value: value.__qualname__)),
        (FROZEN_TYPES, FROZEN),
        (CONTAINERS, CONTAINER),
        (FILES, Shape(reader=lambda file: is_closed(base, file), is_opaque=partial(is_a_tests_file, base))),
        ("dict", Shape(is_dictionary=True)),
        ("defaultdict OrderedDict", CONTAINER._replace(is_dictionary=True)),
        ("set", CONTAINER._replace(is_ordered=lambda _: False)),
        ("frozenset", FROZEN._replace(is_ordered=lambda _: False)),
        (
            "builtin_function_or_method builtin_method method-wrapper",
            FROZEN._replace(label=lambda value: value.__name__),
        ),
        ("code", Shape(label=code_label)),
        ("Pattern", Shape(label=lambda pattern: (pattern.pattern, pattern.flags))),
        ("Match", Shape(label=lambda found: (found.re.pattern, found.string, found.regs))),
        ("Struct", Shape(label=lambda layout: layout.format)),
        ("bytearray array memoryview", Shape(reader=read_buffer)),
        (
            "StringIO BytesIO",
            Shape(reader=lambda file: is_closed(base, file) or (base.getvalue(file), base.tell(file))),
        ),
        ("Random", Shape(reader=lambda generator: base.getstate(generator))),
        ("lock", Shape(reader=lambda lock: lock.locked())),
        ("RLock", Shape(reader=lambda lock: base.__repr__(lock).partition("count=")[2].partition(" ")[0])),
        ("count", Shape(reader=base.__repr__)),
        ("_local", Shape(lambda local: [_thread._local.__getattribute__(local, "__dict__")])),
        ("generator", Shape(generator_parts, is_mutable=True, reader=generator_position)),
        ("_lru_cache_wrapper", Shape(with_attributes, is_mutable=True, is_ordered=is_full)),
    ]
    if base.__module__ == "decimal" and name == "Context":
        return Shape(reader=read_context)
    for names, shape in by_names:
        if name in names.split():
            return shape
    is_iterator = base.__module__ in ("builtins", "itertools") and hasattr(base, "__next__")
    if name in COMBINERS.split() and memory.words is not None:
        return Shape(is_opaque=lambda iterator: memory.fields(iterator)[-WORD:] != HAS_STOPPED)
    if (is_iterator and name != "_tee" or name == "IncrementalNewlineDecoder") and memory.words is not None:
        return CONTAINER._replace(has_fields=True)
    return OPAQUE


def read_context(context: Any) -> tuple[object, ...]:
    """Those of ``decimal``. Almost any calculation sets one of the flags."""
    signals = [
        tuple(signal.__name__ for signal, is_on in some.items() if is_on)
        for some in (context.flags, context.traps)
    ]
    return (
        *signals,
        context.prec,
        context.rounding,
        context.Emin,
        context.Emax,
        context.capitals,
        context.clamp,
    )


def read_buffer(value: Any) -> bytes | None:
    with suppress(ValueError):
        return bytes(memoryview(value))
    return None


def is_closed(base: Any, file: object) -> bool:
    try:
        return bool(base.closed.__get__(file))
    except ValueError:
        return True


def is_a_tests_file(base: Any, file: object) -> bool:
    with suppress(OSError, ValueError):
        return not is_closed(base, file) and base.fileno(file) > 2
    return True


def generator_position(generator: Any) -> int | None:
    return None if generator.gi_frame is None else int(generator.gi_frame.f_lasti)


def generator_parts(generator: Any) -> list[Any]:
    """Before Python 3.11 a generator's variables are in its frame, where the collector's view of it ends."""
    frame = generator.gi_frame
    return [*get_referents(generator), *(get_referents(frame) if frame is not None else ())]


def is_full(cached: Any) -> bool:
    """Only then does the order of a cache's last uses decide anything."""
    info = type(cached).cache_info(cached)
    return bool(info.currsize == info.maxsize)


def items_of(dictionary: Any) -> list[Any]:
    """Each key and then its value."""
    return list(chain.from_iterable(dict.items(dictionary)))


def namespace_items(passed_over: Collection[object], dictionary: Any) -> list[Any]:
    """The same for a dictionary whose order means nothing."""
    items = [item for item in dict.items(dictionary) if item[0] not in passed_over]
    with suppress(TypeError):
        items.sort(key=itemgetter(0))
    return list(chain.from_iterable(items))
