import pytest
from arena import events, read

import playprint


@pytest.fixture(scope="session")
def learnt_from():
    return events(range(300))


@pytest.fixture(scope="session")
def population(learnt_from):
    return playprint.Population(n_jobs=1).fit(read(learnt_from))


@pytest.fixture(scope="session")
def bots():
    return events(range(2000, 2020), prefix="bot", steady=True)


@pytest.fixture(scope="session")
def newcomers():
    """Other people, as ordinary as the population."""
    return events(range(1000, 1300))
