import os
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from made_logs import events, made_log, with_field
from mutants import entries, rewrite

from playprint import InputError, PlayerClassifier, load, read_log
from playprint.jobs.classify.methods import METHODS, tuning
from playprint.store.file import read_model

RELEASE = Path(__file__).parents[2] / "release"
EARLIER = ["format-1/auto", "format-1/hmm", "format-2/auto-large"]


def aimed(n_players):
    return read_log(with_field(events(n_players, n_classes=2, length=8)), fields=["aim"])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for method in ("auto", "haar-dtw", "hmm"):
        PlayerClassifier(method).fit(made_log(6, length=8)).save(folder / method)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "EXACT_SESSIONS", 5)
        PlayerClassifier().fit(aimed(12)).save(folder / "large")
    for name in EARLIER:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(RELEASE / f"{name}.model", folder / name)
    return folder


@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_model_gives_the_same_answers(method, tmp_path):
    options = {"n_neighbors": np.int64(3), "window": 0.5, "coefficients": 9, "merge": True}
    model, unknown = PlayerClassifier(method, **options).fit(made_log()), made_log(seed=1)
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert loaded.explain(unknown).to_dict() == model.explain(unknown).to_dict()


def test_a_model_holds_neither_times_nor_fields_of_all_its_players(saved):
    sequences = load(saved / "large")._contents.model.training.sequences
    assert (sequences.times, sequences.fields, sequences.starts) == (None, {}, None)


@pytest.mark.parametrize("name", [*EARLIER, "format-1/haar-dtw"])
def test_an_earlier_model_gives_the_same_answers_once_saved_again(name, tmp_path):
    earlier, log = load(RELEASE / f"{name}.model"), read_log(RELEASE / "format-1" / "new.csv")
    earlier.save(tmp_path / "model")
    assert load(tmp_path / "model").explain(log).to_dict() == earlier.explain(log).to_dict()


def test_integer_labels_stay_integers(tmp_path):
    PlayerClassifier("dtw").fit([[1, 2], [3]], np.array([10, 2])).save(tmp_path / "model")
    assert load(tmp_path / "model").predict([[3], [1, 1, 2]]).tolist() == [2, 10]


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_a_model_has_ordinary_permissions(saved, tmp_path):
    (tmp_path / "plain").touch()
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (saved / "auto", tmp_path / "plain")]
    assert modes[0] == modes[1]


def test_foreign_damaged_and_newer_files_say_which(saved, tmp_path, monkeypatch):
    whole, path = (saved / "auto").read_bytes(), tmp_path / "model"
    for data, message in [
        (b"player,action\n", "not a playprint model"),
        (b"", "not a playprint model"),
        (safetensors.numpy.save({"x": np.ones(2)}), "not a playprint model"),
        (whole[:-9], "damaged: it is cut short"),
        (whole[:-9] + b"123456789", "damaged: .* checksum"),
        (whole.replace(b'format_version\\": 3', b'format_version\\": 9'), "newer playprint"),
    ]:
        path.write_bytes(data)
        with pytest.raises(InputError, match=message):
            load(path)
    with pytest.raises(InputError, match="No such file"):
        load(tmp_path / "absent")


odd_values = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        2,
        10**12,
        10**400,
        0.5,
        1e308,
        "",
        "dtw",
        "auto",
        "\ud800",
        [],
        ["a"],
        [[]],
        {},
    ]
)


@settings(max_examples=500)
@given(st.sampled_from(["auto", "large", "haar-dtw", "hmm", *EARLIER]), st.data())
def test_a_mutated_model_gives_a_result_or_an_input_error(saved, method, data):
    stored, path = read_model(saved / method), saved / "mutant"
    part = data.draw(st.sampled_from(["bytes", "header", "header", "tensor", "tensor"]))
    if part == "header":
        places = list(entries(stored.header))
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = data.draw(odd_values)
    elif part == "tensor":
        name = data.draw(st.sampled_from(sorted(stored.tensors)))
        array = stored.tensors[name].copy()
        assume(array.size)
        value = data.draw(st.sampled_from([-1, 0, 1, 7, 2**31 - 1, 1e38, np.nan]))
        with np.errstate(all="ignore"):
            array.flat[data.draw(st.integers(0, array.size - 1))] = np.array(value).astype(
                array.dtype
            )
            choices = [array, array, array[1:], array[:0], array[None], array.astype("f2")]
        stored.tensors[name] = data.draw(st.sampled_from(choices))
    rewrite(path, stored)
    if part == "bytes":
        raw = bytearray(path.read_bytes())
        raw[data.draw(st.integers(0, min(1500, len(raw) - 1)))] = data.draw(st.integers(0, 255))
        path.write_bytes(raw)
    try:
        result = load(path).explain(aimed(1) if method == "large" else [["walk", "talk", "fly"]])
    except InputError as error:
        assert "mutant" in str(error) or "the field" in str(error)
    else:
        assert 0 <= result.predictions[0].confidence <= 1
