"""Learning a `CameraFeatures` from human play, and putting it to its two controls."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from playprint.jobs.likeness.feature_set import Floats, Quality, Timing
from playprint.jobs.likeness.first_person.camera_features import CameraFeatures
from playprint.jobs.likeness.training_set import Clip
from playprint.judging.judge import MIN_HUMANS, control_auroc
from playprint.judging.samples import Rows, Sample
from playprint.parallel import Workers, stop_point
from playprint.video.motion import Move
from playprint.video.pictures import Pixels
from playprint.video.recapture import Recapture

_DROPPED = 0.03  # of the control's frames, each replaced by the one before
_STUTTER, _DRAWS = 0.15, 4  # the share of frames that stutter in each of so many copies of a clip


class CameraTrials:
    """The humans' clips, followed as they are, shuffled, captured anew, and stuttering."""

    def __init__(
        self,
        draft: CameraFeatures,
        timing: Timing,
        clips: Sequence[Clip],
        rng: np.random.Generator,
        pool: Workers,
    ) -> None:
        self.draft, self._timing = draft, timing
        self._players = np.unique([clip.player for clip in clips], return_inverse=True)[1].tolist()
        self._unseen = Recapture.for_control(math.sqrt(2), rng)
        tasks = list(zip(clips, rng.spawn(len(clips)), strict=True))
        tasks *= len(set(self._players)) >= MIN_HUMANS
        self._takes = list(
            pool.local().map(CameraTrials._take, self, tasks, "Running the controls")
        )

    def finish(self, humans: Sequence[Rows], qualities: Sequence[Quality]) -> CameraFeatures:
        """The feature set, given the windows and the quality of each human recording."""
        features = self.draft.fitted(humans, qualities)
        if not (takes := [take for take in self._takes if len(take[0])]):
            return features
        return features.ignoring(*(np.vstack([take[n] for take in takes]) for n in (0, 3, 4)))

    def controls(self, features: CameraFeatures, seed: int) -> tuple[float | None, float | None]:
        """How well the judge tells the clips from themselves shuffled, and re-captured."""
        takes = zip(self._players, self._takes, strict=False)
        whole = [(player, take) for player, take in takes if all(map(len, take))]
        if len({player for player, _ in whole}) < MIN_HUMANS:
            return None, None
        plain, shuffled, unseen = (
            [Sample(player, features.pool(take[kind])) for player, take in whole]
            for kind in range(3)
        )
        return (
            control_auroc(plain, shuffled, seed, paired=True),
            control_auroc(plain, unseen, seed, paired=True),
        )

    def _take(self, task: tuple[Clip, np.random.Generator]) -> list[Floats]:
        (clip, rng), timing = task, self._timing
        order = np.arange(clip.frames.count)
        plain = self._moves(map(clip.frames.frame, order.tolist()))
        stalled = np.maximum.accumulate(order * (rng.random(len(order)) > _DROPPED)).tolist()
        colored = (cv2.cvtColor(clip.frames.frame(n), cv2.COLOR_GRAY2RGB) for n in stalled)
        anew: Iterator[Pixels] = self._unseen(colored, (*clip.frames.shape, 3))  # type: ignore[arg-type]
        unseen = self._moves(np.ascontiguousarray(rgb[..., 1]) for rgb in anew)
        stuttering = _stuttering(plain, rng) if len(plain) else (plain, plain)
        kinds = (plain, rng.permutation(plain), unseen, *stuttering)
        takes = (self.draft.beats(each, timing) for each in kinds)
        return [beats.reshape(-1, timing.window, beats.shape[1]) for beats in takes]

    def _moves(self, frames: Iterable[Pixels]) -> Floats:
        stop_point()
        motion = self.draft.motion()
        moves = [move for frame in frames for move in motion.push(frame)] + motion.finish()
        return np.array(moves[: len(moves) // self._timing.span * self._timing.span], np.float32)


def _stuttering(moves: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Copies of some moves, end to end: with frames doubled, and with frames dropped."""
    rates, sure = slice(1, Move._fields.index("sure")), Move._fields.index("sure")
    doubled, longer = np.tile(moves, (_DRAWS, 1)), np.tile(moves, (2 * _DRAWS, 1))
    for at in np.flatnonzero(rng.random(len(doubled) - 1) < _STUTTER):
        doubled[at : at + 2, rates] = doubled[at : at + 2, rates].mean(0)
        doubled[at : at + 2, sure] = 0
    kept = np.flatnonzero(rng.random(len(longer)) > _STUTTER)
    dropped = longer[kept]
    dropped[:, rates] = np.add.reduceat(longer[:, rates], kept)
    return doubled, dropped[: len(doubled)]
