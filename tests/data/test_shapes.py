"""The synthetic files in `shapes/`, and the other exports of the tools that each stands for."""

import csv
import io
import json
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from tp_rationale.checking import check
from tp_rationale.datasets.sources import read_examples, stream_texts
from tp_rationale.errors import RationaleError
from tp_rationale.examples import Question
from tp_rationale.settings.data_settings import DataSettings

SHAPES = Path(__file__).parent / "shapes"
THREE = {"billing": 10, "delivery": 10, "login": 10}
TICKS = {"Phone": 15, "Chat": 10, "Shop": 6}
TEXTS = [f"the ticket with the number {n}" for n in range(12)]


def report(source, **settings):
    return check(SHAPES / source if isinstance(source, str) else source, DataSettings(**settings))


def examples(source, **settings):
    return read_examples(SHAPES / source if isinstance(source, str) else source, DataSettings(**settings))[0]


def marked(rows):
    return [row.text[start:end] for row in rows for start, end in row.rationale]


def grid(name):
    return list(csv.reader(io.StringIO((SHAPES / name).read_text("utf-8"))))


def as_csv(rows):
    csv.writer(out := io.StringIO()).writerows(rows)
    return out.getvalue()


def as_xlsx(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([cell or None for cell in row])
    book.save(out := io.BytesIO())
    return out.getvalue()


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("name", "settings", "rows", "labels"),
    [
        ("column-numbers.csv", {"text_column": "3", "label_column": "4"}, 30, THREE),
        ("qualtrics.csv", {}, 30, THREE),
        ("surveymonkey.csv", {"text_column": "2", "label_column": "3"}, 30, THREE),
        ("surveymonkey.csv", {"text_column": "2", "label_column": ["4", "5", "6"]}, 30, TICKS),
        ("surveymonkey.csv", {"label_column": list(TICKS)}, 30, TICKS),
        ("jira-labels.csv", {}, 30, THREE | {"urgent": 15, "mobile": 6}),
        ("jira-labels.csv", {"label_column": ["3", "4", "5"]}, 30, THREE | {"urgent": 15, "mobile": 6}),
        ("rasa-nlu.yml", {}, 30, THREE),
        ("spacy-exclusive.jsonl", {}, 90, dict.fromkeys(THREE, 30)),
        ("numpy-booleans.csv", {}, 30, {"0": 10, "1": 10, "2": 10, "3": 15}),
        ("argilla-flat.jsonl", {}, 27, None),
        ("argilla-flat.jsonl", {"label_column": "label.responses"}, 27, None),
        ("label-studio-hypertext.json", {}, 30, THREE),
        ("label-studio-minority.json", {}, 13, {"billing": 6, "delivery": 6, "urgent": 3}),
        ("doccano-fasttext.txt", {}, 24, {"neg": 12, "pos": 12}),
        ("turkish-labels.csv", {}, 6, {"iyi": 3, "kırık": 3}),
        ("stray-cell.xlsx", {}, 12, {"billing": 6, "delivery": 6}),
    ],
)
def test_a_shape_is_read_rightly(name, settings, rows, labels):
    found = report(name, **settings)
    assert (found["rows"], found["labels"]) == (rows, labels or dict.fromkeys(THREE, 9))
    assert found["skipped"] == (0 if labels else 3)


def test_a_number_is_a_columns_place_in_a_sheet_too(write):
    path = write("late.xlsx", as_xlsx([["", *row] for row in grid("column-numbers.csv")]))
    found = report(path, text_column="4", label_column="5")
    assert (found["text_column"], found["label_column"]) == ("answer", "area")


def test_a_number_is_not_taken_for_the_start_of_a_name(write):
    rows = [["id", "1. Why?", "2. Where?"], *([n, text, "ab"[n % 2]] for n, text in enumerate(TEXTS))]
    assert (
        report(write("form.csv", as_csv(rows)), text_column="2", label_column="3")["text_column"] == "1. Why?"
    )


