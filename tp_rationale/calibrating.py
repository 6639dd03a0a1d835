"""Setting the required accuracy of a trained model, as a new version."""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from tp_rationale.data.splits import text_key
from tp_rationale.datasets.sources import read_examples
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.evaluation.scored_rows import reading_settings, stored_rows
from tp_rationale.files import writing
from tp_rationale.messages import Notify, counted, printable
from tp_rationale.model import Model, load
from tp_rationale.settings.presets import make_config
from tp_rationale.store import folders
from tp_rationale.store.held_out_answers import judge, judged_in_training, learnt_from_dev
from tp_rationale.store.metadata import Metadata, write_metadata
from tp_rationale.targets import Targets
from tp_rationale.thresholds import required_accuracy as by_accuracy

_PROBE_ROWS, _PROBE_CHARACTERS = 24, 400


def calibrate(
    model: Model | str | Path | None,
    required_accuracy: float,
    *,
    per_class: bool = False,
    dev: Any = None,
    out: str | Path | None = None,
    candidate: bool = False,
    **settings: Any,
) -> Model:
    """Copy a model as a new version, in which answers too doubtful for an accuracy need review. Return it.

    Its `scores["review"]` holds the thresholds, what they let pass, and the `notices`.

    Args:
        model: a model, its base folder or one version. None is the newest in `saved_models/`.
        required_accuracy: how often the answers that pass must be right, such as 0.9.
        per_class: whether the answers of each class must reach it, and not only all together.
        dev: labelled rows that the model has not learnt from: a file, a data frame or `(texts, labels)`.
            Left out, the rows that its training held out are used.
        out: the base folder to add the version to, the model's own by default.
        candidate: whether to keep it from TF Serving until it is promoted. A candidate's copy always is.
        **settings: how to read `dev`, such as `label_column`.
    """
    old = model if isinstance(model, Model) else load(model)
    if not any(target.labels for target in old.targets):
        raise UsageError(
            f"{old.id} gives ratings, which have no accuracy. Only classes and tags can be calibrated."
        )
    if required_accuracy is None or not 0 < required_accuracy <= 1:
        raise UsageError(
            f"The required accuracy is above 0 and at most 1, such as 0.9, but got {required_accuracy}."
        )
    asked = make_config({"required_accuracy": required_accuracy, "per_class": per_class})
    if dev is None and any(value is not None for value in settings.values()):
        raise UsageError("Columns and other reading settings describe a file. Give it as --dev.")
    notices: list[str] = []
    place = _place(old, out, candidate, notices.append)
    old.verify()

    judged = judged_in_training(old) if dev is None else _judge(old, dev, settings, notices.append)
    if judged is None:
        notices.append(
            "This model's folder has no answers to rows that it did not learn from, so each answer must be "
            f"{required_accuracy:.1%} likely by itself. That is cautious: new labelled rows as --dev let more pass."
        )
    targets = by_accuracy.requiring(old.targets, judged, required_accuracy, per_class)
    review = asked.model_dump(include=asked.model_fields_set) | {
        "calibrated_from": old.id,
        "thresholds": {t.name: dict(zip(t.labels, t.thresholds, strict=True)) for t in targets if t.labels},
        "held_out": judged and by_accuracy.handled(targets, judged),
        "notices": notices + by_accuracy.unreached(targets, required_accuracy),
    }
    with writing(place):
        place.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".calibrating-", dir=place) as scratch:
            draft = _draft(old, Path(scratch) / "draft", targets, review)
            new = Model(folders.publish(draft.path, place))
    new.__dict__["served"] = draft.served
    return new


def _place(model: Model, out: str | Path | None, candidate: bool, notify: Notify) -> Path:
    """Return the folder for the new version. What was kept from TF Serving stays so."""
    home = model.path.resolve().parent
    waits = home.name in (folders.CANDIDATES, folders.WITHDRAWN)
    if out is None and not model.path.resolve().name.isdecimal():
        raise UsageError(
            f"{model.path} is not a numbered version in a base folder. Name a base folder with --out."
        )
    base = Path(out) if out is not None else home.parent if waits else home
    if folders.is_version(base):
        raise UsageError(f"{base} is one version of a model. Give its base folder, {base.parent}, as --out.")
    if waits or candidate:
        return base / folders.CANDIDATES
    if (served := folders.versions(base)) and Model(served[-1]).metadata["data"] != model.metadata["data"]:
        notify(
            f"The new version is served in place of {served[-1]}, which was trained on other rows. "
            "`promote --rollback` undoes that."
        )
    return base


