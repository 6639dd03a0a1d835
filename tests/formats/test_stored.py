"""What an earlier release stored goes on working, and what a later one stored is refused."""

import itertools
import json
import re
import tarfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from program import TRAIN_SAMPLE, invoke, refusal

import tp_rationale
from tp_rationale.errors import RationaleError
from tp_rationale.examples import Dataset
from tp_rationale.migrations import RETIRED
from tp_rationale.pipeline import train_on
from tp_rationale.settings import config
from tp_rationale.settings.defaults import Profile, fill_defaults
from tp_rationale.settings.presets import load_config
from tp_rationale.store import metadata
from tp_rationale.training import checkpoints

HOME = Path(__file__).parent


@pytest.fixture(params=range(1, metadata.FORMAT_VERSION + 1), ids="format {}".format)
def stored(request):
    return HOME / str(request.param)


@pytest.fixture
def recorded(stored):
    return json.loads((stored / "recorded.json").read_text())


def unpack(archive, folder):
    with tarfile.open(archive) as file:
        file.extractall(folder, filter="data")
    return folder


def opened(archive, folder):
    if (rows := archive.with_name("rows.tar.gz")).exists():
        unpack(rows, folder / "fixture.rows")
    return tp_rationale.load(unpack(archive, folder / "fixture/1"))


@pytest.fixture
def model(stored, tmp_path):
    return opened(stored / "model.tar.gz", tmp_path)


@pytest.fixture(
    params=sorted(HOME.glob("**/model.tar.*")), ids=lambda path: str(path.parent.relative_to(HOME))
)
def any_model(request, tmp_path):
    """Each stored model with its answers. `1/relations` has a fine-tuned transformer and a voting teacher."""
    answers = json.loads((request.param.parent / "recorded.json").read_text())["answers"]
    return opened(request.param, tmp_path), answers


