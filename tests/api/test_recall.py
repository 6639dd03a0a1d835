"""`evaluate` and `review` take the phrases of training from the stored vectors, and encode only the others."""

import shutil

import numpy as np
import pytest
from scipy import sparse
from several import mixed_model, tasting_notes

import tp_rationale
from tp_rationale.review import wrong_labels
from tp_rationale.store.recall import recall, text_vectors
from tp_rationale.text.corpus import tokenize_corpus
from tp_rationale.text.reading import Reading


@pytest.fixture
def model(tmp_path, tmp_path_factory):
    for name in ("mixed", "mixed.rows"):
        shutil.copytree(mixed_model(tmp_path_factory).path.parents[1] / name, tmp_path / name)
    return tp_rationale.load(tmp_path / "mixed")


def stored_vectors(model):
    files = list(model.rows_file("train").parent.glob("vectors-*/*.npz"))
    assert files
    return files


def reverse_vectors(model):
    for file in stored_vectors(model):
        stored = dict(np.load(file))
        np.savez(file, keys=stored["keys"], vectors=stored["vectors"][::-1])


@pytest.mark.parametrize("stored", ["all", "none", "damaged"])
def test_the_answers_are_those_of_encoding_everything(model, stored):
    for file in stored_vectors(model) if stored != "all" else ():
        file.unlink() if stored == "none" else file.write_bytes(b"PK")
    texts = [row.text for row in model.split("train")[:40]] + ["", "A new phrase. stunning head.", "a"]
    for found, expected in zip(recall(model, texts), model.explain(texts), strict=True):
        for own, other in zip(found.targets.values(), expected.targets.values(), strict=True):
            assert own.label == other.label
            assert (own.probabilities or own.value) == pytest.approx(
                other.probabilities or other.value, abs=0.01
            )
            assert [span.text for span in own.spans] == [span.text for span in other.spans]


@pytest.mark.parametrize("texts", [[], ["", " "]])
def test_there_need_be_no_phrase(model, texts):
    assert recall(model, texts) == model.explain(texts)


def test_review_ranks_by_the_stored_vectors(model):
    pool = tasting_notes(200, seed=5)
    before = [item.text for item in model.review(pool, limit=5)]
    reverse_vectors(model)
    assert [item.text for item in model.review(pool, limit=5)] != before


def test_review_doubts_labels_by_them_where_no_row_was_held_out(model, monkeypatch):
    (model.path / "assets.extra/held_out.npz").unlink()
    monkeypatch.setattr(wrong_labels, "ngrams", lambda words: sparse.identity(len(words), format="csr"))
    with_vectors = [item.text for item in model.review(limit=10)]
    for file in stored_vectors(model):
        file.unlink()
    without = [item.text for item in model.review(limit=10)]
    assert len(without) == 10 and without != with_vectors


def test_only_a_text_whose_phrases_are_all_stored_has_a_vector(model):
    first, second = (row.text for row in model.split("train")[:2])
    texts = ["", first, f"{first}\n\nA new phrase.", second, "Another."]
    rows, vectors = text_vectors(model, tokenize_corpus(texts, Reading.of(model.config)))
    assert rows.tolist() == [1, 3]
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)


def test_evaluate_reads_the_training_rows_from_them_and_scores_what_is_served(model):
    before = model.evaluate(quick=True)
    reverse_vectors(model)
    after = model.evaluate(quick=True)
    assert after.explanations == before.explanations
    fresh = [each["targets"]["stars"]["fresh_complement_mse"] for each in (before, after)]
    assert fresh[0] != fresh[1]
