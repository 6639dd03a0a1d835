import csv
import datetime
import io
import json
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook
from reports.samples import HOSTILE, aspects, explained, tagged, weighed

from tp_rationale import formula_guard
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.inference.results import Explanations
from tp_rationale.reports import workbook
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


def test_jsonl_of_several_targets_has_their_answers_and_none_of_its_own():
    row = json.loads(written([(aspects(), {})], "jsonl"))
    assert not row.keys() & {"label", "labels", "probabilities", "basis"}
    span = {"start": 13, "end": 22, "text": "cold, but"}
    assert row["targets"]["stars"] == {"value": 3.5, "basis": "spans", "spans": [span], "needs_review": False}
    assert json.loads(written([(tagged(), {})], "jsonl"))["labels"] == []


def test_weights_and_the_runner_up_reach_jsonl_and_csv():
    row = json.loads(written([(weighed(), {})], "jsonl"))
    assert [span["weight"] for span in row["spans"]] == [2.1, -0.5]
    assert row["runner_up"] == {"label": "rest", "spans": [{"start": 38, "end": 47, "text": "a delight"}]}
    (row,) = table([(weighed(), {})])
    assert (row["weights"], row["runner_up"], row["runner_up_rationale"]) == (
        "[2.1, -0.5]",
        "rest",
        "a delight",
    )


def test_csv_has_columns_for_each_target_but_not_for_each_tag():
    (row,) = table([(aspects(), {"food": "mine"})])
    assert (row["food"], row["food.label"], row["stars.value"]) == ("mine", "bad", "3.5")
    assert (row["noise.basis"], row["noise.rationale"]) == ("whole_text", "")
    assert json.loads(row["spans"]) == {"food": [[4, 17]], "stars": [[13, 22]]}
    some, none = table([(tagged(food="soup"), {}), (tagged(), {})])
    assert (some["labels"], some["rationale"], none["labels"], none["spans"]) == (
        '["food"]',
        "food: soup",
        "[]",
        "{}",
    )
    assert len(some) < 12 and json.loads(some["probabilities"])["tag 7"] == 0.4


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text("'=@-1 \t\r\n\"a😀", max_size=5))
def test_csv_spans_fit_the_cell_and_fit_the_text_once_it_is_read_back(start):
    text = start + "evidence"
    (cells,) = table([(explained(text, "evidence"), {"note": start})])
    row = formula_guard.read_back(cells)
    assert formula_guard.is_explained(cells) and (row["text"], row["note"]) == (text, start)
    for each in (cells, row):
        ((first, last),) = json.loads(each["spans"])
        assert each["text"][first:last] == "evidence"


def test_a_control_character_moves_no_span_in_csv():
    (row,) = table([(explained("\x1b\u202e good", "good"), {})])
    assert (row["text"], row["spans"]) == ("\ufffd\ufffd good", "[[3, 7]]")


def test_csv_lines_end_alike_where_the_stream_translates_them_as_on_windows():
    stream = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="\r\n")
    write_explanations([(explained("a\nb"), {})], "csv", stream)
    stream.flush()
    assert stream.buffer.getvalue().decode() == written([(explained("a\nb"), {})], "csv")


def sheet(rows, notify=print):
    """Return a workbook's rows as another library reads them, and the XML of its cells."""
    stream = io.TextIOWrapper(io.BytesIO())
    write_explanations(rows, "xlsx", stream, notify)
    content = stream.buffer.getvalue()
    names, *table = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python()
    xml = ElementTree.fromstring(zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml"))
    return [dict(zip(names, row, strict=True)) for row in table], xml.findall(".//{*}c")


@pytest.mark.parametrize(
    "text", ["=1+1", "007", " a\r\n b ", "<r><t>x</t></r>", "a _x0041_ & 😀", "http://a.example"]
)
def test_a_workbook_holds_any_text_as_a_string(text):
    (plain, marked), cells = sheet([(explained(text), {"id": 7, "note": text}), (explained(text, text), {})])
    assert {plain["text"], plain["note"], marked["text"], marked["rationale"]} == {text}
    assert (plain["id"], plain["confidence"], marked["spans"]) == ("7", "0.96", f"[[0, {len(text)}]]")
    assert {cell.get("t") for cell in cells} == {"inlineStr"}


def test_a_workbook_sets_evidence_for_in_bold_and_against_in_italics():
    runs = [run for cell in sheet([(weighed(), {})])[1] for run in cell.findall(".//{*}r")]
    styled = {tag: [run.findtext("{*}t") for run in runs if run.findall(f".//{{*}}{tag}")] for tag in "bi"}
    assert styled == {"b": ["soup was cold"], "i": ["a delight"]}


def test_a_workbook_says_what_excel_cannot_hold(monkeypatch):
    notices = []
    (row,), _ = sheet([(explained("good " + "😀" * 20_000, "good"), {HOSTILE: HOSTILE})], notices.append)
    assert (
        row["text"].endswith("😀 [cut to fit the cell]")
        and len(row["text"].encode("utf-16-le")) <= 2 * 32_767
    )
    assert notices == ["Cells cut to Excel's 32,767 characters: 1. A .csv or .jsonl file keeps all."]
    monkeypatch.setattr(workbook, "MOST_ROWS", 3)
    assert len(sheet([(explained(), {})] * 2)[0]) == 2
    with pytest.raises(RationaleError, match="at most 2 texts"):
        sheet([(explained(), {})] * 3)


def test_a_page_and_a_notebook_escape_the_names_of_targets():
    hostile = tagged(**{"<i id=x>\x1b": "soup"})
    for page in (hostile._repr_html_(), written([(hostile, {})], "html")):
        assert "<i id" not in page and "\x1b" not in page
        assert r">&lt;i id=x&gt;\x1b</sup>" in page
