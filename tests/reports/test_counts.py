"""Each number of the report opens the texts that it counts, in every kind of report."""

import re
from collections import Counter

import pytest
from reports.browser import PHONES, clipped, listed
from reports.evaluations import KINDS, evaluation

from tp_rationale.reports.report import listed_texts

LAPTOP, TABLET = {"width": 1100, "height": 800}, {"width": 850, "height": 1100}
"""The narrowest windows in which all tables, and most, are still tables."""
FOLLOW = """(most) => {
    const every = [...document.querySelectorAll("a.count")];
    const links = [...new Map(every.map((link) => [link.hash + link.text, link])).values()];
    return links.filter((_, place) => place % Math.ceil(links.length / most) === 0).map((link) => {
        link.click();
        const [said, list] = document.querySelectorAll("#count b, #cases");
        return [link.title, link.querySelector("b").textContent, said.textContent, list.children.length];
    });
}"""


def number(text):
    return int(re.search(r"[\d,]+", text)[0].replace(",", ""))


def texts_where(found, holds):
    return sorted(
        each.text for each, truth in zip(found.explanations, found.truths, strict=True) if holds(each, truth)
    )


def opened(page, link):
    link.first.click()
    return sorted(listed(page))


@pytest.mark.parametrize("kind", KINDS)
def test_counts_equal_their_lists_and_a_phone_shows_everything(open_page, kind):
    found = evaluation(kind)
    page = open_page(found.report())
    assert page.locator("#answers .reply").last.bounding_box()["y"] < page.viewport_size["height"] - 50
    followed = page.evaluate(FOLLOW, 40)
    assert len(followed) > 15
    for title, counted, said, items in followed:
        assert (number(said), items) == (number(counted), min(number(counted), 20)), title
    assert not re.search(r"[a-z%]\.[A-Z]|\b(nan|None)\b(?!,)", page.inner_text("main"))

    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    as_table = {"rating": [], "classes": [LAPTOP, TABLET], "many": [LAPTOP, TABLET]}.get(kind, [LAPTOP])
    for viewport in (LAPTOP, TABLET, *PHONES):
        page.set_viewport_size(viewport)
        assert not clipped(page)
        assert page.is_visible("#automation thead") == (viewport in as_table)
    assert page.locator("svg text").first.bounding_box()["height"] >= 13


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_without_examples_has_the_same_counts_and_no_links(kind):
    whole, private = (evaluation(kind).report(examples=each) for each in (True, False))

    def counts(html):
        return re.findall(r'class="count"[^>]*><b>([\d,]+)', html)

    assert counts(private) == counts(whole) != []
    assert '<a class="count"' not in private
    assert not re.search(r"cue\d|filler\d", private)


def test_a_report_without_examples_fits_a_phone_and_has_no_dead_link(open_page):
    page = open_page(evaluation("classes").report(examples=False), viewport=PHONES[-1])
    assert not clipped(page) and not page.locator("input, select").count()
    for link in page.locator("a").all():
        assert page.is_visible(link.get_attribute("href"))


def test_the_answers_with_the_most_faults_come_first(open_page):
    found = evaluation("classes")
    page = open_page(found.report())
    names = page.locator("[aria-label='Faults of the rationales'] tbody th").all_text_contents()[1:]
    by_answer = found["audit"]["per_class"]
    worst = [
        max(by_answer[name][key] for key in ("filler_pieces", "code_gap", "unfamiliar")) for name in names
    ]
    assert worst == sorted(worst, reverse=True) and worst[0] > worst[-1]


def test_numbers_open_exactly_their_texts(open_page):
    found = evaluation("classes")
    page = open_page(found.report())
    pairs = Counter(zip(found.truths, (each.label for each in found.explanations), strict=True))
    ranked = sorted(
        ((pair, count) for pair, count in pairs.items() if pair[0] != pair[1]),
        key=lambda each: (-each[1], each[0]),
    )
    rows = page.locator("#confusions tbody tr")
    assert [each.split() for each in rows.all_text_contents()] == [
        ["".join([*pair, str(count)])] for pair, count in ranked
    ]
    assert opened(page, rows.locator("a")) == texts_where(
        found, lambda each, truth: (truth, each.label) == ranked[0][0]
    )

    answer, link = page.inner_text(".phrases dt"), page.locator(".phrases a").first
    phrase = link.locator("bdi").inner_text()
    marked = texts_where(
        found, lambda each, _: each.label == answer and any(phrase in span.text for span in each.spans)
    )
    assert opened(page, link) == marked
    assert page.locator(".found").all_text_contents() == [phrase] * len(marked)

    commas = texts_where(found, lambda each, _: any(span.text == "," for span in each.spans))
    assert opened(page, page.locator("#trust li a")) == commas
    assert len(commas) == round(found["audit"]["filler_pieces"] * found["examples"])

    def handled(each):
        return each.confidence >= 0.9 and not each.unfamiliar

    links = page.locator("#automation tbody tr").nth(2).locator("a")
    assert opened(page, links) == texts_where(found, lambda each, _: handled(each))
    assert opened(page, links.last) == texts_where(found, lambda each, _: not handled(each))
    page.click("#automation tbody tr:nth-child(3) code")
    command = "tp-rationale calibrate --model 'saved models/made-up/1' --required-accuracy 0.9"
    assert page.evaluate("getSelection().toString()") == command


def test_a_tag_opens_the_texts_in_which_it_was_missed(open_page):
    found = evaluation("tags")
    page = open_page(found.report())
    missed = texts_where(found, lambda each, truth: truth["tag1"] == "yes" and "tag1" not in each.labels)
    assert opened(page, page.get_by_title("Missed: tag1")) == missed
    assert page.locator("#cases > li", has_text=re.compile(r"Missed: [^:]*tag1")).count() == len(missed)
    assert page.input_value("#marks") == "tag1" and not page.locator("#cases mark").count()


def test_over_a_thousand_texts_are_all_there_and_a_page_that_is_full_says_so(open_page, monkeypatch):
    found = evaluation("many")
    assert found.report().count("data-facets") == 1050
    monkeypatch.setattr(listed_texts, "MOST_TEXTS", 40)
    page = open_page(found.report())
    assert "holds 40 of the 1,050 texts" in page.inner_text("#texts")
    wrong = texts_where(found, lambda each, truth: each.label != truth)
    assert set(opened(page, page.get_by_title("Mistakes"))) <= set(wrong)
    assert f"holds {len(listed(page))} of the {len(wrong)} texts counted" in page.inner_text("#count")
    for link in page.locator(".phrases a:visible").all()[:3]:
        assert f"({len(opened(page, link))} listed)" in link.inner_text()


@pytest.mark.parametrize("kind", ["classes", "tags", "several"])
def test_the_linked_shares_are_the_scores(kind):
    found = evaluation(kind)
    html = found.report()
    for scores in found.get("targets", {"": found}).values():
        audit, classes = scores["audit"], list(scores.get("per_class", {}).values())
        shares = [
            audit[key] for key in audit if key.startswith("reader_on") and audit["measure"] == "accuracy"
        ]
        shares += [audit["filler_pieces"], audit["unfamiliar"]]
        shares += [each[key] for each in classes[-1:] for key in ("precision", "recall")]
        for share in shares:
            assert f">{share:.1%}&nbsp;(" in html
