"""What the core's values are made of."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Self, TypeVar, dataclass_transform

T = TypeVar("T")
Json = dict[str, Any]


@dataclass_transform(frozen_default=True, kw_only_default=True)
def frozen(cls: type[T]) -> type[T]:
    """A frozen dataclass with keyword fields. Compiling each class its own of these methods would slow the start."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or dataclass makes one up, by inspecting the class
    for name, method in (("__eq__", _equal), ("__hash__", _hash), ("__repr__", _shown)):
        setattr(cls, name, method)
    return dataclass(frozen=True, kw_only=True, slots=True, eq=False, repr=False)(cls)


def _compared(value: Any) -> tuple[object, ...]:
    return tuple(getattr(value, each.name) for each in fields(value) if each.compare)


def _equal(value: object, other: object) -> bool:
    return type(value) is type(other) and _compared(value) == _compared(other)


def _hash(value: object) -> int:
    return hash(_compared(value))


def _shown(value: Any) -> str:
    shown = ", ".join(f"{each.name}={getattr(value, each.name)!r}" for each in fields(value))
    return f"{type(value).__name__}({shown})"


class Remembering:
    """A value that keeps the last thing worked out from it, so that the work travels with it."""

    __slots__ = ("_kept",)

    def kept(self, work: Callable[[Self, Any], T], given: object = None) -> T:
        last = getattr(self, "_kept", None)
        if last is None or last[0] is not work or (last[1] is not given and last[1] != given):
            object.__setattr__(self, "_kept", last := (work, given, work(self, given)))
        result: T = last[2]
        return result
