"""Finding rare clauses in synthetic agreements: by the sentence, and in whole documents."""

import json
import random
import textwrap

import numpy as np
import pytest
from program import copy_model, invoke, once, refusal
from several import tags_model

import tp_rationale

PARTIES = ("The Tenant", "The Landlord", "Either party", "Acme Ltd. of St. Albans", "The Agent")
DUTIES = ("keep the garden tidy", "forward any post", "report a leak", "read the meter", "lock the gate")
TAILS = (
    "within 30 days",
    "as set out in Art. 4.2",
    "in writing",
    "at all times",
    "e.g. by post",
    "on request",
)
CLAUSES = {
    "penalty": ("pay a penalty", "pay a fine", "forfeit the deposit", "bear all costs"),
    "waiver": ("waive every claim", "give up any appeal", "not go to court", "accept any change"),
}


def clauses(count, seed, rare=0.06):
    """`bear all costs` is a penalty only one time in three, so a high recall has a price."""
    draw = random.Random(seed)
    for number in range(count):
        label = draw.choices(["0", *CLAUSES], [1 - 2 * rare, rare, rare])[0]
        duty = (
            "bear all costs"
            if label == "0" and draw.random() < 0.035
            else draw.choice(CLAUSES.get(label, DUTIES))
        )
        yield f"{draw.choice(PARTIES)} shall {duty} {draw.choice(TAILS)} at plot {number % 97}.", label


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    def fill(folder):
        listener, notices = tp_rationale.Listener(), []
        listener.notice = notices.append
        settings = {"vectors": "corpus", "corpus_size": 16, "game_steps": 0, "max_length": 200}
        tp_rationale.train(
            *zip(*clauses(1500, 0), strict=True), out=folder / "m", progress=listener, **settings
        )
        (folder / "notices.txt").write_text("\n".join(notices))

    return tp_rationale.load(once(tmp_path_factory, "screening", fill) / "m")


def test_finding_the_rare_class_counts_as_useful_in_the_audit(model):
    texts, labels = zip(*clauses(1500, 7, rare=0.012), strict=True)
    scores = model.evaluate(list(texts), list(labels), quick=True)
    assert scores["accuracy"] < scores["majority_accuracy"] + 0.03
    assert "always giving the same" not in " ".join(scores["audit"]["reasons"])


def test_a_clause_that_ends_in_a_colon_is_read_apart_from_the_next(model):
    clause = "The Tenant shall pay a penalty within 30 days at plot 4 (the Plot):"
    assert model.explain(f"{clause} Our office is in Dublin.")[0].spans[-1].end <= len(clause)


def recall(model, label):
    rows = [text for text, own in clauses(3000, 5) if own == label]
    return np.mean([each.label == label for each in model.explain(rows)])


def test_the_common_class_is_the_default_whatever_its_name_and_recalls_are_told(model):
    notices = (model.path.parents[1] / "notices.txt").read_text()
    assert "The class '0' has no evidence of its own" in notices
    assert "'penalty': recall" in notices and "in a thousand" in notices and "Warning" not in notices


def test_the_default_class_is_answered_from_the_whole_text(model):
    harmless = "The Agent shall lock the gate in writing."
    short, long = model.explain(
        [harmless, f"{harmless} The Tenant shall bear all costs on request at plot 5."]
    )
    assert (short.label, short.basis, short.evidence) == ("0", "whole_text", ())
    assert long.probabilities["penalty"] > 2 * short.probabilities["penalty"]
    for each in model.explain([text for text, _ in clauses(20, 4)]):
        if each.label == "0":
            whole = model.what_if(each.text, [(0, len(each.text))])
            assert each.probabilities == pytest.approx(whole.probabilities, abs=1e-4)


def test_probabilities_stay_calibrated(model):
    texts = [f"{party} shall bear all costs {tail} at plot 5." for party in PARTIES for tail in TAILS]
    assert 0.15 < np.mean([each.probabilities["penalty"] for each in model.explain(texts)]) < 0.55


