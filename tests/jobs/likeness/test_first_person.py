import copy
import json

import numpy as np
import polars as pl
import pytest
from dot_play import encode
from first_person import film, hand, script

import playprint

SECONDS, SIZE = 8, (96, 60)


def frames_of(style, seed, fps=30):
    moves = style(SECONDS, np.random.default_rng(seed), fps)
    return list(film(moves, size=SIZE, fps=fps, seed=seed))


def write(folder, takes, fps=30):
    folder.mkdir()
    for number, frames in enumerate(takes):
        encode(folder / f"{number}.mp4", frames, fps=fps)
    return folder


@pytest.fixture(scope="module")
def others():
    return [frames_of(hand, seed) for seed in range(100, 105)]


@pytest.fixture(scope="module")
def hall(tmp_path_factory, others):
    root = tmp_path_factory.mktemp("hall")
    write(root / "humans", (frames_of(hand, seed) for seed in range(5)))
    write(root / "others", others)
    write(root / "script", (frames_of(script, seed) for seed in range(200, 205)))
    return root


@pytest.fixture(scope="module")
def model(hall):
    playprint.HumanLikeness().fit(hall / "humans").save(hall / "hall.model")
    return playprint.load(hall / "hall.model")


@pytest.fixture(scope="module")
def result(model, hall):
    return model.compare(hall / "others", hall / "script")


def test_training_says_what_it_sees(model):
    summary = model.summary_
    assert summary["view"] == "first person"
    assert summary["field_of_view"] == pytest.approx(75, abs=10)
    assert 0.03 < summary["masked_share"] < 0.2  # the weapon covers a twelfth
    assert summary["cut_seconds"] == 0
    assert summary["controls"]["positive_auroc"] > 0.9
    assert summary["controls"]["capture_auroc"] < 0.7


def test_a_script_is_told_by_its_turning_and_other_people_are_not(result):
    people, scripted = result.candidates
    assert people.p_value > 0.05
    assert scripted.p_value <= 0.05
    assert scripted.recording_auroc == 1
    assert any("one constant speed" in tell.text for tell in scripted.tells)
    assert not any("figure" in tell.text for tell in scripted.tells)


def test_a_menu_is_cut_and_the_report_shows_the_mask(model, result, others, tmp_path):
    paused = (each[:30] + [each[29] // 4] * 60 + each[30:] for each in others)
    scored = model.compare(write(tmp_path / "paused", paused))
    (people,) = scored.candidates
    assert [each.cut_seconds for each in people.recordings] == pytest.approx([2] * 5, abs=0.1)
    assert people.distance == pytest.approx(result.candidates[0].distance, abs=0.3)
    # Moments keep the recording's own clock, so the last ones end after the play's length.
    assert max(m.end for each in people.recordings for m in each.moments) > SECONDS
    page = scored.to_html()
    assert "masked parts in red" in page
    assert "s of 50 s as menus" in page


def test_sixty_frames_a_second_change_nothing_and_fifteen_give_nulls(model, result, others):
    def scored(fps, resampled):
        return model.compare(({n: [resampled(f)] for n, f in enumerate(others)}), fps=fps)

    plain = scored(30, list).candidates[0]
    fast = scored(60, lambda frames: np.repeat(frames, 2, 0)).candidates[0]
    assert (fast.p_value, fast.distance) == (plain.p_value, plain.distance)
    slow = scored(15, lambda frames: frames[::2])
    assert slow.candidates[0].p_value is slow.candidates[0].recordings[0].typicality is None
    assert any("a frame rate below the model's 30" in note for note in slow.warnings)


def test_live_frames_give_a_files_features_and_a_score(model, hall):
    path = hall / "script" / "0.mp4"
    table = model.features(path)
    assert table["constant_turning_share"].mean() > 0.6
    watcher = copy.deepcopy(model.watch(fps=30))
    scores = [watcher.push(frame) for frame in playprint.read_frames(path)]
    assert scores[0] is None
    assert scores[-1] < 0.2


def test_video_motion_writes_a_log_that_the_actions_commands_read(cli, hall, tmp_path):
    output = tmp_path / "motion.csv"
    line = ["video", "motion", str(hall / "others"), "-o", str(output), "--json"]
    summary = json.loads(cli(*line).stdout)
    assert (summary["view"], summary["n_events"]) == ("first person", 5 * 30 * SECONDS)
    rows = pl.read_csv(output)
    assert rows.columns == ["player", "session", "time", "action", "turn", "pitch", "forward"]
    first = rows.filter(pl.col("session") == "0.mp4")
    truth = hand(SECONDS, np.random.default_rng(100))[:, 0]
    assert np.corrcoef(first["turn"], truth)[0, 1] > 0.95
    assert first["time"].to_numpy() == pytest.approx(np.arange(len(truth)) / 30, abs=1e-4)
    assert set(first.filter(truth > 60)["action"]) <= {"turn left", "flick left", "look up"}
    assert len(playprint.read_log(output, session="session", fields=["turn"])) == 5


def test_a_flat_game_gives_its_main_figure(dots):
    log = playprint.read_motion(dots / "others")
    rows = log.to_frame().filter(pl.col("player") == "100")
    assert len(rows) == 90
    assert (rows["turn"] == 0).all()
    for action, field, way in (("move right", "x", 1), ("move up", "y", -1)):
        steps = rows[field].diff().filter(rows["action"] == action)
        assert steps.median() == pytest.approx(way, abs=0.2)
