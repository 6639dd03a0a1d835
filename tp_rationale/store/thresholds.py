"""The review thresholds that a stored model needs for an accuracy, and what they leave to people."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from tp_rationale.examples import Example
from tp_rationale.store.stored import StoredModel
from tp_rationale.targets import Target, Targets
from tp_rationale.targets.calibration import passes


class Judged(NamedTuple):
    """A model's answers to labelled rows that it has not learnt from."""

    answers: np.ndarray
    """`[N, T, C]`: the served probabilities, which are zeros for a text that needs review whatever they are."""
    truth: np.ndarray
    known: np.ndarray
    origin: str


def learnt_from_dev(model: StoredModel) -> bool:
    """Tell whether the dev rows were learnt too: after cross-validation, or in a game on phrases that was kept."""
    return model.scores.get("split") == "cross-validation" or model.scores.get("game", {}).get("kept", False)


def judge(model: StoredModel, examples: Sequence[Example], origin: str) -> Judged:
    """Run labelled rows through the serving graph."""
    targets = model.targets
    answers = np.zeros((len(examples), len(targets), targets.width))
    texts = [example.text for example in examples]
    for rows, outputs in model.served.batches(texts, ("probabilities", "unfamiliar")):
        answers[rows] = outputs["probabilities"].reshape(len(rows), len(targets), -1)
        answers[list(compress(rows, outputs.get("unfamiliar", ())))] = 0.0
    return Judged(answers, *targets.encode(examples), origin)


def judged_in_training(model: StoredModel) -> Judged | None:
    """Return the answers that training calibrated on, or None if the folder no longer lets them be known."""
    held, targets = model.held_out(), model.targets
    if held is None or not (model.has_split("train") and model.has_split("dev")):
        usable = model.has_split("dev") and not learnt_from_dev(model)
        return judge(model, model.split("dev"), "dev") if usable else None
    examples = model.split("train") + model.split("dev")
    answers = np.zeros(held.outputs.shape)
    for number, target in enumerate(targets):
        own = held.outputs[:, number, : target.size]
        answers[:, number, : target.size] = target.served(own, held.whole[:, number])
    origin = model.scores["split"]
    return Judged(answers, *targets.encode([examples[row] for row in held.judged]), origin)


def requiring(targets: Targets, judged: Judged | None, accuracy: float, per_class: bool = False) -> Targets:
    """Return the targets with the thresholds for `accuracy`.

    With no rows to judge, each answer must be that likely by itself, which calibrated probabilities make enough.
    """

    def fitted(number: int, target: Target) -> Target:
        if not target.labels:
            return target
        if judged is None:
            return replace(target, review_threshold=accuracy, class_thresholds=[])
        rows = judged.known[:, number] & judged.answers[:, number].any(axis=1)
        answers, truth = (each[rows, number, : target.size] for each in (judged.answers, judged.truth))
        return target.requiring(accuracy, per_class, answers, truth)

    return Targets(fitted(number, target) for number, target in enumerate(targets))


def handled(targets: Targets, judged: Judged) -> dict[str, Any]:
    """Return the share of the rows that pass without review, and how often each target and class is then right."""
    every, found = np.ones(len(judged.answers), bool), {}
    for number, target in enumerate(targets):
        if not target.labels:
            continue
        answers, known = judged.answers[:, number, : target.size], judged.known[:, number]
        passed, answered = passes(answers, target.thresholds), answers.argmax(axis=1)
        every &= passed
        right = answered == judged.truth[:, number].argmax(axis=1)
        found[target.name] = _counts(known, passed, right) | {
            "classes": {
                label: _counts(known & answers.any(axis=1) & (answered == place), passed, right)
                for place, label in enumerate(target.labels)
            }
        }
    return {"origin": judged.origin, "rows": len(every), "handled": float(every.mean()), "targets": found}


def _counts(rows: np.ndarray, passed: np.ndarray, right: np.ndarray) -> dict[str, int]:
    passing = rows & passed
    return {"rows": int(rows.sum()), "passed": int(passing.sum()), "right": int(right[passing].sum())}
