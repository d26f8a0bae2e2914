"""What changed between an account's two hands, in words."""

from __future__ import annotations

import numpy as np

from playprint.arrays import Singles
from playprint.errors import counted
from playprint.features.wording import in_real_units
from playprint.jobs.verify.accounts import Accounts
from playprint.jobs.verify.fingerprints import SessionMeter
from playprint.jobs.verify.splits import Sides
from playprint.judging.tells import Tell
from playprint.judging.traits import strongest

_PLAINNESS = 1.5  # the weight of a feature that is easy to picture, as in `identify`
_ALIKE = 0.995  # a correlation over one account's sessions
_CLEAR = 2.5  # standard errors, for any change but the strongest


def tells(meter: SessionMeter, accounts: Accounts, other: Sides) -> list[tuple[Tell, ...]]:
    """For each account, the lasting habits in which its other hand differs most from its owner."""
    features, lasting = meter.extractor.features, meter.fingerprinter.stabilities
    weights = np.sqrt(lasting) * [_PLAINNESS if feature.plain else 1 for feature in features]
    weights[meter.ignored] = 0
    rows, topics = meter.rows(accounts), [each.topic for each in features]
    scores = np.where(np.isnan(rows), np.nan, meter.fingerprinter.scaling(rows).clip(-3, 3))
    real, filled, found = in_real_units(rows, features), np.nan_to_num(scores), []
    for a in range(len(accounts)):
        own = slice(accounts.first[a], accounts.first[a + 1])
        errors = _errors(scores[own], other[own], 1 - lasting)
        said: list[Tell] = []
        told: list[int] = []
        for column in strongest(errors * weights, topics):
            sides = (real[own, column][side] for side in (~other[own], other[own]))
            owner, hand = (values[~np.isnan(values)] for values in sides)
            feature, value, usual = features[column], float(hand.mean()), float(owner.mean())
            now, before = feature.figures(value, usual)
            # Two habits that go together, such as a run and its reverse, are one change.
            again = any(
                abs(np.corrcoef(filled[own][:, [column, c]].T)[0, 1]) > _ALIKE for c in told
            )
            if now != before and not again and (not said or errors[column] > _CLEAR):
                text = (
                    f"{feature.stated(now)}, against {before} for the owner "
                    f"({counted(len(hand), 'session')} against {len(owner):,})"
                )
                told.append(column)
                span = float(owner.min()), float(owner.max())
                said.append(Tell(text, value, span, feature, column, value > usual, owner, hand))
        found.append(tuple(said))
    return found


def _errors(scores: Singles, other: Sides, usual_variances: Singles) -> Singles:
    """How many standard errors apart the sides' means are, or 0 where a side has no value."""
    means, counts, squares = [], [], 0.0
    for side in (scores[other], scores[~other]):
        counts.append((~np.isnan(side)).sum(0))
        means.append(np.nansum(side, 0) / np.maximum(counts[-1], 1))
        squares += np.nansum(np.square(side - means[-1]), 0)
    total = counts[0] + counts[1]
    variances = (squares + 4 * usual_variances + 0.1) / (total + 2)
    weights = counts[0] * counts[1] / np.maximum(total, 1)
    return np.asarray(abs(means[0] - means[1]) * np.sqrt(weights / variances))
