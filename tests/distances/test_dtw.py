import itertools
import math

import naive
import numpy as np
import pytest
from dtaidistance import dtw, dtw_ndim
from hypothesis import given
from hypothesis import strategies as st

from playprint import InputError, dtw_distances, player_distances
from playprint.distances import tiles
from playprint.distances.measure import DISTANCES

seeds = st.integers(0, 2**32 - 1)
modes = st.sampled_from(["rows", "joint"])
windows = st.none() | st.sampled_from([0, 0.1, 0.25, 0.5, 1])
sequence_lists = st.lists(
    st.lists(st.sampled_from("ABCD"), min_size=1, max_size=24), min_size=1, max_size=3
)


def random_series(seed, count, rows=3, lengths=(1, 14)):
    """Series with negative values, and about a third of their rows all zero."""
    rng = np.random.default_rng(seed)
    return [
        rng.normal(size=(rows, rng.integers(*lengths))) * (rng.random((rows, 1)) > 0.3)
        for _ in range(count)
    ]


def test_figure_2():
    x, y = list("CDFEB"), list("CADDFEB")
    table = naive.dtw_table(naive.one_hot(x, "ABCDEF"), naive.one_hot(y, "ABCDEF"))
    steps = [
        [0, 1, 2, 3, 4, 5, 6],
        [1, 1, 1, 1, 2, 3, 4],
        [2, 2, 2, 2, 1, 2, 3],
        [3, 3, 3, 3, 2, 1, 2],
        [4, 4, 4, 4, 3, 2, 1],
    ]
    expected = math.sqrt(2) * np.array(steps)
    np.testing.assert_allclose(table[1:, 1:], expected)
    prefixes = [[s[: end + 1] for end in range(len(s))] for s in (x, y)]
    np.testing.assert_allclose(player_distances(*prefixes, method="dtw", mode="joint"), expected)
    assert player_distances([x], [y], method="dtw")[0, 0] == 1


@given(seeds, st.integers(1, 3), st.integers(1, 20), st.integers(1, 4), modes, windows)
def test_the_kernels_equal_the_plain_recurrence(seed, n, m, rows, mode, window):
    a, b = random_series(seed, n, rows), random_series(seed + 1, m, rows)
    expected = [[naive.dtw(x, y, mode, window) for y in b] for x in a]
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(dtw_distances(a, b, mode=mode, window=window), expected, rtol=1e-5)


@given(seeds)
def test_the_kernels_equal_dtaidistance(seed):
    series = random_series(seed, 4, lengths=(2, 60))
    rows, joint = dtw_distances(series), dtw_distances(series, mode="joint")
    for (i, x), (j, y) in itertools.combinations(enumerate(series), 2):
        pairs = zip(x, y, strict=True)
        summed = sum(dtw.distance_fast(p, q, inner_dist="euclidean") for p, q in pairs)
        assert rows[i, j] == pytest.approx(summed, rel=1e-5)
        together = dtw_ndim.distance_fast(x.T.copy(), y.T.copy(), inner_dist="euclidean")
        assert joint[i, j] == pytest.approx(together, rel=1e-5)


@given(seeds, st.sampled_from([1, 30, 1000]))
def test_joint_mode_keeps_its_digits_far_from_zero(seed, offset):
    series = [(s + offset).astype("f4").astype(float) for s in random_series(seed, 3)]
    expected = [[naive.dtw(x, y, "joint") for y in series] for x in series]
    np.testing.assert_allclose(dtw_distances(series, mode="joint"), expected, rtol=2e-5)


@pytest.mark.parametrize(
    "moved",
    [
        lambda s, number: s + 1e5,
        lambda s, number: s + np.array([[1.7e9], [0], [-1e12]]),
        lambda s, number: s + 1.7e9 * (number % 2),
        lambda s, number: np.hstack([s, s + 1.7e9]),
        lambda s, number: s * 1e-200,
        lambda s, number: np.ones((3, 5)) + 1e-9 * s[:, :1] * number,
    ],
    ids=["all", "by row", "by series", "within a series", "tiny", "nearly equal"],
)
@pytest.mark.parametrize(("mode", "window"), [("rows", None), ("joint", None), ("rows", 0.2)])
def test_no_magnitude_loses_its_digits(moved, mode, window):
    series = [moved(s, number) for number, s in enumerate(random_series(0, 6))]
    unit = 2.0 ** np.round(np.log2(np.abs(series[0]).max()))  # so that the oracle cannot underflow
    expected = [
        [unit * naive.dtw(x / unit, y / unit, mode, window) for y in series] for x in series
    ]
    for others in (None, series):
        found = dtw_distances(series, others, mode=mode, window=window)
        np.testing.assert_allclose(found, expected, rtol=1e-5)


