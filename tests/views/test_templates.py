import pytest
from jinja2 import nodes

from playprint.views.pages.page import _templates, chart_text

TEMPLATES = _templates()


def private_names(source):
    """Those that a template reads as attributes or keys, or names for a filter such as `sort`."""
    tree = TEMPLATES.parse(source)
    names = [node.attr for node in tree.find_all(nodes.Getattr)]
    names += [part for node in tree.find_all(nodes.Const) for part in str(node.value).split(".")]
    return [name for name in names if name.startswith("_")]


@pytest.mark.parametrize("name", TEMPLATES.list_templates(["html"]))
def test_a_template_reads_only_what_is_public(name):
    assert private_names(TEMPLATES.loader.get_source(TEMPLATES, name)[0]) == []


def test_each_way_to_a_private_name_is_seen():
    source = '{{ result._a }} {{ result["_b"] }} {{ rows | sort(attribute="1._c") }}'
    assert private_names(source) == ["_a", "_b", "_c"]


def test_ids_that_differ_at_the_end_stay_apart_in_a_chart():
    short = [chart_text(f"a-long-prefix-of-an-id-{number}", 14) for number in (17, 18)]
    assert short == ["a-long-pr…d-17", "a-long-pr…d-18"]
