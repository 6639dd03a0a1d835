"""Setting the required accuracy or recall of a trained model, as a new version."""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.evaluation.scored_rows import rows_to_score
from tp_rationale.files import writing
from tp_rationale.messages import Notify, counted, printable
from tp_rationale.model import Model, load
from tp_rationale.settings.presets import make_config
from tp_rationale.store import folders, stored_rows
from tp_rationale.store.held_out_answers import judge, judged_in_training, learnt_from_dev
from tp_rationale.store.metadata import Metadata, write_metadata
from tp_rationale.targets import Targets
from tp_rationale.thresholds import rare_classes
from tp_rationale.thresholds import required_accuracy as by_accuracy

_PROBE_ROWS, _PROBE_CHARACTERS = 24, 400


def calibrate(
    model: Model | str | Path | None,
    required_accuracy: float | None = None,
    *,
    required_recall: float | None = None,
    per_class: bool = False,
    dev: Any = None,
    out: str | Path | None = None,
    candidate: bool = False,
    **settings: Any,
) -> Model:
    """Copy a model as a new version, with the thresholds for an accuracy or a recall. Return it.

    Its `scores["review"]` holds the thresholds, what they let pass, and the `notices`.

    Args:
        model: a model, its base folder or one version. None is the newest in `saved_models/`.
        required_accuracy: how often the answers that pass must be right, such as 0.9.
        required_recall: the share of each class but the default, and of each tag, that must be found.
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
    if required_accuracy is None and required_recall is None:
        raise UsageError("Say what to require: --required-accuracy, --required-recall or both, such as 0.9.")
    if required_accuracy is not None and not 0 < required_accuracy <= 1:
        raise UsageError(
            f"The required accuracy is above 0 and at most 1, such as 0.9, but got {required_accuracy}."
        )
    if required_recall is not None and not old.reads_phrases:
        raise UsageError(
            f"A required recall needs phrase players, which {old.id} has not. Train again for it."
        )
    asked = old.config.model_dump(include={"required_accuracy", "per_class", "required_recall"})
    asked |= (
        {"required_accuracy": required_accuracy, "per_class": per_class}
        if required_accuracy or per_class
        else {}
    )
    asked |= {} if required_recall is None else {"required_recall": required_recall}
    accuracy = make_config(asked).required_accuracy
    if dev is None and any(value is not None for value in settings.values()):
        raise UsageError("Columns and other reading settings describe a file. Give it as --dev.")
    notices: list[str] = []
    place = _place(old, out, candidate, notices.append)
    old.verify()

    whole, about_rows = required_recall is not None, list[str]()
    judged = (
        judged_in_training(old, whole)
        if dev is None
        else _judge(old, dev, settings, whole, about_rows.append)
    )
    targets = old.targets
    if judged is None and (whole or old.metadata["config"].get("classes")):
        raise RationaleError(
            f"{old.id} has no held-out labels to set thresholds by. Give labelled rows as --dev, "
            "or label some with `review` and train with those corrections."
        )
    if judged is None:
        notices.append(
            "This copy of the model cannot tell which rows it learnt from, so nothing is promised from held-out "
            f"rows: each answer must be {accuracy:.1%} likely by itself. That is cautious. Put its rows back "
            "to let more pass."
        )
    else:
        targets = rare_classes.for_recall(targets, judged, required_recall) if required_recall else targets
    if accuracy:
        targets = by_accuracy.requiring(targets, judged, accuracy, asked["per_class"])
        notices += by_accuracy.unreached(targets, accuracy)
    notices += rare_classes.describe_findings(targets, judged, asked["required_recall"]) if judged else []
    review = asked | {
        "calibrated_from": old.id,
        "thresholds": {t.name: dict(zip(t.labels, t.thresholds, strict=True)) for t in targets if t.labels},
        "held_out": judged and by_accuracy.handled(targets, judged),
        "findings": rare_classes.findings(targets, judged, asked["required_recall"]) if judged else [],
        "notices": notices,
    }
    stored_rows.carry_rows(
        old.path, old.metadata["rows"], place.parent if place.name == folders.CANDIDATES else place
    )
    with writing(place):
        place.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".calibrating-", dir=place) as scratch:
            draft = _draft(old, Path(scratch) / "draft", targets, review)
            new = Model(folders.publish(draft.path, place))
    new.served = draft.served
    new.scores["review"]["notices"][:0] = about_rows  # they may quote the rows, so they are not stored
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


def _judge(
    model: Model, dev: Any, settings: dict[str, Any], whole: bool, notify: Notify
) -> by_accuracy.Judged | None:
    """Answer the user's rows, without those that the model has learnt from, if it knows which they are."""
    data, labels = dev if isinstance(dev, tuple | list) and len(dev) == 2 else (dev, None)
    origin = printable(Path(data).name) if isinstance(data, str | Path) else "the dev data"
    given, _, _, notices = rows_to_score(model, data, labels, None, settings)
    for notice in notices:
        notify(notice)
    texts = [example.text for example in given]
    learnt = model.seen_in(texts, *(("train", "dev") if learnt_from_dev(model) else ("train",)))
    if learnt is None:
        return None
    rows = [example for example, known in zip(given, learnt, strict=True) if not known]
    if not rows:
        raise RationaleError(f"The model has learnt from every row of {origin}. Give new rows as --dev.")
    if seen := len(given) - len(rows):
        notify(f"Left out {counted(seen, 'row')} of {origin} that the model has learnt from.")
    tested = model.seen_in([example.text for example in rows], "test")
    if tested is not None and (shared := int(tested.sum())):
        notify(
            f"The model's test split has {counted(shared, 'row')} of {origin} too, so `evaluate` will flatter "
            "the thresholds. Evaluate on other rows."
        )
    return judge(model, rows, origin, whole)


def _metadata(old: Metadata, targets: Targets, review: dict[str, Any]) -> Metadata:
    """Return `model.json` for the copy, in the format of the original."""
    stored = targets.to_json()
    new = {key: value for key, value in old.items() if key not in ("files", "checksum")} | {
        "fingerprint": hashlib.sha256(json.dumps([old["fingerprint"], stored]).encode()).hexdigest()[:8],
        "targets": stored,
        "config": old["config"]
        | {key: review[key] for key in ("required_accuracy", "per_class", "required_recall")},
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
        if (old.path / name).exists() and not name.endswith(".jsonl.gz"):
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(old.path / name, folder / name)
    set_thresholds(folder, targets, old.has_older_graph)
    write_metadata(folder, _metadata(old.metadata, targets, review))

    draft = Model(folder)
    dev = old.split("dev")[:_PROBE_ROWS] if old.has_split("dev") else []
    answers = draft.answer(["a few words", *(row.text[:_PROBE_CHARACTERS] for row in dev)])
    for each in (each for each in answers if each.status == "ok" and not each.truncated):
        for target, own in zip(targets, each.parts.values(), strict=True):
            doubtful = target.doubts(own.label, own.confidence) or each.unfamiliar
            if own.needs_review != doubtful and not any(other.parent for other in targets):
                raise RationaleError(
                    "The rewritten graph does not follow the new thresholds, so it was not published. "
                    "Install the library versions in constraints.txt, or train again with --required-accuracy."
                )
    return draft
