from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from arena import events, first, read

import playprint


@pytest.fixture(scope="module")
def known():
    return events(range(1000, 1040), length=100)


def accounts(people, day=1, prefix="u", length=150):
    return events(people, day=day, prefix=prefix, sessions=1, length=length)


def best(result):
    """Whether each account's first match is right, and its probability."""
    rows = [
        (p.player[1:] == p.matches[0].player[1:], p.matches[0].probability) for p in result.players
    ]
    return tuple(map(np.array, zip(*rows, strict=True)))


def test_accounts_find_owners_whom_the_model_never_saw(population, known):
    result = population.identify(known, accounts(range(1000, 1040)), top=3)
    right, chances = best(result)
    assert right.mean() > 0.85
    assert (np.diff(chances) <= 0).all()
    for each in result.players:
        own = [match.probability for match in each.matches]
        assert len(own) == 3
        assert own == sorted(own, reverse=True)
        assert sum(own) < 1
    assert sum(group == (group[0], f"u{group[0][1:]}") for group in result.owners) >= 30


def test_probabilities_hold_when_half_the_owners_are_absent(population, known):
    days = [accounts(range(1000, 1080), day, prefix) for day, prefix in enumerate("uv", 1)]
    result = population.identify(known, pl.concat(days))
    right, chances = best(result)
    absent = np.array([int(each.player[1:]) >= 1040 for each in result.players])
    assert result.prior == pytest.approx(0.5, abs=0.12)
    assert chances.mean() == pytest.approx(right.mean(), abs=0.1)
    assert right[chances > 0.8].mean() > 0.85
    assert chances[absent].mean() < 0.25


def test_play_that_says_little_gets_a_low_probability(population, known):
    assert best(population.identify(known, first(accounts(range(1000, 1040)), 4)))[1].max() < 0.2


def test_one_log_is_grouped_by_owner(population):
    twins = [accounts(range(1000, 1010), day, prefix, 500) for day, prefix in enumerate("uvw")]
    result = population.identify(pl.concat([*twins, accounts(range(1010, 1040), length=500)]))
    pure = [group for group in result.owners if len({name[1:] for name in group}) == 1]
    assert len(pure) >= max(8, len(result.owners) - 2)
    assert all(m.player != each.player for each in result.players for m in each.matches)


def test_strangers_are_not_grouped(population):
    assert len(population.identify(accounts(range(1000, 1100))).owners) <= 1


def test_one_account_alone_is_refused(population):
    with pytest.raises(playprint.InputError, match="second log"):
        population.identify(accounts([1000]))


@pytest.mark.parametrize(("keys", "share"), [("look", 1), ("look", 0.9), ("look heal", 0.97)])
def test_strangers_who_only_repeat_the_same_keys_are_not_matched(population, known, keys, share):
    def pressing(log):
        kept = np.random.default_rng(len(log)).random(len(log)) > share
        actions = np.where(kept, log["action"].to_numpy(), np.resize(keys.split(), len(log)))
        return log.with_columns(action=pl.Series(actions.tolist()))

    idle, strangers = pressing(events([1500], length=200)), pressing(accounts(range(1600, 1610)))
    for people in (idle, pl.concat([known, idle])):
        assert best(population.identify(people, strangers))[1].max() < 0.25
    assert population.identify(strangers).owners == ()


def test_where_everyone_has_one_action_only_numbers_that_stand_still_say_little():
    def moving(log):
        return log.with_columns(action=pl.lit("move"))

    def still(log):
        return moving(log).with_columns(time=pl.int_range(pl.len()), aim=0.0)

    model, people = playprint.Population(1).fit(read(moving(events(range(100))))), range(1000, 1005)
    known, unknown = events(people, length=200), accounts(people, length=400)
    assert best(model.identify(moving(known), moving(unknown)))[1].max() > 0.7
    assert best(model.identify(still(events([1500])), still(unknown)))[1].max() < 0.2


def test_an_account_that_bears_a_known_players_id_is_not_taken_for_that_player(population, known):
    ids = {"u1005": "p1002", "u1002": "p1005", "u1003": "p1003"}
    owned = accounts([1005, 1002, 1003], length=500).with_columns(pl.col("player").replace(ids))
    stranger = first(accounts([1500]), 3).with_columns(player=pl.lit("p1004"))
    result = population.identify(known, pl.concat([owned, stranger, accounts([1004], length=500)]))
    groups = ("p1002", "p1005"), ("p1003", "p1003"), ("p1004", "u1004"), ("p1005", "p1002")
    assert result.owners == groups
    owners = dict(result.to_frame().select("player", "owner").rows())
    assert owners == {"p1005": 1, "p1003": 2, "u1004": 3, "p1002": 4, "p1004": None}


def alternates(people, count, **options):
    """`count` accounts of each person: `a1005` and `b1005` are one person's."""
    letters = "abcdefghijklmnopqrstuvwxyz"[:count]
    return pl.concat(events(people, day=n, prefix=c, **options) for n, c in enumerate(letters))


def test_in_one_log_a_probability_is_that_two_accounts_have_one_owner(population):
    result = population.identify(alternates(range(1000, 1015), 6, length=200))
    right, chances = best(result)
    assert chances.mean() == pytest.approx(right.mean(), abs=0.1)
    assert np.mean([each.matches[3].probability for each in result.players]) > 0.7


def test_a_learnt_log_may_hold_alternate_accounts(tmp_path):
    log = alternates(range(40), 6, length=200)
    playprint.Population(1, n_jobs=1).fit(read(log)).save(tmp_path / "model")
    model = playprint.load(tmp_path / "model")
    result = model.identify(log)
    right, chances = best(result)
    assert chances.mean() == pytest.approx(right.mean(), abs=0.2)
    assert sum(len({name[1:] for name in group}) == 1 for group in result.owners) >= 25
    assert len(model.identify(events(range(1000, 1060), length=200)).owners) <= 2


@pytest.mark.parametrize(("people", "count", "sessions"), [(12, 1, 2), (8, 20, 2), (30, 8, 1)])
def test_too_few_people_give_a_ranking_without_probabilities(people, count, sessions):
    model = playprint.Population(1, n_jobs=1).fit(
        read(alternates(range(people), count, length=400 // sessions, sessions=sessions))
    )
    result = model.identify(alternates(range(1000, 1010), 3, length=200))
    right, chances = best(result)
    assert right.mean() > 0.7
    assert set(chances) == {None}
    assert (result.prior, result.owners) == (None, ())
    assert "no probabilities" in result.warnings[-1]
    assert "without probabilities" in result.to_html()
    assert result.to_frame()["probability"].null_count() == len(result.to_frame())


def test_odds_that_took_alternates_for_strangers_are_withheld():
    """As a model of format 2 holds them."""
    log = alternates(range(40), 6, length=200)
    model = playprint.Population(1, n_jobs=1).fit(read(log))
    calibration = replace(model._fitted.calibration, alternates=None)
    model._fitted = replace(model._fitted, calibration=calibration)
    result = model.identify(log)
    assert result.prior is None
    assert "Learn it again" in result.warnings[-1]
