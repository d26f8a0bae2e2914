"""How far rows of normal scores lie from the ordinary."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import linalg

from playprint.arrays import Floats, Singles

_BLOCK = 64  # columns


def whitener(scores: Singles, ridge: float) -> Singles:
    """The matrix that makes the columns of ordinary rows uncorrelated, but for the `ridge`."""
    identity = np.eye(scores.shape[1])
    factor = np.linalg.cholesky(scores.T @ scores / max(1, len(scores)) + ridge * identity).T
    return np.asarray(linalg.lapack.dtrtri(factor)[0] if len(factor) else factor, np.float32)


def distances(
    scores: Singles, whiteners: Sequence[Singles], extremes: int, bound: float = np.inf
) -> Floats:
    """Two mean squares for each block of columns, with a whitener for each block.

    One is of its most extreme scores. The other is the Mahalanobis distance, which sees those that
    are ordinary alone and odd together, with each score held within the `bound`.
    """
    found, ends = [], np.cumsum([len(each) for each in whiteners])
    for part, matrix in zip(np.hsplit(scores, ends[:-1]), whiteners, strict=True):
        squares = np.square(part, dtype=np.float32)
        held = part.clip(-bound, bound)
        total = np.zeros(len(part))
        if part.shape[1] > extremes:
            squares.view(np.int32).partition(-extremes)  # their bits sort alike, and faster
        for start in range(0, len(matrix), _BLOCK):  # a whitener is 0 below its diagonal
            end = start + _BLOCK
            whitened = held[:, :end] @ matrix[:end, start:end]
            total += np.vecdot(whitened, whitened)
        found += [squares[:, -extremes:].sum(1) / extremes, total / max(1, len(matrix))]
    return np.column_stack(found).astype(np.float64)