def test_qualtrics_in_its_other_exports(write):
    names, questions, ids, *rows = grid("qualtrics.csv")
    saved = {
        "book.xlsx": as_xlsx([names, questions, *rows]),
        "german.xlsx": as_xlsx([names, ["Startdatum", "Antwort-ID", "Was?", "Wo?"], *rows]),
        "tabs.tsv": "".join("\t".join(row) + "\n" for row in [names, questions, ids, *rows]).encode("utf-16"),
        "trimmed.csv": as_csv(row[2:] for row in [names, questions, ids, *rows]),
        "titled.csv": as_csv([["Survey of May"], [], names, questions, ids, *rows]),
        "cleaned.csv": as_csv([names, *rows]),
        "legacy.csv": as_csv([["V1", "V2", "Q1", "Q2"], ["StartDate", "ResponseID", *questions[2:]], *rows]),
    }
    for name, content in saved.items():
        assert examples(write(name, content)) == examples("qualtrics.csv"), name
    assert [text for text, _ in stream_texts(SHAPES / "qualtrics.csv", DataSettings(), print)] == [
        row[2] for row in rows
    ]


def test_surveymonkey_in_its_other_exports(write):
    questions, options, *rows = grid("surveymonkey.csv")
    numbered = [[*row[:3], *(cell and n for n, cell in enumerate(row[3:], 1))] for row in rows]
    saved = {
        "book.xlsx": as_xlsx([questions, options, *rows]),
        "numbers.csv": as_csv([questions, options, *numbered]),
        "moved.csv": as_csv([row[2], row[1], row[0], *row[3:]] for row in [questions, options, *rows]),
        "padded.csv": "".join(
            row[0] + "".join(f',"{cell}"' if "," in cell else f", {cell}" for cell in row[1:]) + "\n"
            for row in [questions, options, *rows]
        ),
        "spanish.csv": as_csv([questions, ["", "Respuesta abierta", "Respuesta", *options[3:]], *rows]),
    }
    for name, content in saved.items():
        assert report(write(name, content), text_column="2", label_column=list(TICKS))["labels"] == TICKS, (
            name
        )
    asked = {Question(tag, "tag"): ["no", "yes"] for tag in TICKS}
    scored = read_examples(SHAPES / "surveymonkey.csv", DataSettings(), questions=asked)[0]
    assert Counter(tag for row in scored for tag in row.answers) == TICKS


def test_options_that_two_questions_share_stay_apart(write):
    header = [
        ["Respondent ID", "Why?", "Before", "", "After", ""],
        ["", "Open-Ended Response", "Food", "Price", "Food", "Price"],
    ]
    path = write(
        "grid.csv", as_csv(header + [[n, text, "a", "b", "ab"[n % 2], "d"] for n, text in enumerate(TEXTS)])
    )
    assert report(path, label_column="After: Food")["labels"] == {"a": 6, "b": 6}


def test_a_first_row_with_gaps_is_no_header(write):
    rows = [
        [n or "", text, "Response" if n % 2 == 0 else "Query", "" if n else "seen"]
        for n, text in enumerate(TEXTS)
    ]
    assert report(write("gaps.csv", as_csv([["Respondent ID", "text", "label", ""], *rows])))["rows"] == 12


@pytest.mark.parametrize("second", [["a", "b", "b", ""], ["0", "1", "0", "1"]], ids=["a colleague", "a code"])
def test_a_repeated_name_is_not_always_a_list(write, second):
    rows = zip(TEXTS, "ab" * 6, second * 3, strict=True)
    path = write("twice.csv", as_csv([["text", "label", "label"], *rows]))
    assert [row.label for row in examples(path)] == list("ab" * 6)


RASA = {
    "nlu.yml": """nlu:
- intent: yes
  examples: |
    - fly to [Oslo](city) now
- synonym: Oslo
  examples: |
    - Christiania
- intent: faq/bags
  examples:
  - text: |
      bags to [Rome]{"entity": "city"}?
    metadata: {mood: calm}
""",
    "nlu.md": "## intent:yes\n- fly to [Oslo](city) now\n\n## synonym:Oslo\n- Christiania\n"
    '## intent:faq/bags\n* bags to [Rome][{"entity": "city"}]?\n',
    "nlu.json": json.dumps(
        {
            "rasa_nlu_data": {
                "common_examples": [
                    {"text": "fly to Oslo now", "intent": "yes", "entities": [{"start": 7, "end": 11}]},
                    {"text": "bags to Rome?", "intent": "faq/bags", "entities": []},
                ],
                "entity_synonyms": [{"value": "Oslo", "synonyms": ["Christiania"]}],
            }
        }
    ),
}


