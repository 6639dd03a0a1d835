"""The gate between a retrained model and the served one."""

import os
import shlex
from pathlib import Path
from typing import Any

import filelock

from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Example
from tp_rationale.files import writing
from tp_rationale.messages import counted, listed, printable
from tp_rationale.model import Model
from tp_rationale.store import folders, stored_rows

_FEW_ROWS = 100


def find_candidate(path: str | Path) -> Path:
    """Return a base folder's newest candidate, or the candidate or withdrawn version that `path` is."""
    path = folders.locate(path)
    if path.resolve().parent.name in (folders.CANDIDATES, folders.WITHDRAWN) and folders.is_version(path):
        return path.resolve()
    if waiting := folders.versions(path / folders.CANDIDATES):
        if int(waiting[-1].name) < folders.last_promoted(path / folders.CANDIDATES):
            raise RationaleError(
                f"A newer candidate than {waiting[-1]} has been promoted. To serve this one all the same, name it."
            )
        return waiting[-1].resolve()
    raise RationaleError(
        f"There is no candidate in {path}. Give a base folder after `train ... --candidate`."
    )


def compare(served: Model, candidate: Model, data: Any = None, **settings: Any) -> dict[str, Any]:
    """Score two models on the same rows: `data`, or the candidate's test rows that neither has seen.

    `objections` lists the reasons not to promote the candidate.
    """
    from tp_rationale.evaluation.comparison import (
        ComparedModel,
        compare_answers,
    )  # rolling back needs no scikit-learn

    _require_comparable(served, candidate)
    rows, notices = _rows_to_compare(served, candidate, data, settings)
    notices += _lost_thresholds(served, candidate)
    sides = [
        ComparedModel(
            {target.name: target for target in model.targets}, model.explain([row.text for row in rows])
        )
        for model in (served, candidate)
    ]
    result = compare_answers(rows, *sides)
    worse = [name for name, each in result.get("targets", {}).items() if each["worse"]]
    objections = {
        "it scores worse than the served model, beyond chance": result["gain_interval"][1] < 0,
        f"it scores worse on {listed(worse)}, beyond chance": worse,
        f"it lacks the classes {', '.join(result['removed_classes'])}": result["removed_classes"],
        f"it lacks the targets {', '.join(result['removed_targets'])}": result["removed_targets"],
        "it was trained on the synthetic sample": candidate.synthetic and not served.synthetic,
    }
    return result | {
        "served": {"model": served.id} | result["served"],
        "candidate": {"model": candidate.id} | result["candidate"],
        "synthetic": served.synthetic or candidate.synthetic,
        "notices": notices,
        "objections": [reason for reason, holds in objections.items() if holds],
    }


def _require_comparable(served: Model, candidate: Model) -> None:
    old, new = ({target.name: target.kind for target in model.targets} for model in (served, candidate))
    shared = [name for name in new if name in old]
    if changed := [name for name in shared if name and old[name] != new[name]]:
        difference = f"The served model and the candidate give different kinds of answer to {listed(changed)}"
    elif not shared:
        difference = "The served model and the candidate have no target in common"
    elif served.config.task != candidate.config.task:
        difference = f"The served model does {served.config.task} and the candidate {candidate.config.task}"
    else:
        return
    raise UsageError(
        f"{difference}, so they cannot be compared. Train the candidate into another folder, "
        "or promote it with --force."
    )


def _lost_thresholds(served: Model, candidate: Model) -> list[str]:
    """A training does not inherit what `calibrate` set, and its callers would stop hearing of doubt."""
    accuracy, per_class = served.config.required_accuracy, served.config.per_class
    folder = printable(shlex.quote(min(str(candidate.path), os.path.relpath(candidate.path), key=len)))
    if (recall := served.config.required_recall) and not candidate.config.required_recall:
        return [
            f"Warning: the served model requires a recall of {recall:.0%}, and the candidate does not. To keep that, "
            f"run `calibrate --model {folder} --required-recall {recall:g}"
            f"{f' --required-accuracy {accuracy:g}' if accuracy else ''}`."
        ]
    if not accuracy or candidate.config.required_accuracy:
        return []
    return [
        f"Warning: the served model requires an accuracy of {accuracy:.1%}, and the candidate passes doubtful "
        f"answers without review. To keep that, run `calibrate --model {folder} --required-accuracy {accuracy:g}"
        f"{' --per-class' if per_class else ''}`."
    ]


def _rows_to_compare(
    served: Model, candidate: Model, data: Any, settings: dict[str, Any]
) -> tuple[list[Example], list[str]]:
    from tp_rationale.evaluation.scored_rows import rows_to_score

    if data is None and candidate.config.classes and not candidate.metadata["data"]["rows"]["test"]:
        raise RationaleError(
            "Only labels can tell which model is better, and the candidate has no labelled test rows. "
            "Label some with `review` and train with those corrections, or give labelled rows with --data."
        )
    if data is None and not candidate.has_split("test"):
        raise RationaleError("The candidate's folder has no test rows. Give labelled rows with --data.")
    found = rows_to_score(candidate, data, None, None, settings)
    rows, notices = found.test, found.notices
    for model in (served, candidate):
        learnt = model.seen_in([example.text for example in rows], "train", "dev")
        if learnt is None:
            notices.append(
                f"{model.id} has no training rows here. If it learnt from some of these rows, that flatters it. "
                "Give new rows with --data to be sure."
            )
        elif learnt.any():
            notices.append(f"Left out {counted(int(learnt.sum()), 'row')} that {model.id} has learnt from.")
            rows = [example for example, known in zip(rows, learnt, strict=True) if not known]
    if not rows:
        raise RationaleError(
            "One of the models was trained on every one of these rows. Give new rows with --data."
        )
    if len(rows) < _FEW_ROWS:
        notices.append(
            f"With so few rows ({len(rows)}), only a large loss can show. Give more rows with --data."
        )
    return rows, notices


def _fit_to_serve(path: Path) -> Model:
    """Refuse a model with any damaged file. TF Serving reads the warm-up requests too."""
    model = Model(path)
    model.verify()
    return model


def promote(candidate: str | Path) -> Model:
    """Make a candidate the highest version of its base folder, which TF Serving then serves."""
    model = _fit_to_serve(find_candidate(candidate))
    model.explain(["A model that cannot answer must not be served."])
    base, rows = folders.base_of(model.path), model.metadata["rows"]
    with writing(base), filelock.FileLock(model.path.parent / ".lock"):
        if not model.path.exists():
            raise RationaleError(f"{model.id} has just been promoted by another run. Nothing is left to do.")
        stored_rows.carry_rows(model.path, rows, base)
        stored_rows.remove_rows_inside(model.path, rows)
        promoted = Model(folders.publish(model.path, base))
        if model.path.parent.name == folders.CANDIDATES:
            model.path.with_name(f"{folders.PROMOTED}.{model.path.name}").touch()
    return promoted


def roll_back(base: str | Path) -> Model:
    """Withdraw the served version, and return the one before it."""
    base = folders.locate(base)
    if len(served := folders.versions(base)) > 1:
        _fit_to_serve(served[-2])
    return Model(folders.roll_back(base))
