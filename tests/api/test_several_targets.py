"""Tags read by n-grams, and mixed targets with missing answers read by a sentence encoder."""

import shutil

import numpy as np
import pytest
from made_up import tagged_tickets
from several import STARS, mixed_model, tags_model, tasting_notes, train_mixed

import tp_rationale
from tp_rationale import UsageError
from tp_rationale.text.corpus import tokenize_corpus
from tp_rationale.text.reading import Reading

TICKETS, NOTES = tagged_tickets(100, seed=1), tasting_notes(100, seed=1, missing=0)


@pytest.fixture(scope="module")
def tags(tmp_path_factory):
    return tags_model(tmp_path_factory)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return mixed_model(tmp_path_factory)


@pytest.fixture(scope="module")
def tagged(tags):
    return tags.explain([row.text for row in TICKETS])


@pytest.fixture(scope="module")
def noted(mixed):
    return mixed.explain(NOTES)


def covered(pairs):
    return {place for start, end in pairs for place in range(start, end)}


def places(explanation):
    return covered((span.start, span.end) for span in explanation.evidence)


def shown(explanation):
    return " ".join(span.text for span in explanation.evidence).split()


def test_each_tag_is_found_with_its_own_phrase(tags, tagged):
    assert tags.labels == ["billing", "delivery", "login"]
    assert (
        np.mean([each.labels == list(row.answers) for each, row in zip(tagged, TICKETS, strict=True)]) > 0.95
    )
    own, others = [], []
    for each, row in zip(tagged, TICKETS, strict=True):
        for tag in each.labels:
            for name, marks in row.marks.items():
                (own if name == tag else others).append(bool(places(each.targets[tag]) & covered(marks)))
    assert np.mean(own) > 0.95 > 0.2 > np.mean(others)


def test_an_absent_tag_is_answered_from_the_whole_text(tagged):
    assert {len(each.labels) for each in tagged} == {0, 1, 2, 3}
    for each in tagged:
        assert places(each) == set().union(*map(places, each.targets.values()))
        for answer in each.targets.values():
            assert answer.basis == {"yes": "spans", "no": "whole_text"}[answer.label]
            assert answer.label == "yes" or [span.text for span in answer.spans] == [each.text]


def test_the_served_answers_have_the_scores_and_the_sizes_that_training_reported(tags):
    dev, scores = tags.split("dev"), tags.scores
    found = tags.explain([row.text for row in dev])
    pairs = [(set(each.labels), set(row.answers)) for each, row in zip(found, dev, strict=True)]
    f1 = (
        2 * sum(len(ours & true) for ours, true in pairs) / sum(len(ours) + len(true) for ours, true in pairs)
    )
    answers = [answer for each in found for answer in each.targets.values()]
    spans = [span.text for answer in answers for span in answer.evidence]
    present = sum(answer.basis == "spans" for answer in answers)
    assert (scores["split"], scores["micro_f1"]) == ("dev", pytest.approx(f1))
    assert scores["whole_text_share"] == pytest.approx(1 - present / len(answers))
    assert scores["mean_pieces"] == pytest.approx(len(spans) / present, rel=0.01)
    words = tokenize_corpus(spans, Reading.of(tags.config)).lengths.sum() / present
    assert scores["mean_words"] == pytest.approx(words, rel=0.01)


def test_each_kind_of_target_is_answered_from_its_own_phrase(mixed, noted):
    assert [(target.name, target.kind) for target in mixed.targets] == [
        ("colour", "classes"),
        ("stars", "rating"),
        ("lacing", "tag"),
    ]
    assert (mixed.labels, noted[0].labels, mixed.scores["split"]) == ([], None, "cross-validation")
    colour, stars, lacing = ([each.targets[name] for each in noted] for name in mixed.targets.names)
    assert np.mean([each.label for each in colour] == NOTES.colour) > 0.9
    assert np.mean([each.label in shown(each) for each in colour]) > 0.9
    assert np.mean(np.square([each.value for each in stars] - NOTES.stars)) < 0.3 * NOTES.stars.var()
    assert np.mean([bool(STARS.keys() & shown(each)) for each in stars]) > 0.9
    assert np.mean(["lacing" in shown(each) for each in lacing] == NOTES.tags.map(bool)) > 0.9


def test_a_missing_answer_is_no_class_and_no_rating(mixed):
    rows = mixed.split("train")
    stars = [row.answers.get("stars") for row in rows]
    assert None in stars and any(row.answers.get("colour") is None for row in rows)
    assert mixed.targets[0].labels == ["amber", "ruby", "white"]
    assert mixed.targets[1].mean == pytest.approx(np.mean([each for each in stars if each]))


def test_a_span_names_the_column_that_it_lies_in(noted):
    for each, row in zip(noted, NOTES.to_dict("records"), strict=True):
        assert each.text == f"{row['subject']}\n\n{row['body']}"
        for span in each.spans:
            assert span.text == each.text[span.start : span.end] and span.text in row[span.field]
    assert {span.field for each in noted for span in each.spans} == {"subject", "body"}


@pytest.mark.parametrize(("model", "found"), [("tags", "tagged"), ("mixed", "noted")])
def test_each_answer_rests_on_its_own_spans_and_needs_no_stored_rows(model, found, request, tmp_path):
    copy = shutil.copytree(request.getfixturevalue(model).path, tmp_path / "base/1")
    model = tp_rationale.load(copy)
    assert not model.has_split("train")
    answers = [pair for each in request.getfixturevalue(found)[:8] for pair in each.targets.items()]
    from_spans = [(name, served) for name, served in answers if served.basis == "spans"]
    assert len(from_spans) > 3
    for name, served in from_spans:
        asked = model.what_if(served.text, served.spans, name)
        assert (asked.label, places(asked)) == (served.label, places(served))
        assert asked.probabilities == pytest.approx(served.probabilities, abs=1e-3)
        assert asked.value == pytest.approx(served.value, abs=1e-3)


def test_what_if_answers_every_tag_from_the_chosen_words(tags):
    text = "Please note: charged twice. One more thing: password expired."
    assert tags.what_if(text, "charged twice").labels == ["billing"]
    assert tags.what_if(text, "password expired").labels == ["login"]
    with pytest.raises(UsageError, match="no target 'refund'"):
        tags.what_if(text, "charged twice", "refund")


def test_a_run_that_is_resumed_in_the_game_equals_an_unbroken_one(mixed, tmp_path):
    class Steps(tp_rationale.Listener):
        def advanced(self, phase, step, steps):
            taken.extend([(phase, step)] * (step < steps))

    home, taken = mixed.path.parents[1], []
    base = shutil.copytree(home / "stopped", tmp_path / "base")
    resumed = train_mixed(home, base, resume=True, progress=Steps())
    assert next(each for each in taken if each[0] in ("control", "game")) in [("game", 5), ("game", 6)]
    assert (resumed.id, resumed.history(), resumed.scores) == (mixed.id, mixed.history(), mixed.scores)
