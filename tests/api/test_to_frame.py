"""Explanations as a pandas frame."""

import pickle
import sys

import pandas as pd
import pytest
from several import tags_model

import tp_rationale

TEXTS = ["Huge tan head, thick lacing.", None, "Flat and murky, no head."]
INDEXES = [pd.Index([7, 3, 3], name="id"), pd.MultiIndex.from_tuples([("a", 2), ("a", 1), ("b", 1)])]


@pytest.mark.parametrize("index", INDEXES)
def test_the_index_of_a_frame_or_a_series_is_kept(tiny_model, index):
    frame = pd.DataFrame({"body": TEXTS}, index=index)
    for results in (tiny_model.explain(frame, "body"), tiny_model.explain(frame["body"], runner_up=True)):
        pd.testing.assert_frame_equal(
            results.to_frame(), pd.DataFrame([each.to_dict() for each in results], index)
        )
    assert results.to_frame()["confidence"].iloc[0] == max(results[0].probabilities.values())


def test_a_row_keeps_its_index_when_the_list_changes(tiny_model):
    results = tiny_model.explain(pd.Series(TEXTS, index=["a", "b", "c"]))
    assert list(results[1:].to_frame().index) == ["b", "c"]
    results.sort(key=lambda each: each.text)
    assert list(pickle.loads(pickle.dumps(results)).to_frame().index) == ["b", "c", "a"]
    results.extend(tiny_model.explain("one more"))
    assert list(results.to_frame().index) == [0, 1, 2, 3]


def test_a_list_is_numbered_and_no_texts_give_no_rows(tiny_model):
    assert list(tiny_model.explain(TEXTS).to_frame().index) == [0, 1, 2]
    assert tiny_model.explain(pd.Series([], dtype=str)).to_frame().empty


def test_each_target_has_its_columns(tmp_path_factory):
    results = tags_model(tmp_path_factory).explain("The parcel is late.")
    row = results.to_frame().iloc[0]
    assert row["labels"] == results[0].labels
    for name, each in results[0].targets.items():
        assert (row[f"{name}.label"], row[f"{name}.confidence"]) == (each.label, each.confidence)


def test_without_pandas_it_says_what_to_install(tiny_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(tp_rationale.RationaleError, match="pip install pandas"):
        tiny_model.explain("a text").to_frame()