@given(seeds, st.integers(0, 20))
def test_the_band_of_equal_lengths_is_dtaidistances(seed, steps):
    x, y = np.random.default_rng(seed).normal(size=(2, 20))
    expected = dtw.distance(x, y, window=steps + 1, inner_dist="euclidean")
    assert dtw_distances([x[None]], [y[None]], window=steps / 20)[0, 0] == pytest.approx(
        expected, rel=1e-5
    )


@pytest.mark.parametrize("method", DISTANCES)
@given(sequence_lists, sequence_lists, modes, windows)
def test_every_method_equals_its_definition(method, a, b, mode, window):
    options = {"method": method, "mode": mode, "window": window}
    expected = [[naive.distance(x, y, **options) for y in b] for x in a]
    np.testing.assert_allclose(player_distances(a, b, **options), expected, rtol=1e-5, atol=1e-6)


@given(sequence_lists, st.none() | st.integers(0, 9), st.booleans())
def test_reduction_options_reach_the_distance(a, coefficients, merge):
    options = {
        "method": "haar-dtw",
        "coefficients": coefficients,
        "padding": "zero",
        "merge": merge,
    }
    expected = [[naive.distance(x, y, **options) for y in a] for x in a]
    np.testing.assert_allclose(player_distances(a, **options), expected, rtol=1e-5, atol=1e-6)


def test_the_run_formula_equals_the_table_on_all_short_strings_and_on_long_ones():
    strings = [list(s) for n in range(1, 9) for s in itertools.product("AB", repeat=n)]
    rng = np.random.default_rng(0)
    for size in rng.integers(1, 120, size=80):
        strings.append(np.repeat(rng.choice(list("ABC"), size), rng.geometric(0.4, size)).tolist())
    tables = dtw_distances([naive.one_hot(string, "ABC") for string in strings])
    np.testing.assert_array_equal(player_distances(strings, method="dtw"), tables)


@pytest.mark.parametrize("mode", ["rows", "joint"])
@pytest.mark.parametrize("window", [None, 0.2])
def test_no_bit_depends_on_order_tiling_or_threads(mode, window, monkeypatch):
    series, options = random_series(0, 90), {"mode": mode, "window": window}
    whole = dtw_distances(series, series, n_jobs=1, **options)
    assert (whole == whole.T).all()
    assert not whole.diagonal().any()
    monkeypatch.setattr(tiles, "_WIDTH", 21)
    order = np.random.default_rng(1).permutation(90)
    shuffled = dtw_distances([series[place] for place in order], n_jobs=3, **options)
    np.testing.assert_array_equal(shuffled, whole[np.ix_(order, order)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dtw_distances([]), "empty"),
        (lambda: dtw_distances([np.ones(3)]), r"a\[0\] has shape"),
        (lambda: dtw_distances([np.ones((2, 3))], [np.ones((3, 2))]), "same number of rows"),
        (lambda: dtw_distances([[[1, 2]], [[np.nan, 1]]]), r"a\[1\] holds NaN"),
        (lambda: dtw_distances([[[1]]], window=5), "from 0 to 1"),
        (lambda: dtw_distances([[[1]]], n_jobs=0), "n_jobs"),
        (lambda: player_distances(["walk", "attack"]), "not a list of actions"),
        (lambda: player_distances("events.csv"), "read_log"),
        (lambda: player_distances([["a"]], method="hmm"), "haar-dtw"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_matrix_beyond_memory_is_refused(monkeypatch):
    monkeypatch.setattr("playprint.memory.total_memory", lambda: 50_000)
    with pytest.raises(InputError, match="100 by 100 distance matrix"):
        player_distances([["a"]] * 100)
