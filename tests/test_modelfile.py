import numpy as np
import pytest

from playprint import InputError
from playprint.modelfile import read_model, write_model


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


def test_a_model_of_another_kind_names_its_command(tmp_path):
    write_model(tmp_path / "model", "population", {}, {})
    with pytest.raises(InputError, match="population model, for `playprint actions screen`"):
        read_model(tmp_path / "model", ["actions"])
