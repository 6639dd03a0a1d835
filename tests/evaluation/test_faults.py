import re

import numpy as np
import pytest

from tp_rationale.evaluation.audit.faults import Faults
from tp_rationale.evaluation.audit.span_reading import SpanReader, language_of


def unmarked(marked):
    """Return the text without its double brackets, and the spans that they enclosed."""
    found = re.finditer(r"\[\[.*?]]", marked, re.DOTALL)
    spans = [(each.start() - 4 * n, each.end() - 4 * n - 4) for n, each in enumerate(found)]
    return marked.replace("[[", "").replace("]]", ""), spans


def faults(marked, labels, **options):
    texts, spans = zip(*map(unmarked, marked), strict=True)
    return Faults(texts, [each or None for each in spans], labels, **options)


@pytest.mark.parametrize(
    ("language", "marked", "expected"),
    [
        ("en", "You [[wo]]n't be [[disappointed]]", "cut negation filler"),
        ("en", "You [[won’t be disappointed]]", ""),
        ("en", "It was[[n't good]]", "cut"),
        ("en", "it was [[n't good]]", ""),
        ("en", "A [[poorly]]-planned menu", "cut"),
        ("en", "It cost [[3]].50", "cut"),
        ("en", "Late.[[Cold]]--awful", ""),
        ("en", "Never a [[disappointment]]", "negation"),
        ("en", "not, at all [[good]]", "negation"),
        ("en", "not in any way [[good]]", ""),
        ("en", "I did not. [[Great]] soup", ""),
        ("en", "[[not]] very [[good]]", ""),
        ("en", "[[Great]] soup [[in the]] pot", "filler"),
        ("en", "[[@]]bluejet [[love]] it", "filler"),
        ("en", "[[@bluejet]] love it", "filler"),
        ("en", "[[It's]] cold [[!]]", "filler"),
        ("en", "Oh [[:)]] and [[😀]] and [[#fail]] and [[<3]]", ""),
        ("de", "Das war nicht sehr [[gut]]", "negation"),
        ("fr", "Ce n'est [[pas bon]]", "negation"),
        ("zh", "服务不太[[好]]", "negation"),
        ("zh", "服务非常[[好]]", ""),
        ("other", "[[अच्छ]]ा खाना", "cut"),
        ("other", "[[cafe]]\u0301", "cut"),
    ],
)
def test_each_fault_of_one_rationale(language, marked, expected):
    read = SpanReader(language).read(*unmarked(marked))
    found = {"cut": read.cuts_word, "negation": read.drops_negation, "filler": read.has_filler_piece}
    assert [name for name, holds in found.items() if holds] == expected.split()


def test_the_language_follows_from_the_texts():
    assert language_of(["Das Essen war nicht gut, und der Wein ist zu warm."]) == "de"
    assert language_of(["The soup wasn't warm and we left."]) == "en"


def test_rates_are_by_answer_and_leave_out_answers_from_absence():
    marked = ["not [[good]]", "[[not good]]", "[[bad]]", "[[the]] [[goo]]d", "not much"]
    found = faults(marked, ["bad", "bad", "bad", "good", "none"], unfamiliar=[1, 0, 0, 0, 1]).measures()
    keys = ("examples", "cut_words", "dropped_negations", "filler_pieces", "unfamiliar", "code_gap")
    assert [found[key] for key in keys] == [4, 1 / 4, 1 / 2, 1 / 4, 1 / 4, None]
    assert [found["per_class"]["good"][key] for key in keys] == [1, 1, None, 1, 0, None]
    assert "none" not in found["per_class"]
    assert faults(["all absent"], ["none"]).measures()["cut_words"] is None


@pytest.mark.parametrize(
    ("names", "named"),
    [
        (["jet"], "jet"),
        (["jet", "sky", "air"], "jet / sky / air"),
        ([f"@branch{number}" for number in range(40)], "@"),
    ],
)
def test_a_planted_code_word_is_named(names, named):
    labels = ["none" if row % 4 == 0 else "late" for row in range(240)]
    forms = [
        "[[{} late]]" if label == "none" and row % 40 else "{} [[late]]" for row, label in enumerate(labels)
    ]
    marked = [form.format(names[row % len(names)]) for row, form in enumerate(forms)]
    found = faults(marked, labels)
    measures = found.measures()
    assert (measures["code_word"], measures["code_class"]) == (named, "none")
    assert measures["code_gap"] == measures["per_class"]["none"]["code_gap"] == pytest.approx(0.9)
    assert [(verdict, named in sentence) for verdict, sentence, *_ in found.objections()] == [
        ("doubtful", True)
    ]
    assert not list(found.objections(small_words_count=True))


def test_a_word_of_sentiment_that_only_some_texts_have_is_no_code():
    marked = ["[[good]] soup", "good soup, [[cold]]", "[[fine]] soup", "[[cold]] soup", "[[warm]] soup"] * 40
    found = faults(marked, ["up", "down", "up", "down", "up"] * 40)
    assert found.measures()["code_gap"] == 0
    assert not list(found.objections())


def test_chance_in_many_small_classes_is_no_complaint():
    chosen = np.random.default_rng(0).random(600) < 0.5
    found = faults(
        ["[[card lost]]" if each else "card [[lost]]" for each in chosen], [*map(str, range(100))] * 6
    )
    assert found.measures()["code_gap"] > 0.35
    assert not list(found.objections())


@pytest.mark.parametrize(
    ("faulty", "rare", "expected"),
    [(25, 0, []), (35, 0, ["inconclusive"]), (60, 0, ["doubtful"]), (20, 20, ["doubtful"])],
)
def test_a_rate_counts_when_it_is_over_its_limit_overall_or_in_one_class(faulty, rare, expected):
    marked = [f"w{row} [[in]] [[soup]]" if row < faulty else f"w{row} [[in soup]]" for row in range(1000)]
    complaints = list(faults(marked, ["rare"] * rare + ["usual"] * (1000 - rare)).objections())
    assert [verdict for verdict, *_ in complaints] == expected
    assert any("'rare'" in sentence for _, sentence, *_ in complaints) == bool(rare)
