"""`rings`, `verify` and `identify` on planted cheats in real play. Exits 1 if a target is missed.

Usage: python benchmarks/hunting.py TRIALS [rings] [verify] [identify] [scale]

TRIALS holds the folders that docs/benchmarks.md describes. `scale` simulates its own logs.
"""

import multiprocessing
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from common import command, header, row
from sklearn.metrics import roc_auc_score

import playprint

EVENTS, SESSIONS, N_ACTIONS = 100, 5, 30
SECONDS, GIGABYTES = 120, 2


def table(path):
    return pl.read_csv(path, infer_schema=False)


def placed(found, truth):
    """How many planted members are in a ring with most of their own, and how many others are."""
    sizes, right, listed = Counter(truth.values()), 0, 0
    for members in found:
        ring, count = Counter(map(truth.get, members)).most_common(1)[0]
        right += count * (ring is not None and 2 * count > sizes[ring])
        listed += len(members)
    return right, listed - right


def rings(trials):
    header("Trial", "Members put with their ring", "Other accounts in rings")
    met = True
    for name, least in (("blatant-rings", 1), ("careful-rings", 0.85)):
        truth = dict(table(trials / name / "truth.csv").rows())
        result = playprint.rings(trials / name / "log.csv", match="match")
        right, others = placed([ring.players for ring in result.rings], truth)
        row(f"`{name}`", f"{right} of {len(truth)}", others)
        met &= right >= least * len(truth) and others <= 3
    # The arena as it is, or else those of its accounts in which nothing was planted.
    honest = next(trials.glob("lichess-arena.*"), None)
    log = table(honest or trials / "blatant-rings" / "log.csv")
    log = log if honest else log.filter(~pl.col("player").is_in(list(truth)))
    for match in ("match", None):
        others = sum(len(ring.players) for ring in playprint.rings(log, match=match).rings)
        name = f"The arena's {log['player'].n_unique()} honest accounts"
        row(name + ", without `--match`" * (match is None), "", others)
        met &= others <= 3
    return met


def verify(trials):
    header("Trial", "AUROC", "Flagged", "Of those, dated to the session", "Owners flagged")
    met = True
    for name, least in (
        ("hotkeys-takeover", (0.995, 0.9, 0.95)),
        ("chess-takeover", (0.93, 0.45, 0.7)),
    ):
        fields = ["think", "x", "y"] if name.startswith("chess") else []
        learnt = playprint.read_log(trials / name / "learn.csv", session="session", fields=fields)
        result = playprint.Population().fit(learnt).verify(trials / name / "log.csv")
        truth = dict(table(trials / name / "truth.csv").rows())
        taken = np.array([truth[each.player] is not None for each in result.players])
        flagged = np.array([each.flagged for each in result.players])
        dated = np.array([each.since == truth[each.player] for each in result.players])
        auroc = roc_auc_score(taken, [-each.typicality for each in result.players])
        figures = auroc, flagged[taken].mean(), dated[taken & flagged].mean()
        wrong = flagged[~taken].mean()
        row(f"`{name}`", f"{auroc:.3f}", *(f"{each:.0%}" for each in figures[1:]), f"{wrong:.1%}")
        met &= all(np.greater_equal(figures, least)) and wrong <= 0.04
    return met


