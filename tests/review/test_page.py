"""The page in Chromium, used by a synthetic person. What it saves goes to `train`."""

import dataclasses
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from reports.browser import PHONES, clipped
from reports.samples import HOSTILE, explained, weighed
from review.queues import CLASSES, MANY, RATING, SEVERAL, TAGS, TEXT, TEXTS, queue_of

from tp_rationale.review.items import Item
from tp_rationale.review.review_page import render_page

ROWS = [*TEXTS, *(f"Visit {n}: the soup was cold." for n in range(57))]


@pytest.fixture
def review(open_page):
    def review(targets, given=None, texts=TEXTS, **options):
        queue = queue_of(targets, given, texts)
        return open_page(render_page(queue, queue.targets, queue.choices), **options)

    return review


@pytest.fixture
def retrain(train):
    """Return the first row and the version after a training with the file that the page saves."""

    def retrain(page, columns, **settings):
        saved(page).save_as("saved.jsonl")
        frame = pd.DataFrame({"text": ROWS, **columns})
        new = train(frame[:50], dev=frame[50:55], test=frame[55:], corrections="saved.jsonl", **settings)
        assert "Warning" not in new.said[new.said.index("saved.jsonl") :]
        row = new.rows[TEXT]
        marks = row.marks or {"": row.rationale or ()}
        return row.given(), {name: [TEXT[a:b] for a, b in spans] for name, spans in marks.items()}, new

    return retrain


def saved(page, name="Ann"):
    page.keyboard.press("Control+s")
    page.fill("#person", name)
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    return download.value


def lines(page):
    found = [json.loads(line) for line in Path(saved(page).path()).read_text("utf-8").splitlines()]
    return [{key: line[key] for key in line if key != "saved_by"} for line in found]


def marked(page):
    return page.locator("#text .word.marked").all_text_contents()


def word(page, text):
    return page.locator(f'#text .word:text-is("{text}")')


def option(page, name):
    return page.locator(f'.options bdi:text-is("{name}")')


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def by_pointer(page, use):
    for each in (word(page, "soup"), word(page, "was"), page.locator("#tool-never"), word(page, "@ann_b")):
        use(each)
    for each in (
        page.locator("#accept"),
        option(page, "fair"),
        page.locator("#accept"),
        page.locator("#keep"),
    ):
        use(each)


def by_keys(page):
    press(page, "ArrowRight " * 4 + "Space ArrowRight Space" + " ArrowRight" * 4 + " x Enter 2 Enter k")


@pytest.mark.parametrize(
    ("correct", "options"),
    [
        pytest.param(lambda page: by_pointer(page, lambda each: each.click()), {}, id="mouse"),
        pytest.param(
            lambda page: by_pointer(page, lambda each: each.tap()),
            {"viewport": PHONES[0], "has_touch": True, "is_mobile": True},
            id="touch",
        ),
        pytest.param(by_keys, {}, id="keys"),
    ],
)
def test_each_way_of_working_gives_the_same_training_rows(review, retrain, correct, options):
    correct(page := review(CLASSES, ["good"], **options))
    assert "decided 3 of 3" in page.inner_text("#end")
    answers, marks, new = retrain(page, {"label": ["good"] * 3 + ["bad", "fair", "good"] * 19})
    assert (answers, marks) == ({"": "bad"}, {"": ["soup", "cold"]})
    assert [(row.label, row.rationale) for row in new.data.train[1:3]] == [("fair", None), ("good", None)]
    assert new.config.ignore == ("@ann_b",)


def test_each_tag_has_its_own_evidence(review, retrain):
    page = review(TAGS, ["no", "yes", "no"])
    option(page, "service").click()
    word(page, "about").hover()
    page.mouse.down()
    word(page, "waiter").hover()
    page.mouse.up()
    press(page, "t ArrowRight s Enter 1 Enter")
    answers, marks, new = retrain(
        page, {"label": [["price"]] * 3 + [["food", "service"], [], ["price"]] * 19}
    )
    assert answers == {"food": "yes", "service": "yes"}
    assert marks == {"food": [TEXT[: TEXT.index(" Ask")]], "service": ["about the waiter"]}
    assert [row.given() for row in new.data.train[1:3]] == [{}, {"price": "yes"}]


