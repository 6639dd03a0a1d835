"""The workbook and Label Studio's files. tests/corrections reads them back."""

import json
from dataclasses import replace
from datetime import datetime
from xml.etree import ElementTree

import openpyxl
import pytest
from reports.samples import weighed
from review.queues import CLASSES, MANY, RATING, SEVERAL, TAGS, TEXT, queue_of

from tp_rationale.errors import UsageError
from tp_rationale.review.items import Item
from tp_rationale.review.queue import Queue


def test_the_workbook_lists_every_label_and_runs_no_formula(tmp_path):
    queue_of(MANY, MANY[0].labels[-1:], ["=1+1 was cold"]).save(tmp_path / "queue.xlsx")
    book = openpyxl.load_workbook(tmp_path / "queue.xlsx", rich_text=True)
    cells = {heading.value: cell for heading, cell in zip(*book["Review"], strict=True)}
    assert [run.text for run in cells["text"].value if getattr(run, "font", None) and run.font.b] == [
        "was cold"
    ]
    assert (cells["text"].data_type, str(cells["text"].value)) == ("s", "=1+1 was cold")
    assert (cells["given label"].value, cells["your label"].value) == (MANY[0].labels[-1], None)
    (rule,) = book["Review"].data_validations.dataValidation
    sheet, listed = rule.formula1.split("!")
    assert cells["your label"].coordinate in rule.sqref
    assert [cell.value for (cell,) in book[sheet][listed]] == MANY[0].labels


@pytest.mark.parametrize(("targets", "results"), [(CLASSES, 2), (RATING, 2), (TAGS, 2), (SEVERAL, 6)])
def test_predictions_fit_the_labelling_config(tmp_path, targets, results):
    queue_of(targets).save(tmp_path / "tasks.json")
    task = json.loads((tmp_path / "tasks.json").read_text())[0]
    controls = {each.get("name"): each for each in ElementTree.parse(tmp_path / "tasks.config.xml").getroot()}
    assert task["data"] == {"text": TEXT, "reason": "In doubt."}
    assert len(task["predictions"][0]["result"]) == results
    for result in task["predictions"][0]["result"]:
        control, value = controls[result["from_name"]], result["value"]
        assert (control.tag.lower(), controls[result["to_name"]].get("value")) == (result["type"], "$text")
        assert result["type"] == "number" or {*value[result["type"]]} <= {c.get("value") for c in control}
        assert "start" not in value or TEXT[value["start"] : value["end"]] == value["text"]


def test_evidence_against_the_suggestion_is_neither_underlined_nor_predicted(tmp_path):
    queue = Queue([Item(weighed(), weighed(), "")], CLASSES, [CLASSES[0].labels])
    queue.save(tmp_path / "queue.xlsx")
    runs = openpyxl.load_workbook(tmp_path / "queue.xlsx", rich_text=True)["Review"]["A2"].value
    assert [run.text for run in runs if getattr(run, "font", None) and run.font.b] == ["soup was cold"]
    queue.save(tmp_path / "tasks.json")
    results = json.loads((tmp_path / "tasks.json").read_text())[0]["predictions"][0]["result"]
    assert [each["value"]["text"] for each in results[1:]] == ["soup was cold"]


def in_workbook(sheet, cell, made=None):
    def fill(path):
        book = openpyxl.load_workbook(path)
        (book[sheet] if sheet in book else book.create_sheet(sheet))[cell] = "good"
        book.properties.created = made or book.properties.created
        book.save(path)

    return fill


def in_text(old, new):
    return lambda path: path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")


@pytest.mark.parametrize(
    ("name", "fill"),
    [
        ("q.xlsx", in_workbook("Review", "C3")),
        ("q.xlsx", in_workbook("Review", "Z3")),
        ("q.xlsx", in_workbook("Review", "B3", made=datetime(2026, 1, 1))),
        ("q.xlsx", in_workbook("Mine", "A1")),
        ("q.xlsx", lambda path: path.write_bytes(path.read_bytes()[:-30])),
        ("q.json", in_text('"predictions"', '"annotations": [], "predictions"')),
        ("q.jsonl", in_text('"bad"', '"rest"')),
        ("q.jsonl", lambda path: path.write_text('{"text": "Cold", "label": "bad"}')),
        ("q.html", lambda path: path.write_text("text,your label\nCold,bad\n")),
    ],
)
def test_a_queue_is_replaced_only_until_it_holds_answers(tmp_path, name, fill):
    (path := tmp_path / name).touch()
    for _ in range(2):
        queue_of(CLASSES).save(path)
    fill(path)
    before = path.read_bytes()
    with pytest.raises(UsageError, match="may hold someone's answers"):
        queue_of(CLASSES).save(path)
    assert path.read_bytes() == before


def test_a_label_that_is_not_the_likeliest_is_no_edit_and_a_change_to_the_likeliest_is(tmp_path):
    rare = replace(weighed(), label="bad", probabilities={"bad": 0.3, "fair": 0.1, "good": 0.6})
    queue, path = Queue([Item(rare, rare, "")], CLASSES, [CLASSES[0].labels]), tmp_path / "q.jsonl"
    for _ in range(2):
        queue.save(path)
    in_text('"bad"', '"good"')(path)
    with pytest.raises(UsageError, match="may hold someone's answers"):
        queue.save(path)