def test_harmless_text_never_clears_a_flag(model):
    flagged = [
        each.text for each in model.explain([text for text, _ in clauses(400, 1)]) if each.label != "0"
    ]
    padded = [
        f"{text.rstrip('.')}{joint}Our office is in Dublin." for text in flagged for joint in (". ", " ")
    ]
    padded += [" ".join([*(f"The Agent shall {duty}." for duty in DUTIES * 3), text]) for text in flagged]
    assert len(flagged) > 30 and "0" not in {each.label for each in model.explain(padded)}


def test_a_required_recall_is_reached_on_new_texts_and_its_cost_is_told(model, tmp_path):
    copy_model(model, tmp_path / "base/1", rows=False)
    result = invoke("calibrate", "--model", tmp_path / "base", "--required-recall", 0.97)
    assert "For a recall of 97%" in result.stderr and "Too few held-out examples" in result.stderr
    eager = tp_rationale.load(tmp_path / "base")
    reluctant = tp_rationale.calibrate(tmp_path / "base", required_recall=0.5)
    assert recall(eager, "penalty") >= 0.97 > 0.8 > recall(reluctant, "penalty") >= 0.45
    (doubtful,) = eager.explain("The Tenant shall bear all costs in writing at plot 5.")
    assert doubtful.label == "penalty" and doubtful.spans[0].weight > 0 and doubtful.basis == "spans"
    assert doubtful.confidence == doubtful.probabilities["penalty"] < doubtful.probabilities["0"]


def test_calibrate_needs_something_to_require_and_phrases_for_a_recall(model, tiny_model):
    assert "Say what to require" in refusal(invoke("calibrate", "--model", model.path), 2)
    assert "needs phrase players" in refusal(
        invoke("calibrate", "--model", tiny_model.path, "--required-recall", 0.9), 2
    )


def document(count, seed):
    """Return numbered, hard-wrapped clauses, three to a paragraph."""
    sentences = [
        text if at % 3 else f"{at // 3 + 1}.1 {text}" for at, (text, _) in enumerate(clauses(count, seed))
    ]
    paragraphs = [" ".join(sentences[at : at + 3]) for at in range(0, count, 3)]
    return "😀 Lease\n\n" + "\n\n".join(textwrap.fill(each, 50) for each in paragraphs), sentences


def test_a_documents_passages_are_the_sentences_that_are_flagged_singly(model):
    text, sentences = document(300, 2)
    (plain,) = model.explain(text)
    found, clean, empty = model.explain(
        [text, "The Agent shall lock the gate in writing at plot 5.", ""], passages=True
    )
    assert plain.truncated and plain.needs_review and not found.truncated
    singly = [(each.text, each.label) for each in model.explain(sentences) if each.label != "0"]
    listed = [(" ".join(each.text.split()), each.label) for each in found.passages]
    assert len(singly) > 20 and listed == singly
    for each in found.passages:
        assert text[each.start : each.end] == each.text
        assert all(
            each.start <= span.start <= span.key_words[0] < span.end <= each.end for span in each.spans
        )
    assert found.label != "0" and len(found.spans) >= len(listed)
    assert (clean.label, clean.passages, clean.needs_review) == ("0", (), False)
    assert (empty.status, empty.passages, empty.needs_review) == ("empty", (), True)


def test_explain_takes_a_folder_of_documents(model, tmp_path):
    for number in range(2):
        (tmp_path / f"{number}.txt").write_text(document(30, number)[0], "utf-8")
    result = invoke("explain", "--model", model.path, "--input", tmp_path, "--passages", "--format", "jsonl")
    rows = list(map(json.loads, result.stdout.splitlines()))
    assert (
        len(rows) == 2
        and {"start", "end", "label", "probabilities", "spans"} <= rows[0]["passages"][0].keys()
    )


def test_a_sentence_has_a_passage_for_each_of_its_tags(tmp_path_factory):
    text = "Please note: charged twice, password expired. Thanks a lot. One more thing: password expired."
    (found,) = tags_model(tmp_path_factory).explain(text, passages=True)
    assert [(each.label, each.start > 0) for each in found.passages] == [
        ("billing", False),
        ("login", False),
        ("login", True),
    ]
    assert found.labels == ["billing", "login"]
