"""Named features of what a player does: which actions, in what order, how fast and where."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from playprint.arrays import Flags, Floats, Ints, Singles
from playprint.features.search import search
from playprint.features.signals import OPENING
from playprint.features.wording import Column, edge
from playprint.jit import kernel
from playprint.play.channels import positions, session_steps
from playprint.play.log import Sequences
from playprint.store.schema import Array, expect

_ACTIONS = 120
_GRID = 8
_USERS = 0.03  # the share of players who must show a habit for it to get a column
_FEWEST_USERS = 4
_MOST = {"pairs": 160, "triples": 60, "early": 40, "opening": 60, "places": 80, "early places": 80}
_EARLY = 20  # events
_OVERALL = (
    ("rare actions", "actions that few players use are", "of actions"),
    ("repetition", "an action is the same as the last", "of the time"),
    ("monotony", "two actions picked at random are the same", "of the time"),
    ("looping", "two actions lead to what they led to last time", "of the time"),
)


@dataclass(frozen=True, eq=False)
class Habits:
    """The actions, runs of actions and places that enough players share."""

    actions: tuple[str, ...]
    place: tuple[str, ...]
    """The two fields of a position, or none."""
    grid: Annotated[Floats, Array("place", _GRID - 1)]
    """The highest value of each cell but the last."""
    keys: Annotated[dict[str, Ints], Array(None, low=0, order="rising")]
    """For each family in `_MOST`, its habits in sorted order."""

    @classmethod
    def learn(cls, sequences: Sequences, first: Ints) -> Habits:
        """Learn from a sample, whose player `p` has `sequences[first[p] : first[p + 1]]`."""
        owners, count = _owners(sequences, first), len(first) - 1
        fewest = min(max(_FEWEST_USERS, _USERS * count), count / 2)
        codes = _widespread(sequences.codes.astype(np.int64), owners, fewest, _ACTIONS)
        place = next(iter(positions(sorted(sequences.fields))), ())
        grid = np.zeros((len(place), _GRID - 1))
        for row, field in zip(grid, place, strict=True):
            values = sequences.fields[field]
            values = values[np.isfinite(values)]
            if len(distinct := np.unique(values)) > _GRID:
                row[:] = np.quantile(values, np.arange(1, _GRID) / _GRID, method="nearest")
            elif len(distinct):
                row[:] = distinct[np.minimum(np.arange(_GRID - 1), len(distinct) - 1)]
        bare = cls(tuple(sequences.alphabet[code] for code in codes), place, grid, {})
        keys = {
            family: _widespread(found, owners, fewest, _MOST[family])
            for family, found, _ in bare._families(
                sequences, action_places(sequences, bare.actions)
            )
        }
        return cls(bare.actions, place, grid, keys)

    @cached_property
    def features(self) -> list[Column]:
        """What each column of `table` is."""
        found = [_share(action, "of actions", action, plain=True) for action in self.actions]
        for name, before, after in _OVERALL:
            found.append(Column(name, before, after, share=True, topic=name, plain=True))
        for family, keys in self.keys.items():
            found += [self._named(family, key) for key in keys.tolist()]
        return found

    @property
    def loops(self) -> int:
        """The column of how often two actions lead to what they led to last time."""
        return [each.name for each in self.features].index("looping", len(self.actions))

    def table(self, sequences: Sequences, first: Ints) -> Singles:
        """A row for each player. A feature that a row's events cannot give is NaN."""
        owners, codes = _owners(sequences, first), action_places(sequences, self.actions)
        everything = np.ones(len(codes), bool)
        parts = [
            _shares(codes, everything, owners, np.arange(len(self.actions) + 1)),
            _regularity(sequences, first, owners),
        ]
        for family, found, counted in self._families(sequences, codes):
            parts.append(_shares(found, counted, owners, self.keys[family]))
        return np.hstack(parts, dtype=np.float32)

    def _families(self, sequences: Sequences, codes: Ints) -> Iterator[tuple[str, Ints, Flags]]:
        """Each family, every event's key in it or -1, and the events that its shares are of."""
        steps, size = session_steps(sequences), len(self.actions)
        codes = np.where(codes < size, codes, -1)

        def keyed(counted: Any, head: Ints, tail: Ints = codes) -> tuple[Ints, Any]:
            return np.where(counted & (head >= 0) & (tail >= 0), head * size + tail, -1), counted

        pairs = keyed(steps > 0, np.roll(codes, 1))
        yield "pairs", *pairs
        yield "triples", *keyed(steps > 1, np.roll(pairs[0], 1))
        yield "early", *keyed(steps < _EARLY, np.zeros_like(codes))
        yield "opening", keyed(steps < OPENING, steps)[0], steps == 0
        if self.place:
            x, y = (sequences.fields.get(f, np.full(len(codes), np.nan)) for f in self.place)
            cells = search(self.grid[0], x).astype(np.int64) * _GRID + search(self.grid[1], y)
            placed = ~np.isnan(x) & ~np.isnan(y)
            yield "places", *keyed(placed, cells)
            yield "early places", *keyed(placed & (steps < OPENING), cells)

    def _named(self, family: str, key: int) -> Column:
        head, last = divmod(key, len(self.actions))
        action = self.actions[last]
        if family == "pairs":
            run = f"{self.actions[head]} then {action}"
            return _share(run, "of pairs of actions", action, plain=True)
        if family == "triples":
            first, second = (self.actions[code] for code in divmod(head, len(self.actions)))
            return _share(f"{first} then {second} then {action}", "of runs of three", action)
        if family == "early":
            among = f"of a session's first {_EARLY} actions"
            return Column(f"early {action}", f"{action} is", among, True, action, plain=True)
        if family == "opening":
            name = f"{action} as action {head + 1}"
            return Column(name, f"action {head + 1} is {action} in", "of sessions", True, action)
        where = " and ".join(map(self._span, (0, 1), divmod(head, _GRID)))
        among = "actions" if family == "places" else f"a session's first {OPENING} actions"
        return _share(f"{action} with {where}", f"of {among}", action)

    def _span(self, axis: int, cell: int) -> str:
        field, edges = self.place[axis], list(map(edge, self.grid[axis]))
        if cell in (0, _GRID - 1):
            return f"{field} over {edges[-1]}" if cell else f"{field} up to {edges[0]}"
        if self.grid[axis, cell] - self.grid[axis, cell - 1] == 1 and not (self.grid % 1).any():
            return f"{field} at {edges[cell]}"
        return f"{field} from {edges[cell - 1]} to {edges[cell]}"

    def validate(self) -> None:
        families = [family for family in _MOST if self.place or "places" not in family]
        expect(len(self.place) in (0, 2) and list(self.keys) == families, "its habits are unknown")
        _ = self.features  # every key has a name


