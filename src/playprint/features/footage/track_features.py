"""The feature set of flat games: the habits of the figures and the camera."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from playprint.arrays import Flags, Matrix, Pixels, Rows, Singles
from playprint.errors import listing
from playprint.features.footage import stills
from playprint.features.footage.feature_set import FeatureSet, MeasuredBeats, Quality, Stream
from playprint.features.footage.habit_table import BeatMeter, FeatureTable
from playprint.features.footage.nuisance import NuisanceFilter
from playprint.features.footage.windows import MAX_WINDOWS, Windows
from playprint.judging.samples import evenly
from playprint.judging.tells import Feature
from playprint.parallel import read_ahead
from playprint.store.schema import Array, Natural, NonNegative, expect
from playprint.video.captures import is_lossy, shortfalls
from playprint.video.frame_cache import FrameCache
from playprint.video.interludes import FlatPlay
from playprint.video.pictures import Capture
from playprint.video.prepare import Footage
from playprint.video.steady import FlatFraming
from playprint.video.tracking.scene import Scene
from playprint.video.write import as_rgb

# A lossy capture keeps less of a figure that is fewer pixels wide, so captures come in tiers. In
# each, the narrowest figure has about the width that the humans gave it, but within these bounds.
TIERS = ((6.0, 12.0), (3.5, 8.0), (1.0, 3.0))

_SLACK = 0.85  # of a tier's width and clarity, which a capture may have and still belong to it
_AT_ONCE = 64  # beats


@dataclass(frozen=True, eq=False)
class TrackFeatures(FeatureSet):
    """It follows things, and so leaves capture little to show in."""

    framing: FlatFraming
    scene: Scene
    band: Annotated[Singles, Array(2, None, low=-10, high=10)]  # of `stills`
    filters: tuple[NuisanceFilter, ...] = ()  # one for each tier that leaves something to judge by
    tier: Natural = 0  # the one in use
    most_misfit: NonNegative = 1.0  # of colours to the humans', in training's captures
    clarities: tuple[NonNegative, ...] = ()  # the least that each tier's captures left the figures
    cutting: bool = True  # whether menus are left out

    def validate(self) -> None:
        tiers = self.tier < len(self.filters) == len(self.clarities) <= len(TIERS)
        expect(tiers, "its tiers of capture do not agree")
        widths = {(len(each.kept), self.band.shape[1]) for each in self.filters}
        expect(widths == {self.widths}, "its features do not match its scene")

    @cached_property
    def table(self) -> FeatureTable:
        return FeatureTable(self.scene, self.rate)

    @property
    def widths(self) -> tuple[int, int]:
        return len(self.table.named), stills.n_stills(self.scene)

    @cached_property
    def named(self) -> tuple[Feature, ...]:
        pairs = zip(self.table.named, self.filters[self.tier].told, strict=True)
        return tuple(feature if told else replace(feature, before="") for feature, told in pairs)

    @property
    def view(self) -> str:
        return self.scene.view

    def values(self, windows: Windows) -> Matrix:
        return windows.means()

    def play(self) -> FlatPlay:
        """What cuts the menus out of one stream of steadied frames."""
        return FlatPlay(self.rate, cutting=self.cutting)

    def pool(self, stretches: Rows) -> Singles:
        return self.filters[self.tier](stretches)

    def frozen(self, windows: Rows) -> Flags:
        return np.asarray(~(windows[..., 0] < 1).any(1) & (windows[..., 0] == 1).any(1))  # or NaN

    def meter(self) -> BeatMeter:
        """What measures one stream of steadied frames."""
        return BeatMeter(self.scene, self.table, self.timing.beat)

    def stream(self, fps: float) -> Stream:
        return _TrackStream(self, fps)

    def read(self, footage: Footage, cache: FrameCache) -> MeasuredBeats:
        meter, beats, described = self.meter(), list[Rows](), list[Singles]()
        play, played = self.play(), array("q")

        def track(settled: list[tuple[int, Pixels, float]]) -> None:
            for number, frame, ticks in settled:
                played.append(number)
                self._add(meter, frame, ticks, described)
                if meter.pending == _AT_ONCE:
                    beats.append(meter.beats().astype(np.float16))

        def squares() -> Iterator[Pixels]:
            for frame, ticks in frames:
                track(play.push(frame, ticks))
                yield self.framing.square(frame)
            track(play.finish())

        with read_ahead(self.framing.frames(footage), footage.threads) as frames:
            cached = cache.add(squares())
        motion = np.vstack([*beats, meter.beats().astype(np.float16)])
        kept = evenly(len(motion) // self.timing.window or len(described), MAX_WINDOWS)
        shown = np.reshape([described[index] for index in kept], (-1, self.widths[1]))
        levels = meter.tracker.levels
        quality = Quality(levels.misfit, meter.clarity, levels.hdr is not None)
        shown = stills.beyond(shown, self.band)
        return MeasuredBeats(cached, motion, shown, np.array(played), quality)

    def clip(self, frames: Iterable[Pixels]) -> tuple[Singles, Singles, BeatMeter]:
        """(windows, beats, features) and the stills of a few whole windows of steadied frames."""
        meter, described = self.meter(), list[Singles]()
        for frame in frames:
            self._add(meter, frame, 1.0, described)
        windows = meter.beats().reshape(-1, self.timing.window, self.widths[0])
        return windows, np.array(described), meter

    def width_in(self, capture: Capture) -> float:
        """How many of a capture's pixels the narrowest figure spans."""
        width, height = self.framing.size
        zoom = min(capture.width / width, capture.height / height)
        return 2 * zoom * float(self.scene.radii.min(initial=np.inf))

    @property
    def tier_widths(self) -> list[float]:
        """The narrowest figure's width in each tier, in pixels."""
        width = float(min(2 * self.scene.radii, default=TIERS[0][1]))
        return [min(max(width, least), most) for least, most in TIERS]

    def tier_of(self, capture: Capture, quality: Quality) -> int:
        """The best tier that covers a recording. It is one beyond the last if none does."""
        width, count = self.width_in(capture), len(self.filters or TIERS)
        if not is_lossy(capture) and capture.width >= self.framing.size[0]:
            return 0
        bounds = zip(self.tier_widths[:count], self.clarities or [0.0] * count, strict=True)
        covers = [
            width >= _SLACK * wide and quality.clarity >= _SLACK * clear for wide, clear in bounds
        ]
        # Undoing HDR about doubles what a codec did to the colours.
        return max([*covers, True].index(True), min(int(quality.hdr), count - 1))

    def blind_to(self, capture: Capture, quality: Quality) -> list[str]:
        followed = len(self.scene.figures) > 0
        checks = {
            "figures smaller or fainter than training's captures left them": (
                self.tier_of(capture, quality) > self.tier
            ),
            "other colours than the humans', in which the figures cannot be followed": (
                followed and quality.misfit > (1 + 2 * self.most_misfit) / 3
            ),
        }
        lacks = shortfalls(capture, self.framing.preparation)
        return lacks + [words for words, fails in checks.items() if fails]

    def suited_to(self, recordings: Sequence[tuple[Capture, Quality]]) -> Self:
        """These features, in the tier that covers nine in ten of some recordings."""
        tiers = [self.tier_of(*recording) for recording in recordings] or [0]
        needed = int(np.quantile(tiers, 0.9, method="higher"))
        tier = max(self.tier, min(needed, len(self.filters or TIERS) - 1))
        return self if tier == self.tier else replace(self, tier=tier)

    @property
    def lost_figures(self) -> str:
        """The tracks that the tier in use leaves out, in words; empty if there are none."""
        owners, kept = self.table.owners, self.filters[self.tier].kept
        gone = set(owners.tolist()) - set(owners[kept].tolist())
        lost = [self.table.subjects[owner] for owner in sorted(gone) if owner >= 0]
        return listing(lost, 6) if lost else ""

    def _add(self, meter: BeatMeter, frame: Pixels, ticks: float, described: list[Singles]) -> None:
        """Track a frame, and describe it if it ends the first beat of a window."""
        meter.add(frame, ticks)
        if meter.count % self.timing.span == self.timing.beat % self.timing.span:
            levels = meter.tracker.levels
            described.append(stills.describe(self.scene, levels.standard(frame), levels.table))


class _TrackStream:
    def __init__(self, tracks: TrackFeatures, fps: float) -> None:
        self._framing, self._window = tracks.framing, tracks.timing.window
        self._ticks, self._meter = tracks.framing.ticks(fps), tracks.meter()
        self._play = tracks.play()

    def push(self, frame: object) -> list[Windows]:
        rgb, ended = as_rgb(frame), []
        looks = self._ticks.push(lambda: self._framing.frame(rgb))
        for _, steady, ticks in (each for look in looks for each in self._play.push(*look)):
            self._meter.add(steady, ticks)
            if self._meter.pending == self._window:
                ended.append(Windows.of(self._meter.beats(), self._window))
        return ended
