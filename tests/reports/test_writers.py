import csv
import datetime
import io
import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reports.samples import HOSTILE, explained

from tp_rationale.errors import UsageError
from tp_rationale.inference.results import Explanations
from tp_rationale.reports.writers import write_explanations

FORMATS = ["text", "jsonl", "csv", "html"]


def written(rows, format, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, newline="")
    write_explanations(iter(rows), format, stream)
    stream.seek(0)
    return stream.read()


def table(rows):
    return list(csv.DictReader(io.StringIO(written(rows, "csv"), newline="")))


def test_jsonl_keeps_other_columns_and_renames_clashes():
    others = {"id": 7, "label": "mine", "input_label": "older", "day": datetime.date(2020, 1, 2)}
    row = json.loads(written([(explained(), others | {"gap": float("nan")})], "jsonl"))
    kept = {"id": 7, "input_input_label": "mine", "input_label": "older", "day": "2020-01-02", "gap": None}
    assert row == explained().to_dict() | kept


@settings(max_examples=60, deadline=None)
@given(st.text(), st.sampled_from(["utf-8", "ascii"]))
def test_jsonl_gives_any_text_back_on_one_line(text, encoding):
    (line,) = written([(explained(text + HOSTILE), {})], "jsonl", encoding).splitlines()
    assert json.loads(line)["text"] == text + HOSTILE


@pytest.mark.parametrize("format", FORMATS)
def test_no_format_passes_on_controls_or_fails_on_a_surrogate(format):
    output = written([(explained(HOSTILE, "hidden", label=HOSTILE), {HOSTILE: HOSTILE})], format)
    assert not set(output) & set("\x1b\x00\x08\x9b\u202e")
    assert "hidden" in output


def test_csv_has_a_column_for_a_key_that_only_a_later_row_brings():
    first, second = table([(explained(), {"id": 1}), (explained(), {"id": 2, "late": "x", "label": "y"})])
    assert (first["late"], second["late"], second["input_label"]) == ("", "x", "y")
    assert (first["label"], first["confidence"]) == ("positive", "0.96")
    assert (first["rationale"], first["spans"]) == ("Huge tan head", "[[0, 13]]")


@pytest.mark.parametrize("formula", ["=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)", "  =1+1", "\t=1", "\r=1"])
def test_csv_disarms_formulas_in_cells_and_headers(formula):
    (row,) = table([(explained(formula, formula, label=formula), {formula: formula})])
    assert {row["text"], row["label"], row["rationale"], row[f"'{formula}"]} == {f"'{formula}"}


def test_csv_leaves_numbers_and_line_breaks_alone():
    (row,) = table([(explained('a "b",\r\nc', label="-1"), {"change": -2.5})])
    assert (row["text"], row["label"], row["change"]) == ('a "b",\r\nc', "-1", "-2.5")


def test_csv_of_ratings_has_a_value_and_no_label():
    (row,) = table([(explained(label=None, probabilities={}, value=0.75, regression=True), {"label": "a"})])
    assert (row["value"], row["label"]) == ("0.75", "a")


def test_text_is_highlighted_only_in_a_terminal(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    write_explanations([(explained(), {})], "text", terminal := Terminal())
    assert "\x1b[" in terminal.getvalue()
    piped = written([(explained(), {"id": 3})], "text")
    assert piped == "positive (96%): [[Huge tan head]], thick lacing. | id: 3\n"


@pytest.mark.parametrize("format", FORMATS)
def test_memory_does_not_grow_with_the_rows(format, tmp_path):
    written([(explained(), {})], format)
    rows = ((explained(f"{index} " + "word " * 2000), {"id": index}) for index in range(400))
    with (tmp_path / "out").open("w") as stream:
        tracemalloc.start()
        write_explanations(rows, format, stream)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < 1_000_000 < (tmp_path / "out").stat().st_size / 4


def test_an_unknown_format_is_wrong_usage():
    with pytest.raises(UsageError, match="text, jsonl, csv, html"):
        written([], "xml")


def test_a_notebook_shows_escaped_marked_text_and_says_when_it_cuts():
    assert "<mark>&lt;b&gt;</mark> x" in explained("<b> x", "<b>")._repr_html_()
    many = Explanations([explained()] * 150)._repr_html_()
    assert many.count("<mark>") == 100
    assert "first 100 of 150" in many


def test_writing_explanations_loads_no_heavy_library():
    code = (
        "import sys, tp_rationale.reports.writers;"
        "print({'sklearn', 'jinja2', 'matplotlib', 'tensorflow'} & set(sys.modules))"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True) == "set()\n"
