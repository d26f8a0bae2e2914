"""What every method offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Self

from numpy.typing import NDArray

from playprint.modelfile import StoredModel, Tensors
from playprint.parallel import Workers
from playprint.players.cohort import Cohort
from playprint.players.methods.pattern_weights import PatternWeights

if TYPE_CHECKING:
    from playprint.players.methods import Settings


class Method(ABC):
    """A fitted method."""

    confidence_means: ClassVar[str]
    votes: ClassVar[bool] = False
    """Whether it learns nothing, and only polls the training players that it may see."""

    @classmethod
    @abstractmethod
    def fit(cls, cohort: Cohort, settings: Settings, pool: Workers) -> Self: ...

    @classmethod
    @abstractmethod
    def restore(cls, stored: StoredModel, cohort: Cohort, settings: Settings) -> Self: ...

    @staticmethod
    @abstractmethod
    def rough_seconds(cohort: Cohort, settings: Settings, n_folds: int) -> float:
        """The cost of cross-validation on a small machine. It depends on the log alone."""

    @abstractmethod
    def probabilities(self, batch: Cohort, distances: NDArray[Any]) -> NDArray[Any]:
        """(players, classes), given the distances from the batch's sessions."""

    @property
    def n_compared(self) -> int:
        """To how many of the first training sessions it needs distances."""
        return 0

    def tensors(self) -> Tensors:
        """What a model file must hold besides the training players."""
        return {}

    def adapt(self, players: Cohort) -> Cohort:
        """New players in the terms that it learnt in."""
        return players

    def pattern_weights(self, training: Cohort) -> PatternWeights:
        """The patterns that speak for each class."""
        return PatternWeights.contrast(training)
