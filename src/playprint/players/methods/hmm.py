"""The `hmm` baseline: one categorical hidden Markov model for each class."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from playprint.jit import kernel
from playprint.logs.log import Sequences
from playprint.modelfile import StoredModel, Tensors
from playprint.parallel import Workers, stop_point
from playprint.players.cohort import Cohort
from playprint.players.methods.base import Method

if TYPE_CHECKING:
    from playprint.players.methods import Settings

ITERATIONS = 20
_PRIOR = 0.1  # a count added to every start, transition and emission
_UNSEEN = 1e-5  # the share of emissions kept for each action that training never met

Table = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class HiddenMarkov(Method):
    """The highest likelihood wins."""

    starts: Table  # (classes, states)
    moves: Table  # (classes, states, states)
    emissions: Table  # (classes, states, actions)

    confidence_means = "the class's share of the likelihood, which tends to overstate"

    @classmethod
    def fit(cls, cohort: Cohort, settings: Settings, pool: Workers) -> HiddenMarkov:
        labels = cohort.labels[cohort.owners]
        classes = [cohort.sequences[labels == label] for label in range(len(cohort.classes))]
        fits = pool.map(_fit_class, settings, classes, "Fitting")
        return cls(*map(np.array, zip(*fits, strict=True)))

    @staticmethod
    def rough_seconds(cohort: Cohort, settings: Settings, n_folds: int) -> float:
        n, events = len(cohort.sequences), len(cohort.sequences.codes)
        return n_folds * ITERATIONS * (1e-4 * n + 2e-7 * events + 1e-3 * len(cohort.classes))

    def log_likelihoods(self, sequences: Sequences) -> Table:
        """(sequences, classes), by the forward algorithm."""
        unseen = np.full((*self.starts.shape, 1), _UNSEEN)
        emissions = np.concatenate([self.emissions, unseen], axis=2).transpose(0, 2, 1).copy()
        codes = np.minimum(sequences.codes, self.emissions.shape[2])
        scores: Table = _forward(codes, sequences.offsets, self.starts, self.moves, emissions)
        return scores

    def probabilities(self, batch: Cohort, distances: Table) -> Table:
        totals = np.add.reduceat(self.log_likelihoods(batch.sequences), batch.first[:-1])
        chances: Table = special.softmax(totals, axis=1)
        return chances

    def tensors(self) -> Tensors:
        return {"hmm.starts": self.starts, "hmm.moves": self.moves, "hmm.emissions": self.emissions}

    @classmethod
    def restore(cls, stored: StoredModel, cohort: Cohort, settings: Settings) -> HiddenMarkov:
        starts = stored.tensor("hmm.starts", np.float64, len(cohort.classes), None)
        tables = (
            starts,
            stored.tensor("hmm.moves", np.float64, *starts.shape, starts.shape[1]),
            stored.tensor(
                "hmm.emissions", np.float64, *starts.shape, len(cohort.sequences.alphabet)
            ),
        )
        if not all(table.min() > 1e-100 and np.allclose(table.sum(axis=-1), 1) for table in tables):
            raise ValueError("the tables of hmm are not probabilities")
        return cls(*tables)


def _fit_class(settings: Settings, sequences: Sequences) -> tuple[Table, Table, Table]:
    from hmmlearn.base import ConvergenceMonitor
    from hmmlearn.hmm import CategoricalHMM

    class Quiet(ConvergenceMonitor):  # type: ignore[misc]
        """With a prior the likelihood may dip, which the stock monitor logs as a fault."""

        def report(self, log_prob: float) -> None:
            stop_point()
            self.history.append(log_prob)
            self.iter += 1

    n_states, seed = settings.n_states, settings.random_state
    rng, n_actions = np.random.default_rng(seed), len(sequences.alphabet)
    model = CategoricalHMM(
        n_states,
        n_features=n_actions,
        startprob_prior=1 + _PRIOR,
        transmat_prior=1 + _PRIOR,
        emissionprob_prior=1 + _PRIOR,
        n_iter=ITERATIONS,
        init_params="",
        implementation="scaling",
    )
    model.monitor_ = Quiet(model.tol, ITERATIONS, verbose=False)
    model._check_and_set_n_features = lambda events: None  # given above
    model._init = lambda events, lengths: None  # it would log that a small class is small
    model.startprob_ = np.full(n_states, 1 / n_states)
    model.transmat_ = (np.eye(n_states) + rng.dirichlet(np.ones(n_states), n_states)) / 2
    counts = np.bincount(sequences.codes, minlength=n_actions) + _PRIOR
    emissions = counts * rng.exponential(size=(n_states, n_actions))
    model.emissionprob_ = emissions / emissions.sum(axis=1, keepdims=True)
    model.fit(sequences.codes[:, None], sequences.lengths)
    return model.startprob_, model.transmat_, model.emissionprob_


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
                    reach = 0.0
                    for before in range(n_states):
                        reach += seen[before] * moves[label, before, state]
                    ahead[state] = reach / total
    return scores
