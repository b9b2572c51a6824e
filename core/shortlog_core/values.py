"""What the core's values are made of."""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, fields
from typing import Any, Self, TypeVar, cast, dataclass_transform

T = TypeVar("T")
Json = dict[str, Any]


@dataclass_transform(frozen_default=True, kw_only_default=True)
def frozen(cls: type[T]) -> type[T]:
    """A frozen dataclass with keyword fields. Compiling each class its own of these methods would slow the start."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or dataclass makes one up, by inspecting the class
    made: Any = dataclass(init=False, kw_only=True, slots=True, eq=False, repr=False, match_args=False)(cls)
    defaults = {each.name: each.default for each in fields(made) if each.default is not MISSING}
    setters = {each.name: getattr(made, each.name).__set__ for each in fields(made)}

    def initialise(self: object, **given: object) -> None:
        if (values := defaults | given).keys() != setters.keys():
            raise TypeError(f"{cls.__name__} takes {', '.join(setters)}, not {', '.join(given)}")
        for name, value in values.items():
            setters[name](self, value)

    made.__init__, made.__setattr__, made.__delattr__ = initialise, _refuse, _refuse
    made.__eq__, made.__hash__, made.__repr__ = _equal, _hash, _shown
    return cast(type[T], made)


def _refuse(value: object, name: str, _: object = None) -> None:
    raise FrozenInstanceError(f"{type(value).__name__}.{name} cannot be changed")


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
