"""A model and one log or two -> the accounts that changed hands, or are shared."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.special import log_ndtr, ndtri, ndtri_exp

from playprint.arrays import Indices, Matrix
from playprint.errors import InputError, check_false_alarms, counted, listing, warn
from playprint.jobs.learn.job import FittedPopulation
from playprint.jobs.verify import changes, mishaps
from playprint.jobs.verify.accounts import Accounts, read_accounts
from playprint.jobs.verify.fingerprints import Noise, SessionMeter, find_patches
from playprint.jobs.verify.null import FEWEST_ACCOUNTS, NullScores, Sessions, widest
from playprint.jobs.verify.result import Verification, Verified, VerifiedSession
from playprint.jobs.verify.verifier import Findings, Verifier
from playprint.judging.tells import Tell
from playprint.parallel import Workers
from playprint.play.log import ActionLog
from playprint.play.table import Play
from playprint.play.tidying import Tidying

_SAMPLE = (600_000, 15_000)  # events and sessions of the log, to learn what befell all of it
_SHORTEST = 10  # events of a session that is judged, or a quarter of the usual if that is less
_SPOILT = 2.0  # times the log floor, since less play makes any change look smaller
_BULK = 20  # accounts, for their lowest tenth to be more than one
_SESSIONS = "Part each account's play with --session or --session-gap"


def verify(
    model: FittedPopulation,
    logs: Sequence[ActionLog],
    admit: Callable[[ActionLog], Play],
    false_alarms: float,
    pool: Workers,
) -> Verification:
    """Ask whether each account's sessions are one person's, or a second log's are its owner's."""
    false_alarms = check_false_alarms(false_alarms)
    every, ids, names = read_accounts(logs, admit)
    shortest = min(_SHORTEST, max(np.median(every.lengths) / 4, 2))
    judged = every.lengths >= shortest
    accounts, listed = every.only(judged), _listed(every, len(logs))
    able = _able(accounts, listed, logs)
    verifier = _verifier(model, accounts.sample(able, *_SAMPLE), shortest, logs[-1]._name, pool)

    log_p, floor = np.full((2, len(ids)), np.nan)
    figures, other = np.full((2, len(accounts.order)), np.nan), np.zeros(len(accounts.order), bool)
    chunks = accounts.chunks(able)
    looks = pool.map(_first_look, verifier, chunks, "Comparing sessions")
    for chosen, (findings, alike) in zip(chunks.players, looks, strict=True):
        log_p[chosen], floor[chosen] = findings.log_p, findings.floor
        figures[:, accounts.places(chosen)] = alike
    typicality = _typicality(log_p, floor, bulk := _bulk(log_p[able]))

    tells: dict[int, tuple[Tell, ...]] = {}
    chunks = accounts.chunks(np.flatnonzero(typicality <= false_alarms), mishaps.COPIES)
    checks = pool.map(_second_look, verifier, chunks, "Checking the flagged")
    for chosen, (findings, alike, said) in zip(chunks.players, checks, strict=True):
        typicality[chosen] = _typicality(findings.log_p, findings.floor, bulk)
        stays = typicality[chosen] <= false_alarms
        places, kept = accounts.places(chosen[stays]), stays.repeat(accounts.counts[chosen])
        figures[:, places], other[places] = alike[:, kept], findings.other[kept]
        tells.update((int(chosen[n]), said[n]) for n in np.flatnonzero(stays))

    sessions = _sessions(every, names, judged, figures, other)
    ranks = np.nan_to_num(typicality[listed], nan=2)
    players = []
    for a in listed[np.lexsort((log_p[listed], ranks))].tolist():
        own = sessions[every.first[a] : every.first[a + 1]]
        players.append(_verified(ids[a], typicality[a], own, tells.get(a)))
    return Verification(false_alarms=false_alarms, players=tuple(players))


def _bulk(log_p: Matrix) -> float:
    """How far all of this log lies out, in normal scores: Efron's empirical null."""
    if len(log_p) < _BULK:
        return 0.0
    # Even if half the accounts changed hands, the lowest tenth is an honest fifth.
    doubt = 1.7 / np.sqrt(len(log_p))
    return max(float(np.quantile(_normal(log_p), 0.1) - ndtri(0.2) - doubt), 0.0)


def _typicality(log_p: Matrix, floor: Matrix, bulk: float) -> Matrix:
    return np.asarray(np.exp(np.maximum(log_ndtr(bulk - _normal(log_p)), floor)))


def _normal(log_p: Matrix) -> Matrix:
    return np.asarray(-ndtri_exp(np.minimum(log_p, -1e-9)))


def _listed(every: Accounts, n_logs: int) -> Indices:
    """The accounts that the result is about: those of the last log."""
    return np.unique(every.owners[every.new == (n_logs > 1)])


