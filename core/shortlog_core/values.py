"""Building blocks for the core's immutable values: frozen dataclasses that are quick to define, and a memo."""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, fields
from typing import Any, NamedTuple, Self, TypeVar, cast, dataclass_transform

T = TypeVar("T")
Json = dict[str, Any]


@dataclass_transform(frozen_default=True, kw_only_default=True)
def frozen(cls: type[T]) -> type[T]:
    """Like `@dataclass(frozen=True, kw_only=True, slots=True)`, but faster at import time.

    `dataclass` generates and compiles `__init__`, `__eq__` and the rest for each class, which is slow. This decorator
    installs ready-made generic methods instead.
    """
    return _with_shared_methods(cls, in_order=False)


@dataclass_transform(frozen_default=True)
def frozen_in_order(cls: type[T]) -> type[T]:
    """Like `frozen`, but the fields may be passed as positional arguments as well as by keyword."""
    return _with_shared_methods(cls, in_order=True)


def _with_shared_methods(cls: type[T], *, in_order: bool) -> type[T]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # without a docstring, `dataclass` builds one by slow inspection
    new_class: Any = dataclass(init=False, kw_only=True, slots=True, eq=False, repr=False, match_args=False)(cls)
    defaults = {field.name: field.default for field in fields(new_class) if field.default is not MISSING}
    # For each field, in order, the `__set__` of its slot. `initialise` cannot assign in the usual way, because
    # `__setattr__` is replaced below with a function that always raises.
    setters = {field.name: getattr(new_class, field.name).__set__ for field in fields(new_class)}

    def initialise(self: object, *by_position: object, **arguments: object) -> None:
        if by_position:
            named = dict(zip(setters, by_position, strict=False))
            if not in_order or len(named) < len(by_position) or named.keys() & arguments.keys():
                raise TypeError(f"{cls.__name__} cannot take {len(by_position)} of its fields by position")
            arguments |= named
        values = defaults | arguments
        if values.keys() != setters.keys():  # a field is missing, or an argument is unknown
            raise TypeError(f"{cls.__name__} takes {', '.join(setters)}, not {', '.join(arguments)}")
        for name, value in values.items():
            setters[name](self, value)

    new_class.__init__ = initialise
    new_class.__setattr__ = _raise_frozen
    new_class.__delattr__ = _raise_frozen
    new_class.__eq__ = _equal
    new_class.__hash__ = _hash
    new_class.__repr__ = _repr
    return cast(type[T], new_class)


def _raise_frozen(value: object, name: str, _: object = None) -> None:
    raise FrozenInstanceError(f"{type(value).__name__}.{name} cannot be changed")


def _compared_fields(value: Any) -> tuple[object, ...]:
    return tuple(getattr(value, field.name) for field in fields(value) if field.compare)


def _equal(value: object, other: object) -> bool:
    return type(value) is type(other) and _compared_fields(value) == _compared_fields(other)


def _hash(value: object) -> int:
    return hash(_compared_fields(value))


def _repr(value: Any) -> str:
    shown = ", ".join(f"{field.name}={getattr(value, field.name)!r}" for field in fields(value))
    return f"{type(value).__name__}({shown})"


class _Memo(NamedTuple):
    work: object
    argument: object
    result: Any


class Remembering:
    """A mixin that gives an immutable value a one-entry cache. See `kept`."""

    __slots__ = ("_memo",)

    def kept(self, work: Callable[[Self, Any], T], argument: object = None) -> T:
        """Returns `work(self, argument)`, from the cache if the previous call had the same function and argument."""
        memo: _Memo | None = getattr(self, "_memo", None)
        if memo is not None and memo.work is work:
            is_same_argument = memo.argument is argument or memo.argument == argument  # `is` is far quicker
            if is_same_argument:
                result: T = memo.result
                return result
        result = work(self, argument)
        object.__setattr__(self, "_memo", _Memo(work, argument, result))  # plain assignment fails on a frozen class
        return result
