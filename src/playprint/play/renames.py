"""Finding the actions that a patch has renamed, by their rates and their neighbours."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from playprint.play.channels import session_steps
from playprint.play.crowd import Step
from playprint.play.inputs import recoded
from playprint.play.table import Play
from playprint.play.text import caseless

_LOOKED_AT = 400_000  # events
_MOST = 50  # new actions, the commonest
_ROLLED_OUT = 0.1  # of its users, at least, must have the new name
_RATE = np.log(3)  # between a cut or a patch and the population, a rate moves by less than this
_NEIGHBOURS = 0.5  # and what comes before and after it, in total variation


def to_old_names(usual: Play, events: Play) -> list[Step]:
    """The step, if any, that gives renamed actions the population's names, from a log's sample.

    A new action stands for a known one if its users have stopped using that.
    """
    known, alphabet = usual.sequences.alphabet, events.sequences.alphabet
    places = {caseless(action): code for code, action in enumerate(known)}
    codes = np.array([places.get(caseless(action), len(known)) for action in alphabet])
    if codes.max() < len(known):
        return []
    few = events.take(np.flatnonzero(events.cuts[:-1] < _LOOKED_AT))
    own, theirs = codes[few.sequences.codes], usual.sequences.codes
    uses = np.bincount(few.sequences.codes, minlength=len(codes)) * (codes == len(known))
    new = np.argsort(-uses, kind="stable")[: min(_MOST, np.count_nonzero(uses))]
    shares = np.bincount(theirs, minlength=len(known)) / len(theirs)
    costs = np.full((len(new), len(known)), np.inf)
    for row, code in enumerate(new):
        used = few.sequences.codes == code
        among = (few.count(used) > 0)[few.owners]
        counts = np.bincount(own[among], minlength=len(known))[: len(known)]
        expected = shares * among.sum()
        gone = (expected >= 3) & (counts <= expected / 20)
        around = _neighbours(few, own, used, len(known))
        for old in np.flatnonzero(gone & (shares > used.sum() / len(used) / 10)):
            was = theirs == old
            had, users = usual.count(was) > 0, np.count_nonzero(few.count(used))
            if users < max(min(3, len(few)), _ROLLED_OUT * had.mean() * len(few)):
                continue  # a rare action's few users lack many a common one
            rate = was.sum() / usual.lengths[had].sum()
            before = _neighbours(usual, np.where(gone[theirs], len(known), theirs), was, len(known))
            moved = abs(np.log(used.sum() / among.sum() / rate)) / _RATE
            apart = abs(around - before).sum() / 2 / (_NEIGHBOURS + used.sum() ** -0.5)
            costs[row, old] = moved + apart if max(moved, apart) < 1 else np.inf
    pairs = zip(*linear_sum_assignment(np.minimum(costs, 3)), strict=True)
    old_names = {alphabet[new[row]]: known[old] for row, old in pairs if costs[row, old] < 3}
    return [partial(_renamed, old_names)] if old_names else []


def _renamed(old_names: dict[str, str], events: Play) -> tuple[Play, Counter[str]]:
    renamed = tuple(old_names.get(action, action) for action in events.sequences.alphabet)
    sequences = recoded(replace(events.sequences, alphabet=renamed), tuple(dict.fromkeys(renamed)))
    changes = {f"{old} is now called {name}": len(events) for name, old in old_names.items()}
    return replace(events, sequences=sequences), Counter(changes)


def _neighbours(
    events: Play, codes: NDArray[np.integer], marked: NDArray[np.bool_], n_known: int
) -> NDArray[np.float64]:
    """The shares of the actions just before and just after the `marked` events, ends included."""
    opens = session_steps(events.sequences) == 0
    sides = (
        np.where(opens, n_known + 1, np.roll(codes, 1)),
        np.where(np.roll(opens, -1), n_known + 1, np.roll(codes, -1)),
    )
    counts = np.concatenate([np.bincount(side[marked], minlength=n_known + 2) for side in sides])
    return np.asarray(counts / counts.sum())
