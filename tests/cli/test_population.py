"""The five commands on a population, and their reports."""

import json
from pathlib import Path

import polars as pl
import pytest
from arena import events

HOSTILE = "<img src=x onerror=alert(1)>%{x}\x1b[31m"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("population")
    logs = {
        "old": events(range(110), length=30),
        "people": events(range(200, 215), length=30),
        "again": events(range(200, 215), length=30, day=1, prefix="u"),
        "bots": events(range(300, 308), length=30, prefix=HOSTILE, steady=True, slower=0.3),
    }
    logs["bots"] = logs["bots"].with_columns(pl.col("action").replace("heal", "dash"))
    for name, log in logs.items():
        log = log.with_columns(pl.col("action").replace("attack", HOSTILE))
        log.rename({"player": "who"}).write_csv(folder / f"{name}.csv")
    options = "--player", "who", "--session", "session", "--field", "aim", "--json"
    files = "-o", folder / "model", "--report", folder / "learn.html"
    result = cli("actions", "learn", folder / "old.csv", *options, *files)
    (folder / "learn.json").write_text(result.stdout)
    return folder


def test_learn_says_what_it_learnt(folder, open_report):
    summary = json.loads((folder / "learn.json").read_text())
    assert (summary["n_players"], summary["fields"]) == (110, ["aim"])
    assert sum(each["share"] for each in summary["segments"]) == pytest.approx(1)
    assert all({"name", "stability", "traits"} <= each.keys() for each in summary["segments"])
    assert "Learnt 110 players" in open_report(folder / "learn.html").inner_text("h1")


@pytest.mark.parametrize(
    ("command", "logs", "said", "columns", "n_rows"),
    [
        ("screen", ["bots"], "never proof", "player typicality flagged tells", 8),
        ("score", ["people", "bots"], "dash", "name human_likeness distance tells", 2),
        ("identify", ["people", "again"], "never proof", "player match probability", 75),
        ("identify", ["bots"], "never proof", "player match similarity owner", 40),
        ("segment", ["bots"], "more <img", "player segment confidence", 8),
    ],
)
def test_each_answer_has_a_view_a_table_and_a_report(
    cli, folder, open_report, tmp_path, command, logs, said, columns, n_rows
):
    table, page = tmp_path / "table.csv", tmp_path / "page.html"
    paths = (folder / f"{name}.csv" for name in logs)  # read as the model remembers
    result = cli("actions", command, folder / "model", *paths, "-o", table, "--report", page)
    assert result.exit_code == 0
    assert said in result.stdout
    assert "\x1b" not in result.output
    frame = pl.read_csv(table)
    assert set(columns.split()) <= set(frame.columns)
    assert len(frame) == n_rows
    assert said in open_report(page).inner_text("main")


def test_screen_gives_json_with_reasons(cli, folder):
    result = cli("actions", "screen", folder / "model", folder / "bots.csv", "--json")
    found = json.loads(result.stdout)
    assert found["false_alarms"] == 0.01
    assert all(each["flagged"] for each in found["players"])
    assert found["players"][0]["tells"][0].keys() == {"text", "value", "usual"}


def test_a_week_of_screening_and_verdicts(cli, folder, tmp_path):
    (verdicts := tmp_path / "verdicts.csv").write_text("Who;Verdict\np1;Banned\np2;cleared\n")
    model, monday, options = tmp_path / "model", tmp_path / "monday.json", ("--player", "who")
    learnt = cli(
        "actions", "learn", folder / "old.csv", *options, "--verdicts", verdicts, "-o", model
    )
    assert "Learnt 109 players" in learnt.stdout
    assert "banned 1 and cleared 1" in learnt.stdout
    cli("actions", "screen", model, folder / "people.csv", "-o", monday)
    tuesday = cli("actions", "screen", model, folder / "bots.csv", "--previous", monday).stdout
    assert "8 of them newly" in tuesday
    assert "heal is now called dash" in tuesday


