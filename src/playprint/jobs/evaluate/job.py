"""Comparing methods on the same folds, beside two baselines."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from playprint.errors import InputError, collect_warnings, listing, warn
from playprint.jobs.classify.folds import (
    assign_folds,
    length_baseline,
    mention_groupings,
    mention_small_classes,
    out_of_fold,
)
from playprint.jobs.classify.methods import METHODS, Settings
from playprint.jobs.evaluate.differences import class_differences
from playprint.jobs.evaluate.metrics import score
from playprint.jobs.evaluate.result import Evaluation, MethodScore
from playprint.jobs.portrait import PortraitSource
from playprint.memory import check_fits
from playprint.parallel import workers
from playprint.play.inputs import provenance, source_name
from playprint.play.labelled import LabelledPlay, gather, labelled
from playprint.play.log import ActionLog
from playprint.progress import Progress
from playprint.seeds import RandomState, seed_of

_PATIENCE_SECONDS = 90


def evaluate(
    log: ActionLog,
    *,
    method: str | Iterable[str] | None = None,
    cv: int | str = 5,
    n_neighbors: int = 1,
    mode: str = "rows",
    window: float | None = None,
    coefficients: int | None = None,
    padding: str = "stretch",
    merge: bool = False,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress = None,
) -> Evaluation:
    """Cross-validate one method or several, by default all that suit the log's size.

    `cv` is a number of folds or "loo". Players who share a `split_by` value stay together.
    """
    seed, source = seed_of(random_state), source_name(log)
    base = Settings(
        "auto", n_neighbors, mode, window, coefficients, padding, merge, random_state=seed
    )
    asked = (
        list(method) if isinstance(method, Iterable) and not isinstance(method, str) else [method]
    )
    if not asked:
        raise InputError(f"method is empty. Name some of {', '.join(METHODS)}, or pass None.")
    everything = [
        replace(base, method=str(name))
        for name in (METHODS if method is None else dict.fromkeys(asked))
    ]

    with collect_warnings() as notes, workers(n_jobs, scheduler, progress) as pool:
        given = gather(log)
        play = labelled(given, source, seed)
        n_classes = len(play.classes)
        check_fits(
            n_classes * (200.0 * n_classes + 32 * len(play)),
            f"Evaluating {n_classes:,} classes",
            "Check that --label names the right column.",
        )
        folds = assign_folds(play, cv)
        n_folds = int(folds.max()) + 1
        base.check_neighbors(
            len(play) - int(np.bincount(folds).max()), "the smallest training fold"
        )
        mention_small_classes(play, folds, cv)
        mention_groupings(log, play)
        chosen = _affordable(everything, play, n_folds) if method is None else everything
        baselines = {
            "majority": float(np.bincount(play.labels).max() / len(play)),
            "length": length_baseline(play, folds),
        }
        scores = {s.method: score(play, *out_of_fold(play, folds, s, pool), seed) for s in chosen}
        _mention_weaknesses(scores, baselines)
        differences = class_differences(play, seed)

    protocol = "leave-one-out" if cv == "loo" else f"{n_folds}-fold cross-validation"
    if play.units.max() + 1 < len(play):
        protocol += f", split by {log._columns.get('split_by') or 'group'}"
    return Evaluation(
        n_players=len(play),
        n_unlabelled=len(given) - len(play),
        n_folds=n_folds,
        baselines=baselines,
        methods=scores,
        differences=differences,
        **provenance(notes, log),
        protocol=protocol,
        spare_fields=log._candidate_fields if isinstance(log, ActionLog) else (),
        portrait=PortraitSource(play, [play.names[c] for c in play.labels], base.measure),
    )


def _affordable(candidates: list[Settings], play: LabelledPlay, n_folds: int) -> list[Settings]:
    """The methods that together should take a minute or two, `auto` first if folds are few."""
    seconds = {s.method: s.learner.rough_seconds(play, s, n_folds) for s in candidates}
    turns = sorted(seconds, key=lambda name: (name != "auto" or n_folds > 10, seconds[name]))
    totals = np.cumsum([seconds[name] for name in turns])
    patience = max(_PATIENCE_SECONDS, 1.25 * totals[0])
    kept = {name for name, total in zip(turns, totals, strict=True) if total <= patience}
    if left_out := [name for name in seconds if name not in kept]:
        warn(
            f"Left out {', '.join(left_out)}, since all methods together would take minutes or "
            "more with this log and these folds. Ask for any of them with --method."
        )
    return [settings for settings in candidates if settings.method in kept]


def _mention_weaknesses(scores: dict[str, MethodScore], baselines: dict[str, float]) -> None:
    strongest = max(baselines, key=baselines.__getitem__)
    rule = {"majority": "always answering the largest class", "length": "sequence length alone"}
    bar = f"the {strongest} baseline ({baselines[strongest]:.1%}, from {rule[strongest]})"
    for name, each in scores.items():
        if each.accuracy <= baselines[strongest]:
            warn(f"{name} ({each.accuracy:.1%}) does not beat {bar}.")
        elif each.accuracy_interval[0] <= baselines[strongest]:
            warn(
                f"{name} ({each.accuracy:.1%}) may not beat {bar}, which lies within its interval."
            )
    silent = [
        name for name, each in scores.items() if any(c.precision is None for c in each.classes)
    ]
    if silent:
        warn(f"Precision is null where a method never predicted a class ({listing(silent, 6)}).")
