import cv2
import numpy as np
import pytest

from playprint.video.camera import Camera
from playprint.video.levels import Levels, distortion
from playprint.video.prepare import Preparation
from playprint.video.steady import FlatFraming
from playprint.video.ticks import Ticks, change, choose_rate

COLORS = np.array([(0, 0, 0), (28, 28, 34), (120, 100, 80), (70, 130, 255), (250, 250, 250)])


def shown_steps(rate, fps, phase, count=300):
    """Which step of a game is on screen in each frame of a recorder that starts at `phase`."""
    return (phase + np.arange(count) * rate / fps + 1e-9).astype(int)


def picture(step):
    frame = np.zeros((4, 400, 3), np.uint8)
    frame[:, step] = 255
    return frame


@pytest.mark.parametrize("fps", [10, 13.333, 24, 25, 30, 60])
@pytest.mark.parametrize("phase", [0, 0.3, 0.5, 0.55, 0.9])
def test_each_step_of_a_game_is_seen_once_at_any_frame_rate(fps, phase):
    ticks = Ticks(20 / 3, fps, stepped=True)
    steps = shown_steps(20 / 3, fps, phase)
    frames = [frame for step in steps for frame, _ in ticks.push(lambda s=step: picture(s))]
    seen = [frame[0, :, 0].argmax() for frame in frames]
    assert set(np.diff(seen[4:])) == {1} and abs(len(seen) - len(set(steps))) <= 2


def test_smooth_play_comes_with_the_time_between_frames_and_others_are_not_converted():
    ticks, converted = Ticks(10, 25, stepped=False), []
    taken = [t for n in range(50) for t in ticks.push(lambda n=n: converted.append(n) or n)]
    assert [frame for frame, _ in taken] == converted and len(taken) == 20
    assert [gap for _, gap in taken[1:]] == pytest.approx(np.diff(converted) / 2.5)


@pytest.mark.parametrize(
    ("rate", "fps", "count", "expected"),
    [
        (20 / 3, 30, 600, (20 / 3, True)),
        (10, 60, 600, (10, True)),
        (30, 30, 390, (10, False)),
        (24, 24, 390, (8, False)),
        (30, 30, 100, (30, False)),  # too short to thin out
    ],
)
def test_a_games_own_rate_is_found(rate, fps, count, expected):
    frames = [picture(step) for step in shown_steps(rate, fps, 0.2, count)]
    changes = list(map(change, frames, frames[1:]))
    assert choose_rate(fps, [changes], 390) == pytest.approx(expected)


@pytest.mark.parametrize("levels", [(0, 255, 1), (16, 235, 1), (0, 255, 0.7), (0, 255, 1.4)])
def test_wrong_levels_are_undone(levels):
    frame = np.resize(COLORS, (20, 20, 3)).astype(np.uint8)
    matcher, wrong = Levels(COLORS.astype(np.float32)), distortion(*levels)[frame]
    matcher.look(wrong)
    assert abs(matcher.table[wrong].astype(int) - frame).max() <= 4 and matcher.misfit < 0.1
    swapped = Levels(COLORS.astype(np.float32))
    swapped.look(255 - frame[..., ::-1] // 2)
    assert swapped.misfit > 0.5


@pytest.mark.parametrize("shift", [0, 3, -7.5 + 2j, 0.5j, 21 - 12j])
def test_the_cameras_shift_is_found_past_an_overlay_and_a_figure(shift):
    land = (
        np.random.default_rng(0).integers(0, 90, (40, 50, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    )
    camera = Camera()
    for place in (100 + 100j, 100 + 100j + 2 * shift):
        view = land[int(place.imag) :, int(place.real) :][:180, :320]
        frame = cv2.resize(view, (160, 90), interpolation=cv2.INTER_AREA)
        frame[:12], frame[40:52, 74:86] = 255, 250
        found = camera.push(frame)
    assert found == pytest.approx(shift, abs=0.2)


def test_a_figure_of_eight_pixels_in_1080p_keeps_its_colour():
    frame = np.zeros((1080, 1920, 3), np.uint8)
    frame[501:509, 903:911] = (255, 40, 40)
    steady = FlatFraming(Preparation(10, 1920, 1080), 30, stepped=False).frame(frame)
    assert steady.shape == (270, 480, 3) and (steady == (255, 40, 40)).all(2).any()