@pytest.mark.parametrize(
    ("name", "content"), [*RASA.items(), ("unnamed", RASA["nlu.yml"])], ids=[*RASA, "unnamed"]
)
def test_rasas_examples_lose_their_markup(write, name, content):
    found = [(row.text, row.label) for row in examples(write(name, content))]
    assert found == [("fly to Oslo now", "yes"), ("bags to Rome?", "faq/bags")]


@pytest.mark.parametrize(
    ("content", "message"),
    [("- text: a\n  label: b\n", "not Rasa's"), ("nlu:\n- a\nb\n- c", "line 4: .* not valid")],
)
def test_other_yaml_is_refused(write, content, message):
    with pytest.raises(RationaleError, match=message):
        report(write("rows.yaml", content))


def test_spacys_categories_are_classes_only_if_they_exclude_each_other(write):
    cats = [{"a": n % 2 == 0, "b": str(n % 2.0)} for n in range(12)]
    pairs = write("pairs.json", json.dumps([[t, {"cats": c}] for t, c in zip(TEXTS, cats, strict=True)]))
    assert [row.label for row in examples(pairs)] == list("ab" * 6)
    assert examples(pairs, tag_separator=",")[0].answers == {"a": "yes"}
    for asked, first in [
        ({Question(tag, "tag"): ["no", "yes"] for tag in "ab"}, {"a": "yes"}),
        ({Question("", "classes"): ["a", "b"]}, {"": "a"}),
    ]:
        assert read_examples(pairs, DataSettings(), questions=asked)[0][0].given() == first
    both = write(
        "both.jsonl", lines({"text": t, "cats": c | {"a": 1}} for t, c in zip(TEXTS, cats, strict=True))
    )
    assert examples(both)[1].answers == {"a": "yes", "b": "yes"}


@pytest.mark.parametrize("kind", [bool, int, float])
@pytest.mark.parametrize("printed", [str, repr, lambda row: str(list(row))], ids=["str", "repr", "list"])
def test_numpy_prints_a_row_in_many_ways(kind, printed):
    matrix = np.eye(40, dtype=kind)[:12]
    rows = examples({"text": TEXTS, "label": list(map(printed, matrix))})
    assert [row.answers for row in rows] == [{str(n): "yes"} for n in range(12)]


def test_numpys_strings_keep_their_spaces():
    cell = str(np.array(["tier 1 2", "won't fix"]))
    assert list(examples({"text": TEXTS, "label": [cell] * 12})[0].answers) == ["tier 1 2", "won't fix"]


def test_a_scale_with_words_at_its_ends_is_read_whole():
    rows = examples("ordinal-anchored.csv", task="regression")
    assert Counter(row.value for row in rows) == dict.fromkeys(range(1, 6), 6)
    anchored = [
        "1 = poor",
        "2 (fair)",
        "3. Good",
        "Very good (4)",
        "5 Excellent",
        "6 stars",
        "Best - 7",
        "-3: no",
    ]
    vague = ["99 - Don't know", "2 - 3 days", "3 million", "Under 5"]
    rows = examples({"text": TEXTS, "label": anchored + vague}, task="regression", label_column="label")
    assert [row.value for row in rows] == [1, 2, 3, 4, 5, 6, 7, -3]


def test_numbered_classes_are_no_scale():
    frame = {
        "text": TEXTS,
        "a": ["1 - Poor", "2", "3 - Good"] * 4,
        "b": ["1 - Bills", "2 - Post", "3 - App"] * 4,
    }
    assert examples(frame, label_column=["a", "b"])[0].answers == {"a": 1, "b": "1 - Bills"}


def test_argillas_disputes_are_counted():
    assert "disagree on 3 texts" in " ".join(report("argilla-flat.jsonl")["notices"])


VOTES = [[["a", "b"], ["a", "c"], ["a"]], [[], [], ["c"]], [["b"], ["b", "c"]], [["a", "b"]]] * 3
"""For each text, each person's tags."""
VOTED = [["a"], [], ["b", "c"], ["a", "b"]] * 3


def studio(n, people):
    results = [[{"from_name": "team", "value": {"choices": tags}}] if tags else [] for tags in people]
    return [{"id": n, "data": {"text": TEXTS[n]}, "annotations": [{"result": each} for each in results]}]


