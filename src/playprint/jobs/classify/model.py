"""A fitted method with its training players, applied to new players a batch at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from playprint.arrays import Floats, Indices
from playprint.distances.nearest import Index
from playprint.errors import warn
from playprint.jobs.classify.methods import Settings
from playprint.jobs.classify.methods.base import Method, Nearest
from playprint.jobs.classify.methods.reasons import Reasoner
from playprint.parallel import Workers
from playprint.play.labelled import LabelledPlay
from playprint.play.table import Chunks
from playprint.store.schema import AnySubclass, expect

Value = TypeVar("Value")

_BATCH_SESSIONS = 512
_BATCH_DISTANCES = 8_000_000


@dataclass(frozen=True, eq=False)
class Trained:
    settings: Settings
    training: LabelledPlay
    method: Annotated[Method, AnySubclass]

    @cached_property
    def index(self) -> Index:
        return Index.of(
            self.settings.measure, self.training.sequences, self.training.session_owners
        )

    def admit(self, players: LabelledPlay, ignored: Sequence[str], source: str) -> LabelledPlay:
        """New players in the model's terms. Each one's unit is its place in training, or -1."""
        training = self.training
        players = self.method.terms(training.sequences.alphabet, ignored).admit(players, source)
        ids = training.players if players.named and training.named else ()
        places = {player: place for place, player in enumerate(ids)}
        units = np.array([places.get(player, -1) for player in players.players])
        if known := int((units >= 0).sum()):
            seen = "" if self.method.votes else ", but the model has learnt from their labels"
            warn(
                f"The training log also had {known:,} of these player ids. No player is its own "
                f"neighbour{seen}. Use evaluate to measure accuracy."
            )
        return replace(players, units=units)

    def nearest(
        self, batch: LabelledPlay, keys: Indices, count: int, **options: Any
    ) -> tuple[Indices, Floats]:
        """`Index.nearest` among the training players whose key is not the player's unit."""
        barred = batch.units[batch.session_owners]
        count, keys = min(count, len(self.training)), keys[self.training.session_owners]
        found = self.index.nearest(batch.sequences, count, barred, keys, **options)
        if options.get("shortlist") is not None and len(
            short := np.flatnonzero(found[0][:, -1] < 0)
        ):
            # These shortlists hold many sessions of too few players.
            found[0][short], found[1][short] = self.index.nearest(
                batch.sequences[short], count, barred[short], keys
            )
        return found

    def remoteness(self, batch: LabelledPlay, keys: Indices) -> NDArray[Any]:
        """How far a player's sessions are from the nearest training session, on average.

        A DTW distance grows with length, so it is taken for each column of the two series.
        """
        _, distances = self.nearest(batch, keys, 1, per_column=self.settings.measure.warps)
        return batch.mean(distances[:, 0])

    def batches(
        self,
        function: Callable[[Any, LabelledPlay], Value],
        shared: Any,
        players: LabelledPlay,
        pool: Workers,
        stage: str | None = "Predicting",
    ) -> Iterator[Value]:
        """Run `function(shared, batch)` over the players, who use the training alphabet."""
        most = min(
            _BATCH_SESSIONS,
            max(16, _BATCH_DISTANCES // len(self.training.sequences)),
            max(16, len(players.sequences) // (4 * pool.n_jobs)),
        )
        return pool.map(function, shared, Chunks(players, most_sessions=most), stage, native=True)

    def probabilities(self, players: LabelledPlay, keys: Indices, pool: Workers) -> NDArray[Any]:
        """(players, classes). No player gets a vote from one whose key is its unit."""
        if self.method.votes:
            _ = self.index  # once here, not once on each worker
        return np.vstack(list(self.batches(_probabilities, (self, keys), players, pool)))

    def reasons(self) -> Reasoner:
        return self.method.reasons(self.training)

    def validate(self) -> None:
        play = self.training
        expect(type(self.method) is self.settings.learner, "its method is not that of its settings")
        expect(
            len(np.unique(play.labels)) == len(play.classes) > 1,
            "its labels do not match its classes",
        )
        expect(
            all(type(each) in (str, int, float, bool) for each in play.classes),
            "a class is no name",
        )
        for names in (play.players, play.classes, play.sequences.alphabet):
            expect(len(set(names)) == len(names), "it repeats a name")
        "".join([*play.names, *play.sequences.alphabet]).encode()  # none holds half of a character
        self.settings.check_neighbors(len(play), "it")


def _probabilities(shared: tuple[Trained, Indices], batch: LabelledPlay) -> NDArray[Any]:
    model, keys = shared
    return model.method.probabilities(batch, partial(model.nearest, batch, keys))


def searched_once(search: Callable[[], tuple[Indices, Floats]]) -> Nearest:
    """The first neighbours of one search, which runs only if they are asked for."""
    once = cache(search)
    return lambda count: (once()[0][:, :count], once()[1][:, :count])
