"""Study players from their event logs, and score how human recorded play looks.

The names in `__all__` are the public interface; every submodule is private.
"""

from __future__ import annotations

import importlib
import os
import sys
from typing import TYPE_CHECKING, Any, Literal, overload

from playprint.errors import InputError, PlayprintWarning, check_choice, require

if TYPE_CHECKING:
    from playprint.distances.api import dtw_distances, haar_reduce, player_distances
    from playprint.games.missions import simulate
    from playprint.games.recorder import Recorder
    from playprint.games.reward import HumanlikeReward
    from playprint.jobs.classify.classifier import PlayerClassifier
    from playprint.jobs.classify.evaluation import evaluate
    from playprint.jobs.classify.evaluation_result import Evaluation
    from playprint.jobs.classify.prediction_result import Predictions
    from playprint.jobs.cluster.job import cluster
    from playprint.jobs.cluster.result import Clusters
    from playprint.jobs.compare.result import Cohorts
    from playprint.jobs.identify.result import Matches
    from playprint.jobs.likeness.human_likeness import HumanLikeness
    from playprint.jobs.likeness.motion_log import read_motion
    from playprint.jobs.likeness.result import Comparison
    from playprint.jobs.population import Population
    from playprint.jobs.rings.job import rings
    from playprint.jobs.rings.result import Rings
    from playprint.jobs.screen.result import Screening
    from playprint.jobs.segment.result import Segmentation, Summary
    from playprint.jobs.similar.job import similar
    from playprint.jobs.similar.result import Pairs
    from playprint.jobs.verify.result import Verification
    from playprint.logs.read import read_log
    from playprint.play.log import ActionLog, ActionSequence
    from playprint.video.frames import read_frames

__version__ = "0.1.0"

__all__ = [
    "ActionLog",
    "ActionSequence",
    "Clusters",
    "Cohorts",
    "Comparison",
    "Evaluation",
    "HumanLikeness",
    "HumanlikeReward",
    "InputError",
    "Matches",
    "Pairs",
    "PlayerClassifier",
    "PlayprintWarning",
    "Population",
    "Predictions",
    "Recorder",
    "Rings",
    "Screening",
    "Segmentation",
    "Summary",
    "Verification",
    "cluster",
    "dtw_distances",
    "evaluate",
    "haar_reduce",
    "load",
    "player_distances",
    "read_frames",
    "read_log",
    "read_motion",
    "rings",
    "similar",
    "simulate",
]

_HOMES = {
    "ActionLog": "play.log",
    "ActionSequence": "play.log",
    "Summary": "jobs.segment.result",
    "Clusters": "jobs.cluster.result",
    "Cohorts": "jobs.compare.result",
    "Comparison": "jobs.likeness.result",
    "Evaluation": "jobs.classify.evaluation_result",
    "HumanLikeness": "jobs.likeness.human_likeness",
    "HumanlikeReward": "games.reward",
    "Matches": "jobs.identify.result",
    "Pairs": "jobs.similar.result",
    "PlayerClassifier": "jobs.classify.classifier",
    "Population": "jobs.population",
    "Predictions": "jobs.classify.prediction_result",
    "Recorder": "games.recorder",
    "Rings": "jobs.rings.result",
    "Screening": "jobs.screen.result",
    "Segmentation": "jobs.segment.result",
    "Verification": "jobs.verify.result",
    "cluster": "jobs.cluster.job",
    "dtw_distances": "distances.api",
    "evaluate": "jobs.classify.evaluation",
    "haar_reduce": "distances.api",
    "player_distances": "distances.api",
    "read_frames": "video.frames",
    "read_log": "logs.read",
    "rings": "jobs.rings.job",
    "read_motion": "jobs.likeness.motion_log",
    "similar": "jobs.similar.job",
    "simulate": "games.missions",
}

_NEEDS = {
    "HumanLikeness": ("video", "av", "cv2", "PIL"),
    "read_motion": ("video", "av", "cv2", "PIL"),
    "HumanlikeReward": ("games", "gymnasium"),
    "Recorder": ("games", "gymnasium", "av", "portalocker"),
    "read_frames": ("video", "av"),
}

_MODELS = {"actions": "PlayerClassifier", "population": "Population", "video": "HumanLikeness"}

# Gymnasium has no plugin hook, and importing it here would slow every command. A program that
# has it already gets the maze at once; `Recorder` registers it too.
if sys.modules.get("gymnasium") is not None:
    importlib.import_module("playprint.games.maze")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'playprint' has no attribute {name!r}")
    if name in _NEEDS:
        require(*_NEEDS[name])
    return getattr(importlib.import_module(f"playprint.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)


@overload
def load(path: str | os.PathLike[str], *, kind: Literal["actions"]) -> PlayerClassifier: ...
@overload
def load(path: str | os.PathLike[str], *, kind: Literal["population"]) -> Population: ...
@overload
def load(path: str | os.PathLike[str], *, kind: Literal["video"]) -> HumanLikeness: ...
@overload
def load(path: str | os.PathLike[str], *, kind: str | None = None) -> Any: ...
def load(path: str | os.PathLike[str], *, kind: str | None = None) -> Any:
    """Open a saved model. With `kind` ("actions", "population" or "video"), refuse any other."""
    from playprint.store.file import read_model
    from playprint.store.upgrade import upgraded

    if kind is not None:
        check_choice("kind", kind, _MODELS)
    stored = read_model(path, [kind] if kind else list(_MODELS))
    owner = __getattr__(_MODELS[stored.kind])
    with stored.checked():
        if hasattr(owner, "_from_tree"):
            return owner._from_tree(upgraded(stored), stored.path.name)
        return owner._restore(stored)
