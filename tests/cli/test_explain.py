"""`explain`: where its texts come from, and each format."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest
from program import invoke, refusal
from word_models import relation_model

import tp_rationale
from tp_rationale.model import SYNTHETIC_NOTICE

TEXTS = [
    "Huge tan head, thick lacing.",
    "🍺 Murky <b>body</b>, no head at all.",
    "Très pâle, looks terrible.",
]


@pytest.fixture(scope="module")
def expected(trained):
    return tp_rationale.load(trained.model).explain(TEXTS)


@pytest.fixture
def explain(trained):
    def run(*arguments, stdin=None):
        result = invoke("explain", "--model", trained.model.parent, *arguments, stdin=stdin)
        assert result.exit_code == 0, result.stderr
        assert result.stderr.startswith(SYNTHETIC_NOTICE)
        return result

    return run


def rows_of(result):
    return list(map(json.loads, result.stdout.splitlines()))


def test_piped_text_is_bracketed(explain, expected):
    result = explain(*TEXTS)
    strange = sum(each.unfamiliar for each in expected)
    notices = [f"Texts unlike those of training, which need review: {strange}."] * bool(strange)
    assert result.stderr.splitlines() == [SYNTHETIC_NOTICE, *notices] and "\x1b" not in result.stdout
    for line, each in zip(result.stdout.splitlines(), expected, strict=True):
        assert line.startswith(each.label) and f"[[{each.spans[0].text}]]" in line


def test_jsonl_from_a_file_keeps_the_order_and_the_other_columns(explain, expected):
    rows = [{"id": number, "text": text} for number, text in enumerate([*TEXTS, "", "thick head " * 3000])]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = explain("--input", "rows.jsonl", "--format", "jsonl")
    *ordinary, empty, long = rows_of(result)
    for number, (row, each) in enumerate(zip(ordinary, expected, strict=True)):
        assert row.pop("probabilities") == pytest.approx(each.probabilities, abs=1e-5)
        assert row | {"probabilities": each.probabilities} == each.to_dict() | {"id": number}
    assert (empty["status"], empty["label"], empty["spans"], empty["needs_review"]) == (
        "empty",
        None,
        [],
        True,
    )
    assert long["truncated"] and "Texts read only as far as the model's 4,096 words: 1." in result.stderr


@pytest.mark.parametrize("arguments", [[], ["--input", "-"]])
def test_standard_input_has_a_text_a_line(explain, expected, arguments):
    rows = rows_of(explain(*arguments, "--format", "jsonl", stdin="\n".join(TEXTS) + "\n"))
    assert [(row["text"], row["label"]) for row in rows] == [(each.text, each.label) for each in expected]


def test_a_csv_file_gains_columns_and_opens_in_excel(explain, expected):
    with Path("rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "review"), *enumerate(TEXTS)])
    assert explain("--input", "rows.csv", "--text-column", "review", "--output", "out.csv").stdout == ""
    content = Path("out.csv").read_text("utf-8")
    assert content.startswith("\ufeffid,")
    found = [(row["text"], row["label"]) for row in csv.DictReader(content[1:].splitlines())]
    assert found == [(each.text, each.label) for each in expected]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_our_own_file_reads_back_as_it_was(explain, name):
    texts = ["@brewer huge tan head", "'=thick lacing", "dull,\r\nno head"]
    explain(*texts, "--output", name)
    assert [row["text"] for row in rows_of(explain("--input", name, "--format", "jsonl"))] == texts


def test_weights_and_the_runner_up_come_on_request(explain):
    (row,) = rows_of(explain(TEXTS[0], "--weights", "--runner-up", "--format", "jsonl"))
    assert {row["label"], row["runner_up"]["label"]} == {"negative", "positive"}
    assert {type(span["weight"]) for span in row["spans"]} == {float}


def test_html_marks_the_spans_and_escapes_the_texts(explain, expected):
    page = explain(*TEXTS, "--format", "html").stdout
    assert page.partition("<ol")[2].count("<mark") == sum(len(each.spans) for each in expected)
    assert "&lt;" in page and "<b>body" not in page


def test_the_newest_model_is_the_default_and_a_name_is_enough(trained):
    for name, age in (("a", 2), ("b", 3), ("c", 1)):
        os.utime(shutil.copytree(trained.model, f"saved_models/{name}/{age}"), (age, age))
    assert tp_rationale.load().path.parent.name == "b"
    assert tp_rationale.load("c").path.parent.name == "c"


def test_a_relation_model_says_how_to_write_tags(tmp_path_factory):
    model = relation_model(tmp_path_factory).path
    texts = ["The call was about the bill", "The <e1>call</e1> was about the <e2>bill</e2>"]
    result = invoke("explain", *texts, "--model", model, "--format", "jsonl")
    assert result.exit_code == 0
    assert [row["status"] for row in rows_of(result)] == ["bad_tags", "ok"]
    assert result.stderr.startswith("Texts with missing or broken entity tags: 1. Write them like this: ")
    assert "<e1>" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("text --input rows.csv", 2, "Give texts or --input, not both"),
        ("text --text-column review", 2, "say how to read a file"),
        ("--input missing.csv", 1, "missing.csv"),
        ("--input rows.csv --output rows.csv", 2, "would replace the input"),
        ("--input rows.csv --set units=3", 2, "not a setting for reading files"),
        ("text --output out.pdf", 2, "cannot write a .pdf file"),
        ("text --output .", 1, "Cannot write ."),
        ("text --model nowhere", 1, "There is no model in nowhere"),
        ("text --model rows.csv", 1, "There is no model in rows.csv"),
    ],
)
def test_a_mistake_gets_one_message(trained, arguments, status, message):
    Path("rows.csv").write_text("review\nthick head\n")
    assert message in refusal(invoke("explain", "--model", trained.model, *arguments.split()), status)
    assert [path.read_text() for path in Path().iterdir()] == ["review\nthick head\n"]
