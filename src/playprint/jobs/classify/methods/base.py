"""What every method offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from numpy.typing import NDArray

from playprint.arrays import Flags, Floats, Indices
from playprint.jobs.classify.methods.reasons import PatternWeights, Reasoner
from playprint.parallel import Workers
from playprint.play.labelled import LabelledPlay
from playprint.play.terms import Terms

if TYPE_CHECKING:
    from playprint.jobs.classify.methods import Settings

Nearest = Callable[[int], tuple[Indices, Floats]]
"""For each session of a batch, a session of each of its n nearest players, and the distances."""


class HeldOut(NamedTuple):
    """Some training players' probabilities, from fits that never saw their units."""

    players: Indices
    chances: Floats


class Verdicts(NamedTuple):
    """What a method makes of a batch of players."""

    chances: NDArray[Any]
    trusting: NDArray[Any]
    """The probabilities before any allowance for strange play, as `HeldOut` has them."""
    novel: Flags | None = None
    """If the method has its own measure."""
    shortlist: Indices | None = None
    """Each session's likely neighbours, to save a search."""


class Method(ABC):
    """A fitted method."""

    confidence_means: ClassVar[str]
    calibrated: ClassVar[bool] = False
    votes: ClassVar[bool] = False
    """Whether it learns nothing, and only polls the training players that it may see."""
    held_out: HeldOut | None = None
    """Set if fitting gave them along the way."""

    @classmethod
    @abstractmethod
    def fit(cls, play: LabelledPlay, settings: Settings, pool: Workers) -> Self: ...

    @staticmethod
    @abstractmethod
    def rough_seconds(play: LabelledPlay, settings: Settings, n_folds: int) -> float:
        """The cost of cross-validation on a small machine. It depends on the log alone."""

    @abstractmethod
    def probabilities(self, batch: LabelledPlay, nearest: Nearest) -> NDArray[Any]:
        """(players, classes)"""

    def verdicts(self, batch: LabelledPlay, nearest: Nearest) -> Verdicts:
        """The probabilities, with what an explanation needs besides."""
        return Verdicts(chances := self.probabilities(batch, nearest), chances)

    def priors(self, training: LabelledPlay) -> Floats:
        """The mix of classes that its probabilities assume."""
        return training.shares

    def given(self, training: LabelledPlay, settings: Settings) -> Self:
        """A stored method, with the fields that follow from these and so are `Unstored`."""
        return self

    def terms(self, alphabet: tuple[str, ...], ignored: Sequence[str]) -> Terms:
        """What new players must be put into. By default only their actions matter."""
        return Terms(alphabet, ignored, (), None)

    def reasons(self, training: LabelledPlay) -> Reasoner:
        """By default, the player's patterns that are most typical of the class."""
        return partial(PatternWeights.contrast(training).strongest, training.names)
