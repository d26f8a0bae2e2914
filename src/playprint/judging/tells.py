"""Tells: the named features in which a candidate or one player differs, in words and figures.

Rows here hold features in their own units, with NaN for one that was not observed.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from playprint.arrays import Matrix, Rows
from playprint.judging.feature_tests import Differences, differences, player_means
from playprint.judging.samples import Sample
from playprint.judging.traits import Correlation, unrelated

MOST_TELLS = 5

_ALIKE = 0.6  # features that correlate more than this say the same thing
_CLEAR = 5.0  # an effect at which the sides no longer overlap
_USUAL = (0.05, 0.95)  # nine players in ten


@dataclass(frozen=True)
class Feature:
    """A feature's name, and the words around its figure: "it pauses", 0.3, "times a second"."""

    name: str
    before: str
    after: str = ""
    share: bool = False  # from 0 to 1, and shown as a percentage
    topic: str = ""  # of the features that share one, only the strongest is told

    def figure(self, value: float, digits: int = 2) -> str:
        """A value, rounded to be read."""
        if math.isnan(value):
            return "n/a"
        number = 100 * value if self.share else value
        if abs(number) < 5e-5:
            return "0%" if self.share else "0"
        text = f"{number:,.{max(0, digits - 1 - math.floor(math.log10(abs(number))))}f}"
        return (text.rstrip("0").rstrip(".") if "." in text else text) + "%" * self.share

    def figures(self, value: float, *others: float) -> list[str]:
        """Values with enough digits to tell the first from the others."""
        for digits in range(2, 7):
            shown = [self.figure(each, digits) for each in (value, *others)]
            if shown[0] not in shown[1:]:
                return shown
        return [self.figure(each) for each in (value, *others)]

    def stated(self, figure: str) -> str:
        """The phrase with a figure in it."""
        return " ".join(filter(None, (self.before, figure, self.after)))


@dataclass(frozen=True)
class Tell:
    """One measured difference. Nine in ten of the reference's players lie within `usual`."""

    text: str
    value: float
    usual: tuple[float, float]
    feature: Feature = field(repr=False, compare=False)
    column: int = field(repr=False, compare=False)
    too_high: bool = field(repr=False, compare=False)
    reference: Matrix = field(repr=False, compare=False)  # a value for each of its players
    values: Matrix = field(repr=False, compare=False)  # and for each of the candidate's


def find_tells(
    reference: Sequence[Sample],
    candidate: Sequence[Sample],
    features: Sequence[Feature],
    seed: int,
    *,
    who: str = "people",
    paired: bool = False,
) -> tuple[Tell, ...]:
    """A few unrelated differences, strongest first. Like sides get any one time in twenty.

    `who` names the reference in the text. If `paired`, a number on both sides is one person.
    """
    found = differences(reference, candidate, seed, paired=paired)
    tells = []
    ranked = _strongest_first(found, features)
    for column in _distinct(ranked, features, _correlations(reference, candidate)):
        feature = features[column]
        theirs, ours = _seen(found.reference[:, column]), _seen(found.candidate[:, column])
        value, usual = float(ours.mean()), float(theirs.mean())
        own, other = feature.figures(value, usual)
        text = f"{feature.stated(own)}; {who} {other} (too {'high' if value > usual else 'low'})"
        tells.append(_tell(text, feature, column, theirs, ours))
    return tuple(tells)


def changed_tells(
    reference: Sequence[Sample],
    baseline: Sequence[Sample],
    candidate: Sequence[Sample],
    features: Sequence[Feature],
    seed: int,
    *,
    baseline_name: str,
    who: str = "people",
    paired: bool = False,
) -> tuple[Tell, ...]:
    """The tells of either build in which the candidate measurably differs from the baseline."""
    found = differences(baseline, candidate, seed, paired=paired)
    builds = (differences(reference, build, seed, paired=paired) for build in (baseline, candidate))
    telling = {column for build in builds for column in build.columns}
    columns = [column for column in _strongest_first(found, features) if column in telling]
    means, tells = player_means(reference)[1], []
    for column in _distinct(columns, features, _correlations(reference, candidate)):
        feature = features[column]
        theirs, ours = _seen(means[:, column]), _seen(found.candidate[:, column])
        value, usual = float(ours.mean()), float(theirs.mean())
        before = float(_seen(found.reference[:, column]).mean())
        own, earlier = feature.figures(value, before)
        way = "closer" if abs(value - usual) < abs(before - usual) else "further"
        others = f"{baseline_name} {earlier}, {who} {feature.figure(usual)}"
        text = f"{feature.stated(own)}; {others} ({way})"
        tells.append(_tell(text, feature, column, theirs, ours))
    return tuple(tells)


def _strongest_first(found: Differences, features: Sequence[Feature]) -> list[int]:
    """Past a clear gap, a larger effect only says that a script is steady: the plainer wins."""
    effects = dict(zip(found.columns, found.effects, strict=True))
    return sorted(effects, key=lambda c: (-min(effects[c], _CLEAR), len(features[c].before)))


def _seen(values: Rows) -> Matrix:
    return np.asarray(values[~np.isnan(values)], np.float64)


def _tell(text: str, feature: Feature, column: int, theirs: Matrix, ours: Matrix) -> Tell:
    low, high = np.quantile(theirs, _USUAL).tolist() if len(theirs) else (math.nan, math.nan)
    value, usual = float(ours.mean()), float(theirs.mean())
    return Tell(text, value, (low, high), feature, column, value > usual, theirs, ours)


def _correlations(*sides: Sequence[Sample]) -> Correlation:
    """Within sides, since across them any two tells go together."""
    tables = [np.ma.masked_invalid(np.vstack([s.rows for s in side])) for side in sides]
    rows = np.vstack([(table - table.mean(0)).filled(0) for table in tables]).astype(np.float64)
    columns = np.ascontiguousarray((rows / np.maximum(np.linalg.norm(rows, axis=0), 1e-12)).T)
    known: dict[int, Matrix] = {}

    def correlation(first: int, second: int) -> float:
        if first not in known:
            known[first] = columns @ columns[first]
        return float(known[first][second])

    return correlation


def _distinct(
    ranked: Iterable[int], features: Sequence[Feature], correlation: Correlation
) -> list[int]:
    """The first few columns, skipping each that repeats an earlier choice."""
    topics = [feature.topic or column for column, feature in enumerate(features)]
    return unrelated(ranked, topics, MOST_TELLS, lambda a, b: abs(correlation(a, b)) > _ALIKE)
