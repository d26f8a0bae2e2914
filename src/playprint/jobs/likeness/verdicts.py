"""Putting measured recordings to `judging`: typicality, the judge's verdict, and guidance."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from playprint.errors import warn
from playprint.jobs.likeness.caveats import MIN_REFERENCES, blindness, can_judge
from playprint.jobs.likeness.extractor import Measurement
from playprint.jobs.likeness.feature_set import FeatureSet
from playprint.jobs.likeness.reference import Reference
from playprint.jobs.likeness.result import Candidate, TimeToTell
from playprint.jobs.likeness.windows import Windows
from playprint.judging.guidance import Guidance, Side, guide
from playprint.judging.judge import MIN_PLAYERS, SIGNIFICANT, control_auroc, judge
from playprint.judging.samples import Sample
from playprint.judging.typicality import Typicality
from playprint.progress import Report
from playprint.video.recordings import named

_JUDGED_WINDOWS = 3200  # of one candidate, spread over its recordings
_MOST_OPENING = 0.25  # of a recording's windows, in which some habit is not known yet
_UNLIKE_LENGTHS = 1.5  # times longer or shorter
_TELLING_FRAME = 0.85  # a single-frame AUROC this high is no matter of luck


def rank_recordings(
    reference: Reference, measurements: Sequence[Measurement], report: Report
) -> list[tuple[float | None, float]]:
    """Each recording's typicality, and its squared distance as a multiple of the humans'."""
    features = reference.extractor.features
    ranks: list[tuple[float | None, float]] = [(None, 0.0)] * len(measurements)
    if len(reference.humans) < MIN_REFERENCES:
        return ranks
    if short := [each.recording for each in measurements if not each.views]:
        warn(f"Typicality is null, as it needs about a second of play, for {named(short)}.")
    frozen = [bool(m.views) and features.frozen(m.views[0].motion).all() for m in measurements]
    longest = max(map(len, reference.humans))
    brevities = [0 if blindness(reference, m) else _brevity(m, longest) for m in measurements]
    kinds = set(brevities) - {0}
    for done, brevity in enumerate(kinds):
        report("Ranking recordings", done, len(kinds))
        alike = [index for index, each in enumerate(brevities) if each == brevity]
        humans = list(reference.humans)
        if brevity is not None:
            humans = [human.seen_as(measurements[alike[0]].views[0]) for human in humans]
        found = Typicality([human.sample(features) for human in humans]).rank(
            [view.sample(features) for index in alike for view in measurements[index].views]
        )
        for index, (rank, excess) in zip(alike, np.transpose(found).tolist(), strict=True):
            if frozen[index]:
                # Most features count rare events, so a short freeze lies close to the norm. It
                # ranks no higher than the share of the humans' play that is frozen as long.
                length = len(measurements[index].views[0])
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
    if not measurement.views:
        return 0
    view = measurement.views[0]
    opening = len(view) < longest_human and (view.unknown > 0).mean() > _MOST_OPENING
    return len(view) * measurement.beats if opening or len(view) == 1 else None


def like_lengths(reference: Reference, seconds: float) -> bool:
    """Whether recordings of this length cover about as much of a game as the humans' do."""
    return 1 / _UNLIKE_LENGTHS <= seconds / reference.usual_seconds <= _UNLIKE_LENGTHS


