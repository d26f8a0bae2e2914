import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from dot_play import FPS, HEIGHT, MODEL, WIDTH, play
from PIL import Image, ImageSequence
from video_files import write_video

import playprint
from playprint import InputError
from playprint.video.excerpts import Excerpt, filmed
from playprint.video.recordings import find_recordings


def test_an_agent_has_tells_and_a_distance_and_other_people_have_neither(comparison):
    others, bots = comparison.to_dict()["candidates"]
    assert others["tells"] == [] and others["distance_interval"][0] == 0
    assert bots["distance_interval"][0] > others["distance_interval"][1]
    pauses = next(tell for tell in bots["tells"] if "figure is paused 0%" in tell["text"])
    assert list(pauses) == ["text", "value", "usual"] and pauses["text"].endswith("(too low)")
    assert pauses["value"] == 0 and pauses["usual"][0] < 1 / 4 < pauses["usual"][1]  # as they rest
    assert bots["change"] is None and json.dumps(bots, allow_nan=False)


def test_a_baseline_given_as_recordings_is_a_candidate_in_its_place(stored_model, dots):
    result = stored_model.compare(baseline=str(dots / "bots"), new=dots / "others")
    assert [(c.name, c.change) for c in result.candidates] == [
        ("baseline", None),
        ("new", "closer"),
    ]
    with pytest.raises(InputError, match='name of a candidate: "new"; got "old"'):
        stored_model.compare(new=dots / "others", baseline="old")


def test_a_scene_that_gives_a_candidate_away_draws_a_warning(model, comparison):
    runs = [play("jittery", seed) for seed in range(5)]
    for frames in runs:
        frames[:, :, 23:] = (250, 60, 60)
    result = model.compare(runs, fps=FPS)
    assert any("a single frame tells it" in note for note in result.warnings)
    assert not any("single frame" in note for note in comparison.warnings)


def test_the_worst_of_those_at_typicalitys_floor_comes_first(model):
    jumpy = np.random.default_rng(0).permutation(play("jittery", 0))
    result = model.compare({"a": [play("jittery", 1)], "z": [jumpy]}, fps=FPS)
    first, second = sorted(result.candidates[0].recordings, key=lambda r: r.standing)
    assert first.typicality == second.typicality == pytest.approx(1 / 9) and first.player == "z"


def test_a_clip_has_the_recordings_own_frames(tmp_path):
    frames = play("jittery", 0, 40)
    write_video(tmp_path / "a.mkv", frames, FPS)
    (recording,) = find_recordings(tmp_path)
    spans = [(1, 3), (2, 4), (7, 9)]  # they overlap, and the last runs past the end
    clips = filmed([Excerpt(recording, *span) for span in spans], FPS)
    for clip, (start, end) in zip(clips, spans, strict=True):
        loop = ImageSequence.Iterator(Image.open(io.BytesIO(clip.loop)))
        shown = [np.array(image.convert("RGB")) for image in loop]
        assert np.array_equal(shown, frames[start * FPS : end * FPS])


def test_the_report_leads_with_tells_beside_a_persons_clip(model, dots, tmp_path, open_report):
    for seed in range(200, 210):
        (tmp_path / "bots" / str(seed // 2)).mkdir(parents=True, exist_ok=True)
        path = tmp_path / "bots" / str(seed // 2) / f"{('cave', 'hill')[seed % 2]}.mkv"
        write_video(path, play("jittery", seed, 60), FPS)
    model.save(tmp_path / "model")
    result = playprint.load(tmp_path / "model").compare(tmp_path / "bots", humans=dots / "humans")
    (tmp_path / "report.html").write_text(result.to_html(), encoding="utf-8")
    page, tells = open_report(tmp_path / "report.html"), result.candidates[0].tells
    assert page.locator("h2").first.inner_text() == "Tells" and len(tells) > 1
    assert page.locator(".tell > p").all_text_contents() == [tell.text for tell in tells]
    sizes = page.locator(".tell img").evaluate_all(
        "s => s.map(i => [i.naturalWidth, i.naturalHeight])"
    )
    assert sizes == [[WIDTH, HEIGHT]] * 2 * len(tells)
    assert page.locator(".tell b").all_text_contents() == ["bots:", "A person:"] * len(tells)
    sources = [name.split("/") for name in page.locator(".tell .source").all_text_contents()]
    assert all(len(set(part)) > 1 for part in zip(*sources, strict=True))  # players, and levels
    assert sorted(page.locator(".names td:first-child").all_inner_texts()) == ["cave", "hill"]
    assert f"{model.summary_['controls']['positive_auroc']:.2f}" in page.inner_text(".controls")


def test_a_person_is_shown_only_on_request_and_only_if_trained_on(model, comparison, dots):
    assert "A person:" not in comparison.to_html()
    strangers = model.compare(dots / "bots", humans=dots / "others")
    assert "A person:" not in strangers.to_html()
    assert any("No recording that the model was trained on" in n for n in strangers.warnings)
    in_memory = [play("calm", seed) for seed in (100, 101, 0)]
    assert "A person:" in model.compare(dots / "bots", humans=in_memory).to_html()
    with pytest.raises(InputError, match="gone does not exist"):
        model.compare(dots / "bots", humans=dots / "gone")


def test_a_report_holds_no_absolute_path_and_no_reference_persons_name(
    model, dots, tmp_path, monkeypatch
):
    home = tmp_path / "secret-home"
    for seed in range(8):
        (home / "people" / f"zelda{seed}").mkdir(parents=True)
        shutil.copy(dots / f"humans/{seed}.mkv", home / f"people/zelda{seed}/zelda-monday.mkv")
    old = shutil.copytree(dots / "others", home / "v1" / "runs")
    new = shutil.copytree(dots / "bots", home / "v2" / "runs")
    for folder in (new, shutil.copytree(dots / "bots", home / "near")):
        (folder / "broken.mp4").write_text("no video")
    monkeypatch.chdir(home)
    result = model.compare(old, new, "near", humans=home / "people", baseline=str(old))
    page = result.to_html()
    assert "A person:" in page and "zelda" not in page and "secret-home" not in page
    for shown in ("v2/runs/broken.mp4", "near/broken.mp4", "v1/runs/100.mkv"):
        assert str(Path(shown)) in page
    assert result.candidates[0].recordings[0].path == str(old / "100.mkv")


def test_a_model_holds_no_path_even_if_an_earlier_one_did(model, dots, tmp_path):
    model.save(tmp_path / "model")
    assert dots.name.encode() not in (tmp_path / "model").read_bytes()
    earlier = MODEL.parents[1] / "format-2" / "video.model"
    playprint.load(earlier).save(tmp_path / "again")
    assert b"studio" in earlier.read_bytes() and b"studio" not in (tmp_path / "again").read_bytes()