def identify(trials):
    header("Trial", "Right first", "Mean probability", "Strangers with a match above 50%")
    folder = trials / "hotkeys-people"
    learn, known, unknown = (table(folder / f"{n}.csv") for n in ("learn", "known", "unknown"))
    person, people = dict(table(folder / "truth.csv").rows()), known["player"].unique().sort()
    logs = {"26 people": learn, "their games, an id each": learn.with_columns(player="session")}
    met = True
    for name, log in logs.items():
        model = playprint.Population().fit(playprint.read_log(log, session="session"))
        found, accused = model.identify(known, unknown).players, []
        for seed in range(10):
            kept = people.sample(len(people) // 2, seed=seed).to_list()
            result = model.identify(known.filter(pl.col("player").is_in(kept)), unknown)
            accused += [p.matches[0].likely for p in result.players if person[p.player] not in kept]
        right = np.mean([p.matches[0].player == person[p.player] for p in found])
        chance = np.mean([p.matches[0].probability or np.nan for p in found])
        figures = f"{right:.0%}", f"{chance:.0%}".replace("nan%", "null"), f"{np.mean(accused):.0%}"
        row(f"`hotkeys-people`, learnt from {name}", *figures)
        met &= np.mean(accused) <= 0.1
    fields = ["bet", "facing", "seat", "hand", "pot"]
    poker = playprint.read_log(trials / "poker-bans" / "log.csv", session="session", fields=fields)
    result = playprint.Population().fit(poker).identify(poker)
    print(f"\npoker-bans, 394 accounts of 14 owners: {result.finding}")
    return met and (result.prior is None or bool(result.owners))


def write_log(path, n_players, hours):
    """Simulated players, who all come within `hours`. Three rings of five, and some takeovers."""
    rng, shape = np.random.default_rng(n_players), (n_players, EVENTS)
    hands = np.arange(n_players)[:, None].repeat(EVENTS, 1)
    hands[100:200, 3 * EVENTS // SESSIONS :] += 100
    tastes = rng.dirichlet(np.full(N_ACTIONS, 1), n_players).cumsum(1)
    draws = rng.random(shape)
    actions = sum(draws > tastes[hands, a] for a in range(N_ACTIONS - 1))
    tempos, strides = rng.lognormal(0, 0.3, (2, n_players))[:, hands]
    gaps = 4 * tempos * rng.lognormal(0, 0.7, shape)
    times = rng.uniform(0, 3600 * hours, (n_players, 1)) + gaps.cumsum(1)
    for member in range(15):
        leader, kind = member // 5 * 5, member // 5
        late = rng.uniform(0, 0.5) + rng.uniform(0, 0.5, EVENTS)
        if member != leader:
            replayed = 1000 * member + (gaps[leader] * rng.lognormal(0, 0.15, EVENTS)).cumsum()
            times[member] = replayed if kind == 2 else np.sort(times[leader] + late)
            actions[member] = actions[member if kind == 1 else leader]
    walks = (strides * rng.normal(size=(2, *shape))).cumsum(2).round(2)
    columns = {
        "player": np.arange(n_players).repeat(EVENTS),
        "session": np.arange(hands.size) % EVENTS // (EVENTS // SESSIONS),
        "time": (1_780_000_000 + times).round(3),
        "action": actions,
        "x": walks[0],
        "y": walks[1],
    }
    pl.DataFrame({name: each.ravel() for name, each in columns.items()}).write_csv(path)


def generated(path, *arguments):
    """Write in another process, since a child's peak memory starts from its parent's."""
    child = multiprocessing.get_context("spawn").Process(target=write_log, args=(path, *arguments))
    child.start()
    child.join()
    return path


def scale(_):
    header("Command", "Accounts", "Events", "Time", "CPU time", "Peak memory", "Found")
    met, options = True, ("--session", "session", "--field", "x", "--field", "y")
    with tempfile.TemporaryDirectory() as name:
        model, out = Path(name, "model"), Path(name, "out.parquet")
        small = generated(Path(name, "small.csv"), 2000, 24)
        command("actions", "learn", small, *options, "-o", model)
        for job in (("rings", small, *options), ("verify", model, small)):
            command("actions", *job)  # which compiles the kernels
        for players in (25_000, 100_000):
            log = generated(Path(name, "log.csv"), players, 24)
            for job in (("rings", log, *options), ("verify", model, log)):
                before = sum(os.times()[2:4])
                seconds, peak = command("actions", *job, "-o", out)
                times = f"{seconds:.0f} s", f"{sum(os.times()[2:4]) - before:.0f} s"
                sizes, found = (f"{players:,}", f"{players * EVENTS:,}"), pl.read_parquet(out)
                number = pl.col("player").cast(int)
                if job[0] == "rings":
                    right = len(found.filter(number < 15))
                    said = f"{right} of 15 members, and {len(found) - right} others"
                else:
                    found = found.filter("flagged")
                    right = len(found.filter(number.is_between(100, 199)))
                    others = (len(found) - right) / players
                    said = f"{right} of 100 takeovers, and {others:.1%} of others"
                row(f"`{job[0]}`", *sizes, *times, f"{peak / 1e9:.2f} GB", said)
                met &= seconds <= SECONDS and peak <= GIGABYTES * 1e9
    return met


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scale, rings, verify, identify)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= parts.keys():
        sys.exit(__doc__)
    chosen = [part for name, part in parts.items() if name in (sys.argv[2:] or parts)]
    sys.exit(not all([part(Path(sys.argv[1])) for part in chosen]))  # noqa: C419
