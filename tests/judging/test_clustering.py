import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from playprint.judging.clustering import assign, find_clusters
from playprint.judging.traits import contrast, strongest


def around(centres, size, spread, seed=0):
    labels = np.repeat(np.arange(len(centres)), size)
    noise = np.random.default_rng(seed).normal(0, spread, (len(labels), centres.shape[1]))
    return centres[labels] + noise, labels


@pytest.mark.parametrize("count", [2, 7, 26])
def test_planted_groups_are_found_and_stable(count):
    points, labels = around(np.eye(30)[:count], 8, 0.06)
    found = find_clusters(points, None, 0, most=60)
    assert adjusted_rand_score(labels, assign(points, found.centres).cluster) == 1
    assert found.stabilities.min() > 0.95
    assert len(found.counts) < max(20, 2 * count)  # it stops once larger counts do badly


def test_groups_within_groups_are_found_and_the_coarser_count_is_named():
    centres = np.eye(10)[:8] + 1.6 * np.repeat(np.eye(10)[8:], 4, axis=0)
    points, labels = around(centres, 15, 0.19)
    found = find_clusters(points, None, 0, most=12)
    scores = {each.n_clusters: each.silhouette for each in found.counts}
    assert adjusted_rand_score(labels, assign(points, found.centres).cluster) > 0.95
    assert scores[2] > scores[8]
    assert found.doubts("segment", "--segments")[0].endswith("pass --segments 2.")


def test_noise_is_called_weak_flat_and_unstable():
    found = find_clusters(np.random.default_rng(0).normal(size=(200, 20)), None, 0, most=10)
    notes = " ".join(found.doubts("cluster", "--clusters"))
    assert all(word in notes for word in ("overlap a great deal", "is flat", "unstable"))


def test_only_the_clusters_that_cut_a_group_are_unstable():
    points, _ = around(np.eye(20)[[0, 0, 1, 2]], 30, 0.05)
    found = find_clusters(points, 4, 0, most=4)
    halves = found.centres[:, 0] > 0.5
    assert halves.sum() == 2
    assert found.stabilities[halves].max() < 0.75 < 0.99 < found.stabilities[~halves].min()


def test_evenly_spaced_points_give_every_count_asked_for():
    points = np.arange(8.0)[:, None]
    for count in range(1, 9):
        centres = find_clusters(points, count, 0, most=8).centres
        assert len(set(assign(points, centres).cluster)) == count


def test_fit_runs_from_one_at_the_centre_to_zero_at_the_border():
    members = assign(np.array([[0.0], [1], [2], [9]]), np.array([[0.0], [4], [10]]))
    assert members.cluster.tolist() == [0, 0, 0, 2]
    assert members.runner_up.tolist() == [1, 1, 1, 1]
    np.testing.assert_allclose(members.fit, [1, 2 / 3, 0, 0.8])


def test_traits_keep_their_direction_and_leave_out_noise():
    values, inside = np.random.default_rng(0).normal(size=(200, 20)), np.arange(200) < 50
    values[inside, :3] += [1, -3, 2]
    dense = contrast(values, inside, 0).effects
    np.testing.assert_allclose(contrast(sparse.csr_array(values), inside, 0).effects, dense)
    np.testing.assert_allclose(dense, [1, -3, 2, *[0] * 17], atol=0.5)
    assert strongest(np.abs(dense), ["a", "b", "b", *"c" * 17]) == [1, 0]
    values[inside, 1] = np.nan
    assert contrast(values, inside, 0).effects[1] == 0