def same_stage(
    reference: Reference, name: str, evidence: Sequence[Measurement]
) -> tuple[Reference, list[Measurement]]:
    """Both sides, the one of far longer recordings cut to its openings.

    Otherwise the judge would tell the start of a game from the rest of it.
    """
    if not evidence or not can_judge(reference):
        return reference, list(evidence)
    timing, rate = reference.extractor.timing, reference.extractor.preparation.rate
    seconds, usual = median(each.count for each in evidence) / rate, reference.usual_seconds
    if like_lengths(reference, seconds):
        return reference, list(evidence)
    warn(
        f"{name}: its recordings last about {seconds:.0f} s and the humans' {usual:.0f} s, so the "
        f"judge, the distance and the tells go by the first {min(seconds, usual):.0f} s of each."
    )
    count = int(min(seconds, usual) * rate / timing.span + 1e-6)

    def opening(windows: Windows, stride: float) -> Windows:
        """`stride` is how many of a recording's windows each kept one stands for."""
        return windows.take(np.arange(min(len(windows), max(1, round(count / max(stride, 1))))))

    if seconds < usual:
        stride = int(usual * rate / timing.span + 1e-6) / median(map(len, reference.humans))
        humans = tuple(opening(human, stride) for human in reference.humans)
        return replace(reference, humans=humans), list(evidence)
    return reference, [
        replace(m, views=tuple(opening(v, len(m.spans) // timing.window / len(v)) for v in m.views))
        for m in evidence
    ]


def judged(
    reference: Reference, candidate: Candidate, evidence: Sequence[Measurement], seed: int
) -> Candidate:
    """A candidate with the judge's figures, where its evidence can support them."""
    views = thinned_views(evidence)
    if not can_judge(reference):
        return candidate
    players = len({view.player for view in views})
    if players < MIN_PLAYERS:
        why = "; a sub-folder is one player, and so is a recording outside one"
        if players < candidate.n_players:
            why = " without the recordings that it leaves out"
        warn(
            f"{candidate.name}: the judge's figures are null. It needs at least {MIN_PLAYERS} "
            f"players and has {players}{why}. Go by typicality."
        )
        return candidate
    extractor, sides = reference.extractor, (reference.humans, views)
    features, timing, rate = extractor.features, extractor.timing, extractor.preparation.rate
    parts = [beats for beats in (1, 2, 3) if beats < timing.window]
    recuts = [[each.sample(features, beats) for side in sides for each in side] for beats in parts]
    humans, others = ([each.sample(features) for each in side] for side in sides)
    verdict = judge(humans, others, seed, recuts=recuts)
    humans, others = ([each.still_sample() for each in side] for side in sides)
    single_frame = control_auroc(humans, others, seed)
    testable = verdict.least_p_value <= SIGNIFICANT
    if not testable:
        warn(
            f"{candidate.name}: p_value is null, since {reference.n_players} human players "
            f"and {players} of its own could never give less than {verdict.least_p_value:.2f}. "
            "It takes 5 of each. Go by typicality."
        )
    areas = dict(zip(parts, verdict.by_recut, strict=True))
    areas |= {run * timing.window: area for run, area in verdict.by_run.items()}
    curve = [TimeToTell(round(n * timing.beat / rate, 3), area) for n, area in areas.items()]
    seconds = median(recording.seconds for recording in candidate.recordings)
    whole = round(
        seconds if like_lengths(reference, seconds) else min(seconds, reference.usual_seconds), 3
    )
    if single_frame >= _TELLING_FRAME and (verdict.p_value <= SIGNIFICANT or not testable):
        warn(
            f"{candidate.name}: a single frame tells it from the humans (single_frame_auroc "
            f"{single_frame:.2f}), so the scene or the capture differs, and not only the movement. "
            "Check that both sides play the same levels with the same graphics, and mask overlays."
        )
    whole = max(whole, curve[0].seconds)
    curve = [point for point in curve if point.seconds < whole]
    return replace(
        candidate,
        human_likeness=verdict.likeness,
        human_likeness_interval=verdict.interval,
        recording_auroc=verdict.sample_auroc,
        p_value=verdict.p_value if testable else None,
        single_frame_auroc=single_frame,
        time_to_tell=(*curve, TimeToTell(whole, verdict.sample_auroc)),
    )


def guidance(
    reference: Reference,
    evidence: Mapping[str, Sequence[Measurement]],
    baseline: str | None,
    seed: int,
) -> dict[str, Guidance]:
    """Each candidate's distance, tells and change. They go by motion alone, which has names."""
    features = reference.extractor.features
    if not can_judge(reference):
        return dict.fromkeys(evidence, Guidance())

    def side(recordings: Sequence[Windows]) -> Side:
        pooled = [each.sample(features) for each in recordings]
        return Side(pooled, [named_sample(features, each) for each in recordings])

    sides = {name: side([each.views[0] for each in own]) for name, own in evidence.items()}
    worded = [feature for feature in features.named if feature.before]
    return guide(side(reference.humans), sides, worded, baseline, seed)


def named_sample(features: FeatureSet, windows: Windows) -> Sample:
    """The features that have words, in their own units, for each window."""
    worded = [bool(feature.before) for feature in features.named]
    return Sample(windows.player, features.values(windows)[:, worded])


def thinned_views(evidence: Sequence[Measurement]) -> list[Windows]:
    """A candidate's recordings in every view, with no more windows than a judge can use."""
    most = max(2, _JUDGED_WINDOWS // max(1, len(evidence)))
    return [view.thinned(most) for measurement in evidence for view in measurement.views]
