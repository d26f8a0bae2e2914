"""Everything that is learnt from a population, and how it is learnt and stored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from playprint.errors import InputError, counted, listing, warn
from playprint.judging.clustering import Count
from playprint.judging.traits import strongest
from playprint.logs.inputs import recoded, used_alphabet
from playprint.modelfile import StoredModel, Tensors
from playprint.parallel import Workers
from playprint.population.crowd import Chunks, Crowd, Indices
from playprint.population.fingerprints import Fingerprinter, Matrix
from playprint.population.measures import Measures
from playprint.population.oddness import Oddness, bot_like
from playprint.population.odds import Odds
from playprint.population.reference import Reference, sampled
from playprint.population.screening import Screen
from playprint.population.segments import Segmenter, describe, shares
from playprint.population.study import FOLDS, Study
from playprint.results.base import plain
from playprint.results.segments import Atlas, Census, Member, Segment, Segmentation

_STUDIED = (250, 2500)  # players, the fewer where they play long
_STUDIED_EVENTS = 4_000_000
_FEW = 30  # players


@dataclass(frozen=True, eq=False)
class Knowledge:
    reference: Reference
    fingerprinter: Fingerprinter
    odds: Odds
    screen: Screen
    segmenter: Segmenter
    segments: tuple[Segment, ...]
    counts: tuple[Count, ...]
    silhouette: float | None
    n_set_aside: int
    seed: int

    @classmethod
    def learn(
        cls, crowd: Crowd, source: str, n_segments: int | None, seed: int, pool: Workers
    ) -> Knowledge:
        """Fit on a sample. The other players add to the false-alarm threshold and the shares."""
        sequences = recoded(crowd.sequences, used_alphabet(crowd.sequences))
        crowd = Crowd(crowd.players, sequences, crowd.first)
        order = crowd.shuffle(seed)
        room = int(np.searchsorted(crowd.lengths[order].cumsum(), _STUDIED_EVENTS))
        sample = crowd.take(order[: np.clip(room, *_STUDIED)])
        _check_enough(sample, len(crowd), source)
        measures = Measures.learn(sample)
        study = Study.of(sample, measures, seed, pool)
        rows, fingerprinter = study.whole.rows, Fingerprinter.fit(study)
        aside = bot_like(rows, sample.lengths, measures.n_signals, pool)
        oddness, left_out = Oddness.fit(rows, sample.lengths, ~aside, measures.n_signals, pool)
        prints = fingerprinter(rows)
        segmenter, clustering = Segmenter.fit(prints[~aside], n_segments, seed, pool)
        members = segmenter(prints)[0]

        others, sizes = [np.empty(0)], np.bincount(members, minlength=len(segmenter.centres))
        rest = Chunks(crowd, np.sort(order[len(sample) :]))
        shared = measures, oddness, fingerprinter, segmenter
        for odd, joined in pool.map(_others, shared, rest, "Measuring the others"):
            others.append(odd)
            sizes += np.bincount(joined, minlength=len(sizes))
        _mention(sample, [sample.players[p] for p in np.argsort(-left_out) if aside[p]], source)
        kept = sampled(sample, np.arange(len(sample)))
        return cls(
            Reference(measures, kept, ~aside[: len(kept)]),
            fingerprinter,
            Odds.fit(study, fingerprinter, pool),
            Screen.of(oddness, rows, left_out, np.concatenate(others), crowd.lengths),
            segmenter,
            describe(rows[~aside], members[~aside], clustering, sizes, measures.features),
            clustering.counts,
            clustering.silhouette,
            int(aside.sum()),
            seed,
        )

    @property
    def measures(self) -> Measures:
        return self.reference.measures

    @property
    def n_players(self) -> int:
        return len(self.screen.usual)

    @property
    def n_studied(self) -> int:
        return len(self.screen.seen)

    def fingerprints(self, crowd: Crowd, pool: Workers) -> Matrix:
        shared = self.measures, self.fingerprinter
        return np.vstack(list(pool.map(_prints, shared, Chunks(crowd), "Taking fingerprints")))

    def atlas(self, sample: Crowd) -> Atlas:
        rows, features = self.measures.rows(sample), self.measures.features
        return self.segmenter.atlas(sample.players, rows, self.fingerprinter(rows), features)

    def segment(self, crowd: Crowd, pool: Workers) -> Segmentation:
        members, chances = self.segmenter(self.fingerprints(crowd, pool))
        order = np.lexsort((np.array(crowd.players, object), -chances)).tolist()
        names, sure = [self.segments[m].name for m in members], chances.tolist()
        sample = sampled(crowd, crowd.shuffle(self.seed))
        return Segmentation(
            segments=shares(members, self.segments, self.n_players),
            players=tuple(Member(crowd.players[p], names[p], sure[p]) for p in order),
            _learnt=self.segments,
            _atlas=self.atlas(sample),
        )

    def census(self, source: str, warnings: tuple[str, ...]) -> Census:
        features, stabilities = self.measures.features, self.fingerprinter.stabilities
        plainest = stabilities.astype(np.float64) * [feature.plain for feature in features]
        lasting = strongest(plainest, [feature.topic for feature in features])
        return Census(
            n_players=self.n_players,
            n_set_aside=self.n_set_aside,
            fields=self.measures.signals.fields,
            segments=self.segments,
            silhouette=self.silhouette,
            counts=self.counts,
            warnings=warnings,
            _source=source,
            _atlas=self.atlas(self.reference.crowd),
            _lasting=tuple((features[c].name, float(stabilities[c])) for c in lasting),
            _same=self.odds.same,
            _different=self.odds.different,
        )

    def stored(self) -> tuple[dict[str, Any], Tensors]:
        """A model file's header and tensors."""
        names = ("segments", "counts", "silhouette", "n_set_aside", "seed")
        parts = (self.measures, self.reference, self.fingerprinter, self.odds, self.screen)
        tensors = {k: v for part in (*parts, self.segmenter) for k, v in part.tensors().items()}
        return {name: plain(getattr(self, name)) for name in names}, tensors

    @classmethod
    def restore(cls, stored: StoredModel) -> Knowledge:
        header, measures = stored.header, Measures.restore(stored)
        fingerprinter = Fingerprinter.restore(stored, len(measures.features))
        size, segments = fingerprinter.axes.shape[1], tuple(map(_segment, header["segments"]))
        return cls(
            Reference.restore(stored, measures),
            fingerprinter,
            Odds.restore(stored, size),
            Screen.restore(stored, measures),
            Segmenter.restore(stored, len(segments), size),
            segments,
            tuple(
                Count(int(each["n_clusters"]), float(each["silhouette"]), float(each["stability"]))
                for each in header["counts"]
            ),
            None if header["silhouette"] is None else float(header["silhouette"]),
            int(header["n_set_aside"]),
            abs(int(header["seed"])),
        )


