"""Ridge regression on sparse and dense features, in its dual form.

For rows X and targets Y, the duals are A = (X X' + 1 + penalty I)^-1 Y, where 1 is the intercept.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from playprint.parallel import Workers
from playprint.players.cohort import Indices

Matrix = NDArray[Any]

_DENSE_SHARE = 1 / 40  # columns fuller than this multiply faster as dense blocks
_BLOCK = 2048
_PIVOTS = 1000
_TOLERANCE = 0.01
_MAX_STEPS = 150
_CLASSES_AT_ONCE = 64


@dataclass(frozen=True)
class Rows:
    """Feature rows: a sparse part beside a dense part."""

    sparse: Any
    dense: Matrix

    def __len__(self) -> int:
        return len(self.dense)

    def take(self, chosen: Any) -> Rows:
        return Rows(self.sparse[chosen], self.dense[chosen])

    def gram(self, other: Rows) -> Matrix:
        """The kernel between these rows and `other`, intercept included."""
        kernel: Matrix = sparse_gram(self.sparse, other.sparse) + self.dense @ other.dense.T + 1
        return kernel

    def weights(self, duals: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        """The weights of the sparse part, the dense part and the intercept."""
        return self.sparse.T @ duals, self.dense.T @ duals, duals.sum(axis=0)

    def scores(self, weights: tuple[Matrix, Matrix, Matrix]) -> Matrix:
        scores: Matrix = self.sparse @ weights[0] + self.dense @ weights[1] + weights[2]
        return scores


def sparse_gram(a: Any, b: Any) -> Matrix:
    """a b' as a dense matrix, where a few columns are full and most are nearly empty."""
    users = np.bincount(b.indices, minlength=b.shape[1])
    full = users > _DENSE_SHARE * b.shape[0]
    rare = np.flatnonzero(~full & (users > 0))
    gram: Matrix = (a[:, rare] @ b[:, rare].T).toarray()
    common = np.flatnonzero(full)
    for start in range(0, len(common), _BLOCK):
        columns = common[start : start + _BLOCK]
        left = a[:, columns].toarray()
        gram += left @ (left if a is b else b[:, columns].toarray()).T
    return gram


def solve_exactly(
    kernel: Matrix, penalty: float, targets: Matrix, units: Indices
) -> tuple[Matrix, Matrix]:
    """The duals, and each row's score from the fit that leaves its whole unit out.

    With H the inverse, the left-out residuals of a unit u are (H[u, u])^-1 A[u], with no refit.
    """
    system = np.array(kernel, np.float64, order="F")
    system[np.diag_indices(len(system))] += penalty
    factor = linalg.cholesky(system, lower=True, overwrite_a=True, check_finite=False)
    duals = linalg.cho_solve((factor, True), targets, check_finite=False)
    root = linalg.lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]  # H = root' root
    residuals = duals / np.einsum("ij,ij->j", root, root)[:, None]
    for unit in np.flatnonzero(np.bincount(units) > 1):
        members = np.flatnonzero(units == unit)
        part = root[members[0] :, members]
        residuals[members] = np.linalg.solve(part.T @ part, duals[members])
    return duals, targets - residuals


def solve_iteratively(rows: Rows, penalty: float, targets: Matrix, pool: Workers) -> Matrix:
    """The duals by conjugate gradients, in time and memory linear in the rows.

    The preconditioner is the Nystrom approximation on the first rows, which are a random sample.
    """
    pivots = rows.take(slice(_PIVOTS))
    cross = np.concatenate(
        [rows.take(slice(at, at + 4096)).gram(pivots) for at in range(0, len(rows), 4096)]
    )
    values, vectors = linalg.eigh(cross[: len(pivots)].astype(np.float64))
    kept = values > 1e-3
    basis = cross @ (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    trace = rows.sparse.data @ rows.sparse.data + np.vdot(rows.dense, rows.dense) + len(rows)
    floor = penalty + max(0.0, float(trace - np.vdot(basis, basis)) / len(rows))
    basis = basis.astype(np.float64)
    core = linalg.cho_factor(basis.T @ basis + floor * np.eye(basis.shape[1]))

    def precondition(block: Matrix) -> Matrix:
        solved: Matrix = (block - basis @ linalg.cho_solve(core, basis.T @ block)) / floor
        return solved

    def apply(block: Matrix) -> Matrix:
        parts = np.array_split(block, min(pool.n_jobs, block.shape[1]), axis=1)
        image: Matrix = np.hstack(list(pool.local().map(_kernel_times, rows, parts)))
        image += penalty * block
        return image

    duals = np.zeros(targets.shape, np.float32)
    for start in range(0, targets.shape[1], _CLASSES_AT_ONCE):
        classes = slice(start, start + _CLASSES_AT_ONCE)
        residual = targets[:, classes].astype(np.float64)
        initial = np.linalg.norm(residual)
        direction = precondition(residual)
        energy = (residual * direction).sum(axis=0)
        for _ in range(_MAX_STEPS):
            left = np.linalg.norm(residual) / initial
            if not left > _TOLERANCE:
                break
            done = start + residual.shape[1] * max(0.0, np.log(left) / np.log(_TOLERANCE))
            pool.report("Fitting", done, targets.shape[1])
            image = apply(direction)
            step = energy / np.maximum((direction * image).sum(axis=0), 1e-30)
            duals[:, classes] += step * direction
            residual -= step * image
            solved = precondition(residual)
            previous, energy = energy, (residual * solved).sum(axis=0)
            direction = solved + energy / np.maximum(previous, 1e-30) * direction
    return duals


def _kernel_times(rows: Rows, block: Matrix) -> Matrix:
    return rows.scores(rows.weights(np.ascontiguousarray(block, np.float32)))
