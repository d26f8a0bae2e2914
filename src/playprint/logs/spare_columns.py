"""What the columns without a role could be: fields, or groups of players."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from playprint.logs.cell_paths import inner_samples
from playprint.logs.columns import Columns
from playprint.logs.formats.dataframe import as_strings
from playprint.logs.number_parsers import NO_VALUE
from playprint.logs.synonyms import looks_exact, most_match
from playprint.logs.table import Table

_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|\.\d+)(e[+-]?\d+)?|true|false", re.I)
_FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*")
_NO_MEASURE = re.compile(
    r"(?i:(^|[_. ])((steam|x?u|gu)?id(64)?|date|version)$|^(column|unnamed:) \d+$)|[a-z]I[dD]$"
)
_DEVICE = re.compile(
    r"(^| )(device|screen|viewport|display|resolution|dpi|os|browser|br|dvce|doc|battery|ram"
    r"|lat|lng|lon|latitude|longitude|geo|geoip|gps|zip|postal|ip|timezone|tz|utc|sdk|lib|library"
    r"|carrier|wifi|bluetooth|cellular|upload|uploaded|batch|bundle|retry|retries|schema"
    r"|cpu|gpu)( |$)"
)
# In a vendor's export these too are the vendor's. Elsewhere a "location" may be in the game.
_VENDORS_OWN = re.compile(
    r"(^|\.)(\$|mp_|ga_|firebase_)|^(context|app_info|privacy_info|user_ltv|traffic_source"
    r"|collected_traffic_source|session_traffic_source|publisher|entitylineage|origininfo)[._]",
    re.I,
)
_TRANSPORT = re.compile(
    r"^(location|app|stream|dma|region|city|country|platform|build|sample rate|paying|server"
    r"|client|user agent|event (server|previous|level|store)|session num|v$|pp [xy]offset)"
    r"|(^| )(offset|version|timestamp|tstamp|ts|sessionidx|attribution|active user|session (number"
    r"|engaged)|engaged session|engagement time|entrances|debug|limit(ed)? ad|jailbroken)( |$)"
)
_HINTS = ("order", "restart", "other_clock", "subsecond")  # roles that may prove wrong
_MOST_GROUPINGS, _SURVEYED_ROWS = 8, 150_000  # bound the cost of what is only a hint


class SpareColumns:
    def __init__(self, *, labelled: bool) -> None:
        self.numeric: dict[str, None] = {}
        self._labelled, self._rows = labelled, 0
        self._surveyed: list[str] = []
        self._pairs: dict[str, list[pl.DataFrame]] = {}

    def survey(self, table: Table, columns: Columns) -> list[str]:
        """Note a table's columns of numbers, and name those that `add` wants to see."""
        roles = {role: own for role, own in columns.roles.items() if role not in _HINTS}
        taken = {*replace(columns, roles=roles).used}
        spare = {c: values for c, values in table.samples.items() if values and c not in taken}
        for column, values in (spare | inner_samples(table)).items():
            values = [value for value in values if value.lower() not in NO_VALUE]
            measure = not (column in taken or _NO_MEASURE.search(column) or looks_exact(values))
            if measure and most_match(_NUMBER, values) and _is_play(column, columns):
                self.numeric[column] = None
        self._surveyed = []
        labelled = self._labelled or "label" in roles
        if labelled and "split_by" not in roles and self._rows < _SURVEYED_ROWS:
            whole = [c for c, values in spare.items() if not most_match(_FRACTION, values)]
            repeating = [c for c in whole if len(set(spare[c])) < len(spare[c])]
            self._surveyed = sorted(repeating, key=self.numeric.__contains__)[:_MOST_GROUPINGS]
        return self._surveyed

    def add(self, players: pl.Series, frame: pl.DataFrame) -> None:
        count = min(len(players), _SURVEYED_ROWS - self._rows)
        self._rows += count
        for column in self._surveyed if count else ():
            values = frame.get_column(column).head(count)
            values = values.cast(pl.String) if values.dtype.is_float() else as_strings(values, "")
            pairs = pl.DataFrame({"player": as_strings(players.head(count), ""), "value": values})
            self._pairs.setdefault(column, []).append(pairs.filter(pl.col("value") != "").unique())

    def groupings(self, labels: Mapping[str, str | None]) -> tuple[str, ...]:
        """Columns in which players have one value each, and share it, the finest first."""
        counts = {}
        for column, frames in self._pairs.items():
            pairs = pl.concat(frames).drop_nulls().unique()
            values = pairs["value"].n_unique()
            if 1 < values < pairs.height == pairs["player"].n_unique():
                classes = {(labels.get(player), value) for player, value in pairs.iter_rows()}
                if len(classes) > len({label for label, _ in classes}):  # not the label renamed
                    counts[column] = values
        return tuple(sorted(counts, key=counts.__getitem__, reverse=True))


def _is_play(column: str, columns: Columns) -> bool:
    """Whether a number may say how someone plays, and not where, on what, or how it was sent."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column)).lower()
    if columns.vendor and (_VENDORS_OWN.search(column) or _TRANSPORT.search(words)):
        return False
    # A place on the screen is play.
    return not _DEVICE.search(words) or bool(re.search(r"screen (pos\w* )?[xy]$", words))
