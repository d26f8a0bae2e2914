from functools import partial

import cv2
import numpy as np
import pytest
from dot_play import encode
from hypothesis import given
from hypothesis import strategies as st

from playprint import InputError
from playprint.network.clips import Clips
from playprint.store.earlier.video.frames import SquareFraming
from playprint.video.frame_cache import frame_cache
from playprint.video.frames import read_capture
from playprint.video.prepare import Footage, Preparation, gradient, gray
from playprint.video.steady import FlatFraming

seeds = st.integers(0, 2**32 - 1)


def noise(seed, *shape, top=256):
    return np.random.default_rng(seed).integers(0, top, shape, np.uint8)


def prepared(path, framing):
    return np.stack([frame for frame, _ in framing.frames(Footage(path, read_capture(path)))])


@given(seeds, st.integers(2, 40), st.integers(2, 40), st.sampled_from([8, 40, 256]))
def test_the_gradient_image_is_opencvs_absolute_laplacian(seed, height, width, top):
    image = noise(seed, height, width, top=top)
    expected = np.abs(cv2.Laplacian(image / 255, cv2.CV_64F, ksize=3)).clip(0, 1)
    assert gradient(image[None])[0] / 255 == pytest.approx(expected)


@given(seeds)
def test_graying_matches_opencv(seed):
    rgb = noise(seed, 30, 40, 3)
    assert np.abs(gray(rgb).astype(int) - cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)).max() <= 1


@pytest.mark.parametrize("framing", [partial(FlatFraming, stepped=True), SquareFraming])
@pytest.mark.parametrize("scale", [1, 3, 11])
@pytest.mark.parametrize("boxes", [{"masks": ((50, 0, 30, 9),)}, {"crop": (0, 9, 80, 51)}])
def test_an_overlay_that_is_masked_or_cropped_leaves_no_trace_at_any_size(
    tmp_path, scale, boxes, framing
):
    frames = noise(0, 1, 60, 80, 3).repeat(2, 0)
    frames[1, :9, 50:] = 255
    path = encode(tmp_path / "a.mkv", frames.repeat(scale, 1).repeat(scale, 2), "ffv1", "bgr0")
    hidden, shown = (
        prepared(path, framing(Preparation(10, 80, 60, **given), 10)) for given in (boxes, {})
    )
    assert np.array_equal(*hidden) and not np.array_equal(*shown)


def test_a_box_outside_the_frame_is_refused():
    with pytest.raises(InputError, match="--crop 10,0,75,5 reaches outside the 80x60 frame"):
        Preparation(10, 80, 60, crop=(10, 0, 75, 5))


def test_a_store_gives_back_any_stretch_of_a_recording():
    frames = noise(0, 300, 64, 64, 3)
    with frame_cache() as cache:
        other, cached = cache.add(frames[:7]), cache.add(frames)
        assert np.array_equal(cached.read(100, 290, 5), frames[100:290:5])
        assert np.array_equal(other.read(-2, 9), frames[[0, 0, *range(7), 6, 6]])
        assert cache.add(frames).fingerprint == cached.fingerprint != other.fingerprint


def test_clips_come_at_both_strides_and_never_cross_recordings():
    def numbered(values):
        return (np.full((64, 64, 3), value, np.uint8) for value in values)

    with frame_cache() as cache:
        recordings = [cache.add(numbered(values)) for values in (range(80), range(100, 111))]
        clips = Clips(recordings, "gray", 1).draw(150, np.random.default_rng(0))[:, 1:, 0, 0]
    assert {tuple(set(steps)) for steps in np.diff(clips.astype(int))} == {(1,), (5,)}
    assert {tuple(clip) for clip in clips if clip[-1] >= 80} == {tuple(range(100, 111))}
