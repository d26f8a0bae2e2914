"""Everything that is learnt from a population, and how it is learnt."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Ge

from playprint.arrays import Flags, Indices, Matrix
from playprint.errors import InputError, counted, listing, warn
from playprint.features.extractor import Extractor
from playprint.features.scaling import NormalScores
from playprint.jobs.identify.calibration import MatchCalibration
from playprint.jobs.learn.action_counts import ActionCounts
from playprint.jobs.learn.fingerprints import Fingerprinter
from playprint.jobs.learn.reference_sample import Pseudonyms, ReferenceSample
from playprint.jobs.learn.result import Summary
from playprint.jobs.learn.training_sample import FOLDS, TrainingSample
from playprint.jobs.screen import learning
from playprint.jobs.screen.model import Screen
from playprint.jobs.screen.sample import LISTED_AT
from playprint.jobs.segment.result import Segment, SegmentMap
from playprint.jobs.segment.segmenter import SEGMENT_AXES, Segmenter, describe
from playprint.judging.clustering import Count
from playprint.judging.traits import strongest
from playprint.parallel import Workers
from playprint.play.inputs import recoded, used_alphabet
from playprint.play.table import Chunks, Play
from playprint.play.units import angles, within_one_turn
from playprint.store.schema import Array, Natural, expect

_STUDIED = (250, 2500)  # players, the fewer where they play long
_STUDIED_EVENTS = 4_000_000
_SEGMENTED = 10_000  # players, who give a share to within one point, 19 times in 20
_FEW = 30  # players

Segmenting = tuple[Extractor, Fingerprinter, Segmenter]


class _Study(NamedTuple):
    """A sample's features, and the fingerprints that are made of them."""

    sample: Play
    extractor: Extractor
    training: TrainingSample
    fingerprinter: Fingerprinter

    @classmethod
    def of(cls, events: Play, source: str, seed: int, order: Indices, pool: Workers) -> _Study:
        room = int(np.searchsorted(events.lengths[order].cumsum(), _STUDIED_EVENTS))
        sample = events.take(order[: np.clip(room, *_STUDIED)])
        _check_enough(sample.lengths, source)
        extractor = Extractor.learn(sample)
        training = TrainingSample.of(sample, extractor, seed, pool)
        return cls(sample, extractor, training, Fingerprinter.fit(training))


