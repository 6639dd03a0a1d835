"""Versions appear whole and in order, and a candidate is served only once it has passed the gate."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from program import copy_model, invoke, refusal

import tp_rationale
from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.errors import RationaleError
from tp_rationale.store import export, folders


@pytest.fixture
def base(exports, tmp_path):
    """A base folder that serves a model which has learnt the sample."""
    return copy_model(exports["introspective-minimax"], tmp_path / "base/1").parent


def served(base):
    return [int(path.name) for path in folders.versions(base)]


def test_each_training_adds_a_version_and_nothing_else(exports):
    base = exports["phrases"].parent
    assert sorted(path.name for path in base.iterdir()) == ["1", "2"]
    assert tp_rationale.load(base).reads_phrases


def test_trainings_that_end_together_get_a_number_each(tmp_path, monkeypatch):
    drafts = [tmp_path / f"draft-{number}" for number in range(4)]
    for draft in drafts:
        draft.mkdir()
        (draft / "saved_model.pb").write_text(draft.name)
    everyone, versions = threading.Barrier(len(drafts)), folders.versions

    def look_together(folder):
        found = versions(folder)
        everyone.wait()
        return found

    monkeypatch.setattr(folders, "versions", look_together)
    with ThreadPoolExecutor(len(drafts)) as pool:
        published = list(pool.map(folders.publish, drafts, [tmp_path / "base"] * len(drafts)))
    assert sorted(path.name for path in published) == ["1", "2", "3", "4"]
    assert [(path / "saved_model.pb").read_text() for path in published] == [draft.name for draft in drafts]


def test_an_export_that_answers_otherwise_than_the_players_is_refused(exports):
    model = tp_rationale.load(exports["introspective-minimax"])
    dev = [row.text for row in model.split("dev")[:8]]

    def graph(texts, wrong=0):
        outputs = model.served.run(texts.numpy())
        outputs["probabilities"][len(texts) - wrong :] += 0.01
        return outputs

    export.verify_export(model.path, graph, dev)
    with pytest.raises(RationaleError, match="was not published"):
        export.verify_export(model.path, lambda texts: graph(texts, wrong=2), dev)


def test_the_highest_version_is_by_number(tmp_path):
    for name in ("9", "10", "candidates/11", "12.old"):
        (tmp_path / name).mkdir(parents=True)
    assert folders.find_model(tmp_path) == tmp_path / "10"


def test_a_candidate_is_not_served_until_it_is_promoted(exports, tmp_path):
    base = shutil.copytree(exports["lei"].parents[1], tmp_path / "base")
    assert served(base) == []
    assert "has only candidates" in refusal(invoke("explain", "a text", "--model", base), 1)
    assert invoke("promote", base).exit_code == 0
    assert served(base) == [1]
    assert "There is no candidate" in refusal(invoke("promote", base), 1)


def test_an_equal_candidate_passes_and_can_be_rolled_back(base):
    copy_model(base / "1", base / "candidates/1")
    result = invoke("promote", base, "--dry-run")
    assert result.exit_code == 0 and served(base) == [1]
    assert "On the same 400 rows (synthetic sample)" in result.stdout
    assert "Gain: +0.0%" in result.stdout and "Changed labels: 0" in result.stdout

    assert "Now served: beer-single-sample/2@" in invoke("promote", base).stderr
    assert "Now served: beer-single-sample/1@" in invoke("promote", base, "--rollback").stderr
    assert served(base) == [1]
    assert "no earlier version" in refusal(invoke("promote", base, "--rollback"), 1)

    assert invoke("promote", base / "withdrawn/2", "--force").exit_code == 0
    assert served(base) == [1, 3]  # a server or a log never sees one number twice


def test_a_worse_candidate_is_kept_back_unless_forced(exports, base, tmp_path):
    candidate = copy_model(exports["lei"], base / "candidates/1")
    texts = [row.text for row in beer_reviews(200, seed=2)]
    old, new = ([each.label for each in tp_rationale.load(path).explain(texts)] for path in (base, candidate))
    rows = [{"text": text, "label": label} for text, label in zip(texts, old, strict=True)]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = invoke("promote", base, "--data", tmp_path / "rows.jsonl", "--format", "json")
    assert result.exit_code == 1 and "Not promoted: it scores worse" in result.stderr
    assert served(base) == [1]

    found = json.loads(result.stdout)
    changes = [pair for pair in zip(old, new, strict=True) if pair[0] != pair[1]]
    assert (found["changed_labels"], found["now_wrong"], found["now_right"]) == (
        len(changes),
        len(changes),
        0,
    )
    assert (found["served"]["accuracy"], found["gain"]) == pytest.approx((1, -len(changes) / 200))
    commonest = found["commonest_changes"][0]
    assert commonest["rows"] == changes.count((commonest["from"], commonest["to"]))
    assert (found["added_classes"], found["removed_classes"]) == (["très bon"], [])

    assert invoke("promote", base, "--force").exit_code == 0
    assert served(base) == [1, 2]


def test_a_lost_class_and_the_sample_are_objections(exports, tmp_path):
    base = copy_model(exports["lei"], tmp_path / "base/1").parent
    copy_model(exports["introspective-minimax"], base / "candidates/1")
    result = invoke("promote", base)
    assert "Classes added: none\nClasses removed: très bon" in result.stdout
    assert (
        "Not promoted: it lacks the classes très bon; it was trained on the synthetic sample" in result.stderr
    )
    assert result.exit_code == 1 and served(base) == [1]


def test_rows_that_the_served_model_has_seen_are_left_out(exports):
    model = tp_rationale.load(exports["introspective-minimax"])
    rows = model.split("train")[:300] + model.split("dev")[:90] + model.split("test")[:10]
    data = {"text": [row.text for row in rows], "label": [row.label for row in rows]}
    found = tp_rationale.compare(model, model, data)
    assert found["examples"] == 10 and "With so few rows (10)" in " ".join(found["notices"])


def test_ratings_are_compared_by_their_squared_error(exports):
    model = tp_rationale.load(exports["minimax regression transformer"])
    rows = model.split("test")
    errors = [
        each.value - row.value for each, row in zip(model.explain([r.text for r in rows]), rows, strict=True)
    ]
    found = tp_rationale.compare(model, model)
    assert found["candidate"]["mse"] == pytest.approx(sum(error**2 for error in errors) / len(rows))
    assert found["objections"] == []


def test_another_task_cannot_be_compared(exports, base):
    copy_model(exports["introspective relation"], base / "candidates/1")
    assert "cannot be compared" in refusal(invoke("promote", base), 2)


@pytest.mark.parametrize(
    ("sound", "damaged", "flag"), [("1", "candidates/1", "--force"), ("2", "1", "--rollback")]
)
def test_a_damaged_model_never_becomes_the_served_one(base, sound, damaged, flag):
    copy_model(base / "1", base / ({sound, damaged} - {"1"}).pop())
    (base / damaged / "assets.extra/tf_serving_warmup_requests").write_bytes(b"cut")
    assert "The model is damaged" in refusal(invoke("promote", base, flag), 1)
    assert folders.find_model(base) == base / sound
