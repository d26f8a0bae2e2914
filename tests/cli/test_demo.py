import re
import sys

import pytest

from playprint.cli import demo_jobs

LOG_REPORTS = (
    "screening",
    "rings",
    "verification",
    "matches",
    "segments",
    "evaluation",
    "clusters",
)


@pytest.fixture(autouse=True)
def small(monkeypatch):
    sizes = {
        "_TRAINING_PLAYERS": 4,
        "_CANDIDATE_PLAYERS": 1,
        "_EPISODE_STEPS": 40,
        "_NETWORK_STEPS": 2,
        "_LABELLED": 9,
        "_POPULATION": 60,
        "_SCREENED": 24,
    }
    for name, value in sizes.items():
        monkeypatch.setattr(demo_jobs, name, value)


def test_the_index_links_a_report_of_each_job(cli, open_report, tmp_path):
    result = cli("demo", "-o", tmp_path)
    assert result.exit_code == 0
    assert "playprint video score" in result.stdout
    links = open_report(tmp_path / "index.html").locator("main a").all()
    names = [link.get_attribute("href") for link in links]
    assert names == [f"{name}.html" for name in (*LOG_REPORTS, "likeness")]
    for name in names:
        page = open_report(tmp_path / name)
        assert "simulated" in page.inner_text("main").lower()
        assert name == "likeness.html" or re.search(r"simulated-[a-z-]+\.csv", page.title())
    assert "Thawonmas and Iizuka" in result.stdout and "trained for 2 steps" in result.stdout
    assert "The paper's regularity" in open_report(tmp_path / "likeness.html").inner_text("main")


def test_without_the_extras_it_runs_on_logs_and_can_run_again(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    for _ in range(2):
        result = cli("demo", "-o", tmp_path)
        assert result.exit_code == 0
        assert 'pip install "playprint[video,games]"' in result.stdout
    assert sorted(path.stem for path in tmp_path.glob("*.html")) == sorted([*LOG_REPORTS, "index"])


def test_it_replaces_no_file_of_the_users(cli, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert cli("demo", "-o", tmp_path).exit_code == 2
    assert (tmp_path / "index.html").read_text() == "mine"


def test_it_replaces_no_file_of_the_users_through_a_tilde(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "index.html").write_text("mine")
    assert cli("demo", "-o", "~").exit_code == 2
    assert (tmp_path / "index.html").read_text() == "mine"