def assert_repeats(found, recorded):
    """Compare JSON values. Keys may have been added, and numbers may differ in their last digits."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert_repeats(found[key], value)
    else:
        assert found == (pytest.approx(recorded, abs=1e-4) if isinstance(recorded, float) else recorded)


def test_a_stored_model_gives_its_recorded_answers(any_model):
    model, answers = any_model
    assert sum(bool(answer["spans"]) for answer in answers) > 2
    for each, answer in zip(model.explain([answer["text"] for answer in answers]), answers, strict=True):
        assert_repeats(each.to_dict(), answer)


def test_it_is_asked_what_if_and_evaluated_through_its_own_graph(any_model):
    model, answers = any_model
    for answer in answers[:3]:
        for name, own in answer.get("targets", {None: answer}).items():
            if own.get("basis") != "whole_text":
                spans = [(span["start"], span["end"]) for span in own["spans"]]
                again = model.what_if(answer["text"], spans, name).to_dict()
                assert_repeats(again, {key: own[key] for key in own.keys() & {"probabilities", "value"}})
    assert model.history()[-1]["accuracy"] == model.scores["accuracy"]
    if not model.targets.several:
        dev = model.split("dev")
        scores = model.evaluate([row.text for row in dev], [row.label for row in dev], quick=True)
        assert scores["accuracy"] == pytest.approx(model.scores["accuracy"])


def test_it_is_reviewed_calibrated_and_promoted(stored, model):
    assert model.evaluate()["examples"] == len(model.split("test"))
    assert len(model.review(limit=3)) == 3
    texts = [row.text for row in model.split("test")]
    candidate = tp_rationale.calibrate(model, 0.99, candidate=True)
    promoted = tp_rationale.promote(candidate.path)
    assert promoted.path.name == "2" and promoted.config.required_accuracy == 0.99
    assert not list(promoted.path.rglob("*.jsonl.gz")) and promoted.split("test") == model.split("test")
    assert [each.spans for each in promoted.explain(texts)] == [each.spans for each in model.explain(texts)]


def test_no_changed_byte_of_model_json_changes_its_meaning_unnoticed(tmp_path):
    folder = unpack(HOME / f"{metadata.FORMAT_VERSION}/model.tar.gz", tmp_path)
    path, meaning, refused = folder / "assets.extra/model.json", metadata.read_metadata(folder), 0
    sound = path.read_bytes()
    with path.open("r+b", buffering=0) as file:
        for place, bits in itertools.product(range(len(sound)), (0x01, 0x03)):
            file.seek(0)
            file.write(sound[:place] + bytes([sound[place] ^ bits]) + sound[place + 1 :])
            try:
                assert metadata.read_metadata(folder) == meaning
            except RationaleError:
                refused += 1
    assert refused > 1.9 * len(sound)  # a number's last digit may not matter


@pytest.fixture
def first_format(tmp_path):
    """Return a function that opens the model of format 1 with some of its `model.json` replaced."""
    path = unpack(HOME / "1/model.tar.gz", tmp_path / "1") / "assets.extra/model.json"
    sound = path.read_text()

    def changed(old, new, start=0):
        path.write_text(sound[:start] + sound[start:].replace(old, new, 1))
        return tp_rationale.load(tmp_path / "1")

    changed.sound = sound
    return changed


def test_a_changed_label_of_format_1_is_caught(first_format):
    with pytest.raises(RationaleError, match="names other classes"):
        first_format('"positive"', '"posirive"').explain("a thick head")


def test_a_changed_key_of_format_1_is_one_message_or_one_that_nothing_reads(first_format):
    unread = set()
    for key in re.finditer(r'"([^"]+)":', first_format.sound):
        try:
            model = first_format(key[0], f'"{key[1][:-1]}#":', key.start())
            model.verify()
            assert model.config.name == "fixture" and model.split("dev") and model.history()
            unread.add(key[1])
        except RationaleError as error:
            assert "The model is damaged" in str(error)
    stored = json.loads(first_format.sound)
    described = {"seed", "libraries", *stored["libraries"], *stored["scores"], *stored["data"]["hashes"]}
    assert unread <= described | {name for name in stored["files"] if name.startswith("assets.extra")}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("", {"unit": "token", "members": ("bilstm",), "default_label": "none", "fit_budget": False}),
        ("recipe: dr", {"variant": "lei", "evidence": "gradient"}),
        ("unit: phrase", {"unit": "phrase", "variant": "introspective-minimax"}),
    ],
)
def test_a_config_of_format_1_has_its_old_defaults_under_all_that_it_states(tmp_path, lines, expected):
    (tmp_path / "task.yaml").write_text(f"format_version: 1\n{lines}")
    decided = fill_defaults(load_config(tmp_path / "task.yaml", {}), Profile(np.full(9000, 400), np.ones(2)))
    assert {key: getattr(decided, key) for key in expected} == expected


def test_a_presets_run_of_format_1_goes_on_with_its_own_settings_however_often_it_stops(tmp_path):
    run = unpack(HOME / "1/checkpoint.tar.gz", tmp_path / "unfinished/run")
    stored, asked = json.loads((run / "run.json").read_text())["manifest"], {"name": "fixture", "units": 8}
    for _ in range(2):
        found = checkpoints.as_started(tmp_path, load_config("beer-single", asked), asked)
        assert (found.members, found.unit, found.game_steps) == (("bilstm",), "token", 30)
        opened = checkpoints.open_run(tmp_path, stored | found.model_dump(), set(), True, True, print)
        with pytest.raises(KeyboardInterrupt), opened as folder:
            assert folder == run
            raise KeyboardInterrupt
    other = load_config("beer-single", asked | {"units": 9})
    assert checkpoints.as_started(tmp_path, other, asked) is other


def test_a_presets_run_of_format_2_keeps_its_classifier_and_plays_again_without_a_prior(tmp_path):
    path = unpack(HOME / "2/checkpoint.tar.gz", tmp_path / "unfinished/run") / "run.json"
    described, asked = json.loads(path.read_text()), {"name": "fixture"}
    stored = described["manifest"]
    stored |= {"unit": "word"}
    path.write_text(json.dumps(described))
    started = checkpoints.as_started(tmp_path, load_config("beer-single", asked), asked)
    assert (started.game_steps, started.lstm_window) == (30, None)
    manifest = {key: value for key, value in stored.items() if key not in RETIRED} | started.model_dump()
    with checkpoints.open_run(tmp_path, manifest, set(), True, True, print) as folder:
        assert folder == path.parent
        assert {file.stem for file in folder.glob("*.npz")} == {"vectors", "classifier", "full_text"}


def test_a_stored_config_keeps_its_meaning(stored):
    written = yaml.safe_load((stored / "config.yaml").read_text())
    kept = {key: value for key, value in written.items() if key not in RETIRED and value != "members"}
    assert load_config(stored / "config.yaml", {}).model_dump(include=set(kept)) == kept


def test_a_stored_checkpoint_resumes(stored, model, recorded, tmp_path):
    class Finished(Exception):
        pass

    class Watch(tp_rationale.Listener):
        def advanced(self, phase, step, steps):
            if step < steps:
                taken.append([phase, step - 1])

        def checked(self, row):
            if row["phase"] == "final" and "accuracy" in row:
                raise Finished(row)

    taken = []
    unpack(stored / "checkpoint.tar.gz", tmp_path / "base/unfinished/run")
    questions = [target.question for target in model.targets if model.targets.several]
    dataset = Dataset(*map(model.split, ("train", "dev", "test")), questions=questions)
    with pytest.raises(Finished) as finished:
        train_on(load_config(stored / "config.yaml", {}), dataset, tmp_path / "base", Watch(), resume=True)
    redone = stored.name == "2"  # its members and their prior are gone
    phase, step = recorded["checkpoint"]
    assert next(each for each in taken if each[0] == phase) == [phase, 0 if redone else step]
    # Its last steps may draw other batches in another release.
    assert finished.value.args[0]["accuracy"] > model.scores["accuracy"] - 0.05


def test_a_fixture_is_small_and_names_no_machine(stored, tmp_path):
    for path in stored.rglob("*.*"):
        assert path.stat().st_size < 500 * 1024
        for file in unpack(path, tmp_path / path.name).rglob("*") if ".tar" in path.suffixes else [path]:
            assert file.is_dir() or not re.search(
                rb"/(tmp|home|root|Users)/|site-packages", file.read_bytes()
            )


def test_a_newer_model_is_refused(model):
    newer = metadata.FORMAT_VERSION + 1
    (model.path / "assets.extra/model.json").write_text(json.dumps({"format_version": newer}))
    message = refusal(invoke("explain", "a text", "--model", model.path), 1)
    assert f"has format version {newer}" in message and "Upgrade" in message


def test_a_newer_checkpoint_is_refused_and_kept(tmp_path):
    newer = checkpoints.FORMAT_VERSION + 1
    (run := tmp_path / "unfinished/run").mkdir(parents=True)
    (run / "run.json").write_text(json.dumps({"format_version": newer}))
    message = refusal(invoke(*TRAIN_SAMPLE, "--out", tmp_path, "--resume"), 1)
    assert f"has format version {newer}" in message and "Upgrade" in message
    assert (run / "run.json").exists()


def test_a_newer_config_is_refused_before_its_unknown_settings(tmp_path):
    newer = config.FORMAT_VERSION + 1
    (tmp_path / "task.yaml").write_text(f"from_the_future: 1\nformat_version: {newer}")
    message = refusal(invoke("train", tmp_path / "task.yaml"), 1)
    assert f"has format version {newer}" in message and "Upgrade" in message