def test_classes_a_rating_and_a_tag_together(review, retrain):
    page = review(SEVERAL, ["bad", None, "yes"])
    press(page, "/ 4 . 5 Enter t 1 t 2 t t 1 1 Enter")
    columns = {"mood": ["bad", "good"] * 30, "stars": [None, 2, 3, 4, 5] * 12, "tags": [["food"], []] * 30}
    answers, marks, _ = retrain(page, columns, label_column=list(columns), rating_columns="stars")
    assert (answers, marks) == ({"mood": "good", "stars": 4.5}, {"stars": ["cold"]})


def test_a_rating_is_chosen_by_its_digit(review, retrain):
    press(page := review(RATING, [5.0]), "4")
    assert retrain(page, {"label": [5, 4, 3, 2, 1] * 12}, task="regression")[:2] == ({"": 4}, {"": []})


def test_one_of_many_labels_is_found_by_its_name(review):
    page = review(MANY)
    press(page, "/ 6 1 Space m i s s Enter Enter")
    assert lines(page) == [{"text": TEXT, "label": MANY[0].labels[61]}]


def test_a_click_in_the_next_text_bans_no_word(review):
    page = review(CLASSES)
    for each in (page.locator("#tool-never"), word(page, "@ann_b"), page.locator("#next"), word(page, "The")):
        each.click()
    assert [line.get("ignore") for line in lines(page)] == [["@ann_b"], None]


def test_work_and_its_undoing_outlast_the_tab(review, tabs):
    address = review(CLASSES).url
    press(page := tabs(address), "3 Enter ArrowRight x Space Enter")
    before = lines(page)
    page.close()
    page = tabs(address)
    assert (page.input_value("#place"), lines(page)) == ("3", before)
    assert (before[1]["rationale"], before[1]["ignore"]) == ([[0, 3], [9, 17]], ["The"])
    press(page, "u u Control+z")
    assert (page.input_value("#place"), lines(page)) == ("2", [{"text": TEXT, "label": "good"}])
    press(page, "u u Control+s")
    assert "nothing to save" in page.inner_text("#said")


def test_starting_again_asks_first_and_clears_every_tab(review, tabs):
    address = review(CLASSES).url
    page, other = tabs(address), tabs(address)
    press(page, "Enter")
    other.wait_for_selector("text=1 decided")
    page.click("#again")
    assert "1 decided" in page.inner_text("#count")
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#again")
    assert (page.input_value("#place"), page.inner_text("#count")) == ("1", "0 decided")
    other.wait_for_selector("text=0 decided")


def test_the_models_marks_lapse_with_its_label_and_the_persons_stay(review):
    page = review(CLASSES, ["good"])
    word(page, "soup").click()
    option(page, "fair").click()
    assert marked(page) == ["soup"]
    option(page, "bad").click()
    assert marked(page) == ["soup", "was", "cold"]
    page.click("#keep")
    assert lines(page) == [{"text": TEXT, "label": "good", "rationale": [[9, 13]]}]


def test_keep_leaves_a_row_its_own_marks(open_page, retrain):
    item = dataclasses.replace(queue_of(CLASSES, ["good"])[0], given_marks={"": ((9, 13),)})
    page = open_page(render_page([item], CLASSES, [CLASSES[0].labels]))
    for each in (word(page, "was"), word(page, "cold"), option(page, "good")):
        each.click()
    assert marked(page) == ["soup"]
    press(page, "k")
    columns = {"label": ["good", "bad"] * 30, "why": "soup"}
    assert retrain(page, columns, rationale_column="why")[:2] == ({"": "good"}, {"": ["soup"]})


@pytest.mark.parametrize("button", ["#accept", "#keep"])
def test_a_double_click_decides_one_text(review, button):
    (page := review(CLASSES, ["good"])).dblclick(button)
    assert (page.input_value("#place"), len(lines(page))) == ("2", 1)


def test_what_is_switched_twice_decides_nothing(review):
    page = review(TAGS)
    for each in (word(page, "soup"), word(page, "cold"), option(page, "price"), option(page, "food")):
        each.click()
        assert "1 decided" in page.inner_text("#count")
        each.click()
        assert "0 decided" in page.inner_text("#count")


