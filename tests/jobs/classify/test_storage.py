import os
import stat

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from made_logs import events, made_log, with_field

from playprint import InputError, PlayerClassifier, load, read_log
from playprint.jobs.classify.methods import METHODS, tuning
from playprint.store.file import read_model, write_model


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
    return folder


@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_model_gives_the_same_answers(method, tmp_path):
    options = {"n_neighbors": np.int64(3), "window": 0.5, "coefficients": 9, "merge": True}
    model, unknown = PlayerClassifier(method, **options).fit(made_log()), made_log(seed=1)
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert loaded.explain(unknown).to_dict() == model.explain(unknown).to_dict()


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


@settings(max_examples=300)
@given(st.sampled_from(["auto", "large", "haar-dtw", "hmm"]), st.data())
def test_a_mutated_model_gives_a_result_or_an_input_error(saved, method, data):
    stored, path = read_model(saved / method), saved / "mutant"
    part = data.draw(st.sampled_from(["bytes", "header", "settings", "tensor", "tensor"]))
    if part in ("header", "settings"):
        entries = stored.header if part == "header" else stored.header["settings"]
        entries[data.draw(st.sampled_from(sorted(entries)))] = data.draw(odd_values)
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
    path.unlink(missing_ok=True)  # an earlier mutant may no longer look like a model
    write_model(path, "actions", stored.header, stored.tensors)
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
