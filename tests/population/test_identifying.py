import numpy as np
import polars as pl
import pytest
from arena import events, first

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
