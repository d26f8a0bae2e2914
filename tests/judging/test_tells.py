import numpy as np
import pytest

from playprint.judging.samples import Sample
from playprint.judging.tells import Feature, changed_tells, find_tells

FEATURES = [Feature(f"f{n}", f"it does f{n}", "times a second") for n in range(40)]


def side(rng, players, shift=(), rows=10, habits=None):
    habits = rng.normal(5, 0.3, (players, 40)) if habits is None else habits
    moved = habits + np.pad(np.array(shift, float), (0, 40 - len(shift)))
    return [Sample(p, own + rng.normal(0, 0.3, (rows, 40))) for p, own in enumerate(moved)]


@pytest.mark.parametrize("sizes", [(7, 6), (200, 5), (40, 40)])
def test_like_sides_seldom_have_a_tell(sizes):
    rng = np.random.default_rng(0)
    found = [find_tells(*(side(rng, n, rows=2) for n in sizes), FEATURES, s) for s in range(100)]
    assert sum(map(bool, found)) <= 9


@pytest.mark.parametrize("sizes", [(7, 6), (200, 5)])
def test_tells_come_strongest_first_and_give_their_direction(sizes):
    rng = np.random.default_rng(0)
    low, high = find_tells(side(rng, sizes[0]), side(rng, sizes[1], [2, -4]), FEATURES, 0)
    assert (low.value, high.value) == pytest.approx((1, 7), abs=0.4)
    assert low.text.startswith("it does f1 ")
    assert low.text.endswith("(too low)")
    assert high.text.endswith("(too high)")
    assert low.value < 4 < low.usual[0] < 5 < low.usual[1] < 6


def test_a_feature_that_repeats_another_is_told_once():
    rng = np.random.default_rng(0)
    sides = side(rng, 20), side(rng, 20, [3, 0, 2])
    for sample in (*sides[0], *sides[1]):
        sample.rows[:, 1] = 60 * sample.rows[:, 0]
    assert [tell.column > 1 for tell in find_tells(*sides, FEATURES, 0)] == [False, True]


def test_the_same_people_on_both_sides_show_a_change_smaller_than_their_differences():
    rng = np.random.default_rng(0)
    habits = rng.normal(5, 2, (30, 40))
    sides = side(rng, 30, habits=habits), side(rng, 30, [0.4], habits=habits)
    assert find_tells(*sides, FEATURES, 0) == ()
    assert [tell.column for tell in find_tells(*sides, FEATURES, 0, paired=True)] == [0]


def test_less_play_is_no_tell_though_it_has_more_zeros():
    rng = np.random.default_rng(0)
    rates = [rng.poisson(0.02 * length, (300, 1, 40)) / length for length in (1000, 10)]
    sides = ([Sample(p, rows) for p, rows in enumerate(each)] for each in rates)
    assert find_tells(*sides, FEATURES, 0) == ()


def test_missing_and_constant_features_are_passed_over():
    rng = np.random.default_rng(0)
    sides = side(rng, 10), side(rng, 10, [3, 3, 3])
    for sample in (*sides[0], *sides[1]):
        sample.rows[:, 0], sample.rows[::2, 2] = 0.1, np.nan
    for sample in sides[1]:
        sample.rows[:, 1] = np.nan
    assert [tell.column for tell in find_tells(*sides, FEATURES, 0)] == [2]


def test_changed_tells_say_which_way_each_went():
    rng = np.random.default_rng(0)
    sides = side(rng, 10), side(rng, 8, [4, 0, 3]), side(rng, 8, [0, 2, 3])
    mended, broken = changed_tells(*sides, FEATURES, 0, baseline_name="old")
    assert (mended.column, broken.column) == (0, 1)
    assert "; old " in mended.text
    assert (mended.text.split()[-1], broken.text.split()[-1]) == ("(closer)", "(further)")
