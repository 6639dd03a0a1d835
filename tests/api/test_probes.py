"""Spans' weights and the runner-up, which come from asking the stored predictor."""

import dataclasses

import numpy as np
import pytest

from tp_rationale import Explanations, RunnerUp, Span
from tp_rationale.attribution.occlusion import Asker, add_weights, extended
from tp_rationale.attribution.runner_up import _candidates, add_runners_up
from tp_rationale.targets import Targets
from tp_rationale.text.corpus import mask_of


def log_odds(explanation, label):
    chance = explanation.probabilities[label]
    return np.log(chance / (1 - chance))


@pytest.fixture(scope="module")
def mixed(unseen):
    """Texts of a negative review and then a positive one, with the place where the second begins."""
    bad, good = (
        [row.text for row in unseen if row.label == label][:20] for label in ("negative", "positive")
    )
    return [(f"{first} {second}", len(first)) for first, second in zip(bad, good, strict=True)]


def test_asking_for_more_changes_nothing_else(tiny_model, unseen):
    texts = ["", *(row.text for row in unseen[:130]), "the", " "]
    plain, full = tiny_model.explain(texts), tiny_model.explain(texts, weights=True, runner_up=True)
    assert isinstance(full, Explanations)
    for before, after in zip(plain, full, strict=True):
        assert all(np.isfinite(span.weight) for span in after.spans)
        assert (after.runner_up is None) == (after.status != "ok")
        spans = tuple(dataclasses.replace(span, weight=None) for span in after.spans)
        assert dataclasses.replace(after, spans=spans, runner_up=None) == before
    assert tiny_model.explain([], weights=True, runner_up=True) == []


def test_a_weight_is_the_fall_in_log_odds_without_the_span(tiny_model, mixed):
    checked = 0
    for each in tiny_model.explain([text for text, _ in mixed[:10]], weights=True):
        assert each.runner_up is None
        for span in each.spans if len(each.spans) > 1 else ():
            rest = tiny_model.what_if(each.text, [other for other in each.spans if other != span])
            if max(each.confidence, rest.confidence) < 0.9999:  # probabilities are rounded
                fall = log_odds(each, each.label) - log_odds(rest, each.label)
                assert span.weight == pytest.approx(fall, abs=0.02)
                checked += 1
    assert checked >= 6


def test_the_runner_up_comes_from_the_review_that_lost(tiny_model, mixed):
    explanations, right = tiny_model.explain([text for text, _ in mixed], runner_up=True), []
    for each, (_, border) in zip(explanations, mixed, strict=True):
        second = each.runner_up
        assert {second.label, each.label} == {"negative", "positive"}
        right += [(span.start >= border) == (second.label == "positive") for span in second.spans]
        asker = Asker(tiny_model, [each.text])
        words = [sum(mask_of(asker.offsets[0], [(s.start, s.end) for s in x.spans])) for x in (second, each)]
        assert words[0] <= words[1]
    assert len(right) >= 10
    assert np.mean(right) >= 0.8


def test_a_text_of_one_mind_mostly_has_no_evidence_for_the_runner_up(tiny_model, unseen):
    texts = [" ".join(row.text[start:end] for start, end in row.rationale) for row in unseen[:40]]
    assert sum(bool(each.runner_up.spans) for each in tiny_model.explain(texts, runner_up=True)) <= 8


def test_candidates_are_typed_words_with_their_negations(tiny_model):
    text = "The head wasn't very thick. Never a flaw in the amber-red color!"
    asker = Asker(tiny_model, [text])
    offsets = asker.offsets[0]
    found = [text[offsets[unit[0], 0] : offsets[unit[-1], 1]] for unit in _candidates(asker)[0]]
    assert found == ["head", "wasn't very thick", "Never a flaw", "amber-red", "color"]


def test_an_answer_from_absence_has_no_weight_and_a_default_class_no_evidence(tiny_model, mixed, monkeypatch):
    [target], probes = tiny_model.targets, [add_weights, add_runners_up]
    monkeypatch.setattr(tiny_model, "targets", Targets([dataclasses.replace(target, default="negative")]))
    served = tiny_model.explain([text for text, _ in mixed])
    absent = [
        dataclasses.replace(each, basis="whole_text", spans=(Span(0, len(each.text), each.text),))
        for each in served
        if each.label == "negative"
    ]
    found = extended(tiny_model, Explanations(absent), probes)
    assert [each.spans for each in found] == [each.spans for each in absent]
    assert sum(bool(each.runner_up.spans) for each in found) > len(found) / 2
    present = extended(tiny_model, Explanations(each for each in served if each.label == "positive"), probes)
    assert {each.runner_up for each in present} == {RunnerUp("negative", ())}
