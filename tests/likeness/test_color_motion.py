import numpy as np
import pytest
from dot_play import play

from playprint.likeness import color_motion as motion
from playprint.likeness.palette import learn_palette
from playprint.video.frame_cache import frame_cache
from playprint.video.prepare import resize

MOVED, AHEAD, AHEAD_AFTER_A_PAUSE, TURNED, TURNED_BACK = 0, 4, 5, 7, 10


def described(frames):
    with frame_cache() as cache:
        cached = cache.add(frames)
        palette = learn_palette([cached], np.random.default_rng(0))
        return palette, np.vstack(list(motion.motion_features(cached, palette, cached.count)))


@pytest.mark.parametrize("scale", [1, 2.5])
def test_a_tiny_avatar_is_followed_beside_a_large_thing_even_when_blurred(scale):
    path = [(9, 9), (9, 12), (9, 15), (9, 15), (9, 18), (12, 18), (9, 18), (9, 18)]
    side, size = int(64 * scale), int(scale + 0.5)
    frames = np.zeros((len(path), side, side, 3), np.uint8)
    for time, (frame, place) in enumerate(zip(frames, path, strict=True)):
        y, x = (int(value * scale) + 1 for value in place)
        frame[y : y + size, x : x + size] = (255, 255, 0)
        frame[side // 2 :, 4 * time : 4 * time + 20] = (255, 0, 0)
    palette, features = described(map(resize, frames))
    color = int(palette.look_up(np.array([255, 255, 0], np.uint8))[0])
    own = features[:, color * motion.PER_COLOR :]
    columns = (MOVED, AHEAD, AHEAD_AFTER_A_PAUSE, TURNED, TURNED_BACK)
    steps = [np.flatnonzero(own[:, column]).tolist() for column in columns]
    assert steps == [[1, 2, 4, 5, 6], [2], [4], [5], [6]]


def test_a_window_has_the_features_of_a_recording_cut_to_it():
    frames = [resize(frame, sharp=True) for frame in play("calm", 0, 103)]
    with frame_cache() as cache:
        whole, part = cache.add(frames), cache.add(frames[60:90])
        palette = learn_palette([whole], np.random.default_rng(0))
        windows = list(motion.motion_features(whole, palette, 30))
        (alone,) = motion.motion_features(part, palette, 30)
    assert [window.shape for window in windows] == [(n, motion.N_MOTION) for n in (30, 30, 30, 13)]
    assert alone.any() and np.array_equal(alone, windows[2])
