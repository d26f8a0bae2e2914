import json
import shutil

import numpy as np
import pytest
import torch
from dot_play import FPS, MODEL, encode, play, record
from PIL import Image
from video_files import write_video

import playprint
from playprint import HumanLikeness, InputError, PlayprintWarning
from playprint.network.devices import choose_device
from playprint.store.file import read_model


def warned(result, *words):
    return [note for note in result.warnings if all(word in note for word in words)]


def test_bots_are_told_from_humans_and_other_humans_are_not(comparison):
    others, bots = comparison.candidates
    assert (others.name, bots.name) == ("others", "agent")
    assert bots.recording_auroc == 1 and bots.p_value <= 0.05 < others.p_value
    assert bots.human_likeness < 0.1 and others.human_likeness > 0.6
    assert max(bots.typicalities) < 0.15 and np.mean(others.typicalities) > 0.3
    assert [tell.seconds for tell in bots.time_to_tell] == [1, 2, 3, 6, 12, 18]
    assert warned(comparison, "cannot go below 1/9") == list(comparison.warnings)


def test_no_reference_was_seen_by_the_network_that_measured_it(dots, monkeypatch):
    from playprint.jobs.likeness import train

    learned, measured, real = [], [], (train._network_split, train.measure)
    monkeypatch.setattr(
        train,
        "_network_split",
        lambda half, *rest: learned.append(half) or real[0](half, *rest),
    )
    monkeypatch.setattr(train, "measure", lambda i, job: measured.append(job) or real[1](i, job))
    HumanLikeness(max_steps=1).fit(dots / "bots")
    assert len(measured) == sum(map(len, learned)) == 5
    for job in measured:
        (network,) = job.networks
        assert job.recording.player not in {human.recording.player for human in learned[network]}


def test_a_saved_model_scores_the_same_on_one_thread(model, comparison, dots, tmp_path):
    model.save(tmp_path / "model")
    loaded = playprint.load(tmp_path / "model")
    loaded.n_jobs = 1
    assert loaded.compare(agent=dots / "bots").candidates[0] == comparison.candidates[1]


def test_a_model_of_format_1_still_loads_and_scores(stored_model, dots):
    others, bots = stored_model.compare(dots / "others", dots / "bots").candidates
    assert bots.recording_auroc == 1 and others.human_likeness > 0.6
    assert max(bots.typicalities) < 0.15 and np.mean(others.typicalities) > 0.3
    assert others.regularity_gap < 0.03


def test_a_lone_recording_has_moments_in_its_own_seconds_and_no_judge(stored_model, tmp_path):
    frames = play("calm", 300, 150)
    frames[100:110] = play("jittery", 1, 150)[::15]
    write_video(tmp_path / "odd.mkv", frames.repeat(3, 0), 3 * FPS)
    result = stored_model.compare(tmp_path / "odd.mkv")
    (candidate,) = result.candidates
    first, *_ = moments = candidate.recordings[0].moments
    assert 19 <= first.start < first.end <= 23
    edges = [time for m in sorted(moments, key=lambda m: m.start) for time in (m.start, m.end)]
    assert len(edges) == 6 and edges == sorted(edges)
    assert candidate.human_likeness is candidate.p_value is None
    assert warned(result, "at least 3 players")


def test_short_clips_of_people_are_not_told_from_long_recordings(model, tmp_path):
    for seed in range(300, 310):
        write_video(tmp_path / f"{seed}.mkv", play("calm", seed)[45:75], FPS)
    (clips,) = model.compare(tmp_path).candidates
    assert clips.p_value > 0.05 and clips.human_likeness > 0.6


def test_a_verdict_on_much_longer_recordings_says_that_it_goes_by_their_openings(
    stored_model, tmp_path
):
    result = stored_model.compare(record(tmp_path, "jittery", range(4), 300))
    assert warned(result, "about 60 s and the humans' 18 s", "the first 18 s of each")


@pytest.mark.parametrize("count", [15, 35])
def test_a_frozen_recording_is_the_least_typical_and_is_named(stored_model, tmp_path, count):
    write_video(tmp_path / "frozen.mkv", play("calm", 300, 1).repeat(count, 0), FPS)
    result = stored_model.compare(tmp_path)
    assert result.candidates[0].recordings[0].typicality == pytest.approx(1 / 7)
    assert warned(result, "Nothing moves", "frozen.mkv")


