"""Fixtures for every folder. Settings for a tiny training are in `tiny.py`: `from tiny import TINY`.

Nothing here loads TensorFlow until a fixture needs it. A folder whose tests import it at the top calls
`runtime.load_tensorflow()` in its own conftest.
"""

import functools
import gc
import os
import sys
from contextlib import nullcontext

# Each worker has one core. More threads would only wait for each other. NumPy reads this as it loads.
for name in ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
    os.environ.setdefault(name, "1")
gc.set_threshold(200_000)

import pytest
from program import once
from tiny import LEARNING, write_bert

import tp_rationale
from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.files import file_hash
from tp_rationale.runtime import plain_graphs
from tp_rationale.store import session


def pytest_collection_finish():
    gc.freeze()  # what the tests import is never garbage


@pytest.fixture(scope="session", autouse=True)
def graphs_as_in_training():
    with plain_graphs() if "tensorflow" in sys.modules else nullcontext():
        yield


@pytest.fixture(scope="session", autouse=True)
def away_from_the_users_files(tmp_path_factory):
    """Hide the real data and the download cache. Tests of real data read the variable on import."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("TP_RATIONALE_DATA", raising=False)
        patch.delenv("TF_CONFIG", raising=False)
        patch.setenv("TP_RATIONALE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def equal_graphs_are_loaded_once():
    """Loading takes seconds, and most tests open a copy of a shared model. The checks before a load still run."""
    real, kept = session._open, {}

    @functools.wraps(real)
    def load(folder, large_matrices):
        key = tuple(map(file_hash, [folder / "saved_model.pb", *sorted(folder.glob("variables/*"))]))
        found = kept[key] = kept.pop(key, None) or real(folder, large_matrices)
        if len(kept) > 16:
            del kept[next(iter(kept))]
        return found

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(session, "_open", load)
        yield


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A Model of synthetic reviews, `negative` or `positive`. Tests share it: copy its folder to change it."""

    def fill(folder):
        rows, settings = beer_reviews(600), LEARNING | {"name": "tiny", "words": 8, "pieces": 4}
        texts, labels = [row.text for row in rows], [row.label for row in rows]
        tp_rationale.train(texts, labels, out=folder / "tiny", progress=False, **settings)

    return tp_rationale.load(once(tmp_path_factory, "tiny-model", fill) / "tiny")


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """The folder of a small BERT with random weights."""
    return write_bert(tmp_path_factory.mktemp("bert"))
