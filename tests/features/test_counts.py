from collections import Counter
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from playprint.features.channel_counts import ChannelCounts
from playprint.features.counts import Counts
from playprint.features.scaling import NormalScores
from playprint.features.search import search
from playprint.features.shares import residuals
from playprint.play.channels import Channel
from playprint.play.inputs import as_sequences

VALUES = st.lists(
    st.sampled_from([np.nan, -0.0, 0, 1, 2.5, 3, 7, 1e9]) | st.floats(-9, 9), min_size=1
)


def counted(counts, values):
    hits, trials = np.zeros((2, 1, counts.size), np.float32)
    counts.count(values, np.array([0, len(values)]), np.array([0, 1]), hits, trials)
    return hits[0], trials[0]


@given(learnt=VALUES, own=VALUES)
def test_a_channels_counts_are_what_its_sentences_say(learnt, own):
    counts, values = (
        ChannelCounts.learn(Channel("x"), np.array(learnt, float)),
        np.array(own, float),
    )
    hits, trials = counted(counts, values)
    seen, edges = values[~np.isnan(values)], counts.knots[counts.edges]
    below, steps = [(seen <= edge).sum() for edge in edges], np.diff(seen)
    plain = [*below, *np.diff(below), *((seen == value).sum() for value in counts.favourites)]
    assert hits[: len(plain)].tolist() == plain
    found = {each.name: pair for each, *pair in zip(counts.features(""), hits, trials, strict=True)}
    mode = max(Counter(seen.tolist()).values(), default=0)
    assert found["x had one and the same value"] == [mode * (mode > 1), len(seen)]
    assert found["x was exactly the same as the time before"] == [(steps == 0).sum(), len(steps)]
    assert (
        found["x rose after a fall, or fell after a rise,"][0] == (steps[1:] * steps[:-1] < 0).sum()
    )


def test_one_wild_value_moves_no_count_by_more_than_its_neighbours():
    values = np.random.default_rng(0).normal(size=200).round(1)
    counts, wild = (
        ChannelCounts.learn(Channel("x"), values),
        np.where(np.arange(200) == 9, 1e12, values),
    )
    before, after = (counted(counts, v)[0] for v in (values, wild))
    assert 1 <= abs(before - after).max() <= 3


@given(knots=st.lists(st.floats(-9, 9) | st.floats(allow_nan=False), max_size=255), values=VALUES)
def test_the_search_is_numpys(knots, values):
    knots = np.sort(np.array(knots, float))
    values = np.array([*values, *knots, np.inf, -np.inf], float)
    plain = np.where(np.isnan(values), 0, np.searchsorted(knots, values))
    assert search(knots, values).tolist() == plain.tolist()


@given(st.lists(st.text("abc", min_size=1, max_size=40), min_size=1, max_size=4))
def test_the_counts_of_actions_are_those_of_a_walk_through_each_session(sessions):
    sequences = as_sequences([list(each) for each in sessions])
    counts = Counts.learn(sequences, {})
    tally = counts.tally(sequences, np.array([0, len(sessions)]))
    pairs = Counter(pair for each in sessions for pair in pairwise(each))
    actions, followers, looped = Counter("".join(sessions)), {}, []
    for run in (each[n : n + 3] for each in sessions for n in range(len(each) - 2)):
        looped += [followers[run[:2]] == run[2]] if run[:2] in followers else []
        followers[run[:2]] = run[2]
    plain = {action: (uses, actions.total()) for action, uses in actions.items()}
    plain |= {f'"{a}" then "{b}"': (uses, pairs.total()) for (a, b), uses in pairs.items()}
    plain |= {
        "rare actions": (0, actions.total()),
        "repetition": (sum(uses for (a, b), uses in pairs.items() if a == b), pairs.total()),
        "monotony": (max(actions.values()), actions.total()),
        "looping": (sum(looped), len(looped)),
    }
    found = zip(counts.features, tally.hits[0], tally.trials[0], strict=True)
    assert {each.name: (hits, trials) for each, hits, trials in found} == plain


def test_the_ends_are_the_shares_of_sessions_with_each_first_and_last_action():
    sequences = as_sequences([list("abbbba"), list("b"), list("aab")])
    ends = Counts.learn(sequences, {}).tally(sequences, np.array([0, 2, 3])).ends
    # Four first events, and the last and the last but one. The commonest action is "b".
    assert ends[:, ::3].tolist() == [[0.5, 1, 1, 1, 0.5, 1], [0, 0, 1, 1, 1, 0]]
    assert (ends.reshape(2, 6, 3).sum(2) == 1).all()


def test_residuals_in_32_bits_are_those_of_the_plain_formula():
    rng = np.random.default_rng(0)
    trials = rng.integers(0, 300, (200, 37)).astype(np.float32)
    hits = np.floor((trials + 1) * rng.random(trials.shape)).astype(np.float32)
    means, variances = rng.uniform(0.01, 1.5, (2, 37)).astype(np.float32)
    found, shown = residuals(hits, trials, np.arange(200), means, variances)

    def gaps(counts):
        return np.arcsin(np.sqrt(counts.astype(float) / np.maximum(trials, 1))) - means

    plain = np.where(trials > 0, gaps(hits) / np.sqrt(variances + 1 / (4 * trials + 2)), np.nan)
    forgiven = hits - np.clip(hits - np.sin(means) ** 2 * trials, -1, 1)
    np.testing.assert_allclose(found, plain, atol=1e-4)
    np.testing.assert_allclose(shown, 2 * abs(gaps(forgiven)) * np.sqrt(trials), atol=1e-3)


def test_normal_scores_interpolate_between_knots_and_go_on_past_them():
    rng = np.random.default_rng(0)
    table = np.column_stack([rng.normal(size=500), rng.integers(3, size=500)]).astype(np.float32)
    scaling = NormalScores.learn(table)
    inside = table.clip(scaling.knots[:, 0], scaling.knots[:, -1])
    for column, found in enumerate(scaling(inside).T):
        plain = np.interp(inside[:, column], scaling.knots[column], scaling.scores[column])
        np.testing.assert_allclose(found, plain, atol=1e-5)
    low, blank, high = scaling(np.array([[-9, -9], [np.nan, np.nan], [9, 9]], np.float32))
    assert (low < scaling.scores[:, 0]).all() and (high > scaling.scores[:, -1]).all()
    assert blank.tolist() == [0, 0]
