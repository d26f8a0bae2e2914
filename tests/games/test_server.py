from collections import Counter

import polars as pl

from playprint.games import server


def test_a_week_holds_the_cheats_that_it_says_and_repeats_with_its_seed():
    banned, week = server.cheated_week(30, 1)
    kinds = Counter(player[15:].rstrip("1234") for player in set(week["player"]))
    assert kinds == {"bot": 4, "box": 4, "sold": 3, "returned": 8, "": 11}
    assert {f"{player}-returned" for player in banned["player"]} < set(week["player"])
    assert banned["time"].max() < week["time"].min()
    assert week.equals(server.cheated_week(30, 1)[1])
    assert not week.equals(server.cheated_week(30, 2)[1])


def test_an_account_plays_its_sessions_one_after_another():
    week = server.cheated_week(30, 0)[1]
    assert (
        week.select(
            pl.col("time", "session").cast(float).diff().over("player").min()
        ).min_horizontal()[0]
        >= 0
    )
