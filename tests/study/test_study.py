import json
import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from reports.samples import HOSTILE, MEAL, explained, from_absence, tagged, weighed

import tp_rationale
from tp_rationale.commands.study import study as command
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Example
from tp_rationale.research.study_page import Sheet, make_study, read_sheet, sample_texts
from tp_rationale.research.study_scores import agreement, score_study

TEXTS = [f"apt dull {index}" for index in range(20)]


def explain(texts, word):
    return [explained(text, word, model=f"model-{word}", confidence=0.6 + len(word) / 10) for text in texts]


def made(count=20, seed=0, texts=TEXTS):
    return make_study(explain(texts, "apt"), explain(texts, "dull"), count, seed)


def sheet(key, judge, *outcomes):
    other = {"left": "right", "right": "left"}
    answers = {
        number: {"better": side, "equal": "equal", "worse": other[side]}[outcome]
        for (number, side), outcome in zip(key.first_sides.items(), outcomes, strict=False)
    }
    return Sheet(study=key.study, judge=judge, answers=answers)


def test_sides_are_balanced_and_shuffled_and_so_are_the_texts():
    study = made()
    assert list(study.key.first_sides.values()).count("left") == 10
    assert study.key.first_sides == made().key.first_sides != made(seed=1).key.first_sides
    order = [int(number) for number in re.findall(r"dull (\d+)", study.page)]
    assert order != sorted(order) == list(range(20))


def test_the_page_differs_between_models_in_nothing_but_the_marks():
    study, swapped = made(), make_study(explain(TEXTS, "dull"), explain(TEXTS, "apt"), 20, 0)
    pages = {re.sub(f"</?mark>|{each.key.study}", "", each.page) for each in (study, swapped)}
    assert len(pages) == 1
    assert "model-" not in study.page


def test_only_texts_with_one_label_from_both_models_are_judged():
    first, second = explain(TEXTS[:4], "apt"), explain(TEXTS[:4], "dull")
    second[:3] = replace(second[0], label="negative"), replace(second[1], status="empty"), first[2]
    key = make_study(first, second).key
    assert (len(key.first_sides), key.comparable_fraction, key.identical) == (1, 0.5, 1)
    with pytest.raises(RationaleError, match="two models of one task"):
        make_study(first[:2], second[:2])


def test_marks_that_look_the_same_are_not_judged():
    whole, apart = explained(TEXTS[0], "apt dull"), explained(TEXTS[0], "apt", "dull")
    weighed = replace(whole, spans=(replace(whole.spans[0], weight=1.0),))
    with pytest.raises(RationaleError, match="mark the same words"):
        make_study([whole, whole], [apart, weighed])


def test_a_sample_reaches_the_end_of_a_stream_and_has_no_repeats():
    assert 400 < np.mean([int(text) for text in sample_texts(map(str, range(1000)), 100, seed=0)]) < 600
    assert sample_texts(["a", "b", "a"], 5) == ["a", "b"]


def test_the_table_and_the_agreement_of_two_judges():
    key = made().key
    sheets = [
        sheet(key, "a", "better", "better", "equal", "worse"),
        sheet(key, "b", "better", "equal", "equal"),
    ]
    result = score_study(key, sheets)
    assert (result["judges"], result["texts"], result["judgements"]) == (2, 4, 7)
    assert [result[name] for name in ("better", "equal", "worse", "preference")] == [
        3 / 8,
        3 / 8,
        1 / 4,
        1 / 8,
    ]
    assert (result["agreement"], result["kappa"]) == pytest.approx((2 / 3, (2 / 3 - 1 / 2) / (1 / 2)))
    assert result["intervals"]["worse"] == pytest.approx([0.0456, 0.6994], abs=1e-4)
    assert result["intervals"]["preference"][0] < 0 < result["intervals"]["preference"][1]


def test_agreement_is_undefined_for_one_judge_and_kappa_for_one_outcome():
    assert agreement(np.array([[1, 0, 0]])) == {"agreement": None, "kappa": None}
    assert agreement(np.array([[2, 0, 0], [3, 0, 0]])) == {"agreement": 1, "kappa": None}


def test_answers_that_would_mislead_are_refused():
    key = made().key
    for sheets, message in [
        ([sheet(made().key, "a", "better")], "another study"),
        ([sheet(key, "a", "better"), sheet(key, "A", "worse")], "Two files"),
        ([sheet(key, "a")], "no answers"),
    ]:
        with pytest.raises(RationaleError, match=message):
            score_study(key, sheets)


