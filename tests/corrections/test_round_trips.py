"""The files that `review` writes, filled in by a synthetic person and read back.

Label Studio's exports are made here in its documented shapes.
"""

import csv
import json
import unicodedata
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from tp_rationale.inference.results import Explanation
from tp_rationale.review.corrections import correction
from tp_rationale.review.items import Item
from tp_rationale.review.queue import Queue

AWKWARD = ["🍺🍺 The soup was cold. Ann", "=1+1 the soup\r\nwas cold\x07 Ann", "so " * 12_000 + "cold, Ann"]
TEXTS = [*AWKWARD, *(f"Visit {n}: the soup was cold. Ann" for n in range(57))]
KINDS = {
    "classes": {"label": ["007", "bad"] * 30},
    "rating": {"label": [1, 2, 3, 4, 5] * 12},
    "tags": {"label": [["food"], ["food", "price, drinks"], []] * 20},
    "odd tags": {"label": [["never use"], ["a|b", "c; d"], ["a", "re: b"], []] * 15},
    "several": {"mood": ["good", "bad"] * 30, "stars": [1, 2, 3, 4, 5] * 12},
}
SETTINGS = {"rating": {"task": "regression"}, "several": {"label_column": ["mood", "stars"]}}


@pytest.fixture
def retrain(train):
    def retrain(kind, **more):
        frame = pd.DataFrame({"text": TEXTS, **KINDS[kind]})
        return train(frame[:50], dev=frame[50:55], test=frame[55:], **SETTINGS.get(kind, {}), **more)

    return retrain


def save_queue(model, name):
    def explanation(text, target=None):
        plain = {"spans": (), "status": "ok", "truncated": False, "needs_review": False, "model": "m"}
        if target is not None:
            answer = target.describe([1.0, 0.0])
            return Explanation(text=text, **plain | answer)
        parts = {each.name: explanation(text, each) for each in model.targets}
        tags = [] if model.targets.are_tags else None
        whole = Explanation(text=text, label=None, probabilities={}, targets=parts, labels=tags, **plain)
        return parts.get("", whole)

    items = [Item(explanation(text), explanation(text), "In doubt.") for text in TEXTS[:4]]
    Queue(items, model.targets, [each.labels for each in model.targets]).save(name)


def filled_workbook(model, cells):
    """Fill the same cells in for each awkward text, and leave the last row alone."""
    save_queue(model, "queue.xlsx")
    book = openpyxl.load_workbook("queue.xlsx")
    columns = {cell.value: cell.column for cell in book["Review"][1]}
    for row in range(2, 5):
        for name, value in cells.items():
            book["Review"].cell(row, columns[name]).value = value
    book.save("queue.xlsx")
    return "queue.xlsx"


def marked(row):
    marks = row.marks or ({"": row.rationale} if row.rationale else {})
    return {name: [row.text[start:end] for start, end in spans] for name, spans in marks.items()}


@pytest.mark.parametrize(
    ("kind", "cells", "answers", "marks"),
    [
        ("classes", {"your label": "Bad ", "your evidence": "“COLD”"}, {"": "bad"}, {"": ["cold"]}),
        ("classes", {"your label": "007", "text": "#NAME?"}, {"": "007"}, {}),
        ("rating", {"your label": "4.5"}, {"": 4.5}, {}),
        ("tags", {"your tags": "(none)"}, {}, {}),
        (
            "tags",
            {"your tags": "Price, drinks | food", "your evidence": "food: cold"},
            {"price, drinks": "yes", "food": "yes"},
            {"food": ["cold"]},
        ),
        (
            "odd tags",
            {"your tags": "A|b | never use; c; d|re: b", "your evidence": "never use: cold\nre: b: Ann"},
            dict.fromkeys(["a|b", "never use", "c; d", "re: b"], "yes"),
            {"never use": ["cold"], "re: b": ["Ann"]},
        ),
        (
            "several",
            {"your label: mood": "bad", "your label: stars": 5, "your evidence: stars": "cold; Ann"},
            {"mood": "bad", "stars": 5},
            {"stars": ["cold", "Ann"]},
        ),
    ],
)
def test_the_workbook(retrain, kind, cells, answers, marks):
    first = retrain(kind)
    new = retrain(kind, corrections=filled_workbook(first, cells | {"never use": "Ann | Bo"}))
    assert new.texts == first.texts
    assert [(row.given(), marked(row)) for row in new.data.train[:3]] == [(answers, marks)] * 3
    assert new.data.train[3:] == first.data.train[3:]
    assert new.config.ignore == ("Ann", "Bo")
    assert "3 corrections, and 1 row with nothing in the columns" in new.said
    assert "Warning" not in new.said[new.said.index("queue.xlsx") :]
    assert "sheet" not in new.said
    assert "not read" not in new.said


def test_what_a_person_adds_to_the_workbook_is_named(retrain):
    book = openpyxl.load_workbook(filled_workbook(retrain("classes"), {"your label": "bad"}))
    page = book["Review"]
    page.cell(1, page.max_column + 1).value, page.cell(5, page.max_column).value = "Right label", "bad"
    book.copy_worksheet(page)
    book.save("queue.xlsx")
    said = retrain("classes", corrections="queue.xlsx").said
    assert "these columns were not read: 'right label'." in said
    assert "'Review Copy'. To read another, save it as a file of its own." in said


