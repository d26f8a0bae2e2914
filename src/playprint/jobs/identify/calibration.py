"""How much two fingerprints say that their accounts have one owner.

A logistic regression weighs their similarity, PLDA's ratio and how many other players each
resembles, by how much each played. It learns from players who took no part in the fingerprints.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.linear_model import LogisticRegression

from playprint.arrays import Matrix, Singles
from playprint.jobs.identify.alternates import allowing_for, share_of_alternates
from playprint.jobs.learn.fingerprints import Fingerprinter, within
from playprint.jobs.learn.training_sample import FOLDS, FeatureRows, TrainingSample
from playprint.parallel import Workers
from playprint.store.schema import Array, NonNegative, Proportion

_PLDA_AXES = 40
_PLDA_SHRINKAGE = 0.3  # of the mean variance within players
_PENALTY = 1 / 0.3  # a light ridge, since the terms of one clue at several lengths overlap
_BYSTANDERS = 600  # stretches, so that the nearest fortieth to tenth are some dozens
_STRANGERS = 30  # for each pair of one player's stretches
_TERMS = (4, 4)  # clues, and the functions of length that weigh each
_TRUSTED = 4  # times the length of the pairs, past which more play is not taken to say more
_KEPT = 1000  # similarities of each kind, for reports


@dataclass(frozen=True, eq=False)
class Plda:
    """Probabilistic linear discriminant analysis, with noise that falls as play lengthens.

    On each axis a player's own value is normal, and `n` events add noise of variance 1 / n.
    """

    axes: Annotated[Matrix, Array("n_axes", "variances")]
    variances: Annotated[Matrix, Array(None, low=1e-300, empty=False)]
    """Of players' own values."""

    @classmethod
    def fit(cls, points: Matrix, parts: FeatureRows) -> Plda:
        """From a point for each of `parts`."""
        noise, per_event = within(points, parts), np.mean(1 / parts.lengths)
        noise += (_PLDA_SHRINKAGE * noise.diagonal().mean() + 1e-6) * np.eye(len(noise))
        ratios, axes = linalg.eigh(points.T @ points / len(points), noise)
        variances = np.maximum(ratios[-_PLDA_AXES:] - 1, 0.05) * per_event
        # Laid out as a loaded model's are, so that sums come in the same order.
        return cls(np.ascontiguousarray(axes[:, -_PLDA_AXES:] * np.sqrt(per_event)), variances)

    def log_ratios(
        self, a: NDArray[Any], n: NDArray[Any], b: NDArray[Any], m: NDArray[Any]
    ) -> Matrix:
        """One owner against two, for points on `axes` with `n` and `m` events. Arrays broadcast."""

        def evidence(sums: NDArray[Any], events: NDArray[Any]) -> Any:
            gains = 1 + events[..., None] * self.variances
            return (sums**2 * self.variances / gains - np.log(gains)).sum(-1) / 2

        a, b = a * n[..., None], b * m[..., None]
        return np.asarray(evidence(a + b, n + m) - evidence(a, n) - evidence(b, m))


class AccountClues(NamedTuple):
    """What the odds need to know of each account, besides its fingerprint."""

    lengths: NDArray[Any]
    faded: NDArray[Any]
    """The share of a similarity that would be left if its play were as short as the pairs'."""
    crowding: NDArray[Any]
    """Its similarity to the bystanders that are most like it."""
    latent: NDArray[Any]
    """On PLDA's axes."""

    def pick(self, chosen: Any) -> AccountClues:
        return AccountClues(*(each[chosen] for each in self))


