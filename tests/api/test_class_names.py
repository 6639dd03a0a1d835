"""From no labels to the first ones, with a small BERT to which a text is like the words that it has."""

import json
import random
import shutil

import numpy as np
import pandas as pd
import pytest
from program import invoke, once, options, refusal
from tiny import write_bert

import tp_rationale
from tp_rationale.data.class_names import is_for_test, wordings
from tp_rationale.datasets.sources import load_dataset
from tp_rationale.encoders import hub
from tp_rationale.settings.presets import load_config

CUES = {"Amber": "amber", "dark_red": "ruby", "white": "white", "other": "dull"}
CLASSES = ["--class", "Amber", "--class", "dark_red=ruby", "--class", "white", "--class", "other"]
FILLERS = ("head", "foam", "color", "tan", "thick", "thin", "lacing", "good")


def notes(count, seed=0):
    """Seven in ten are of one class."""
    draw = random.Random(seed)
    labels = draw.choices(list(CUES), [7, 1, 1, 1], k=count)
    return {f"{CUES[label]} {' '.join(draw.sample(FILLERS, 3))} {CUES[label]}": label for label in labels}


def settings(folder):
    return options(
        {"vectors": "corpus", "sentence_encoders": folder / "bert", "game_steps": 4, "language": "en"}
    )


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    def fill(folder):
        (folder / "bert").mkdir()
        write_bert(folder / "bert", size=64, layers=1, context=0.02)
        texts = list(notes(900))
        pd.DataFrame({"text": texts, "priority": np.resize(["low", "high"], len(texts))}).to_csv(
            folder / "notes.csv", index=False
        )
        result = invoke("train", folder / "notes.csv", *CLASSES, "--out", folder / "m", *settings(folder))
        assert result.exit_code == 0, result.stderr
        (folder / "said.txt").write_text(result.stderr)

    return once(tmp_path_factory, "class-names", fill)


def test_names_alone_sort_skewed_texts_and_show_evidence(home):
    truth = notes(300, seed=1)
    answers = tp_rationale.load(home / "m").explain(list(truth))
    for label in CUES:
        assert np.mean([each.label == label for each in answers if truth[each.text] == label]) > 0.75
    assert all(each.spans[0].weight > 0 for each in answers if each.label != "other")
    assert {each.basis for each in answers if each.label == "other"} == {"whole_text"}


def test_nothing_is_said_that_is_not_known(home):
    model, said = tp_rationale.load(home / "m"), (home / "said.txt").read_text()
    assert "accuracy is not known" in said and "95% interval" not in said
    assert "ruby" in next(line for line in said.splitlines() if line.startswith("  'dark_red' ("))
    assert "accuracy" not in json.dumps([model.scores, model.history()])
    assert model.explain("amber head")[0].to_dict()["uncalibrated"]
    assert "labelled rows" in refusal(
        invoke("calibrate", "--model", home / "m", "--required-accuracy", 0.9), 1
    )
    truth = notes(60, seed=2)
    assert model.evaluate(list(truth), list(truth.values()))["accuracy"] > 0.75


def test_a_round_of_review_gives_an_honest_accuracy(home, tmp_path):
    for name in ("m", "m.rows"):
        shutil.copytree(home / name, tmp_path / name)
    base, truth = tmp_path / "m", notes(900)
    queue = [
        json.loads(line)
        for line in invoke("review", "--model", base, "--format", "jsonl").stdout.splitlines()
    ]
    drawn = {each["text"] for each in queue if "at random" in each["reason"]}
    assert (len(queue), len(drawn)) == (50, 15)
    lines = [json.dumps({"text": each["text"], "label": truth[each["text"]].upper()}) for each in queue]
    (tmp_path / "ann.jsonl").write_text("\n".join(lines))

    again = ["--corrections", tmp_path / "ann.jsonl", "--candidate", "--out", base, *settings(home)]
    result = invoke("train", home / "notes.csv", *again)
    assert "Accuracy on 15 test rows" in result.stderr and "New class" not in result.stderr
    model = tp_rationale.load(result.stdout.strip())
    assert model.labels == sorted(CUES) and model.scores["rows"] == 35
    assert {row.text for row in model.split("test")} == drawn
    assert not any(is_for_test(row.text) for row in model.split("train"))
    assert "uncalibrated" not in model.explain("amber head")[0].to_dict()
    assert {item.text for item in model.review()}.isdisjoint(each["text"] for each in queue)
    assert "On the same 15 rows" in invoke("promote", base, "--dry-run").output