def test_a_human_recording_too_short_to_compare_with_is_named(tmp_path):
    record(tmp_path, "calm", range(6), 40)
    record(tmp_path, "calm", [9], 14)
    with pytest.warns(PlayprintWarning, match=r"1 human recording shorter than a window.*9\.mkv"):
        HumanLikeness().fit(tmp_path)


def test_format_1_gives_no_figure_for_a_lossy_capture(stored_model, tmp_path):
    result = stored_model.compare(encode(tmp_path / "lossy.mp4", play("calm", 300)[:, :22, :28]))
    assert result.candidates[0].recordings[0].typicality is None
    assert warned(result, "a capture that this model cannot ignore", "h264")


def test_the_same_play_scores_the_same_however_it_was_captured(stored_model, tmp_path):
    frames = play("calm", 300)
    write_video(tmp_path / "plain.mkv", frames, FPS)
    encode(tmp_path / "big.mov", frames.repeat(2, 0), "png", "rgb24", 2 * FPS)
    (tmp_path / "images").mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / "images" / f"{number}.png")
    result = stored_model.compare(*(tmp_path / name for name in ("plain.mkv", "big.mov", "images")))
    assert len({(c.regularity, c.recordings[0].typicality) for c in result.candidates}) == 1
    assert not warned(result, "capture") and warned(result, "images", "5 frames a second")
    slowed = stored_model.compare(tmp_path / "big.mov", fps=FPS)
    assert slowed.candidates[0].recordings[0].seconds == 36 and not warned(slowed, "frame rate")


def test_training_recordings_and_duplicates_are_named_and_are_no_evidence(
    stored_model, dots, tmp_path
):
    for number in range(3):
        shutil.copy(dots / "bots/200.mkv", tmp_path / f"bot{number}.mkv")
        shutil.copy(dots / f"humans/{number}.mkv", tmp_path / f"human{number}.mkv")
    result = stored_model.compare(tmp_path)
    assert warned(result, "3 recordings in the training set", "human1.mkv")
    assert warned(result, "2 recordings", "duplicate", "bot2.mkv") and warned(result, "and has 1")
    assert len(result.candidates[0].recordings) == 6


def test_bad_recordings_among_many_are_skipped_and_a_lone_one_is_an_error(stored_model, tmp_path):
    for seed, count in enumerate([10, 12, 40]):
        record(tmp_path, "calm", [300 + seed], count)
    (tmp_path / "broken.mp4").write_text("no video")
    result = stored_model.compare(tmp_path)
    assert [r.typicality > 0 for r in result.candidates[0].recordings] == [True, True]
    assert warned(result, "Skipped", "broken.mp4") and warned(result, "Skipped", "300.mkv")
    assert warned(result, "shorter than a window", "301.mkv")
    with pytest.raises(InputError, match=r"300\.mkv is shorter than a clip"):
        stored_model.compare(tmp_path / "300.mkv")


@pytest.mark.parametrize(("count", "typical"), [(1, False), (2, True)])
def test_too_few_humans_give_nulls_that_say_how_many_are_needed(dots, tmp_path, count, typical):
    record(tmp_path / "alice", "calm", range(count), 30)
    model = HumanLikeness(max_steps=1, images="gray", horizon=0).fit(tmp_path)
    model.save(tmp_path / "model")
    result = playprint.load(tmp_path / "model").compare(dots / "bots/200.mkv")
    (recording,) = result.candidates[0].recordings
    assert (recording.typicality is not None) == typical and len(recording.moments) == 3
    assert warned(result, "at least 4 human players")
    assert "Typicality" in result.to_html()


def test_a_judge_that_fails_its_positive_control_gives_no_figures(dots, tmp_path):
    for number in range(4):  # nothing moves, so shuffling changes nothing
        write_video(tmp_path / f"{number}.mkv", play("calm", number, 1).repeat(24, 0), FPS)
    result = HumanLikeness().fit(tmp_path).compare(dots / "bots")
    assert result.candidates[0].human_likeness is None and warned(result, "positive control")
    json.dumps(result.to_dict(), allow_nan=False)


def test_the_model_remembers_its_crop_and_mask(tmp_path):
    record(tmp_path / "humans", "calm", range(2), 30)
    model = HumanLikeness(max_steps=1, crop=(0, 0, 25, 23), mask=(0, 0, 9, 2))
    model.fit(tmp_path / "humans").save(tmp_path / "model")
    frames = play("calm", 300, 30)
    write_video(tmp_path / "clean.mkv", frames, FPS)
    frames[::2, :, 25:] = frames[::3, :2, :9] = 255
    write_video(tmp_path / "overlaid.mkv", frames, FPS)
    result = playprint.load(tmp_path / "model").compare(*tmp_path.glob("*.mkv"))
    assert len({(c.regularity, c.recordings[0].typicality) for c in result.candidates}) == 1


