import numpy as np
import pytest

from playprint import InputError
from playprint.seeds import seed_of


@pytest.mark.parametrize("generator", [np.random.default_rng, np.random.RandomState])
def test_a_generator_gives_its_own_repeatable_seeds(generator):
    assert seed_of(generator(1)) == seed_of(generator(1)) != seed_of(generator(2))


def test_a_number_is_its_own_seed_and_none_is_a_fresh_one():
    assert seed_of(np.int64(7)) == 7
    assert len({seed_of(None) for _ in range(5)}) > 1
    with pytest.raises(InputError, match="random_state"):
        seed_of(-1)
