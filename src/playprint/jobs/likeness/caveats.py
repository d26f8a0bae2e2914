"""What the humans and a candidate's recordings can support, with a warning where they cannot."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from playprint.errors import counted, warn
from playprint.features.footage.feature_set import FeatureSet
from playprint.features.footage.track_features import TrackFeatures
from playprint.jobs.likeness.measure import Measurement
from playprint.jobs.likeness.reference import MOST_CAPTURE_AUROC, Reference
from playprint.judging.judge import MIN_HUMANS, SIGNIFICANT
from playprint.video.captures import differences, may_show
from playprint.video.recordings import Recording, named

MIN_REFERENCES = 2  # one to hold out, and one to fit a norm to
# Shuffled frames are the plainest fake, on which a working judge nears 1. The margin is for luck.
LEAST_CONTROL_AUROC = 0.8

_FEW_REFERENCES = round(1 / SIGNIFICANT) - 1  # with fewer, no typicality is that low


def warn_of_limits(reference: Reference) -> None:
    """Say which figures a reference's humans cannot support."""
    count, players = len(reference.humans), reference.n_players
    if count < MIN_REFERENCES:
        warn(
            f"Typicality is null: it needs at least {MIN_REFERENCES} human recordings, so that "
            "each can be held out. Train on more."
        )
    elif count < _FEW_REFERENCES:
        warn(
            f"With {count} human recordings, typicality cannot go below 1/{count + 1} = "
            f"{1 / (count + 1):.2f}. It takes {_FEW_REFERENCES} to reach 0.05."
        )
    if count >= MIN_REFERENCES and players == 1:
        warn(
            "The human recordings are all one player's, so typicality says how like that player "
            "a recording is. If they are different people's, give each a sub-folder."
        )
    if players < MIN_HUMANS:
        warn(
            f"The judge's figures are null: it needs at least {MIN_HUMANS} human players, and the "
            f"model has {max(players, 1)}. Train on more players, one sub-folder each. "
            "Distance and tells need them too."
        )
    elif not can_judge(reference):
        warn(
            "The judge's figures are null: it failed its positive control, telling human play "
            f"from the same frames shuffled (AUROC {reference.control_auroc or 0:.2f}, below "
            f"{LEAST_CONTROL_AUROC}). Crop to where the play is, or train on more of it. "
            "Distance and tells need it too."
        )


def controls(reference: Reference) -> dict[str, float | None]:
    """The AUROCs of the judge's controls: shuffled frames, and the same play captured anew."""
    return {"positive_auroc": reference.control_auroc, "capture_auroc": reference.capture_auroc}


def can_judge(reference: Reference) -> bool:
    """Whether there are enough humans for a judge, and it passed its positive control."""
    passed = (reference.control_auroc or 0) >= LEAST_CONTROL_AUROC
    return passed and reference.n_players >= MIN_HUMANS


def warn_of_humans(
    features: FeatureSet, humans: Sequence[Measurement], control: float | None
) -> None:
    """Say what is amiss with training's recordings, given the negative control's AUROC."""
    tracks = features if isinstance(features, TrackFeatures) else None
    still = [m.recording for m in humans if m.frozen(features)]
    if still:
        which = "any of the human recordings" if len(still) == len(humans) else named(still)
        warn(f"Nothing moves in {which}. Check the capture, --crop and --mask.")
    elif tracks and not len(tracks.scene.figures) and not tracks.scene.camera_step:
        warn(
            "No figure could be followed by its colour, so the model goes only by how much of the "
            "picture changes. Use --crop to close in on the play."
        )
    causes = Counter(why for m in humans for why in features.blind_to(m.capture, m.quality))
    if odd := "; ".join(f"{why} in {counted(n, 'recording')}" for why, n in causes.items()):
        warn(f"The human recordings were not all captured alike: {odd}.")
    if tracks and (lost := tracks.lost_figures):
        warn(f"The model leaves out the {lost}, which compression blurs. Record at a larger size.")
    if (control or 0) > MOST_CAPTURE_AUROC:
        warn(
            f"The model failed its capture control: it tells human play from the same play "
            f"captured anew (AUROC {control:.2f}, above {MOST_CAPTURE_AUROC}). It scores only "
            "candidates that were recorded as the humans were."
        )


def blindness(reference: Reference, measurement: Measurement) -> list[str]:
    """Why a recording's capture would be judged in place of its play, if it would."""
    features, capture = reference.features, measurement.capture
    causes = features.blind_to(capture, measurement.quality)
    usual, wary = reference.capture, not causes and not reference.ignores_capture
    if wary and may_show(capture, usual) and (odd := differences(capture, usual)):
        return [f"a capture that this model cannot ignore ({odd})"]
    return causes


def suited(reference: Reference, name: str, measurements: Sequence[Measurement]) -> Reference:
    """The reference that ignores a candidate's captures, and a warning of what it costs."""
    if untimed := sum(measurement.capture.fps is None for measurement in measurements):
        warn(
            f"{name}: no timestamps in {counted(untimed, 'recording')}; assuming the humans' "
            f"{reference.capture.fps:.4g} frames a second. Pass --fps if that is wrong."
        )
    coarser = reference.suited_to(measurements)
    features = coarser.features
    if features is reference.features:
        return reference
    if isinstance(features, TrackFeatures) and (lost := features.lost_figures):
        warn(
            f"{name}: its scores leave out the {lost}, which compression blurs in recordings as "
            "small as some of these. Record them larger, or without loss."
        )
    return coarser


def admissible(
    reference: Reference, name: str, measurements: Sequence[Measurement]
) -> list[Measurement]:
    """The recordings that the judge may use: new, distinct, well captured, and a window long."""
    seen, copies, short = [], [], []
    spoiled: dict[str, list[Recording]] = {}
    usable: dict[bytes, Measurement] = {}
    for measurement in measurements:
        if measurement.fingerprint in reference.fingerprints:
            seen.append(measurement.recording)
        elif measurement.beats < reference.features.timing.window:
            short.append(measurement.recording)
        elif causes := blindness(reference, measurement):
            spoiled.setdefault(" and ".join(causes), []).append(measurement.recording)
        elif usable.setdefault(measurement.fingerprint, measurement) is not measurement:
            copies.append(measurement.recording)
    for recordings, fault, effect in (
        (seen, "in the training set", "Their own scores flatter them."),
        (
            copies,
            "as duplicates of others",
            "If the agent is deterministic, vary its seed or start.",
        ),
        (short, "shorter than a window", "Record for longer."),
        *(
            (some, f"with {cause}", "Typicality is null there too. Record as the humans were.")
            for cause, some in spoiled.items()
        ),
    ):
        if recordings:
            warn(
                f"{name}: the judge leaves out {counted(len(recordings), 'recording')} {fault}"
                f": {named(recordings)}. {effect}"
            )
    return list(usable.values())
