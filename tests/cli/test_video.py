import json
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest
from dot_play import HEIGHT, WIDTH, record

from playprint.store.file import write_model

HOSTILE = "<img src=x onerror=alert(1)>%{x}"


@pytest.fixture(scope="module")
def bots(tmp_path_factory):
    return record(tmp_path_factory.mktemp("video") / "bots", "jittery", range(200, 203), 60)


@pytest.fixture(scope="module")
def humans(tmp_path_factory):
    return record(tmp_path_factory.mktemp("video") / "humans", "calm", range(8))


@pytest.fixture(scope="module")
def model(cli, humans):
    assert cli("video", "train", humans, "-o", humans.with_name("model")).exit_code == 0
    return humans.with_name("model")


def test_score_prints_the_promised_json_and_writes_a_row_a_recording(cli, model, bots, tmp_path):
    run = cli("video", "score", model, f"agent={bots}", "--json", "-o", tmp_path / "out.parquet")
    result = json.loads(run.stdout)
    (candidate,) = result["candidates"]
    assert run.exit_code == 0 and candidate["name"] == "agent"
    assert (
        " ".join(result) == "baseline_regularity window_seconds candidates view baseline warnings"
    )
    assert " ".join(candidate) == (
        "name path human_likeness human_likeness_interval p_value unreadable distance "
        "distance_interval tells change changed_tells runs_to_settle regularity regularity_gap "
        "recording_auroc single_frame_auroc time_to_tell recordings"
    )
    assert list(candidate["time_to_tell"][0]) == ["seconds", "auroc"]
    keys = ["path", "player", "regularity", "typicality", "moments", "cut_seconds", "masked_share"]
    assert pl.read_parquet(tmp_path / "out.parquet")[keys].to_dicts() == candidate["recordings"]


@pytest.mark.parametrize(
    ("part", "least", "code", "lead"),
    [("", 0, 0, "Human likeness"), ("", 0.5, 1, "Human likeness"), ("200.mkv", 0, 1, "Typicality")],
)
def test_fail_under_gates_on_likeness_and_a_null_fails(cli, model, bots, part, least, code, lead):
    run = cli("video", "score", model, bots / part, "--fail-under", least)
    assert run.exit_code == code and run.stdout.startswith(lead)
    assert ("fails --fail-under" in run.stderr) == bool(code)


def test_the_report_opens_offline_with_looping_clips_and_names_as_text(
    cli, model, humans, bots, tmp_path, open_report
):
    lone = record(tmp_path / "lone", "calm", [300], 40)
    odd = f"{HOSTILE.replace('=', ' ')}={lone}"
    options = ["--humans", humans, "--report", tmp_path / "report.html"]
    run = cli("video", "score", model, bots, odd, *options)
    page = open_report(tmp_path / "report.html")
    assert run.exit_code == 0 and "told apart from humans" in page.inner_text("h1")
    assert page.locator(".ranking b").all_inner_texts() == ["bots", HOSTILE.replace("=", " ")]
    assert "A person:" in page.locator(".tell b").all_text_contents()
    sizes = "images => images.map(i => [i.naturalWidth, i.naturalHeight])"
    assert page.locator(".moments img").evaluate_all(sizes) == [[WIDTH, HEIGHT]] * 6
    assert "egularity" not in page.inner_text("main") + run.stdout


def test_a_trained_network_adds_regularity_and_its_predictions(cli, bots, tmp_path, open_report):
    model, report = tmp_path / "model", tmp_path / "report.html"
    assert (
        "2 networks for 2 and 2"
        in cli("video", "train", bots, "-o", model, "--max-steps", 2).stdout
    )
    run = cli("video", "score", model, bots, "--report", report)
    assert "regularity, after 2 and 2 steps" in run.stdout
    page, sizes = open_report(report), "all => all.map(i => [i.naturalWidth, i.naturalHeight])"
    assert "trained for 2 steps." in page.inner_text("main")
    assert page.locator(".strip img").evaluate_all(sizes) == [[4 * 65 + 4, 64]] * 3


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return record(tmp_path_factory.mktemp("video") / "people", "calm", range(100, 104), 60)


