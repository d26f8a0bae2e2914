"""Screening, scoring and linking on labelled trials: python benchmarks/population.py TRIALS

Each folder of TRIALS is a trial, whose numeric columns besides the time are its fields.
A screening trial has learn.csv (people), test.csv (other people, and bots) and truth.csv
(player, bot). A linking trial has learn.csv, known.csv (other people), unknown.csv (more of
their sessions under other ids) and truth.csv (player, person), with a `session` column.
"""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from common import header, row
from sklearn.metrics import roc_auc_score

import playprint

SHORT = 5  # events


def learnt(events):
    fields = [c for c in events.columns if c not in ("player", "session", "time", "action")]
    session = "session" if "session" in events.columns else None
    return playprint.Population().fit(playprint.read_log(events, fields=fields, session=session))


def among(events, players):
    return events.filter(pl.col("player").is_in(list(players)))


def first_events(events, count):
    return events.filter(pl.int_range(pl.len()).over("player") < count)


def screened(model, events, bots):
    table = model.screen(events).to_frame()
    bot, flagged = table["player"].is_in(list(bots)).to_numpy(), table["flagged"].to_numpy()
    area = roc_auc_score(bot, -table["typicality"].to_numpy())
    return f"{area:.3f}", f"{flagged[bot].mean():.0%}", f"{flagged[~bot].mean():.1%}"


def screening(name, learn, test, truth):
    bots, people = (truth.filter(bot=kind)["player"].to_list() for kind in (True, False))
    model, ordinary = learnt(learn), among(test, people)
    short = [
        f"{model.screen(first_events(ordinary, n)).to_frame()['flagged'].mean():.1%}"
        for n in (SHORT, 3 * SHORT)
    ]
    row(name, "people", *screened(model, test, bots), " and ".join(short))
    for share in (0.01, 0.03):
        count = round(share * learn["player"].n_unique())
        moved = np.random.default_rng(0).permutation(bots)[:count]
        mixed = learnt(pl.concat([learn, among(test, moved)]))
        rest = among(test, {*people, *bots} - set(moved))
        row(name, f"with {share:.0%} bots", *screened(mixed, rest, bots), "")
    sets = {"people": ordinary, "people cut short": first_events(ordinary, 3 * SHORT)}
    return model.compare(**sets, bots=among(test, bots)).candidates


def linking(name, learn, known, unknown, truth):
    model, person = learnt(learn), dict(truth.rows())

    def best(known, unknown):
        found = model.identify(known, unknown).players
        right = [[m.player == person[each.player] for m in each.matches] for each in found]
        chances = [each.matches[0].probability for each in found]
        return np.array(right), np.array(chances), [person[each.player] for each in found]

    right, chances, _ = best(known, unknown)
    kept = known["player"].unique().sort()[::2].to_list()
    half_right, half_chances, owners = best(among(known, kept), unknown)
    absent = half_chances[~np.isin(owners, kept)]
    groups = model.identify(unknown).owners
    pairs = [person[a] == person[b] for group in groups for a, b in combinations(group, 2)]
    possible = (truth["person"].unique_counts() * (truth["person"].unique_counts() - 1)).sum() / 2
    row(
        f"{name} ({known['player'].n_unique()})",
        f"{right[:, 0].mean():.1%}",
        f"{right.any(1).mean():.1%}",
        f"{chances.mean():.0%}",
        f"{half_right[:, 0].mean():.0%} and {half_chances.mean():.0%}",
        f"{absent.mean():.0%} ({(absent > 0.5).mean():.0%})",
        f"{best(known, first_events(unknown, SHORT))[1].mean():.0%}",
        f"{np.mean(pairs):.0%} and {sum(pairs) / possible:.0%}" if pairs else "no groups",
    )


def trials(folder, *names):
    for path in sorted(Path(folder).glob(f"*/{names[1]}.csv")):
        tables = (pl.read_csv(path.with_stem(name), infer_schema_length=None) for name in names)
        yield path.parent.name, *tables


def main(folder):
    header("Trial", "Learnt from", "AUROC", "Bots flagged", "People flagged", "People cut short")
    scored = {trial[0]: screening(*trial) for trial in trials(folder, "learn", "test", "truth")}
    header("Trial", "Candidate", "Likeness", "p", "Distance", "First tell")
    for name, candidates in scored.items():
        for c in candidates:
            figures = f"{c.human_likeness:.2f}", f"{c.p_value:.2g}", f"{c.distance:.2f}"
            row(name, c.name, *figures, c.tells[0].text if c.tells else "none")
    header(
        *("Trial (people)", "Right first", "In five", "Mean probability"),
        *("Half absent: right, probability", "Owner absent (over 50%)", f"{SHORT} events"),
        "Grouping: precision, recall",
    )
    for trial in trials(folder, "learn", "known", "unknown", "truth"):
        linking(*trial)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 2 else sys.exit(__doc__)
