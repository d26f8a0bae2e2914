"""What commit 55f3244 promised. Its own code wrote `surface.json` and all of `format-1`.

Never write those again from later code: a difference is a broken promise.
"""

import json
from pathlib import Path

import pytest
from release.surface import COMMANDS, json_keys, surface

import playprint

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "surface.json").read_text())
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


@pytest.fixture(autouse=True)
def _beside_the_fixtures(monkeypatch):
    monkeypatch.chdir(HERE / "format-1")


@pytest.fixture(scope="module")
def today():
    return surface()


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
def test_an_actions_model_gives_its_answers(method):
    model, log = playprint.load(f"{method}.model"), playprint.read_log("new.csv")
    found = {"probabilities": model.predict_proba(log).tolist(), **model.explain(log).to_dict()}
    assert_holds(found, json.loads(Path(f"{method}.json").read_text()))


def test_a_video_model_gives_its_answers():
    found = playprint.load("video.model").compare("calm", "jittery").to_dict()
    assert_holds(found, json.loads(Path("video.json").read_text()))


@pytest.mark.parametrize("name", RELEASED["calls"])
def test_a_call_takes_what_it_took(name, today):
    then, now = RELEASED["calls"][name], today["calls"][name]
    ordered = [parameter[0] for parameter in then if parameter[1] in POSITIONAL]
    assert [parameter[0] for parameter in now[: len(ordered)]] == ordered
    offered = {parameter: (kind, default) for parameter, kind, default in now}
    for parameter, kind, default in then:
        new_kind, new_default = offered.pop(parameter)
        assert new_kind == kind, parameter
        assert default in (None, new_default), parameter
    for parameter, (kind, default) in offered.items():
        assert default is not None or kind.startswith("VAR_"), f"{parameter} is newly required"


def test_classes_keep_their_attributes(today):
    for name, members in RELEASED["attributes"].items():
        assert set(members) <= set(today["attributes"][name]), name


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_keeps_its_flags_and_their_defaults(name, today):
    offered = dict(today["commands"][name])
    for flag, (was_required, repeated, default) in RELEASED["commands"][name].items():
        required, repeats, new_default = offered.pop(flag)
        assert (required <= was_required, repeats >= repeated) == (True, True), flag
        assert new_default == default, flag
    assert [flag for flag, (required, *_) in offered.items() if required] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_json_keys(name, cli, tmp_path):
    result = cli(*(word.format(out=tmp_path) for word in COMMANDS[name].split()), "--json")
    assert set(RELEASED["json"][name]) - json_keys(json.loads(result.stdout)) == set()