def test_promote_asks_for_labels(home, tmp_path):
    for place in ("1", "candidates/1"):
        shutil.copytree(home / "m/1", tmp_path / "m" / place)
    assert "Only labels can tell" in refusal(invoke("promote", tmp_path / "m"), 1)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (["--class", "billing"], "add --class other"),
        (["--class", "0", "--class", "LABEL_1"], "describe it"),
        (["--class", "a b", "--class", "A B"], "a name of its own"),
        ([*CLASSES, "--quality", "fastest"], "need a sentence encoder"),
        ([*CLASSES, "--required-accuracy", "0.9"], "label some texts"),
    ],
)
def test_what_cannot_work_is_refused(home, tmp_path, given, said):
    assert said in refusal(invoke("train", home / "notes.csv", *given, "--out", tmp_path / "m"), 2)


def test_offline_it_says_what_to_do(home, tmp_path, monkeypatch):
    def unreachable(name):
        raise hub.HubUnreachableError("The hub cannot be reached.")

    monkeypatch.setattr("tp_rationale.encoders.transformer.open_pretrained", unreachable)
    monkeypatch.setattr(hub, "open_pretrained", unreachable)
    result = invoke("train", home / "notes.csv", *CLASSES, "--out", tmp_path / "m")
    assert "sentence_encoders=DIR" in refusal(result, 1)


@pytest.mark.parametrize(
    ("name", "description", "expected"),
    [
        ("card_arrival", "", ["card arrival"]),
        ("LateFlight", "", ["late flight"]),
        ("退款", "", ["退款"]),
        ("2", "a late parcel; it never came", ["a late parcel", "it never came"]),
        ("Topic 7", "", []),
    ],
)
def test_names_as_people_write_them(name, description, expected):
    assert wordings(name, description) == expected


@pytest.mark.parametrize(
    "classes",
    [
        "[billing, delivery=late; lost]",
        "{billing: , delivery: [late, lost]}",
        "[billing, {delivery: late; lost}]",
    ],
)
def test_a_config_lists_or_maps_them(tmp_path, classes):
    (tmp_path / "c.yaml").write_text(f"classes: {classes}")
    assert load_config(tmp_path / "c.yaml", {}).classes == {"billing": "", "delivery": "late; lost"}


@pytest.mark.parametrize(
    ("name", "header", "row", "labelled"),
    [
        ("a.txt", [], "My parcel, number {0}, is late", 0),
        ("a.csv", ["text,label"], "My parcel {0} is late,", 0),
        ("a.csv", ["text,priority"], "My parcel {0} is late,{2}", 0),
        ("a.csv", ["text,label"], "My parcel {0} is late,{1}", 3),
        ("a.csv", ["text,priority,sorted by us"], "My parcel {0} is late,{2},{1}", 3),
    ],
)
def test_only_a_column_of_the_classes_holds_labels(tmp_path, name, header, row, labelled):
    rows = [row.format(n, "Billing" if n < 3 else "", ("low", "high")[n % 2]) for n in range(40)]
    (tmp_path / name).write_text("\n".join(header + rows))
    dataset = load_dataset(load_config(tmp_path / name, {"classes": ["billing", "delivery"]}))
    assert [each.label for each in dataset.train] == ["billing"] * labelled
    assert len(dataset.unlabelled) == 40 - labelled and dataset.unlabelled[-1].endswith("is late")


def test_classes_with_one_labelled_row_each_are_still_told_apart(home, tmp_path):
    words = [*CUES.values(), *FILLERS]
    texts = [f"{word} {word}" for word in words] + ["amber amber head", "amber amber foam", "ruby ruby tan"]
    labels = [str(words.index(text.split()[0])) for text in texts]
    quick = {"vectors": "corpus", "sentence_encoders": str(home / "bert"), "game_steps": 0, "progress": False}
    model = tp_rationale.train(texts, labels, out=tmp_path / "m", **quick)
    assert np.mean([each.label == str(number) for number, each in enumerate(model.explain(words))]) > 0.8