def test_resumed_training_ends_where_unbroken_training_does(with_networks, dots, tmp_path):
    checkpoint = tmp_path / "checkpoint"

    def interrupt(stage, done, total):
        if stage.startswith("Measuring"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        HumanLikeness(max_steps=1, progress=interrupt).fit(dots / "humans", checkpoint=checkpoint)
    with pytest.raises(InputError, match="other recordings or other options"):
        HumanLikeness(images="gray").fit(dots / "humans", checkpoint=checkpoint, resume=True)
    with pytest.warns(PlayprintWarning, match="Resuming .* step 1 and 1"):
        resumed = HumanLikeness(max_steps=2).fit(
            dots / "humans", checkpoint=checkpoint, resume=True
        )
    resumed.save(tmp_path / "resumed")
    with_networks.save(tmp_path / "unbroken")
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()
    with pytest.raises(InputError, match="is a checkpoint"):
        playprint.load(checkpoint)


def test_the_paper_preset_trains_within_a_time_limit_and_scores(tmp_path):
    record(tmp_path, "calm", [0], 11)
    model = HumanLikeness(preset="paper", max_minutes=0.001).fit(tmp_path)
    assert model.summary_["steps"] == [1]
    assert model.compare(tmp_path).candidates[0].regularity_gap == pytest.approx(0, abs=1e-4)


def test_a_dask_cluster_gives_the_local_results(with_networks, dots, tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster) as client:
        monkeypatch.chdir(dots)  # the worker stays where it started
        remote = HumanLikeness(max_steps=2, scheduler=cluster.scheduler_address).fit("humans")
        remote.scheduler = client
        result = remote.compare(agent=dots / "bots")
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(tasks.values()) >= 8 + 5
    local = with_networks.compare(agent=dots / "bots")
    assert result.baseline_regularity == local.baseline_regularity
    assert result.candidates == local.candidates


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "huge"},
        {"images": "rgb"},
        {"horizon": -1},
        {"max_minutes": float("nan")},
        {"max_steps": 0},
        {"fps": 0},
        {"crop": (1, 2, 3)},
        {"crop": (0, 0, 99, 9)},
        {"mask": [(0, 0, 0, 1)]},
        {"device": "tpu"},
        {"random_state": -1},
    ],
)
def test_a_bad_option_is_named(dots, options):
    with pytest.raises(InputError, match=next(iter(options))):
        HumanLikeness(**options).fit(dots / "humans")


@pytest.mark.parametrize(
    ("n_cuda", "apple", "expected"), [(1, True, "cuda"), (0, True, "mps"), (0, False, "cpu")]
)
def test_a_gpu_is_picked_when_present(monkeypatch, n_cuda, apple, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: n_cuda > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: n_cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: apple)
    assert choose_device("auto") == expected
    with pytest.raises(InputError, match="--device cpu"):
        choose_device("cuda:1")


def mutations(header, tensors):
    """Each setting replaced by odd values, and each tensor missing, cut or filled with extremes."""
    for key, value in header.items():
        for inner in value if isinstance(value, dict) else [None]:
            for odd in (None, -1, 10**12, "x", [10**9] * 4):
                yield {**header, key: odd if inner is None else {**value, inner: odd}}, tensors
    for name, array in tensors.items():
        if not name.startswith("network") or name == "network1.encode1.weight":
            top = (np.finfo if array.dtype.kind == "f" else np.iinfo)(array.dtype).max
            for odd in (array[:0], array[1:], np.full_like(array, top), np.zeros_like(array)):
                yield header, {**tensors, name: odd}
            yield header, {key: kept for key, kept in tensors.items() if key != name}


def test_a_mutated_model_gives_a_result_or_an_input_error(tmp_path, write_as):
    original, outcomes = read_model(MODEL), []
    short = record(tmp_path / "short", "calm", [300], 12)
    own = {k: v for k, v in original.header.items() if k not in ("kind", "format_version", "crc32")}
    for header, tensors in mutations(own, original.tensors):
        write_as(1, tmp_path / "model", "video", header, tensors)
        try:
            result = playprint.load(tmp_path / "model").compare(short)
            outcomes.append(0 <= result.to_dict()["candidates"][0]["regularity"] <= 1)
        except InputError as error:
            outcomes.append("damaged" in str(error) or "shorter than a clip" in str(error))
    assert all(outcomes) and len(outcomes) > 120
