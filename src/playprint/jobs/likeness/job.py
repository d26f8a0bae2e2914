"""HumanLikeness: how human recorded play looks. It trains, scores and watches."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Self

from annotated_types import Interval

from playprint.errors import InputError, check_whole, collect_warnings, warn
from playprint.features.footage.windows import Windows
from playprint.files import PathLike, check_target, expanded, is_path
from playprint.jobs.candidates import find_baseline, name_candidates
from playprint.jobs.likeness.caveats import controls, warn_of_limits
from playprint.jobs.likeness.reference import Reference
from playprint.jobs.likeness.result import Comparison
from playprint.jobs.likeness.score import score
from playprint.jobs.likeness.train import Plan, train
from playprint.jobs.likeness.watch import Watcher, agent_examples, feature_table
from playprint.network.options import Architecture, check_architecture, check_device, require_torch
from playprint.parallel import workers
from playprint.progress import Progress
from playprint.seeds import RandomState, seed_of
from playprint.store import codec
from playprint.store.schema import AnySubclass
from playprint.video.first_person import FirstPersonFraming
from playprint.video.frames import DEFAULT_FPS, timed_frames
from playprint.video.prepare import check_boxes
from playprint.video.spooling import Frames, Source, items_of, open_recordings, stated_rate, where
from playprint.video.write import check_fps

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class _Saved:
    reference: Annotated[Reference, AnySubclass]
    random_state: Annotated[int, Interval(ge=0, lt=2**32)]


class HumanLikeness:
    """Learns human play from recordings, and scores how human other recordings look.

    Any of the first five options adds the networks of the paper's regularity, which need the
    `network` extra. They train until they stop improving, or meet a limit.

    preset: "fast" (if unset), or "paper" for the network of Johnson, Argyriou and Politis.
    images: what the networks see, "gradient" (if unset) or "gray".
    horizon: how many frames ahead they predict, 1 if unset; 0 reconstructs the input.
    max_minutes: the time that both networks together may train for.
    max_steps: the steps that each may take. Unlike a time, this gives repeatable runs.
    fps: the humans' frame rate, where their timestamps are missing or wrong.
    crop, mask: the play area, and one or more overlays to hide, as (x, y, width, height).
    device: where networks run: "auto", "cpu", "cuda", "cuda:N" or "mps".
    scheduler: a Dask address or `distributed.Client` to measure recordings on.
    progress: True for bars, or a function of a stage's name, work done and total work.
    """

    def __init__(
        self,
        *,
        preset: str | None = None,
        images: str | None = None,
        horizon: int | None = None,
        max_minutes: float | None = None,
        max_steps: int | None = None,
        fps: float | None = None,
        crop: Sequence[int] | None = None,
        mask: Sequence[int] | Sequence[Sequence[int]] | None = None,
        device: str = "auto",
        n_jobs: int | None = None,
        scheduler: Any = None,
        random_state: RandomState = 0,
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
        self, humans: Source, *, checkpoint: PathLike | None = None, resume: bool = False
    ) -> Self:
        """Train on a folder of recordings, where each sub-folder is one player, or on frames in
        memory as {player: [frames, ...]}.

        With the file `checkpoint`, networks are trained and saved to it as they go, and `resume`
        goes on from there.
        """
        if resume and checkpoint is None:
            raise InputError("resume needs the checkpoint to go on from: pass checkpoint=FILE.")
        if checkpoint is not None and not resume and check_target(checkpoint).exists():
            raise InputError(
                f"{checkpoint} holds earlier training, which starting again would overwrite. Add "
                "--resume (resume=True) to go on from it, or delete it to start again."
            )
        plan = Plan(
            self._architecture() if self.wants_network or checkpoint is not None else None,
            None if self.fps is None else check_fps(self.fps),
            check_boxes(self.crop, self.mask),
            None if self.max_steps is None else check_whole("max_steps", self.max_steps, 1),
            math.inf if self.max_minutes is None else _seconds(self.max_minutes),
            check_device(self.device),
            self._seed(),
            None if checkpoint is None else check_target(checkpoint),
            resume,
        )
        if plan.architecture:
            require_torch("An option such as --preset or --max-steps trains networks, which")
            from playprint.network.devices import choose_device

            choose_device(plan.device)  # before any recording is read
        elif plan.device not in ("auto", "cpu"):
            warn(f"Only networks run on {plan.device}, and none is trained. Add --preset for one.")
        with (
            collect_warnings(),
            workers(self.n_jobs, self.scheduler, self.progress) as pool,
            open_recordings(humans, plan.fps, DEFAULT_FPS) as recordings,
        ):
            pool = pool if is_path(humans) else pool.local()
            self._reference = train(recordings, where(humans), plan, pool)
        warn_of_limits(self._reference)
        return self

    @property
    def summary_(self) -> dict[str, Any]:
        """What training came to, as `video train --json` prints it."""
        reference = self._fitted()
        features, framing = reference.features, reference.features.framing
        return {
            "n_recordings": len(reference.fingerprints),
            "view": features.view,
            "field_of_view": framing.fov if isinstance(framing, FirstPersonFraming) else None,
            "cut_seconds": round(reference.cut_seconds, 3),
            "masked_share": round(reference.masked_share, 3),
            "steps": list(reference.networks.steps) if reference.networks else [],
            "baseline_regularity": reference.baseline_regularity,
            "controls": controls(reference),
        }

    def compare(
        self,
        /,
        *paths: Source | tuple[str, Source],
        fps: float | None = None,
        humans: Source | None = None,
        **named_paths: Any,
    ) -> Comparison:
        """Score candidates: each a folder, one recording, {player: [frames, ...]} or (name, any).

        fps: the candidates' frame rate, where their timestamps are missing or wrong.
        humans: the recordings that the model was trained on, for the report's clips of people.
        baseline: the name of the candidate to compare the others with. Recordings given here are
            a candidate called "baseline", and that one.
        """
        reference, fps = self._ready(fps)
        sources, baseline = _candidates(paths, named_paths)
        with (
            collect_warnings() as notes,
            workers(self.n_jobs, self.scheduler, self.progress) as pool,
        ):
            result = score(reference, sources, baseline, fps, humans, self._seed(), pool)
        return replace(result, warnings=tuple(notes))

    def features(self, frames: Frames | PathLike, *, fps: float | None = None) -> pl.DataFrame:
        """One recording's named features, with a row for each window."""
        reference, fps = self._ready(fps)
        usual = reference.features.framing.fps
        if is_path(frames):
            return feature_table(reference, *timed_frames(frames, fps, usual))
        return feature_table(reference, items_of(frames), stated_rate(fps, usual))

    def watch(self, *, fps: float | None = None, against: Source | None = None) -> Watcher:
        """A running score for frames that come one at a time, `fps` a second.

        It is each window's typicality or, given recordings of an agent to tell the humans
        `against`, the sharper opinion of a judge trained on those.
        """
        reference, fps = self._ready(fps)
        usual = reference.features.framing.fps
        examples: list[Windows] = []
        with collect_warnings():
            if against is not None:
                with workers(self.n_jobs, self.scheduler, self.progress) as pool:
                    own = None if is_path(against) else fps  # files are timed
                    reference, examples = agent_examples(reference, against, own, pool)
            return Watcher(reference, stated_rate(fps, usual), examples)

    def save(self, path: PathLike) -> None:
        """Write one file that holds all that scoring needs. `playprint.load` opens it."""
        codec.save(path, "video", _Saved(self._fitted(), self._seed()))

    @classmethod
    def _from_tree(cls, tree: Any, name: str) -> Self:
        saved = codec.build(_Saved, tree)
        networks, boxes = saved.reference.networks, saved.reference.features.framing.preparation
        model = cls(
            **(asdict(networks.architecture) if networks else {}),
            crop=boxes.crop,
            mask=boxes.masks or None,
            random_state=saved.random_state,
        )
        model._reference = saved.reference
        return model

    def _ready(self, fps: float | None) -> tuple[Reference, float | None]:
        """The reference on the chosen device, and a checked frame rate."""
        return self._fitted().on(check_device(self.device)), None if fps is None else check_fps(fps)

    @property
    def wants_network(self) -> bool:
        """Whether an option of the network's is set, so that `fit` trains one."""
        options = self.preset, self.images, self.horizon, self.max_minutes, self.max_steps
        return any(option is not None for option in options)

    def _architecture(self) -> Architecture:
        options = {"preset": self.preset, "images": self.images, "horizon": self.horizon}
        return check_architecture(**{k: v for k, v in options.items() if v is not None})

    def _fitted(self) -> Reference:
        if self._reference is None:
            raise InputError("This HumanLikeness is not trained yet. Call fit(humans) first.")
        return self._reference

    def _seed(self) -> int:
        return seed_of(self.random_state)


def _seconds(minutes: Any) -> float:
    real = isinstance(minutes, numbers.Real) and not isinstance(minutes, bool)
    if not real or not 1e-4 <= minutes <= 1e6:
        raise InputError(f"max_minutes must be a number from 0.0001 to 1,000,000; got {minutes!r}.")
    return 60 * float(minutes)


def _candidates(
    paths: Sequence[Any], named_paths: dict[str, Any]
) -> tuple[dict[str, Source], str | None]:
    """The candidates by name, and the baseline's name.

    `baseline` arrives among the named paths, because it may be one, and keeps its place if so.
    """
    others = {name: source for name, source in named_paths.items() if name != "baseline"}
    baseline = named_paths.get("baseline")
    if baseline is None or isinstance(baseline, str):
        try:
            sources = name_candidates(paths, others)
            return sources, find_baseline(baseline, sources)
        except InputError:
            if baseline is None or not os.path.exists(expanded(baseline)):  # noqa: PTH110
                raise
    return name_candidates(paths, named_paths), "baseline"
