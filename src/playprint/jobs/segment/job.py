"""A log to its players' segments, and how the segments' shares have changed."""

from __future__ import annotations

import numpy as np

from playprint.arrays import Matrix
from playprint.errors import warn
from playprint.jobs.learn.job import FittedPopulation, Segmenting, assigned
from playprint.jobs.segment.result import Member, Segmentation
from playprint.jobs.segment.segmenter import shares
from playprint.play.crowd import Crowd
from playprint.play.sampling import matched, sampled, unequal_lengths
from playprint.play.table import Play


def segment(model: FittedPopulation, crowd: Crowd) -> Segmentation:
    """`crowd` is in the population's terms."""
    parts = model.extractor, model.fingerprinter, model.segmenter
    members, chances = np.zeros(len(crowd), np.int64), np.zeros(len(crowd))
    for own, found in crowd.map(assigned, parts, "Taking fingerprints"):
        members[own], chances[own] = found
    order = np.lexsort((np.array(crowd.players, object), -chances)).tolist()
    names, sure = [model.segments[m].name for m in members], chances.tolist()
    usual, sample = model.reference.events, sampled(crowd, crowd.shuffle(model.seed))
    if lengths := unequal_lengths(usual, sample):
        warn(
            f"In this log {lengths}. Length alone moves players between segments, so a share "
            "counts as changed only if it also differs with the longer play cut to match."
        )
    return Segmentation(
        segments=shares(members, model.segments, model.n_segmented, _drift(parts, usual, sample)),
        players=tuple(Member(crowd.players[p], names[p], sure[p]) for p in order),
        learnt=model.segments,
        segment_map=model.segment_map(sample),
    )


def _drift(parts: Segmenting, *sides: Play) -> Matrix:
    """What cutting both sides to equal lengths adds to each change in share, with variances."""
    one_each = np.eye(len(parts[2].centres))
    drift = np.zeros((2, len(one_each)))
    for sign, whole, cut in zip((-1, 1), sides, matched(*sides), strict=True):
        if cut is not whole:
            before, after = (one_each[assigned(parts, each)[0]] for each in (whole, cut))
            drift += [sign * (after - before).mean(0), (after - before).var(0) / len(whole)]
    return drift
