"""Ratings, learnt through a frozen transformer."""

import numpy as np
import pytest
from word_models import RATINGS, rating_model


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return rating_model(tmp_path_factory)


def test_ratings_come_back_in_their_own_units_with_their_cue(model):
    rows = model.split("test")
    found = model.explain([row.text for row in rows])
    errors = np.array([each.value - row.value for each, row in zip(found, rows, strict=True)])
    cued = [any(RATINGS.keys() & span.text.split() for span in each.spans) for each in found]
    scores = model.evaluate(quick=True)
    assert np.mean(cued) > 0.8
    assert scores["mse"] == pytest.approx(np.mean(errors**2), rel=1e-3)
    assert scores["mse"] < 0.3 * scores["constant_mse"] < scores["complement_mse"]
    assert scores["constant_mse"] == pytest.approx(1000, rel=0.1)
    assert "accuracy" not in scores
    assert "squared error" in scores.report()


def test_an_answer_has_a_value_in_place_of_a_label(model):
    rated, empty = (each.to_dict() for each in model.explain(["good head", ""]))
    assert model.labels == []
    assert not rated.keys() & {"label", "probabilities"}
    assert 130 < rated["value"] < 200
    assert (empty["status"], empty["value"]) == ("empty", None)


def test_what_if_gives_a_rating(model):
    low, high = (model.what_if("terrible head , stunning foam", cue) for cue in ("terrible", "stunning"))
    assert low.value + 30 < high.value


def test_the_export_reads_past_the_transformers_window(model):
    (found,) = model.explain("head foam amber tan " * 30 + "terrible")
    assert found.spans[-1].text.endswith("terrible")