def test_files_are_named_by_person_and_time_and_a_later_one_stands(review, train):
    press(page := review(CLASSES), "Enter Enter Control+s Enter")
    assert page.is_visible("#saving")
    press(page, "Escape")
    (first := saved(page, "Ann Ørsted/2")).save_as("back/z.jsonl")
    name = r"corrections-Ann-Ørsted-2-\d{4}-\d\d-\d\d-\d{6}-\w{6}\.jsonl"
    assert re.fullmatch(name, first.suggested_filename)
    press(page, "u p 2")
    saved(page, "Ann Ørsted/2").save_as("back/a.jsonl")
    frame = pd.DataFrame({"text": ROWS, "label": ["good"] * 3 + ["bad", "fair", "good"] * 19})
    new = train(frame[:50], dev=frame[50:55], test=frame[55:], corrections="back")
    assert [row.label for row in new.data.train[:2]] == ["fair", "good"]
    assert "disagree" not in new.said and "not read" not in new.said


def test_a_dash_cannot_be_banned(review):
    page = review(CLASSES, texts=["Soup - was cold"])
    page.click("#tool-never")
    word(page, "-").click()
    assert "is no word" in page.inner_text("#said")
    assert not page.inner_text("#never")


def test_a_rating_stays_within_the_datas_range(open_page):
    page = open_page(render_page(queue_of(RATING), RATING, [[]], {"": (2.5, 5.0)}))
    press(page, "/ 4 5 Enter Enter")
    page.click("#accept")
    assert page.inner_text("#count") == "0 decided"
    page.fill("fieldset input", "4.5")
    press(page, "Enter Enter Enter")
    assert [line["label"] for line in lines(page)] == [4.5, 2.5]


def test_evidence_against_a_class_is_not_offered_but_a_rating_has_no_side(open_page):
    rated = dataclasses.replace(weighed(), label=None, regression=True, value=2.0)
    for answer, targets, spans in ((weighed(), CLASSES, 1), (rated, RATING, 2)):
        press(page := open_page(render_page([Item(answer, answer, "")], targets, [[]])), "Enter")
        assert lines(page)[0]["rationale"] == [[span.start, span.end] for span in answer.spans[:spans]]


def test_a_phone_shows_the_tags_beside_a_long_text_and_a_flag_as_a_flag(review):
    flag, hidden = (
        "🏴" + "".join(chr(0xE0000 + ord(c)) for c in f"{tags}\x7f") for tags in ("gbsct", "psst")
    )
    page = review(TAGS, ["no", "yes", "no"], [f"{flag} {hidden}" + " was cold" * 200], is_mobile=True)
    assert page.inner_text("#text").startswith(f"{flag} 🏴\\U000e0070")
    for size in PHONES:
        page.set_viewport_size(size)
        for each in (option(page, "service"), page.locator("#text .word").first):
            box = each.bounding_box()
            assert box["y"] + box["height"] < page.locator(".bar").bounding_box()["y"]


def test_the_models_evidence_for_another_label_is_shown_but_not_saved(open_page):
    item = Item(explained(TEXT, "soup", label="good"), explained(TEXT, "cold", label="bad"), "In doubt.")
    page = open_page(render_page([item], CLASSES, [CLASSES[0].labels]))
    assert (page.inner_text("#text .faint"), page.inner_text("#text .marked")) == ("soup", "cold")
    press(page, "Enter")
    assert [TEXT[start:end] for start, end in lines(page)[0]["rationale"]] == ["cold"]


def test_it_says_that_nothing_is_marked_only_while_that_is_so(open_page):
    answer = dataclasses.replace(explained(TEXT, TEXT, label="fair"), basis="whole_text")
    page = open_page(render_page([Item(answer, answer, "In doubt.")], CLASSES, [CLASSES[0].labels]))
    assert "nothing is marked" in page.inner_text("#model")
    word(page, "soup").click()
    assert "nothing is marked" not in page.inner_text("#model")


def test_a_text_stays_text_and_comes_back_whole(review):
    text = f"{HOSTILE}\r\n\u2028 was cold"
    page = review(CLASSES, texts=[text])
    assert "<img src=x" in page.inner_text("#text")
    press(page, "Enter")
    assert lines(page) == [{"text": text, "label": "bad", "rationale": [[len(text) - 8, len(text)]]}]
    assert page.evaluate("window.ran") is None


@pytest.mark.parametrize(("targets", "given"), [(MANY, MANY[0].labels[-1:]), (SEVERAL, ["good", 5.0, "no"])])
def test_it_fits_phones_and_keeps_its_buttons_in_view(review, targets, given):
    page = review(targets, given, ["x" * 300 + " was cold" * 200], has_touch=True, is_mobile=True)
    for size in PHONES:
        page.set_viewport_size(size)
        assert clipped(page) == []
        box = page.locator("#accept").bounding_box()
        assert box["height"] >= 44 and box["y"] + box["height"] <= size["height"]