@pytest.mark.parametrize(
    ("baseline", "code", "word"), [("bots", 0, "closer"), ("people", 1, "further")]
)
def test_fail_if_worse_gates_on_the_change_from_the_baseline(
    cli, model, bots, people, baseline, code, word
):
    run = cli("video", "score", model, bots, people, "--baseline", baseline, "--fail-if-worse")
    assert run.exit_code == code and f" is {word} " in run.stdout
    assert ("bots fails --fail-if-worse" in run.stderr) == bool(code)


@pytest.mark.parametrize("gate", [["--fail-under", 0], ["--baseline", "bots", "--fail-if-worse"]])
def test_an_unreadable_recording_fails_either_gate(cli, model, bots, people, tmp_path, gate):
    build = shutil.copytree(people, tmp_path / "build")
    (build / "103.mkv").write_bytes(b"")
    run = cli("video", "score", model, bots, build, "--json", *gate)
    assert (
        run.exit_code == 1 and run.stderr.count(" fails ") == 1 and "1 file could not" in run.stderr
    )
    assert json.loads(run.stdout)["candidates"][1]["unreadable"] == [str(build / "103.mkv")]


@pytest.mark.parametrize("gate", [["--fail-under", 0], ["--baseline", "bots", "--fail-if-worse"]])
def test_a_build_that_is_mostly_cut_short_fails_either_gate(
    cli, model, bots, people, tmp_path, gate
):
    build = record(shutil.copytree(people, tmp_path / "build"), "jittery", range(300, 305), 15)
    run = cli("video", "score", model, bots, build, *gate)
    assert run.exit_code == 1 and "of its recordings are too short to judge" in run.stderr


def test_a_build_that_cannot_be_compared_fails_the_gate(cli, model, bots):
    run = cli(
        "video", "score", model, bots, bots / "200.mkv", "--baseline", bots, "--fail-if-worse"
    )
    assert run.exit_code == 1 and "200 cannot be compared with bots" in run.stderr


def test_training_overwrites_neither_a_checkpoint_nor_a_recording(cli, bots, tmp_path):
    checkpoint, video = tmp_path / "model.checkpoint", (bots / "200.mkv").read_bytes()
    checkpoint.write_text("hours of work")
    run = cli("video", "train", bots, "-o", tmp_path / "model")
    assert run.exit_code == 2 and "--resume" in run.stderr and "delete it" in run.stderr
    assert checkpoint.read_text() == "hours of work"
    run = cli("video", "train", bots, "-o", bots / "200.mkv")
    assert run.exit_code == 2 and (bots / "200.mkv").read_bytes() == video


def test_bad_input_gets_one_message_and_leaves_the_output_alone(cli, model, bots, tmp_path):
    kept, actions = tmp_path / "kept.csv", tmp_path / "actions.model"
    kept.write_text("earlier")
    write_model(actions, "actions", {}, {"x": np.zeros(1)})
    short = record(tmp_path / "short", "calm", [0], 5)
    for arguments, cause in [
        (["train", tmp_path / "missing"], "does not exist"),
        (["train", short], "shorter than a clip"),
        (["train", bots, "--crop", "1,2,x"], "--crop takes four whole numbers"),
        (["score", actions, bots], "is an actions model"),
        (["score", model, f"a={bots}", f"a={short}"], 'named "a"'),
        (["score", model, bots, "--fail-under", 80], "from 0 to 1"),
        (["score", model, bots, "--fail-if-worse"], "add --baseline NAME"),
        (["score", model, bots, "--baseline", "bot"], 'a candidate: "bots"'),
    ]:
        output = actions if arguments[0] == "train" else kept
        earlier, run = output.read_bytes(), cli("video", *arguments, "-o", output)
        assert (run.exit_code, run.stdout, output.read_bytes()) == (2, "", earlier)
        assert cause in run.stderr and run.stderr.count("\n") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_names_the_checkpoint_and_resume_goes_on_from_it(cli, bots, tmp_path):
    arguments = ["video", "train", str(bots), "-o", str(tmp_path / "model"), "--preset", "fast"]
    with subprocess.Popen(
        [sys.executable, "-m", "playprint", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a runner may ignore it
    ) as process:
        while process.poll() is None and not (tmp_path / "model.checkpoint").exists():
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert "repeat the command with --resume" in process.communicate()[1]
    assert process.returncode == 130
    run = cli(*arguments, "--resume", "--max-steps", 1)
    assert run.exit_code == 0 and "Resuming from the checkpoint" in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
