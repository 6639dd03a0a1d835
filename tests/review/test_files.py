"""The workbook and Label Studio's files. tests/corrections reads them back."""

import json
from xml.etree import ElementTree

import openpyxl
import pytest
from review.queues import CLASSES, MANY, RATING, SEVERAL, TAGS, TEXT, queue_of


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
