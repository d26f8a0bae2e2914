import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from playprint.play.sampling import matched_lengths

LENGTHS = st.lists(st.integers(1, 500), min_size=2, max_size=30).map(np.array)


def test_a_side_too_small_for_a_test_is_still_matched():
    usual, own = np.arange(10, 210), np.array([20, 60, 100])
    theirs, ours = matched_lengths(usual, own)
    assert set(theirs[usual >= 100]) == {60, 100}
    assert ours.tolist() == own.tolist()


@given(LENGTHS, LENGTHS)
def test_matching_only_shortens_and_leaves_a_side_and_its_copy_alone(usual, own):
    assert matched_lengths(usual, usual[::-1]) is None
    theirs, ours = matched_lengths(usual, own) or (usual, own)
    assert np.all((theirs >= 1) & (theirs <= usual))
    assert np.all((ours >= 1) & (ours <= own))
