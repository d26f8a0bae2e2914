"""What training learns about the humans. A model's file holds it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

import numpy as np
from annotated_types import Interval, MaxLen

from playprint.features.footage.feature_set import FeatureSet
from playprint.features.footage.windows import Windows
from playprint.jobs.likeness.measure import Measurement, Meter
from playprint.judging.judge import Judge
from playprint.judging.samples import Sample
from playprint.judging.typicality import Typicality
from playprint.network.options import TrainedNetworks
from playprint.store.schema import AnySubclass, NonNegative, Proportion, Text, expect
from playprint.video.pictures import Capture
from playprint.video.prepare import Rate

MAX_REFERENCES = 400  # human recordings kept to compare with
MAX_REFERENCE_WINDOWS = 2400  # which keeps a model's file to some megabytes
# Chance is 0.5, but a few clips are noisy: sound models of Overcooked and of simulated play have
# given 0.58 and 0.66.
MOST_CAPTURE_AUROC = 0.7


@dataclass(frozen=True)
class Reference:
    """All that scoring needs. The human recordings themselves are not among it."""

    judge: ClassVar[type[Judge]] = Judge
    typicality: ClassVar[type[Typicality]] = Typicality

    features: Annotated[FeatureSet, AnySubclass]
    networks: TrainedNetworks | None
    codec: Text
    humans: Annotated[tuple[Windows, ...], MaxLen(MAX_REFERENCES)]
    fingerprints: tuple[bytes, ...]  # of every training recording
    baseline_regularity: Proportion | None  # None without networks
    usual_error: Annotated[float, Interval(ge=0, le=1e4)] | None
    usual_seconds: Annotated[float, Interval(gt=0, le=1e9)]  # the median length of a recording
    control_auroc: Proportion | None  # None with too few players for a judge
    capture_auroc: Proportion | None  # of the negative control
    stated_fps: Rate | None  # replaced the humans' timestamps
    cut_seconds: NonNegative = 0.0  # of the humans' recordings, as not play
    masked_share: Proportion = 0.0  # of their picture, as overlays

    def validate(self) -> None:
        features, known = self.features, (self.baseline_regularity, self.usual_error)
        expect(not self.networks or None not in known, "its networks have no baseline")
        expect(sum(map(len, self.humans)) <= MAX_REFERENCE_WINDOWS, "it has too many windows")
        for human in self.humans:
            shape = *human.motion.shape[1:], human.stills.shape[1]
            fits = shape == (features.timing.window, *features.widths)
            expect(fits and len(human) <= human.length, "its windows do not fit its features")
            with np.errstate(all="ignore"):
                expect(np.isfinite(features.pool(human.motion)).all(), "a window is not finite")

    @property
    def n_players(self) -> int:
        """How many players the held-out recordings are of."""
        return len({human.player for human in self.humans})

    @property
    def capture(self) -> Capture:
        """How most of the humans were captured."""
        framing = self.features.framing
        return Capture(
            framing.fps, framing.preparation.width, framing.preparation.height, self.codec
        )

    @property
    def ignores_capture(self) -> bool:
        """Whether it may judge play that was captured otherwise than the humans'."""
        return (self.capture_auroc or 0) <= MOST_CAPTURE_AUROC

    @property
    def meter(self) -> Meter:
        return Meter(self.features, self.networks)

    def on(self, device: str) -> Self:
        """The same model, to run on this device."""
        return replace(self, networks=self.networks and replace(self.networks, device=device))

    def suited_to(self, measurements: Iterable[Measurement]) -> Self:
        """The same humans, with features that ignore these recordings' captures too."""
        captures = [(each.capture, each.quality) for each in measurements]
        return replace(self, features=self.features.suited_to(captures))

    def scaled(self, recordings: Sequence[Windows]) -> list[Sample]:
        """The rows by which distance is measured."""
        return [self.features.sample(each) for each in recordings]
