import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playprint import player_distances, similar
from playprint.distances import nearest
from playprint.distances.dtw_bounds import pack, query_of, within_cutoff
from playprint.distances.measure import Measure
from playprint.play.inputs import as_sequences

seeds = st.integers(0, 2**32 - 1)
shapes = st.sampled_from([(2, 4), (3, 30), (8, 200), (60, 40)])  # actions, and the most events
reductions = st.fixed_dictionaries(
    {
        "coefficients": st.sampled_from([None, None, 0, 5, 100]),
        "padding": st.sampled_from(["stretch", "zero"]),
        "merge": st.booleans(),
    }
)


@pytest.fixture(autouse=True, scope="module")
def pruned_at_any_size():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nearest, "_LEAST_PRUNED", 1)
        patch.setattr(nearest, "_TILE_WIDTH", 50)
        yield


def play(seed, count, n_actions, longest):
    """Sequences of a few styles, with copies. The first alone has the last action."""
    rng = np.random.default_rng(seed)
    styles = rng.dirichlet(np.full(n_actions, 0.4), 5)
    lists = [
        np.repeat(rng.choice(n_actions, rng.integers(1, longest), p=style), rng.integers(1, 4))
        for style in rng.choice(styles, count)
    ]
    lists[::7] = [lists[place] for place in rng.integers(count, size=len(lists[::7]))]
    lists[0] = np.append(lists[0], 999)
    return as_sequences([each.tolist() for each in lists])


def from_the_matrix(matrix, owners, count):
    sessions, distances = np.full((len(matrix), count), -1), np.full((len(matrix), count), np.inf)
    for q, row in enumerate(matrix):
        closest = {}
        for session in np.argsort(row, kind="stable")[: np.isfinite(row).sum()]:
            closest.setdefault(owners[session], session)
        found = list(closest.values())[:count]
        sessions[q, : len(found)], distances[q, : len(found)] = found, row[found]
    return sessions, distances


@given(seeds, shapes, reductions, st.sampled_from([1, 3, 8, 200]), st.booleans())
def test_the_neighbours_are_those_of_the_full_matrix(seed, shape, options, count, per_column):
    everyone, rng = play(seed, 342, *shape), np.random.default_rng(seed)
    queries, known, measure = everyone[:12], everyone[12:], Measure(**options)
    owners = np.cumsum(rng.random(len(known)) < 0.6)
    keys, barred = owners % 3, rng.integers(-1, 3, len(queries))
    matrix = player_distances(queries, known, **options)
    if per_column:
        matrix /= measure.columns(queries)[:, None] + measure.columns(known)
    matrix[barred[:, None] == keys] = np.inf

    index = pickle.loads(pickle.dumps(nearest.Index.of(measure, known, owners)))
    assert index.pruning
    found = index.nearest(queries, count, barred, keys, per_column)
    np.testing.assert_array_equal(found, from_the_matrix(matrix, owners, count))


@pytest.mark.parametrize(
    "options", [{}, {"method": "dtw"}, {"method": "transitions"}, {"mode": "joint"}, {"window": 0}]
)
def test_a_search_can_stop_at_a_limit_and_skip_the_first_sessions(options):
    sequences, owners = play(0, 150, 3, 12), np.arange(150)
    index = nearest.Index.of(Measure(**options), sequences, owners)
    matrix = player_distances(sequences, **options)
    limit = np.sort(matrix, axis=None)[1000]
    matrix[matrix > limit] = matrix[:, index.order[:40]] = np.inf
    found = index.nearest(sequences, 4, start=40, limit=limit)
    np.testing.assert_array_equal(found, from_the_matrix(matrix, owners, 4))


@pytest.mark.parametrize("options", [{}, {"method": "frequency"}])
def test_a_shortlist_confines_the_search(options):
    sequences, owners = play(0, 100, 3, 12), np.arange(100) // 2
    shortlist = np.random.default_rng(0).integers(100, size=(100, 40))
    matrix, rows = np.full((100, 100), np.inf), np.arange(100)[:, None]
    matrix[rows, shortlist] = player_distances(sequences, **options)[rows, shortlist]
    index = nearest.Index.of(Measure(**options), sequences, owners)
    found = index.nearest(sequences, 3, shortlist=shortlist)
    np.testing.assert_array_equal(found, from_the_matrix(matrix, owners, 3))


@given(seeds, st.sampled_from([1, 10, 50]))
def test_ties_at_zero_go_to_the_earliest_players(seed, top):
    rng = np.random.default_rng(seed)
    lists = [rng.choice(3, rng.integers(1, 9), p=[0.9, 0.05, 0.05]).tolist() for _ in range(300)]
    matrix, names = player_distances(lists), sorted(map(str, range(len(lists))))
    matrix = matrix[np.ix_(*[list(map(int, names))] * 2)]  # ties follow the order of the ids
    pairs = np.argwhere(np.triu(matrix == 0, 1))[:top]
    found = similar(lists, top=top).pairs
    assert [[each.player, each.other] for each in found] == np.array(names)[pairs].tolist()


def bounds_of(sequences, measure):
    series, size = measure.prepare(sequences), len(sequences)
    blocks, places, found = pack(series, np.arange(size)), np.empty(size, int), np.empty(size)
    query = query_of(series, 0, blocks.scales, series.lengths.max())
    chosen, spans = np.arange(size // 32), np.ones(size, np.float32)
    assert within_cutoff(query, blocks, chosen, np.inf, spans, places, found) == size
    return found


@given(seeds, shapes, reductions)
def test_no_bound_exceeds_its_distance(seed, shape, options):
    sequences = play(seed, 96, *shape)
    exact = player_distances(sequences[:1], sequences, **options)[0]
    assert (bounds_of(sequences, Measure(**options)) <= exact * 1.0001).all()


def test_the_bounds_are_close_enough_to_prune():
    sequences = as_sequences(np.random.default_rng(0).integers(6, size=(64, 100)).tolist())
    exact = player_distances(sequences[:1], sequences)[0]
    assert (bounds_of(sequences, Measure()) >= 0.8 * exact).all()
