from playprint.views.pages.page import _templates

PAGE = """{% extends "base.html" %}{% block charts %}{% endblock %}{% block body %}
<table class="data"><tr><th>Player</th><th>Events</th></tr>
{% for name, events in rows %}<tr><td>{{ name }}</td><td>{{ events }}</td></tr>{% endfor %}
</table>{% endblock %}"""


def test_a_table_sorts_by_number_and_is_searched_offline(open_report, tmp_path):
    rows = [("p10", "1,200"), ("p9", "n/a"), ("bot", "-3.5"), *((f"q{n}", n) for n in range(8, 17))]
    html = _templates().from_string(PAGE).render(rows=rows, result={"finding": "", "warnings": ()})
    (tmp_path / "page.html").write_text(html, "utf-8")
    page = open_report(tmp_path / "page.html")
    names = page.locator("tr:visible td:first-child").all_inner_texts

    page.get_by_role("button", name="Events").click()
    assert names() == ["bot", *(f"q{n}" for n in range(8, 17)), "p10", "p9"]
    page.get_by_role("button", name="Events").click()
    assert names() == ["p10", *(f"q{n}" for n in range(16, 7, -1)), "bot", "p9"]
    page.get_by_role("button", name="Player").click()
    page.get_by_role("searchbox").fill("P")
    assert names() == ["p9", "p10"]
    assert page.inner_text("output") == "2 of 12 rows"
