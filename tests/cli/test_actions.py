import csv
import errno
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made_logs import events, with_field

import playprint
from playprint.store.file import write_model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    events().write_csv("log.csv")
    events(6, seed=1, prefix="new").drop("label").write_csv("new.csv")


def as_json(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout, parse_constant=pytest.fail)


def test_inspect_counts_and_names_the_columns(cli):
    found = as_json(cli("actions", "inspect", "-", "--json", input=Path("new.csv").read_bytes()))
    assert (found["n_events"], found["n_players"], found["n_actions"]) == (
        len(pl.read_csv("new.csv")),
        6,
        4,
    )
    assert {"player": "player", "time": "time", "label": None}.items() <= found["columns"].items()
    shown = cli("actions", "inspect", "log.csv", "new.csv", "--ignore", "trade")
    assert "36 players, 36 sessions, 3 actions" in shown.stdout
    assert 'action = "action"' in shown.stderr


def test_commands_give_what_the_library_gives(cli):
    log = playprint.read_log("log.csv")
    for arguments, expected in [
        (
            "evaluate --method dtw --method auto --cv 3 --seed 4",
            playprint.evaluate(log, method=["dtw", "auto"], cv=3, random_state=4),
        ),
        (
            "evaluate --method haar-dtw --cv loo -k 3 --mode joint --window 0.2",
            playprint.evaluate(
                log, method="haar-dtw", cv="loo", n_neighbors=3, mode="joint", window=0.2
            ),
        ),
        (
            "similar --to p001 --top 2 --coefficients 3 --merge",
            playprint.similar(log, to="p001", top=2, coefficients=3, merge=True),
        ),
        (
            "cluster --clusters 2 --method frequency",
            playprint.cluster(log, n_clusters=2, method="frequency"),
        ),
    ]:
        assert (
            as_json(cli("actions", *arguments.split(), "log.csv", "--json")) == expected.to_dict()
        )
        shown = cli("actions", *arguments.split(), "log.csv", "-o", "table.parquet")
        assert shown.stdout.count("\n") > 4
        assert pl.read_parquet("table.parquet").equals(expected.to_frame())


def test_train_then_predict_into_each_format(cli):
    assert as_json(cli("actions", "train", "log.csv", "-o", "model", "--json"))["n_players"] == 30
    found = as_json(cli("actions", "predict", "model", "new.csv", "--json", "-o", "out.json"))
    assert [each["label"] for each in found["predictions"]] == ["class0", "class1", "class2"] * 2
    assert json.loads(Path("out.json").read_text()) == found
    assert "new005" in cli("actions", "predict", "model", "new.csv", "-o", "out.parquet").stdout
    assert pl.read_parquet("out.parquet").to_dicts() == found["predictions"]
    cli("actions", "predict", "model", "new.csv", "-o", "out.csv")
    first = pl.read_csv("out.csv").row(0, named=True)
    assert json.loads(first["neighbors"]) == found["predictions"][0]["neighbors"]


def test_a_model_remembers_how_its_log_was_read(cli):
    names = {"player": "a", "time": "b", "action": "c"}
    for name, frame in (("old", events(differ="nothing")), ("next", events(6, seed=1, prefix="n"))):
        with_field(frame).rename(names).write_csv(f"{name}.csv")
    flags = ["--player", "a", "--time", "b", "--action", "c", "--field", "aim", "--ignore", "talk"]
    assert cli("actions", "train", "old.csv", "-o", "model", *flags).exit_code == 0
    told = as_json(cli("actions", "predict", "model", "next.csv", "--json", *flags))
    assert as_json(cli("actions", "predict", "model", "next.csv", "--json")) == told
    lacking = cli("actions", "predict", "model", "new.csv")
    assert (lacking.exit_code, "aim" in lacking.stderr) == (2, True)


def test_a_target_orders_every_view(cli):
    cli("actions", "train", "log.csv", "-o", "model")
    line = [
        "predict",
        "model",
        "new.csv",
        "--target",
        "class2",
        "--base-rate",
        "0.2",
        "--false-alarms",
        "0.1",
    ]
    found = as_json(cli("actions", *line, "--json"))["predictions"]
    assert {each["player"] for each in found[:2]} == {"new002", "new005"}
    assert [each["flagged"] for each in found[:2]] == [True, True]
    shown = cli("actions", *line, "-o", "out.csv", "--report", "out.html").stdout
    players = [each["player"] for each in found]
    assert pl.read_csv("out.csv")["player"].to_list() == players
    for text in (shown, Path("out.html").read_text(encoding="utf-8")):
        assert sorted(players, key=text.index) == players
        assert "Targets caught" in text


def test_distances_are_streamed_in_the_order_of_the_players(cli, monkeypatch):
    monkeypatch.setattr("playprint.distances.tiles._WIDTH", 7)
    log = playprint.read_log("log.csv")
    assert (
        as_json(cli("actions", "distances", "log.csv", "-o", "d.npy", "--json"))["players"]
        == log.players
    )
    np.testing.assert_array_equal(np.load("d.npy"), playprint.player_distances(log))


