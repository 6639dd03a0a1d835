"""`quality="best"`: word players with a fine-tuned transformer, here a small BERT."""

import pytest
from api.scoring import accuracy, precision
from word_models import fine_tuned_model

from tp_rationale.datasets.sample import beer_reviews


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fine_tuned_model(tmp_path_factory)


def test_best_answers_from_the_planted_phrases_through_a_transformer(model):
    seen = {row.text for row in model.split("train")}
    assert (model.config.encoder, model.config.generator_encoder) == ("transformer", "bilstm")
    rows = [row for row in beer_reviews(200, seed=1) if row.text not in seen]
    found = model.explain([row.text for row in rows])
    selected, at_random = precision(found, rows)
    assert accuracy(found, rows) > 0.75
    assert selected > 1.3 * at_random


def test_the_label_rests_on_the_rationale_alone(model):
    (served,) = model.explain("Huge tan head, thick lacing.")
    assert model.what_if(served.text, served.spans).probabilities == pytest.approx(
        served.probabilities, abs=1e-4
    )
