"""The networks are trained or absent, and nothing but regularity depends on them."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from dot_play import MODEL, record

import playprint
from playprint import HumanLikeness, InputError
from playprint.network import options, trainer

BOTH_COMMANDS = """
import sys
from typer.testing import CliRunner
from playprint.cli import app

humans, bots, model, report = sys.argv[1:]
for words in (["train", humans, "-o", model], ["score", model, bots, "--report", report, "--json"]):
    run = CliRunner().invoke(app, ["video", *words], catch_exceptions=False)
print(run.stdout)
sys.exit(run.exit_code or "torch" in sys.modules)
"""


@pytest.fixture
def no_torch(monkeypatch):
    def missing(name):
        raise ModuleNotFoundError(name)

    monkeypatch.setattr(options, "import_module", missing)


def without_regularity(candidate):
    recordings = tuple(replace(each, regularity=None) for each in candidate.recordings)
    return replace(candidate, regularity=None, regularity_gap=None, recordings=recordings)


def test_by_default_torch_is_never_imported_and_regularity_is_null(dots, tmp_path):
    paths = [dots / "humans", dots / "bots", tmp_path / "model", tmp_path / "report.html"]
    printed = subprocess.check_output([sys.executable, "-c", BOTH_COMMANDS, *paths])
    result = json.loads(printed)
    (bots,) = result["candidates"]
    assert result["baseline_regularity"] is bots["regularity"] is bots["regularity_gap"] is None
    assert bots["recording_auroc"] == 1 and len(bots["recordings"][0]["moments"]) == 3


def test_networks_add_regularity_and_change_nothing_else(with_networks, comparison, dots):
    result = with_networks.compare(agent=dots / "bots")
    (bots,) = result.candidates
    assert bots.regularity_gap == abs(bots.regularity - result.baseline_regularity)
    assert without_regularity(bots) == comparison.candidates[1]


@pytest.mark.parametrize("option", [{"preset": "fast"}, {"images": "gradient"}, {"horizon": 1}])
def test_an_option_trains_a_network_until_it_stops_improving(tmp_path, monkeypatch, option):
    monkeypatch.setattr(trainer, "_LEAST_EPOCH_CLIPS", 1)  # an epoch is then one step
    monkeypatch.setattr(trainer.Trainer, "_loss", lambda self, _: abs(self.standing.steps - 2))
    model = HumanLikeness(**option).fit(record(tmp_path, "calm", [0], 24))
    assert model.summary_["steps"] == [2 + trainer.PATIENCE]


def test_one_human_recording_and_no_network_give_no_moments(dots, tmp_path):
    result = HumanLikeness().fit(record(tmp_path, "calm", [0], 24)).compare(dots / "bots/200.mkv")
    assert result.candidates[0].recordings[0].moments == ()
    assert "The least human moments" not in result.to_html()


def test_without_torch_a_model_keeps_its_networks_and_gives_all_but_regularity(
    with_networks, comparison, dots, tmp_path, no_torch
):
    with_networks.save(tmp_path / "model")
    loaded = playprint.load(tmp_path / "model")
    result = loaded.compare(agent=dots / "bots")
    assert result.baseline_regularity is None and result.candidates == comparison.candidates[1:]
    assert any("Regularity" in note and "playprint[network]" in note for note in result.warnings)
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


def test_what_needs_torch_names_the_extra(dots, no_torch):
    with pytest.raises(InputError, match=r"--max-steps.*playprint\[network\]"):
        HumanLikeness(max_steps=1).fit(dots / "humans")
    with pytest.raises(InputError, match=r"^A model of format 1.*playprint\[network\]"):
        playprint.load(MODEL).compare(dots / "bots")
