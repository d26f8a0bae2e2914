"""Choosing the stretches of play that show a tell: the candidate's, and a person's beside it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from playprint.arrays import Matrix
from playprint.errors import collect_warnings, warn
from playprint.features.footage.feature_set import FeatureSet
from playprint.features.footage.windows import MAX_WINDOWS
from playprint.jobs.likeness.measure import Measurement, PlayerRecording, measure
from playprint.jobs.likeness.reference import Reference
from playprint.judging.samples import evenly
from playprint.judging.tells import Tell
from playprint.video.excerpts import Excerpt
from playprint.video.recordings import Recording

_PLAIN = 0.75  # the quantile of a candidate's windows that shows a tell plainly, yet fairly
_CHOICE = 0.3  # the share of them, nearest to that, among which variety decides
_PEOPLE = 6  # recordings that are measured to find people's clips
_MOST_TRIED = 24  # as a folder may have grown since training


def tell_clips(
    features: FeatureSet, tells: Sequence[Tell], evidence: Sequence[Measurement]
) -> list[Excerpt]:
    """A window for each tell, spread over the candidate's players and levels."""
    windows = [(each, index) for each in evidence for index in range(len(each.windows))]
    players, names, clips = Counter[str](), Counter[str](), []
    for tell in tells:
        values = np.concatenate([tell_values(features, tell, each) for each in evidence])
        aim = np.nanquantile(values, _PLAIN if tell.too_high else 1 - _PLAIN)
        gaps = abs(values - aim)
        near = np.argsort(gaps, kind="stable")[: (gaps <= np.nanquantile(gaps, _CHOICE)).sum()]
        chosen, index = min(
            (windows[number] for number in near),
            key=lambda w: (
                len(_frames(features, *w)),  # which is more if a menu was cut from it
                players[w[0].recording.player] + names[w[0].recording.name],
            ),
        )
        players[chosen.recording.player] += 1
        names[chosen.recording.name] += 1
        clips.append(_clip(features, tell, chosen, index))
    return clips


def tell_values(features: FeatureSet, tell: Tell, measurement: Measurement) -> Matrix:
    """A tell's feature in each window of a recording."""
    column = [feature.name for feature in features.named].index(tell.feature.name)
    return features.values(measurement.windows)[:, column]


def known_mean(values: Matrix) -> float:
    """The mean of what is not NaN, or else NaN."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan


def people_clips(
    reference: Reference, recordings: Sequence[Recording], wanted: Sequence[tuple[Tell, Recording]]
) -> list[Excerpt | None]:
    """For each tell, a person's usual window, from a recording of the same name if possible.

    Of `recordings`, only those that were trained on are shown.
    """
    features, unread = reference.features, list(recordings)
    tried: list[Recording] = []
    known: list[Measurement] = []

    def meet_another(name: str) -> None:
        while unread and len(known) < _PEOPLE and len(tried) < _MOST_TRIED:
            tried.append(_next(unread, tried, name))
            unread.remove(tried[-1])
            with collect_warnings(silent=True):  # training has given them
                person = measure(reference.meter, PlayerRecording(tried[-1], 0))
            if isinstance(person, Measurement) and _trained_on(reference, person):
                known.append(person)
                return

    clips: list[Excerpt | None] = []
    for tell, beside in wanted:
        meet_another(beside.name)
        alike = [each for each in known if each.recording.name == beside.name] or known
        clips.append(_usual(features, tell, alike) if alike else None)
    if not wanted:
        meet_another("")
    if not known:
        warn(
            "No recording that the model was trained on was found in --humans (humans=), so the "
            "report shows no person. Pass the folder that it was trained on. Other people are "
            'scored as a candidate, as in compare(("humans", FOLDER)).'
        )
    return clips


def _next(unread: Sequence[Recording], tried: Sequence[Recording], name: str) -> Recording:
    """A recording of this name, or failing that of a new one, and by a new player."""
    players, names = {r.player for r in tried}, {r.name for r in tried}
    return min(unread, key=lambda r: (r.name in names, r.name != name, r.player in players))


def _trained_on(reference: Reference, person: Measurement) -> bool:
    whole = person.beats == reference.features.timing.window
    return whole and person.fingerprint in reference.fingerprints


def _usual(features: FeatureSet, tell: Tell, people: Sequence[Measurement]) -> Excerpt | None:
    gaps = [abs(tell_values(features, tell, each) - tell.reference.mean()) for each in people]
    options = [
        (len(_frames(features, people[n], i)), gap, n, i)
        for n, own in enumerate(gaps)
        for i, gap in enumerate(own)
        if gap >= 0
    ]
    if not options:
        return None
    *_, number, index = min(options)
    return _clip(features, tell, people[number], index)


def _frames(features: FeatureSet, measurement: Measurement, index: int) -> range:
    """Those of one of a recording's windows."""
    beats, spans = features.timing.window, measurement.spans
    first = int(evenly(len(spans) // beats, MAX_WINDOWS)[index]) * beats
    return range(spans[first, 0], spans[first + beats - 1, 1])


def _clip(features: FeatureSet, tell: Tell, measurement: Measurement, index: int) -> Excerpt:
    frames, rate = _frames(features, measurement, index), features.rate
    value = tell_values(features, tell, measurement)[index]
    caption = tell.feature.stated(tell.feature.figure(value))
    times = frames.start / rate, frames.stop / rate
    return Excerpt(measurement.recording, *times, caption, features.view == "first person")
