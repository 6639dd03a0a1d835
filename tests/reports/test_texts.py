"""The search and the filters, which the report and the page of explanations share."""

import io
from dataclasses import replace

from reports.browser import PHONES, clipped, listed
from reports.evaluations import evaluation
from reports.samples import MEAL, aspects, explained, from_absence, tagged, weighed

from tp_rationale.reports.writers import write_explanations

CURLY = "My bag didn’t  arrive"
SPACED = "the BAG did\u00a0n't\narrive"
OTHER = "Café baggage (lost) costs $5+"


def page_of(*explanations, others=None):
    write_explanations([(each, others or {}) for each in explanations], "html", stream := io.StringIO())
    return stream.getvalue()


def test_search_takes_words_in_any_order_however_they_are_typed(open_page):
    page = open_page(page_of(explained(CURLY, "bag"), explained(SPACED, "arrive"), explained(OTHER, "lost")))
    for query, texts, found in [
        ("arrive  BAG", [CURLY, SPACED], ["bag", "arrive", "BAG", "arrive"]),
        ("didn't", [CURLY, SPACED], ["didn’t", "did\u00a0n't"]),
        ("“bag didn‘t arrive”", [CURLY, SPACED], ["bag", " didn’t  arrive", "BAG did\u00a0n't\n", "arrive"]),
        ("bag", [CURLY, SPACED, OTHER], ["bag", "BAG", "bag"]),
        ('"bag"', [CURLY, SPACED], ["bag", "BAG"]),
        ('"arrive bag"', [], []),
        ("cafe $5+ (l", [OTHER], ["Café", "(", "l", "$5+"]),
        ('" "', [CURLY, SPACED, OTHER], []),
    ]:
        page.fill("#search", query)
        assert (listed(page), page.locator(".found").all_text_contents()) == (texts, found), query
    page.fill("#search", "bag")
    page.check("#marked")
    assert listed(page) == [CURLY]


def test_a_view_survives_back_and_reload_and_one_button_clears_it(open_page):
    page = open_page(evaluation("classes").report())

    def view():
        return page.evaluate("[...new FormData(document.forms[0]).values()]"), listed(page)

    views = [view()]
    assert page.is_hidden("#clear")
    page.click("#confusions a")
    views.append(view())
    page.click("[title^='Left for people']")
    page.select_option("#show", "wrong")
    views.append(view())
    page.locator("#search").press_sequentially("filler1")
    views.append(view())
    assert len(views[0][1]) > len(views[2][1]) > len(views[3][1]) > 0
    page.reload()
    assert view() == views[3]
    page.click("#clear")
    assert view() == views[0]
    for steps, earlier in ((1, 3), (1, 2), (2, 1), (1, 0)):
        for _ in range(steps):
            page.go_back()
        assert view() == views[earlier]


def test_back_returns_to_each_earlier_search(open_page):
    page = open_page(page_of(explained(CURLY), explained(OTHER)))
    page.focus("#search")
    for key in [*"bag", "Control+a", *"lost", *["Backspace"] * 4, *"my", "Space", *"did"]:
        page.keyboard.press(key)
    for query in ("my", "lost", "bag", ""):
        page.go_back()
        assert page.input_value("#search") == query


def test_a_bookmark_from_another_report_applies_no_filter(open_page):
    link = open_page(evaluation("tags").report()).get_attribute("[title^='Left for people']", "href")
    page = open_page((found := evaluation("classes")).report())
    for address in (link, "#texts?true=nothing&show=wrong"):
        page.goto(page.url.partition("#")[0] + address)
        assert len(listed(page)) == found["examples"]
        assert "none is applied" in page.inner_text("#count") and page.is_hidden("#clear")


def test_the_focus_goes_to_the_list_and_comes_back(open_page):
    page = open_page(evaluation("classes").report())
    page.press("#how-right a[title=Mistakes]", "Enter")
    assert page.get_attribute(":focus-visible", "id") == "count"
    page.press("#clear", "Enter")
    assert page.get_attribute(":focus-visible", "id") == "count"
    page.press("#more", "Enter")
    page.go_back()
    assert page.get_attribute(":focus", "id") == "count"
    page.go_back()
    assert page.get_attribute(":focus", "title") == "Mistakes"


