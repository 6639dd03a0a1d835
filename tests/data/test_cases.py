"""Small synthetic files in `cases/`, each in the shape of a real export."""

from collections import Counter
from pathlib import Path

import pytest

from tp_rationale.checking import check
from tp_rationale.datasets.sources import read_examples, stream_texts
from tp_rationale.settings.data_settings import DataSettings

CASES = Path(__file__).parent / "cases"
TWO = {"billing": 6, "delivery": 6}
TAGS = TWO | {"urgent": 4}
READINGS = {
    "label-studio.json": (TWO, 2),
    "doccano.jsonl": (TWO, 0),
    "doccano-spans.jsonl": (TWO, 0),
    "prodigy-binary.jsonl": (TWO, 4),
    "prodigy-choice.jsonl": (TWO, 2),
    "fasttext.txt": (TWO, 0),
    "label-then-text.txt": ({"0": 6, "1": 6}, 0),
    "at-sign.txt": (TWO, 0),
    "single-quotes.csv": (TWO, 0),
    "sorted-header.csv": ({"billing": 3, "refund": 3, "shipping": 6}, 0),
    "merged-cells.xlsx": (TWO, 0),
    "class-label.parquet": (TWO, 2),
    "nanoseconds.parquet": (TWO, 0),
    "utf16-offsets.jsonl": (TWO, 0),
    "subject-and-body.csv": (TWO, 0),
    "joined-tags.csv": (TAGS, 0),
    "tag-columns.csv": (TAGS, 0),
    "fasttext-tags.txt": (TAGS, 0),
}


def examples(name, **settings):
    return read_examples(CASES / name, DataSettings(**settings))[0]


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir()))
def test_a_case_is_read_with_no_option(name):
    if name.endswith("parquet"):
        pytest.importorskip("pyarrow")
    report = check(CASES / name, DataSettings())
    assert (report["rows"], report["labels"], report["skipped"]) == (12, *READINGS[name])
    texts = [example.text.removeprefix("😡😡 ") for example in examples(name)]
    assert all(text.startswith(("I was charged", "My ")) for text in texts)
    assert all(
        text.rstrip(" .").endswith(("refund me", "is blank", "it's the second time")) for text in texts
    )


@pytest.mark.parametrize(
    ("name", "column"),
    [("label-studio.json", None), ("doccano-spans.jsonl", None), ("utf16-offsets.jsonl", "evidence")],
)
def test_spans_are_the_rationale(name, column):
    rows = examples(name, rationale_column=column)
    marked = Counter(row.text[start:end] for row in rows for start, end in row.rationale)
    assert marked == {"charged twice": 6, "never arrived": 6}


def test_named_columns_are_all_read():
    assert examples("subject-and-body.csv", text_column=["subject", "body"])[0].text.startswith(
        "Charged twice\n\nI was"
    )
    assert examples("tag-columns.csv", label_column=list(TAGS)) == examples("joined-tags.csv")


@pytest.mark.parametrize("name", ["label-studio.json", "prodigy-binary.jsonl", "fasttext-tags.txt"])
def test_every_row_of_an_export_can_be_explained(name):
    texts = [text for text, _ in stream_texts(CASES / name, DataSettings(), print)]
    assert len(texts) == 12 + READINGS[name][1]
    assert texts[0] == "I was charged twice for the kettle, please refund me"
