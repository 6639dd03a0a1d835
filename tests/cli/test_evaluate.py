"""`evaluate` in each format. The scores themselves are tested with the metrics."""

import json
from pathlib import Path

import pytest
from program import invoke, refusal

import tp_rationale
from tp_rationale.model import SYNTHETIC_NOTICE

PROMISED = {
    *("examples", "accuracy", "macro_f1", "full_text_accuracy", "complement_accuracy"),
    *("fresh_complement_accuracy", "mean_words", "mean_pieces", "selected_fraction"),
    *("token_precision", "token_recall", "token_f1"),
}


@pytest.fixture(scope="module")
def model(trained):
    return tp_rationale.load(trained.model)


@pytest.fixture
def evaluate(model, monkeypatch):
    monkeypatch.setattr("tp_rationale.model.load", lambda _: model)  # its players are traced only once

    def run(*arguments):
        result = invoke("evaluate", "--quick", *arguments)
        assert result.exit_code == 0, result.stderr
        return result

    return run


def test_json_has_the_promised_scores_of_the_test_split(evaluate, model):
    result = evaluate("--format", "json")
    scores, rows = json.loads(result.stdout), model.split("test")
    assert scores.keys() >= PROMISED and scores["examples"] == len(rows)
    assert scores["synthetic"] and SYNTHETIC_NOTICE in result.stderr
    answers = model.explain([row.text for row in rows])
    right = sum(each.label == row.label for each, row in zip(answers, rows, strict=True))
    assert scores["accuracy"] == pytest.approx(right / len(rows))


def test_text_scores_a_file(evaluate, model):
    texts = [row.text for row in model.split("test")[:40]]
    labels = [each.label for each in model.explain(texts)]
    labels[:10] = [{"negative": "positive", "positive": "negative"}[label] for label in labels[:10]]
    rows = [{"review": text, "verdict": label} for text, label in zip(texts, labels, strict=True)]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report = evaluate("rows.jsonl", "--text-column", "review", "--label-column", "verdict").stdout
    assert "75.0%" in report and "synthetic" in report and "\x1b" not in report


def test_the_output_s_name_chooses_html(evaluate, model):
    assert evaluate("--output", "report.html").stdout == ""
    page = Path("report.html").read_text("utf-8")
    assert page.lower().startswith("<!doctype html>") and model.id in page and "<mark" in page


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("missing.csv", 1, "missing.csv"),
        ("--data-dir nowhere", 1, "--data-dir nowhere is not a folder"),
        ("--label-column verdict", 2, "Give the file to score as well"),
        ("--set quick=1", 2, "not a setting for reading files"),
    ],
)
def test_a_mistake_gets_one_message_and_no_report(trained, arguments, status, message):
    result = invoke("evaluate", "--model", trained.model, "--output", "report.html", *arguments.split())
    assert message in refusal(result, status)
    assert list(Path().iterdir()) == []
