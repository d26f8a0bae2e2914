"""Format 2's feature set: the habits of the figures and the camera."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from playprint.errors import check_whole, listing
from playprint.jobs.likeness.feature_set import Floats, MeasuredBeats, Quality, Timing
from playprint.jobs.likeness.settings import check_fps, check_number
from playprint.jobs.likeness.tracking import stills
from playprint.jobs.likeness.tracking.beat_meter import BeatMeter
from playprint.jobs.likeness.tracking.feature_table import FeatureTable
from playprint.jobs.likeness.tracking.nuisance import NuisanceFilter
from playprint.jobs.likeness.tracking.scene import Scene
from playprint.jobs.likeness.windows import MAX_WINDOWS, Windows, spread
from playprint.judging.samples import Matrix, Rows
from playprint.judging.tells import Feature
from playprint.parallel import read_ahead
from playprint.store.file import StoredModel, Tensors
from playprint.video.captures import is_lossy, shortfalls
from playprint.video.frame_cache import FrameCache
from playprint.video.interludes import FlatPlay
from playprint.video.pictures import Capture, Pixels
from playprint.video.prepare import Footage, Preparation
from playprint.video.steady import Steadying

# A lossy capture keeps less of a figure that is fewer pixels wide, so captures come in grades. In
# each, the narrowest figure has about the width that the humans gave it, but within these bounds.
GRADES = ((6.0, 12.0), (3.5, 8.0), (1.0, 3.0))

_SLACK = 0.85  # of a grade's width and clarity, which a capture may have and still belong to it
_AT_ONCE = 64  # beats


@dataclass(frozen=True, eq=False)
class TrackFeatures:
    """A `FeatureSet` that follows things, and so leaves capture little to show in."""

    name: ClassVar[str] = "tracks"
    steadying: Steadying
    scene: Scene
    band: Floats  # of `stills`
    projections: tuple[
        NuisanceFilter, ...
    ] = ()  # one for each grade that leaves something to judge by
    grade: int = 0  # the one in use
    most_misfit: float = 1.0  # of a recording's colours to the humans', in training's captures
    clarities: tuple[float, ...] = ()  # the least that each grade's captures left the figures
    cutting: bool = True  # whether menus are left out, which they are not in format 2

    @cached_property
    def table(self) -> FeatureTable:
        return FeatureTable(self.scene, self.steadying.preparation.rate)

    @property
    def widths(self) -> tuple[int, int, int]:
        return len(self.table.named), 0, stills.n_stills(self.scene)

    @cached_property
    def named(self) -> tuple[Feature, ...]:
        pairs = zip(self.table.named, self.projections[self.grade].told, strict=True)
        return tuple(feature if told else replace(feature, before="") for feature, told in pairs)

    @property
    def view(self) -> str:
        return "scrolling" if self.scene.camera_step else "fixed"

    def values(self, windows: Windows) -> Matrix:
        return windows.means()

    def play(self) -> FlatPlay:
        """What cuts the menus out of one stream of steadied frames."""
        return FlatPlay(self.steadying.preparation.rate, cutting=self.cutting)

    def pool(self, stretches: Rows) -> Floats:
        return self.projections[self.grade](stretches)

    def frozen(self, windows: Rows) -> NDArray[np.bool_]:
        return np.asarray(~(windows[..., 0] < 1).any(1) & (windows[..., 0] == 1).any(1))  # or NaN

    def meter(self, timing: Timing) -> BeatMeter:
        """What measures one stream of steadied frames."""
        return BeatMeter(self.scene, self.table, timing.beat)

    def read(
        self, preparation: Preparation, timing: Timing, footage: Footage, cache: FrameCache
    ) -> MeasuredBeats:
        meter, beats, described = self.meter(timing), list[Rows](), list[Floats]()

        play, played = self.play(), array("q")

        def track(settled: list[tuple[int, Pixels, float]]) -> None:
            for number, frame, ticks in settled:
                played.append(number)
                self._add(meter, timing, frame, ticks, described)
                if meter.pending == _AT_ONCE:
                    beats.append(meter.beats().astype(np.float16))

        def squares() -> Iterator[Pixels]:
            for frame, ticks in frames:
                track(play.push(frame, ticks))
                yield self.steadying.square(frame)
            track(play.finish())

        with read_ahead(self.steadying.frames(footage), footage.threads) as frames:
            cached = cache.add(squares())
        motion = np.vstack([*beats, meter.beats().astype(np.float16)])
        kept = spread(len(motion) // timing.window or len(described), MAX_WINDOWS)
        shown = np.reshape([described[index] for index in kept], (-1, self.widths[2]))
        levels = meter.tracker.levels
        quality = Quality(levels.misfit, meter.clarity, levels.hdr is not None)
        return MeasuredBeats(
            cached, motion, stills.beyond(shown, self.band), quality, np.array(played)
        )

    def clip(self, timing: Timing, frames: Iterable[Pixels]) -> tuple[Floats, Floats, BeatMeter]:
        """(windows, beats, features) and the stills of a few whole windows of steadied frames."""
        meter, described = self.meter(timing), list[Floats]()
        for frame in frames:
            self._add(meter, timing, frame, 1.0, described)
        return meter.beats().reshape(-1, timing.window, self.widths[0]), np.array(described), meter

    def width_in(self, capture: Capture) -> float:
        """How many of a capture's pixels the narrowest figure spans."""
        width, height = self.steadying.size
        zoom = min(capture.width / width, capture.height / height)
        return 2 * zoom * float(self.scene.radii.min(initial=np.inf))

    @property
    def grade_widths(self) -> list[float]:
        """The narrowest figure's width in each grade, in pixels."""
        width = float(min(2 * self.scene.radii, default=GRADES[0][1]))
        return [min(max(width, least), most) for least, most in GRADES]

    def grade_of(self, capture: Capture, quality: Quality) -> int:
        """The best grade that covers a recording. It is one beyond the last if none does."""
        width, count = self.width_in(capture), len(self.projections or GRADES)
        if not is_lossy(capture) and capture.width >= self.steadying.size[0]:
            return 0
        bounds = zip(self.grade_widths[:count], self.clarities or [0.0] * count, strict=True)
        covers = [
            width >= _SLACK * wide and quality.clarity >= _SLACK * clear for wide, clear in bounds
        ]
        # Undoing HDR about doubles what a codec did to the colours.
        return max([*covers, True].index(True), min(int(quality.hdr), count - 1))

    def blind_to(self, capture: Capture, quality: Quality) -> list[str]:
        followed = len(self.scene.figures) > 0
        checks = {
            "figures smaller or fainter than training's captures left them": (
                self.grade_of(capture, quality) > self.grade
            ),
            "other colours than the humans', in which the figures cannot be followed": (
                followed and quality.misfit > (1 + 2 * self.most_misfit) / 3
            ),
        }
        lacks = shortfalls(capture, self.steadying.preparation)
        return lacks + [words for words, fails in checks.items() if fails]

    def suited_to(self, recordings: Sequence[tuple[Capture, Quality]]) -> Self:
        """These features, in the grade that covers nine in ten of some recordings."""
        grades = [self.grade_of(*recording) for recording in recordings] or [0]
        needed = int(np.quantile(grades, 0.9, method="higher"))
        grade = max(self.grade, min(needed, len(self.projections or GRADES) - 1))
        return self if grade == self.grade else replace(self, grade=grade)

    @property
    def lost_figures(self) -> str:
        """The tracks that the grade in use leaves out, in words; empty if there are none."""
        owners, kept = self.table.owners, self.projections[self.grade].kept
        gone = set(owners.tolist()) - set(owners[kept].tolist())
        lost = [self.table.subjects[owner] for owner in sorted(gone) if owner >= 0]
        return listing(lost, 6) if lost else ""

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes

    def to_file(self) -> tuple[dict[str, Any], Tensors]:
        header, tensors = self.scene.to_file()
        header |= {
            "fps": self.steadying.fps,
            "stepped": self.steadying.stepped,
            "grade": self.grade,
            "grades": len(self.projections),
            "cutting": self.cutting,
        }
        header |= {"most_misfit": self.most_misfit, "clarities": self.clarities}
        for grade, projection in enumerate(self.projections):
            tensors |= projection.to_file(f"projection{grade}.")
        return header, {**tensors, "stills.band": self.band}

    @classmethod
    def from_file(cls, stored: StoredModel, preparation: Preparation) -> Self:
        header, scene = stored.header, Scene.from_file(stored)
        width = len(FeatureTable(scene, preparation.rate).named)
        grades = range(check_whole("grades", header["grades"], 1, len(GRADES)))
        return cls(
            Steadying(preparation, check_fps(header["fps"]), bool(header["stepped"])),
            scene,
            stored.tensor("stills.band", np.float32, 2, stills.n_stills(scene)).clip(-10, 10),
            tuple(NuisanceFilter.from_file(stored, f"projection{n}.", width) for n in grades),
            grades.index(header["grade"]),
            check_number("most_misfit", header["most_misfit"], 0, 1),
            tuple(check_number("clarity", header["clarities"][n], 0, 1e6) for n in grades),
            bool(header.get("cutting")),
        )

    def _add(
        self, meter: BeatMeter, timing: Timing, frame: Pixels, ticks: float, described: list[Floats]
    ) -> None:
        """Track a frame, and describe it if it ends the first beat of a window."""
        meter.add(frame, ticks)
        if meter.count % timing.span == timing.beat % timing.span:
            levels = meter.tracker.levels
            described.append(stills.describe(self.scene, levels.standard(frame), levels.table))