def studio_spans(n, people):
    results = [[{"value": {"start": 4, "end": 10, "labels": [tag]}} for tag in tags] for tags in people]
    return [{"id": n, "data": {"text": TEXTS[n]}, "annotations": [{"result": each} for each in results]}]


def studio_flat(n, people):
    chosen = [{"team": {"choices": tags} if len(tags) > 1 else tags[0]} if tags else {} for tags in people]
    return [
        {"text": TEXTS[n], "id": n, **c, "annotator": k, "annotation_id": k} for k, c in enumerate(chosen)
    ]


def prodigy_choice(n, people):
    return [{"text": TEXTS[n], "accept": tags, "answer": "accept"} for tags in people]


def prodigy_binary(n, people):
    return [
        {"text": TEXTS[n], "label": tag, "answer": "accept" if tag in tags else "reject"}
        for tags in people
        for tag in "abc"
    ]


def argilla_flat(n, people):
    return [
        {
            "text": TEXTS[n],
            "status": "completed",
            "team.responses": [*people, ["c"]],
            "team.responses.users": list(range(len(people) + 1)),
            "team.responses.status": ["submitted"] * len(people) + ["draft"],
            "team.suggestion": ["c"],
            "note.responses": [f"remark {n}"],
            "note.responses.users": [0],
        }
    ]


def argilla_nested(n, people):
    responses = {"team": [{"value": tags, "user_id": k} for k, tags in enumerate(people)]}
    return [{"fields": {"text": TEXTS[n]}, "responses": responses, "suggestions": {"team": {"value": ["c"]}}}]


def argilla_1(n, people):
    responses = [{"value": tags, "user_id": k, "status": "submitted"} for k, tags in enumerate(people)]
    return [{"text": TEXTS[n], "team": responses, "team-suggestion": ["c"]}]


@pytest.mark.parametrize(
    "export",
    [
        studio,
        studio_spans,
        studio_flat,
        prodigy_choice,
        prodigy_binary,
        argilla_flat,
        argilla_nested,
        argilla_1,
    ],
)
def test_the_majority_decides_each_tag(write, export):
    path = write("votes.jsonl", lines(row for n, people in enumerate(VOTES) for row in export(n, people)))
    rows, notices = read_examples(path, DataSettings())
    assert [(row.text, sorted(row.answers)) for row in rows] == list(zip(TEXTS, VOTED, strict=True))
    assert "disagree on 9 texts" in " ".join(notices)
    assert {text for text, _ in stream_texts(path, DataSettings(), print)} == set(TEXTS)


def test_argilla_saved_as_csv(write):
    rows = [argilla_flat(n, people)[0] for n, people in enumerate(VOTES)]
    path = write("votes.csv", as_csv([rows[0], *(row.values() for row in rows)]))
    assert [sorted(row.answers) for row in examples(path)] == VOTED


def test_argillas_spans_are_the_rationale(write):
    why = {"why.responses": [[{"label": "x", "start": 4, "end": 10}]], "why.responses.users": [0]}
    path = write("spans.jsonl", lines(argilla_flat(n, ["ab"[n % 2]])[0] | why for n in range(12)))
    assert marked(examples(path)) == ["ticket"] * 12


def test_prodigys_one_question_goes_to_the_majority(write):
    answers = ["accept", "accept", "reject"]
    path = write("spam.jsonl", lines({"text": TEXTS[0], "label": "SPAM", "answer": a} for a in answers))
    assert [row.label for row in examples(path)] == ["SPAM"]


def test_marks_on_html_are_found_in_its_source(write):
    tasks = json.loads((SHAPES / "label-studio-hypertext.json").read_text())
    values = [task["annotations"][0]["result"][1]["value"] for task in tasks]
    assert marked(examples("label-studio-hypertext.json")) == [value["text"] for value in values]

    for task in tasks[:3]:
        task["data"]["html"] = '<p title="cold">cold tea<br>fish &amp; <b>chips</b></p><p>were cold</p>'
    values[0] |= {"text": "fish & chips\\nwere", "globalOffsets": {"start": 9, "end": 25}}
    values[1] |= {"text": "cold", "globalOffsets": {"start": 26, "end": 30}}
    values[2] |= {"text": None, "globalOffsets": {"start": 9, "end": 15}}
    rows = examples(write("pages.json", json.dumps(tasks)))
    assert marked(rows[:3]) == ["fish &amp; <b>chips</b></p><p>were", "cold", "fish &amp;"]
    assert rows[1].rationale[0][0] == rows[1].text.rindex("cold")


