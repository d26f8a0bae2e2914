"""How unlike two sides of a few sessions are, for each way in which to part them.

Everything takes `grams`, (windows, sessions, sessions): the similarities of each window's
fingerprints, and `noise`, (windows, sessions, 2): how far each lies from its hand's mean by chance,
and how far patches have moved it since the log began, as squared distances.
Each gives a score for every window, and the side that is not the first session's.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import logsumexp

from playprint.arrays import Flags, Matrix

Sides = Flags

# Chosen on real chess accounts that were made to change hands. Each adds under 0.02 to the AUROC.
_BALANCE = 0.25  # the power of a split's weight. One odd session is common, and several are not
_ANGLE = 0.4  # the weight of the angle between the sides' means, beside their distance
_SOFTNESS = 0.12  # within about this much of the best split, others add to the evidence
# A steady drift gives a step three quarters of its own score, so this leaves it none.
_CURVE = 3.0
_SLOPE = (0.15, 0.5)  # shares of a step that slopes explain: by chance, and so that none is left


def changed_hands(grams: Matrix, noise: Matrix) -> tuple[Matrix, Sides]:
    """The sessions from some one onwards, against those before."""
    size = grams.shape[1]
    sides = np.arange(size) >= np.arange(1, size)[:, None]
    scores = _scores(grams, noise, sides[None])
    return _SOFTNESS * logsumexp(scores / _SOFTNESS, 1), sides[scores.argmax(1)]


def shared(grams: Matrix, noise: Matrix) -> tuple[Matrix, Sides]:
    """The two groups, in any order, that lie furthest apart along the sessions' main axis."""
    centring = np.eye(size := grams.shape[1]) - 1 / size
    axis = np.linalg.eigh(centring @ grams @ centring)[1][..., -1]
    sides = axis.argsort(1).argsort(1)[:, None] >= np.arange(1, size)[:, None]
    scores = _scores(grams, noise, sides)
    best = sides[np.arange(len(sides)), scores.argmax(1)]
    return scores.max(1), best ^ best[:, :1]


def last(grams: Matrix, noise: Matrix, count: int) -> tuple[Matrix, Sides]:
    """The last `count` sessions, against the others."""
    side = np.arange(size := grams.shape[1]) >= size - count
    scores = _scores(grams, noise, side[None, None], ordered=count > 1)[:, 0]
    return scores, np.broadcast_to(side, grams.shape[:2])


def similarity_of_last(grams: Matrix) -> Matrix:
    """The cosine of the last session and the mean of the others."""
    lengths = np.sqrt(np.maximum(grams[:, :-1, :-1].sum((1, 2)), 1e-12))
    return np.asarray((grams[:, -1, :-1].sum(1) / lengths).clip(-1, 1))


def _scores(grams: Matrix, noise: Matrix, sides: Sides, ordered: bool = True) -> Matrix:
    """(windows, splits), for `sides` that broadcast to (windows, splits, sessions)."""
    size, counts = grams.shape[1], sides.sum(-1, keepdims=True)
    if size > 3:
        # Some people vary more than most. Each session's nearest other shows it, whoever plays.
        nearest = 1 - (grams - 3 * np.eye(size)).max(2)
        own = np.maximum((nearest / noise[..., 0]).mean(1), 1)
        noise = np.stack([noise[..., 0] * own[:, None], noise[..., 1]], -1)
    ours, theirs = sides / counts, ~sides / (size - counts)
    ratios, unpatched = _against_noise(grams, noise, ours - theirs)
    lengths = _product(grams, ours, ours) * _product(grams, theirs, theirs)
    cosines = _product(grams, ours, theirs) / np.sqrt(np.maximum(lengths, 1e-12))
    weights = (counts * (size - counts) / size)[..., 0]
    scores = ratios * weights**_BALANCE + _ANGLE * (1 - cosines) * np.sqrt(weights) * unpatched
    if ordered and size > 2:
        scores *= _undrifted(grams, noise, ours, theirs, ratios)
    return np.asarray(scores)


def _undrifted(
    grams: Matrix, noise: Matrix, ours: Matrix, theirs: Matrix, ratios: Matrix
) -> Matrix:
    """The share of each split's evidence that is left once drift is allowed for.

    People improve, steadily or fast at first. Then a curve fits better than any step, or the
    sessions go on changing within a side.
    """
    days = np.arange(grams.shape[1])
    curves = np.array([days, np.log(days + 2.0)])
    fitted = _against_noise(grams, noise, (curves - curves.mean(1, keepdims=True))[None])[0]
    by_curve = _CURVE * (fitted.max(1) / np.maximum(ratios.max(1), 1e-9) - 1)
    # The slope within the sides, carried from the middle of one to the middle of the other.
    middles = [(each * days).sum(-1, keepdims=True) for each in (ours, theirs)]
    slopes = days - np.where(ours > 0, *middles)
    slopes *= (middles[0] - middles[1]) / np.square(slopes).sum(-1, keepdims=True)
    steps = ours - theirs
    carried = _product(grams, slopes, steps) / np.maximum(_product(grams, steps, steps), 1e-12)
    by_slope = (carried - _SLOPE[0]) / (_SLOPE[1] - _SLOPE[0])
    return np.asarray(1 - np.maximum(by_slope, by_curve[:, None]).clip(0, 1))


def _against_noise(grams: Matrix, noise: Matrix, contrasts: Matrix) -> tuple[Matrix, Matrix]:
    """The squared length of each weighted sum of sessions, over what chance and patches would give.

    Also chance's share of that.
    """
    by_chance = (np.square(contrasts) * noise[:, None, :, 0]).sum(-1) + 1e-12
    moved = noise[..., 1]
    expected = by_chance + _product(
        np.minimum(moved[:, None], moved[..., None]), contrasts, contrasts
    )
    return _product(grams, contrasts, contrasts) / expected, by_chance / expected


def _product(grams: Matrix, left: Any, right: Any) -> Matrix:
    return np.asarray((left @ grams * right).sum(-1))
