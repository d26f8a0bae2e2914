"""Putting measured recordings to `judging`: typicality, and the comparison with the humans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from playprint.errors import warn
from playprint.features.footage.feature_set import FeatureSet, root_mean
from playprint.features.footage.windows import Windows
from playprint.jobs.likeness.caveats import MIN_REFERENCES, blindness, can_judge
from playprint.jobs.likeness.measure import Measurement
from playprint.jobs.likeness.reference import Reference
from playprint.jobs.likeness.result import TimeToTell
from playprint.judging.comparison import Assessment, Comparer, Side
from playprint.judging.judge import MIN_PLAYERS, SIGNIFICANT, Verdict
from playprint.judging.samples import Sample
from playprint.play.sampling import matched_lengths
from playprint.progress import Report
from playprint.video.recordings import named

_JUDGED_WINDOWS = 3200  # of one candidate, spread over its recordings, to bound the judge's time
_MOST_OPENING = 0.25  # of a recording's windows, in which some habit is not known yet
_TELLING_FRAME = 0.85  # a single-frame AUROC this high is no matter of luck


def rank_recordings(
    reference: Reference, measurements: Sequence[Measurement], report: Report
) -> list[tuple[float | None, float]]:
    """Each recording's typicality, and its squared distance as a multiple of the humans'."""
    features = reference.features
    ranks: list[tuple[float | None, float]] = [(None, 0.0)] * len(measurements)
    if len(reference.humans) < MIN_REFERENCES:
        return ranks
    if short := [each.recording for each in measurements if not each.windows]:
        warn(f"Typicality is null, as it needs about a second of play, for {named(short)}.")
    frozen = [m.frozen(features) for m in measurements]
    longest = max(map(len, reference.humans))
    brevities = [0 if blindness(reference, m) else _brevity(m, longest) for m in measurements]
    kinds = set(brevities) - {0}
    for done, brevity in enumerate(kinds):
        report("Ranking recordings", done, len(kinds))
        alike = [index for index, each in enumerate(brevities) if each == brevity]
        humans = list(reference.humans)
        if brevity is not None:
            humans = [human.seen_as(measurements[alike[0]].windows) for human in humans]
        found = reference.typicality(list(map(features.sample, humans))).rank(
            [features.sample(measurements[index].windows) for index in alike]
        )
        for index, (rank, excess) in zip(alike, np.transpose(found).tolist(), strict=True):
            if frozen[index]:
                # Most features count rare events, so a short freeze lies close to the norm. It
                # ranks no higher than the share of the humans' play that is frozen as long.
                length = len(measurements[index].windows)
                shares = (
                    sliding_window_view(features.frozen(h.motion), min(length, len(h)))
                    .all(1)
                    .mean()
                    for h in humans
                )
                rank = min(rank, float((1 + sum(shares)) / (1 + len(humans))))
            ranks[index] = rank, excess
    if still := [
        m.recording for m, is_frozen in zip(measurements, frozen, strict=True) if is_frozen
    ]:
        warn(f"Nothing moves in {named(still)}. Check the capture, and the model's crop and masks.")
    return ranks


def _brevity(measurement: Measurement, longest_human: int) -> int | None:
    """The beats of a recording that is too short to set against the humans' windows as they are.

    What is not known yet counts as usual, which would flatter a recording that is mostly start.
    """
    if not (windows := measurement.windows):
        return 0
    opening = len(windows) < longest_human and (windows.unknown > 0).mean() > _MOST_OPENING
    return len(windows) * measurement.beats if opening or len(windows) == 1 else None


def judged(
    reference: Reference, name: str, usable: Sequence[Measurement], n_players: int, seed: int
) -> tuple[Assessment, dict[str, Any], list[Measurement]]:
    """A candidate's assessment, its figures that only video has, and the play that they go by.

    `n_players` counts its players before any recording was left out.
    """
    if not can_judge(reference):
        return Assessment(), {}, list(usable)
    whole = reference.humans, [each.windows for each in usable]
    cut = _matched(*whole)
    humans, own = cut or whole
    if cut:
        _warn_of_lengths(name, reference.features.window_seconds, whole, [*humans, *own])
    evidence = [replace(m, windows=kept) for m, kept in zip(usable, own, strict=True)]
    found, verdict = _comparer(reference, humans, seed).compare(_side(reference, own))
    players = len({each.player for each in own})
    if verdict is None:
        why = "; a sub-folder is one player, and so is a recording outside one"
        if players < n_players:
            why = " without the recordings that it leaves out"
        warn(
            f"{name}: the judge's figures are null. It needs at least {MIN_PLAYERS} "
            f"players and has {players}{why}. Go by typicality."
        )
        return found, {}, evidence
    if found.p_value is None:
        warn(
            f"{name}: p_value is null, since {reference.n_players} human players "
            f"and {players} of its own could never give less than {verdict.least_p_value:.2f}. "
            "It takes 5 of each. Go by typicality."
        )
    stills = (
        [Sample(each.player, root_mean(each.stills[:, None])) for each in side]
        for side in (humans, thinned(own))
    )
    single_frame = reference.judge(*stills).auroc(seed)
    if single_frame >= _TELLING_FRAME and (found.p_value or 0) <= SIGNIFICANT:
        warn(
            f"{name}: a single frame tells it from the humans (single_frame_auroc "
            f"{single_frame:.2f}), so the scene or the capture differs, and not only the movement. "
            "Check that both sides play the same levels with the same graphics, and mask overlays."
        )
    seconds = median(each.count for each in usable) / reference.features.rate
    seconds = min(seconds, reference.usual_seconds) if cut else seconds
    figures = {
        "recording_auroc": verdict.sample_auroc,
        "single_frame_auroc": single_frame,
        "time_to_tell": _time_to_tell(reference.features, verdict, seconds),
    }
    return found, figures, evidence


def with_change(
    found: Assessment,
    reference: Reference,
    usable: Sequence[Measurement],
    baseline: tuple[str, Sequence[Measurement]],
    seed: int,
) -> Assessment:
    """An assessment with its change, by what the two builds' captures both show."""
    if not can_judge(reference):
        return found
    name, earlier = baseline
    reference = reference.suited_to(earlier)
    sides = [reference.humans, *([each.windows for each in own] for own in (usable, earlier))]
    for build in (1, 2, 1):  # cutting the humans to the second may unmatch the first
        sides[0], sides[build] = _matched(sides[0], sides[build]) or (sides[0], sides[build])
    humans, new, old = sides
    builds = _side(reference, new), _side(reference, old)
    return _comparer(reference, humans, seed).with_change(found, *builds, name)


