import json
import random
import shlex

import pytest
from click.testing import CliRunner

from tp_rationale.commands.check import check
from tp_rationale.examples import Example, Question
from tp_rationale.text.ignoring.candidates import suggest_ignoring

WORDS = [first + second for first in "bdfgklmnprst" for second in ("ab", "ed", "ig", "on", "um")]


def rows(addition, count=200):
    """Random words, labelled `a` or `b` in turn, with `addition(label, number)` at their end."""
    generator = random.Random(0)
    texts = [" ".join(generator.choices(WORDS, k=8)) for _ in range(count)]
    return [Example(text + addition("ab"[n % 2], n), "ab"[n % 2]) for n, text in enumerate(texts)]


def suggested(examples, kind="classes"):
    return suggest_ignoring(examples, [Question("", kind)])


@pytest.mark.parametrize(
    ("addition", "kind", "texts", "predicts"),
    [
        (lambda label, n: f" @air_{label}", "handles", 200, True),
        (lambda label, n: f" @air{n % 3}", "handles", 200, False),
        (lambda label, n: f" me{n}@mail.example" * (label == "a"), "emails", 100, True),
        (lambda label, n: f" https://{label}.example/{n}00000", "links", 200, True),
        (lambda label, n: f" {label.upper()}X-{1000 + n}", "references", 200, True),
        (lambda label, n: f" #{1000 + n}", "references", 200, False),
        (lambda label, n: f"\n-- \n{WORDS[n % 60]}", "footers", 200, False),
        (lambda label, n: f"\r\nKind regards,\r\n{WORDS[n % 60]}" * (label == "a"), "sign_offs", 100, True),
        (lambda label, n: ". Sent from Ann's phone!" * (n % 4 == 0), "signature", 50, True),
    ],
)
def test_a_candidate_is_counted_and_tested_against_the_label(addition, kind, texts, predicts):
    (found,) = suggested(rows(addition))
    assert (found["kind"], found["texts"], found["predicts_label"]) == (kind, texts, predicts)
    assert shlex.split(found["flag"]) == ["--" + found["setting"].replace("_", "-"), found["value"]]


def test_a_signature_is_found_whole_and_without_the_words_before_it():
    found = suggested(rows(lambda label, n: {"a": " . Yours, Ann Berg", "b": "\nThe desk, Ann Berg"}[label]))
    assert {each["value"] for each in found} == {"Yours, Ann Berg", "The desk, Ann Berg"}


def test_a_signature_has_no_markup_and_markup_alone_is_none():
    closing = (
        "</p><p>Yours, <b>Ann</b> &amp;&nbsp;Bob</p><blockquote>Thanks a lot</blockquote><!-- end --></body>"
    )
    (found,) = suggested(rows(lambda label, n: closing if label == "a" else "<br></div></body></html>"))
    assert (found["value"], found["texts"]) == ("Yours, Ann & Bob", 100)


def test_ordinary_endings_are_no_signatures():
    assert not suggested(rows(lambda label, n: [". Can you help?", " bab", f" in {1900 + n}.", ""][n % 4]))


def test_a_sentence_that_few_texts_share_is_a_signature_only_if_set_apart():
    def found(gap):
        return suggested(rows(lambda label, n: f"{gap}You lost my bag on the way." * (n % 80 == 0), 1000))

    assert not found(". ") and found(".\n")


def test_a_handle_can_predict_a_rating():
    rated = [
        Example(each.text, value=float(each.label == "a")) for each in rows(lambda label, n: f" @{label}")
    ]
    assert "the mean rating is" in suggested(rated, "rating")[0]["sentence"]


def test_check_prints_the_flag(write):
    table = "".join(f"{each.text},{each.label}\n" for each in rows(lambda label, n: f" @x{label}"))
    path = str(write("rows.csv", "text,label\n" + table))
    assert "      --ignore-pattern '\\B@\\w+'\n" in CliRunner().invoke(check, [path]).stdout
    (found,) = json.loads(CliRunner().invoke(check, [path, "--format", "json"]).stdout)["ignore_suggestions"]
    assert "100% are" in found["sentence"]
