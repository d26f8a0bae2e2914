"""The patterns that speak for a class, with a player's rate beside each class's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from playprint.arrays import Indices, Singles
from playprint.features.patterns import PatternCounter
from playprint.features.vocabulary import Vocabulary
from playprint.jit import kernel
from playprint.judging.tells import Feature
from playprint.play.labelled import LabelledPlay
from playprint.store.schema import Array

Reasoner = Callable[[LabelledPlay, Indices], list[list[str]]]
"""For each player of a batch, what in their play speaks for the given class."""

SHOWN = 5
FEWEST_EVENTS = 3  # behind a reason; anyone does a thing once or twice

_CANDIDATES = 24
_LEAST_LIFT = 1.1  # of a class's rate over the average class's
_LEAST_SUPPORT = 0.05  # of a player's rate; a pattern that the class hardly has is no reason
_RAREST = 0.05  # of a class's rate: the least that other classes are taken to have
_NAMED_CLASSES = 4
_SAMPLE = 4000, 500_000  # sessions and events

_rate = lru_cache(4096)(Feature("", "").figure)


def vocabulary_size(n_classes: int) -> int:
    """The most patterns to keep, so that their weights stay within about 100 MB."""
    return int(np.clip(25_000_000 // n_classes, 10_000, 500_000))


def usual_figures(
    figures: NDArray[Any], label: int, names: list[str], shown: Callable[[float], str]
) -> str:
    """`3 for bot and 0.5 for human`, with many other classes taken as one."""
    values = figures.tolist()
    own, others = values.pop(label), names[:label] + names[label + 1 :]
    if len(names) > _NAMED_CLASSES:
        values, others = [sum(values) / len(values)], ["the other classes"]
    pairs = zip([own, *values], [names[label], *others], strict=True)
    *firsts, last = (f"{shown(value)} for {name}" for value, name in pairs)
    return f"{', '.join(firsts)} and {last}"


def class_rates(vocabulary: Vocabulary, play: LabelledPlay) -> NDArray[np.float16]:
    """(patterns, classes): `Vocabulary.rates` in hundredths, for a class's average session."""
    sessions = play.balanced(*_SAMPLE)
    rates = vocabulary.rates(play.sequences[sessions])
    return _class_means(100 * rates, play.session_labels[sessions]).astype(np.float16)