@pytest.mark.parametrize(
    "content", [None, b"\xff\xfe", b"[]", b'{"study":"s","judge":"j","answers":{"1":"A"}}']
)
def test_a_wrong_file_gets_one_message(content, tmp_path):
    if content:
        (tmp_path / "answers.json").write_bytes(content)
    with pytest.raises(RationaleError, match=r"answers\.json.*Save answers"):
        read_sheet(tmp_path / "answers.json")


def test_a_scripted_judge_answers_by_keyboard_reloads_and_saves(open_page, tmp_path):
    study = made(texts=[f"{text} {HOSTILE}" for text in TEXTS[:4]])
    page = open_page(study.page)
    page.keyboard.press("Tab")
    page.keyboard.type("Script 1")
    for mark in page.locator(".pair > :first-child mark").all_text_contents()[:3]:
        page.keyboard.press("Tab")
        page.keyboard.press("1" if mark == "apt" else "3")
    assert page.inner_text("#progress") == "3 of 4 answered"
    page.reload()
    page.wait_for_selector("text=3 of 4 answered")  # the browser stores in the background
    page.check("[name='4'][value=equal]")
    with page.expect_download() as download:
        page.press("text=Save answers", "Enter")
    assert download.value.suggested_filename == "answers-Script-1.json"
    download.value.save_as(tmp_path / "answers.json")
    result = score_study(study.key, [read_sheet(tmp_path / "answers.json")])
    assert (result["better"], result["equal"], result["worse"]) == (0.75, 0.25, 0)
    assert page.evaluate("window.ran") is None
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("text=Start again")
    page.wait_for_selector("text=0 of 4 answered")


def test_two_tabs_hold_the_same_answers(open_page, tabs):
    address = open_page(made(2).page).url
    one, other = tabs(address), tabs(address)
    one.fill("#person", "Ann")
    one.check("[name='1'][value=left]")
    other.wait_for_selector("text=1 of 2 answered")
    other.check("[name='2'][value=right]")
    one.wait_for_selector("text=2 of 2 answered")
    with other.expect_download() as download:
        other.click("text=Save answers")
    found = read_sheet(Path(download.value.path()))
    assert (found.judge, found.answers) == ("Ann", {"1": "left", "2": "right"})


@pytest.fixture
def run(monkeypatch, tmp_path):
    def load(path):
        return SimpleNamespace(
            id=str(path),
            metadata={"data": {"text_column": None}},
            explain=lambda texts: explain(texts, str(path)),
            split=lambda name: [Example(text) for text in {"test": TEXTS}[name]],
        )

    monkeypatch.setitem(vars(tp_rationale), "load", load)
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(command, line.split(), catch_exceptions=False).stdout


def test_the_commands_make_and_score_a_study(run):
    assert "study.key.json" in run("make apt dull --count 6")
    key = json.loads(Path("study.key.json").read_text())
    Path("a.json").write_text(
        json.dumps({"study": key["study"], "judge": "a", "answers": key["first_sides"]})
    )
    result = json.loads(run("score a.json study.key.json --format json"))
    assert (result["first"], result["better"], result["texts"]) == ("model-apt", 1, 6)
    assert re.search(r"Better +100.0% +61.0% to 100.0%", run("score a.json"))
    with pytest.raises(RationaleError, match="already exists"):
        run("make apt dull")
    with pytest.raises(UsageError, match="two different models"):
        run("make apt apt --output other.html")


def test_texts_can_come_from_a_file(run):
    Path("texts.csv").write_text("id,body\n1,apt dull and mine\n2,apt dull and yours\n")
    run("make apt dull --input texts.csv --text-column body")
    assert Path("study.html").read_text(encoding="utf-8").count("and mine") == 2


def test_of_several_targets_one_that_both_answer_from_spans_is_judged():
    first, second = tagged(food="soup", service="waiter"), tagged(food="cold")
    made = make_study([first, tagged()], [second, tagged()], seed=0)
    assert made.key.comparable_fraction == 0.5
    assert "<b>food = yes</b>" in made.page
    assert "<mark>cold</mark>" in made.page and "<mark>waiter</mark>" not in made.page


def test_answers_from_absence_leave_nothing_to_judge():
    with pytest.raises(RationaleError, match="with spans to judge"):
        make_study([from_absence()], [from_absence()])


def test_spans_against_the_answer_and_flags_are_shown_as_on_other_pages_but_no_weight():
    wales = "\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"
    one = replace(weighed(), text=f"{MEAL} {wales} \U000e0041")
    page = make_study([one], [explained(one.text, "waiter", label="negative")]).page
    assert re.search(r'<mark class="against"[^>]*>a delight</mark>', page) and "+2.10" not in page
    assert page.count(wales) == 2 and "\U000e0041" not in page
