"""The judge and typicality, on synthetic features of players who differ from each other."""

import numpy as np
import pytest
from scipy.stats import binom, norm
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from playprint.judging import leave_pair_out
from playprint.judging.judge import Judge, pair_aurocs
from playprint.judging.samples import Sample
from playprint.judging.typicality import Typicality


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def population(rng, count, shift=0.0, habits=0.5, windows=(2, 9), recordings=1):
    people = []
    for player in range(count):
        habit = habits * rng.normal(size=10) + shift
        for _ in range(recordings):
            size = rng.integers(*windows)
            people.append(Sample(player, habit + rng.normal(size=(size, 10)) / 2**0.5))
    return people


def by_player(rows, players):
    return [Sample(n, rows[players == player]) for n, player in enumerate(np.unique(players))]


def verdict(humans, candidate, seed=0):
    return Judge(humans, candidate).verdict(seed)


def test_the_false_alarm_rate_is_at_most_nominal_when_players_differ_but_the_sides_do_not():
    rng = np.random.default_rng(0)
    verdicts = [verdict(population(rng, 6), population(rng, 4), seed) for seed in range(200)]
    p_values = np.array([v.p_value for v in verdicts])
    for level in (0.01, 0.05, 0.2):  # no more alarms than that rate gives in so many trials
        assert (p_values <= level).sum() <= binom.ppf(0.95, len(p_values), level)
    assert p_values.mean() == pytest.approx(0.5, abs=0.07)
    assert np.mean([v.sample_auroc for v in verdicts]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([v.interval[1] == 1 for v in verdicts]) >= 0.9
    assert all(v.interval[0] < v.interval[1] for v in verdicts)


def test_perfect_separation_leaves_an_interval_that_narrows_with_more_players():
    rng = np.random.default_rng(0)
    few, many = (verdict(population(rng, n), population(rng, n, shift=9)) for n in (4, 24))
    assert (few.likeness, few.sample_auroc, many.likeness) == (0, 1, 0)
    assert few.interval[0] == 0 and few.interval[1] > 2 * many.interval[1] > 0
    assert few.p_value == few.least_p_value == pytest.approx(2 / 70)  # of C(8, 4) ways
    assert many.p_value == 1 / 2000


def test_longer_play_tells_more():
    rng = np.random.default_rng(0)
    sides = (population(rng, 12, shift, habits=0.1, windows=(16, 17)) for shift in (0, 0.25))
    result = verdict(*sides)
    areas = list(result.by_run.values())
    assert list(result.by_run) == [1, 2, 4, 8, 16]
    assert areas == sorted(areas) and areas[0] < 0.8 and areas[-1] > 0.95
    assert result.likeness == pytest.approx(2 * (1 - result.by_run[1]))


def test_one_row_a_player_reaches_the_auroc_of_the_best_classifier():
    rng = np.random.default_rng(0)
    humans, bots = (
        by_player(rng.normal(size=(300, 4)) + shift, np.arange(300)) for shift in (0, 0.5)
    )
    result = verdict(humans, bots)
    assert result.sample_auroc == pytest.approx(norm.cdf(1 / 2**0.5), abs=0.04)  # 1 sigma apart
    assert result.sample_auroc == Judge(humans, bots).auroc(0) and result.p_value == 1 / 2000
    assert Judge(humans, humans, paired=True).auroc(0) == pytest.approx(0.5, abs=0.01)


def test_people_on_both_sides_are_compared_with_themselves():
    rng, players = np.random.default_rng(0), np.arange(12)
    p_values = {0: [], 0.5: []}
    for seed in range(20):
        habits = rng.normal(size=(12, 4))
        for shift, found in p_values.items():
            before, after = (habits + 0.3 * rng.normal(size=(12, 4)) + by for by in (0, shift))
            sides = by_player(before, players), by_player(after, players)
            found.append(Judge(*sides, paired=True).verdict(seed).p_value)
    assert np.mean(p_values[0]) == pytest.approx(0.5, abs=0.15) and np.median(p_values[0.5]) < 0.01


@pytest.mark.parametrize("blocks", [[0, 1, 2, 3, 4], [0, 1, 2, 0, 1]])
def test_each_fold_is_a_true_refit_and_each_pair_is_compared_once(blocks):
    rng = np.random.default_rng(0)
    rows, players, weights = rng.normal(size=(40, 7)), np.arange(40) % 5, rng.random(40)
    labels, compared = np.array([0.0, 0, 1, 1, 0]), np.zeros((5, 5), int)
    for fold in leave_pair_out.folds(rows, players, weights, np.array(blocks)):
        kept = ~np.isin(players, fold.players)
        oracle = Ridge(leave_pair_out._PENALTY, fit_intercept=False)
        oracle.fit(rows[kept], labels[players][kept], (weights / weights.sum())[kept])
        assert fold.weights(labels) == pytest.approx(oracle.coef_)
        assert fold.influence(rows) @ labels == pytest.approx(oracle.predict(rows))
        compared[np.ix_(fold.players, fold.players)] += fold.pairs
    assert (compared[~np.eye(5, dtype=bool)] == 1).all()


def test_auroc_with_ties_matches_scikit_learn():
    low, high = np.random.default_rng(0).integers(5, size=(2, 30)) + np.array([[0.0], [1]])
    table = pair_aurocs(np.concatenate([high, low]), np.repeat([1, 0], 30))
    assert table[0, 1] == pytest.approx(roc_auc_score([0] * 30 + [1] * 30, [*low, *high]))


@pytest.mark.parametrize("length", [1, 8, 40])
def test_typicality_is_near_uniform_for_new_humans_at_any_length(length):
    rng, ranks = np.random.default_rng(length), []
    for _ in range(20):
        humans = population(rng, 16, habits=0.3, windows=(3, 16), recordings=2)
        ranks += list(Typicality(humans).rank(population(rng, 12, 0, 0.3, (length, length + 1)))[0])
    assert np.mean(ranks) == pytest.approx(0.5, abs=0.07)
    assert np.mean(np.array(ranks) <= 0.1) <= 0.12


def test_strangers_get_the_least_typicality_there_is_and_distance_breaks_the_tie():
    rng = np.random.default_rng(0)
    humans = population(rng, 8)
    strangers = [population(rng, 1, shift)[0] for shift in (4, 12, 8)]
    ranks, excess = Typicality(humans).rank(strangers)
    assert ranks == pytest.approx([1 / 9] * 3) and 1 < excess[0] < excess[2] < excess[1]


def test_a_trained_judge_places_new_rows_and_pays_nothing_for_overshooting():
    rng = np.random.default_rng(0)
    humans, bots = (by_player(rng.normal(size=(400, 3)) + by, np.arange(400) % 8) for by in (0, 3))
    trained = Judge(humans, bots).trained()
    places = [trained(Sample(0, np.full((1, 3), at))) for at in (3.0, 1.5, 0.0, -6.0)]
    assert places[:3] == pytest.approx([0, 0.5, 1], abs=0.05) and places[3] < 0
