"""Two logs, or one, to a result that names each account's likely owners."""

from __future__ import annotations

import math

import numpy as np

from playprint.arrays import Matrix, Singles
from playprint.errors import InputError, counted, warn
from playprint.features.extractor import Extractor
from playprint.features.wording import in_real_units
from playprint.jobs.identify.alternates import share_of_alternates
from playprint.jobs.identify.calibration import AccountClues, MatchCalibration
from playprint.jobs.identify.gallery import Gallery, Variety
from playprint.jobs.identify.result import Match, Matched, Matches, Resemblance, SharedHabit
from playprint.jobs.learn.fingerprints import Fingerprinter
from playprint.jobs.learn.job import FittedPopulation
from playprint.jobs.traces import trace
from playprint.judging.traits import strongest
from playprint.parallel import Workers
from playprint.play.table import Chunks, Play

_FEWEST = 16  # people. With 10 to 14, probabilities were far too high or too low on real logs
_SHOWN = 8  # matches whose evidence a report draws


def identify(
    model: FittedPopulation,
    known: Play,
    unknown: Play | None,
    top: int,
    pool: Workers,
) -> Matches:
    """Match `unknown` to `known`, or the accounts of `known` to each other."""
    if unknown is None and len(known) < 2:
        raise InputError("There is one account, and none to match it to. Pass a second log.")
    measured = _measured(model, known, pool)
    alternates, lack = _alternates(model)
    people = min(model.n_studied, 1 / max(alternates, 1e-9))
    gallery = Gallery(model.calibration, *measured, unknown is None, people)
    accounts = known if unknown is None else unknown
    measured = measured if unknown is None else _measured(model, unknown, pool)
    found, chances, prior = gallery.match(*measured, top, pool)
    lack = lack or _too_few(gallery, prior, chances, among_alternates=alternates > 0)
    if lack:
        warn(f"Matches are ranked, but have no probabilities. {lack}.")
    keys = -found.ratios[:, 0], np.zeros(len(accounts)) if lack else -chances[:, 0]
    order = np.lexsort((np.array(accounts.players, object), *keys)).tolist()
    shown = np.full(chances.shape, None) if lack else chances
    columns = [each[:, :top].tolist() for each in (found.known, found.similarities, shown)]
    players = []
    for a in order:
        rows = zip(*(column[a] for column in columns), strict=True)
        matches = tuple(Match(known.players[k], *figures) for k, *figures in rows)
        players.append(Matched(accounts.players[a], int(accounts.lengths[a]), matches))

    groups: list[list[str]] = []
    if unknown is None and not lack:
        groups = [sorted(known.players[a] for a in group) for group in gallery.group(found, prior)]
    elif not lack:
        owned: dict[str, list[str]] = {}  # an account may bear the id of any known player
        for each in players:
            if (best := each.matches[0]).likely:
                owned.setdefault(best.player, [best.player]).append(each.player)
        groups = list(owned.values())

    evidence: dict[tuple[str, ...], Resemblance] = {}
    for a, each in zip(order, players[: 2 * _SHOWN], strict=False):
        ids = each.player, each.matches[0].player
        pair = tuple(sorted(ids)) if unknown is None else ids  # a pair of one log is drawn once
        if pair not in evidence and len(evidence) < _SHOWN:
            sides = accounts.take([a]), known.take([found.known[a, 0]])
            traces = trace(sides[0], 0), trace(sides[1], 0)
            evidence[pair] = Resemblance(each.matches[0], traces, _shared(model, sides))
    return Matches(
        players=tuple(players),
        owners=tuple(sorted(map(tuple, groups), key=lambda group: (-len(group), group))),
        prior=None if lack else _any_match(prior, chances) if unknown is None else prior,
        n_known=None if unknown is None else len(known),
        same=model.calibration.same,
        different=model.calibration.different,
        evidence=tuple(evidence.values()),
    )


