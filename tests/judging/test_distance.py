import numpy as np
import pytest

from playprint.judging.distance import HumanSpread, change
from playprint.judging.samples import Sample

WIDTH, ROWS = 30, 20
APART = np.sqrt(2 * WIDTH * (1 + 1 / ROWS))  # two people, by arithmetic


def side(rng, players, distance=0.0):
    habits = rng.normal(distance * APART / np.sqrt(WIDTH), 1, (players, WIDTH))
    return [Sample(p, own + rng.normal(size=(ROWS, WIDTH))) for p, own in enumerate(habits)]


@pytest.mark.parametrize("truth", [0, 1, 4])
@pytest.mark.parametrize("players", [3, 20])
def test_distance_is_right_on_average_however_few_the_players(truth, players):
    rng = np.random.default_rng(0)
    found = [HumanSpread.of(side(rng, 12)).distance(side(rng, players, truth)) for _ in range(40)]
    assert np.mean([each._squared for each in found]) == pytest.approx(truth**2, 0.1, 0.04)


@pytest.mark.parametrize("truth", [0, 1, 4])
def test_the_interval_holds_the_distance_that_many_more_runs_give(truth):
    rng = np.random.default_rng(0)
    spread = HumanSpread.of(side(rng, 60))
    settled = spread.distance(side(rng, 2000, truth)).value
    intervals = [spread.distance(side(rng, 4, truth)).interval for _ in range(100)]
    assert sum(low <= settled <= high for low, high in intervals) >= 92
    assert np.median(np.diff(intervals)) < 0.7


def test_an_unchanged_agent_seldom_reads_as_changed_and_a_changed_one_does():
    rng = np.random.default_rng(0)
    spread = HumanSpread.of(side(rng, 12))

    def verdicts(before, after):
        pairs = ([spread.distance(side(rng, 4, d)) for d in (before, after)] for _ in range(100))
        return [change(*pair).verdict for pair in pairs]

    assert verdicts(3, 3).count("same") >= 92
    assert verdicts(3, 2).count("closer") >= 95
    assert verdicts(2, 3).count("further") >= 95


def test_a_far_worse_build_is_caught_though_its_runs_are_uneven():
    rng = np.random.default_rng(0)
    spread = HumanSpread.of(side(rng, 12))
    uneven = [Sample(n, side(rng, 1, far)[0].rows) for n, far in enumerate([3, 5, 7, 9])]
    assert change(spread.distance(side(rng, 4, 0.5)), spread.distance(uneven)).verdict == "further"


def test_the_runs_that_it_asks_for_settle_a_change():
    rng = np.random.default_rng(1)
    spread = HumanSpread.of(side(rng, 40))

    def trial(runs):
        return change(*(spread.distance(side(rng, runs, d)) for d in (3, 2.85)))

    runs = int(np.median([each.runs for each in map(trial, [4] * 40) if each.runs]))
    assert runs > 4
    assert [each.verdict for each in map(trial, [runs] * 40)].count("closer") >= 20


def test_the_same_people_on_both_sides_are_not_counted_as_noise_twice():
    rng = np.random.default_rng(0)
    humans = side(rng, 20)
    shifted = [Sample(each.player, each.rows + 0.1 * APART / np.sqrt(WIDTH)) for each in humans]
    assert HumanSpread.of(humans).distance(shifted).value == 0
    assert HumanSpread.of(humans).distance(shifted, paired=True).value == pytest.approx(0.1, 0.3)


def test_too_few_or_identical_players_give_no_figure():
    rng = np.random.default_rng(0)
    assert HumanSpread.of(side(rng, 2)) is None
    assert HumanSpread.of([Sample(p, np.ones((3, 4))) for p in range(5)]) is None
    assert HumanSpread.of(side(rng, 5)).distance(side(rng, 1)) is None
