import copy
import pickle

import cv2
import numpy as np
import pytest
from dot_play import play

from playprint.features.footage.habit_table import BeatMeter, FeatureTable
from playprint.features.footage.nuisance import NuisanceFilter
from playprint.features.footage.windows import Timing
from playprint.video.camera import overlap
from playprint.video.frame_cache import frame_cache
from playprint.video.levels import distortion
from playprint.video.recapture import Recapture
from playprint.video.tracking.figure_search import learn_scene
from playprint.video.tracking.mean_shift import _changes
from playprint.video.tracking.movements import Movements
from playprint.video.tracking.tracker import Tracker

RATE, BLUE, YELLOW = 10, (70, 130, 255), (250, 215, 60)
GROUND = np.random.default_rng(0).integers(10, 70, (40, 40, 1), np.uint8).repeat(6, 0).repeat(6, 1)


def errands(count):
    """Places and loads of a figure that fetches a thing from four steps away, every 20 frames."""
    there = [0, 1, 2, 3, 4, 4, 4, 4, 4, 4]
    places = np.resize([*there, *(4 - place for place in there)], count)
    return 10 * places, np.resize([False] * 7 + [True] * 10 + [False] * 3, count)


def draw(count=200, follow=0.0):
    """Frames of those errands. The camera goes `follow` of the way with the figure."""
    frames = []
    for x, laden in zip(*errands(count), strict=True):
        world = GROUND.repeat(3, 2)
        world[66:70, 60:110] = BLUE  # scenery of the figure's own colour
        cv2.circle(world, (int(x) + 70, 90), 5, BLUE, -1)
        if laden:
            cv2.circle(world, (int(x) + 70, 88), 3, YELLOW, -1)
        left = 40 + round(follow * x)
        frames.append(np.ascontiguousarray(world[56:120, left : left + 96]))
    return frames


def scene_of(frames):
    with frame_cache() as cache:
        return learn_scene([cache.add(frames)], np.random.default_rng(0))


def movements(scene, frames):
    return Movements(np.array(list(map(Tracker(scene).push, frames))), scene)


@pytest.fixture(scope="module")
def scene():
    return scene_of(draw())


def test_the_figure_is_told_from_what_it_carries_and_from_scenery_of_its_colour(scene):
    assert scene.colors[scene.figures] == pytest.approx(np.array([BLUE]), abs=3)
    assert scene.colors[scene.items] == pytest.approx(np.array([YELLOW]), abs=3)
    assert scene.steps == pytest.approx([10], abs=0.5) and scene.camera_step == 0


@pytest.mark.parametrize(
    "capture",
    [
        Recapture(1, cv2.INTER_AREA, (0, 255, 1), "libx264", 23),
        Recapture(2.5, cv2.INTER_CUBIC, (16, 235, 1), "mjpeg", 8),
        Recapture(1.5, cv2.INTER_LINEAR, (0, 255, 0.7), "mpeg4", 6),
    ],
)
def test_every_move_and_load_is_seen_under_any_capture(scene, capture):
    frames, (places, loads) = draw(60), errands(60)
    seen = movements(scene, capture(frames, frames[0].shape))
    assert seen.moved[:, 1].tolist() == (np.diff(places, prepend=0) != 0).tolist()
    assert (seen.holds[:, 1] > 0).tolist() == loads.tolist()


@pytest.mark.parametrize("follow", [0.4, 1])
def test_under_a_moving_camera_a_figure_is_measured_against_the_world(follow):
    frames = draw(follow=follow)
    seen, (places, _) = movements(scene_of(frames), frames), errands(200)
    assert seen.place[:, 0].real == pytest.approx(follow * places, abs=1)
    assert seen.place[1:, 1].real == pytest.approx(places[1:] + 30, abs=1.5)
    assert seen.moved[:, 1].tolist() == (np.diff(places, prepend=0) != 0).tolist()


