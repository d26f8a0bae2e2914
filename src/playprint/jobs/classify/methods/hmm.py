"""The `hmm` baseline: one categorical hidden Markov model for each class."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from scipy import special

from playprint.arrays import Floats
from playprint.jit import kernel
from playprint.jobs.classify.methods.base import Method, Nearest
from playprint.parallel import Workers, stop_point
from playprint.play.labelled import LabelledPlay
from playprint.play.log import Sequences
from playprint.store.schema import Array, expect

if TYPE_CHECKING:
    from playprint.jobs.classify.methods import Settings

ITERATIONS = 20
_TOLERANCE = 0.01  # of the log likelihood
_PRIOR = 0.1  # a count added to every start, transition and emission
_UNSEEN = 1e-5  # the share of emissions kept for each action that training never met


@dataclass(frozen=True, eq=False)
class HiddenMarkov(Method):
    """The highest likelihood wins."""

    starts: Annotated[Floats, Array("n_classes", "states")]
    moves: Annotated[Floats, Array("n_classes", "states", "states")]
    emissions: Annotated[Floats, Array("n_classes", "states", "n_actions")]

    confidence_means = "the class's share of the likelihood, which tends to overstate"

    @classmethod
    def fit(cls, play: LabelledPlay, settings: Settings, pool: Workers) -> HiddenMarkov:
        labels = play.session_labels
        classes = [play.sequences[labels == label] for label in range(len(play.classes))]
        fits = pool.map(_fit_class, settings, classes, "Fitting")
        return cls(*map(np.array, zip(*fits, strict=True)))

    @staticmethod
    def rough_seconds(play: LabelledPlay, settings: Settings, n_folds: int) -> float:
        events, n_classes = len(play.sequences.codes), len(play.classes)
        an_event = 2e-9 * (settings.n_states**2 + 10)
        fitting = n_folds * ITERATIONS * (2 * an_event * events + 5e-5 * n_classes)
        return fitting + an_event * events * n_classes

    def log_likelihoods(self, sequences: Sequences) -> Floats:
        """(sequences, classes), by the forward algorithm."""
        unseen = np.full((*self.starts.shape, 1), _UNSEEN)
        emissions = np.concatenate([self.emissions, unseen], axis=2).transpose(0, 2, 1).copy()
        codes = np.minimum(sequences.codes, self.emissions.shape[2])
        scores: Floats = _forward(codes, sequences.offsets, self.starts, self.moves, emissions)
        return scores

    def probabilities(self, batch: LabelledPlay, nearest: Nearest) -> Floats:
        totals = np.add.reduceat(self.log_likelihoods(batch.sequences), batch.first[:-1])
        chances: Floats = special.softmax(totals, axis=1)
        return chances

    def priors(self, training: LabelledPlay) -> Floats:
        return np.full(len(self.starts), 1 / len(self.starts))

    def validate(self) -> None:
        sound = (
            table.min() > 1e-100 and np.allclose(table.sum(axis=-1), 1)
            for table in vars(self).values()
        )
        expect(all(sound), "the tables of hmm are not probabilities")


def _fit_class(settings: Settings, sequences: Sequences) -> tuple[Floats, Floats, Floats]:
    """Baum-Welch from one seeded start, with hmmlearn's updates and stopping rule."""
    n_states, rng = settings.n_states, np.random.default_rng(settings.random_state)
    moves = (np.eye(n_states) + rng.dirichlet(np.ones(n_states), n_states)) / 2
    counts = np.bincount(sequences.codes, minlength=len(sequences.alphabet)) + _PRIOR
    emissions = _shares(counts * rng.exponential(size=(n_states, len(counts))))
    starts, previous = np.full(n_states, 1 / n_states), -np.inf
    for _ in range(ITERATIONS):
        stop_point()
        likelihood, *uses = _expected_uses(
            sequences.codes, sequences.offsets, starts, moves, emissions
        )
        starts, moves, emissions = (_shares(table + _PRIOR) for table in uses)
        if likelihood - previous < _TOLERANCE:
            break
        previous = likelihood
    return starts, moves, emissions


def _shares(table: Floats) -> Floats:
    shares: Floats = table / table.sum(axis=-1, keepdims=True)
    return shares


@kernel
def _expected_uses(codes: Any, offsets: Any, starts: Any, moves: Any, emissions: Any) -> Any:
    """The log likelihood, and how often each start, move and emission is used, in expectation."""
    n_states, likelihood = len(starts), 0.0
    started, moved, emitted = np.zeros(n_states), np.zeros(moves.shape), np.zeros(emissions.shape)
    forward, totals = np.zeros((len(codes), n_states)), np.zeros(len(codes))
    backward, later = np.empty(n_states), np.empty(n_states)
    for s in range(len(offsets) - 1):
        first, end = offsets[s], offsets[s + 1]
        for e in range(first, end):
            for state in range(n_states):
                arriving = starts[state] if e == first else 0.0
                for before in range(0 if e == first else n_states):
                    arriving += forward[e - 1, before] * moves[before, state]
                forward[e, state] = arriving * emissions[state, codes[e]]
                totals[e] += forward[e, state]
            for state in range(n_states):
                forward[e, state] /= totals[e]
            likelihood += np.log(totals[e])
        for e in range(end - 1, first - 1, -1):
            for state in range(n_states):
                backward[state] = 1.0 if e == end - 1 else 0.0
                for after in range(0 if e == end - 1 else n_states):
                    backward[state] += moves[state, after] * later[after]
                    moved[state, after] += forward[e, state] * moves[state, after] * later[after]
                emitted[state, codes[e]] += forward[e, state] * backward[state]
            for state in range(n_states):
                later[state] = emissions[state, codes[e]] * backward[state] / totals[e]
        for state in range(n_states):
            started[state] += forward[first, state] * backward[state]
    return likelihood, started, moved, emitted


@kernel
def _forward(codes: Any, offsets: Any, starts: Any, moves: Any, emissions: Any) -> Any:
    n_classes, n_states = starts.shape
    scores = np.zeros((len(offsets) - 1, n_classes))
    ahead, seen = np.empty(n_states), np.empty(n_states)
    for s in range(len(scores)):
        for label in range(n_classes):
            for state in range(n_states):
                ahead[state] = starts[label, state]
            for code in codes[offsets[s] : offsets[s + 1]]:
                total = 0.0
                for state in range(n_states):
                    seen[state] = ahead[state] * emissions[label, code, state]
                    total += seen[state]
                scores[s, label] += np.log(total)
                for state in range(n_states):
                    arriving = 0.0
                    for before in range(n_states):
                        arriving += seen[before] * moves[label, before, state]
                    ahead[state] = arriving / total
    return scores
