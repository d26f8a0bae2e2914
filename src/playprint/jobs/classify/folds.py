"""Cross-validation that keeps each unit whole."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from playprint.arrays import Indices
from playprint.errors import (
    InputError,
    check_whole,
    collect_warnings,
    counted,
    listing,
    quoted,
    warn,
)
from playprint.jobs.classify.methods import Settings
from playprint.jobs.classify.methods.vote import Vote
from playprint.jobs.classify.model import Trained, searched_once
from playprint.parallel import Workers
from playprint.play.labelled import LabelledPlay
from playprint.play.log import ActionLog
from playprint.progress import no_report

_FEW_UNITS = 10  # below which a bootstrap has too few to draw from
_WIDE_VOTE = 5  # neighbours: the fewest that can give a suspect its odds of four to one
_MOST_BASELINE_FOLDS = 200


def assign_folds(play: LabelledPlay, cv: int | str) -> Indices:
    """Each player's fold. They are already shuffled, and their units numbered in that order."""
    if cv != "loo":
        cv = check_whole('cv, if it is not "loo",', cv, 2)
    n_units = int(play.units.max()) + 1
    if n_units < 2:
        raise InputError(
            "All labelled players are tied together by their --split-by values, so none can be "
            "held out. Name a column with more values, or leave out --split-by."
        )
    if n_units < min(_FEW_UNITS, len(play)):
        warn(
            f"The players form only {n_units} separate groups, too few for a reliable interval. "
            "Add players from more groups."
        )
    if isinstance(cv, str):
        return play.units
    if cv > n_units:
        warn(
            f"Only {n_units} players or groups can be held out, so there are "
            f"{n_units} folds, not {cv}."
        )
        return play.units

    # Largest unit first, each goes to the fold that so far has least of its classes.
    members = sparse.csr_array((np.ones(len(play)), (play.units, play.labels)))
    totals, sizes = np.bincount(play.labels), np.bincount(play.units)
    held, filled = np.zeros((cv, len(totals))), np.zeros(cv)
    folds = np.empty(n_units, np.int64)
    for unit in np.argsort(-sizes, kind="stable"):
        span = slice(members.indptr[unit], members.indptr[unit + 1])
        classes, counts = members.indices[span], members.data[span]
        crowding = held[:, classes] @ (counts / totals[classes] ** 2)
        folds[unit] = fold = np.lexsort((filled, crowding))[0]
        held[fold, classes] += counts
        filled[fold] += sizes[unit]
    return folds[play.units]


def mention_groupings(source: Any, play: LabelledPlay) -> None:
    """Warn of unused columns whose values several players share, unless some are grouped."""
    grouped = play.units.max() + 1 < len(play)
    if isinstance(source, ActionLog) and source._groupings and not (source.groups or grouped):
        name = quoted(source._groupings[0])
        warn(
            f"Some players share a value in the column {name}. If that makes them alike, as "
            "one match or one person's accounts would, then held-out figures are too good. "
            f"Pass --split-by {name} to keep them together."
        )


def mention_small_classes(play: LabelledPlay, folds: Indices, cv: int | str) -> None:
    """Warn of classes that some folds lack, or that one fold holds entirely."""
    sizes = np.bincount(play.labels)
    spread = np.bincount(np.unique(np.column_stack([play.labels, folds]), axis=0)[:, 0])
    n_folds = int(folds.max()) + 1
    if cv != "loo" and (small := [play.classes[c] for c in np.flatnonzero(sizes < n_folds)]):
        warn(
            f"Fewer players than the {n_folds} folds in {counted(len(small), 'class', 'classes')}: "
            f"{listing(small)}. Each player is still tested once, but figures for such a class "
            "are rough."
        )
    if alone := [play.classes[c] for c in np.flatnonzero(spread == 1)]:
        warn(
            f"All the players of {listing(alone)} are held out together, so no method can learn "
            "their class and they count as errors. Label more players, in other groups if you "
            "split by one."
        )


def out_of_fold(
    play: LabelledPlay, folds: Indices, settings: Settings, pool: Workers
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each player's class probabilities from the other folds alone, and how sure they are.

    The two are the same, except that a small vote is always sure, so a wider one measures that.
    """
    n_folds, by_fold = int(folds.max()) + 1, replace(play, units=folds)
    if settings.learner.votes:  # a vote learns nothing, so barring a player's own fold is the same
        model = Trained(settings, play, settings.learner.fit(play, settings, pool))
        part = _part(pool, settings.method, 0, 1)
        _ = model.index  # once here, not once on each worker
        votes = model.batches(_two_votes, (model, folds), by_fold, part)
        narrow, wide = map(np.vstack, zip(*votes, strict=True))
        return narrow, wide
    chances = np.zeros((len(play), len(play.classes)))
    quiet = replace(pool, report=no_report)
    for fold in range(n_folds):
        tested = np.flatnonzero(folds == fold)
        training = play.take(np.flatnonzero(folds != fold))
        present, labels = np.unique(training.labels, return_inverse=True)
        training = replace(training, labels=labels, classes=present.tolist())
        with collect_warnings(silent=True):  # about the fold, not the log
            part = _part(pool, settings.method, fold, n_folds)
            method = settings.learner.fit(training, settings, part)
        chances[np.ix_(tested, present)] = Trained(settings, training, method).probabilities(
            by_fold.take(tested), folds[folds != fold], quiet
        )
    return chances, chances


def _two_votes(
    shared: tuple[Trained, Indices], batch: LabelledPlay
) -> tuple[NDArray[Any], NDArray[Any]]:
    model, folds = shared
    wide = Vote(model.training, max(_WIDE_VOTE, model.settings.n_neighbors))
    nearest = searched_once(lambda: model.nearest(batch, folds, wide.n_neighbors))
    return model.method.probabilities(batch, nearest), wide.probabilities(batch, nearest)


def length_baseline(play: LabelledPlay, folds: Indices) -> float:
    """The accuracy of a small decision tree that sees only how long a player's sessions are."""
    lengths = play.mean(play.sequences.lengths)[:, None]
    leaf = max(2, int(np.sqrt(len(play) / len(play.classes))))
    folds = folds % _MOST_BASELINE_FOLDS
    correct = 0
    for fold in np.unique(folds):
        tested = folds == fold
        tree = DecisionTreeClassifier(min_samples_leaf=leaf, random_state=0)
        tree.fit(lengths[~tested], play.labels[~tested])
        correct += int((tree.predict(lengths[tested]) == play.labels[tested]).sum())
    return correct / len(play)


def _part(pool: Workers, method: str, fold: int, n_folds: int) -> Workers:
    """Report all that happens in one fold as part of one bar for the method."""

    def report(stage: str, done: float, total: float) -> None:
        pool.report(f"Evaluating {method}", fold + (done / total if n_folds == 1 else 0), n_folds)

    return replace(pool, report=report)
