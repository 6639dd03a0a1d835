"""Synthetic rows in the other shapes that labelling tools, Hugging Face and `explain` write."""

import csv
import io
import json
import zipfile

import pytest

from tp_rationale.checking import check
from tp_rationale.datasets.sources import read_examples, stream_texts
from tp_rationale.errors import RationaleError
from tp_rationale.inference.results import Explanation, Span
from tp_rationale.reports.writers import write_explanations
from tp_rationale.settings.data_settings import DataSettings

TEXTS = [f"the ticket with the number {n}, please" for n in range(12)]
ONE = [["billing"], ["late post"]] * 6
MANY = [["billing", "urgent"], ["late post"], ["billing"]] * 4
SPAN = {"start": 4, "end": 10, "text": "ticket"}
KEPT = {"annotator": 1, "annotation_id": 7, "created_at": "2026-01-01T10:00:00Z", "lead_time": 2.5}


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def table(rows, **options):
    writer = csv.DictWriter(out := io.StringIO(), sorted({key for row in rows for key in row}), **options)
    writer.writeheader()
    writer.writerows(
        {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in row.items()} for row in rows
    )
    return out.getvalue()


def zipped(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def result(name="team", **value):
    return {"from_name": name, "to_name": "text", "value": value}


def task(n, *annotations, key="annotations"):
    data = {"text": TEXTS[n], "source": "web" if n % 3 else "mail"}
    return {
        "id": n + 1,
        "data": data,
        key: [{"result": results} for results in annotations],
        "predictions": [],
    }


def flat(n, labels):
    chosen = labels[0] if len(labels) == 1 else {"choices": labels}
    return {"text": TEXTS[n], "id": n + 1, "team": chosen, "label": [SPAN | {"labels": labels[:1]}], **KEPT}


def each(make, labels):
    return [make(n, row) for n, row in enumerate(labels)]


def old_doccano(n, labels):
    return {"id": n, "text": TEXTS[n], "annotations": [{"label": y, "user": 1} for y in labels], "meta": {}}


def doccano(n, labels, text="text"):
    return {"id": n, text: TEXTS[n], "label": labels, "Comments": []}


def prodigy(n, **fields):
    return {"text": TEXTS[n], "answer": "accept", "_input_hash": n, "_session_id": f"s{n % 2}", **fields}


OPTIONS = [{"id": n, "text": text} for n, text in enumerate(["billing", "urgent", "late post"])]
EXPORTS = {
    "studio.json": lambda ys: json.dumps(each(lambda n, y: task(n, [result(choices=y)]), ys)),
    "studio-old.json": lambda ys: json.dumps(
        each(lambda n, y: task(n, [result(choices=y)], key="completions"), ys)
    ),
    "studio-taxonomy.json": lambda ys: json.dumps(
        each(lambda n, y: task(n, [result(taxonomy=[[x] for x in y])]), ys)
    ),
    "studio-spans.json": lambda ys: json.dumps(each(lambda n, y: task(n, [result(**SPAN, labels=y)]), ys)),
    "studio-storage.jsonl": lambda ys: lines(
        each(lambda n, y: {"result": [result(choices=y)], "completed_by": {"id": 1}, "task": task(n)}, ys)
    ),
    "studio-min.json": lambda ys: json.dumps(each(lambda n, y: {"category": "ab"[n % 2]} | flat(n, y), ys)),
    "studio.csv": lambda ys: table(each(flat, ys), quoting=csv.QUOTE_NONNUMERIC),
    "studio-twice.tsv": lambda ys: table(each(flat, ys) * 2, delimiter="\t"),
    "doccano.json": lambda ys: json.dumps(each(doccano, ys)),
    "doccano-data.jsonl": lambda ys: lines(each(lambda n, y: doccano(n, y, "data"), ys)),
    "doccano.csv": lambda ys: table(each(lambda n, y: doccano(n, "#".join(y)), ys)),
    "doccano-old.jsonl": lambda ys: lines(each(old_doccano, ys)),
    "doccano-old.csv": lambda ys: table(
        [
            {"id": n, "text": TEXTS[n], "label": label, "user": 1, "annotation_approver": ""}
            for n, y in enumerate(ys)
            for label in y
        ]
    ),
    "doccano-spans.jsonl": lambda ys: lines(each(lambda n, y: doccano(n, [[4, 10, x] for x in y]), ys)),
    "doccano-intents.jsonl": lambda ys: lines(
        each(lambda n, y: {"text": TEXTS[n], "cats": y, "entities": [[4, 10, y[0]]]}, ys)
    ),
    "doccano.zip": lambda ys: zipped({"all.jsonl": lines(each(doccano, ys)), "__MACOSX/._all.jsonl": "\0"}),
    "doccano-people.zip": lambda ys: zipped(
        {f"user{k}.jsonl": lines(each(lambda n, y, k=k: doccano(n, y * (n % 2 == k)), ys)) for k in (0, 1)}
    ),
    "prodigy-choice.jsonl": lambda ys: lines(each(lambda n, y: prodigy(n, accept=y), ys)),
    "prodigy-numbers.jsonl": lambda ys: lines(
        each(
            lambda n, y: prodigy(n, options=OPTIONS, accept=[o["id"] for o in OPTIONS if o["text"] in y]), ys
        )
    ),
    "prodigy-spans.jsonl": lambda ys: lines(
        each(lambda n, y: prodigy(n, spans=[SPAN | {"label": x} for x in y]), ys)
    ),
    "prodigy-binary.jsonl": lambda ys: lines(
        prodigy(n, label=option["text"], answer="accept" if option["text"] in y else "reject")
        for n, y in enumerate(ys)
        for option in OPTIONS
    ),
}


def answers(rows):
    return [(row.text, sorted(row.answers) if row.label is None else [row.label]) for row in rows]


@pytest.mark.parametrize("labels", [ONE, MANY], ids=["one", "many"])
@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_gives_the_same_rows(write, name, labels):
    path = write(name, EXPORTS[name](labels))
    rows = read_examples(path, DataSettings())[0]
    assert answers(rows) == list(zip(TEXTS, labels, strict=True))
    if any(part in name for part in ("spans", "intents", "min", "studio.csv")):
        assert all(row.marked(given[0]) == ((4, 10),) for row, given in zip(rows, labels, strict=True))
    assert {text for text, _ in stream_texts(path, DataSettings(), print)} == set(TEXTS)


@pytest.mark.parametrize(
    "shape", ["{labels} {text}", "{text} {labels}", "{labels}\t{text}", "{labels} , {text}"]
)
def test_fasttexts_labels_may_stand_at_either_end(write, shape):
    given = [["a", "b"], ["a"], []] * 4
    written = [
        shape.format(text=t, labels=" ".join(f"__label__{x}" for x in y))
        for t, y in zip(TEXTS, given, strict=True)
    ]
    rows = read_examples(write("rows.txt", "\n".join(written)), DataSettings())[0]
    assert answers(rows) == [(text, y) for text, y in zip(TEXTS, given, strict=True) if y]


def test_sentences_that_open_alike_are_not_labels(write):
    with pytest.raises(RationaleError, match="only one column"):
        check(write("rows.txt", "I like it a lot\nThe lid is cracked\n" * 6), DataSettings())


def test_annotators_vote_unless_one_is_the_ground_truth(write):
    a, b = [result(choices=["a"])], [result(choices=["b"])]
    tasks = [task(0, a, a, b), task(1, a, b), task(2, a, b, b), task(3, a, b)]
    tasks[2]["annotations"][0]["ground_truth"] = tasks[3]["annotations"][1]["was_cancelled"] = True
    rows, notices = read_examples(write("tasks.json", json.dumps(tasks)), DataSettings())
    assert [row.label for row in rows] == ["a", "b", "a", "a"]
    assert "disagree on 2 texts" in notices[1] and "item 1, item 2" in notices[1]


def test_each_control_of_label_studio_is_a_target(write):
    def controls(n):
        return [
            result(choices=ONE[n]),
            result("stars", rating=n % 5 + 1),
            result("path", taxonomy=[["a", "bc"[n % 2]]]),
        ]

    full = write("full.json", json.dumps([task(n, controls(n)) for n in range(12)]))
    rows = [
        {
            "text": TEXTS[n],
            "id": n,
            "team": ONE[n][0],
            **{r["from_name"]: [r["value"]] for r in controls(n)[1:]},
            **KEPT,
        }
        for n in range(12)
    ]
    for path in (full, write("min.json", json.dumps(rows))):
        assert read_examples(path, DataSettings())[0][1].answers == {
            "team": "late post",
            "stars": 2,
            "path": "a > c",
        }
        assert read_examples(path, DataSettings(label_column="stars", task="regression"))[0][1].value == 2
    assert check(full, DataSettings(label_column="data.source"))["labels"] == {"web": 8, "mail": 4}


def test_prodigy_with_one_label_has_rejections_as_the_other_class(write):
    rows = [prodigy(n, label="SPAM", answer=("accept", "reject", "ignore")[n % 3]) for n in range(12)]
    report = check(write("spam.jsonl", lines(rows)), DataSettings())
    assert (report["labels"], report["skipped"]) == ({"SPAM": 4, "not SPAM": 4}, 4)


def test_an_archive_of_splits_is_not_pooled(write):
    rows = lines(each(doccano, ONE))
    with pytest.raises(RationaleError, match=r"holds 'train.jsonl', 'test.jsonl'. Unzip"):
        check(write("all.zip", zipped({"train.jsonl": rows, "test.jsonl": rows})), DataSettings())


CLASSES = {"_type": "ClassLabel", "names": ["billing", "urgent", "late post"]}


@pytest.mark.parametrize(
    "feature", [[CLASSES], *({"_type": kind, "feature": CLASSES} for kind in ("Sequence", "List"))]
)
def test_hugging_faces_numbers_get_their_names(tmp_path, feature):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = arrow.table(
        {"text": TEXTS, "what": [[CLASSES["names"].index(label) for label in row] for row in MANY]},
        metadata={"huggingface": json.dumps({"info": {"features": {"what": feature}}})},
    )
    parquet.write_table(rows, tmp_path / "rows.parquet")
    (tmp_path / "saved").mkdir()
    for number in (0, 1):
        with arrow.ipc.new_stream(tmp_path / f"saved/data-0000{number}-of-00002.arrow", rows.schema) as shard:
            shard.write(rows.slice(6 * number, 6))
    with arrow.ipc.new_file(tmp_path / "rows.feather", rows.schema) as file:
        file.write(rows)
    for name in ("rows.parquet", "saved", "rows.feather"):
        assert answers(read_examples(tmp_path / name, DataSettings())[0]) == list(
            zip(TEXTS, MANY, strict=True)
        )


def explained(write, format, others):
    texts = ["@ann so late", "=1+1 is late", "'=it is late", "- very late"] * 3
    rows = [
        Explanation(
            text=text,
            label="guess",
            probabilities={"guess": 1.0},
            spans=[Span(len(text) - 4, len(text), "late")],
            status="ok",
            truncated=False,
            needs_review=False,
            model="m",
        )
        for text in texts
    ]
    write_explanations(zip(rows, others, strict=True), format, out := io.StringIO())
    return write(f"out.{format}", out.getvalue()), texts


@pytest.mark.parametrize("format", ["csv", "jsonl"])
@pytest.mark.parametrize("column", ["label", "team"])
def test_our_own_output_reads_back_with_the_true_labels(write, format, column):
    path, texts = explained(write, format, [{column: label} for label in ("+ve", "-ve")] * 6)
    rows = read_examples(path, DataSettings(rationale_column="spans"), preferred_columns=("text", column))[0]
    assert [(row.text, row.label) for row in rows] == list(zip(texts, ["+ve", "-ve"] * 6, strict=True))
    assert {row.text[start:end] for row in rows for start, end in row.rationale} == {"late"}
    assert check(path, DataSettings())["labels"] == {"+ve": 6, "-ve": 6}
    assert check(path, DataSettings(label_column="label"))["labels"] == {"guess": 12}
    notices = []
    assert [text for text, _ in stream_texts(path, DataSettings(), notices.append)] == texts
    assert "prose" not in " ".join(notices)


def test_predictions_stand_in_for_labels_only_with_a_warning(write):
    report = check(explained(write, "csv", [{"id": n} for n in range(12)])[0], DataSettings())
    assert report["labels"] == {"guess": 12} and "own predictions" in report["warnings"][0]


def test_an_export_in_a_data_frame_is_recognised():
    tasks = each(lambda n, y: task(n, [result(choices=y)]), ONE)
    frame = {key: [row[key] for row in tasks] for key in tasks[0]}
    assert check(frame, DataSettings())["labels"] == {"billing": 6, "late post": 6}
