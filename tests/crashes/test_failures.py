"""Each failure is caused for real. It gives one message, and leaves earlier models as they were."""

import contextlib
import ctypes
import os
import resource
import shutil
import sys

import pytest
from program import TRAIN_SAMPLE, copy_model, invoke, options, refusal, train_on_sample
from tiny import TINY

import tp_rationale
from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.runtime import load_tensorflow


@pytest.fixture
def model(tmp_path, tmp_path_factory):
    return copy_model(train_on_sample(tmp_path_factory).model, tmp_path / "base" / "1")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@contextlib.contextmanager
def room_for(size):
    """Have the system refuse to write a file past `size` bytes, as it does when the disk is full."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextlib.contextmanager
def read_only(folder):
    """Forbid writing in a folder. Root gives up the capability to write there all the same."""
    overrides = sys.platform == "linux" and os.geteuid() == 0
    header, held = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    if overrides:
        libc, dac_override = ctypes.CDLL(None), 1 << 1
        assert libc.capget(header, held) == 0
        assert libc.capset(header, (ctypes.c_uint32 * 6)(held[0] & ~dac_override, *held[1:])) == 0
    folder.chmod(0o555)
    try:
        yield
    finally:
        folder.chmod(0o755)
        if overrides:
            libc.capset(header, held)


def test_a_full_disk_during_export_keeps_the_run(stopped, model):
    base, before = model.parent, contents(model)
    shutil.copytree(stopped["SIGKILL"].base, base, dirs_exist_ok=True)
    stages = set(base.glob("unfinished/*/*.npz"))
    with room_for(200_000):
        message = refusal(invoke(*TRAIN_SAMPLE, "--out", base, "--resume"), 1)
    assert "File too large" in message and "--resume continues it" in message
    assert sorted(path.name for path in base.iterdir()) == ["1", "unfinished"]
    assert contents(model) == before
    assert set(base.glob("unfinished/*/*.npz")) == stages
    assert not list(base.glob("unfinished/*/draft"))


def test_a_full_disk_at_the_first_checkpoint_leaves_nothing(tmp_path):
    with room_for(6000):
        message = refusal(invoke(*TRAIN_SAMPLE, "--out", tmp_path / "base"), 1)
    assert "vectors.npz: File too large. Free some space" in message
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_leaves_an_earlier_output_as_it_was(model, tmp_path):
    (output := tmp_path / "out" / "answers.jsonl").parent.mkdir()
    output.write_text("earlier")
    with room_for(6000):
        result = invoke("explain", *["a thick head"] * 200, "--model", model, "--output", output)
    assert "Cannot write" in refusal(result, 1)
    assert contents(output.parent) == {output: b"earlier"}


def test_a_read_only_folder_is_refused_before_training(model):
    with read_only(model.parent):
        result = invoke(*TRAIN_SAMPLE, "--out", model.parent)
    assert f"Cannot write {model.parent}: Permission denied" in refusal(result, 1)
    assert "Dev accuracy" not in result.stderr
    assert list(model.parent.iterdir()) == [model]


@pytest.mark.parametrize("name", ["run.json", "vectors.npz", "classifier.progress.npz"])
def test_a_damaged_checkpoint_is_named(unfinished, name):
    path = unfinished / name
    path.write_bytes(path.read_bytes()[:-30])
    assert f"{path} is damaged" in refusal(
        invoke(*TRAIN_SAMPLE, "--out", unfinished.parents[1], "--resume"), 1
    )
    assert (unfinished / "run.json").exists()


@pytest.mark.parametrize("damage", [flip_a_bit, os.remove])
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("saved_model.pb", ["explain", "a text"]),
        ("variables/variables.index", ["explain", "a text"]),
        ("variables/variables.data-00000-of-00001", ["explain", "a text"]),
    ],
)
def test_a_damaged_model_is_named(model, name, command, damage):
    damage(model / name)
    assert f"damaged: {model / name} " in refusal(invoke(*command, "--model", model.parent), 1)


def test_damaged_rows_are_named_and_rows_that_were_left_out_are_asked_for(model):
    flip_a_bit(rows := tp_rationale.load(model).rows_file("test"))
    assert f"damaged: {rows} " in refusal(invoke("evaluate", "--model", model), 1)
    rows.unlink()
    assert "test rows are not in" in refusal(invoke("evaluate", "--model", model), 1)


@pytest.mark.parametrize("content", ["", "[]", '{"format_version": 1}', '{"format_version": Infinity}'])
def test_damaged_metadata_is_named(model, content):
    (model / "assets.extra/model.json").write_text(content)
    assert "model.json is missing or unreadable" in refusal(invoke("explain", "a text", "--model", model), 1)


@pytest.mark.parametrize("steps", [100, 1], ids=["within a phase", "on its last step"])
def test_a_loss_that_turns_nan_publishes_nothing(model, steps):
    too_fast = options({"classifier_rate": 1e40, "classifier_steps": steps})
    result = invoke(*TRAIN_SAMPLE, "--out", model.parent, *too_fast)
    assert "of the classifier phase, so no model was saved. Lower the learning rates" in refusal(result, 1)
    assert tp_rationale.load(model.parent).path == model


def test_one_huge_row_does_not_blow_up_a_batch(tmp_path, monkeypatch):
    class OneEpoch(tp_rationale.Listener):
        def notice(self, message):
            notices.append(message)

        def advanced(self, phase, step, steps):
            if sum(texts for texts, _ in shapes) >= len(labels):
                raise KeyboardInterrupt

    rows, notices, shapes = beer_reviews(160), [], []
    texts, labels = [row.text for row in rows], [row.label for row in rows]
    dev = texts[:20], labels[:20]
    texts, labels = ["thick head " * 50_000, *texts[20:]], labels[19:]

    load_tensorflow()
    from tp_rationale.training.batches import TrainingSet

    def measured(*arguments, batch=TrainingSet.batch):
        found = batch(*arguments)
        shapes.append(found.words.ids.shape)
        return found

    monkeypatch.setattr(TrainingSet, "batch", measured)
    with pytest.raises(KeyboardInterrupt):
        settings = TINY | {"classifier_steps": 100}
        tp_rationale.train(texts, labels, dev=dev, test=dev, out=tmp_path, progress=OneEpoch(), **settings)
    assert max(length for _, length in shapes) == 4096
    assert max(texts * length for texts, length in shapes) <= 12_000
    assert any("longer than max_length" in notice for notice in notices)
