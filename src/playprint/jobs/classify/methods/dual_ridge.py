"""Ridge regression on sparse and dense features, in its dual form.

For rows X and targets Y, the duals are A = (X X' + 1 + penalty I)^-1 Y, where 1 is the intercept.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from playprint.arrays import Indices, Rows
from playprint.parallel import Workers

_DENSE_SHARE = 1 / 40  # columns fuller than this multiply faster as dense blocks
_BLOCK = 2048
_PIVOTS = 1000
_BASIS_CELLS = 50_000_000
_TOLERANCE = 0.01
_MAX_STEPS = 150
_CLASSES_AT_ONCE = 64


@dataclass(frozen=True)
class DesignMatrix:
    """Feature rows: a sparse part beside a dense part."""

    sparse: Any
    dense: Rows

    def __len__(self) -> int:
        return len(self.dense)

    def take(self, chosen: Any) -> DesignMatrix:
        return DesignMatrix(self.sparse[chosen], self.dense[chosen])

    def scale(self, sparse: Rows, dense: Rows) -> None:
        """Multiply each column by its factor, in place."""
        for start in range(0, self.sparse.nnz, 1 << 22):
            part = slice(start, start + (1 << 22))
            self.sparse.data[part] *= sparse[self.sparse.indices[part]]
        self.dense[:] *= dense

    def gram(self, other: DesignMatrix) -> Rows:
        """The kernel between these rows and `other`, intercept included."""
        kernel: Rows = sparse_gram(self.sparse, other.sparse) + self.dense @ other.dense.T + 1
        return kernel

    def weights(self, duals: Rows) -> tuple[Rows, Rows, Rows]:
        """The weights of the sparse part, the dense part and the intercept."""
        return self.sparse.T @ duals, self.dense.T @ duals, duals.sum(axis=0)

    def scores(self, weights: tuple[Rows, Rows, Rows]) -> Rows:
        scores: Rows = self.sparse @ weights[0] + self.dense @ weights[1] + weights[2]
        return scores


def sparse_gram(a: Any, b: Any) -> Rows:
    """a b' as a dense matrix, where a few columns are full and most are nearly empty."""
    users = np.bincount(b.indices, minlength=b.shape[1])
    full = users > _DENSE_SHARE * b.shape[0]
    rare = np.flatnonzero(~full & (users > 0))
    gram: Rows = (a[:, rare] @ b[:, rare].T).toarray()
    common = np.flatnonzero(full)
    for start in range(0, len(common), _BLOCK):
        columns = common[start : start + _BLOCK]
        left = a[:, columns].toarray()
        gram += left @ (left if a is b else b[:, columns].toarray()).T
    return gram


def solve_exactly(kernel: Rows, penalty: float, targets: Rows, units: Indices) -> tuple[Rows, Rows]:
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


class ConjugateGradients:
    """The duals in time and memory linear in the rows.

    The preconditioner is the Nystrom approximation on the first rows, which are a random sample.
    """

    def __init__(self, rows: DesignMatrix, penalty: float, pool: Workers) -> None:
        self.rows, self.penalty, self.pool = rows, penalty, pool
        pivots = rows.take(slice(min(_PIVOTS, max(100, _BASIS_CELLS // len(rows)))))
        values, vectors = linalg.eigh(pivots.gram(pivots).astype(np.float64))
        onto = (vectors[:, values > 1e-3] / np.sqrt(values[values > 1e-3])).astype(np.float32)
        self.basis = np.empty((len(rows), onto.shape[1]))
        for start in range(0, len(rows), 4096):
            pool.report("Preparing to fit", start, len(rows))
            part = slice(start, start + 4096)
            self.basis[part] = rows.take(part).gram(pivots) @ onto
        trace = rows.sparse.data @ rows.sparse.data + np.vdot(rows.dense, rows.dense) + len(rows)
        self.floor = penalty + max(0.0, float(trace - np.vdot(self.basis, self.basis)) / len(rows))

    def solve(self, targets: Rows, start: Rows, used: NDArray[Any] | None = None) -> Rows:
        """The duals of a fit to the `used` rows, going on from `start`."""
        mask = np.ones((len(targets), 1), bool) if used is None else used[:, None]
        basis, unused, pool = self.basis, self.basis[~mask[:, 0]], self.pool
        gram = basis.T @ basis - unused.T @ unused
        core = linalg.cho_factor(gram + self.floor * np.eye(len(gram)))

        def precondition(block: Rows) -> Rows:
            solved: Rows = mask * (block - basis @ linalg.cho_solve(core, basis.T @ block))
            return solved / self.floor

        def apply(block: Rows) -> Rows:
            parts = np.array_split(block, min(pool.n_jobs, block.shape[1]), axis=1)
            image = np.hstack(list(pool.local().map(_kernel_times, self.rows, parts)))
            return np.asarray(mask * (image + self.penalty * block))

        duals = start.copy()
        for first in range(0, targets.shape[1], _CLASSES_AT_ONCE):
            classes = slice(first, first + _CLASSES_AT_ONCE)
            residual = mask * targets[:, classes].astype(np.float64)
            initial = np.linalg.norm(residual)
            if start.any():
                residual -= apply(duals[:, classes])
            direction = precondition(residual)
            energy = (residual * direction).sum(axis=0)
            for _ in range(_MAX_STEPS):
                left = np.linalg.norm(residual) / initial
                if not left > _TOLERANCE:
                    break
                done = first + residual.shape[1] * max(0.0, np.log(left) / np.log(_TOLERANCE))
                pool.report("Fitting", done, targets.shape[1])
                image = apply(direction)
                step = energy / np.maximum((direction * image).sum(axis=0), 1e-30)
                duals[:, classes] += step * direction
                residual -= step * image
                solved = precondition(residual)
                previous, energy = energy, (residual * solved).sum(axis=0)
                direction = solved + energy / np.maximum(previous, 1e-30) * direction
        return duals


def _kernel_times(rows: DesignMatrix, block: Rows) -> Rows:
    return rows.scores(rows.weights(np.ascontiguousarray(block, np.float32)))
