"""What the core's values are made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar, dataclass_transform

T = TypeVar("T")
Json = dict[str, Any]


@dataclass_transform(frozen_default=True, kw_only_default=True)
def frozen(cls: type[T]) -> type[T]:
    return dataclass(frozen=True, kw_only=True, slots=True)(cls)


class Remembering:
    """A value that keeps the last thing worked out from it, so that the work travels with it."""

    __slots__ = ("_kept",)

    def kept(self, work: Callable[[Self, Any], T], given: object = None) -> T:
        last = getattr(self, "_kept", None)
        if last is None or last[0] is not work or (last[1] is not given and last[1] != given):
            object.__setattr__(self, "_kept", last := (work, given, work(self, given)))
        result: T = last[2]
        return result
