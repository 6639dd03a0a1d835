"""Models as people pass them on, and rows that a model cannot answer."""

import pytest
from program import copy_model, invoke, refusal

import tp_rationale
from tp_rationale.datasets.sample import beer_reviews

ROWS = beer_reviews(40, seed=5)
TEXTS, LABELS = [row.text for row in ROWS], [row.label for row in ROWS]


def copy_of(model, folder, rows=False):
    """The copy borrows the graph, which takes seconds to load."""
    copy = tp_rationale.load(copy_model(model, folder, rows))
    copy.served = model.served
    return copy


def test_without_its_rows_a_model_is_scored_on_others(tiny_model, tmp_path):
    bare = copy_of(tiny_model, tmp_path / "base/1")
    (bare.path / "assets.extra/history.json").unlink()
    with pytest.raises(tp_rationale.RationaleError, match="test rows are not in"):
        bare.evaluate()
    with pytest.warns(UserWarning, match="Skipped 2 rows of 40 .* 'secret'"):
        found = bare.evaluate(TEXTS, ["secret"] * 2 + LABELS[2:])
    right = [each.label == label for each, label in zip(bare.explain(TEXTS[2:]), LABELS[2:], strict=True)]
    assert (found["examples"], found["accuracy"]) == (38, pytest.approx(sum(right) / 38))
    page = found.report()
    assert "Skipped 2 rows of 40" in page and "has no training rows" in page and "secret" not in page


def test_models_are_compared_without_their_training_rows(tiny_model, tmp_path):
    bare = copy_of(tiny_model, tmp_path / "far/base/1")
    found = tp_rationale.compare(bare, copy_of(tiny_model, tmp_path / "base/2", rows=True))
    assert (found["examples"], found["objections"]) == (len(tiny_model.split("test")), [])
    with pytest.raises(tp_rationale.RationaleError, match="with --data"):
        tp_rationale.compare(tiny_model, bare)
    assert tp_rationale.compare(bare, bare, {"text": TEXTS, "label": LABELS})["examples"] == 40


def test_a_candidate_may_lack_its_rows_but_not_have_a_cut_file(tiny_model, tmp_path):
    fingerprint = copy_of(tiny_model, tmp_path / "candidates/1").path / "fingerprint.pb"
    whole = fingerprint.read_bytes()
    fingerprint.write_bytes(whole[:-3])
    assert "fingerprint.pb" in refusal(invoke("promote", tmp_path, "--force"), 1)
    fingerprint.write_bytes(whole)
    assert "Promoted" in invoke("promote", tmp_path, "--force").stderr
