import copy
import pickle
import tempfile

import numpy as np
import pytest
from dot_play import FPS, MODEL, play
from video_files import write_video

import playprint
from playprint import HumanLikeness, InputError, PlayprintWarning

WINDOW = 6 * FPS


@pytest.fixture(params=["trained", "format 1"])
def either(request):
    return request.getfixturevalue("model") if request.param == "trained" else playprint.load(MODEL)


def scores(watcher, frames):
    watcher.reset()
    return [watcher.push(frame) for frame in frames]


def reused(frames):
    """As a game gives them: the same buffer each time."""
    screen = frames[0].copy()
    for frame in frames:
        screen[:] = frame
        yield screen


def figures(candidate):
    recordings = [(r.player, r.typicality, r.regularity, r.moments) for r in candidate.recordings]
    return candidate.human_likeness, candidate.distance, candidate.tells, recordings


def test_arrays_and_iterators_score_as_their_files_do(model, comparison, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    runs = {seed: [play("jittery", seed)] for seed in range(200, 203)}
    runs |= {203: [reused(play("jittery", 203))], 204: play("jittery", 204)}
    result = model.compare(agent=runs, fps=FPS)
    assert figures(result.candidates[0]) == figures(comparison.candidates[1])
    assert result.warnings == comparison.warnings and result.candidates[0].path is None
    assert not list(tmp_path.iterdir()) and "data:image/webp" in result.to_html()
    assert result.to_frame()["path"][0] == "200/0"


def test_training_on_frames_in_memory_gives_the_model_of_their_files(model, comparison, dots):
    humans = {seed: [iter(play("calm", seed))] for seed in range(8)}
    twin = HumanLikeness(fps=FPS).fit(humans)
    assert twin.summary_ == model.summary_
    assert twin.compare(agent=dots / "bots").candidates[0] == comparison.candidates[1]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "no recordings"),
        ({"a": [iter([])]}, '"a/0" has no frames'),
        ({"a": [play("calm", 0) / 255]}, '"a/0", frame 0: .*uint8; got float64'),
        ({"a": ["run.mp4"]}, "stands where frames should"),
        ({1: [play("calm", 0)], "1": [play("calm", 1)]}, "read alike"),
        ({"a": []}, '"a/0" has no frames'),
        ({"a": play("calm", 0)[0]}, r"shape \(23, 29, 3\) is no recording"),
        (7, "stands where frames should"),
    ],
)
def test_frames_of_the_wrong_kind_are_named(stored_model, given, cause):
    with pytest.raises(InputError, match=cause):
        stored_model.compare(agent=given, fps=FPS)


def test_a_missing_frame_rate_and_another_shape_draw_warnings(stored_model):
    with pytest.warns(PlayprintWarning, match="assuming 5 a second"):
        watcher = stored_model.watch()
    with pytest.warns(PlayprintWarning, match="23x29, another shape than the humans' 29x23"):
        watcher.push(play("calm", 0, 1)[0].transpose(1, 0, 2))


@pytest.mark.parametrize("repeats", [1, 3])
def test_the_running_score_of_a_window_is_the_typicality_of_its_file(either, repeats):
    clips = [play("calm", seed, WINDOW).repeat(repeats, 0) for seed in range(300, 304)]
    (candidate,) = either.compare(clips, fps=repeats * FPS).candidates
    watcher = either.watch(fps=repeats * FPS)
    for clip, recording in zip(clips, candidate.recordings, strict=True):
        found = scores(watcher, reused(clip))
        assert found[:-repeats] == [None] * (len(clip) - repeats)
        assert recording.typicality - 1 / 9 < found[-1] <= recording.typicality + 1e-3


def test_a_judge_trained_against_an_agent_tells_its_new_runs_from_people(either, dots):
    watcher = either.watch(fps=FPS, against=dots / "bots")
    people, bots = (
        [scores(watcher, play(style, seed, WINDOW))[-1] for seed in range(400, 406)]
        for style in ("calm", "jittery")
    )
    assert 0 < min(bots) < max(bots) < 0.3 and 0.7 < np.median(people) < 1
    jumpy = np.random.default_rng(0).permutation(play("calm", 400))[:WINDOW]
    assert scores(watcher, jumpy)[-1] < 0.3  # odd in a way that the judge was not shown
    assert scores(watcher, play("calm", 0, 1).repeat(WINDOW, 0))[-1] == 0


def test_a_copy_of_a_watcher_goes_on_by_itself(either):
    frames, watcher = play("calm", 300, 2 * WINDOW), either.watch(fps=FPS)
    expected = scores(watcher, frames)[40:]
    scores(watcher, frames[:40])
    for each in (copy.deepcopy(watcher), pickle.loads(pickle.dumps(watcher)), watcher):
        assert [each.push(frame) for frame in frames[40:]] == expected


def test_a_watcher_keeps_no_more_as_play_goes_on(model):
    frames, watcher, sizes = play("calm", 300, WINDOW), model.watch(fps=FPS), []
    for _ in range(8):
        for frame in frames:
            watcher.push(frame)
        sizes.append(len(pickle.dumps(watcher)))
    assert sizes[-1] <= sizes[3] + 200


def test_features_have_names_and_a_row_for_each_window(either, tmp_path):
    frames = play("calm", 300, 100)
    write_video(tmp_path / "a.mkv", frames, FPS)
    table = either.features(frames, fps=FPS)
    assert table["start"].to_list() == [0, 6, 12] and table["end"][-1] == 18
    assert np.isfinite(table.to_numpy()).all()
    assert table.width == 2 + len(either._fitted().features.named) and table.equals(
        either.features(tmp_path / "a.mkv")
    )
    assert either.features(iter(frames[:9]), fps=FPS).shape == (0, table.width)


def test_a_feature_of_format_1_is_what_its_name_says(stored_model):
    frames = play("jittery", 0, 10).repeat(3, 0)  # two frames in three repeat the one before
    row = stored_model.features(frames, fps=FPS).row(0, named=True)
    assert (row["still_lag1"], row["halts_lag1"]) == pytest.approx((21 / 30, 10 / 30), abs=1e-3)


def test_a_first_window_gets_its_rates_from_the_beats_that_are_known(model):
    first = model.features(play("jittery", 0, 2 * WINDOW), fps=FPS)["picture_is_paused_share"]
    frozen = model.features(play("calm", 0, 1).repeat(2 * WINDOW, 0), fps=FPS)
    assert first.to_list() == [0, 0] and frozen["picture_is_paused_share"].to_list() == [1, 1]


def test_clips_of_one_window_have_tells(model):
    clips = [play("jittery", seed, WINDOW) for seed in range(200, 208)]
    (candidate,) = model.compare(clips, fps=FPS).candidates
    assert any("yellow figure" in tell.text for tell in candidate.tells)


def test_a_fresh_start_scores_no_higher_than_later_play(model):
    watcher = model.watch(fps=FPS)
    runs = [scores(watcher, play("calm", seed, 5 * WINDOW)) for seed in range(500, 540)]
    first, last = (np.mean([run[frame] for run in runs]) for frame in (WINDOW - 1, -1))
    assert first < last + 0.15


def test_people_who_play_for_longer_than_the_humans_did_are_not_accused(model):
    runs = [play("calm", seed, 8 * WINDOW) for seed in range(500, 512)]
    (candidate,) = model.compare(runs, fps=FPS).candidates
    assert np.median([recording.typicality for recording in candidate.recordings]) > 0.3
    assert candidate.p_value > 0.05 and not candidate.tells