@pytest.mark.parametrize("report", [(), ("--report", "page.html")])
def test_learn_writes_no_model_over_a_log(cli, folder, tmp_path, monkeypatch, report):
    monkeypatch.chdir(tmp_path)
    (week := tmp_path / "week1.csv").write_bytes(log := (folder / "people.csv").read_bytes())
    result = cli("actions", "learn", "-o", week, folder / "old.csv", "--player", "who", *report)
    assert (result.exit_code, week.read_bytes()) == (2, log)


def test_score_gates_on_a_worse_build(cli, folder):
    builds = folder / "model", f"old={folder / 'people.csv'}", f"new={folder / 'bots.csv'}"
    worse = cli("actions", "score", *builds, "--baseline", "old", "--fail-if-worse", "--json")
    old, new = json.loads(worse.stdout)["candidates"]
    assert (worse.exit_code, old["change"], new["change"]) == (1, None, "further")
    assert new["path"] == str(folder / "bots.csv")
    assert cli("actions", "score", *builds, "--baseline", "new", "--fail-if-worse").exit_code == 0
    assert cli("actions", "score", *builds[:2], "--fail-under", 0.5).exit_code == 0
    assert cli("actions", "score", *builds[::2], "--fail-under", 0.5).exit_code == 1


def test_bad_input_is_explained(cli, folder, request):
    model, log = folder / "model", folder / "people.csv"
    pl.read_csv(log).drop("aim").write_csv(folder / "bare.csv")
    classifier = request.config.rootpath / "tests/release/format-1/hmm.model"
    for arguments, message in [
        (("screen", model, folder / "bare.csv"), "aim"),
        (("screen", classifier, log), "an actions model"),
        (("predict", model, log), "a population model"),
        (("identify", model, log, log, log), "one log or two"),
        (("identify", model, log, "--top", 0), "--top"),
        (("score", model, log, "--baseline", "nobody"), "name of a candidate"),
        (("segment", model, log, "-o", log), "also an input"),
        (("learn", log, "-o", folder / "m.html", "--report", folder / "m.html"), "another file"),
    ]:
        result = cli("actions", *arguments)
        assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_a_report_that_fails_leaves_the_earlier_model(cli, folder, tmp_path, monkeypatch):
    def fail(result):
        raise MemoryError

    monkeypatch.setattr("playprint.views.pages.render", fail)
    (model := tmp_path / "model").write_bytes(earlier := (folder / "model").read_bytes())
    files = "-o", model, "--report", tmp_path / "page.html"
    assert cli("actions", "learn", folder / "people.csv", "--player", "who", *files).exit_code == 2
    assert (list(tmp_path.iterdir()), model.read_bytes()) == ([model], earlier)


@pytest.mark.parametrize("blocked", ["model", "page.html"])
def test_learn_replaces_neither_file_if_one_cannot_be_written(
    cli, folder, tmp_path, monkeypatch, blocked
):
    def replace(self, target, works=Path.replace):
        if target == tmp_path / blocked:
            raise PermissionError(13, "Permission denied")
        return works(self, target)

    model, page = tmp_path / "model", tmp_path / "page.html"
    earlier = {model: (folder / "model").read_bytes(), page: b"earlier"}
    for path, content in earlier.items():
        path.write_bytes(content)
    monkeypatch.setattr(Path, "replace", replace)
    files = "-o", model, "--report", page
    result = cli("actions", "learn", folder / "people.csv", "--player", "who", *files)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"{blocked} could not be written" in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == earlier


@pytest.mark.parametrize(
    ("option", "message"),
    [(("--previous", "monday.json"), "monday.json"), (("--scheduler", ""), "scheduler must")],
)
def test_a_bad_option_is_named_before_the_log_is_read(cli, folder, option, message):
    run = cli("actions", "screen", folder / "model", folder / "absent.csv", *option)
    assert run.exit_code == 2 and message in run.stderr
