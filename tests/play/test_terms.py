"""A later log enters a classifier and a population by one way."""

import numpy as np
import polars as pl
import pytest
from arena import events, read

from playprint.errors import collect_warnings
from playprint.play.pace import Pace
from playprint.play.table import Play
from playprint.play.terms import Terms
from playprint.play.units import whole_turn

LEARNT, LATER = Play.of(read(events(range(60)))), events(range(100, 110))
USUAL = {"classifier": Pace.learn(LEARNT.sequences, LEARNT.first), "population": LEARNT}


def admitted(frame, flow):
    terms = Terms(LEARNT.sequences.alphabet, (), ["aim"], USUAL[flow])
    with collect_warnings() as notes:
        return terms.admit(Play.of(read(frame)), "the log").sequences.times, notes


def scaled(factor, *players):
    chosen = pl.col("player").is_in(players or LATER["player"].to_list())
    return LATER.with_columns(time=pl.col("time") * pl.when(chosen).then(factor).otherwise(1))


@pytest.mark.parametrize("flow", USUAL)
@pytest.mark.parametrize("players", [(), ("p101", "p107")])
@pytest.mark.parametrize(
    ("factor", "said"),
    [(1e3, "1,000 times larger"), (1e-3, "1,000 times smaller"), (1e6, "1,000,000 times larger")],
)
def test_another_unit_of_time_is_undone_and_named(flow, players, factor, said):
    times, (note,) = admitted(scaled(factor, *players), flow)
    np.testing.assert_allclose(times, read(LATER).sequences.times, atol=1e-3)
    assert f"In the log, {'for 2 of 10 players, ' * bool(players)}times are {said}" in note


@pytest.mark.parametrize("flow", USUAL)
@pytest.mark.parametrize("factor", [1, 1 / 10, 1 / 100])
def test_a_fast_player_is_left_fast(flow, factor):
    frame = scaled(factor, "p101")
    times, notes = admitted(frame, flow)
    np.testing.assert_array_equal(times, read(frame).sequences.times)
    assert not notes


@pytest.mark.parametrize("turn", [1, 2 * np.pi, 256, 360, 65536])
@pytest.mark.parametrize("middle", [0, 0.5])
def test_a_direction_has_the_turn_that_it_fills(turn, middle):
    values = turn * (middle + np.random.default_rng(0).uniform(-0.5, 0.5, 5000))
    assert whole_turn("viewYaw", values) == turn
    assert whole_turn("gold", values) == (turn if turn in (2 * np.pi, 360) else None)


def test_a_narrow_range_of_degrees_is_not_wrapped_as_radians():
    assert whole_turn("yaw", 40 * np.sin(np.arange(5000) / 50)) is None
