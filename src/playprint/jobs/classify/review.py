"""Looking for one class among many players: its share, and the threshold for a flag."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Flags, Indices
from playprint.errors import (
    InputError,
    check_false_alarms,
    check_share,
    counted,
    listing,
    quoted,
    warn,
)
from playprint.jobs.classify.model import Trained
from playprint.jobs.classify.result import ErrorRates, Threshold
from playprint.jobs.classify.track_record import TrackRecord, error_rates
from playprint.play.labelled import LabelledPlay

_TABLED = (0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
_FEWEST_FOR_A_MIX = 20  # players in the log, for their mean to be about normal
_MIX_ERRORS = 3.5  # standard errors, which chance passes once in a hundred logs of twenty classes
_MIX_ODDS = 2  # a smaller change of odds moves no probability by more than 0.17


class Chances(NamedTuple):
    """(players, classes), before any base rate: as given, and as if no player were strange."""

    given: NDArray[Any]
    trusting: NDArray[Any]
    strange: Flags
    """(players, 1): unlike all that the model measured its errors on."""

    @property
    def evidence(self) -> NDArray[Any]:
        """What a flag rests on. Doubt lifts an unlikely class, and that accuses nobody.

        No threshold keeps to its rate among strange players, so they pass none. A threshold may
        be tiny, and any new device pass it, so those in some doubt count only for their label.
        """
        trusted = np.isclose(self.given, self.trusting, 1e-3, 0).all(axis=1, keepdims=True)
        lifted = ~trusted & (self.trusting < self.trusting.max(axis=1, keepdims=True))
        return np.where(self.strange | lifted, 0, np.minimum(self.given, self.trusting))


@dataclass(frozen=True, eq=False)
class Review:
    """`explain`'s options, checked against the model. Without a target it changes nothing."""

    model: Trained
    record: TrackRecord | None
    target: int | None = None
    base_rate: float | None = None
    false_alarms: float | None = None

    @classmethod
    def of(
        cls,
        model: Trained,
        record: TrackRecord | None,
        target: Any,
        base_rate: float | None,
        false_alarms: float | None,
    ) -> Review:
        names = model.training.names
        if base_rate is not None:
            base_rate = check_share("base_rate (--base-rate)", base_rate, "0.05 for 5%")
        if false_alarms is not None:
            false_alarms = check_false_alarms(false_alarms)
        if target is None and (base_rate or false_alarms):
            name = "base_rate (--base-rate)" if base_rate else "false_alarms (--false-alarms)"
            raise InputError(f"{name} is about one class. Name it with target (--target).")
        if target is not None and str(target) not in names:
            raise InputError(
                f"The model has no class {quoted(target)}. Give target (--target) one of "
                f"{listing(names, 12)}."
            )
        if false_alarms and record is None:
            raise InputError(
                "This model was written before models kept their error rates, which false_alarms "
                "(--false-alarms) needs. Train it again."
            )
        if base_rate and not model.method.calibrated:
            warn(
                f"With {model.settings.method}, confidence is {model.method.confidence_means}, so "
                "a base rate only roughly corrects it. Train with auto for probabilities."
            )
        place = None if target is None else names.index(str(target))
        review = cls(model, record, place, base_rate, false_alarms)
        review._mention_limits()
        return review

    def adjusted(self, chances: NDArray[Any]) -> NDArray[Any]:
        """Bayes' rule, from the mix that the model assumes to one with the target's base rate."""
        if self.base_rate is None:
            return chances
        weighed = chances * np.where(np.arange(chances.shape[1]) == self.target, self._odds, 1)
        shares: NDArray[Any] = weighed / weighed.sum(axis=1, keepdims=True)
        return shares

    def flags(self, chances: NDArray[Any]) -> Flags | None:
        """Who passes the threshold, by the probabilities as they were before adjusting."""
        if self.false_alarms is None:
            return None
        flagged: Flags = chances[:, self.target] > self._cutoff(self.false_alarms)
        return flagged

    def thresholds(self, chances: NDArray[Any]) -> tuple[Threshold, ...]:
        """What some usual false-alarm rates, and the one asked for, would do."""
        if self.target is None or self.record is None:
            return ()
        targets, others = self._held_out(self.target)
        rows = []
        for rate in sorted({*_TABLED, self.false_alarms or _TABLED[0]}):
            if (cutoff := self._cutoff(rate)) < 1:
                caught = float((targets > cutoff).mean()) if len(targets) else None
                accused, precision = float((others > cutoff).mean()), None
                if self.base_rate and caught:
                    right = self.base_rate * caught
                    precision = right / (right + (1 - self.base_rate) * accused)
                threshold = self._odds * cutoff / (self._odds * cutoff + 1 - cutoff)
                n_flagged = int((chances[:, self.target] > cutoff).sum())
                rows.append(Threshold(rate, threshold, caught, accused, precision, n_flagged))
        return tuple(rows)

    def on_record(self) -> ErrorRates | None:
        """How the model did on its held-out players, at their own mix."""
        if self.record is None or not len(self.record.labels):
            return None
        chances = self.record.chances
        return self._rates(self.record.labels, chances.argmax(axis=1), self.flags(chances))

    def on_labels(self, players: LabelledPlay, chances: Chances) -> ErrorRates | None:
        """How it does on those of the new players whose labels are among its classes."""
        place = {name: number for number, name in enumerate(self.model.training.names)}
        if unknown := [name for name in players.names if name not in place]:
            warn(
                f"The model has no class for the labels {listing(unknown)}, so their players "
                "are left out of the figures for how it did."
            )
        labels = np.array([*(place.get(name, -1) for name in players.names), -1])[players.labels]
        if not (known := labels >= 0).any():
            return None
        predicted = self.adjusted(chances.given[known]).argmax(axis=1)
        return self._rates(labels[known], predicted, self.flags(chances.evidence[known]))

    def mention_spared(self, chances: Chances) -> None:
        """Warn of the players who would be flagged if they were not novel."""
        flags = self.flags(np.minimum(chances.given, chances.trusting)[chances.strange[:, 0]])
        if flags is not None and flags.any():
            warn(
                f"Did not flag {counted(int(flags.sum()), 'novel player')} above the threshold, as "
                "the false-alarm rate holds only for play like that in training. Review a few, "
                "label them, and train again."
            )

    def mention_mix(self, chances: NDArray[Any]) -> None:
        """Warn if a class seems far commoner or rarer in this log than is being assumed."""
        if self.record is None or len(chances) < _FEWEST_FOR_A_MIX:
            return
        training, odd = self.model.training, []
        shares = training.shares
        for label in range(len(shares)) if self.target is None else [self.target]:
            assumed = self.base_rate or shares[label]
            share = _estimate(chances[:, label], *self._held_out(label), assumed)
            if share is not None:
                odd.append((round(-abs(share - assumed), 6), share, assumed, training.names[label]))
        if odd:
            _, share, assumed, name = min(odd)
            amount = f"about {share:.0%}" if share >= 0.01 else "under 1%"
            source = "the base rate of {:.1%}" if self.base_rate else "the {:.0%} in training"
            warn(
                f"The share of {quoted(name)} in this log seems to be {amount}, far from "
                f"{source.format(assumed)}, so its probabilities are too "
                f"{'high' if share < assumed else 'low'}. Pass --target {quoted(name)} with "
                f"--base-rate {min(max(share, 0.01), 0.99):.2f}, or with the share that you expect."
            )

    def _rates(self, labels: Indices, predicted: Indices, flags: Any) -> ErrorRates:
        rates = error_rates(labels, predicted, self.model.training.names)
        if flags is None:
            return rates
        sides = flags[labels == self.target], flags[labels != self.target]
        caught, accused = (float(side.mean()) if len(side) else None for side in sides)
        return replace(rates, caught=caught, accused=accused)

    @property
    def _odds(self) -> float:
        """By how much the base rate multiplies the target's odds."""
        if self.base_rate is None:
            return 1.0
        assumed = float(self.model.method.priors(self.model.training)[self.target])
        return self.base_rate / (1 - self.base_rate) * (1 - assumed) / assumed

    def _held_out(self, label: int | None) -> tuple[NDArray[Any], NDArray[Any]]:
        """The class's probability for its own held-out players, and for the others."""
        if self.record is None:
            return np.empty(0), np.empty(0)
        values, own = self.record.chances[:, label], self.record.labels == label
        return values[own], values[~own]

    def _cutoff(self, rate: float) -> float:
        """What a player of another class and a new unit exceeds with a chance of at most `rate`.

        Players of one unit are alike, so each unit has one vote, shared among its players, and the
        new one has another (Lee, Barber and Willett's hierarchical conformal prediction).
        """
        others, (units, sizes) = self._held_out(self.target)[1], self._other_units
        allowed = rate * (len(sizes) + 1) - 1 + 1e-9
        if allowed < 0:
            return math.inf
        order = np.argsort(-others)
        above = int(np.searchsorted(np.cumsum(1 / sizes[units[order]]), allowed, "right"))
        return float(others[order[min(above, len(order) - 1)]])

    @cached_property
    def _other_units(self) -> tuple[Indices, Indices]:
        """The unit of each held-out player of another class, and how many of them each has."""
        players = self.record.players if self.record else np.empty(0, np.int64)
        training = self.model.training
        others = training.units[players[training.labels[players] != self.target]]
        return np.unique(others, return_inverse=True, return_counts=True)[1:]

    def _mention_limits(self) -> None:
        if self.false_alarms is None or (cutoff := self._cutoff(self.false_alarms)) < 1:
            return
        rate, others = f"{100 * self.false_alarms:g}%", self._held_out(self.target)[1]
        needed, n_units = math.ceil(1 / self.false_alarms - 1 - 1e-9), len(self._other_units[1])
        if cutoff == math.inf and n_units < len(others):
            warn(
                f"No one is flagged: a false-alarm rate of {rate} takes held-out training players "
                f"of other classes from {counted(needed, 'separate group')}, and the model's "
                f"{len(others):,} come from {n_units:,}. Raise --false-alarms, or train on more "
                "groups."
            )
        elif cutoff == math.inf:
            warn(
                f"No one is flagged: a false-alarm rate of {rate} takes "
                f"{counted(needed, 'held-out training player')} of other classes, and the model "
                f"has {len(others):,}. Raise --false-alarms, or train on more players."
            )
        else:
            warn(
                f"No one is flagged: {self.model.settings.method} was wrongly certain of "
                f"{(others >= 1).mean():.1%} of the held-out players of other classes, so no "
                f"threshold keeps to {rate}. Raise --false-alarms, or train with auto."
            )


def _estimate(
    values: NDArray[Any], own: NDArray[Any], others: NDArray[Any], assumed: float
) -> float | None:
    """A class's share among players with these probabilities, if it is clearly not `assumed`.

    Their mean lies between the held-out means of the class and of the others, in proportion.
    """
    if min(len(own), len(others)) < 5 or (gap := own.mean() - others.mean()) <= 0:
        return None
    share = (values.mean() - others.mean()) / gap
    variance = (
        max(values.var(), gap**2 * assumed * (1 - assumed)) / len(values)
        + assumed**2 * own.var() / len(own)
        + (1 - assumed) ** 2 * others.var() / len(others)
    )
    if abs(share - assumed) * gap <= _MIX_ERRORS * np.sqrt(variance):
        return None
    share = float(np.clip(share, 1e-6, 1 - 1e-6))
    odds = share / (1 - share) * (1 - assumed) / assumed
    return None if 1 / _MIX_ODDS < odds < _MIX_ODDS else share