def _share(what: str, after: str, topic: str, *, plain: bool = False) -> Column:
    return Column(what, f"{what} is", after, share=True, topic=topic, plain=plain)


def _owners(sequences: Sequences, first: Ints) -> Ints:
    """Each event's player."""
    return np.repeat(np.arange(len(first) - 1), np.diff(sequences.offsets[first]))


def _widespread(keys: Ints, owners: Ints, fewest: float, most: int) -> Ints:
    """The `most` keys with the most users, if they have `fewest`."""
    n_owners = owners[-1] + 1
    # Asked for counts, NumPy sorts, which is quicker here than its hashing.
    used = np.unique_counts((keys * n_owners + owners)[keys >= 0]).values // n_owners
    distinct, users = np.unique(used, return_counts=True)
    best = np.argsort(-users, kind="stable")[:most]
    return np.sort(distinct[best[users[best] >= fewest]])


def _share_of(hits: Any, chances: Any, owners: Ints) -> Floats:
    """Each owner's hits over its chances, or NaN if it had none."""
    found, totals = (np.bincount(owners, each, owners[-1] + 1) for each in (hits, chances))
    return found / np.where(totals > 0, totals, np.nan)


def _shares(found: Ints, counted: Any, owners: Ints, keys: Ints) -> Floats:
    """(owners, keys): how often each key is `found`, among the events that are `counted`."""
    columns, shape = search(keys, found), (owners[-1] + 1, len(keys))
    cells = (owners * len(keys) + columns)[np.append(keys, -2)[columns] == found]
    counts, totals = np.bincount(cells, None, np.prod(shape)), np.bincount(owners, counted)
    return counts.reshape(shape) / np.where(totals > 0, totals, np.nan)[:, None]


def _regularity(sequences: Sequences, first: Ints, owners: Ints) -> Floats:
    """Repeats, coincidences and loops, as shares that do not grow with the length of play."""
    codes, steps, size = sequences.codes, session_steps(sequences), len(sequences.alphabet)
    repeats = _share_of((codes == np.roll(codes, 1)) & (steps > 0), steps > 0, owners)
    used, counts = np.unique(owners * size + codes, return_counts=True)
    lengths = np.bincount(owners)[used // size]
    equal = _share_of(counts * (counts - 1), counts * (lengths - 1), used // size)
    again, same = loops(sequences, first)
    return np.column_stack([repeats, equal, same / np.where(again >= 3, again, np.nan)])


def action_places(sequences: Sequences, actions: tuple[str, ...]) -> Ints:
    """Each event's place in `actions`. All other actions share one more place."""
    place = {action: number for number, action in enumerate(actions)}
    codes = [place.get(action, len(place)) for action in sequences.alphabet]
    return np.array(codes, np.int64)[sequences.codes]


def loops(sequences: Sequences, first: Ints) -> tuple[Ints, Ints]:
    """Each player's events that follow two actions seen before, and those that go on as then."""
    found: tuple[Ints, Ints] = _loops(sequences.codes, sequences.offsets, first)
    return found


@kernel
def _loops(codes: Any, offsets: Any, first: Any) -> tuple[Any, Any]:
    (again, same), lengths = np.zeros((2, len(first) - 1), np.int64), np.diff(offsets[first])
    contexts = np.empty(4 * lengths.max(), np.int64)
    followers = np.empty(4 * lengths.max(), np.int32)
    for p, length in enumerate(lengths):
        size = 2
        while size < 2 * length:
            size *= 2
        contexts[:size] = -1  # an open hash table
        for session in range(first[p], first[p + 1]):
            for e in range(offsets[session] + 2, offsets[session + 1]):
                context = np.int64(codes[e - 2]) << 32 | codes[e - 1]
                slot = (context * 0x5851F42D4C957F2D >> 34) & (size - 1)
                while contexts[slot] >= 0 and contexts[slot] != context:
                    slot = (slot + 1) & (size - 1)
                seen = contexts[slot] == context
                again[p] += seen
                same[p] += seen & (followers[slot] == codes[e])
                contexts[slot], followers[slot] = context, codes[e]
    return again, same
