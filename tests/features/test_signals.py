"""The features of rhythm, fields and habits, against arithmetic and plain NumPy."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import stats

import playprint
from playprint.features.habits import Habits
from playprint.features.scaling import NormalScores
from playprint.features.signals import Signals
from playprint.play.channels import channels, positions


def sequences_of(fields=(), **columns):
    return playprint.read_log(pl.DataFrame(columns), fields=fields).sequences


@pytest.fixture(scope="module")
def walks():
    rng, size = np.random.default_rng(0), 30 * 40
    return sequences_of(
        ["x", "y"],
        player=np.repeat(np.arange(30), 40),
        time=rng.exponential(size=size).cumsum(),
        action=rng.choice(["walk", "jump", "fire"], size),
        x=rng.normal(size=size),
        y=np.where(rng.random(size) < 0.2, np.nan, rng.normal(size=size)),
    )


def named(features, row):
    return {feature.name: value for feature, value in zip(features, row, strict=True)}


@pytest.mark.parametrize(
    ("fields", "pairs"),
    [
        (["x", "y", "z"], [("x", "y")]),
        (["posX", "posZ", "aim_x", "aim_y"], [("aim_x", "aim_y"), ("posX", "posZ")]),
        (["lat", "lon"], [("lon", "lat")]),
        (["max", "may", "x"], []),
    ],
)
def test_positions_are_found_by_name(fields, pairs):
    assert positions(fields) == pairs


def test_channels_step_over_blanks_and_stop_at_sessions():
    log = sequences_of(
        ["x", "y"],
        player=["a"] * 4 + ["b"],
        time=[0, 1, 3, 5, 0],
        action=["go"] * 5,
        x=[0, 3, None, 3, 9],
        y=[0, 4, None, 0, 9],
    )
    found = {channel.name: values for channel, values in channels(log, ["x", "y"], True)}
    nan = np.nan
    np.testing.assert_allclose(found["pause between actions"], [nan, 1, 2, 2, nan])
    np.testing.assert_allclose(found["step in x and y"], [nan, 5, nan, 4, nan])
    np.testing.assert_allclose(found["speed in x and y"], [nan, 5, nan, 1, nan])
    turn = 180 - np.degrees(np.arctan(3 / 4))
    np.testing.assert_allclose(found["turn in x and y"], [nan, nan, nan, turn, nan])


def test_summaries_match_plain_numpy(walks):
    signals = Signals.learn(walks)
    row, y = named(signals.features, signals.table(walks)[3]), walks[3].fields["y"]
    seen, everyone = y[~np.isnan(y)], walks.fields["y"][~np.isnan(walks.fields["y"])]
    ranks = stats.percentileofscore(everyone, seen) / 100
    assert row["blanks in y"] == pytest.approx(np.isnan(y).mean())
    assert row["median y"] == pytest.approx(np.median(seen))
    assert row["high end of y"] == pytest.approx(np.quantile(seen, 0.9, method="hazen"))
    apart = np.mean([abs(a - b) for a, b in combinations(seen, 2)])
    assert row["variation in y"] == pytest.approx(apart)
    assert row["y"] == pytest.approx(ranks.mean(), abs=0.005)
    assert row["spread of y"] == pytest.approx(ranks.std(ddof=1) * 12**0.5, abs=0.02)
    assert row["steadiness of y"] == pytest.approx(
        np.corrcoef(ranks[1:], ranks[:-1])[0, 1], abs=0.02
    )


def test_a_row_does_not_depend_on_the_other_rows(walks):
    first = np.arange(len(walks) + 1)
    for learnt in (Signals.learn(walks), Habits.learn(walks, first)):
        alone = learnt.table(walks[[7]], first[:2])
        np.testing.assert_array_equal(alone[0], learnt.table(walks, first)[7])
        assert alone.shape[1] == len(learnt.features)


def test_a_steady_rhythm_is_said_in_the_logs_units(walks):
    signals = Signals.learn(walks, fields=())
    steady = sequences_of(player=["a"] * 9, time=1.7e9 + 0.1 * np.arange(9), action=["walk"] * 9)
    row = signals.table(steady)[0]
    said = [feature.say(value) for feature, value in zip(signals.features[:7], row, strict=False)]
    assert "the pause between actions varies by 0" in said
    assert "the pause between actions repeats exactly 100% of the time" in said


def test_a_favourite_value_is_a_share_of_the_fields_values_in_any_precision():
    rng = np.random.default_rng(0)
    bets = np.where(rng.random(400) < 0.3, 0.1, rng.random(400))
    signals = Signals.learn(sequences_of(["bet"], player=["a"] * 400, action="bet", bet=bets))
    assert [f.name for f in signals.features if "exactly" in f.name] == ["bet of exactly 0.1"]
    own = [0.1, float(np.float32(0.1)), 0.1001, None, 0.7, 0.1]
    new = sequences_of(["bet"], player=["b"] * 6, action="bet", bet=own)
    value, count = signals.table(new)[0, -1], signals.supports(new, np.arange(2))[0, -1]
    assert signals.features[-1].reason(value, count) == "In 3 of 5 cases (60%), bet is exactly 0.1"


def test_each_figure_knows_the_events_behind_it(walks):
    signals, first = Signals.learn(walks), np.array([0, 2, 30])
    counts = named(signals.features, signals.supports(walks, first)[0])
    seen, actions = ~np.isnan(walks[:2].fields["y"]), np.array([*walks[0], *walks[1]])
    assert (counts["y"], counts["repeats of y"]) == (seen.sum(), seen.sum() - 2)
    assert counts["y at jump"] == (seen & (actions == "jump")).sum()
    assert counts["early y"] == seen.reshape(2, 40)[:, :6].sum()
    assert (counts["pause between actions"], counts["blanks in y"]) == (78, 80)


def test_habits_are_shares(walks):
    habits = Habits.learn(walks, np.arange(len(walks) + 1))
    actions = ["walk", "jump"] * 4 + ["dance"] * 2
    row = habits.table(sequences_of(player=["a"] * 10, action=actions), np.arange(2))[0]
    row = named(habits.features, row)
    assert (row["walk"], row["fire"], row["rare actions"]) == pytest.approx((0.4, 0, 0.2))
    assert (row["walk then jump"], row["repetition"]) == pytest.approx((4 / 9, 1 / 9))
    assert (row["jump as action 2"], row["monotony"]) == pytest.approx((1, 13 / 45))
    assert row["looping"] == pytest.approx(4 / 5)


def test_normal_scores_are_normal_and_go_on_past_the_ends():
    values = np.random.default_rng(0).lognormal(size=5000)
    scaling = NormalScores.learn(np.column_stack([values, 0 * values]).astype(np.float32))
    table = np.array([[np.e, 0], [1 / np.e, np.nan], [1e3, 1], [1e6, -1]], np.float32)
    scores = scaling(table)
    np.testing.assert_allclose(scores[:2], [[1, 0], [-1, 0]], atol=0.06)
    assert 3 < scores[2, 0] < scores[3, 0]
    assert scores[2, 1] == -scores[3, 1] > 3
