"""Whether a learnt log is a few people's under many ids, and how to calibrate on one that is."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from playprint.arrays import Matrix

# How often an account's nearest others resemble its other half more than it does itself. It is a
# half if they are one person's: 0.33 to 0.55 on five logs of poker and StarCraft II accounts, and
# at most 0.06 on five of different people.
_MISTAKEN = 0.25
_NEAREST = 3


def share_of_alternates(first: Matrix, second: Matrix) -> float:
    """The share of pairs of accounts that have one owner, from each account's two halves.

    It is 0 unless most accounts have others that are as like them as they are like themselves.
    """
    if len(first) <= 2 * _NEAREST:
        return 0.0
    halves = [(each - each.mean(0)).astype(np.float32) for each in (first, second)]
    halves = [each / (np.linalg.norm(each, axis=1, keepdims=True) + 1e-9) for each in halves]
    across, rows, mistaken = halves[0] @ halves[1].T, np.arange(len(first)), []
    for half, others in zip(halves, (across.T, across), strict=True):
        # Chosen by one half and tried on the other, so that luck does not count twice.
        alike, nearest = half @ half.T, rows
        for _ in range(_NEAREST):
            alike[rows, nearest] = -np.inf
            nearest = alike.argmax(1)
            mistaken.append(others[rows, nearest] > across.diagonal())
    if np.mean(mistaken) < _MISTAKEN:
        return 0.0
    return min(2 * float((across > across.diagonal()[:, None]).mean()), 1.0)


def allowing_for(
    share: float, terms: Matrix, same: NDArray[Any], weights: Matrix, penalty: float
) -> tuple[Matrix, float]:
    """`weights` fitted again, and the share of alternates that the pairs bear out."""
    if not share:
        return weights, 0.0
    # An account's halves are a little more alike than two of one person's accounts, so it may be
    # more. In a large crowd it is none: lookalikes thin out towards the closest pairs.
    shares = [0.0, *(min(share * times, 0.5) for times in (0.25, 1, 1.5, 2, 3))]
    fits = [_fit(terms, same, weights, each, penalty) for each in shares[:2]]
    if fits[1][1] >= fits[0][1]:
        return weights, 0.0
    fits += [_fit(terms, same, weights, each, penalty) for each in shares[2:]]
    best = min(range(2, len(shares)), key=lambda n: fits[n][1])
    return fits[best][0], shares[best]


def _fit(
    terms: Matrix, same: NDArray[Any], start: Matrix, share: float, penalty: float
) -> tuple[Matrix, float]:
    """Weights for the log ratio of one owner against two, and their loss.

    A `share` of the pairs that are not marked `same` have one owner too. Against those pairs a
    ratio L becomes L / (share L + 1 - share), and the regression is fitted through that.
    """
    log_odds = np.log(same.mean() / (~same).mean())

    def loss(weights: Matrix) -> tuple[float, Matrix]:
        logs, slopes = terms @ weights, np.append(0, weights[1:])
        mixed = np.logaddexp(np.log(max(share, 1e-300)) + logs, np.log1p(-share))
        odds = logs - mixed + log_odds
        errors = (expit(odds) - same) * (1 - share * np.exp(logs - mixed))
        total = (np.logaddexp(0, odds) - same * odds).sum() + penalty * slopes @ slopes / 2
        return total, errors @ terms + penalty * slopes

    found = minimize(loss, start, jac=True, method="BFGS", options={"gtol": 0.01})
    return found.x, float(found.fun)
