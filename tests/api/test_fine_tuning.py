"""`quality="best"`: word and phrase players with a fine-tuned transformer, here a small BERT."""

import pytest
from api.scoring import accuracy, precision
from tiny import write_bert
from word_models import fine_tuned_model

import tp_rationale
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


def test_phrase_players_tune_their_encoder_and_keep_their_promises(tmp_path):
    """A random encoder is a poor one until it has learnt."""
    rows, others = beer_reviews(300), beer_reviews(150, seed=1)
    model = tp_rationale.train(
        [row.text for row in rows],
        [row.label for row in rows],
        out=tmp_path / "m",
        progress=False,
        quality="best",
        members="encoder",
        vectors="corpus",
        transformer=str(write_bert(tmp_path, size=32, layers=1, context=0.04)),
        transformer_rate_scale=4,
        classifier_steps=120,
        game_steps=0,
    )
    assert "tuned" in model.metadata["members"] and model.scores["split"] == "cross-validation"
    found = model.explain([row.text for row in others])
    assert accuracy(found, others) == pytest.approx(model.scores["accuracy"], abs=0.12)
    assert accuracy(found, others) > 0.65
    for each in found[:10]:
        assert model.what_if(each.text, each.spans).probabilities == pytest.approx(
            each.probabilities, abs=1e-4
        )
