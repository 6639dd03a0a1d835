import io
from dataclasses import replace

import pytest
from reports.samples import HOSTILE, MEAL, aspects, explained, from_absence, tagged, weighed
from rich.console import Console

from tp_rationale import RunnerUp
from tp_rationale.messages import printable
from tp_rationale.reports.terminal import highlight


def bracketed(explanation):
    return highlight(explanation).plain


def test_only_harmful_characters_are_spelt_out():
    assert printable("a\x1b[0m\n\u202e\ud83d\U000e0041") == r"a\x1b[0m\n\u202e\ud83d\U000e0041"
    ordinary = "café 好 👩\u200d🔬 می\u200cروم C:\\new"
    assert printable(ordinary) == ordinary


def test_styles_cover_the_spans_after_emoji_and_escapes():
    line = highlight(explained("😀\x1b good, é bad", "good", "bad"))
    assert [line.plain[span.start : span.end] for span in line.spans] == [
        "positive (96%)",
        "[[good]]",
        "[[bad]]",
    ]


def test_markup_and_escapes_are_shown_and_not_obeyed():
    console = Console(file=io.StringIO(), width=1000, color_system=None)
    console.print(highlight(explained(HOSTILE, label="[red]x")))
    assert console.file.getvalue() == f"[red]x (96%): {printable(HOSTILE)}\n"


@pytest.mark.parametrize(
    ("fields", "start"),
    [
        ({"needs_review": True, "truncated": True}, "positive (96%) (needs review) (truncated"),
        ({"synthetic": True}, "positive (96%) (model trained on the synthetic sample)"),
        ({"label": None, "status": "empty"}, "no label (empty"),
        ({"label": None, "status": "bad_tags"}, "no label (bad_tags: mark both entities, as in: The <e1>"),
        ({"label": None, "regression": True, "value": 0.0}, "0.000: [[Huge"),
    ],
)
def test_the_line_says_what_limits_the_answer(fields, start):
    assert bracketed(explained(**fields)).startswith(start)


def test_an_answer_from_absence_marks_nothing_and_says_why():
    line = bracketed(from_absence(unfamiliar=True, needs_review=True))
    assert line.startswith(
        "other (96%) (needs review) (unfamiliar: unlike the texts of training) (nothing is"
    )
    assert line.endswith(f"evidence of another class): {MEAL}")


def test_evidence_against_is_told_in_words():
    assert bracketed(weighed()) == (
        "negative (70%): The [[soup was cold]]{+2.10}, but our waiter was [[a delight]]{-0.50 against}."
        " | runner-up: rest (30%) from “a delight”"
    )


def test_each_stretch_names_the_targets_that_read_it():
    head, _, text = bracketed(aspects()).rpartition("): ")
    assert head.startswith(
        "food = bad (96%), stars = 3.500, noise = unknown (96%) (nothing is marked for noise"
    )
    assert text == "The [[soup was ]]{food}[[cold]]{food, stars}[[, but]]{stars} our waiter was a delight."


def test_of_200_tags_only_those_present_or_in_doubt_are_named():
    assert bracketed(tagged(food="soup", service="waiter")) == (
        "food (96%), service (96%) (needs review: tag 7): "
        "The [[soup]]{food} was cold, but our [[waiter]]{service} was a delight."
    )
    assert bracketed(tagged()).startswith("no tags (needs review: tag 7) (nothing is marked")


def test_owners_are_named_in_the_order_of_the_answers():
    assert "[[was]]{food, service}" in bracketed(tagged(food="was", service="soup was cold"))


def test_of_tags_only_one_in_doubt_shows_a_runner_up():
    text = tagged(food="soup")
    seconds = {"food": RunnerUp("no", ()), "tag 7": RunnerUp("yes", text.spans), "tag 8": RunnerUp("yes", ())}
    asked = {name: replace(text.targets[name], runner_up=second) for name, second in seconds.items()}
    line = bracketed(replace(text, targets=text.targets | asked))
    assert line.split(" | ")[1:] == ["runner-up: tag 7 = yes (40%) from “soup”"]


def test_long_names_are_numbered():
    line = bracketed(tagged(food="soup", the_manner_of_the_staff="waiter"))
    assert line.startswith("{1} food (96%), {2} the_manner_of_the_staff (96%)")
    assert "[[soup]]{1} was cold, but our [[waiter]]{2}" in line


def test_absent_tags_beside_other_targets_are_counted():
    mixed = replace(aspects(), targets=aspects().targets | tagged(late="waiter").targets)
    assert "late = yes (96%), no for tag 0, tag 1, tag 2, tag 3, tag 4 and 195 more (" in bracketed(mixed)
