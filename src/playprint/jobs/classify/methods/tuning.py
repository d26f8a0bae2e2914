"""Choosing `auto`'s weights and penalty, fitting and calibrating it, with whole units left out."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from playprint.arrays import Flags, Floats, Indices, Rows
from playprint.jobs.classify.methods.dual_ridge import (
    ConjugateGradients,
    DesignMatrix,
    solve_exactly,
)
from playprint.parallel import Workers

EXACT_SESSIONS = 4000  # above this, the cubic solver gives way to the linear one
TUNING_SESSIONS = 1000
_PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
_EMPHASIS = 3.0  # the factor by which an aspect's weight moves: one step of `_PENALTIES`
_LEAST_SHARPNESS = 0.01  # above zero, so that scores still decide between classes of one size


def _testable(labels: Indices, units: Indices) -> Flags:
    """The rows whose class is still there when their unit is left out."""
    pairs = np.unique(np.column_stack([labels, units]), axis=0)
    spread: Flags = np.bincount(pairs[:, 0])[labels] > 1
    return spread


def _aside(units: Indices) -> Flags:
    """Units that hold up to a fifth of the rows sit out of a first fit, to calibrate the second."""
    sizes, room = np.bincount(units), len(units) // 5
    small = sizes <= max(room, sizes[sizes > 0].min())
    aside: Flags = (small & (np.cumsum(sizes * small) - sizes < room))[units]
    return aside


def held_out_rows(labels: Indices, units: Indices, large: bool) -> Flags:
    """The rows that `solve` scores by a fit that saw their class and not their unit."""
    if not large:
        return _testable(labels, units)
    aside = _aside(units)
    return aside & np.isin(labels, labels[~aside])


def tune(
    kernels: Rows,
    sizes: Indices,
    targets: Rows,
    labels: Indices,
    units: Indices,
    pool: Workers,
) -> tuple[Rows, float]:
    """Each aspect's weight and the penalty, by the squared error with each unit left out.

    Each aspect has a kernel, which `sizes` views add up to.
    All views start equal, and a short search may raise or
    lower each aspect once or twice.
    """
    gains = np.ones(len(sizes))
    fair = _testable(labels, units)
    if not fair.any():
        return gains / sizes.sum(), 0.1
    seen: dict[tuple[Any, ...], NDArray[Any]] = {}

    def errors(gains: Rows, step: int) -> NDArray[Any]:
        if (step, *gains) not in seen:
            pool.report("Tuning", len(seen), max(16, len(seen)))
            kernel = np.tensordot((gains / (gains @ sizes)).astype(np.float32), kernels, 1) + 1
            held_out = solve_exactly(kernel, _PENALTIES[step], targets, units)[1]
            seen[step, *gains] = ((held_out - targets)[fair] ** 2).sum(axis=1)
        return seen[step, *gains]

    def best_penalty(gains: Rows, step: int) -> int:
        for move in (1, -1):
            while 0 <= step + move < len(_PENALTIES):
                if errors(gains, step + move).mean() >= errors(gains, step).mean():
                    break
                step += move
        return step

    step = best_penalty(gains, _PENALTIES.index(0.3))
    for aspect in np.flatnonzero(sizes):
        for factor in (_EMPHASIS, 1 / _EMPHASIS):
            for _ in range(2):
                trial = gains * np.where(np.arange(len(gains)) == aspect, factor, 1)
                saved = errors(gains, step) - errors(trial, step)
                if not saved.mean() > saved.std() / np.sqrt(len(saved)):  # one standard error
                    break
                gains = trial
            if gains[aspect] != 1:
                break
    return gains / (gains @ sizes), _PENALTIES[best_penalty(gains, step)]


def solve(
    rows: DesignMatrix,
    penalty: float,
    targets: Rows,
    labels: Indices,
    units: Indices,
    pool: Workers,
) -> tuple[Rows, Rows, Flags]:
    """The duals, scores from fits that never saw the row's unit, and which of those are fair."""
    fair = held_out_rows(labels, units, large := len(rows) > EXACT_SESSIONS)
    if not large:
        pool.report("Fitting", 0, 1)
        return *solve_exactly(rows.gram(rows), penalty, targets, units), fair
    held_out = np.zeros_like(targets)
    solver, duals = ConjugateGradients(rows, penalty, pool), np.zeros_like(targets)
    if fair.any():
        duals = solver.solve(targets, duals, ~_aside(units))
        held_out = rows.scores(rows.weights(duals))
    return solver.solve(targets, duals), held_out, fair


def calibrate(scores: NDArray[Any], labels: Indices, shares: NDArray[Any]) -> tuple[float, Floats]:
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
