"""The peer of `learn` and `screen`: each player's aggregates, and an isolation forest.

Usage: python benchmarks/plain_screen.py ORDINARY.csv NEW.csv FIELD...
"""

import sys

import polars as pl
from sklearn.ensemble import IsolationForest


def summaries(path, fields, actions):
    """A row a player: five figures of the pauses, each field and its steps, and the action mix."""
    steps = {f"{name}_step": pl.col(name).diff().over("player") for name in ["time", *fields]}
    figures = {f"is_{action}": pl.col("action").eq(action).mean() for action in actions}
    for name in [*fields, *steps]:
        column = pl.col(name)
        figures |= {f"{name}_mean": column.mean(), f"{name}_spread": column.std()}
        figures |= {f"{name}_{level}": column.quantile(level / 100) for level in (10, 50, 90)}
    table = pl.scan_csv(path).with_columns(**steps).group_by("player").agg(**figures).collect()
    return table.select(*figures).fill_null(0).to_numpy()


def main(ordinary, new, *fields):
    actions = pl.scan_csv(ordinary).select("action").unique().collect().to_series()
    forest = IsolationForest(n_jobs=-1, random_state=0)
    forest.fit(summaries(ordinary, fields, actions))
    print(f"{(forest.predict(summaries(new, fields, actions)) == -1).sum():,} players stand out.")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[2:] else sys.exit(__doc__)
