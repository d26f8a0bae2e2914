"""What a model's dataclasses may declare about their fields.

A dataclass is its own schema: every field is stored, and is checked against its annotation when
a file is opened, never when the class is built. An array must have its annotation's dtype and be
finite. `Annotated` adds the markers below, or bounds such as `annotated_types.Gt(0)`.

A class may also define two methods:

- `sizes()` gives dimensions by name to its own arrays and to those of all its parts. It runs
  before they are checked, so it must call no kernel.
- `validate()` runs once they are checked, and calls `expect` on what cannot be declared.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import GenericAlias
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from annotated_types import Ge, Gt, Interval, Predicate
from numpy.typing import NDArray

T = TypeVar("T")

Size = int | str | None
"""A number, None for any, or a name with an optional "+1".

A name is an attribute of the object (a number, or something with a length), or else comes from
`sizes()`, or else only has to agree among the object's own arrays.
"""

Natural = Annotated[int, Interval(ge=0, lt=2**63)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Proportion = Annotated[float, Interval(ge=0, le=1)]
# JSON can spell half of a character, which no terminal or page can hold.
Text = Annotated[str, Predicate(lambda text: text.encode(errors="ignore").decode() == text)]


def expect(holds: object, fault: str) -> None:
    """Refuse a file unless something `holds`. `fault` completes "The file is damaged: "."""
    if not holds:
        raise ValueError(fault)


@dataclass(frozen=True, init=False)
class Array:
    """The shape and values of every array in a field. No `shape` is any shape."""

    shape: tuple[Size, ...]
    low: float | None
    high: float | None
    into: str | None
    """The dimension that the values index. They are at least 0, unless `low` says otherwise."""
    order: Literal["sorted", "rising"] | None
    """Along the last axis. Rising values never repeat."""
    blanks: bool
    """Whether NaN may occur."""
    empty: bool
    """Whether it may have no values."""

    def __init__(
        self,
        *shape: Size,
        low: float | None = None,
        high: float | None = None,
        into: str | None = None,
        order: Literal["sorted", "rising"] | None = None,
        blanks: bool = False,
        empty: bool = True,
    ) -> None:
        low = 0 if into and low is None else low
        vars(self).update(
            shape=shape, low=low, high=high, into=into, order=order, blanks=blanks, empty=empty
        )

    def fault(self, array: NDArray[Any], size_of: Callable[..., int]) -> str | None:
        """`size_of(name, own)` gives a dimension, and takes `own` for one that is still free."""
        if self.shape and array.ndim != len(self.shape):
            return f"has {array.ndim} dimensions, not {len(self.shape)}"
        for size, own in zip(self.shape, array.shape, strict=False):
            wanted = size_of(size, own) if isinstance(size, str) else size
            if wanted not in (None, own):
                return f"has the wrong shape: {own} in place of {wanted}"
        if not array.size:
            return None if self.empty else "is empty"
        if array.dtype.kind == "f" and (
            np.isinf(array).any() if self.blanks else not np.isfinite(array).all()
        ):
            return "is not finite"
        high = size_of(self.into) - 1 if self.into else self.high
        if (self.low is not None and (array < self.low).any()) or (
            high is not None and (array > high).any()
        ):
            return "is out of range"
        falls = np.less_equal if self.order == "rising" else np.less
        if self.order and falls(array[..., 1:], array[..., :-1]).any():
            return "is out of order"
        return None


@dataclass(frozen=True)
class Offsets:
    """Where each of `runs` runs begins among `items`, and where the last ends. None is empty."""

    runs: str
    items: str

    def fault(self, array: NDArray[Any], size_of: Callable[..., int]) -> str | None:
        if fault := Array(f"{self.runs}+1", order="rising", empty=False).fault(array, size_of):
            return fault
        return None if (array[0], array[-1]) == (0, size_of(self.items)) else "is out of range"


class Unstored:
    """Marks a field, such as a cache, that is left out of a file.

    It comes back as its default, or else as None for its owner to fill in.
    """

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.with_default_schema(core_schema.any_schema(), default=None)


class AnySubclass:
    """Marks a field that holds its type or any imported subclass. A file names the class."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        def named(tree: Any) -> Any:
            if isinstance(tree, source):
                return tree
            kinds = [source]
            for kind in kinds:
                if isinstance(tree, dict) and list(tree) == [kind.__name__]:
                    return parse(kind, tree[kind.__name__])
                kinds += kind.__subclasses__()
            raise ValueError("it is of no known kind")

        return core_schema.no_info_plain_validator_function(named)


def parse(kind: type[T], tree: Any) -> T:
    """Dataclasses from nested dicts, with all but their arrays and invariants checked."""
    # A dataclass takes no configuration itself, and inherits that of a list around it.
    parsed: T = _adapter(GenericAlias(list, kind)).validate_python([tree])[0]
    return parsed


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter  # only opening a file pays for the import

    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False, extra="forbid")
    return TypeAdapter(kind, config=config)