@dataclass(frozen=True, eq=False)
class FittedPopulation:
    extractor: Extractor
    pseudonyms: Pseudonyms
    ordinary: Annotated[Flags, Array("n_learnt")]
    """Which of the screen's sample a new log is set beside."""
    actions: ActionCounts
    fingerprinter: Fingerprinter
    calibration: MatchCalibration
    scaling: NormalScores
    """Of ordinary players' features, for distances between sets."""
    screen: Screen
    segmenter: Segmenter
    segments: tuple[Segment, ...]
    counts: tuple[Count, ...]
    silhouette: float | None
    n_players: Natural
    n_studied: Natural
    n_segmented: Natural
    """How many players the segments' shares rest on."""
    n_set_aside: Natural
    n_banned: Natural
    n_cleared: Natural
    seed: Annotated[int, Ge(0)]

    @classmethod
    def learn(
        cls,
        events: Play,
        verdicts: Mapping[str, bool],
        source: str,
        n_segments: int | None,
        seed: int,
        pool: Workers,
    ) -> FittedPopulation:
        """Fit on a sample. More players add to the false-alarm threshold and the shares."""
        sequences = recoded(events.sequences, used_alphabet(events.sequences))
        events = within_one_turn(replace(events, sequences=sequences), angles(events))
        order, decided = events.shuffle(seed), [verdicts.get(player) for player in events.players]
        source += ", without the banned and their like," * any(decided)
        _check_enough(events.lengths[[each is not True for each in decided]], source)
        pseudonyms = Pseudonyms.of(events.take(order[: _STUDIED[0]]))
        study = partial(_Study.of, events, source, seed)
        # Only bans change who is studied. Without any, the two halves are learnt side by side.
        with nullcontext() if any(decided) else pool.meanwhile(partial(study, order)) as begun:
            screen, order, groups = learning.learn(events, order, verdicts, pseudonyms, pool)
            sample, extractor, training, fingerprinter = begun() if begun else study(order, pool)
        rows, studied = training.whole.rows, order[: len(sample)]
        # A group that is large enough to be listed may be a segment.
        aside = np.append(~screen.awaiting_review(LISTED_AT), False)[groups[studied]]
        prints = fingerprinter(rows)
        with pool.meanwhile(partial(MatchCalibration.fit, training, fingerprinter)) as calibrated:
            segmenter, clustering = Segmenter.fit(prints[~aside], n_segments, seed, pool)
            members = segmenter(prints)[0]
            sizes = np.bincount(members, minlength=len(segmenter.centres))
            rest = np.sort(order[len(sample) : max(_SEGMENTED, len(order) // 10)])
            shared = extractor, fingerprinter, segmenter
            others = pool.map(assigned, shared, Chunks(events, rest), "Measuring the others")
            for joined, _ in others:
                sizes += np.bincount(joined, minlength=len(sizes))
            actions = ActionCounts.of(events.take(np.sort(order)))
            calibration = calibrated()
        _mention(sample, [sample.players[p] for p in np.flatnonzero(aside)])
        return cls(
            extractor,
            pseudonyms,
            screen.sample.ordinary[: screen.sample.n_learnt],
            actions,
            fingerprinter,
            calibration,
            NormalScores.learn(rows[groups[studied] < 0]),
            screen,
            segmenter,
            describe(rows[~aside], members[~aside], clustering, sizes, extractor.features),
            clustering.counts,
            clustering.silhouette,
            len(order),
            len(sample),
            int(sizes.sum()),
            int((groups[order] >= 0).sum()) + len(events) - len(order) - decided.count(True),
            decided.count(True),
            decided.count(False),
            seed,
        )

    @cached_property
    def reference(self) -> ReferenceSample:
        events = self.screen.sample.events.take(np.arange(self.screen.sample.n_learnt))
        return ReferenceSample(self.extractor, events, self.ordinary, self.pseudonyms)

    def fingerprints(self, events: Play, pool: Workers) -> Matrix:
        shared = self.extractor, self.fingerprinter
        return np.vstack(list(pool.map(_prints, shared, Chunks(events), "Taking fingerprints")))

    def segment_map(self, sample: Play) -> SegmentMap:
        rows, features = self.extractor.rows(sample), self.extractor.features
        return self.segmenter.segment_map(sample.players, rows, self.fingerprinter(rows), features)

    def summary(self, source: str, warnings: tuple[str, ...]) -> Summary:
        features, stabilities = self.extractor.features, self.fingerprinter.stabilities
        plainest = stabilities.astype(np.float64) * [feature.plain for feature in features]
        lasting = strongest(plainest, [feature.topic for feature in features])
        return Summary(
            n_players=self.n_players,
            n_set_aside=self.n_set_aside,
            n_banned=self.n_banned,
            n_cleared=self.n_cleared,
            groups=tuple(compress(self.screen.groups, self.screen.awaiting_review(LISTED_AT))),
            fields=self.extractor.signals.fields,
            segments=self.segments,
            silhouette=self.silhouette,
            counts=self.counts,
            warnings=warnings,
            source=source,
            segment_map=replace(self.segment_map(self.reference.events), players=None),
            lasting=tuple((features[c].name, float(stabilities[c])) for c in lasting),
            same=self.calibration.same,
            different=self.calibration.different,
        )

    def sizes(self) -> dict[str, int]:
        n_axes = self.fingerprinter.axes.shape[1]
        return {
            "features": len(self.extractor.features),
            "n_axes": n_axes,
            "n_segments": len(self.segments),
            "n_segment_axes": min(n_axes, SEGMENT_AXES),
            "n_actions": len(self.screen.sample.events.sequences.alphabet),
            "n_learnt": self.screen.sample.n_learnt,
        }

    def validate(self) -> None:
        own, signals = self.screen.sample.events.sequences, self.extractor.signals
        alike = set(own.fields) == set(signals.fields) and signals.timed == (own.times is not None)
        expect(alike, "its sample does not match its features")
        expect(self.ordinary.any(), "none of its players is ordinary")
        expect(0 < self.n_studied <= self.n_players, "its numbers of players are inconsistent")


def _check_enough(lengths: Indices, source: str) -> None:
    if (usable := int((lengths > 1).sum())) < 2 * FOLDS:
        n_players = len(lengths)
        few = "" if usable == n_players else ", but few with more than one event"
        raise InputError(
            f"{source} has {counted(n_players, 'player')}{few}, and learning a population takes "
            f"{2 * FOLDS}. Check --player, or pass a larger log."
        )


def _mention(sample: Play, aside: list[str]) -> None:
    if aside:
        warn(
            f"{counted(len(aside), 'player')} of the {len(sample):,} studied lie so far from the "
            f"rest that they do not count as ordinary: {listing(aside)}. "
            "Screen the log to see why."
        )
    if len(sample) < _FEW:
        warn(f"With only {len(sample)} players, segments and probabilities are rough.")
    if (np.diff(sample.first) > 1).mean() < 0.1:
        warn(
            "Few players have more than one session, so what lasts was learnt from the halves of "
            "sessions, which share more than their player. `identify` is surer with a model that "
            "had sessions: see --session and --session-gap."
        )


def assigned(shared: Segmenting, events: Play) -> tuple[Indices, Matrix]:
    """Each player's segment, and how sure that is."""
    extractor, fingerprinter, segmenter = shared
    return segmenter(fingerprinter(extractor.rows(events)))


def _prints(shared: tuple[Extractor, Fingerprinter], events: Play) -> Matrix:
    extractor, fingerprinter = shared
    return fingerprinter(extractor.rows(events))
