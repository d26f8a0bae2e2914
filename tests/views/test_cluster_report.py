import polars as pl
from made_logs import events

from playprint import cluster, read_log


def test_rare_defining_actions_are_drawn_and_no_colour_has_two_meanings(open_report, tmp_path):
    place = pl.int_range(pl.len()).over("player")
    action = (
        pl.when(place < 4)
        .then("only " + pl.col("label"))
        .otherwise(pl.format("key {}", place % 9 + 1))
    )
    result = cluster(read_log(events(length=90).with_columns(action=action)), method="frequency")
    (tmp_path / "report.html").write_text(result.to_html(), encoding="utf-8")
    page = open_report(tmp_path / "report.html")

    for part in ("ul.legend", "table.heat thead", ".cards"):
        assert all(f"only class{number}" in page.inner_text(part) for number in range(3))
    assert page.locator("table.heat tbody tr").count() == 3

    def colours(selector, style):
        script = f"all => all.map(each => getComputedStyle(each).{style})"
        return set(page.eval_on_selector_all(selector, script))

    actions, points = colours("ul.legend i", "backgroundColor"), colours("path.point", "fill")
    assert len(actions) == page.locator("ul.legend i").count()
    assert len(points) == 3
    assert actions.isdisjoint(points)
    hiding = "all => all.filter(each => each.scrollHeight > each.clientHeight + 1).length"
    assert page.eval_on_selector_all(".scroll", hiding) == 0
