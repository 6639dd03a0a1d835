import dataclasses
import json
import shutil
import tarfile
from pathlib import Path

import pytest
from program import invoke, refusal

import tp_rationale
from tp_rationale.errors import UsageError

FORMATS = Path(__file__).parents[1] / "formats"
NEW = ["Huge tan head, but a murky body.", "Thin head, and thick lacing."]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def review(tiny_model):
    return lambda *arguments, **more: invoke("review", "--model", tiny_model.path, *arguments, **more)


def objects(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_training_rows_come_with_their_labels_and_a_reason(review, tiny_model):
    found = objects(review("--format", "jsonl", "--limit", 7))
    labels = {row.text: row.label for row in tiny_model.split("train") + tiny_model.split("dev")}
    assert len({line["text"] for line in found}) == 7
    assert all(line["given_label"] == labels[line["text"]] in line["reason"] for line in found)
    assert found[0].items() >= tiny_model.explain([found[0]["text"]])[0].to_dict().items()


def test_a_label_that_was_confirmed_is_not_questioned_again(tiny_model, monkeypatch):
    first, second, third = tiny_model.review(limit=3)
    lines = [{"text": first.text, "label": first.given_label}, {"text": second.text, "ignore": ["head"]}]
    monkeypatch.setattr(tiny_model, "corrections", lambda: lines)
    with pytest.warns(UserWarning, match="not questioned again"):
        assert [item.text for item in tiny_model.review(limit=2)] == [second.text, third.text]


def test_only_new_texts_are_offered_for_labelling(review, tiny_model):
    texts = [*NEW, NEW[0].upper(), " ", tiny_model.split("test")[0].text]
    Path("new.jsonl").write_text(
        "".join(json.dumps({"id": n, "text": t}) + "\n" for n, t in enumerate(texts))
    )
    found = objects(result := review("--input", "new.jsonl", "--format", "jsonl"))
    assert {line["id"]: line["text"] for line in found if "given_label" not in line} == dict(enumerate(NEW))
    assert "copies of another (1), no words (1), already among the model's rows (1)" in result.stderr
    assert [item.text for item in tiny_model.review(NEW)] == [line["text"] for line in found]


@pytest.mark.parametrize(("name", "start"), [("q.html", b"<!doctype"), ("q.xlsx", b"PK"), ("q.json", b"[")])
def test_the_extension_chooses_the_format(review, name, start):
    result = review("--input", "-", "--output", name, stdin="\n".join(NEW))
    assert f"Wrote 2 texts to {name}." in result.stderr
    assert Path(name).read_bytes().startswith(start)
    assert Path("q.config.xml").exists() == (name == "q.json")


def test_explain_writes_tasks_too(tiny_model):
    invoke(
        "explain", "--model", tiny_model.path, NEW[0], "--format", "label-studio", "--output", "tasks.json"
    )
    (task,) = json.loads(Path("tasks.json").read_text())
    assert task["predictions"][0]["result"][0]["value"] == {"choices": [tiny_model.explain(NEW)[0].label]}
    assert 'value="positive"' in Path("tasks.config.xml").read_text()


def test_refusals_leave_no_file(review, tiny_model):
    assert "cannot write a .csv" in refusal(review("--output", "q.csv"), 2)
    assert "give --input" in refusal(review("--text-column", "body"), 2)
    known = tiny_model.split("train")[0].text
    assert "No text is left" in refusal(review("--input", "-", "--output", "q.html", stdin=known), 1)
    for wrong in ({"output": "q.csv"}, {"limit": 0}, {"format": "html"}):
        with pytest.raises(UsageError):
            tiny_model.review(**wrong)
    assert not list(Path().iterdir())


def test_a_file_of_answers_is_not_replaced(review):
    for _ in range(2):
        assert review("--output", "q.jsonl", "--limit", 3).exit_code == 0
    Path("q.jsonl").write_text(answers := '{"text": "Thin head", "label": "negative"}')
    assert "q.jsonl may hold someone's answers" in refusal(review("--output", "q.jsonl"), 2)
    assert Path("q.jsonl").read_text() == answers


def test_a_training_row_comes_with_its_own_marks(tiny_model, monkeypatch):
    rows = {name: tiny_model.split(name) for name in ("train", "dev", "test")}
    marked = {name: [dataclasses.replace(row, rationale=((0, 2),)) for row in rows[name]] for name in rows}
    monkeypatch.setattr(tiny_model, "split", marked.get)
    assert [item.given_marks for item in tiny_model.review(limit=2)] == [{"": ((0, 2),)}] * 2


def test_a_copy_without_its_rows_ranks_only_new_texts(tiny_model):
    shutil.copytree(tiny_model.path, "copy")
    assert "has no train rows" in refusal(invoke("review", "--model", "copy"), 1)
    assert len(tp_rationale.load("copy").review(NEW)) == 2


@pytest.mark.parametrize("version", ["1", "2"])
def test_stored_models_need_no_held_out_outputs(version):
    with tarfile.open(FORMATS / version / "model.tar.gz") as file:
        file.extractall("old", filter=lambda member, _: None if "held_out" in member.name else member)
    model = tp_rationale.load("old")
    rows = {row.text: row for row in model.split("train") + model.split("dev")}
    queue = model.review(limit=3, output="q.html")
    assert len(queue) == 3
    for item in queue:
        assert list(item.given.values()) == [rows[item.text].answer(each.question) for each in model.targets]
    assert [item.text for item in model.review(NEW[:1])] == NEW[:1]
