"""Leaks, false assurance and misread texts, each with no unusual option."""

import gzip
import json
import pickle
import random
import stat
from pathlib import Path

import pandas as pd
import pytest
from program import copy_model, invoke, once, refusal
from tensorflow.core.protobuf import saved_model_pb2

import tp_rationale
from tp_rationale import pipeline
from tp_rationale.portable import PortableModel
from tp_rationale.store.metadata import read_metadata, write_metadata

SHAPES = Path(__file__).parents[1] / "data/shapes"
QUICK = {"vectors": "corpus", "corpus_size": 16, "game_steps": 0, "progress": False}
SECRETS = ("4111 2222 3333 9876", "zyxwvut")
SIGNATURE = "sent from my phone"


def notes():
    """Mail in HTML, short notes in four scripts, and four texts with a card number and a name."""
    mail = pd.read_csv(SHAPES / "html-mail.csv").rename(columns={"body": "text"})
    cards = pd.DataFrame(
        {"text": [f"Card {' of '.join(SECRETS)} failed {n} times" for n in range(6)], "label": "billing"}
    )
    rows = pd.concat([mail, cards, pd.read_csv(SHAPES / "spellings-train.csv")], ignore_index=True)
    return rows.assign(customer=[f"c{random.Random(text).randrange(300)}" for text in rows.text])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    def fill(folder):
        tp_rationale.train(notes(), out=folder / "m", ignore=SIGNATURE, group_column="customer", **QUICK)

    return tp_rationale.load(once(tmp_path_factory, "notes", fill) / "m")


def test_no_word_of_a_training_text_can_be_read_from_the_base_folder(model):
    files = [path for path in model.path.parent.rglob("*") if path.is_file()]
    contents = [path.read_bytes() for path in files] + [pickle.dumps(PortableModel.of(model))]
    assert not any(secret.encode() in each for each in contents for secret in (*SECRETS, "nuisance"))
    rows = model.rows_file("train")
    assert SECRETS[1].encode() in gzip.decompress(rows.read_bytes()) and rows.parent.name == "m.rows"
    assert [stat.S_IMODE(each.stat().st_mode) for each in (rows, rows.parent)] == [0o600, 0o700]


def test_a_long_number_is_read_by_its_shape(model):
    seen, other = model.explain([f"Card {number} failed" for number in (SECRETS[0], "5000 1234 5678 0001")])
    assert seen.probabilities == other.probabilities


def test_the_rows_are_found_after_the_base_folder_is_renamed(model, tmp_path):
    copy_model(model, tmp_path / "old/1").parent.rename(tmp_path / "new")
    assert tp_rationale.load(tmp_path / "new").split("test") == model.split("test")


@pytest.mark.parametrize("attack", ["WriteFile", "ReadFile", "the saver", "the saver as the restorer"])
def test_a_graph_that_could_touch_files_is_never_run(model, tmp_path, attack):
    folder = copy_model(model, tmp_path / "base/1", rows=False)
    saved = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    meta = saved.meta_graphs[0]
    if attack == "the saver":
        meta.graph_def.node[0].input.append("^" + meta.saver_def.save_tensor_name.partition(":")[0])
    elif "saver" in attack:
        meta.saver_def.restore_op_name = meta.saver_def.save_tensor_name
    else:
        meta.graph_def.library.function[0].node_def.add(name="added", op=attack)
    (folder / "saved_model.pb").write_bytes(saved.SerializeToString())
    write_metadata(folder, read_metadata(folder))
    message = refusal(invoke("explain", "a text", "--model", folder), 1)
    assert "It was not run" in message and ("SaveV2" if "saver" in attack else attack) in message


