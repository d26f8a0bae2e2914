"""A simulated server of the mission game, whose players have rhythms of their own and one clock.

Each function gives a frame of `player`, `session`, `time` in Unix seconds, and `action`.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from playprint.games.missions import simulate

BOTS = 4
RING = 4
SOLD = 3
RETURNED = 8

_MONDAY = 1_767_571_200  # 5 January 2026
_WEEK = 7 * 86_400
_SESSION_EVENTS = 120
_TICK = 1.2  # seconds between a bot's actions


def honest_week(n_players: int, week: int, seed: int) -> pl.DataFrame:
    """Each player takes its own time over each action, and plays its sessions at any hour."""
    rng = np.random.default_rng([seed, week])
    log = simulate(n_players=n_players, random_state=int(rng.integers(2**32)))
    actions, owners = log.sequences.codes, np.arange(n_players).repeat(log.sequences.lengths)
    paces = rng.normal(0, 0.2, (n_players, 1)) + rng.normal(0, 0.3, (n_players, actions.max() + 1))
    spreads = rng.uniform(0.3, 0.7, n_players)
    events = pl.DataFrame(
        {
            "player": owners + 1 + 1000 * week,
            "pause": rng.lognormal(paces[owners, actions], spreads[owners]),
            "action": log.to_frame()["action"],
            "order": rng.random(len(owners)),
            "delay": rng.uniform(0, 0.9, len(owners)),
        }
    ).with_columns(part=pl.int_range(pl.len()).over("player") // _SESSION_EVENTS)
    # Sessions are the parts of the missions in any order, so that all players do not change alike.
    own, session = ("player", "part"), pl.col("session")
    events = events.with_columns(pl.col("order", "delay").first().over(own))
    events = events.with_columns(session=pl.col("order").rank("dense").over("player"))
    share = (session - 1 + pl.col("delay")) / session.max().over("player")
    time = _MONDAY + _WEEK * (week + share) + pl.col("pause").cum_sum().over(own)
    player = pl.format("simulated-{}", pl.col("player").cast(pl.String).str.zfill(4))
    return events.select(player=player, session=session, time=time.round(2), action="action").sort(
        "player", "session", maintain_order=True
    )


def cheated_week(n_players: int, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The play of some banned players, and the week after. A cheat's id says what it is."""
    rng, last = np.random.default_rng(seed), pl.col("session").max()
    people = honest_week(n_players + SOLD - (RING - 1), 1, seed).partition_by("player")
    people.sort(key=len)  # cheats are made of those who play most, who have sessions to part

    def named(events: pl.DataFrame, suffix: str) -> pl.DataFrame:
        return events.with_columns(pl.col("player") + f"-{suffix}")

    def earlier(events: pl.DataFrame) -> pl.DataFrame:
        return events.filter(pl.col("session") <= last // 2)

    def later(events: pl.DataFrame) -> pl.DataFrame:
        return events.filter(pl.col("session") > last // 2)

    ticks = (pl.col("time").first() + _TICK * pl.int_range(pl.len())).over("session")
    cheats = [named(people.pop(), "bot").with_columns(time=ticks) for _ in range(BOTS)]

    driver = people.pop()  # whose keys go to several accounts at once
    for number in range(1, RING + 1):
        lags = pl.Series(rng.uniform(0, 0.08, len(driver)))
        cheats.append(named(driver, f"box{number}").with_columns(pl.col("time") + lags))

    for _ in range(SOLD):
        owner, buyer = earlier(people.pop()), later(people.pop())
        bought = buyer.with_columns(
            player=pl.lit(owner["player"][0]),
            session=pl.col("session").rank("dense") + owner["session"][-1],
            time=pl.col("time") - pl.col("time").first() + owner["time"][-1] + 3600,
        )
        cheats.append(named(pl.concat([owner, bought]), "sold"))

    returned = [people.pop() for _ in range(RETURNED)]
    cheats += [named(later(each), "returned") for each in returned]
    banned = pl.concat(map(earlier, returned)).with_columns(pl.col("time") - _WEEK)
    week = pl.concat([*people, *cheats])
    return banned.with_columns(pl.col("time").round(2)), week.with_columns(pl.col("time").round(2))
