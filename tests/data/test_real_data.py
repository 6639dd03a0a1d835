"""Public datasets, as their makers saved them. They are not in the repository."""

import json
import os
from pathlib import Path

import pytest

from tp_rationale.checking import check
from tp_rationale.data.reader import open_table
from tp_rationale.datasets.sources import load_dataset, read_examples
from tp_rationale.settings.data_settings import DataSettings

ROOT = os.environ.get("TP_RATIONALE_DATA")


def real(name):
    if not ROOT or not Path(ROOT, name).exists():
        pytest.skip(f"needs {name} in $TP_RATIONALE_DATA")
    return Path(ROOT, name)


def test_cutting_the_original_gives_the_single_aspect_test_split():
    settings = DataSettings(dataset="beer-single")
    cut = read_examples(real("beer-original/reviews.aspect0.heldout.txt.gz"), settings)[0]
    test = load_dataset(settings, real("beer-single")).test
    assert [(e.text, e.label) for e in cut] == [(e.text, e.label) for e in test]


def test_semeval():
    data = load_dataset(DataSettings(dataset="semeval"), real("semeval"))
    assert (len(data.train), len(data.dev), len(data.test)) == (7_200, 800, 2_717)
    assert len({example.label for example in data.train}) == 19


def test_people_marked_about_18_percent_of_words_for_appearance():
    rows = read_examples(real("beer-multi/annotations.json"), DataSettings(dataset="beer-multi"))[0]
    marked = sum(len(row.text[start:end].split()) for row in rows for start, end in row.rationale or ())
    assert marked / sum(len(row.text.split()) for row in rows) == pytest.approx(0.184, abs=0.01)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tweets/train.csv", (19_999, 1, 3, "text", "sentiment")),
        ("banking77/train.csv", (10_003, 0, 77, "text", "category")),
        ("sms-spam/spam.csv", (5_572, 0, 2, "v2", "v1")),
        ("sms-spam/SMSSpamCollection", (5_574, 0, 2, "2", "1")),
        ("fake-news-es/development.xlsx", (295, 0, 2, "Text", "Category")),
    ],
)
def test_files_are_read_with_no_settings(name, expected):
    report = check(real(name), DataSettings())
    found = (
        report["rows"],
        report["skipped"],
        len(report["labels"]),
        report["text_column"],
        report["label_column"],
    )
    assert found == expected


def test_every_tweets_rationale_is_found():
    report = check(real("tweets/test.csv"), DataSettings(rationale_column="selected_text"))
    assert report["rationales"] == report["rows"] == 3_000


def test_csv_spectrum():
    cases = sorted(real("csv-spectrum/csvs").iterdir())
    assert cases
    for path in cases:
        expected = json.loads(real(f"csv-spectrum/json/{path.stem}.json").read_bytes())
        with open_table(path, DataSettings(), print) as table:
            assert [row.cells for row in table.rows] == expected, path.name
