import numpy as np
import polars as pl
import pytest

import playprint
from playprint.features.aiming import Aiming
from playprint.play.log import Sequences

REST = [0] * 20
ARC = [50, 100, 200, 400, 200, 100, 50]


def played(*sessions, field="turn", fps=50):
    values = np.concatenate(sessions, dtype=float)
    offsets = np.cumsum([0, *map(len, sessions)])
    times = np.concatenate([np.arange(len(each)) / fps for each in sessions])
    return Sequences(("look",), np.zeros(len(values), "i"), offsets, times, {field: values}, 1.0)


def habits(sequences, aiming=None, first=None):
    aiming = aiming or Aiming("turn", 0, 100)
    names = [feature.name for feature in aiming.features]
    return [dict(zip(names, row, strict=True)) for row in aiming.table(sequences, first)]


def test_a_key_turns_at_one_speed_and_a_hand_in_arcs():
    key, hand = habits(played(REST + [120] * 10 + REST, REST + ARC + REST))
    assert key["constant turning"] == pytest.approx(9 / 10)
    assert key["turning"] == pytest.approx(10 / 49)
    assert (key["abrupt starts"], key["abrupt stops"], key["smooth turns"]) == (1, 1, 0)
    assert (hand["abrupt starts"], hand["abrupt stops"], hand["smooth turns"]) == (0, 0, 1)
    assert hand["constant turning"] == hand["snaps"] == 0
    assert hand["flicks"] == pytest.approx(60 / (44 / 50))  # of events with known neighbours


def test_a_snap_is_counted_and_a_step_that_a_lost_frame_doubled_is_not():
    snap, lost = habits(played([*REST, 900, *REST], [*REST, 200, 200, 400, 200, 200, *REST]))
    assert snap["snaps"] == snap["instant flicks"] == snap["dead stops"] == pytest.approx(3000 / 38)
    assert lost["snaps"] == lost["instant flicks"] == lost["dead stops"] == 0


def test_a_flick_is_corrected_only_by_a_small_turn_that_follows_soon():
    endings = ([0, 0, -80, -80], [0, 0, 80, 80], [*REST, -80, -80], [-speed for speed in ARC])
    rows = habits(played(*(REST + ARC + ending + REST for ending in endings)))
    assert [(r["overshoots"], r["undershoots"]) for r in rows] == [(1, 0), (0, 1), (0, 0), (0, 0)]


def test_no_turn_spans_two_sessions_and_what_was_not_seen_is_nan():
    (both,) = habits(played(REST + [200] * 2, [-200] * 3 + REST), first=np.array([0, 2]))
    assert both["reversals"] == 0
    (still,) = habits(played(REST))
    assert still["turning"] == 0
    assert np.isnan([still["constant turning"], still["overshoots"]]).all()


@pytest.mark.parametrize("circle", [360, 2 * np.pi, 65536])
def test_an_angle_in_any_unit_gives_what_its_rate_gives(circle):
    rates = np.random.default_rng(0).normal(40, 150, 3000) * (np.arange(3000) % 40 < 15)
    by_rate = played(rates)
    by_angle = played(np.cumsum(rates / 50) % 360 * circle / 360, field="viewYaw")
    tables = [Aiming.learn(each).table(each) for each in (by_rate, by_angle)]
    np.testing.assert_allclose(*tables, rtol=1e-4)


def test_one_wild_event_or_a_resend_moves_little():
    rates = np.tile(REST + ARC, 100) * np.repeat([1.0, -1.0], 1350)
    clean, wild = played(rates), played(np.where(np.arange(2700) == 1000, 1e300, rates))
    assert Aiming.learn(wild).usual == Aiming.learn(clean).usual
    (before,), (after,) = habits(clean), habits(wild)
    assert after["snaps"] == pytest.approx(60 / 54, rel=0.01)
    assert after["smooth turns"] == before["smooth turns"]
    assert after["turning"] == pytest.approx(before["turning"], abs=0.001)
    twice = np.sort([*range(2700), 23, 500])
    resent = Sequences(
        ("look",), clean.codes[twice], np.array([0, 2702]), clean.times[twice],
        {"turn": rates[twice]}, 1.0,
    )  # fmt: skip
    assert habits(resent) == [before]


@pytest.mark.parametrize("field", ["x", "turn_number", "return"])
def test_a_log_without_a_view_has_no_aiming(field):
    assert Aiming.learn(played([*REST, *ARC, -50], field=field)) is None


def test_a_count_of_turns_in_a_board_game_is_no_view():
    assert Aiming.learn(played(np.arange(50))) is None


def test_a_population_of_views_finds_the_snaps_and_keeps_them(tmp_path):
    def log(prefix, count, snap):
        rng, frames = np.random.default_rng(count), []
        for player in range(count):
            sizes = rng.normal(0, 1, 30)
            turn = np.concatenate([np.multiply(REST + ARC, size) for size in sizes])
            turn[10::54] = snap * rng.choice([-1, 1], 15)
            rows = {"time": np.arange(len(turn)) / 50, "action": "look", "turn": turn}
            frames.append(pl.DataFrame({"player": f"{prefix}{player}", **rows}))
        return playprint.read_log(pl.concat(frames), fields=["turn"])

    playprint.Population().fit(log("p", 30, 0)).save(tmp_path / "model")
    (bots,) = playprint.load(tmp_path / "model").compare(bots=log("b", 8, 600)).candidates
    assert any("instant" in tell.text for tell in bots.tells)
