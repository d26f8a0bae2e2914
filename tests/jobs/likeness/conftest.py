import pytest
from dot_play import MODEL, record

import playprint
from playprint.store import file


@pytest.fixture(scope="session")
def dots(tmp_path_factory):
    """A folder of synthetic recordings: `humans`, `others` who play as they do, and `bots`."""
    root = tmp_path_factory.mktemp("dots")
    record(root / "humans", "calm", range(8))
    record(root / "others", "calm", range(100, 105))
    record(root / "bots", "jittery", range(200, 205))
    return root


@pytest.fixture(scope="session")
def model(dots):
    return playprint.HumanLikeness().fit(dots / "humans")


@pytest.fixture(scope="session")
def with_networks(dots):
    return playprint.HumanLikeness(max_steps=2).fit(dots / "humans")


@pytest.fixture(scope="session")
def comparison(model, dots):
    return model.compare(dots / "others", agent=dots / "bots")


@pytest.fixture
def stored_model():
    """A model of format 1, of people who play as `humans` do."""
    return playprint.load(MODEL)


@pytest.fixture
def write_as(monkeypatch):
    """Writes a file of an earlier format."""

    def write(version, path, kind, header, tensors):
        with monkeypatch.context() as patch:
            patch.setattr(file, "FORMAT_VERSION", version)
            file.write_model(path, kind, header, tensors)

    return write