@pytest.mark.parametrize("name", ["sim.csv", "sim.csv.gz", "sim.parquet", "sim.json"])
def test_a_simulated_log_reads_back(cli, name):
    assert "3 simulated players" in cli("simulate", "-o", name, "--players", 3, "--seed", 5).stdout
    written, expected = playprint.read_log(name), playprint.simulate(n_players=3, random_state=5)
    assert (written.players, written.labels) == (expected.players, expected.labels)
    assert list(written.sequences) == list(expected.sequences)


def test_simulate_replaces_only_a_simulated_log(cli):
    for players in (3, 4):
        cli("simulate", "-o", "made.csv", "--players", players)
    assert len(playprint.read_log("made.csv")) == 4
    for kept in ("player,action\nann,walk\n", "some,notes\n"):
        Path("made.csv").write_text(kept)
        assert "would destroy" in cli("simulate", "-o", "made.csv").stderr
        assert Path("made.csv").read_text() == kept


def test_users_text_stays_text_in_terminals_and_spreadsheets(cli):
    names = {"p000": "=1+1", "p001": "[red]x\x1b[2Jy", "p002": "-5", "p003": "@cmd"}
    events(4).with_columns(pl.col("player").replace(names)).write_csv("odd.csv")
    shown = cli("actions", "similar", "odd.csv", "-o", "pairs.csv").stdout
    assert "[red]x\\x1b[2Jy" in shown
    assert "\x1b" not in shown
    with Path("pairs.csv").open(encoding="utf-8", newline="") as file:
        cells = {row[key] for row in csv.DictReader(file) for key in ("player", "other")}
    assert cells == {"'=1+1", names["p001"], "-5", "'@cmd"}


def test_an_option_without_effect_is_mentioned(cli):
    found = as_json(
        cli("actions", "similar", "log.csv", "--method", "frequency", "--window", 0.1, "--json")
    )
    assert found["warnings"] == ["--window has no effect on frequency."]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent.csv -o kept.model", "absent.csv"),
        ("train log.csv --action verb -o kept.model", "verb"),
        ("train new.csv -o kept.model", "has a label"),
        ("train one.csv -o kept.model", "two classes"),
        ("train log.csv -k 31 --method dtw -o kept.model", "k is 31"),
        ("train log.csv -o log.csv", "also an input"),
        ("train log.csv -o nowhere/model", "does not exist"),
        ("predict log.csv new.csv -o kept.csv", "not a playprint model"),
        ("evaluate log.csv --cv half -o kept.csv", "loo"),
        ("cluster log.csv -o clusters.txt", ".csv or .parquet or .json"),
        ("cluster log.csv --clusters 31 -o kept.csv", "from 1 to 30"),
        ("distances log.csv -o kept.csv", ".npy"),
    ],
)
def test_bad_input_exits_2_and_replaces_nothing(cli, arguments, message):
    events(3, n_classes=1).write_csv("one.csv")
    Path("kept.csv").write_text("earlier")
    write_model("kept.model", "actions", {}, {})
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli("actions", *arguments.split())
    assert (result.exit_code, result.stdout, result.stderr.count("Error: ")) == (2, "", 1)
    assert message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "arguments", ["cluster log.csv -o ~/log.csv", "predict ~/log.csv new.csv -o log.csv"]
)
def test_an_input_is_recognised_through_a_tilde(cli, arguments, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(Path.cwd()))
    before = Path("log.csv").read_bytes()
    result = cli("actions", *arguments.split())
    assert result.exit_code == 2 and "also an input" in result.stderr
    assert Path("log.csv").read_bytes() == before


@pytest.mark.parametrize(
    "arguments", ["train -o kept.model", "cluster -o kept.csv", "distances -o kept.npy"]
)
def test_a_full_disk_leaves_the_earlier_output_whole(cli, arguments, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    target = Path(arguments.split()[-1])
    if target.suffix == ".model":
        write_model(target, "actions", {}, {})
    else:
        target.write_text("earlier")
    earlier = target.read_bytes()
    monkeypatch.setattr("os.fsync", full)
    result = cli("actions", *arguments.split(), "log.csv")
    assert result.exit_code == 2
    assert "No space left" in result.stderr
    assert target.read_bytes() == earlier
    assert not list(Path().glob(".*"))


def test_a_missing_extra_names_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = cli("actions", "similar", "log.csv", "--scheduler", "tcp://127.0.0.1:1")
    assert result.exit_code == 2
    assert 'pip install "playprint[dask]"' in result.stderr


def test_help_imports_no_heavy_library():
    code = """
import sys
from playprint.cli import app
for words in ([], ["actions", "evaluate"], ["video", "train"], ["record"], ["demo"]):
    app([*words, "--help"], standalone_mode=False)
sys.exit(" ".join({"torch", "numba", "sklearn", "polars", "numpy"} & set(sys.modules)) or None)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
