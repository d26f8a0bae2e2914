"""What each release promised: commit 55f3244 in `format-1`, and 65f3362 in `format-2`.

Their own code wrote those folders, from simulated play. Never write them again from later code:
a difference is a broken promise.
"""

import json
from pathlib import Path

import pytest
from mutants import rewrite
from release import answers
from release.surface import COMMANDS, json_keys, surface

import playprint
from playprint.store.file import read_model

HERE = Path(__file__).parent
RELEASED = {name: json.loads((HERE / name / "surface.json").read_text()) for name in COMMANDS}
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
# Left unset, these now mean no network. CHANGELOG.md has the step.
NOW_UNSET = {
    (name, dashes + option)
    for name, dashes in (("HumanLikeness", ""), ("playprint video train", "--"))
    for option in ("preset", "images", "horizon")
}


def each(part):
    pairs = [(release, name) for release, pinned in RELEASED.items() for name in pinned[part]]
    return pytest.mark.parametrize(("release", "name"), pairs)


@pytest.fixture
def format_1(monkeypatch):
    monkeypatch.chdir(HERE / "format-1")


@pytest.fixture
def format_2(monkeypatch):
    monkeypatch.chdir(HERE / "format-2")


@pytest.fixture(scope="module")
def today():
    return surface()


def answer_of(model):
    return json.loads(Path(f"{model}.json").read_text())


def assert_holds(found, pinned, place="answer"):
    """Every pinned value is there, to rounding. Keys may have been added."""
    if isinstance(pinned, dict):
        for key, value in pinned.items():
            assert_holds(found[key], value, f"{place}.{key}")
    elif isinstance(pinned, list):
        assert len(found) == len(pinned), place
        for index, pair in enumerate(zip(found, pinned, strict=True)):
            assert_holds(*pair, f"{place}[{index}]")
    elif isinstance(pinned, float):
        assert found == pytest.approx(pinned, rel=1e-4, abs=1e-4), place
    else:
        assert (found.replace("\\", "/") if isinstance(found, str) else found) == pinned, place


@pytest.mark.parametrize("method", ["auto", "haar-dtw", "hmm"])
def test_an_actions_model_of_format_1_gives_its_answers(method, format_1):
    model, log = playprint.load(f"{method}.model"), playprint.read_log("new.csv")
    found = {"probabilities": model.predict_proba(log).tolist(), **model.explain(log).to_dict()}
    assert_holds(found, answer_of(method))


def test_a_video_model_of_format_1_gives_its_answers(format_1):
    found = playprint.load("video.model").compare("calm", "jittery").to_dict()
    assert_holds(found, answer_of("video"))


def test_a_video_model_of_format_1_that_format_2_saved_again_gives_its_answers(format_1, tmp_path):
    stored = read_model("video.model")
    stored.header.update(format_version=2, features="color-motion", capture_auroc=None)
    rewrite(tmp_path / "again", stored)
    found = playprint.load(tmp_path / "again").compare("calm", "jittery").to_dict()
    assert_holds(found, answer_of("video"))


@pytest.mark.parametrize("name", ["auto", "auto-large"])
def test_a_classifier_of_format_2_gives_its_answers(name, format_2):
    """One has a field. The other was solved as large logs are, and shortlists its neighbours."""
    assert_holds(answers.classifier(f"{name}.model"), answer_of(name))


def test_a_video_model_of_format_2_gives_its_answers(format_2):
    assert_holds(answers.video("video.model"), answer_of("video"))


def test_a_population_of_format_2_keeps_its_fingerprints_segments_and_matches(format_2):
    assert_holds(answers.population("population.model"), answer_of("population"))


def test_a_population_of_format_2_keeps_its_verdicts_on_players(format_2):
    """The log has 60 ordinary players, and four bots that act by the clock and walk straight."""
    players = playprint.load("population.model").screen("week.csv.gz").players
    assert len(players) == 64
    assert all(bot.player.startswith("bot") and bot.flagged and bot.tells for bot in players[:4])
    assert sum(person.flagged for person in players[4:]) <= 2  # at 1%, 98 times in 100


def test_a_population_of_format_2_keeps_its_verdicts_on_sets(format_2):
    """Four of the players in `later` were learnt from, under the same ids."""
    found = playprint.load("population.model").compare(
        "known.csv.gz", "later.csv.gz", "bots.csv.gz"
    )
    known, later, bots = found.candidates
    assert (known.n_shared, later.n_shared, bots.n_shared) == (0, 4, 0)
    assert known.p_value > 0.01 and later.p_value > 0.01
    assert bots.p_value < 0.01 and bots.human_likeness < 0.1 and bots.tells


@pytest.mark.parametrize("name", ["auto", "population", "video"])
def test_a_model_of_format_2_gives_the_same_answers_once_saved_again(name, format_2, tmp_path):
    playprint.load(f"{name}.model").save(tmp_path / "again")
    found = getattr(answers, "classifier" if name == "auto" else name)(tmp_path / "again")
    assert_holds(found, answer_of(name))


@each("calls")
def test_a_call_takes_what_it_took(release, name, today):
    then, now = RELEASED[release]["calls"][name], today["calls"][name]
    ordered = [parameter[0] for parameter in then if parameter[1] in POSITIONAL]
    assert [parameter[0] for parameter in now[: len(ordered)]] == ordered
    offered = {parameter: (kind, default) for parameter, kind, default in now}
    for parameter, kind, default in then:
        new_kind, new_default = offered.pop(parameter)
        assert new_kind == kind, parameter
        unset = new_default == "None" and (name, parameter) in NOW_UNSET
        assert default in (None, new_default) or unset, parameter
    for parameter, (kind, default) in offered.items():
        assert default is not None or kind.startswith("VAR_"), f"{parameter} is newly required"


@each("attributes")
def test_a_class_keeps_its_attributes(release, name, today):
    assert set(RELEASED[release]["attributes"][name]) - set(today["attributes"][name]) == set()


@each("commands")
def test_a_command_keeps_its_flags_and_their_defaults(release, name, today):
    offered = dict(today["commands"][name])
    for flag, (was_required, repeated, default) in RELEASED[release]["commands"][name].items():
        required, repeats, new_default = offered.pop(flag)
        assert (required <= was_required, repeats >= repeated) == (True, True), flag
        unset = new_default == "None" and (name, flag) in NOW_UNSET
        assert new_default == default or unset, flag
    assert [flag for flag, (required, *_) in offered.items() if required] == []


@each("json")
def test_a_command_keeps_its_json_keys(release, name, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(HERE / release)
    result = cli(*(word.format(out=tmp_path) for word in COMMANDS[release][name].split()), "--json")
    assert set(RELEASED[release]["json"][name]) - json_keys(json.loads(result.stdout)) == set()
