"""Stored files are data: damage in them is caught, and nothing in them is run."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from program import invoke, refusal

from tp_rationale.errors import RationaleError
from tp_rationale.files import read_arrays, write_arrays
from tp_rationale.training.checkpoints import Checkpoints


class Touches:
    """Makes a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_no_changed_byte_changes_the_arrays_unnoticed(tmp_path):
    path = tmp_path / "stage.npz"
    arrays = {"first": np.arange(20.0).reshape(2, 10), "second": np.ones(3, bool)}
    write_arrays(path, arrays)
    sound, refused = path.read_bytes(), 0
    for place in range(len(sound)):
        for bits in (0x01, 0x08, 0xFF):
            with path.open("r+b") as file:
                file.write(sound[:place] + bytes([sound[place] ^ bits]) + sound[place + 1 :])
            try:
                np.testing.assert_equal(read_arrays(path, ""), arrays)
            except RationaleError:
                refused += 1
    assert len(sound) < refused < 3 * len(sound)  # a few bytes, such as dates, do not matter


@pytest.mark.parametrize("archived", [True, False])
def test_a_checkpoint_is_never_unpickled(tmp_path, archived):
    path, payload = tmp_path / "game.npz", Touches(tmp_path / "ran")
    if archived:
        np.savez(path, state=np.array([payload], object))
    else:
        path.write_bytes(pickle.dumps(payload))
    with pytest.raises(RationaleError, match="damaged"):
        Checkpoints(tmp_path).read("game")
    assert not payload.path.exists()


def test_a_config_cannot_call_python(tmp_path):
    (config := tmp_path / "task.yaml").write_text(f"name: !!python/object/apply:os.mkdir [{tmp_path}/ran]")
    assert "is not plain YAML" in refusal(invoke("train", config), 2)
    assert not (tmp_path / "ran").exists()


def test_a_config_cannot_import_a_plugin(tmp_path):
    (plugin := tmp_path / "reward.py").write_text(f"import os; os.mkdir('{tmp_path}/ran')")
    (config := tmp_path / "task.yaml").write_text(
        f"dataset: beer-single\nvectors: corpus\ngenerator: {plugin}"
    )
    assert "There is no generator called" in refusal(invoke("train", config, "--out", tmp_path / "base"), 2)
    assert not (tmp_path / "ran").exists()