def thinned(recordings: Sequence[Windows]) -> list[Windows]:
    """A candidate's recordings, with no more windows than a judge can use."""
    most = max(2, _JUDGED_WINDOWS // max(1, len(recordings)))
    return [each.thinned(most) for each in recordings]


def _matched(*sides: Sequence[Windows]) -> list[Sequence[Windows]] | None:
    """Two sides cut to openings of like lengths; None if they need no cutting."""
    usual, own = (np.array([each.length for each in side]) for side in sides)
    if not all(sides) or (cuts := matched_lengths(usual, own)) is None:
        return None
    pairs = zip(sides, cuts, strict=True)
    return [list(map(Windows.opening, side, cut.tolist())) for side, cut in pairs]


def _warn_of_lengths(
    name: str, window: float, whole: Sequence[Sequence[Windows]], kept: Sequence[Windows]
) -> None:
    def lasting(side: Sequence[Windows]) -> str:
        ends = (f"{end(each.length for each in side) * window:.0f}" for end in (min, max))
        return " to ".join(dict.fromkeys(ends))

    warn(
        f"{name}: its recordings last about {lasting(whole[1])} s and the humans' "
        f"{lasting(whole[0])} s, so the judge, the distance and the tells go by the first "
        f"{lasting(kept)} s of each, matched between the two."
    )


def _comparer(reference: Reference, humans: Sequence[Windows], seed: int) -> Comparer:
    worded = [feature for feature in reference.features.named if feature.before]
    return Comparer(_side(reference, humans), worded, seed, judge=reference.judge)


def _side(reference: Reference, recordings: Sequence[Windows]) -> Side:
    features = reference.features
    few = thinned(recordings)
    worded = [bool(feature.before) for feature in features.named]
    return Side(
        [features.sample(each) for each in few],
        reference.scaled(recordings),
        [Sample(each.player, features.values(each)[:, worded]) for each in recordings],
        [[features.sample(each, beats) for each in few] for beats in _parts(features)],
    )


def _parts(features: FeatureSet) -> range:
    """The beats of the stretches shorter than a window that the judge is tested on."""
    return range(1, min(4, features.timing.window))


def _time_to_tell(features: FeatureSet, verdict: Verdict, seconds: float) -> tuple[TimeToTell, ...]:
    """The judge's AUROC by the length of play, up to whole recordings of so many `seconds`."""
    timing = features.timing
    areas = dict(zip(_parts(features), verdict.by_recut, strict=True))
    areas |= {run * timing.window: area for run, area in verdict.by_run.items()}
    curve = [TimeToTell(round(n * timing.beat / features.rate, 3), a) for n, a in areas.items()]
    whole = max(round(seconds, 3), curve[0].seconds)
    return *(p for p in curve if p.seconds < whole), TimeToTell(whole, verdict.sample_auroc)
