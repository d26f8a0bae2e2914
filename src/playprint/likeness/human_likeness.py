"""HumanLikeness: the public face of the frames flow."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from playprint.errors import InputError, check_whole, collect_warnings
from playprint.files import PathLike, check_target
from playprint.likeness.compare import compare
from playprint.likeness.cross_fit import Plan, cross_fit
from playprint.likeness.devices import choose_device
from playprint.likeness.evidence import warn_of_limits
from playprint.likeness.reference import Reference, from_file, to_file
from playprint.likeness.settings import (
    check_architecture,
    check_box,
    check_fps,
    check_masks,
    check_number,
)
from playprint.modelfile import StoredModel, write_model
from playprint.parallel import workers
from playprint.progress import Progress
from playprint.results.comparison import Comparison
from playprint.video.recordings import existing


class HumanLikeness:
    """Learns human play from recordings, and scores how human other recordings look.

    preset: "fast", or "paper" for the network of Johnson, Argyriou and Politis.
    images: what the networks see, "gradient" or "gray".
    horizon: how many frames ahead they predict; 0 reconstructs the input.
    max_minutes: the time that both networks together may train for.
    max_steps: the steps that each may take. Unlike a time, this gives repeatable runs.
    fps: the humans' frame rate, where their timestamps are missing or wrong.
    crop, mask: the play area, and one or more overlays to hide, as (x, y, width, height).
    device: "auto", "cpu", "cuda", "cuda:N" or "mps".
    scheduler: a Dask address or `distributed.Client` to measure recordings on.
    progress: True for bars, or a function of a stage's name, work done and total work.
    """

    def __init__(
        self,
        *,
        preset: str = "fast",
        images: str = "gradient",
        horizon: int = 1,
        max_minutes: float | None = None,
        max_steps: int | None = None,
        fps: float | None = None,
        crop: Sequence[int] | None = None,
        mask: Sequence[int] | Sequence[Sequence[int]] | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
        scheduler: Any = None,
        random_state: int = 0,
        progress: Progress = None,
    ) -> None:
        self.preset = preset
        self.images = images
        self.horizon = horizon
        self.max_minutes = max_minutes
        self.max_steps = max_steps
        self.fps = fps
        self.crop = crop
        self.mask = mask
        self.device = device
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.random_state = random_state
        self.progress = progress
        self._reference: Reference | None = None

    def fit(
        self, humans: PathLike, *, checkpoint: PathLike | None = None, resume: bool = False
    ) -> Self:
        """Train on a folder of recordings, where each sub-folder is one player.

        Training is saved to the file `checkpoint` as it goes, and `resume` goes on from there.
        """
        if resume and checkpoint is None:
            raise InputError("resume needs the checkpoint to go on from: pass checkpoint=FILE.")
        minutes, steps = self.max_minutes, self.max_steps
        plan = Plan(
            check_architecture(self.preset, self.images, self.horizon),
            None if self.fps is None else check_fps(self.fps),
            None if self.crop is None else check_box("crop", self.crop),
            check_masks(self.mask),
            None if steps is None else check_whole("max_steps", steps, 1),
            math.inf if minutes is None else 60 * check_number("max_minutes", minutes, 1e-4, 1e6),
            choose_device(self.device),
            self._seed(),
            None if checkpoint is None else check_target(checkpoint),
            resume,
        )
        with collect_warnings(), workers(self.n_jobs, self.scheduler, self.progress) as pool:
            self._reference = cross_fit(humans, plan, pool)
        warn_of_limits(self._reference)
        return self

    @property
    def summary_(self) -> dict[str, Any]:
        """What training came to, as `video train --json` prints it."""
        reference = self._fitted()
        return {
            "n_recordings": len(reference.fingerprints),
            "steps": list(reference.steps),
            "baseline_regularity": reference.baseline_regularity,
        }

    def compare(
        self,
        /,
        *paths: PathLike | tuple[str, PathLike],
        fps: float | None = None,
        **named_paths: PathLike,
    ) -> Comparison:
        """Score candidates, each a folder of recordings, one recording, or (name, either).

        `fps` is the candidates' frame rate, where their timestamps are missing or wrong.
        """
        pairs = [path if isinstance(path, tuple) else (None, path) for path in paths]
        reference, named = self._fitted(), _named([*pairs, *named_paths.items()])
        fps = None if fps is None else check_fps(fps)
        device, seed = choose_device(self.device), self._seed()
        with (
            collect_warnings() as notes,
            workers(self.n_jobs, self.scheduler, self.progress) as pool,
        ):
            result = compare(reference, named, fps, device, seed, pool)
        return replace(result, warnings=tuple(notes))

    def save(self, path: PathLike) -> None:
        """Write one file that holds all that scoring needs. `playprint.load` opens it."""
        header, tensors = to_file(self._fitted())
        write_model(path, "video", {**header, "settings": {"random_state": self._seed()}}, tensors)

    @classmethod
    def _restore(cls, stored: StoredModel) -> Self:
        reference = from_file(stored)
        architecture, boxes = reference.extractor.architecture, reference.extractor.preparation
        model = cls(
            preset=architecture.preset,
            images=architecture.images,
            horizon=architecture.horizon,
            crop=boxes.crop,
            mask=boxes.masks or None,
            random_state=stored.header["settings"]["random_state"],
        )
        model._seed()
        model._reference = reference
        return model

    def _fitted(self) -> Reference:
        if self._reference is None:
            raise InputError("This HumanLikeness is not trained yet. Call fit(humans) first.")
        return self._reference

    def _seed(self) -> int:
        return check_whole("random_state", self.random_state, 0, 2**32 - 1)


def _named(candidates: Sequence[tuple[str | None, PathLike]]) -> dict[str, PathLike]:
    """Each candidate under its name: its folder's, or its whole path where those would clash."""
    if not candidates:
        raise InputError("There is nothing to compare. Pass at least one folder or recording.")
    sources = [Path(os.path.normpath(existing(path).absolute())) for _, path in candidates]
    short = [
        name or (source.name if source.is_dir() else source.stem)
        for (name, _), source in zip(candidates, sources, strict=True)
    ]
    taken, named = Counter(short), dict[str, PathLike]()
    for (given, path), name in zip(candidates, short, strict=True):
        unique = given or (name if taken[name] == 1 else os.fspath(path))
        if unique in named:
            raise InputError(f'Two candidates are named "{unique}". Name each, as NAME=FOLDER.')
        named[unique] = os.fspath(path)
    return named
