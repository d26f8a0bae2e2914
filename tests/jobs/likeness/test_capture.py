import json
import pickle
import re
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from dot_play import FPS, encode, play, record
from video_files import write_video

import playprint
from playprint import HumanLikeness, InputError, PlayprintWarning
from playprint.network import devices
from playprint.store.codec import tree_of
from playprint.store.file import read_model, write_model
from playprint.video.levels import distortion

MODEL = Path(__file__).parents[2] / "release" / "format-2" / "video.model"


@pytest.fixture(scope="module")
def format_2():
    """Trained on the `humans` of `dots`."""
    return playprint.load(MODEL)


def recaptured(folder, style, seeds, codec="mpeg4", change=None):
    """Five times the size, smoothed and washed out, at three times the frame rate, and lossy."""
    folder.mkdir()
    for seed in seeds:
        frames = distortion(16, 235, 1.15)[play(style, seed)]
        large = [cv2.resize(frame, (144, 116)) for frame in (change or np.asarray)(frames)]
        encode(folder / f"{seed}.mkv", np.repeat(large, 3, 0), codec, fps=3 * FPS)
    return folder


def about_capture(result):
    return [note for note in result.warnings if "Record as the" in note or "the capture" in note]


def test_another_capture_moves_no_verdict_and_draws_no_warning(model, comparison, tmp_path):
    others = recaptured(tmp_path / "others", "calm", range(100, 105))
    bots = recaptured(tmp_path / "bots", "jittery", range(200, 205), "libx264")
    result = model.compare(others, bots)
    (others, bots), plain = result.candidates, comparison.candidates[0]
    assert others.human_likeness > plain.human_likeness - 0.1  # a coarser grade may see less
    assert others.p_value > 0.05 and not others.tells
    assert bots.recording_auroc == 1 and bots.p_value <= 0.05
    assert about_capture(result) == []


def as_hdr(frames, transfer, white):
    """sRGB as an untagged HDR signal, by ITU-R BT.2087 and BT.2100."""
    value = frames / 255
    light = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    wide = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits = white * light @ np.transpose(wide)
    if transfer == "pq":
        power = (nits / 1e4) ** (2610 / 16384)
        signal = ((3424 + 32 * 2413 * power) / (4096 + 32 * 2392 * power)) ** (2523 / 32)
    else:
        scene = nits / 1000 * (nits @ [0.2627, 0.6780, 0.0593] / 1000)[..., None] ** (-1 / 6)
        high = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), high)
    return (255 * signal).round().astype(np.uint8)


@pytest.mark.parametrize(("transfer", "white"), [("pq", 80), ("pq", 300), ("hlg", 203)])
def test_hdr_that_was_not_tone_mapped_moves_no_verdict(model, comparison, transfer, white):
    sets = {"others": ("calm", range(100, 105)), "agent": ("jittery", range(200, 205))}
    grey = {
        name: [as_hdr(play(style, seed), transfer, white) for seed in seeds]
        for name, (style, seeds) in sets.items()
    }
    result = model.compare(**grey, fps=FPS)
    for found, plain in zip(result.candidates, comparison.candidates, strict=True):
        assert found.human_likeness == pytest.approx(plain.human_likeness, abs=0.05)
    assert about_capture(result) == []


def test_colours_that_cannot_be_undone_give_nulls_and_the_cause(model):
    result = model.compare([255 - play("calm", seed) for seed in range(100, 105)], fps=FPS)
    (people,) = result.candidates
    assert people.human_likeness is people.distance is None and people.tells == ()
    assert {(each.typicality, each.moments) for each in people.recordings} == {(None, ())}
    assert any("5 recordings with other colours" in note for note in result.warnings)
    assert "too few human" not in result.to_html()


def test_the_model_keeps_both_controls(model, tmp_path):
    controls = model.summary_["controls"]
    assert controls["positive_auroc"] > 0.9 and controls["capture_auroc"] < 0.7
    model.save(tmp_path / "model")
    assert playprint.load(tmp_path / "model").summary_["controls"] == controls


