import numpy as np
from dot_play import play

from playprint.jobs.likeness import color_motion as motion
from playprint.jobs.likeness.palette import COLORS, Palette
from playprint.video.frame_cache import frame_cache
from playprint.video.prepare import resize


def test_a_window_has_the_features_of_a_recording_cut_to_it():
    frames = [resize(frame, sharp=True) for frame in play("calm", 0, 103)]
    palette = Palette(np.full(3, 20, "f"), np.resize(np.eye(3, dtype="f"), (COLORS, 3)), False)
    with frame_cache() as cache:
        whole, part = cache.add(frames), cache.add(frames[60:90])
        windows = list(motion.motion_features(whole, palette, 30))
        (alone,) = motion.motion_features(part, palette, 30)
    assert [window.shape for window in windows] == [(n, motion.N_MOTION) for n in (30, 30, 30, 13)]
    assert alone.any() and np.array_equal(alone, windows[2])
