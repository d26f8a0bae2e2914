from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from playprint.features.channel_counts import ChannelCounts
from playprint.play.channels import Channel

VALUES = st.lists(
    st.sampled_from([np.nan, -0.0, 0, 1, 2.5, 3, 7, 1e9]) | st.floats(-9, 9), min_size=1
)


@given(learnt=VALUES, own=VALUES)
def test_a_channels_counts_are_what_its_sentences_say(learnt, own):
    counts, values = (
        ChannelCounts.learn(Channel("x"), np.array(learnt, float)),
        np.array(own, float),
    )
    (hits,), (trials,), _ = counts.count(values, np.arange(len(own)), np.array([0, len(own)]))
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
    before, after = (counts.count(v, np.arange(200), np.array([0, 200]))[0] for v in (values, wild))
    assert 1 <= abs(before - after).max() <= 3
