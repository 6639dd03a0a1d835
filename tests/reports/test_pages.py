import pytest
from reports.browser import PHONES, clipped
from reports.samples import HOSTILE

from tp_rationale.messages import printable
from tp_rationale.reports.pages import template

PAGE = """{% extends "page.html" %}{% from "parts.html" import data %}
{% block content %}<p class="text" id="text"></p>{{ data("given", given) }}{% endblock %}
{% block script %}Page.byId("text").append(...Page.marked(...Page.data("given")));{% endblock %}"""


@pytest.fixture
def marked(open_page):
    page = template("page.html").environment.from_string(PAGE)
    return lambda *given: open_page(page.render(given=given), viewport=PHONES[-1])


def test_a_script_shows_any_text_as_python_would_print_it(marked):
    text = HOSTILE + " \U000e0041 \x7f"
    page = marked(text, [{"start": 4, "end": 10, "weight": float("nan")}])
    assert page.text_content("#text") == printable(text)
    assert page.locator("mark").all_text_contents() == ["hidden"]
    assert page.evaluate("window.ran") is None


def test_spans_and_matches_count_code_points_and_may_overlap(marked):
    spans = [{"start": 3, "end": 12, "caption": "food"}, {"start": 8, "end": 17, "against": True}]
    page = marked("😀😀 cold soup, but fine", spans, [{"start": 1, "end": 5}])
    assert page.locator("mark").all_text_contents() == ["cold ", "soup", ", but"]
    assert page.locator("mark.against").all_text_contents() == [", but"]
    assert page.locator(".found").all_text_contents() == ["😀 ", "co"]
    assert page.locator("sup").all_text_contents() == ["food"]


def test_a_long_word_wraps_on_a_phone_and_the_check_sees_one_that_does_not(marked):
    page = marked("x" * 300, [])
    assert not clipped(page)
    page.add_style_tag(content=".text { white-space: pre }")
    assert clipped(page)