def _alternates(model: FittedPopulation) -> tuple[float, str]:
    """The share of learnt pairs with one owner, and why it leaves no probabilities, if it does."""
    events, share = model.reference.events, model.calibration.alternates
    if share and (np.diff(events.first) > 1).mean() < 0.1:
        return share, (
            "The model's log holds many accounts of one person, each of one session, so it cannot "
            "show how a person varies. Learn from a log with one id for each person"
        )
    if share is not None:
        return share, ""
    # The odds took every account for another person, so see whether they were right.
    chosen = np.flatnonzero(events.lengths > 1)
    ends = events.lengths[chosen]
    halves = events.spans(chosen, 0, ends // 2), events.spans(chosen, ends // 2, ends)
    share = share_of_alternates(*(model.fingerprinter(model.extractor.rows(h)) for h in halves))
    lack = (
        "The model's log may hold many accounts of one person, which it took for strangers. "
        "Learn it again with this version, which allows for that"
    )
    return share, lack if share else ""


def _too_few(gallery: Gallery, prior: float, chances: Matrix, *, among_alternates: bool) -> str:
    """Why the people learnt from leave no probabilities, if they do. It warns if they cap them."""
    people, surest = round(gallery.n_people), gallery.surest(prior)
    learnt = f"accounts of about {people} people" if among_alternates else counted(people, "player")
    few = f"The model learnt from {learnt}, too few to vouch for a match among {len(gallery):,}"
    needed = max(math.ceil(10 * math.sqrt(len(gallery))), 2 * _FEWEST)
    remedy = f"Learn from {needed:,} people or more"
    if people < _FEWEST or surest <= 0.5:
        return f"{few}. {remedy}"
    if among_alternates and chances[:, 0].max() <= 0.5:
        return (
            f"The model learnt from {learnt}, whose alternate accounts may pass for strangers and "
            "make every match look unlikely. Learn from a log with one id for each person"
        )
    if surest < 0.9:
        warn(f"{few}: no probability exceeds {surest:.2f}. {remedy}.")
    return ""


def _any_match(prior: float, chances: Matrix) -> float:
    """The share of one log's accounts that have a match."""
    return max(float(chances[:, 0].mean()), prior)


def _measured(
    model: FittedPopulation, events: Play, pool: Workers
) -> tuple[Singles, AccountClues, Matrix]:
    """Fingerprints, what the odds need to know of them, and the variety of their play."""
    shared = model.extractor, model.fingerprinter, model.calibration, Variety.of(model.reference)
    found = pool.map(_chunk, shared, Chunks(events), "Taking fingerprints")
    units, rest, variety = zip(*found, strict=True)
    clues = AccountClues(*map(np.concatenate, zip(*rest, strict=True)))
    return np.vstack(units), clues, np.concatenate(variety)


def _chunk(
    shared: tuple[Extractor, Fingerprinter, MatchCalibration, Variety], events: Play
) -> tuple[Singles, AccountClues, Matrix]:
    extractor, fingerprinter, calibration, variety = shared
    rows = extractor.rows(events)
    return *calibration.clues.measure(fingerprinter.points(rows), events.lengths), variety(rows)


def _shared(model: FittedPopulation, sides: tuple[Play, Play]) -> tuple[SharedHabit, ...]:
    """The lasting features in which both sides lie furthest out, on the same side."""
    features, fingerprinter = model.extractor.features, model.fingerprinter
    rows = np.vstack([model.extractor.rows(side) for side in sides])
    scores, real = fingerprinter.scaling(rows), in_real_units(rows, features)
    strengths = abs(scores).min(0) * (scores.prod(0) > 0) * np.sqrt(fingerprinter.stabilities)
    strengths *= [1.5 if feature.plain else 1 for feature in features]
    habits = []
    for column in strongest(strengths, [feature.topic for feature in features]):
        feature = features[column]
        usual = feature.real(model.reference.rows[:, column])
        if len(usual := usual[~np.isnan(usual)]):
            a, b = real[:, column]
            low, high = map(feature.figure, np.quantile(usual, [0.05, 0.95]))
            first, second = (float((usual < v).mean() + (usual == v).mean() / 2) for v in (a, b))
            figures, span = (feature.figure(a), feature.figure(b)), f"{low} to {high}"
            habits.append(
                SharedHabit(feature.stated("…"), feature.topic, figures, span, (first, second))
            )
    return tuple(habits)
