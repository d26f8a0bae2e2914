"""Learning a `CameraFeatures` from human play, whose clips also serve as its controls."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from playprint.arrays import Pixels, Rows, Singles
from playprint.features.footage.camera_features import CameraFeatures
from playprint.features.footage.feature_set import Clip, Control, Quality
from playprint.judging.judge import MIN_HUMANS
from playprint.parallel import Workers, stop_point
from playprint.video.motion import Move
from playprint.video.recapture import Recapture

_DROPPED = 0.03  # of the control's frames, each replaced by the one before
_STUTTER, _DRAWS = 0.15, 4  # the share of frames that stutter in each of so many copies of a clip


class CameraTrials:
    """The humans' clips, followed as they are, shuffled, captured anew, and stuttering."""

    def __init__(
        self, draft: CameraFeatures, clips: Sequence[Clip], rng: np.random.Generator, pool: Workers
    ) -> None:
        self.draft, self._timing = draft, draft.timing
        self._players = [clip.player for clip in clips]
        self._unseen = Recapture.for_control(math.sqrt(2), rng)
        tasks = list(zip(clips, rng.spawn(len(clips)), strict=True))
        tasks *= len(set(self._players)) >= MIN_HUMANS
        self._trials = list(
            pool.local().map(CameraTrials._trial, self, tasks, "Running the controls")
        )

    def finish(self, humans: Sequence[Rows], qualities: Sequence[Quality]) -> CameraFeatures:
        """The feature set, given the windows and the quality of each human recording."""
        features = self.draft.fitted(humans, qualities)
        if not (trials := [trial for trial in self._trials if len(trial[0])]):
            return features
        return features.ignoring(*(np.vstack([trial[n] for trial in trials]) for n in (0, 3, 4)))

    @property
    def controls(self) -> list[Control]:
        pairs = zip(self._players, self._trials, strict=False)
        return [Control(player, *trial[:3]) for player, trial in pairs if all(map(len, trial))]

    def _trial(self, task: tuple[Clip, np.random.Generator]) -> list[Singles]:
        (clip, rng), timing = task, self._timing
        order = np.arange(clip.frames.count)
        plain = self._moves(map(clip.frames.frame, order.tolist()))
        stalled = np.maximum.accumulate(order * (rng.random(len(order)) > _DROPPED)).tolist()
        colored = (cv2.cvtColor(clip.frames.frame(n), cv2.COLOR_GRAY2RGB) for n in stalled)
        anew: Iterator[Pixels] = self._unseen(colored, (*clip.frames.shape, 3))  # type: ignore[arg-type]
        unseen = self._moves(np.ascontiguousarray(rgb[..., 1]) for rgb in anew)
        stuttering = _stuttering(plain, rng) if len(plain) else (plain, plain)
        kinds = (plain, rng.permutation(plain), unseen, *stuttering)
        trials = (self.draft.beats(each) for each in kinds)
        return [beats.reshape(-1, timing.window, beats.shape[1]) for beats in trials]

    def _moves(self, frames: Iterable[Pixels]) -> Singles:
        stop_point()
        motion = self.draft.motion()
        moves = [move for frame in frames for move in motion.push(frame)] + motion.finish()
        return np.array(moves[: len(moves) // self._timing.span * self._timing.span], np.float32)


def _stuttering(moves: Singles, rng: np.random.Generator) -> tuple[Singles, Singles]:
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
