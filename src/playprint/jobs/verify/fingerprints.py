"""A fingerprint for each session, blind to what befell every account at once."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from playprint.arrays import Flags, Indices, Matrix, Singles
from playprint.features.extractor import Extractor
from playprint.jobs.learn.fingerprints import Fingerprinter
from playprint.jobs.verify.accounts import Accounts
from playprint.parallel import Workers
from playprint.play.tidying import Tidying

_FARTHEST = 5.0  # a feature's normal score, so that one wild value decides nothing
_TIMES = 64  # at which a patch is looked for
_FEWEST = 20  # accounts that played on both sides of one, for their mean change to be about normal
_SURE = 5.0  # standard errors, which chance reaches about once in thirty looks at a log
_NOTABLE = 0.25  # of a feature's usual change from one session to the next
_MOVED = 3.0  # standard errors, once a patch is known to be there
_PATCHED = (0.5, 0.7)  # quantiles of how far a patch moves accounts
_UNEVEN = 2.0  # it moves some of them this many times as far
# On three splits each of real chess and hotkeys, twice or half of either did about as well.
_EMPHASIS = 0.25  # the power of a direction's share of variance between accounts that weights it
_SHRINKAGE = 2.0  # mean variances within accounts, added all round before whitening
_BINS = 5  # of sessions' lengths


class Noise(NamedTuple):
    """Half the squared distance between an account's neighbouring sessions, by their length."""

    log_lengths: Matrix
    values: Matrix
    patches: tuple[tuple[float, float], ...] = ()
    """The time of each, and the squared distance by which it moves an account."""

    @classmethod
    def of(cls, accounts: Accounts, vectors: Singles, usual: Noise | None = None) -> Noise:
        """A change of hands parts one pair of neighbours, which a median does not notice.

        A log too small to measure has the `usual` noise, or more if it shows more.
        """
        later = neighbours(accounts)
        gaps, logs = _gaps(accounts, vectors, later)
        if usual is not None and len(later) < 10 * _FEWEST:
            ratio = np.median(gaps / usual.at(logs)) if len(later) >= _FEWEST else 1.0
            return cls(usual.log_lengths, usual.values * max(ratio, 1.0))
        bins = np.array_split(np.argsort(logs, kind="stable"), np.clip(len(logs) // 50, 1, _BINS))
        points = np.array([(np.median(logs[each]), np.median(gaps[each])) for each in bins])
        places, groups = np.unique(points[:, 0], return_inverse=True)
        values = np.bincount(groups, points[:, 1]) / np.bincount(groups)
        return cls(places, np.maximum(values, 1e-3))

    def at(self, log_lengths: Matrix) -> Matrix:
        return np.asarray(np.interp(log_lengths, self.log_lengths, self.values))

    def patched(self, accounts: Accounts, vectors: Singles, times: list[float]) -> Noise:
        """Allow for how much further apart the neighbours lie that a patch parts."""
        later, patches = neighbours(accounts), []
        gaps, logs = _gaps(accounts, vectors, later)
        spanning = _spanning(accounts, np.array(times))
        calm = ~spanning.any(0)
        # Where a patch parts every pair, as two logs may, the excess is all that the pairs show.
        excess = gaps - self.at(logs)
        usual = np.quantile(excess[calm], _PATCHED) if calm.sum() >= _FEWEST else 0.0
        for time, parted in zip(times, spanning, strict=True):
            moved = np.max(np.quantile(excess[parted], _PATCHED) - usual)
            patches.append((time, 2 * _UNEVEN * max(float(moved), 0.0)))
        return self._replace(patches=tuple(patches))

    def __call__(self, accounts: Accounts) -> Matrix:
        """(sessions, 2), as `splits.py` takes it."""
        moved = sum(
            (far * (accounts.when >= time) for time, far in self.patches), 0 * accounts.when
        )
        return np.column_stack([self.at(np.log(accounts.lengths)), moved])


@dataclass(frozen=True, eq=False)
class SessionMeter:
    extractor: Extractor
    fingerprinter: Fingerprinter
    tidying: Tidying
    ignored: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    """The features that say more of the telemetry than of the player."""
    focus: Singles | None = None
    """A map of the fingerprint's axes."""

    def rows(self, accounts: Accounts) -> Singles:
        """The features of sessions that are in order, without resent events and wild values."""
        return self.extractor.rows(self.tidying(accounts.events)[0])

    def scores(self, accounts: Accounts) -> Singles:
        """Normal scores of `rows`.

        What a session lacks is taken to be as in its account's others, and so is no change.
        """
        rows = self.rows(accounts)
        scores, seen = self.fingerprinter.scaling(rows).clip(-_FARTHEST, _FARTHEST), ~np.isnan(rows)
        heads = accounts.first[:-1]
        counts = np.add.reduceat(seen, heads, dtype=np.float32)
        means = np.add.reduceat(scores, heads) / np.maximum(counts, 1)
        return np.where(seen, scores, means[accounts.owners])

    def table(self, accounts: Accounts, pool: Workers) -> Singles:
        """`scores` for any number of accounts."""
        chunks = accounts.chunks()
        return np.vstack(list(pool.map(SessionMeter.scores, self, chunks, "Measuring sessions")))

    def vectors(self, scores: Singles) -> Singles:
        """Fingerprints of length 1."""
        axes = self.fingerprinter.axes
        axes = axes.copy() if self.focus is None else axes @ self.focus
        axes[self.ignored] = 0
        points = scores @ axes
        return np.asarray(points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-6))

    def without(self, features: Any) -> SessionMeter:
        return replace(self, ignored=np.union1d(self.ignored, features).astype(np.int64))

    def focused(self, *samples: tuple[Accounts, Singles]) -> SessionMeter:
        """Favour the directions in which these accounts differ more than their own sessions do."""
        means, steps = [], []
        for accounts, scores in samples:
            vectors, later = self.vectors(scores), neighbours(accounts)
            own = np.add.reduceat(vectors, accounts.first[:-1]) / accounts.counts[:, None]
            means.append((own - own.mean(0)) * np.sqrt(np.minimum(accounts.counts, 8) / 8)[:, None])
            steps.append(vectors[later] - vectors[later - 1])
        between, within = (each.T @ each / len(each) for each in map(np.vstack, (means, steps)))
        within = within / 2 + (_SHRINKAGE * within.diagonal().mean() / 2 + 1e-6) * np.eye(
            len(within)
        )
        ratios, axes = linalg.eigh(between, within)
        lasting = ratios.clip(0) / (1 + ratios.clip(0)) + 1 / sum(map(len, means))
        return replace(self, focus=(axes * lasting**_EMPHASIS).astype(np.float32))


def neighbours(accounts: Accounts) -> Indices:
    """The sessions that follow another of their account."""
    return np.flatnonzero(np.diff(accounts.owners) == 0) + 1


def _gaps(accounts: Accounts, vectors: Singles, later: Indices) -> tuple[Matrix, Matrix]:
    """Half the squared distance between neighbours, and the log of their typical length."""
    logs = np.log(accounts.lengths[later] * accounts.lengths[later - 1]) / 2
    return np.square(vectors[later] - vectors[later - 1]).sum(1) / 2, logs


def _spanning(accounts: Accounts, times: Matrix) -> Flags:
    """(times, neighbours): whether a pair lies on either side of a time."""
    later = neighbours(accounts)
    before, after = accounts.when[later - 1], accounts.when[later]
    return np.asarray((before < times[:, None]) & (after >= times[:, None]))


def find_patches(accounts: Accounts, scores: Singles) -> tuple[list[float], Indices]:
    """The times from which most accounts play differently, and the features that moved.

    A patch, a new export or a renamed action moves everybody the same way at the same time.
    """
    later = neighbours(accounts)
    changes = scores[later] - scores[later - 1]
    times = np.unique(
        np.quantile(accounts.when[later], np.linspace(0, 1, _TIMES), method="nearest")
    )
    spanning = _spanning(accounts, times)
    found, moved = [], np.zeros(scores.shape[1], bool)
    while (counts := spanning.sum(1, keepdims=True)).max() >= _FEWEST:
        weights = (spanning / np.maximum(counts, 1)).astype(np.float32)
        means = weights @ changes
        spreads = np.sqrt(np.maximum(weights @ np.square(changes) - means**2, 0) + 0.02)
        errors = abs(means) / spreads * np.sqrt(counts) * (counts >= _FEWEST)
        sure = np.where(abs(means) > _NOTABLE * spreads, errors, 0).max(1)
        # Few accounts give a heavier tail than the normal.
        if (sure := sure / (1 + 12 / np.maximum(counts[:, 0], 1))).max() < _SURE:
            break
        found.append(float(times[best := sure.argmax()]))
        moved |= errors[best] > _MOVED
        spanning &= ~spanning[best]
    return found, np.flatnonzero(moved)
