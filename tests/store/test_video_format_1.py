import cv2
import numpy as np
import pytest
from dot_play import encode, play
from hypothesis import given
from hypothesis import strategies as st

from playprint.judging.samples import Sample
from playprint.store.earlier.video import color_motion as motion
from playprint.store.earlier.video.frames import SquareFraming, resize
from playprint.store.earlier.video.palette import COLORS, Palette
from playprint.store.earlier.video.two_networks import TwoNetworks, joined
from playprint.video.frame_cache import frame_cache
from playprint.video.frames import read_capture
from playprint.video.prepare import Footage, Preparation

seeds = st.integers(0, 2**32 - 1)


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def test_a_window_has_the_features_of_a_recording_cut_to_it():
    frames = [resize(frame, sharp=True) for frame in play("calm", 0, 103)]
    palette = Palette(np.full(3, 20, "f"), np.resize(np.eye(3, dtype="f"), (COLORS, 3)), False)
    with frame_cache() as cache:
        whole, part = cache.add(frames), cache.add(frames[60:90])
        windows = list(motion.motion_features(whole, palette, 30))
        (alone,) = motion.motion_features(part, palette, 30)
    assert [window.shape for window in windows] == [(n, motion.N_MOTION) for n in (30, 30, 30, 13)]
    assert alone.any() and np.array_equal(alone, windows[2])


@given(seeds, st.integers(64, 300), st.integers(64, 300))
def test_shrinking_matches_opencv(seed, height, width):
    rgb = noise(seed, height, width, 3)
    small = cv2.resize(rgb, (64, 64), interpolation=cv2.INTER_AREA)
    assert np.abs(resize(rgb).astype(int) - small).max() <= 1


@given(seeds, st.integers(1, 63), st.integers(1, 63))
def test_enlarging_keeps_the_mean_or_if_sharp_every_colour(seed, height, width):
    rgb = noise(seed, height, width, 3)
    assert resize(rgb).mean() == pytest.approx(rgb.mean(), abs=0.5)
    colors = [np.unique(image.reshape(-1, 3), axis=0) for image in (rgb, resize(rgb, sharp=True))]
    assert np.array_equal(*colors)


def test_a_large_frame_is_shrunk_to_nearly_what_the_exact_path_gives(tmp_path):
    frame = noise(0, 18, 32, 3).repeat(40, 0).repeat(40, 1)
    path = encode(tmp_path / "a.mkv", [frame], "ffv1", "bgr0")
    framing = SquareFraming(Preparation(10, 1280, 720), 10)
    ((small, _),) = framing.frames(Footage(path, read_capture(path)))
    assert np.abs(small.astype(int) - resize(frame)).mean() < 3


def test_what_differs_only_between_the_networks_does_not_tell_a_candidate():
    """The second network's features have other units and another mean."""
    rng = np.random.default_rng(0)

    def person(player, views, shift=0):
        shared, own = (rng.normal(shift, 1, (4, n)) for n in (motion.N_MOTION, motion.N_LATENT))
        return Sample(player, joined(shared, {view: own + view * (own + 9) for view in views}))

    humans = [person(player, [player % 2]) for player in range(8)]
    people, bots = ([person(player, [0, 1], shift) for player in range(8)] for shift in (0, 1))
    like, unlike = (TwoNetworks.judge(humans, side).verdict(0) for side in (people, bots))
    assert like.p_value > 0.05 > unlike.p_value and unlike.sample_auroc == 1
    ranks = TwoNetworks.typicality(humans).rank([*people, *bots])[0]
    assert ranks[:8].mean() > 0.3 and ranks[8:] == pytest.approx(1 / 9)
