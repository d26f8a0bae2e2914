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
from playprint.features.scaling import Table
from playprint.judging.tells import Tell
from playprint.modelfile import StoredModel, Tensors
from playprint.parallel import Workers
from playprint.population.extractor import Extractor
from playprint.population.flag_reasons import Reasons
from playprint.population.outlier_score import Matrix, OutlierScore, bulk
from playprint.population.player_events import Chunks, Indices, PlayerEvents, digest
from playprint.population.reference_sample import ReferenceSample, trace
from playprint.results.screening import Screened, Screening

_TAIL = 0.46  # the top share p of people begins within (0.15 / p) ** _TAIL reaches of the median
_TIED = 1e-6
_TRACED = 8  # flagged players


class _Scorer(NamedTuple):
    oddness: Callable[[Table, Indices], Matrix]
    extractor: Extractor
    longest: int | None  # for a norm of play that was cut short: the most that it kept


@dataclass(frozen=True, eq=False)
class Screen:
    oddness: OutlierScore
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
        cls, oddness: OutlierScore, rows: Table, left_out: Matrix, others: Matrix, lengths: Indices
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
    def restore(cls, stored: StoredModel, extractor: Extractor) -> Screen:
        usual = stored.tensor("screen.usual", np.float64, None)
        seen = stored.tensor("screen.seen", np.uint64, None)
        if not 0 < len(seen) <= len(usual) or (np.diff(usual) < 0).any():
            raise ValueError("screen.usual is inconsistent")
        oddness = OutlierScore.restore(stored, extractor.n_signals, len(extractor.features))
        left_out = stored.tensor("screen.left_out", np.float64, len(seen))
        return cls(oddness, usual, seen, left_out, int(stored.tensor("screen.shortest", np.int64)))


def screen(
    model: Screen,
    reference: ReferenceSample,
    events: PlayerEvents,
    false_alarms: float,
    pool: Workers,
) -> Screening:
    """Rank a log's players, and give the reasons for each flag."""
    limit, reasons = model.limit(false_alarms), Reasons(reference)
    oddness, tells = np.empty(len(events)), dict[int, tuple[Tell, ...]]()
    for players, scorer in _by_length(model, reference, events, pool):
        chunks, shared = Chunks(events, players), (scorer, limit)
        found = pool.map(_chunk, shared, chunks, "Screening")
        for own, (scores, rows) in zip(chunks.players, found, strict=True):
            oddness[own], flagged = scores, own[scores > limit]
            tells.update(zip(flagged.tolist(), reasons(rows, events.lengths[flagged]), strict=True))
    order = np.lexsort((np.array(events.players, object), -oddness)).tolist()
    figures = model.typicality(oddness).tolist(), oddness.tolist(), events.lengths.tolist()
    typicality, odd, lengths = figures
    _mention(len(tells), len(events), len(model.usual), false_alarms, limit)
    _mention_minority(model.left_out, false_alarms, limit)
    usual = model(reference.rows, reference.events.lengths)
    return Screening(
        false_alarms=false_alarms,
        n_reference=len(model.usual),
        players=tuple(
            Screened(
                events.players[p], typicality[p], p in tells, odd[p], lengths[p], tells.get(p, ())
            )
            for p in order
        ),
        _limit=limit,
        _usual=model.usual,
        _traces={events.players[p]: trace(events, p) for p in order[:_TRACED] if p in tells},
        _ordinary=trace(reference.events, np.argsort(usual)[len(usual) // 4]),
    )


def _by_length(
    model: Screen, reference: ReferenceSample, events: PlayerEvents, pool: Workers
) -> Iterator[tuple[Indices, _Scorer]]:
    """Players, with what scores them.

    The population cannot vouch for play shorter than its own. Each halving below that gets a
    norm of the population's first events.
    """
    usual, extractor = reference.events, reference.extractor
    halvings = np.ceil(np.log2(np.maximum(model.shortest / events.lengths, 1)))
    for halving in np.unique(halvings).tolist():
        players, fewest = np.flatnonzero(halvings == halving), model.shortest / 2**halving
        if halving == 0:
            yield players, _Scorer(model, extractor, None)
            continue
        draws = np.random.default_rng(0).random(len(usual))
        cut = usual.cut(np.ceil(fewest * (1 + draws) - 1.5).clip(1).astype(int))
        rows, kept = extractor.rows(cut), reference.ordinary
        oddness, _ = OutlierScore.fit(rows, cut.lengths, kept, extractor.n_signals, pool)
        yield players, _Scorer(oddness, extractor, int(usual.lengths.max()))


def _chunk(shared: tuple[_Scorer, float], events: PlayerEvents) -> tuple[Matrix, Table]:
    (model, extractor, longest), limit = shared
    if longest is not None:  # the norm knows no closing action either
        events = events.cut(np.clip(events.lengths - 1, 1, longest))
    rows = extractor.rows(events)
    oddness = model(rows, events.lengths)
    return oddness, rows[oddness > limit]


def _digests(rows: Table) -> NDArray[np.uint64]:
    return np.array([digest(row) for row in np.nan_to_num(rows)], np.uint64)


def _mention_minority(left_out: Matrix, false_alarms: float, limit: float) -> None:
    """The guards against bots lower the limit for a rare style too, which may be ordinary."""
    beyond, total = int((left_out > limit).sum()), len(left_out)
    if beyond > max(2 * false_alarms * total, stats.binom.isf(0.05, total, false_alarms)):
        warn(
            f"False alarms may be about {beyond / total:.1%}, not {100 * false_alarms:.3g}%: "
            f"{beyond:,} of the {total:,} players that the model studied lie so far from the rest "
            "that they would be flagged too. Screen the learnt log to see them. If they are bots, "
            "the asked rate holds. If they are ordinary, screen their kind with a model of its own."
        )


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
