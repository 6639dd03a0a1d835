import html
import json

import pandas as pd
import pytest
from api.scoring import accuracy

from tp_rationale import RationaleError, UsageError
from tp_rationale.evaluation.scored_rows import ScoredRows
from tp_rationale.reports.evaluation import evaluate


@pytest.fixture(scope="module")
def frame(unseen):
    return pd.DataFrame(
        [(row.text, row.label, row.rationale) for row in unseen], columns=["text", "label", "why"]
    )


@pytest.fixture(scope="module")
def scores(tiny_model, frame):
    return tiny_model.evaluate(frame, rationale_column="why")


def write_spans(path, rows):
    path.write_text("".join(json.dumps({"text": row.text, "spans": row.rationale}) + "\n" for row in rows))
    return path


def test_the_scores_are_those_of_the_served_answers(tiny_model, unseen, scores):
    served = tiny_model.explain([row.text for row in unseen])
    assert scores.explanations == served
    assert scores["examples"] == scores["annotated_examples"] == len(unseen)
    assert scores["accuracy"] == pytest.approx(accuracy(served, unseen))
    assert scores["mean_pieces"] == pytest.approx(sum(len(each.spans) for each in served) / len(served))
    assert json.loads(json.dumps(scores, allow_nan=False))["model"] == tiny_model.id


def test_a_model_that_finds_the_evidence_beats_random_words_and_passes_the_audit(scores):
    baselines = scores["baselines"]
    assert set(baselines) == {"all", "random", "pretraining_only", "linear"}
    assert baselines["all"]["token_recall"] == 1
    assert baselines["random"]["mean_words"] == pytest.approx(scores["mean_words"])
    assert baselines["random"]["token_precision"] == pytest.approx(scores["human_fraction"], abs=0.05)
    assert baselines["pretraining_only"]["mean_words"] == pytest.approx(8, abs=1.5)
    assert (
        baselines["pretraining_only"]["token_f1"]
        != scores["token_f1"]
        > baselines["random"]["token_f1"] + 0.2
    )
    assert scores["accuracy"] > max(baselines["random"]["accuracy"], scores["complement_accuracy"]) + 0.05
    assert scores["comprehensiveness"] > scores["sufficiency"]
    assert scores["audit"]["verdict"] == "sound"


def test_a_separate_annotated_set_gives_the_token_scores(tiny_model, unseen, scores):
    found = evaluate(tiny_model, ScoredRows(tiny_model.split("test"), unseen, "rows", []), None, quick=True)
    assert found["examples"] == len(tiny_model.split("test"))
    assert (found["annotated_examples"], found["token_f1"]) == (len(unseen), scores["token_f1"])


def test_the_report_is_written_and_shown_in_a_notebook(scores, tmp_path):
    page = scores.report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == page
    assert scores["model"] in page and "<svg" in page and "lacing" in page
    assert html.escape(page) in scores._repr_html_()
    assert "lacing" not in scores.report(examples=False)


def test_another_methods_spans_are_scored_in_place_of_the_models(tiny_model, unseen, frame, tmp_path):
    spans = write_spans(tmp_path / "planted.jsonl", unseen)
    found = tiny_model.evaluate(frame, rationale_column="why", spans=spans, quick=True)
    assert (found["token_f1"], found["method"]) == (1, "planted.jsonl")
    assert found["accuracy"] == pytest.approx(accuracy(found.explanations, unseen))
    assert found["accuracy"] > 0.85 > 0.65 > found["audit"]["reader_on_complement"]
    assert found.get("complement_accuracy") is found["fresh_complement_accuracy"] is None
    assert tuple((span.start, span.end) for span in found.explanations[0].spans) == unseen[0].rationale
    assert "planted.jsonl" in found.report()


def test_spans_must_cover_every_test_text(tiny_model, unseen, frame, tmp_path):
    with pytest.raises(RationaleError, match="has no spans for 2 of"):
        tiny_model.evaluate(frame, spans=write_spans(tmp_path / "most.jsonl", unseen[2:]))


@pytest.mark.parametrize("row", [{}, {"spans": [[0, 99]]}, {"spans": [[1]]}, {"spans": "head"}])
def test_a_row_without_sound_spans_is_named(tiny_model, tmp_path, row):
    (tmp_path / "bad.jsonl").write_text(json.dumps({"text": "Huge head."} | row))
    with pytest.raises(RationaleError, match="Row 1 of"):
        tiny_model.evaluate(spans=tmp_path / "bad.jsonl")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text_colum": "a"}, "Did you mean text_column"),
        ({"text_column": "a"}, "Give the file to score"),
        ({"labels": ["positive"]}, "Give the texts"),
        ({"data": ["Huge head."]}, "Texts need labels"),
    ],
)
def test_wrong_arguments_are_one_message(tiny_model, arguments, message):
    with pytest.raises(UsageError, match=message):
        tiny_model.evaluate(**arguments)
