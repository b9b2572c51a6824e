"""What the core's values are made of."""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, fields
from typing import Any, NamedTuple, Self, TypeVar, cast, dataclass_transform

T = TypeVar("T")
Json = dict[str, Any]


@dataclass_transform(frozen_default=True, kw_only_default=True)
def frozen(cls: type[T]) -> type[T]:
    """Makes a frozen dataclass with keyword fields. All share their methods: compiling its own for each is slow."""
    return _with_shared_methods(cls, in_order=False)


@dataclass_transform(frozen_default=True)
def frozen_in_order(cls: type[T]) -> type[T]:
    """Does as `frozen`, but the fields may also be given by position."""
    return _with_shared_methods(cls, in_order=True)


def _with_shared_methods(cls: type[T], *, in_order: bool) -> type[T]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or dataclass makes one up, by inspecting the class
    made: Any = dataclass(init=False, kw_only=True, slots=True, eq=False, repr=False, match_args=False)(cls)
    defaults = {field.name: field.default for field in fields(made) if field.default is not MISSING}
    # Each slot's own setter goes past `__setattr__`, which refuses.
    setters = {field.name: getattr(made, field.name).__set__ for field in fields(made)}

    def initialise(self: object, *by_position: object, **arguments: object) -> None:
        if by_position and not in_order:
            raise TypeError(f"{cls.__name__} takes its fields by name")
        values = defaults | arguments
        if by_position:
            values.update(zip(setters, by_position, strict=False))
        if values.keys() != setters.keys():
            raise TypeError(f"{cls.__name__} takes {', '.join(setters)}, not {', '.join(arguments)}")
        for name, value in values.items():
            setters[name](self, value)

    made.__init__ = initialise
    made.__setattr__ = _refuse
    made.__delattr__ = _refuse
    made.__eq__ = _equal
    made.__hash__ = _hash
    made.__repr__ = _shown
    return cast(type[T], made)


def _refuse(value: object, name: str, _: object = None) -> None:
    raise FrozenInstanceError(f"{type(value).__name__}.{name} cannot be changed")


def _compared(value: Any) -> tuple[object, ...]:
    return tuple(getattr(value, field.name) for field in fields(value) if field.compare)


def _equal(value: object, other: object) -> bool:
    return type(value) is type(other) and _compared(value) == _compared(other)


def _hash(value: object) -> int:
    return hash(_compared(value))


def _shown(value: Any) -> str:
    shown = ", ".join(f"{field.name}={getattr(value, field.name)!r}" for field in fields(value))
    return f"{type(value).__name__}({shown})"


class _Memo(NamedTuple):
    work: object
    argument: object
    result: Any


class Remembering:
    """A value that keeps the last thing worked out from it, so that the work travels with it."""

    __slots__ = ("_memo",)

    def kept(self, work: Callable[[Self, Any], T], argument: object = None) -> T:
        """`work(self, argument)`, which is not done again if it was the last work asked for."""
        memo: _Memo | None = getattr(self, "_memo", None)
        if memo is not None and memo.work is work:
            is_same_argument = memo.argument is argument or memo.argument == argument  # `is` is far quicker
            if is_same_argument:
                result: T = memo.result
                return result
        result = work(self, argument)
        object.__setattr__(self, "_memo", _Memo(work, argument, result))  # the value itself may be frozen
        return result