def contrasted(play: LabelledPlay, sessions: Indices) -> tuple[Vocabulary, Singles]:
    """How much commoner each short pattern is in each class than in the average class."""
    sample, most = play.sequences[sessions], vocabulary_size(len(play.classes))
    vocabulary, _ = Vocabulary.learn(PatternCounter(n_views=3), sample, most)
    means = _class_means(vocabulary.vectors(sample), play.session_labels[sessions])
    return vocabulary, means - means.mean(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class PatternWeights:
    """Class scores that are linear in the vectors of a vocabulary."""

    vocabulary: Vocabulary
    weights: Annotated[Singles, Array("n_patterns", "n_classes")]
    rates: Annotated[NDArray[np.float16], Array("n_patterns", "n_classes")]
    """From `class_rates`."""

    @classmethod
    def contrast(cls, play: LabelledPlay) -> PatternWeights:
        vocabulary, weights = contrasted(play, play.balanced(*_SAMPLE))
        return cls(vocabulary, weights, class_rates(vocabulary, play))

    def strongest(self, names: list[str], batch: LabelledPlay, labels: Indices) -> list[list[str]]:
        """For each player, the patterns that add most to the given class, the clearest first."""
        counter, sequences = self.vocabulary.counter, batch.sequences
        counts = counter.count(sequences)
        rows, entries = self.vocabulary.weigh(counts)
        cuts, rates = rows.indptr[batch.first], self.rates
        uses = _totals(counts.counts[entries], rows.indices, cuts, rows.shape[1])
        values = rows.data * (uses >= FEWEST_EVENTS)
        best = heaviest(values, rows.indices, cuts, self.weights, labels)
        owners, places = np.nonzero(best >= 0)[0], best[best >= 0]
        columns, opens = rows.indices[places], counts.opening(entries[places])
        sessions, events = np.diff(batch.first), batch.lengths
        uses, chances = uses[places], np.where(opens, sessions[owners], events[owners])
        evidence = _evidence(uses, chances, rates[columns].astype(np.float32), labels[owners])
        told = np.lexsort((-evidence, owners))
        told = told[evidence[told] > 0]

        texts: dict[tuple[int, int], tuple[str, str, str]] = {}
        found: list[dict[str, str]] = [{} for _ in labels]  # one line for each run of actions
        candidates = (owners, columns, labels[owners], entries[places], opens, uses, chances)
        for player, column, label, entry, opening, count, among in zip(
            *(values[told].tolist() for values in candidates), strict=True
        ):
            if len(found[player]) == SHOWN:
                continue
            if (column, label) not in texts:
                shown = _percent if opening else _rate
                usual = usual_figures(rates[column], label, names, shown)
                texts[column, label] = *counter.describe(sequences, counts, entry), usual
            actions, when, usual = texts[column, label]
            if actions in found[player]:
                continue
            if opening:
                text = f"Began {count:,} of {among:,} sessions with {actions}"
            else:
                text = f"Did {actions}{when} {count:,} times in {among:,} actions"
                text += f", or {_rate(100 * count / among)} in 100"
            found[player][actions] = f"{text}; the average is {usual}."
        return [list(lines.values()) for lines in found]


def _evidence(uses: Indices, chances: Indices, rates: NDArray[Any], labels: Indices) -> Any:
    """The Poisson log likelihood of each count at its class's rate, over that at the others'.

    A weight may only be making up for others. The rates then do not bear it out, and it gets 0.
    """
    own, usual = 100 * uses / chances, rates[np.arange(len(rates)), labels]
    borne = np.minimum(usual / _LEAST_LIFT, own) > rates.mean(axis=1)
    borne &= usual > _LEAST_SUPPORT * own
    others = np.maximum((rates.sum(axis=1) - usual) / (rates.shape[1] - 1), _RAREST * usual)
    ratios = np.divide(usual, others, out=np.ones_like(usual), where=borne & (others > 0))
    return borne * (uses * np.log(ratios) - (usual - others) * chances / 100)


def _percent(rate: float) -> str:
    return _rate(rate) + "%"


def _class_means(rows: Any, labels: Indices) -> Singles:
    """(columns, classes), of sparse rows."""
    shares = (1 / np.bincount(labels))[labels].astype(np.float32)
    members = sparse.csr_array((shares, (labels, np.arange(len(labels)))))
    means: Singles = (members @ rows).T.toarray(order="C")
    return means


@kernel
def _totals(counts: Any, columns: Any, cuts: Any, n_columns: int) -> Any:
    """How often each entry's pattern comes in all of its player's sessions."""
    totals, sums = np.empty(len(counts), np.int64), np.zeros(n_columns, np.int64)
    for player in range(len(cuts) - 1):
        own = range(cuts[player], cuts[player + 1])
        for entry in own:
            sums[columns[entry]] += counts[entry]
        for entry in own:
            totals[entry] = sums[columns[entry]]
        for entry in own:
            sums[columns[entry]] = 0
    return totals


@kernel
def heaviest(values: Any, columns: Any, cuts: Any, weights: Any, labels: Any) -> Any:
    """Each player's entries of largest positive value * weight, in order, padded with -1."""
    best = np.full((len(labels), _CANDIDATES), -1)
    for player in range(len(labels)):
        gains = np.zeros(_CANDIDATES)
        for entry in range(cuts[player], cuts[player + 1]):
            gain = values[entry] * weights[columns[entry], labels[player]]
            place = _CANDIDATES
            while place > 0 and gain > gains[place - 1]:
                place -= 1
                if place + 1 < _CANDIDATES:
                    gains[place + 1], best[player, place + 1] = gains[place], best[player, place]
            if place < _CANDIDATES:
                gains[place], best[player, place] = gain, entry
    return best
