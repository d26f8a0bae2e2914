from dataclasses import replace

import cv2
import numpy as np
import pytest
from first_person import film, hand

from playprint.video.first_person import FirstPersonFraming
from playprint.video.interludes import FlatPlay
from playprint.video.motion import Motion, Move
from playprint.video.perspective import CameraSurvey, field_of_view
from playprint.video.prepare import Preparation

FRAMING = FirstPersonFraming(Preparation(30, 128, 80), 30, 75)


def grays(moves, fov=75):
    return [frame[..., 0].copy() for frame in film(moves, fov)]


def followed(frames, framing=FRAMING):
    motion = Motion(framing.tracker(), 30)
    moves = [move for frame in frames for move in motion.push(frame)] + motion.finish()
    return Move(*np.array(moves, float).T), motion


@pytest.fixture(scope="module")
def moves():
    return hand(10, np.random.default_rng(1))


@pytest.fixture(scope="module")
def frames(moves):
    return grays(moves)


@pytest.mark.parametrize("fov", [55, 75, 105])
def test_the_field_of_view_is_found(moves, fov):
    survey = CameraSurvey.of(replace(FRAMING, fov=90).tracker(), grays(moves, fov))
    assert field_of_view([survey], FRAMING.size) == pytest.approx(fov, abs=5)


def test_a_world_that_scrolls_is_flat():
    world = cv2.resize(np.random.default_rng(0).integers(0, 255, (40, 90), np.uint8), (450, 200))
    corners = [(60 + int(30 * np.sin(n / 9)), 160 + int(150 * np.sin(n / 20))) for n in range(90)]
    survey = CameraSurvey.of(
        replace(FRAMING, fov=90).tracker(), (world[y:, x:][:80, :128].copy() for y, x in corners)
    )
    assert len(survey.sweeps) >= 8
    assert field_of_view([survey], FRAMING.size) is None


def test_turn_and_pitch_come_in_degrees_a_second(moves, frames):
    found, _ = followed(frames)
    assert found.frame.tolist() == list(range(len(moves)))
    for estimate, truth in ((found.turn, moves[:, 0]), (found.pitch, moves[:, 1])):
        assert np.quantile(abs(estimate - truth), 0.95) < 15
        assert np.polyfit(truth, estimate, 1)[0] == pytest.approx(1, abs=0.05)
    assert np.median(found.forward[moves[:, 2] > 2]) > 0.2
    assert np.median(abs(found.forward[moves[:, 2] == 0])) < 0.05


@pytest.mark.parametrize("degrees", [-35, 20])
def test_a_flick_that_outruns_the_flow_is_found(degrees):
    moves = np.zeros((6, 3))
    moves[3, 0] = 30 * degrees
    assert followed(grays(moves))[0].turn == pytest.approx(moves[:, 0], abs=30)


def test_a_doubled_frame_shares_the_step_that_follows():
    frames = grays(np.tile([90.0, 0, 0], (12, 1)))
    frames[6] = frames[5]
    found, _ = followed(frames)
    assert found.turn[1:] == pytest.approx(90, abs=5)
    assert np.flatnonzero(found.sure == 0).tolist() == [6, 7]


def test_the_weapon_and_a_facecam_are_masked_and_the_world_is_not(frames):
    face = cv2.resize(np.random.default_rng(0).integers(0, 255, (5, 7), np.uint8), (35, 23))
    covered = [frame.copy() for frame in frames]
    for frame in covered:
        frame[:23, :35] = face
    masked = 1 - followed(covered)[1].tracker.world
    assert masked[:23, :35].mean() > 0.9
    assert masked[58:, 70:92].mean() > 0.9
    assert masked[25:55].mean() < 0.02


def test_a_menu_and_a_loading_screen_are_cut(frames):
    menu, black = frames[99] // 4, np.zeros_like(frames[0])
    found, _ = followed([black] * 45 + frames[:100] + [menu] * 60 + frames[100:])
    assert found.frame.tolist() == [*range(45, 145), *range(205, 405)]


def test_a_freeze_is_cut_and_a_pause_stays():
    speeds = np.interp(np.arange(160), [0, 15, 30, 45, 105, 120], [0, 6, 6, 0, 0, 6])
    frames = grays(np.outer(speeds * 0.6, [0, 0, 1]))[:130]
    found, _ = followed(frames[:122] + [frames[121]] * 40 + frames[122:])
    assert found.frame.tolist() == [*range(122), *range(162, 170)]


def test_a_pause_stays_in_a_game_whose_walks_stop_dead():
    frames = grays(np.outer([0] * 5 + [4] * 10 + [0] * 45 + [4] * 10, [0, 0, 1]))
    assert len(followed(frames)[0].frame) == len(frames)


def test_a_flat_game_loses_its_menu_and_keeps_its_pause():
    frames = np.full((60, 20, 60, 3), 120, np.uint8)
    frames[np.arange(60), 5, np.arange(60).clip(0, 20) + np.arange(-40, 20).clip(0)] = 255
    shown = [*frames[:10], *[frames[9] // 3] * 30, *frames[10:]]
    kept = [number for number, _, _ in FlatPlay(10).of((frame, 1.0) for frame in shown)]
    assert kept == [*range(10), *range(40, 90)]
