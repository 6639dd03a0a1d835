"""A first training, as a user does it: a file and no settings, so with the real sentence encoders."""

import contextlib
import json
from types import SimpleNamespace

import pandas as pd
import pytest
from api.scoring import accuracy, precision
from program import invoke
from tiny import require_hub

import tp_rationale
from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.encoders import hub
from tp_rationale.training.phrases.features import SENTIMENT

ROWS = beer_reviews(240)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    require_hub(hub.ENGLISH, SENTIMENT)
    folder = tmp_path_factory.mktemp("first")
    rows = pd.DataFrame([(row.text, row.label) for row in ROWS], columns=["text", "label"])
    rows.to_csv(folder / "reviews.csv", index=False)
    with contextlib.chdir(folder):
        result = invoke("train", "reviews.csv")
    assert (result.exit_code, result.stdout) == (0, "saved_models/reviews/1\n"), result.stderr
    return SimpleNamespace(
        folder=folder, said=result.stderr, model=tp_rationale.load(folder / "saved_models/reviews")
    )


def test_new_texts_are_answered_from_weighted_phrases_of_the_planted_evidence(trained):
    known = {row.text for row in ROWS}
    rows = [row for row in beer_reviews(100, seed=1) if row.text not in known]
    found = trained.model.explain([row.text for row in rows])
    selected, at_random = precision(found, rows)
    assert accuracy(found, rows) > 0.85
    assert selected > 1.3 * at_random
    for each in found:
        assert each.basis == "spans" and max(span.weight for span in each.spans) > 0
        for span in each.spans:
            assert span.text == each.text[span.start : span.end]
            assert span.start <= span.key_words[0] < span.key_words[1] <= span.end


def test_evaluate_scores_the_rows_that_were_set_aside(trained):
    rows = trained.model.split("test")
    scores = json.loads(invoke("evaluate", "--model", trained.model.path, "--format", "json").stdout)
    assert scores["examples"] == len(rows) > 10
    assert scores["accuracy"] == pytest.approx(accuracy(trained.model.explain([r.text for r in rows]), rows))
    assert scores["accuracy"] > 0.75


def test_with_these_labels_no_more_than_six_layers_are_served(trained):
    assert len(trained.model.split("train") + trained.model.split("dev")) > 200
    assert sum(trained.model.metadata["layers"].values()) == 6


def test_a_second_training_encodes_nothing_again(trained):
    class Encoding(Exception):
        pass

    class Fitting(Exception):
        pass

    class StopsAtTheFirstWork(tp_rationale.Listener):
        def advanced(self, phase, step, steps):
            raise Encoding if phase == "encoding" else Fitting

    assert "without a sentence encoder" not in trained.said
    for base, first_work in (("reviews", Fitting), ("elsewhere", Encoding)):
        out = trained.folder / "saved_models" / base
        with pytest.raises(first_work):
            tp_rationale.train(trained.folder / "reviews.csv", out=out, progress=StopsAtTheFirstWork())
