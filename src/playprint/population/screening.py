"""Screening: where each player's oddness ranks among ordinary players', and why."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from playprint.errors import counted, warn
from playprint.features.scaling import NormalScores, Table
from playprint.features.wording import in_real_units
from playprint.judging.tells import Tell, UsualRanges
from playprint.modelfile import StoredModel, Tensors
from playprint.parallel import Workers
from playprint.population.crowd import Chunks, Crowd, Indices, digest
from playprint.population.measures import Measures
from playprint.population.oddness import Matrix, Oddness, bulk
from playprint.population.reference import Reference, trace
from playprint.results.screening import Screened, Screening

_TAIL = 0.46  # the top share p of people begins within (0.15 / p) ** _TAIL reaches of the median
_TIED = 1e-6
_PLAINNESS = 1.5
_TRACED = 8  # flagged players

_Tells = tuple[Tell, ...]
_Known = dict[int, tuple[UsualRanges, NormalScores]]


class _Scorer(NamedTuple):
    oddness: Callable[[Table, Indices], Matrix]
    measures: Measures
    longest: int  # play is cut to this, where the norm was fitted on no more


@dataclass(frozen=True, eq=False)
class Screen:
    oddness: Oddness
    usual: Matrix
    """The oddness of each player of the population, by a norm that it took no part in. Rising."""
    seen: NDArray[np.uint64]
    """The digests of the rows that the norm was fitted on, rising."""
    left_out: Matrix
    """Their oddness when left out, so that the learnt log itself can be screened fairly."""
    shortest: int
    """Hardly anyone in the population has fewer events."""

    @classmethod
    def of(
        cls, oddness: Oddness, rows: Table, left_out: Matrix, others: Matrix, lengths: Indices
    ) -> Screen:
        """`others` is the oddness of the players who were not among `rows`."""
        usual, seen = np.sort(np.append(left_out, others)), _digests(rows)
        # Bots among them would raise the threshold to their own level. So the top tenth is held
        # down to a tail about as heavy as any that people were seen to have.
        (median, reach), shares = bulk(usual), np.arange(len(usual), 0, -1) / (len(usual) + 1)
        ceiling = median + reach * (0.15 / shares) ** _TAIL
        usual = np.sort(np.where(shares < 0.1, np.minimum(usual, ceiling), usual))
        shortest = int(np.quantile(lengths, 0.003, method="lower"))
        return cls(oddness, usual, np.sort(seen), left_out[np.argsort(seen)], shortest)

    def __call__(self, rows: Table, lengths: Indices) -> Matrix:
        keys = _digests(rows)
        places = np.searchsorted(self.seen, keys) % len(self.seen)
        own = self.oddness(rows, lengths)
        return np.where(self.seen[places] == keys, self.left_out[places], own)

    def typicality(self, oddness: Matrix) -> Matrix:
        as_odd = len(self.usual) - np.searchsorted(self.usual, oddness - _TIED)
        return (1 + as_odd) / (1 + len(self.usual))

    def limit(self, false_alarms: float) -> float:
        """The oddness above which typicality is at most `false_alarms`."""
        allowed = math.floor(false_alarms * (1 + len(self.usual)) + 1e-9)
        return float(self.usual[-allowed]) + _TIED if allowed else math.inf

    def tensors(self) -> Tensors:
        names = ("usual", "seen", "left_out", "shortest")
        return self.oddness.tensors() | {f"screen.{n}": np.array(getattr(self, n)) for n in names}

    @classmethod
    def restore(cls, stored: StoredModel, measures: Measures) -> Screen:
        usual = stored.tensor("screen.usual", np.float64, None)
        seen = stored.tensor("screen.seen", np.uint64, None)
        if not 0 < len(seen) <= len(usual) or (np.diff(usual) < 0).any():
            raise ValueError("screen.usual is inconsistent")
        oddness = Oddness.restore(stored, measures.n_signals, len(measures.features))
        left_out = stored.tensor("screen.left_out", np.float64, len(seen))
        return cls(oddness, usual, seen, left_out, int(stored.tensor("screen.shortest", np.int64)))


def screen(
    model: Screen, reference: Reference, crowd: Crowd, false_alarms: float, pool: Workers
) -> Screening:
    """Rank a crowd, and give the reasons for each flag."""
    limit, known = model.limit(false_alarms), _Known()
    oddness, tells = np.empty(len(crowd)), dict[int, _Tells]()
    for players, scorer in _by_length(model, reference, crowd, pool):
        chunks, shared = Chunks(crowd, players), (scorer, limit)
        found = pool.map(_chunk, shared, chunks, "Screening")
        for own, (scores, rows) in zip(chunks.players, found, strict=True):
            oddness[own], flagged = scores, own[scores > limit]
            reasons = _reasons(reference, rows, crowd.lengths[flagged], known)
            tells.update(zip(flagged.tolist(), reasons, strict=True))
    order = np.lexsort((np.array(crowd.players, object), -oddness)).tolist()
    figures = model.typicality(oddness).tolist(), oddness.tolist(), crowd.lengths.tolist()
    typicality, odd, lengths = figures
    _mention(len(tells), len(crowd), len(model.usual), false_alarms, limit)
    usual = model(reference.rows, reference.crowd.lengths)
    return Screening(
        false_alarms=false_alarms,
        n_reference=len(model.usual),
        players=tuple(
            Screened(
                crowd.players[p], typicality[p], p in tells, odd[p], lengths[p], tells.get(p, ())
            )
            for p in order
        ),
        _limit=limit,
        _usual=model.usual,
        _traces={crowd.players[p]: trace(crowd, p) for p in order[:_TRACED] if p in tells},
        _ordinary=trace(reference.crowd, np.argsort(usual)[len(usual) // 4]),
    )


def _by_length(
    model: Screen, reference: Reference, crowd: Crowd, pool: Workers
) -> Iterator[tuple[Indices, _Scorer]]:
    """Players, with what scores them.

    The population cannot vouch for play shorter than its own. Each halving below that gets a
    norm of the population's first events.
    """
    usual, measures = reference.crowd, reference.measures
    halvings = np.ceil(np.log2(np.maximum(model.shortest / crowd.lengths, 1)))
    for halving in np.unique(halvings).tolist():
        players, fewest = np.flatnonzero(halvings == halving), model.shortest / 2**halving
        if halving == 0:
            yield players, _Scorer(model, measures, int(crowd.lengths.max()))
            continue
        draws = np.random.default_rng(0).random(len(usual))
        cut = usual.cut(np.ceil(fewest * (1 + draws) - 0.5).clip(math.ceil(fewest)).astype(int))
        rows, kept = measures.rows(cut), reference.ordinary
        oddness, _ = Oddness.fit(rows, cut.lengths, kept, measures.n_signals, pool)
        yield players, _Scorer(oddness, measures, int(usual.lengths.max()))


def _chunk(shared: tuple[_Scorer, float], crowd: Crowd) -> tuple[Matrix, Table]:
    (model, measures, longest), limit = shared
    crowd = crowd.cut(longest) if crowd.lengths.max() > longest else crowd
    rows = measures.rows(crowd)
    oddness = model(rows, crowd.lengths)
    return oddness, rows[oddness > limit]


def _reasons(reference: Reference, rows: Table, lengths: Indices, known: _Known) -> list[_Tells]:
    """Each row's tells. A short player is set against ordinary ones cut to about its length."""
    measures, usual = reference.measures, reference.crowd.lengths
    octaves = np.where(
        lengths < np.quantile(usual, 0.1), 2 ** np.log2(lengths).round(), usual.max()
    )
    weights = np.array([_PLAINNESS if feature.plain else 1 for feature in measures.features])
    found = []
    values = in_real_units(rows, measures.features)
    for row, real, octave in zip(rows, values, octaves.astype(int).tolist(), strict=True):
        if octave not in known:
            cut = measures.rows(reference.crowd.cut(octave))[reference.ordinary]
            ranges = UsualRanges(in_real_units(cut, measures.features), measures.features)
            known[octave] = ranges, NormalScores.learn(cut)
        ranges, scaling = known[octave]
        found.append(ranges.tells(real, abs(scaling(row[None])[0]) * weights))
    return found


def _digests(rows: Table) -> NDArray[np.uint64]:
    return np.array([digest(row) for row in np.nan_to_num(rows)], np.uint64)


def _mention(flagged: int, total: int, n_usual: int, false_alarms: float, limit: float) -> None:
    rate = f"{100 * false_alarms:.3g}%"
    if limit == math.inf:
        warn(
            f"Nobody can be flagged: false alarms of {rate} take a population of at least "
            f"{math.ceil(1 / false_alarms - 1e-9) - 1:,} players, and the model learnt from "
            f"{n_usual:,}. Learn from more, or pass --false-alarms "
            f"{math.ceil(1e3 / (n_usual + 1)) / 1e3:g}. The ranking still holds."
        )
    elif flagged > max(total / 5, stats.binom.isf(1e-6, total, min(1, 3 * false_alarms))):
        warn(
            f"{flagged / total:.0%} of the {counted(total, 'player')} are flagged, against {rate} "
            "of the population. If most of them are ordinary, the game or its logging has changed "
            "or they are another kind of player: `actions score` says how, and a model learnt "
            "from players like them flags fewer."
        )
