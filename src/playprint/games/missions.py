"""A simulated mission game, after The ICE of Thawonmas and Iizuka (2008).

Every simulated player does the same three missions, with habits drawn from the same
distributions. Only the order of the missions depends on the group.
"""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral

import numpy as np

from playprint.errors import check_whole
from playprint.memory import check_fits
from playprint.play.log import ActionLog, Sequences
from playprint.seeds import RandomState, seed_of

# The paper's Table 2, with one talk action for each character.
_TALKS = ("talk_ceris", "talk_gelec", "talk_rodth")
_ACTIONS = tuple(
    sorted(
        (
            *("attack", "chat", "walk", "trade", "pick_up_potion", "use_potion", "dead", "warp"),
            *("talk_master", "talk_shop", *_TALKS),
        )
    )
)
_CODES = {action: code for code, action in enumerate(_ACTIONS)}
_STRAYS = ("chat", "chat", "walk", "attack", "pick_up_potion", "use_potion", "warp")
_ORDERS = {"G1": (0, 1, 2), "G2": (2, 0, 1), "G3": (1, 2, 0)}

Burst = tuple[str, int]
"""An action, and how many times in a row."""


def simulate(*, n_players: int = 90, random_state: RandomState = 0) -> ActionLog:
    """A labelled log of simulated players, a third in each of three groups."""
    n_players = check_whole("n_players (--players)", n_players, 1)
    check_fits(n_players * 100_000, f"Simulating {n_players:,} players", "Ask for fewer.")
    if isinstance(random_state, Integral):  # of any size
        rng = np.random.default_rng(check_whole("random_state (--seed)", random_state, 0))
    else:
        rng = np.random.default_rng(seed_of(random_state))
    groups = [list(_ORDERS)[number % 3] for number in rng.permutation(n_players)]
    plays = [_play(rng, _ORDERS[group]) for group in groups]
    times = []
    for play in plays:
        gaps = rng.lognormal(rng.normal(0, 0.2), 0.6, len(play))
        times.append(np.round(np.cumsum(gaps) - gaps[0], 2))
    used, codes = np.unique(np.concatenate(plays), return_inverse=True)
    sequences = Sequences(
        tuple(_ACTIONS[code] for code in used),
        codes.astype(np.int32),
        np.cumsum([0, *map(len, plays)], dtype=np.int64),
        np.concatenate(times),
    )
    digits = max(3, len(str(n_players)))
    return ActionLog(
        [f"simulated-{number + 1:0{digits}}" for number in range(n_players)],
        sequences,
        list(groups),
        _columns={role: role for role in ("player", "time", "action", "label")},
        _name="the simulated missions",
    )


def _play(rng: np.random.Generator, order: tuple[int, ...]) -> np.ndarray:
    """One player's action codes."""
    stamina, stride = rng.lognormal(5.4, 0.45), rng.uniform(2, 5)
    bursts: list[Burst] = []
    for mission in order:
        # A mission opens at the master and closes with a warp, so the seams look alike.
        rounds = [("talk_master", 1)]
        wanted = stamina * rng.lognormal(0, 0.25)
        while sum(count for _, count in rounds) < wanted:
            rounds += (_deliver, _trade, _exterminate)[mission](rng, stride)
        bursts += [("walk", 1), *rounds, ("walk", 1), ("warp", 1)]
    codes = np.repeat([_CODES[action] for action, _ in bursts], [count for _, count in bursts])
    n_strays = rng.binomial(len(codes), rng.uniform(0.03, 0.15))
    strays = rng.choice([_CODES[action] for action in _STRAYS], n_strays)
    return np.insert(codes, rng.integers(1, len(codes), n_strays), strays)


def _walk(rng: np.random.Generator, stride: float) -> Burst:
    return "walk", 1 + int(rng.poisson(stride))


def _deliver(rng: np.random.Generator, stride: float) -> Iterator[Burst]:
    """Carry an item from the master through each character in turn."""
    for talk in ("talk_master", *(_TALKS[place] for place in rng.permutation(3))):
        yield _walk(rng, stride)
        yield talk, int(rng.integers(2, 8))


def _trade(rng: np.random.Generator, stride: float) -> Iterator[Burst]:
    """Buy at the shop and sell to a character, sometimes fighting on the way."""
    for talk in ("talk_shop", _TALKS[rng.integers(3)]):
        yield _walk(rng, stride)
        if rng.random() < 0.2:
            yield "attack", int(rng.integers(2, 7))
        yield talk, int(rng.integers(1, 3))
        yield "trade", int(rng.integers(2, 8))


def _exterminate(rng: np.random.Generator, stride: float) -> Iterator[Burst]:
    """Kill five ants for Rodth."""
    yield "talk_rodth", 1
    for _ in range(5):
        yield _walk(rng, stride)
        yield "attack", int(rng.integers(2, 9))
        for action, chance in (("pick_up_potion", 0.4), ("use_potion", 0.3)):
            if rng.random() < chance:
                yield action, 1
        if rng.random() < 0.05:
            yield "dead", 1
            yield "warp", 1
    yield _walk(rng, stride)