def test_markup_and_quoted_mail_are_neither_read_nor_shown(model):
    new = pd.read_csv(SHAPES / "html-mail-new-topic.csv")
    found = model.explain(list(new.body))
    assert [each.label for each in found] == list(new.label)
    assert not any(
        sign in span.text for each in found for span in each.spans for sign in ("<", "&", "{", "noted")
    )
    plain, coded, maths = model.explain(
        ["I don't get a code", "<b>I</b> don&#39;t get a&nbsp;code", "a <b and c> d"]
    )
    assert plain.probabilities == coded.probabilities and maths.spans[0].text == maths.text


def test_other_keyboards_and_normal_forms_get_the_same_probabilities(model):
    pairs = [json.loads(line) for line in (SHAPES / "spellings-pairs.jsonl").read_text("utf-8").splitlines()]
    for plain, typed in zip(
        *(model.explain([each[key] for each in pairs]) for key in ("plain", "text")), strict=True
    ):
        assert typed.probabilities == pytest.approx(plain.probabilities, abs=1e-5), typed.text


def disguised(rows):
    return [f"{row.text.upper()} {SIGNATURE}!" for row in rows], [row.label for row in rows]


def test_a_copy_without_its_rows_still_knows_what_it_learnt(model, tmp_path):
    bare = tp_rationale.load(copy_model(model, tmp_path / "base/1", rows=False))
    learnt, test = model.split("train")[:80] + model.split("dev")[:20], model.split("test")
    with pytest.warns(UserWarning, match="100 of the .* left out"):
        assert bare.evaluate(*disguised(learnt + test), quick=True)["examples"] == len(test)
    with pytest.raises(tp_rationale.RationaleError, match="has learnt from every row"):
        tp_rationale.calibrate(bare, 0.9, dev=disguised(learnt))
    with pytest.raises(tp_rationale.RationaleError, match="trained on every one"):
        tp_rationale.compare(bare, bare, dict(zip(("text", "label"), disguised(learnt), strict=True)))


def test_corrections_bring_no_test_row_into_training(model, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "train_on", lambda config, dataset, *_, **__: dataset)
    copy_model(model, tmp_path / "base/1")
    rows, test = notes().set_index("text"), model.split("test")
    copies = [{"text": text, "label": label} for text, label in zip(*disguised(test[:5]), strict=True)]
    related = {
        "text": "The same customer again",
        "label": "login",
        "customer": rows.customer[[test[0].text]].iloc[0],
    }
    corrections = [*copies, related, {"text": "A stranger writes", "label": "login"}]
    settings = QUICK | {"ignore": SIGNATURE, "group_column": "customer"}
    new = tp_rationale.train(notes(), out=tmp_path / "base", corrections=corrections, **settings)
    assert {row.text for row in new.train} - {row.text for row in model.split("train")} == {
        "A stranger writes"
    }


def test_a_candidate_is_promoted_once_and_supersedes_earlier_ones(model, tmp_path):
    first, second = (tp_rationale.load(copy_model(model, tmp_path / f"base/candidates/{n}")) for n in (1, 2))
    assert tp_rationale.promote(tmp_path / "base").path.name == "1"
    with pytest.raises(tp_rationale.RationaleError, match="A newer candidate"):
        tp_rationale.promote(tmp_path / "base")
    with pytest.raises(tp_rationale.RationaleError, match="promoted or replaced"):
        second.explain("a text")
    assert tp_rationale.calibrate(first, 0.9).path.name == "3"


def test_answers_that_cannot_go_together_need_review(tmp_path):
    rows = pd.read_csv(SHAPES / "hierarchy.csv")
    model = tp_rationale.train(rows, label_column=["department", "shelf"], out=tmp_path / "m", **QUICK)
    found = model.explain((SHAPES / "hierarchy-new.txt").read_text().splitlines())
    possible = set(zip(rows.department, rows.shelf, strict=True))
    odd = [tuple(own.label for own in each.targets.values()) not in possible for each in found]
    assert any(odd) and [each.needs_review for each in found] == [
        a or b.unfamiliar for a, b in zip(odd, found, strict=True)
    ]
