"""What every result offers. The package's root imports this, so it loads no heavy library."""

from __future__ import annotations

import dataclasses
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Literal,
    Protocol,
    get_args,
    get_origin,
    get_type_hints,
)

from playprint.errors import require

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


class Pages(Protocol):
    """Whatever draws results as HTML."""

    def render(self, result: Result) -> str: ...
    def notebook(self, result: Result) -> str: ...


@dataclass(frozen=True, kw_only=True)
class Result(ABC):
    """A result's fields are its JSON keys.

    One that is only for showing is declared `compare=False`, here or in any dataclass that a result
    holds. It is no part of the answer: the JSON leaves it out, and results are equal without it.
    """

    _ID_COLUMNS: ClassVar[tuple[str, ...]] = ("player", "other", "representative")
    _pages: ClassVar[Callable[[], Pages]]  # which the package's root sets

    warnings: tuple[str, ...] = ()
    _integer_ids: bool = dataclasses.field(default=False, repr=False, compare=False)
    """Whether the source gave its players' ids as integers."""

    @property
    def finding(self) -> str:
        """The result in one plain sentence."""
        return type(self).__name__

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON values: what `--json` prints."""
        values: dict[str, Any] = plain(self)
        values["warnings"] = values.pop("warnings")
        return values

    @abstractmethod
    def to_frame(self) -> pl.DataFrame:
        """The result's main table, as a Polars frame with the JSON's keys as columns."""

    def to_pandas(self) -> pd.DataFrame:
        """`to_frame` as a pandas frame. Ids that the log gave as integers are integers again."""
        require("pandas", "pandas")
        import pandas as pd

        frame = self.to_frame()
        ids = [name for name in self._ID_COLUMNS if self._integer_ids and name in frame.columns]
        table = pd.DataFrame(
            {c.name: c.to_numpy() if c.dtype.is_numeric() else c.to_list() for c in frame}
        )
        for name in ids:
            numbers = pd.array([None if v is None else int(v) for v in frame[name]])
            table[name] = numbers if frame[name].has_nulls() else numbers.to_numpy()
        return table

    def to_html(self) -> str:
        """The report: one HTML page that opens offline."""
        return Result._pages().render(self)

    def _repr_html_(self) -> str:
        return Result._pages().notebook(self)


def frame_of(kind: type, rows: Collection[Any], *names: str, **dtypes: Any) -> pl.DataFrame:
    """Dataclasses as a table of their JSON's keys, or of `names`, typed as they are declared."""
    import polars as pl

    hints, columns = _keys(kind), []
    for name in names or hints:
        cells, dtype = [getattr(row, name) for row in rows], dtypes.get(name) or _dtype(hints[name])
        if dtype.is_nested():  # Polars reads JSON many times as fast as Python's lists
            texts = ["[]" if cell == () else json.dumps(plain(cell)) for cell in cells]
            columns.append(pl.Series(name, texts, pl.String).str.json_decode(dtype))
        else:
            columns.append(pl.Series(name, cells, dtype))
    return pl.DataFrame(columns)


def _keys(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind) if field.compare}


def _dtype(hint: Any) -> pl.DataType:
    import polars as pl

    if get_origin(hint) is Literal:
        return pl.String()
    if inner := get_args(hint):  # a tuple of one type, or a type or None
        return pl.List(_dtype(inner[0])) if get_origin(hint) is tuple else _dtype(inner[0])
    if dataclasses.is_dataclass(hint):
        return pl.Struct({name: _dtype(each) for name, each in _keys(hint).items()})
    return {str: pl.String(), int: pl.Int64(), float: pl.Float64(), bool: pl.Boolean()}[hint]


def plain(value: Any) -> Any:
    """Dataclasses, tuples and NumPy values as JSON values, with null for NaN."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value) if field.compare)
        return {name: plain(getattr(value, name)) for name in names}
    return str(value)