@dataclass(frozen=True, eq=False)
class Clues:
    """The figures of a pair of accounts that the odds are made of."""

    plda: Plda
    bystanders: Annotated[Singles, Array(None, "n_axes", empty=False)]
    """Fingerprints of some stretches of the population's play."""
    noise: NonNegative
    """What chance adds to a point's squared length, times its number of events."""
    limits: Annotated[Matrix, Array(2, low=1)]
    """Few of the pairs that were learnt from had more events on both sides, or on either."""

    @classmethod
    def of(cls, training: TrainingSample, fingerprinter: Fingerprinter, without: int = -1) -> Clues:
        left, right, parts = (
            each[each.folds != without] for each in (*training.pairs, training.parts)
        )
        points = fingerprinter.points(parts.rows)
        return cls(
            Plda.fit(points, parts),
            fingerprinter(left.rows[:_BYSTANDERS]).astype(np.float32),
            float(within(points, parts).trace() / np.mean(1 / parts.lengths)),
            np.quantile(np.sort([left.lengths, right.lengths], 0), 0.8, 1),
        )

    def measure(self, points: Matrix, lengths: NDArray[Any]) -> tuple[Singles, AccountClues]:
        """Fingerprints of length 1, and the rest."""
        # With less noise, strangers of one style grow more alike than any that were learnt from.
        squares = np.maximum(np.square(points).sum(1), 1e-12)
        spared = self.noise * np.maximum(1 / self.limits[0] - 1 / lengths, 0)
        units, faded = points / np.sqrt(squares)[:, None], np.sqrt(squares / (squares + spared))
        # The very nearest are passed over, since they may be the same person.
        nearest, count = np.sort(units @ self.bystanders.T)[:, ::-1], len(self.bystanders)
        crowding = _fisher(faded * nearest[:, count // 40 : count // 10 + 1].mean(1))
        return units.astype(np.float32), AccountClues(
            lengths, faded, crowding, points @ self.plda.axes
        )

    def __call__(
        self, similarities: NDArray[Any], ours: AccountClues, theirs: AccountClues
    ) -> Matrix:
        """(..., terms). Arrays broadcast."""
        n, m = (1 / (1 / p.lengths + 1 / (_TRUSTED * self.limits[0])) for p in (ours, theirs))
        ratios = self.plda.log_ratios(ours.latent, n, theirs.latent, m)
        clues = np.broadcast_arrays(
            1.0,
            _fisher(similarities * ours.faded * theirs.faded),
            np.arcsinh(ratios / 8) * 2,
            (ours.crowding + theirs.crowding) / 2,
        )
        both, either = self.limits
        less = np.log(np.minimum(ours.lengths, theirs.lengths).clip(1, both) / both)
        more = np.log(np.maximum(ours.lengths, theirs.lengths).clip(both, either) / both)
        sizes = np.stack([np.ones_like(less), less, less**2, more], -1)
        terms = np.stack(clues, -1)[..., None] * sizes[..., None, :]
        return np.asarray(terms.reshape(*similarities.shape, np.prod(_TERMS)))


@dataclass(frozen=True, eq=False)
class MatchCalibration:
    clues: Clues
    weights: Annotated[Matrix, Array(_TERMS[0] * _TERMS[1])]
    same: Annotated[Matrix, Array(None)]
    """Some similarities of one player's stretches."""
    different: Annotated[Matrix, Array(None)]
    """And some of different players'."""
    alternates: Proportion | None
    """The share of those that had one owner, which `weights` allow for. None if they do not."""

    @classmethod
    def fit(
        cls, training: TrainingSample, fingerprinter: Fingerprinter, pool: Workers
    ) -> MatchCalibration:
        tried = pool.local().map(_trials, training, range(FOLDS), "Learning to match")
        terms, same, similarities, full = map(np.concatenate, zip(*tried, strict=True))
        spreads = terms[:, 1:].std(0) + 1e-3
        terms[:, 1:] /= spreads
        fit = LogisticRegression(C=1 / _PENALTY, solver="newton-cholesky").fit(terms[:, 1:], same)
        weights = np.append(fit.intercept_ - np.log(same.mean() / (~same).mean()), fit.coef_)
        alternates = share_of_alternates(*_halves(training.parts, fingerprinter))
        weights, alternates = allowing_for(alternates, terms, same, weights, _PENALTY)
        weights = weights / np.append(1, spreads)
        kinds = (similarities[full & kind] for kind in (same, ~same))
        kept = (each[:: 1 + len(each) // _KEPT].astype(np.float64) for each in kinds)
        return cls(Clues.of(training, fingerprinter), weights, next(kept), next(kept), alternates)

    def log_ratios(
        self, similarities: NDArray[Any], ours: AccountClues, theirs: AccountClues
    ) -> Matrix:
        """How much likelier a pair is to have one owner than two. Arrays broadcast."""
        return self.clues(similarities, ours, theirs) @ self.weights


def _fisher(similarities: NDArray[Any]) -> Matrix:
    """Similarities stretched near 1, so that their spread is about the same everywhere."""
    return np.asarray(np.arctanh(0.98 * np.asarray(similarities, np.float64)))


def _halves(parts: FeatureRows, fingerprinter: Fingerprinter) -> list[Matrix]:
    """The mean fingerprint of each player's earlier parts, and of its later ones."""
    _, first, counts = np.unique(parts.owners, return_index=True, return_counts=True)
    sums = np.add.reduceat(fingerprinter(parts.rows), np.ravel([first, first + counts // 2], "F"))
    return [sums[::2] / (counts // 2)[:, None], sums[1::2] / (counts - counts // 2)[:, None]]


def _trials(training: TrainingSample, fold: int) -> tuple[Any, ...]:
    """Pairs that begin in `fold`: their terms, sameness, similarity, and if of usual length."""
    (left, right), fingerprinter = training.pairs, Fingerprinter.fit(training, without=fold)
    held = np.flatnonzero(left.folds == fold)
    clues = Clues.of(training, fingerprinter, without=fold)

    def measure(side: FeatureRows, chosen: Any) -> tuple[Singles, AccountClues]:
        units, rest = clues.measure(fingerprinter.points(side.rows), side.lengths)
        return units[chosen], rest.pick(chosen)

    # A stranger's stretch is about as long as the true one, so that length gives nothing away.
    order = np.argsort(right.lengths, kind="stable")
    places = np.argsort(order)[held, None] + np.arange(-_STRANGERS // 2, _STRANGERS // 2 + 1)
    rows, columns = np.nonzero((places >= 0) & (places < len(order)))
    others = order[places[rows, columns]]
    same = held[rows] == others
    fair = same | (left.owners[held[rows]] != right.owners[others])
    (a, ours), (b, theirs) = measure(left[held], rows[fair]), measure(right, others[fair])
    similarities, usual = np.einsum("ij,ij->i", a, b), np.quantile(training.parts.lengths, 0.1)
    return clues(similarities, ours, theirs), same[fair], similarities, ours.lengths >= usual