def _check_enough(sample: Crowd, n_players: int, source: str) -> None:
    if (usable := int((sample.lengths > 1).sum())) < 2 * FOLDS:
        few = "" if usable == n_players else ", but few with more than one event"
        raise InputError(
            f"{source} has {counted(n_players, 'player')}{few}, and learning a population takes "
            f"{2 * FOLDS}. Check --player, or pass a larger log."
        )


def _mention(sample: Crowd, aside: list[str], source: str) -> None:
    if aside:
        warn(
            f"{counted(len(aside), 'player')} of the {len(sample):,} studied lie so far from the "
            f"rest that they do not count as ordinary: {listing(aside)}. "
            f"Screen {source} to see why."
        )
    if len(sample) < _FEW:
        warn(f"With only {len(sample)} players, segments and probabilities are rough.")
    if (np.diff(sample.first) > 1).mean() < 0.1:
        warn(
            "Few players have more than one session, so what lasts was learnt from the halves of "
            "sessions, which share more than their player. `identify` is surer with a model that "
            "had sessions: see --session and --session-gap."
        )


def _others(
    shared: tuple[Measures, Oddness, Fingerprinter, Segmenter], crowd: Crowd
) -> tuple[Matrix, Indices]:
    measures, oddness, fingerprinter, segmenter = shared
    rows = measures.rows(crowd)
    return oddness(rows, crowd.lengths), segmenter(fingerprinter(rows))[0]


def _prints(shared: tuple[Measures, Fingerprinter], crowd: Crowd) -> Matrix:
    measures, fingerprinter = shared
    return fingerprinter(measures.rows(crowd))


def _segment(stored: Mapping[str, Any]) -> Segment:
    texts = [stored["name"], *stored["traits"]]
    "".join(texts).encode()  # each is text, and none holds half of a character
    if not 0 <= stored["share"] <= 1:
        raise ValueError("a segment's share is out of range")
    return Segment(texts[0], float(stored["share"]), float(stored["stability"]), tuple(texts[1:]))