@pytest.mark.parametrize(
    ("change", "fps", "words"),
    [
        (lambda frames: frames[::2], FPS / 2, "a frame rate below the model's 5"),
        (lambda frames: frames.repeat(2, 2), FPS, "another shape"),
        (lambda frames: 255 - frames, FPS, "other colours than the humans'"),
    ],
)
def test_a_capture_beyond_what_training_showed_gives_nulls(format_2, tmp_path, change, fps, words):
    write_video(tmp_path / "odd.mkv", change(play("calm", 300)), fps)
    result = format_2.compare(tmp_path)
    assert result.candidates[0].recordings[0].typicality is None
    assert any(words in note and "Record as the humans were" in note for note in result.warnings)


def test_a_coarse_candidate_leaves_the_others_figures_alone(model, comparison, dots, tmp_path):
    for seed in range(100, 105):
        encode(tmp_path / f"{seed}.mp4", play("calm", seed)[:, :22, :28], fps=FPS)
    result = model.compare(dots / "others", coarse=tmp_path, agent=dots / "bots")
    assert result.candidates[::2] == comparison.candidates
    assert not result.candidates[1].told_apart


def staged(seeds, lengths):
    """People's play, cut to so many frames, of a game that everybody starts in a hurry."""
    games = (np.concatenate([play("jittery", s, 30), play("calm", s, 120)]) for s in seeds)
    return [game[:length] for game, length in zip(games, lengths, strict=True)]


@pytest.fixture(scope="module")
def of_stages():
    return playprint.HumanLikeness(fps=FPS).fit(staged(range(16), [150] * 16))


def test_openings_are_set_against_openings(of_stages):
    result = of_stages.compare(staged(range(100, 106), [30] * 6), fps=FPS)
    assert result.candidates[0].p_value > 0.05
    assert any("go by the first 6 s of each" in note for note in result.warnings)


@pytest.mark.parametrize("lengths", [[104] * 16, [30] * 7 + [150] * 9])
def test_people_who_stop_a_little_or_at_times_sooner_are_not_accused(of_stages, lengths):
    result = of_stages.compare(staged(range(100, 116), lengths), fps=FPS)
    (people,) = result.candidates
    assert people.human_likeness > 0.9 and not people.told_apart and not people.tells
    assert any("matched between the two" in note for note in result.warnings)


def test_a_build_is_not_further_for_outlasting_its_baseline(of_stages):
    old, new = staged(range(300, 312), [30] * 12), staged(range(100, 112), [150] * 12)
    result = of_stages.compare(old=old, new=new, baseline="old", fps=FPS)
    assert result.candidates[1].change == "same"


def test_training_on_recordings_in_which_nothing_moves_says_so(tmp_path):
    for seed in range(2):
        write_video(tmp_path / f"{seed}.mkv", play("calm", seed, 1).repeat(24, 0), FPS)
    with pytest.warns(PlayprintWarning, match="Nothing moves in any of the human recordings"):
        HumanLikeness().fit(tmp_path)


def test_the_device_is_chosen_by_the_machine_that_measures(format_2, monkeypatch):
    sent = format_2._ready(None)[0].meter
    assert sent.networks.device == "auto" and sent.networks.built  # by this machine, for itself
    received = pickle.dumps(sent)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.nn.Module, "to", lambda module, device: module)
    assert pickle.loads(received).networks.built.device == "cuda"


def test_apples_gpu_is_called_from_one_thread(dots, tmp_path, monkeypatch):
    threads, conv, move = set(), torch.nn.Conv2d.forward, torch.nn.Module.to

    def noted(work):
        return lambda *arguments: threads.add(threading.get_ident()) or work(*arguments)

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.nn.Module, "to", noted(lambda module, device: move(module, "cpu")))
    monkeypatch.setattr(torch.nn.Conv2d, "forward", noted(conv))
    model = HumanLikeness(max_steps=1, device="mps", n_jobs=2)
    model.fit(record(tmp_path, "calm", range(2), 24)).compare(dots / "bots")
    assert threads == {devices.on_device("mps", threading.get_ident)} != {threading.get_ident()}


