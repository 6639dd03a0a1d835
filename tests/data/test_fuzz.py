"""The parsers written here, against the standard library's writers and against noise."""

import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tp_rationale.checking import check
from tp_rationale.data.formats import json_rows
from tp_rationale.data.formats.delimited import Dialect, records
from tp_rationale.datasets.sources import read_examples, stream_texts
from tp_rationale.errors import RationaleError
from tp_rationale.settings.data_settings import DataSettings

fuzz = settings(
    max_examples=100, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
CELLS = st.text('ab é,;"\\\r\n🍺', max_size=8)
PIECES = [
    *(bytes([byte]) for byte in b',;\t"\\\n\r {}[]:1a\x00\x1b\xe9\xff'),
    *(
        b"text",
        b"label",
        b"text,label\n",
        b'"text":',
        b'"label":',
        b"null",
        b"sep=",
        b"\xff\xfe",
        b"\x1f\x8b",
    ),
    *(
        b"0.1 0.2 0.3 0.4 0.5\t",
        b'1\t"<e1>a</e1>"\n',
        b"Other\n",
        b'{"x":["a"],"y":[1,1,1,1,1],"0":[[0,',
        b"]]}",
    ),
]
NOISE = st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | st.floats() | CELLS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["text", "label", "data", "columns", "0", "start", "end"]), inner, max_size=3
        )
    ),
    max_leaves=8,
)


@fuzz
@given(st.lists(st.lists(CELLS, min_size=1, max_size=4), max_size=5), st.sampled_from(",;"))
def test_reading_undoes_the_csv_writer(rows, delimiter):
    csv.writer(text := io.StringIO(newline=""), delimiter=delimiter).writerows(rows)
    text.seek(0)
    assert [record.cells for record in records(text, Dialect(delimiter), "")] == rows


@fuzz
@given(st.lists(CELLS, min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_the_dialect_is_found_whatever_the_texts_hold(write, texts, delimiter):
    rows = [(f"{text}x", "a") for text in texts]
    csv.writer(table := io.StringIO(), delimiter=delimiter).writerows([("text", "label"), *rows])
    examples = read_examples(write("rows.csv", table.getvalue()), DataSettings())[0]
    assert [(example.text, example.label) for example in examples] == rows


@fuzz
@given(st.lists(CELLS, max_size=5), st.integers(1, 9), st.sampled_from([None, 1]))
def test_a_json_array_reads_the_same_wherever_its_chunks_end(write, monkeypatch, texts, chunk, indent):
    monkeypatch.setattr(json_rows, "_CHUNK", chunk)
    path = write("rows.json", json.dumps([{"text": text, "n": -1.5e10} for text in texts], indent=indent))
    assert list(stream_texts(path, DataSettings(), print)) == [(text, {"n": -1.5e10}) for text in texts]


@pytest.mark.parametrize("name", ["noise.csv", "noise.json", "noise"])
@fuzz
@given(NOISE | VALUES.map(json.dumps), st.sampled_from(["beer-multi", "semeval"]))
def test_noise_gives_a_result_or_a_printable_message(write, name, content, preset):
    path = write(name, content)
    readers = (
        lambda: check(path, DataSettings()),
        lambda: list(stream_texts(path, DataSettings(), print)),
        lambda: [example.text for example in read_examples(path, DataSettings(dataset=preset))[0]],
    )
    for read in readers:
        try:
            result = read()
        except RationaleError as error:
            assert str(error).isprintable()
        else:
            assert json.dumps(result, allow_nan=False, ensure_ascii=False).encode()


@fuzz
@given(VALUES | VALUES.map(json.dumps), CELLS)
def test_a_rationale_lies_inside_its_text_or_is_refused(cell, text):
    frame = {"text": [text := f"{text}x", "y"], "label": ["a", "b"], "why": [cell, "y"]}
    spans = read_examples(frame, DataSettings(rationale_column="why"))[0][0].rationale or ()
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    assert edges == sorted(edges)


KEYS = (
    "text data id label cats entities spans accept options annotations result value choices start labels user"
)
FIELDS = st.dictionaries(
    st.sampled_from(KEYS.split()),
    st.recursive(
        st.none() | st.integers(0, 3) | st.sampled_from(["", "a", "b c", "[]"]),
        lambda inner: (
            st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
        ),
        max_leaves=6,
    ),
    max_size=4,
)
TOOLS = [
    {"data": {"text": "b c"}, "annotations": [{"result": [{"from_name": "x", "value": {"choices": ["a"]}}]}]},
    {"text": "b c", "id": 1, "x": "a", "annotator": 1, "annotation_id": 1},
    {"text": "b c", "label": "a", "answer": "accept"},
    {"text": "b c", "label": [[0, 1, "a"]]},
    {"text": "b c", "annotations": [{"label": 1, "user": 1}]},
    {"text": "b c", "labels": ["a", "b"]},
]


@fuzz
@given(st.sampled_from(TOOLS), st.lists(FIELDS, min_size=1, max_size=3))
def test_an_export_with_odd_fields_gives_a_result_or_a_message(write, row, changes):
    path = write("odd.jsonl", "\n".join(json.dumps(row | change) for change in [{}, *changes]))
    try:
        report = check(path, DataSettings())
    except RationaleError as error:
        assert str(error).isprintable()
    else:
        assert 0 < report["rows"] + report["skipped"] <= len(changes) + 1
