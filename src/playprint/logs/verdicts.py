"""Moderators' verdicts: a table of players who were banned or cleared, or a list of the banned."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any

from playprint.errors import InputError, listing, quoted
from playprint.logs.forks import refuse_after_fork
from playprint.logs.formats.dataframe import is_frame
from playprint.logs.formats.detect import EventSource, candidates, source_name
from playprint.logs.formats.nested import as_text
from playprint.logs.ids import as_in_log
from playprint.logs.labels import PLAYER_KEYS, check_overlap
from playprint.logs.number_parsers import NO_VALUE
from playprint.logs.reading import Reading, reading_of
from playprint.logs.synonyms import leaf_key, name_keys
from playprint.logs.table import NotALogError, Request
from playprint.play.text import clean, name_key

PlacedRow = tuple[str, list[str]]
"""A place, and its cells."""
Entry = tuple[str, str, str]
"""A place, an id and its verdict as written."""

_BANNED = {"banned": True, "cleared": False}
_NO_BANS = name_keys("verdict cleared cleared_players unbanned not_banned")
_LIST_TITLES = name_keys("banned bans banned_players players ids accounts")


def read_verdicts(
    source: Any, ids: set[str], remembered: Mapping[str, Any] | None
) -> dict[str, bool]:
    """Whether each player with a verdict was banned, also those who are not among the log's `ids`.

    `source` is a path, a data frame, a mapping from players to verdicts, or a list of the banned.
    """
    name, entries = "verdicts", list[Entry]()
    if isinstance(source, str | os.PathLike) or is_frame(source) or hasattr(source, "read"):
        refuse_after_fork()
        name, reading = source_name(source), reading_of({}, remembered)
        for candidate in candidates(source, reading):
            entries += _entries(_rows(candidate), ids, reading)
    elif isinstance(source, Iterable) and not isinstance(source, bytes):
        # A pandas Series of verdicts, by player, is a mapping too.
        mapping = hasattr(source, "items") and any(name_key(_cell(v)) in _BANNED for v in source)
        listed: Any = source
        pairs = (
            listed.items()
            if mapping or isinstance(source, Mapping)
            else zip(source, repeat("banned"))
        )
        entries += [(name, _cell(player), _cell(word)) for player, word in pairs]
    else:
        raise InputError(
            "verdicts must be a path, a data frame, a mapping or a list of ids; "
            f"got {type(source).__name__}."
        )
    verdicts: dict[str, bool] = {}
    players = as_in_log([player for _, player, _ in entries], ids)
    for (place, _, word), player in zip(entries, players, strict=True):
        if word.lower() in NO_VALUE:  # undecided
            continue
        key = name_key(word)
        if key not in _BANNED or word.endswith((")", "]", "?")) or not player:
            problem = f"{quoted(word)} is no verdict" if player else "this verdict has no player"
            raise InputError(
                f'{place}: {problem}. Give each player "banned" or "cleared", or leave it blank.'
            )
        if verdicts.setdefault(player, _BANNED[key]) != _BANNED[key]:
            raise InputError(
                f"{place}: player {quoted(player)} is both banned and cleared. "
                "Keep only the verdict that stands."
            )
    if verdicts:
        check_overlap(name, set(verdicts), ids, "names")
    return verdicts


def _cell(value: object) -> str:
    return "" if value is None else clean(as_text(value))


def _rows(candidate: EventSource) -> list[PlacedRow]:
    request = Request({"label": ("verdict",)}, needed=("player", "label"))
    try:
        rows = [(line, list(map(clean, cells))) for line, cells in candidate.rows(request)]
    except NotALogError:
        rows = []
    if problems := request.skipped.messages():
        raise InputError(f'{problems[0]} Write the verdicts as a table of "player" and "verdict".')
    place = f"{candidate.name}, {candidate.unit}"
    return [(f"{place} {line}", cells) for line, cells in rows if "".join(cells).strip("-+ ")]


def _entries(rows: list[PlacedRow], ids: set[str], reading: Reading) -> Iterable[Entry]:
    own = map(name_key, (*reading.player, *reading.found[:1]))
    titles = (*own, *PLAYER_KEYS, *_LIST_TITLES)
    width = max((len(cells) for _, cells in rows), default=0)
    rows = [(place, cells + [""] * (width - len(cells))) for place, cells in rows]
    for number, (place, cells) in enumerate(rows):
        keys = [leaf_key(cell) for cell in cells]
        if "verdict" in keys and sum(map(bool, cells)) > 1:
            below = [row for row in rows[number + 1 :] if list(map(leaf_key, row[1])) != keys]
            return _table(place, cells, below, keys.index("verdict"), ids, titles)
    worded = [[name_key(cell) in _BANNED for cell in cells] for _, cells in rows]
    if len(rows) == 2 and width > 1 and all(worded[1]):  # a JSON object of players
        return [(rows[1][0], *pair) for pair in zip(rows[0][1], rows[1][1], strict=True)]
    for number, (place, cells) in enumerate(rows):
        if any(worded[number]) and ids.intersection(cells):  # under another title, or none
            titled = (n for n in range(number) if {*map(name_key, rows[n][1])} & {*titles})
            top = next(titled, -1)
            header = rows[top][1] if top >= 0 else [""] * width
            return _table(place, header, rows[top + 1 :], worded[number].index(True), ids, titles)
    return _listed(rows, ids, titles)


def _table(
    place: str,
    header: list[str],
    rows: list[PlacedRow],
    verdict: int,
    ids: set[str],
    titles: Iterable[str],
) -> list[Entry]:
    keys = [(name_key(cell), leaf_key(cell)) for cell in header]
    others = [n for n in range(len(header)) if n != verdict]
    by_name = [n for title in titles for n in others if title in keys[n]]
    counts = {n: sum(cells[n] in ids for _, cells in rows) for n in others}
    # Of several ids, the one that the log uses. Row numbers may match ids too, so names come first.
    player = max(by_name or others, key=counts.__getitem__)
    if rows and not (by_name or counts[player]):
        raise InputError(
            f"{place}: cannot tell which of {listing(header)} holds the player. Name it player."
        )
    return [(place, cells[player], cells[verdict]) for place, cells in rows]


def _listed(rows: list[PlacedRow], ids: set[str], titles: tuple[str, ...]) -> Iterator[Entry]:
    """The ids of a plain list, one a line or all on one."""
    lines = [(place, [cell for cell in cells if cell]) for place, cells in rows]
    texts = [" ".join(cells) for _, cells in lines]
    for place, cells in lines:
        if len(cells) == 1 and cells[0] not in ids and name_key(cells[0]) in _NO_BANS:
            raise InputError(
                f"{place}: a plain list holds only the banned, and this one says "
                f'{quoted(cells[0])}. Write a table of "player" and "verdict".'
            )
    headers = [n for n, text in enumerate(texts) if text not in ids and name_key(text) in titles]
    first = next((n for n, text in enumerate(texts) if text in ids), len(texts))
    start = max((n + 1 for n in headers if n < first < len(texts)), default=0)
    for number, (place, cells) in enumerate(lines[start:], start):
        if number in headers:
            continue
        spaced = texts[number] in ids or (first < len(texts) and ids.isdisjoint(cells))
        if spaced or len(cells) == 1:
            yield place, texts[number], "banned"
        elif len(lines) == start + 1:
            yield from ((place, cell, "banned") for cell in cells)
        else:
            raise InputError(
                f'{place}: {listing(cells)} is more than an id, and no column is named "verdict". '
                'Add one that holds "banned" or "cleared", or list only the ids of the banned.'
            )
