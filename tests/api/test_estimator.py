import gc
import pickle
import shutil

import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from tiny import LEARNING

from tp_rationale import RationaleClassifier, UsageError
from tp_rationale.datasets.sample import beer_reviews

NUMBERS = {"negative": 10, "positive": 2}
"""As text they sort as the names do, and as numbers the other way round."""
TEXTS = ["Huge tan head, thick lacing.", "Dull yellow color and no lacing."]


@pytest.fixture(scope="module")
def fold(unseen):
    """The score and the estimator of one fold, which has the rows and the settings of `tiny_model`."""
    rows, fitted = beer_reviews(600) + unseen, []

    def score(estimator, texts, labels):
        fitted.append(estimator)
        return estimator.score(texts, labels)

    scores = cross_val_score(
        RationaleClassifier(words=8, pieces=4, settings=LEARNING | {"test_fraction": 0.1}),
        np.array([row.text for row in rows]),
        np.array([NUMBERS[row.label] for row in rows]),
        scoring=score,
        cv=[(np.arange(600), np.arange(600, len(rows)))],
        error_score="raise",
    )
    return scores[0], fitted[0]


def test_it_learns_in_cross_val_score_and_predicts_the_labels_it_was_given(fold):
    score, estimator = fold
    assert score > 0.8
    assert estimator.classes_.tolist() == [2, 10]
    (found,) = estimator.explain(TEXTS[:1])
    expected = [[found.probabilities["2"], found.probabilities["10"]], [0.5, 0.5]]
    np.testing.assert_allclose(estimator.predict_proba([TEXTS[0], ""]), expected, atol=1e-5)


def test_the_same_seed_gives_the_same_model(fold, tiny_model):
    again = fold[1].model_
    assert again.history() == tiny_model.history()
    for ours, theirs in zip(again.explain(TEXTS), tiny_model.explain(TEXTS), strict=True):
        assert (ours.spans, [*ours.probabilities.values()]) == (
            theirs.spans,
            [*theirs.probabilities.values()],
        )
    assert again.metadata["calibration"] == tiny_model.metadata["calibration"]


def test_a_pickle_holds_the_model_and_its_folder_goes_with_it(fold):
    copy = pickle.loads(pickle.dumps(fold[1]))
    folder = copy.model_.path
    assert folder != fold[1].model_.path
    assert copy.explain(TEXTS) == fold[1].explain(TEXTS)
    del copy
    gc.collect()
    assert not folder.exists()


def test_the_model_outlives_its_estimator_and_its_folder(fold, tmp_path):
    joblib.dump(fold[1], tmp_path / "estimator")
    model = joblib.load(tmp_path / "estimator").model_
    gc.collect()
    assert model.path.exists()
    shutil.rmtree(model.path.parent)
    assert model.explain(TEXTS) == fold[1].explain(TEXTS)
    assert pickle.loads(pickle.dumps(model)).history() == fold[1].model_.history()


def test_a_pickle_of_the_first_release_opens(fold):
    state = fold[1].get_params() | {"classes_": fold[1].classes_, "model_files": fold[1].model_._files}
    old = RationaleClassifier.__new__(RationaleClassifier)
    old.__setstate__(state)
    np.testing.assert_allclose(old.predict_proba(TEXTS), fold[1].predict_proba(TEXTS))


def test_a_clone_has_the_parameters_and_no_model(fold):
    fresh = clone(fold[1]).set_params(words=5)
    assert (fresh.words, fresh.settings) == (5, fold[1].settings)
    with pytest.raises(NotFittedError):
        fresh.predict(TEXTS)


@pytest.mark.parametrize(
    ("settings", "labels", "message"),
    [
        ({}, ["good", None], "1 have none"),
        ({}, ["good", "bad", "bad"], "2 texts and 3 labels"),
        ({}, ["good", "good"], "only one class"),
        ({"task": "regression"}, [0.1, 0.9], "predicts classes"),
        ({"unitss": 3}, ["good", "bad"], "Did you mean units"),
    ],
)
def test_wrong_input_is_one_message(settings, labels, message):
    with pytest.raises(UsageError, match=message):
        RationaleClassifier(settings=settings).fit(TEXTS, labels)