def test_a_line_of_the_queue_may_be_edited_into_a_correction(retrain):
    save_queue(retrain("classes"), "queue.jsonl")
    line = json.loads(Path("queue.jsonl").read_text().split("\n")[0]) | {
        "label": "bad",
        "rationale": ["cold"],
    }
    Path("queue.jsonl").write_text(json.dumps(line))
    new = retrain("classes", corrections="queue.jsonl")
    assert (new.data.train[0].label, marked(new.data.train[0])) == ("bad", {"": ["cold"]})
    assert "Each 'label' is taken as checked" in new.said


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_typed_evidence_is_found_however_its_accents_are_encoded(form):
    text = unicodedata.normalize(form, "Un café froid")
    for spelling in ("café", "cafe\u0301"):
        assert [span for _, span in correction.phrases(spelling, text)] == [(3, text.index(" froid"))]


def exported(model, form, answers, span_label):
    """Annotate the first two tasks alike. Offsets are in UTF-16 units, as a browser counts."""

    def span(text, word, label):
        start = len(text[: text.index(word)].encode("utf-16-le")) // 2
        return {"start": start, "end": start + len(word), "text": word, "labels": [label]}

    save_queue(model, "tasks.json")
    tasks, flat = json.loads(Path("tasks.json").read_text()), []
    for number, task in enumerate(tasks, 1):
        text = task["data"]["text"]
        spans = [span(text, "cold", span_label)] * bool(span_label) + [span(text, "Ann", "never use")]
        results = [{"from_name": "evidence", "value": each} for each in spans]
        cells = {"evidence": spans}
        for name, answer in answers.items():
            value = {"choices": answer} if isinstance(answer, list) else {"number": answer}
            results.append({"from_name": name, "value": value})
            cells[name] = [value] if "number" in value else answer[0] if len(answer) == 1 else value
        task |= {"id": number, "annotations": [{"id": number, "result": results}] * (number < 3)}
        about = {
            "annotator": 1,
            "annotation_id": number,
            "created_at": "",
            "updated_at": "",
            "lead_time": 2.5,
        }
        flat += [task["data"] | {"id": number} | cells | about] * (number < 3)
    with Path(name := f"export.{form}").open("w", encoding="utf-8", newline="") as file:
        if form == "csv":
            writer = csv.DictWriter(file, sorted(flat[0]))
            writer.writeheader()
            writer.writerows(
                {k: v if isinstance(v, str) else json.dumps(v) for k, v in r.items()} for r in flat
            )
        else:
            json.dump(tasks if form == "json" else flat, file)
    return name


@pytest.mark.parametrize("form", ["json", "min.json", "csv"])
@pytest.mark.parametrize(
    ("kind", "chosen", "span_label", "answers"),
    [
        ("classes", {"label": ["bad"]}, "evidence", {"": "bad"}),
        ("rating", {"label": 4.5}, "evidence", {"": 4.5}),
        ("tags", {"labels": ["price, drinks"]}, "price, drinks", {"price, drinks": "yes"}),
        ("tags", {"labels": ["price, drinks", "food"]}, "food", {"price, drinks": "yes", "food": "yes"}),
        ("tags", {}, None, {}),
        ("several", {"label_mood": ["bad"], "label_stars": 5}, "stars", {"mood": "bad", "stars": 5}),
    ],
)
def test_label_studio(retrain, form, kind, chosen, span_label, answers):
    first = retrain(kind)
    new = retrain(kind, corrections=exported(first, form, chosen, span_label))
    marks = {span_label.replace("evidence", ""): ["cold"]} if span_label else {}
    assert new.texts == first.texts
    assert [(row.given(), marked(row)) for row in new.data.train[:2]] == [(answers, marks)] * 2
    assert new.data.train[2:] == first.data.train[2:]
    assert new.config.ignore == ("Ann",)
    assert "Warning" not in new.said[new.said.index("export.") :]


def test_each_annotation_of_a_task_counts_as_a_file_would(retrain):
    first = retrain("classes")
    ann = json.loads(Path(exported(first, "json", {"label": ["bad"]}, "evidence")).read_text())
    for task, label in zip(ann, ("bad", "007"), strict=False):
        span = {"start": 0, "end": 4, "text": "soup", "labels": ["evidence"]}
        results = [{"from_name": "label", "value": {"choices": [label]}}, {"value": span}]
        task["annotations"].append({"id": 9, "result": results})
    Path("export.json").write_text(json.dumps(ann))
    new = retrain("classes", corrections="export.json")
    assert (new.data.train[0].label, marked(new.data.train[0])) == ("bad", {"": ["soup", "cold"]})
    assert new.data.train[1] == first.data.train[1]
    assert "'bad' in export.json, item 2; '007' in export.json, item 2" in new.said
    assert new.config.ignore == ("Ann",)