def test_one_tags_marks_last_only_while_the_filter_is_about_it(open_page):
    page = open_page(evaluation("tags").report())
    page.get_by_title("Texts of tag1").first.click()
    page.select_option("#answer", "tag1")
    assert page.input_value("#marks") == "tag1"
    page.select_option("#true", "tag2")
    assert page.input_value("#marks") == ""
    page.goto(page.url + "&marks=never+marked")
    assert (page.input_value("#true"), page.input_value("#marks")) == ("tag2", "")


def test_paper_gets_every_text_and_what_is_folded(open_page):
    page = open_page((found := evaluation("tags")).report())
    counts = "['#cases > li', 'details:not([open])'].map((each) => document.querySelectorAll(each).length)"
    before = page.evaluate(counts)
    page.evaluate(f"addEventListener('beforeprint', () => {{ window.printed = {counts} }})")
    page.pdf(page_ranges="1")
    assert page.evaluate("printed") == [found["examples"], 0]
    assert page.evaluate(counts) == before and before[1]


def test_the_links_work_in_a_notebooks_frame(open_page):
    found = evaluation("classes")
    frame = open_page(found._repr_html_()).frames[1]
    frame.click("#how-right a[title=Mistakes]")
    assert len(listed(frame)) == round(found["examples"] * (1 - found["accuracy"]))
    frame.click("#clear")
    assert len(listed(frame)) == found["examples"]


def test_more_texts_come_by_keyboard(open_page):
    page = open_page(page_of(*(explained(f"text {number}") for number in range(45))))
    page.press("#more", "Enter")
    assert page.locator("#cases > li").count() == 40
    assert "text 20" in page.evaluate("document.activeElement.textContent")
    assert page.inner_text("#more") == "Show 5 more"
    place = page.evaluate("scrollY")
    page.reload()
    assert page.locator("#cases > li").count() == 40
    page.wait_for_function("(place) => scrollY === place", arg=place)


def test_explanations_offer_only_the_filters_that_give_something(open_page):
    page = open_page(page_of(weighed(), from_absence("All well."), explained("Qwrt", unfamiliar=True)))
    assert page.locator("#show option").all_text_contents() == [
        "All texts",
        "Unfamiliar texts",
        "Answered from absence",
    ]
    assert page.is_hidden("#true")
    page.select_option("#show", "absence")
    assert listed(page) == ["All well."]
    page.click("#clear")
    page.select_option("#answer", "negative")
    assert page.locator("sup").all_text_contents() == ["+2.10", "-0.50 against"]


def test_tags_aspects_and_other_columns_are_found(open_page):
    page = open_page(page_of(aspects(), tagged(food="soup"), others={"ticket": "A-17"}), viewport=PHONES[-1])
    assert not clipped(page)
    assert page.locator("#answer option").all_text_contents() == [
        "Any",
        "food",
        "food = bad",
        "noise = unknown",
    ]
    page.fill("#search", 'a-17 "cold, but our"')
    assert listed(page) == [MEAL] * 2
    page.select_option("#show", "review")
    assert page.locator("#cases > li", has_text="needs review: tag 7").count() == len(listed(page)) == 1


def test_one_targets_marks_can_be_read_alone_with_their_weights(open_page):
    text = "😀\x1b\r\n" + MEAL

    def part(piece, **fields):
        found = explained(text, piece, **fields)
        return replace(found, spans=(replace(found.spans[0], weight=1.5),))

    targets = {
        "food": part("soup was cold"),
        "stars": part("cold, but", label=None, regression=True, value=3.5),
    }
    page = open_page(page_of(explained(text, label=None, targets=targets)))
    shown = listed(page)
    assert page.locator("#cases sup").all_text_contents() == ["food", "food, stars", "stars"]
    page.select_option("#marks", "stars")
    page.reload()
    assert page.locator("#cases :is(mark, sup)").all_text_contents() == ["cold, but", "+1.500"]
    page.check("#marked")
    page.fill("#search", "soup")
    assert listed(page) == []
    page.select_option("#marks", "food")
    assert listed(page) == shown == ["😀\\x1b\n" + MEAL]
