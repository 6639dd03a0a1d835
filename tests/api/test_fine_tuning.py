"""`quality="best"`: word players with a fine-tuned transformer, here a small BERT."""

import pytest
from api.scoring import accuracy, precision
from tiny import LEARNING

import tp_rationale
from tp_rationale.datasets.sample import beer_reviews


@pytest.fixture(scope="module")
def model(tmp_path_factory, one_layer):
    rows = beer_reviews(800)
    steps = {"classifier_steps": 120, "game_steps": 10, "final_steps": 0}
    return tp_rationale.train(
        [row.text for row in rows],
        [row.label for row in rows],
        out=tmp_path_factory.mktemp("tuned"),
        progress=False,
        words=8,
        quality="best",
        transformer_rate_scale=0.1,
        **LEARNING | one_layer | steps,
    )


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