def test_a_mutated_model_of_format_2_gives_a_result_or_an_input_error(tmp_path, write_as):
    original, refused = read_model(MODEL), 0
    short = record(tmp_path / "short", "calm", [300], 12)
    header = {
        k: v for k, v in original.header.items() if k not in ("kind", "format_version", "crc32")
    }
    keys = ("fps", "grade", "grades", "clarities", "camera_step", "usual_change", "most_misfit")
    changes = [({**header, key: odd}, {}) for key in keys for odd in (None, -1, 10**12)]
    for name, array in original.tensors.items():
        if name.startswith(("scene", "projection0", "stills")):
            changes += [(header, {name: odd}) for odd in (array[1:], np.full_like(array, 1e9))]
    for mutated, tensors in changes:
        write_as(2, tmp_path / "model", "video", mutated, original.tensors | tensors)
        try:
            json.dumps(playprint.load(tmp_path / "model").compare(short).to_dict(), allow_nan=False)
        except InputError as error:
            refused += "damaged" in str(error)
    assert refused > len(changes) / 2


def test_a_mutated_model_of_todays_format_gives_a_result_or_an_input_error(model, tmp_path):
    model.save(tmp_path / "model")
    stored, refused = read_model(tmp_path / "model"), 0
    short = record(tmp_path / "short", "calm", [300], 12)
    names = [name for name in stored.tensors if not re.search(r"\.[1-9]\.", name)]
    for name in names:
        array = stored.tensors[name]
        for odd in (array[1:], np.full_like(array, 6e4), np.zeros(array.shape, np.int8)):
            tensors = stored.tensors | {name: odd}
            write_model(tmp_path / "model", "video", {"model": stored.header["model"]}, tensors)
            try:
                result = playprint.load(tmp_path / "model").compare(short)
                json.dumps(result.to_dict(), allow_nan=False)
            except InputError as error:
                refused += "damaged" in str(error)
    assert refused > 2 * len(names)


def test_a_beat_that_is_not_known_yet_is_not_frozen(format_2):
    features = format_2._fitted().features
    still = np.array([[np.nan, np.nan], [np.nan, 1], [1, 0.8]])[..., None]
    assert features.frozen(still).tolist() == [False, True, False]


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_checkpoint_goes_on_as_todays_does(tmp_path, write_as, version):
    humans = record(tmp_path / "humans", "calm", [0], 24)
    HumanLikeness(max_steps=1).fit(humans, checkpoint=tmp_path / "today")
    saved = tree_of(read_model(tmp_path / "today", ["checkpoint"]))
    (trainer,) = saved["trainers"]
    parts = trainer | dict(zip(("mean", "square"), trainer["moments"], strict=True))
    tensors = {
        f"network0.{part}.{name}": array
        for part in ("now", "best", "mean", "square")
        for name, array in parts[part].items()
    }
    job = saved["job"] if version == 2 else "a digest of format 1's frames"
    state = {"job": job, "seconds": 1.0, "standings": [trainer["standing"]]}
    write_as(version, tmp_path / "earlier", "checkpoint", {"checkpoint": state}, tensors)
    for name in ("today", "earlier"):
        with pytest.warns(PlayprintWarning) as notes:
            model = HumanLikeness(max_steps=2).fit(humans, checkpoint=tmp_path / name, resume=True)
        model.save(tmp_path / f"{name}.model")
    assert any("written by an earlier playprint" in str(n.message) for n in notes) == (version == 1)
    assert model.summary_["steps"] == [2]
    assert (tmp_path / "earlier.model").read_bytes() == (tmp_path / "today.model").read_bytes()