def _able(accounts: Accounts, listed: Indices, logs: Sequence[ActionLog]) -> Indices:
    """The accounts that have something to set against something else."""
    new, source = np.bincount(accounts.owners, accounts.new, len(accounts)), logs[0]._name
    if len(logs) == 1:
        able, lack = accounts.counts > 1, "only one session that is long enough"
        if not able.any():
            raise InputError(
                f"No account of {source} has two sessions to compare. {_SESSIONS}, or pass a "
                "later log of the same accounts as well."
            )
    else:
        able, lack = (new > 0) & (new < accounts.counts), f"too little play, or none in {source}"
        if not able.any():
            raise InputError(
                f"No account of {logs[1]._name} has play in {source} to be set against. Their ids "
                f"look like {listing(logs[1].players[:1])} and {listing(logs[0].players[:1])}. "
                "To match accounts whose ids differ, use `actions identify`."
            )
    if skipped := len(listed) - int(able.sum()):
        warn(f"{counted(skipped, 'account')} could not be judged, having {lack}.")
    return np.flatnonzero(able)


def _verifier(
    model: FittedPopulation, sample: Accounts, shortest: float, source: str, pool: Workers
) -> Verifier:
    features = model.extractor.features
    blanks = [c for c, feature in enumerate(features) if feature.name.startswith("blanks in ")]
    tidying = Tidying.learn(model.reference.events)
    meter = SessionMeter(model.extractor, model.fingerprinter, tidying).without(blanks)
    scores = meter.table(sample, pool)
    patches, moved = find_patches(sample, scores)
    if patches:
        topics = list(dict.fromkeys(features[column].topic for column in moved))
        warn(
            f"Most accounts of {source} change alike at one time, as after a patch or a change of "
            f"telemetry. What moved is left out, in {listing(topics, 4)}."
        )
    meter = meter.without(moved)

    usual = Accounts.of(model.reference.events)
    usual = usual.only(usual.lengths >= shortest)
    usual = usual.only((usual.counts > 1)[usual.owners] & model.reference.ordinary[usual.owners])
    if widest(usual) >= max(min(widest(sample), 4), 2):
        usual = mishaps.as_short_as(usual.take(np.flatnonzero(usual.counts)), sample.lengths)
        their_scores = meter.table(usual, pool)
    elif widest(sample) >= 2:
        warn(
            "The model's players have too few sessions to show how people drift, so accounts are "
            f"set against the others of {source}. That holds while nearly all kept their owner."
        )
        usual, their_scores = sample, scores
    else:
        raise InputError(
            f"Neither the model's log nor {source} has {FEWEST_ACCOUNTS} accounts with two "
            f"sessions, which would show how much people vary. {_SESSIONS}, and learn again."
        )
    meter = meter.focused((usual, their_scores), (sample, scores))
    vectors, their_vectors = meter.vectors(scores), meter.vectors(their_scores)
    their_noise = Noise.of(usual, their_vectors)
    noise = Noise.of(sample, vectors, their_noise).patched(sample, vectors, patches)
    theirs = Sessions(their_vectors, their_noise(usual), usual.first)
    ours = Sessions(vectors, noise(sample), sample.first)
    return Verifier(meter, noise, NullScores(theirs, ours, widest(usual)))


def _first_look(verifier: Verifier, accounts: Accounts) -> tuple[Findings, Matrix]:
    vectors = verifier.vectors(accounts)
    nobody = np.zeros(len(vectors), bool)
    return verifier.findings(accounts, vectors), verifier.sessions(accounts, vectors, nobody)


def _second_look(
    verifier: Verifier, accounts: Accounts
) -> tuple[Findings, Matrix, list[tuple[Tell, ...]]]:
    """The kindest reading of each suspect, its sessions beside the owner's alone, and its tells."""
    vectors = verifier.vectors(accounts)
    log_p, floor, other = verifier.findings(accounts, vectors)
    for copy in mishaps.copies(accounts, other):
        spoilt = verifier.findings(copy, verifier.vectors(copy))
        # The kindest of several readings is kind by luck too, by about their number.
        log_p = np.maximum(log_p, spoilt.log_p - np.log(mishaps.COPIES))
        floor = np.maximum(floor, spoilt.floor * _SPOILT)
    said = changes.tells(verifier.meter, accounts, other)
    return Findings(log_p, floor, other), verifier.sessions(accounts, vectors, other), said


def _sessions(
    every: Accounts, names: list[str], judged: Any, figures: Matrix, other: Any
) -> list[VerifiedSession]:
    """One for each of `every.order`."""
    shown, hands = np.full((2, len(judged)), np.nan), np.zeros(len(judged), bool)
    shown[:, judged], hands[judged] = (figures[0].round(4), np.exp(figures[1])), other
    numbers = (pl.Series(each, nan_to_null=True).to_list() for each in shown)
    columns = *numbers, every.lengths.tolist(), every.new.tolist(), hands.tolist()
    return list(map(VerifiedSession, (names[n] for n in every.order.tolist()), *columns))


def _verified(player: str, typicality: float, own: list[VerifiedSession], tells: Any) -> Verified:
    if tells is None:
        figure = None if np.isnan(typicality) else float(typicality)
        return Verified(player, figure, False, None, None, (), tuple(own))
    hands = [each.other_hand for each in own if each.similarity is not None or each.other_hand]
    kind = "changed hands" if hands == sorted(hands) else "shared"
    since = next(each.session for each in own if each.other_hand)
    return Verified(player, float(typicality), True, kind, since, tells, tuple(own))
