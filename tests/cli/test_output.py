"""Outputs replace no input, are written together or not at all, and keep users' text as text."""

import csv
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_logs import events

from playprint import InputError
from playprint.cli.output import Outputs, check_output
from playprint.jobs.result import Result
from playprint.store.file import write_model
from playprint.views.data import print_json
from playprint.views.terminal.console import say, tell


@dataclass(frozen=True, kw_only=True)
class Rows(Result):
    _columns: dict

    def to_frame(self):
        return pl.DataFrame(self._columns)

    def to_html(self):
        return "page"


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("logs/week").mkdir(parents=True)
    events(6).write_csv("logs/week/events.csv")


def write(result, **paths):
    paths = {key: Path(path) for key, path in paths.items()}
    Outputs(**paths).deliver(result, lambda result: None)


@pytest.mark.parametrize("source", ["logs", "logs/*", "logs/*/*.csv", "**/e*.csv", "logs/../logs"])
def test_a_log_found_through_a_folder_or_a_glob_is_not_replaced(cli, source):
    before = Path("logs/week/events.csv").read_bytes()
    result = cli("actions", "cluster", source, "-o", "logs/week/events.csv")
    assert result.exit_code == 2
    assert "also an input" in result.stderr
    assert Path("logs/week/events.csv").read_bytes() == before


@pytest.mark.parametrize("name", ["week1.csv", "week1.parquet", "week1.json"])
@pytest.mark.parametrize("job", ["learn", "train", "cluster"])
def test_a_log_taken_for_the_output_is_not_replaced(cli, job, name):
    """As when the output's name is forgotten in `-o week*.csv`."""
    getattr(events(6), f"write_{name.split('.')[1]}")(name)
    events(12).write_csv("week2.csv")
    before = Path(name).read_bytes()
    result = cli("actions", job, "-o", name, "week2.csv")
    assert result.exit_code == 2
    assert "would destroy" in result.stderr
    assert Path(name).read_bytes() == before


def test_a_log_that_needs_flags_is_known_by_its_header(cli):
    for name in ("a.csv", "b.csv"):
        events(6).rename({"action": "q", "time": "w"}).write_csv(name)
    result = cli("actions", "similar", "--action", "q", "-o", "a.csv", "b.csv")
    assert "a.csv is a log" in result.stderr


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.json"])
def test_a_result_replaces_an_earlier_one_of_any_command(cli, name):
    assert cli("actions", "train", "logs", "--method", "dtw", "-o", "model").exit_code == 0
    for job in (["predict", "model"], ["predict", "model"], ["similar"], ["evaluate"], ["similar"]):
        method = ["--method", "frequency"] * (job[0] != "predict")
        assert cli("actions", *job, "logs", *method, "-o", name).exit_code == 0


def test_a_table_does_not_replace_a_model(cli):
    write_model("model.json", "actions", {}, {})
    assert "is a model" in cli("actions", "similar", "logs", "-o", "model.json").stderr


def test_a_recording_is_not_replaced_by_the_model_trained_on_it(cli):
    Path("logs/week/1.mkv").write_bytes(b"frames")
    assert "also an input" in cli("video", "train", "logs", "-o", "logs/week/1.mkv").stderr
    assert Path("logs/week/1.mkv").read_bytes() == b"frames"


def test_an_earlier_report_or_model_may_stand_among_the_inputs():
    Path("logs/report.html").write_text("earlier")
    write_model("logs/model", "actions", {}, {})
    for name in ("logs/report.html", "logs/model"):
        check_output(Path(name), inputs=["logs"])
        with pytest.raises(InputError, match="also an input"):
            check_output(Path(name), inputs=[name])


@pytest.mark.parametrize("step", ["write_bytes", "replace"])
@pytest.mark.parametrize("failing", ["out.csv", "out.html"])
@pytest.mark.parametrize("earlier", [{}, {"out.csv": "table", "out.html": "report"}])
def test_if_either_output_fails_neither_is_replaced(step, failing, earlier, monkeypatch):
    for name, text in earlier.items():
        Path(name).write_text(text)
    real = getattr(Path, step)

    def full_disk(path, argument):
        if failing in path.name:
            raise OSError(28, "No space left on device")
        return real(path, argument)

    monkeypatch.setattr(Path, step, full_disk)
    with pytest.raises(InputError, match=f"{failing} could not be written: No space"):
        write(Rows(_columns={"a": [1]}), output="out.csv", report="out.html")
    assert {path.name: path.read_text() for path in Path().glob("*out*")} == earlier


def test_a_cell_with_another_locales_separator_is_quoted():
    write(Rows(_columns={"=x": ["a;=1+1", "a\t=1", "plain"], "n": [1, -2, None]}), output="out.csv")
    assert Path("out.csv").read_text() == '\'=x,n\n"a;=1+1",1\n"a\t=1",-2\nplain,\n'


def test_any_text_comes_back_from_a_csv():
    @given(st.lists(st.text("a ,;\"'\n\r\té=", max_size=5).map("a".__add__), min_size=1))
    def check(texts):
        write(Rows(_columns={"text": texts, "list": [[t] for t in texts]}), output="out.csv")
        with Path("out.csv").open(newline="", encoding="utf-8") as file:
            rows = [(row["text"], json.loads(row["list"])) for row in csv.DictReader(file)]
        assert rows == [(text, [text]) for text in texts]

    check()


def test_a_line_break_in_a_name_starts_no_line(capsys):
    say("\nThe label is a\nError: b\u2028.\n", "Next")
    tell("Warning: a\nb")
    assert capsys.readouterr() == (
        "\nThe label is a\\nError: b\\u2028.\n\nNext\n",
        "Warning: a\\nb\n",
    )


def test_an_error_keeps_its_place_and_remedy_however_much_it_quotes():
    text = str(InputError(f"log.csv, line 2: {'x' * 400_000} is no time. Pass --time."))
    assert len(text) < 1500
    assert text.startswith("log.csv, line 2")
    assert text.endswith("Pass --time.")


def test_pandas_gets_integer_ids_back_without_pyarrow(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    columns = {"player": ["7", "9007199254740993"], "other": ["8", None], "list": [["a"], []]}
    table = Rows(_columns=columns, _integer_ids=True).to_pandas()
    merged = pd.DataFrame({"player": [9007199254740993, 7], "n": [1, 2]}).merge(table)
    assert merged["list"].tolist() == [[], ["a"]]
    assert table["other"].tolist() == [8, pd.NA]
    assert Rows(_columns=columns).to_pandas()["player"].tolist() == columns["player"]


def test_a_notebook_shows_a_small_summary_with_no_markup_of_the_users():
    shown = Rows(_columns={"player": ["<script>"] * 5000}, warnings=("<b>",))._repr_html_()
    assert len(shown) < 3000
    assert "The first 10 of 5,000 rows" in shown
    assert "<script>" not in shown
    assert "<b>" not in shown


@pytest.mark.parametrize("count", [0, 1000, 1001, 3000])
def test_json_that_is_printed_in_runs_is_the_plain_text(capsys, count):
    values = {"é": None, "rows": [{"n": [n]} for n in range(count)], "warnings": ["a"]}
    print_json(values)
    assert capsys.readouterr().out == json.dumps(values) + "\n"
