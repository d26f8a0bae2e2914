"""Turning class scores into probabilities that can be taken at their word."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from playprint.play.table import Indices

_LEAST_SHARPNESS = 0.01  # above zero, so that scores still decide between classes of one size


def calibrate(
    scores: NDArray[Any], labels: Indices, shares: NDArray[Any]
) -> tuple[float, NDArray[np.float64]]:
    """Fit softmax(sharpness * scores + offsets) to held-out scores.

    The offsets are one multiple of the log class shares. As in Platt's scaling, the targets are
    softened by the amount of evidence, so a few correct answers never give certainty.
    """
    n, n_classes = scores.shape
    doubt = 1 / (n + 2)
    log_shares = np.log(shares)
    true_score = (1 - doubt) * scores[np.arange(n), labels] + doubt * scores.mean(axis=1)
    true_share = (1 - doubt) * log_shares[labels] + doubt * log_shares.mean()

    def loss(parameters: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        sharpness, pull = parameters
        logits = sharpness * scores + pull * log_shares
        totals = special.logsumexp(logits, axis=1)
        chances = np.exp(logits - totals[:, None])
        value = (totals - sharpness * true_score - pull * true_share).sum() + pull**2 / 2
        slopes = (
            ((chances * scores).sum(axis=1) - true_score).sum(),
            (chances @ log_shares - true_share).sum() + pull,
        )
        return value / n, np.array(slopes) / n

    bounds = [(_LEAST_SHARPNESS, 1000), (-3, 3)]
    start = [np.log(n_classes) + 2, 0]
    sharpness, pull = optimize.minimize(loss, start, jac=True, bounds=bounds, tol=1e-10).x
    return float(sharpness), pull * log_shares
