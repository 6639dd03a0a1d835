"""Writing a trained model as a SavedModel, and proving that the written one answers as the trained one did."""

import hashlib
import json
from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, cast

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

import tp_rationale
from tp_rationale.data.labelled import FORM
from tp_rationale.errors import RationaleError
from tp_rationale.examples import Dataset
from tp_rationale.files import Arrays, atomic_file, write_arrays, writing
from tp_rationale.inference.serving_graph import Outputs, ServingGraph
from tp_rationale.inference.unpacking import NEEDED
from tp_rationale.players.word_players import Networks
from tp_rationale.store.folders import EXTRA
from tp_rationale.store.metadata import write_metadata
from tp_rationale.store.session import Session
from tp_rationale.store.stored_rows import split_hashes, write_splits
from tp_rationale.text.characters import utf8
from tp_rationale.training.finishing import Trained

_PROBE_ROWS, _PROBE_CHARACTERS = 24, 400
_AWKWARD_TEXTS = [FORM.encode(), b"", b"\xff\xfe broken", b"a few more words. " * 20]


def _write_graph(folder: Path, graph: ServingGraph) -> Callable[[tf.Tensor], Outputs]:
    """Write the serving graph, and return it as it runs on the trained players themselves."""
    # The Keras models stay out, since the C++ runtime cannot find their variables.
    saved, signatures = tf.Module(), graph.signatures()
    used = {id(each): each for traced in signatures.values() for each in cast(Any, traced).variables}
    saved.thresholds, saved.offsets, saved.traced = graph.thresholds, graph.offsets, list(signatures.values())
    saved.weights = [
        each for each in used.values() if each is not graph.thresholds and each is not graph.offsets
    ]
    tf.saved_model.save(saved, str(folder), signatures=signatures)
    return signatures["serving_default"]


def _write_warm_up(path: Path) -> None:
    """Write requests that TF Serving runs before it takes traffic. They hold none of the user's texts."""
    with tf.io.TFRecordWriter(str(path)) as writer:
        for texts in (_AWKWARD_TEXTS[:1], _AWKWARD_TEXTS):
            log = prediction_log_pb2.PredictionLog()
            request = log.predict_log.request
            request.model_spec.signature_name = "serving_default"
            request.inputs["text"].CopyFrom(tf.make_tensor_proto(texts, tf.string))
            writer.write(log.SerializeToString())


def _fingerprint(weights: Arrays, fitted: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(fitted).encode())
    for name in sorted(weights):
        digest.update(weights[name].tobytes())
    return digest.hexdigest()[:8]


def _library_versions() -> dict[str, str]:
    found = {"tp_rationale": tp_rationale.__version__, "tensorflow": tf.__version__}
    for name in ("keras", "tensorflow-probability", "numpy", "scikit-learn"):
        try:
            found[name] = version(name)
        except PackageNotFoundError:  # installed under another name, such as a nightly build's
            continue
    return found


def _revisions(networks: Networks) -> dict[str, str]:
    """Return the hub's commit of the pretrained vectors and of a network's transformer."""
    parts = {"vectors": networks.vectors, "transformer": networks.transformer}
    return {
        name: str(arrays["revision"]) for name, arrays in parts.items() if str(arrays.get("revision", ""))
    }


def verify_export(folder: Path, graph: Callable[[tf.Tensor], Outputs], probes: list[str]) -> Session:
    """Load an export, and refuse it unless it answers as `graph` does, and finitely on awkward texts."""
    served = Session(folder)
    texts = [*_AWKWARD_TEXTS, *(utf8(text[:_PROBE_CHARACTERS]) for text in probes[:_PROBE_ROWS])]
    found = served.run(texts, NEEDED)  # as `explain` will: a session prepares each set of outputs anew
    found = {name: found[name] for name in ("probabilities", "value") if name in found}
    expected = graph(tf.constant(texts))
    scale = {name: 1e-3 * (np.ptp(values) + 1e-2 * np.abs(values).max()) for name, values in found.items()}
    agree = [
        (np.abs(values - expected[name]) <= scale[name]).reshape(len(texts), -1).all(axis=1)
        for name, values in found.items()
    ]
    # A word right at the threshold may fall on either side of it, so one text may differ.
    if (~np.all(agree, axis=0)).sum() > 1 or not all(np.isfinite(values).all() for values in found.values()):
        raise RationaleError(
            "The exported model does not give the trained model's answers, so it was not published. "
            "Install the library versions in constraints.txt, and run again with --resume."
        )
    return served


def export(folder: Path, trained: Trained, dataset: Dataset, seen: Arrays, base: Path) -> Session:
    """Write a whole model into a folder that nothing serves yet, load it back and check its answers."""
    extra, fitted = folder / EXTRA, {"targets": trained.graph.targets.to_json(), **trained.fitted}
    with writing(folder):
        try:
            graph = _write_graph(folder, trained.graph)
            extra.mkdir()
            _write_warm_up(extra / "tf_serving_warmup_requests")
        except tf.errors.OpError as error:
            raise OSError(error.message.strip().splitlines()[-1][-120:]) from error
        write_arrays(extra / "held_out.npz", trained.held_out._asdict())
        write_arrays(extra / "seen.npz", {name: np.unique(keys) for name, keys in seen.items()})
        with atomic_file(extra / "history.json") as file:
            json.dump(trained.history, file)
        write_metadata(
            folder,
            {
                "fingerprint": _fingerprint(trained.weights, fitted),
                **fitted,
                "revisions": _revisions(trained.graph.networks) | trained.fitted["revisions"],
                "seed": trained.config.seed,
                "config": trained.config.model_dump(),
                "synthetic": dataset.synthetic,
                "data": {
                    "origin": dataset.origin,
                    "text_column": dataset.text_column,
                    "label_column": dataset.label_column,
                    "rows": {name: len(getattr(dataset, name)) for name in ("train", "dev", "test")},
                    "hashes": split_hashes(dataset),
                },
                "rows": write_splits(base, dataset),
                "libraries": _library_versions(),
                "scores": {"synthetic": dataset.synthetic, **trained.scores},
                "warnings": trained.warnings,
            },
        )
    return verify_export(folder, graph, dataset.probes)