def test_doccanos_marks_fit_whichever_way_they_count_emoji(write):
    rows = [json.loads(line) for line in (SHAPES / "doccano-emoji.jsonl").read_text("utf-8").splitlines()]
    counted = [row | {"entities": [[a - 3, b - 3, name] for a, b, name in row["entities"]]} for row in rows]
    keys = ("start_offset", "end_offset", "label")
    objects = [row | {"entities": [dict(zip(keys, row["entities"][0], strict=True))]} for row in rows]
    for source in ("doccano-emoji.jsonl", write("a.jsonl", lines(counted)), write("b.jsonl", lines(objects))):
        assert marked(examples(source)) == ["cold soup", "great food"] * 12


def test_doccanos_fasttext_loses_its_quotes_and_comments():
    assert [row.text for row in examples("doccano-fasttext.txt")][:8:2] == [
        "visit 0 plain",
        "visit 2, with a comma",
        'visit 4 said "hi"',
        "visit 6\nsecond line",
    ]


def test_turkish_words_that_differ_by_a_dot_stay_apart():
    labels = ["sınır", "SINIR", "sinir", "SİNİR", "INFO", "info"] * 2
    assert report({"text": TEXTS, "label": labels})["labels"] == {"sınır": 4, "sinir": 4, "INFO": 4}
    assert read_examples(["a"], DataSettings(), ["KIRIK"], ["kırık"])[0][0].label == "KIRIK"


@pytest.mark.parametrize(
    "cell", ["[[0, {n}], [15, 27]]", '[{{"start": 0, "end": {n}}}]', "(0, {n}), (15, 27)"]
)
def test_a_column_of_offsets_is_not_offered_as_text(cell):
    found = report({"note": TEXTS, "why": [cell.format(n=n) for n in range(12)], "label": list("ab" * 6)})
    assert found["text_column"] == "note" and "prose" not in " ".join(found["warnings"])


def ods(*rows):
    """Each row is how often it is repeated, and its cells: each the same, and its text."""
    with (
        zipfile.ZipFile(SHAPES / "repeated-rows.ods") as old,
        zipfile.ZipFile(out := io.BytesIO(), "w") as new,
    ):
        xml = ""
        for count, cells in rows:
            xml += f'<table:table-row table:number-rows-repeated="{count}">'
            for width, text in cells:
                rest = (
                    f' office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
                    if text
                    else "/>"
                )
                xml += f'<table:table-cell table:number-columns-repeated="{width}"{rest}'
            xml += "</table:table-row>"
        for name in old.namelist():
            start, _, end = old.read(name).decode().partition("<table:table-row>")
            new.writestr(name, start + xml + end[end.index("</table:table>") :] if end else start)
    return out.getvalue()


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
from tp_rationale.checking import check
from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.errors import RationaleError
for path in sys.argv[1:]:
    try:
        found = check(path, DataSettings())
        print(found["rows"], "rows.", *found["notices"])
    except RationaleError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_tiny_workbooks_that_reach_far_fit_under_a_cap_on_memory(write):
    table = [(1, [(1, "text"), (1, "label"), (1022, "")]), (3, [(1, "cold soup"), (1, "bad")])]
    blank = (1_000_000, [(1024, "")])
    files = {
        SHAPES / "stray-cell.xlsx": "1 cell far from the table",
        SHAPES / "repeated-rows.ods": "may span 10,000,000 cells",
        write("usual.ods", ods(*table, blank)): "3 rows.",
        write("stray.ods", ods(*table, blank, (1, [(90, ""), (1, "x")]))): "row 1,000,005 column 91",
        write("long.ods", ods(*table, (1_000_000, [(2, "word " * 1000)]))): "unpacks to more than",
    }
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", CAPPED, *files], capture_output=True, text=True, cwd=root)
    assert done.returncode == 0, done.stderr
    for line, message in zip(done.stdout.splitlines(), files.values(), strict=True):
        assert message in line
