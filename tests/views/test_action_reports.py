import polars as pl
import pytest
from made_logs import events, made_log

import playprint
from playprint.jobs import portrait

MARKUP = "<img src=x onerror=alert(1)>"
LINK = '<a href="x">%{y}</a></script>$x$'


@pytest.mark.parametrize(
    ("arguments", "finding"),
    [
        ("evaluate log.csv --method auto --method frequency", "held-out players correctly"),
        ("predict model log.csv", "the commonest label is"),
        ("similar log.csv", "play most alike"),
        ("cluster log.csv", "fall into 3 clusters"),
    ],
)
def test_a_report_opens_offline_and_shows_users_text_as_text(
    arguments, finding, cli, open_report, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    events(length=80).with_columns(
        pl.col("player") + MARKUP,
        pl.col("action").replace("walk", MARKUP),
        pl.col("label").replace({"class0": "<b>007</b>", "class1": LINK}),
    ).write_csv("log.csv")
    cli("actions", "train", "log.csv", "-o", "model")
    assert cli("actions", *arguments.split(), "--report", "report.html").exit_code == 0
    page = open_report(tmp_path / "report.html")
    assert finding in page.inner_text("h1")
    assert MARKUP in page.inner_text("ul.legend")
    assert page.locator("main img, main a").count() == 0
    assert page.locator(".scatterlayer .point").count() == 30
    assert page.locator("svg.timeline").count() > 10
    if arguments.startswith(("evaluate", "predict")):
        assert "<b>007</b>" in page.locator(".legendtext").all_text_contents()
    point = page.locator(".scatterlayer .point").first
    point.scroll_into_view_if_needed()
    point.hover(force=True)
    assert MARKUP in page.locator(".hovertext").text_content()


def test_a_large_log_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(portrait, "_PLAYERS", 80)
    page = playprint.evaluate(made_log(210, n_classes=70, length=8), method="frequency").to_html()
    assert "sample of 80 of the 210 players" in page
    assert "Only the 60 largest classes" in page


def test_the_review_queue_can_be_searched_and_sorted(open_report, tmp_path):
    model = playprint.PlayerClassifier().fit(made_log(60, n_classes=2, length=10))
    log = made_log(n_classes=2, length=10, seed=1, prefix="new")
    result = model.explain(log, target="class1", false_alarms=0.1)
    (tmp_path / "queue.html").write_text(result.to_html(), encoding="utf-8")
    page = open_report(tmp_path / "queue.html")
    listed = page.locator("#players tr:visible td:first-child")
    players = [each.player for each in result.predictions]
    assert listed.all_inner_texts() == players
    assert "10.0%" in page.inner_text("#thresholds .chosen")
    page.get_by_role("button", name="P(class1)").click()
    assert listed.all_inner_texts() == players[::-1]
    page.get_by_role("searchbox").fill("new007")
    assert listed.all_inner_texts() == ["new007"]