def _judge(model: Model, dev: Any, settings: dict[str, Any], notify: Notify) -> by_accuracy.Judged:
    """Answer the user's rows, without those that the model has learnt from."""
    data, labels = dev if isinstance(dev, tuple | list) and len(dev) == 2 else (dev, None)
    origin = printable(Path(data).name) if isinstance(data, str | Path) else "the dev data"
    columns = (model.metadata["data"]["text_column"], model.metadata["data"]["label_column"])
    questions = {target.question: target.labels for target in model.targets}
    given, notices = read_examples(data, reading_settings(model, settings), (), labels, columns, questions)
    for notice in notices:
        notify(notice)
    names = ("train", "dev") if learnt_from_dev(model) else ("train",)
    learnt = {text_key(example.text) for name in names for example in stored_rows(model, name)}
    rows = [example for example in given if text_key(example.text) not in learnt]
    if not rows:
        raise RationaleError(f"The model has learnt from every row of {origin}. Give new rows as --dev.")
    if seen := len(given) - len(rows):
        notify(f"Left out {counted(seen, 'row')} of {origin} that the model has learnt from.")
    tested = {text_key(example.text) for example in stored_rows(model, "test")}
    if shared := sum(text_key(example.text) in tested for example in rows):
        notify(
            f"The model's test split has {counted(shared, 'row')} of {origin} too, so `evaluate` will flatter "
            "the thresholds. Evaluate on other rows."
        )
    return judge(model, rows, origin)


def _metadata(old: Metadata, targets: Targets, review: dict[str, Any]) -> Metadata:
    """Return `model.json` for the copy, in the format of the original."""
    stored = targets.to_json()
    new = {key: value for key, value in old.items() if key not in ("files", "checksum")} | {
        "fingerprint": hashlib.sha256(json.dumps([old["fingerprint"], stored]).encode()).hexdigest()[:8],
        "targets": stored,
        "config": old["config"] | {key: review[key] for key in ("required_accuracy", "per_class")},
        "scores": old["scores"] | {"review": review},
    }
    if old["format_version"] == 1:
        new["calibration"] = old["calibration"] | {"review_threshold": targets[0].review_threshold}
    return new


def _draft(old: Model, folder: Path, targets: Targets, review: dict[str, Any]) -> Model:
    """Write the copy where nothing serves it, and refuse it unless its graph follows the thresholds."""
    old.load_tensorflow()
    from tp_rationale.store.threshold_writing import set_thresholds

    (folder / "assets").mkdir(parents=True)
    for name in old.metadata["files"]:
        if (old.path / name).exists():
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(old.path / name, folder / name)
    set_thresholds(folder, targets.thresholds, old.metadata["format_version"])
    write_metadata(folder, _metadata(old.metadata, targets, review))

    draft = Model(folder)
    texts = [example.text[:_PROBE_CHARACTERS] for example in stored_rows(old, "dev")[:_PROBE_ROWS]]
    for _, outputs in draft.served.batches(["", "a few words", *texts]):
        chances = outputs["probabilities"].reshape(-1, len(targets), targets.width)
        doubtful = (
            chances.max(axis=2) < draft.targets.thresholds[np.arange(len(targets)), chances.argmax(axis=2)]
        )
        always = (outputs["status"] != b"ok") | outputs.get("unfamiliar", False)
        always |= outputs["truncated"] & (old.metadata["format_version"] >= 3)
        if (outputs["needs_review"].reshape(doubtful.shape) != doubtful | always[:, None]).any():
            raise RationaleError(
                "The rewritten graph does not follow the new thresholds, so it was not published. "
                "Install the library versions in constraints.txt, or train again with --required-accuracy."
            )
    return draft
