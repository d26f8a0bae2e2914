from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from playprint import InputError
from playprint.store.file import read_model, write_model


def test_no_flipped_bit_changes_a_model_unnoticed(tmp_path):
    path, tensors = tmp_path / "model", {"ab": np.arange(6, dtype=np.int32).reshape(2, 3)}
    write_model(path, "actions", {"classes": ["bot", "human"], "limit": 0.25}, tensors)
    whole, header = path.read_bytes(), read_model(path).header
    for bit in range(8 * len(whole)):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        try:
            stored = read_model(path)
        except InputError:
            continue
        assert stored.header == header
        np.testing.assert_array_equal(stored.tensors["ab"], tensors["ab"], strict=True)


@pytest.mark.parametrize(
    "content",
    [b"player,action\na,b\n", b"x", safetensors.numpy.save({"a": np.ones(1)}, {"b": "c"})],
)
def test_a_model_replaces_nothing_else(tmp_path, content):
    (path := tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match="not a playprint model"):
        write_model(path, "actions", {}, {})
    assert path.read_bytes() == content


@pytest.mark.parametrize("kept", [0, 100, None], ids=["empty", "cut short", "whole"])
def test_a_model_replaces_an_empty_file_or_a_model(tmp_path, kept):
    earlier = Path(__file__).parents[1] / "release" / "format-1" / "hmm.model"
    (path := tmp_path / "file").write_bytes(earlier.read_bytes()[:kept])
    write_model(path, "population", {}, {})
    assert read_model(path).kind == "population"


def test_a_model_of_another_kind_names_its_command(tmp_path):
    write_model(tmp_path / "model", "population", {}, {})
    with pytest.raises(InputError, match="population model, for `playprint actions screen`"):
        read_model(tmp_path / "model", ["actions"])
