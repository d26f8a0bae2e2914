import numpy as np
import pytest
from scipy import stats

from playprint import InputError, simulate


def test_a_seed_fixes_the_log():
    first, again, other = (simulate(n_players=6, random_state=seed) for seed in (1, 1, 2))
    assert list(first.sequences) == list(again.sequences) != list(other.sequences)
    assert all(player.startswith("simulated") for player in first.players)
    assert sorted(first.labels) == ["G1", "G1", "G2", "G2", "G3", "G3"]


def test_groups_share_their_lengths_and_mix_of_actions():
    log = simulate(n_players=300)
    labels = np.array(log.labels)
    counts = np.array([np.bincount(s._codes, minlength=13) for s in log.sequences])
    lengths = counts.sum(axis=1)
    assert lengths.max() > 4 * lengths.min()
    for column in (lengths, *(counts.T / lengths)):
        assert stats.kruskal(*(column[labels == g] for g in ("G1", "G2", "G3"))).pvalue > 0.002


def test_no_players_is_an_error():
    with pytest.raises(InputError, match="n_players"):
        simulate(n_players=0)


@pytest.mark.parametrize("source", [np.random.default_rng, np.random.RandomState])
def test_a_generator_seeds_the_log_and_none_leaves_it_to_chance(source):
    seeds = (source(1), source(1), None, None)
    first, again, fresh, other = (
        list(simulate(n_players=3, random_state=s).sequences) for s in seeds
    )
    assert first == again != fresh != other


def test_one_player_is_not_called_players(cli, tmp_path):
    said = cli("simulate", "-o", tmp_path / "a.csv", "--players", 1).stdout
    assert said.split()[-3:] == ["1", "simulated", "player"]
