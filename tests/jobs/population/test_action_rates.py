import numpy as np
import polars as pl
import pytest

from playprint import read_log
from playprint.jobs.compare.action_rates import action_rates
from playprint.jobs.learn.action_counts import ActionCounts
from playprint.play.inputs import as_sequences
from playprint.play.table import Play


def players(count, seed, more=1.0):
    """Each has a few favourites among 40 actions, so that most never use a given one."""
    rng = np.random.default_rng(seed)
    tastes = rng.dirichlet([5 * more, *[0.1] * 39], count)
    codes = np.concatenate([rng.choice(40, 50, p=taste) for taste in tastes])
    ids = [f"{seed}-{number // 50}" for number in range(len(codes))]
    return pl.DataFrame({"player": ids, "action": [f"a{code:02}" for code in codes]})


def changes(population, candidate):
    both = Play.of(read_log(pl.concat([population, candidate])))
    theirs, ours = map(both.take, np.split(np.arange(len(both)), [len(population) // 50]))
    found = action_rates(ActionCounts.of(theirs), ours, (theirs, ours))
    return {rate.action: rate.change for rate in found}


@pytest.mark.parametrize("sizes", [(20, 200), (200, 20)])
def test_players_who_are_alike_seldom_differ_whichever_side_is_larger(sizes):
    trials = [changes(players(sizes[0], s), players(sizes[1], 100 + s)) for s in range(20)]
    assert sum(map(bool, trials)) <= 2
    assert changes(players(sizes[0], 0), players(sizes[1], 1, more=4))["a00"] == "more"


def test_a_log_gives_each_actions_users_usual_first_use_and_mean_share():
    counts = ActionCounts.of(Play.of_sessions(as_sequences(map(list, ["aaba", "bc", "aaab"]))))
    assert (counts.users.tolist(), counts.onsets.tolist()) == ([2, 3, 1], [1, 3, 2])
    np.testing.assert_allclose(counts.means, [1 / 2, 1 / 3, 1 / 6])