def test_features_have_their_names_units(scene):
    table = FeatureTable(scene, RATE)
    meter = BeatMeter(scene, table, RATE)
    for frame in draw(200):
        meter.add(frame)
    beats = meter.beats()
    found = dict(zip((feature.name for feature in table.named), beats[10:].mean(0), strict=True))
    expected = {  # in each 2 s: two runs of four steps, two pauses of 0.6 s, a taking and a leaving
        "blue_is_paused_share": 0.6,
        "blue_pauses_per_second": 1,
        "blue_pauses_for_0.5_to_0.8_s_per_second": 1,
        "blue_covers_steps_per_second": 4,
        "blue_goes_left_share": 0.2,
        "blue_turns_back_after_a_longer_pause_per_second": 1,
        "blue_turns_a_corner_without_a_pause_per_second": 0,
        "blue_carries_something_yellow_share": 0.5,
        "blue_delivers_something_after_an_errand_of_0.9_to_1.5_s_per_second": 0.5,
        "blue_finishes_an_errand_by_a_direct_route_per_second": 1,
        "blue_abandons_an_errand_and_turns_back_per_second": 0,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.02)
    assert len(found) == len(table.named) and np.isnan(beats[0]).any()


def test_beats_do_not_depend_on_when_they_are_asked_for():
    frames = play("calm", 0, 400)
    frames[150:290] = frames[150]  # a pause longer than any feature remembers
    scene, beat = scene_of(frames), Timing(5, 6).beat
    whole, piecemeal = (BeatMeter(scene, FeatureTable(scene, 5), beat) for _ in range(2))
    pieces = []
    for number, frame in enumerate(frames):
        whole.add(frame)
        piecemeal.add(frame)
        pieces.append(piecemeal.beats())
        if number == 100:
            piecemeal = pickle.loads(pickle.dumps(copy.deepcopy(piecemeal)))
    assert len(scene.figures) == 3
    np.testing.assert_allclose(np.vstack(pieces), whole.beats(), atol=1e-5)


def test_what_capture_moves_is_left_out_or_shrunk():
    rng = np.random.default_rng(0)
    humans = rng.uniform(1, 8, (200, 1, 12))
    recaptured = humans[:40].copy()
    recaptured[..., 0] = rng.uniform(1, 8, (40, 1))  # ruined
    recaptured[..., 1:7] *= 1.2  # shifted together
    projection = NuisanceFilter.of(humans, humans[:40], recaptured, np.arange(12) * 0)
    unaware = NuisanceFilter.of(humans, humans[:40], humans[:40], np.arange(12) * 0)
    assert projection.kept.tolist() == [False] + [True] * 11
    shift, before = (
        (p(recaptured) - p(humans[:40]))[:, -11:].mean(0) for p in (projection, unaware)
    )
    assert np.linalg.norm(shift) < 0.6 * np.linalg.norm(before)


@pytest.mark.parametrize(("fragile", "kept"), [(0, 12), (3, 7), (6, 0)])
def test_a_shaky_figure_loses_its_untried_habits_and_then_all(fragile, kept):
    humans = np.random.default_rng(0).random((200, 6, 13)).astype(np.float32)
    plain = humans[:40] * (np.arange(13) >= 2)  # no clip shows the first two habits
    recaptured = plain.copy()
    recaptured[..., 2 : 2 + fragile] *= 3
    projection = NuisanceFilter.of(humans, plain, recaptured, np.arange(13) // 12)
    assert projection.kept[:12].sum() == kept and projection.kept[12]


@pytest.mark.parametrize("levels", [(0, 255, 1), (-19, 278, 1), (-9, 270, 0.55), (26, 205, 1.8)])
@pytest.mark.parametrize("shift", [0j, 3 - 2j, -5 + 1j])
def test_changed_pixels_are_those_of_a_plain_comparison(levels, shift):
    rng, table = np.random.default_rng(0), distortion(*levels)
    before = rng.integers(0, 256, (40, 50, 3), np.uint8)
    across, down = int(shift.real), int(shift.imag)
    moved = np.roll(before, (-down, -across), (0, 1))
    frame = (moved + rng.normal(0, 20, moved.shape)).clip(0, 255).astype(np.uint8)
    old, new = overlap(table[before].astype(int), table[frame].astype(int), shift)
    expected = np.argwhere((abs(new - old) > 40).any(2)) + np.maximum([-down, -across], 0)
    assert len(expected) > 10
    assert np.array_equal(_changes(frame, before, table, across, down)[:, 1::-1], expected)
