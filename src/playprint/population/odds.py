"""How much a similarity says that two accounts have one owner.

That depends on how much each played, and on how many other players each resembles. A logistic
regression learns it from pairs of stretches whose players took no part in their fingerprints.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from playprint.features.scaling import Table
from playprint.modelfile import StoredModel, Tensors
from playprint.parallel import Workers
from playprint.population.fingerprints import Fingerprinter, Matrix
from playprint.population.study import FOLDS, Measured, Study

_BYSTANDERS = 600
_STRANGERS = 20  # for each pair of one player's stretches
_TERMS = 12
_KEPT = 1000  # similarities of each kind, for reports


class Prints(NamedTuple):
    """Fingerprints, with what the odds need to know of each."""

    points: NDArray[Any]
    """Of length 1, or less for long play."""
    lengths: NDArray[Any]
    crowding: NDArray[Any]
    """Its similarity to the bystanders that are most like it, as Fisher's z."""

    def pick(self, chosen: Any) -> Prints:
        return Prints(*(each[chosen] for each in self))


@dataclass(frozen=True, eq=False)
class Backdrop:
    """What an account's fingerprint is seen against."""

    bystanders: Table
    """Fingerprints of some stretches of the population's play."""
    noise: Matrix
    """`Fingerprinter.noise`, and the length beyond which too few pairs were seen."""

    @classmethod
    def of(cls, study: Study, fingerprinter: Fingerprinter, without: int = -1) -> Backdrop:
        left, right = (side[side.folds != without] for side in study.pairs)
        longest = np.quantile(np.minimum(left.lengths, right.lengths), 0.8)
        noise = fingerprinter.noise(study.parts[study.parts.folds != without])
        bystanders = fingerprinter(left.rows[:_BYSTANDERS]).astype(np.float32)
        return cls(bystanders, np.array([noise, longest]))

    def prints(self, points: Matrix, lengths: NDArray[Any]) -> Prints:
        # With less noise, strangers of one style grow more alike than any that were learnt from.
        # So long play is given back the length that the noise of shorter play would have added.
        noise, longest = self.noise
        squares = np.square(points).sum(1) + noise * np.maximum(1 / longest - 1 / lengths, 0)
        points = points / np.sqrt(np.maximum(squares, 1e-12))[:, None]
        # The very nearest are passed over, since they may be the same person.
        nearest, count = np.sort(points @ self.bystanders.T)[:, ::-1], len(self.bystanders)
        crowding = _fisher(nearest[:, count // 40 : count // 10 + 1]).mean(1)
        return Prints(points.astype(np.float32), lengths, crowding)


@dataclass(frozen=True, eq=False)
class Odds:
    backdrop: Backdrop
    weights: Matrix
    bounds: Matrix
    """The least and the greatest length that the weights were fitted on."""
    same: Matrix
    """Some similarities of one player's stretches."""
    different: Matrix
    """And some of different players'."""

    @classmethod
    def fit(cls, study: Study, fingerprinter: Fingerprinter, pool: Workers) -> Odds:
        lengths = np.concatenate([side.lengths for side in study.pairs])
        bounds = np.quantile(lengths, [0, 0.99])
        tried = pool.local().map(_trials, (study, bounds), range(FOLDS), "Learning to match")
        terms, same, similarities, full = map(np.concatenate, zip(*tried, strict=True))
        weights = np.zeros(_TERMS)
        if 0 < same.sum() < len(same):
            fit = LogisticRegression(C=3.0, solver="newton-cholesky").fit(terms[:, 1:], same)
            prior = np.log(same.sum() / (~same).sum())
            weights = np.append(fit.intercept_ - prior, fit.coef_)
        kinds = (similarities[full & kind] for kind in (same, ~same))
        kept = (each[:: 1 + len(each) // _KEPT].astype(np.float64) for each in kinds)
        return cls(Backdrop.of(study, fingerprinter), weights, bounds, *kept)

    def log_ratios(self, similarities: NDArray[Any], ours: Prints, theirs: Prints) -> Matrix:
        """How much likelier each similarity is for one owner than for two. Arrays broadcast."""
        sizes = _sizes(ours, theirs, self.bounds)
        base, slope, crowded = np.moveaxis(sizes @ self.weights.reshape(3, -1).T, -1, 0)
        crowding = (ours.crowding + theirs.crowding) / 2
        return np.asarray(
            base + np.maximum(slope, 0.1) * _fisher(similarities) + crowded * crowding
        )

    def tensors(self) -> Tensors:
        parts = vars(self.backdrop) | vars(self)
        return {f"odds.{name}": values for name, values in parts.items() if name != "backdrop"}

    @classmethod
    def restore(cls, stored: StoredModel, size: int) -> Odds:
        bystanders = stored.tensor("odds.bystanders", np.float32, None, size)
        noise = stored.tensor("odds.noise", np.float64, 2)
        odds = cls(
            Backdrop(bystanders, noise),
            stored.tensor("odds.weights", np.float64, _TERMS),
            stored.tensor("odds.bounds", np.float64, 2),
            *(stored.tensor(f"odds.{name}", np.float64, None) for name in ("same", "different")),
        )
        if (
            not len(bystanders)
            or (noise < [0, 1]).any()
            or not 1 <= odds.bounds[0] <= odds.bounds[1]
        ):
            raise ValueError("the odds of a match are inconsistent")
        return odds


def cosines(ours: Prints, theirs: Prints) -> Matrix:
    """The similarities of the fingerprints themselves. Arrays broadcast."""
    sizes = np.linalg.norm(ours.points, axis=-1) * np.linalg.norm(theirs.points, axis=-1)
    products = np.einsum("...i,...i", ours.points, theirs.points, dtype=np.float64)
    return np.asarray(np.clip(products / np.maximum(sizes, 1e-12), -1, 1))


def _fisher(similarities: NDArray[Any]) -> Matrix:
    """Similarities stretched near 1, so that their spread is about the same everywhere."""
    return np.asarray(np.arctanh(0.98 * np.asarray(similarities, np.float64)))


def _sizes(ours: Prints, theirs: Prints, bounds: Matrix) -> Matrix:
    """(..., 4): a curve in the shorter length and a line in the longer."""
    a, b = (np.log(np.clip(each.lengths, *bounds) / bounds[1]) / 2 + 1 for each in (ours, theirs))
    less, more = np.minimum(a, b), np.maximum(a, b)
    return np.stack([np.ones_like(less), less, less**2, more], -1)


def _trials(shared: tuple[Study, Matrix], fold: int) -> tuple[Any, ...]:
    """Pairs whose first player is in `fold`: terms, sameness, similarity, and if long enough."""
    study, bounds = shared
    (left, right), fingerprinter = study.pairs, Fingerprinter.fit(study, without=fold)
    backdrop = Backdrop.of(study, fingerprinter, without=fold)

    def prints(side: Measured) -> Prints:
        return backdrop.prints(fingerprinter.points(side.rows), side.lengths)

    # A stranger's stretch is about as long as the true one, so that length gives nothing away.
    order = np.argsort(right.lengths + np.linspace(0, 0.9, len(right)))
    held = np.flatnonzero(left.folds == fold)
    steps = np.arange(-_STRANGERS // 2, _STRANGERS // 2 + 1)
    places = np.argsort(order)[held, None] + steps
    rows, columns = np.nonzero((places >= 0) & (places < len(order)))
    others = order[places[rows, columns]]
    same = steps[columns] == 0
    fair = same | (left.owners[held[rows]] != right.owners[others])
    ours, theirs = prints(left[held]).pick(rows[fair]), prints(right).pick(others[fair])
    similarities = np.einsum("ij,ij->i", ours.points, theirs.points)
    sizes, crowding = _sizes(ours, theirs, bounds), (ours.crowding + theirs.crowding) / 2
    terms = np.hstack([sizes, sizes * _fisher(similarities)[:, None], sizes * crowding[:, None]])
    return (
        terms,
        same[fair],
        cosines(ours, theirs),
        ours.lengths >= np.quantile(study.parts.lengths, 0.1),
    )
