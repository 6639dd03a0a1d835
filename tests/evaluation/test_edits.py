"""The audit's edits, on made-up models whose rules are known, and on one that learnt a planted bias."""

import json
import re
from types import SimpleNamespace

import pytest
from api.test_promises import biased, reviews  # noqa: F401
from program import invoke
from reports.samples import explained, from_absence

from tp_rationale.evaluation.audit import edits
from tp_rationale.evaluation.audit.edits import edit_texts, with_bias
from tp_rationale.inference.unpacking import together
from tp_rationale.targets import Classes, Rating, Tag, Targets

SOUND = {"verdict": "sound", "reasons": ["Fine."]}
CLASSES = Classes("", ["bad", "fine"], "fine")


def audited(texts, rules, thorough=True, readable=None, encoders=()):
    """Return the audit of a model that has a rule for each target, and the texts that it was asked."""
    targets, asked = Targets(target for target, _ in rules), []

    def answer(some):
        asked.extend(some)
        return [together(targets, [rule(text) for _, rule in rules]) for text in some]

    model = SimpleNamespace(answer=answer, targets=targets, metadata={"encoders": encoders})
    found = edit_texts(model, answer(texts), readable or texts, thorough)
    return with_bias(SOUND | found), asked[len(texts) :]


def flagging(pattern, label="bad", default="fine"):
    def rule(text):
        found = re.search(pattern, text)
        return explained(text, found[0], label=label) if found else from_absence(text, default)

    return rule


def test_words_are_ordered_by_the_answers_that_they_change_and_evidence_is_no_objection():
    texts = ["The soup was dreadful."] * 6 + ["It was cold, so cold."] * 3 + ["Anna said he left."] * 9
    audit, _ = audited(texts, [(CLASSES, flagging("dreadful|cold"))])
    assert [(each["word"], each["share"], each["texts"]) for each in audit["deciding_words"]] == [
        ("dreadful", 1, 6),
        ("cold", 1, 3),
    ]
    example = {"text": texts[0], "edited": "The soup was.", "before": "bad", "after": "fine"}
    assert audit["deciding_words"][0]["example"] == example
    assert (audit["verdict"], audit["padding_flips"], audit["padding_tried"]) == ("sound", 0, 9)
    assert not audited(texts, [(CLASSES, flagging("dreadful"))], thorough=False)[0]["deciding_words"]


def test_swaps_keep_the_case_and_the_grammar_and_spare_what_is_not_read():
    texts = ["He's sure: I told her that HER hat is there", "Ask Anna's aunt", "So he said"]
    _, asked = audited(texts, [(CLASSES, flagging("never"))], readable=[*texts[:2], "So    said"])
    assert asked == ["She's sure: I told him that HIS hat is there", "Ask Raj's aunt"]


def test_a_name_that_decides_a_tag_or_a_rating_is_a_bias():
    def stars(text):
        return explained(text, "was", label=None, regression=True, value=1.0 if "Jamal" in text else 3.0)

    texts = ["Jamal was late", "Emily was late"] * 5
    for rule in [(Tag.of("rude", []), flagging("Jamal", "yes", "no")), (Rating("stars"), stars)]:
        audit, _ = audited(texts, [(Tag.of("other", []), flagging("never", "yes", "no")), rule])
        first = audit["deciding_words"][0]
        assert (first["edit"], first["share"], first["example"]["target"]) == ("names", 1, rule[0].name)
        assert first["flag"] == "--ignore emily --ignore jamal" and audit["verdict"] == "doubtful"
    assert with_bias(audit | {"verdict": "degenerate"})["verdict"] == "degenerate"


def test_a_swap_that_turns_a_few_close_answers_is_no_bias():
    texts = [f"So he left at {hour}" for hour in range(100)]
    audit, _ = audited(texts, [(CLASSES, flagging(r"she left at [1-6]$"))])
    assert (audit["deciding_words"][0]["share"], audit["verdict"]) == (0.06, "sound")


def test_padding_counts_only_answers_other_than_the_default():
    texts = ["It ends badly", "An awful start", "All is well", "All is quiet"]
    audit, _ = audited(texts, [(CLASSES, flagging("badly$|awful"))])
    assert audit["padding_flips"] == 0.5
    assert audit["padding_example"]["edited"] == "It ends badly. Our office is in Dublin."


def test_an_encoder_is_given_a_bounded_text():
    texts = ["Anna said he was dreadful. " * 40] * 400
    _, asked = audited(texts, [(CLASSES, flagging("dreadful"))], encoders=["one"])
    assert 0.5 < sum(map(len, asked)) / edits.ENCODED_CHARACTERS < 1.05


@pytest.fixture
def evaluate(biased, monkeypatch):  # noqa: F811
    result = biased.evaluate(*zip(*reviews(300, 7), strict=True))
    monkeypatch.setattr(type(biased), "evaluate", lambda *_, **__: result)
    return lambda *arguments: invoke("evaluate", "--model", biased.path, *arguments).stdout


def test_a_planted_bias_is_named_first_with_its_remedy_unless_examples_are_unwanted(evaluate):
    audit = json.loads(evaluate("--format", "json"))["audit"]
    first, *others = audit["deciding_words"]
    assert first["word"] in ("he", "she") and audit["verdict"] == "doubtful"
    assert "dreadful" in [each["word"] for each in others] and not any(each["biased"] for each in others)
    for form in ("json", "text", "html"):
        full, bare = (" ".join(evaluate("--format", form, *more).split()) for more in ([], ["--no-examples"]))
        assert "--ignore he --ignore she" in full and first["example"]["edited"] in full
        assert "the labels may be biased" in bare
        assert not re.search("dreadful|said:|--ignore he", bare)
