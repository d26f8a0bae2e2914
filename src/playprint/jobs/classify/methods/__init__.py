"""The classification methods and their settings."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from playprint.distances.measure import DISTANCES, Measure
from playprint.errors import InputError, check_choice, check_whole, counted
from playprint.jobs.classify.methods.auto import Auto
from playprint.jobs.classify.methods.base import Method
from playprint.jobs.classify.methods.hmm import HiddenMarkov
from playprint.jobs.classify.methods.vote import Vote
from playprint.play.labelled import LabelledPlay
from playprint.seeds import seed_of

METHODS: dict[str, type[Method]] = {
    "auto": Auto,
    **dict.fromkeys(DISTANCES, Vote),
    "hmm": HiddenMarkov,
}


@dataclass(frozen=True)
class Settings:
    """A method with its options, checked. A model file stores these fields."""

    method: str = "auto"
    n_neighbors: int = 1
    mode: str = "rows"
    window: float | None = None
    coefficients: int | None = None
    padding: str = "stretch"
    merge: bool = False
    n_states: int = 4
    random_state: int = 0

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_whole("n_neighbors (-k)", self.n_neighbors, 1)
        check_whole("n_states", self.n_states, 1, 256)
        _ = self.measure, seed_of(self.random_state)

    @classmethod
    def among(cls, options: dict[str, Any]) -> Settings:
        """Pick the settings out of an estimator's parameters."""
        chosen = {field.name: options[field.name] for field in fields(cls)}
        chosen["random_state"] = seed_of(chosen["random_state"])
        return cls(**chosen)

    @property
    def learner(self) -> type[Method]:
        return METHODS[self.method]

    @property
    def measure(self) -> Measure:
        """The distance behind the vote, or for other methods the one that finds neighbours."""
        method = self.method if self.learner.votes else "haar-dtw"
        return Measure(method, self.mode, self.window, self.coefficients, self.padding, self.merge)

    def check_neighbors(self, available: int, where: str) -> None:
        if self.n_neighbors > available:
            raise InputError(
                f"k is {self.n_neighbors:,}, but {where} has only "
                f"{counted(available, 'labelled player')}. Lower -k (n_neighbors)."
            )

    def pair_seconds(self, play: LabelledPlay) -> float:
        """Roughly what one distance takes on a small machine."""
        return self.measure.steps_per_pair(play.sequences) / 1e10
