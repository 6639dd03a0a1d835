"""The review thresholds from which held-out answers reach an accuracy, and what they leave to people."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tp_rationale.messages import counted, listed, quoted
from tp_rationale.targets import Target, Targets
from tp_rationale.targets.metrics import by_confidence, passes, predicted_labels, wilson_interval

REVIEW_EVERYTHING = 1.01
"""A threshold that no probability reaches."""
REVIEW_ALLOWANCE = 1.0
"""How many standard errors the accuracy on dev must stand above the accuracy asked for."""
BEYOND_LUCK = 2.5
"""How many make a class's accuracy believable when its own probabilities promise less."""
REVIEW_CLEARANCE = 1e-4
"""How far the threshold lies below the lowest confidence that passes, where there is room."""


class Judged(NamedTuple):
    """A model's answers to labelled rows that it has not learnt from."""

    answers: np.ndarray
    """`[N, T, C]`: the served probabilities, which are zeros for a text that needs review whatever they are."""
    truth: np.ndarray
    known: np.ndarray
    origin: str


def review_threshold(
    probabilities: np.ndarray, targets: np.ndarray, accuracy: float, wary: bool = False
) -> float:
    """Return the lowest confidence from which the rows reach `accuracy`, allowing for sampling error.

    The result is 0 when all rows together reach it, and above 1 when no threshold does. If `wary`, the rows'
    mean confidence must reach it too, unless they are right so often that it cannot be luck.
    """
    if not len(targets):
        return REVIEW_EVERYTHING
    thresholds, kept, accuracies = by_confidence(np.asarray(probabilities), np.asarray(targets))
    reaches = wilson_interval(accuracies, kept, REVIEW_ALLOWANCE)[0] >= accuracy - 1e-12
    if wary:
        promised = np.minimum(np.cumsum(thresholds * np.diff(kept, prepend=0)) / kept, 1.0)
        is_foretold = promised - REVIEW_ALLOWANCE * np.sqrt(promised * (1 - promised) / kept) >= accuracy
        reaches &= is_foretold | (wilson_interval(accuracies, kept, BEYOND_LUCK)[0] >= accuracy)
    if not len(enough := np.flatnonzero(reaches)):
        return REVIEW_EVERYTHING
    if kept[enough[-1]] == len(targets):
        return 0.0
    # Texts with equal rationales tie at the threshold, where the last digits would decide their fate.
    last, following = map(float, thresholds[enough[-1] : enough[-1] + 2])
    return max(last - REVIEW_CLEARANCE, (last + following) / 2)


def class_thresholds(probabilities: np.ndarray, targets: np.ndarray, accuracy: float) -> list[float]:
    """Return for each class the lowest confidence from which the rows that it answers reach `accuracy`.

    A class has few rows. So among many classes some are lucky, and even if all of a class's rows pass, that says
    nothing of answers less sure than theirs.
    """
    answered, found = predicted_labels(probabilities), []
    for number in range(probabilities.shape[1]):
        own = answered == number
        least_sure = float(probabilities[own, number].min(initial=1.0)) - REVIEW_CLEARANCE
        found.append(review_threshold(probabilities[own], targets[own], accuracy, wary=True) or least_sure)
    return found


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
        answers = target.decided(answers)
        each = class_thresholds(answers, truth.argmax(axis=1), accuracy) if per_class else []
        highest = max(each) if each else review_threshold(answers, truth.argmax(axis=1), accuracy)
        return replace(target, review_threshold=highest, class_thresholds=each)

    return Targets(fitted(number, target) for number, target in enumerate(targets))


def handled(targets: Targets, judged: Judged) -> dict[str, Any]:
    """Return the share of the rows that pass without review, and how often each target and class is then right."""
    every, found = np.ones(len(judged.answers), bool), {}
    for number, target in enumerate(targets):
        if not target.labels:
            continue
        answers, known = target.decided(judged.answers[:, number, : target.size]), judged.known[:, number]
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


def unreached(targets: Targets, accuracy: float | None) -> list[str]:
    """Say which answers always need review, because no threshold gives them the required accuracy."""
    notices = []
    for target in targets:
        missed = [
            quoted(c) for c, needed in zip(target.labels, target.thresholds, strict=False) if needed > 1
        ]
        whose = f" of {quoted(target.name)}" if target.name else ""
        if missed and len(missed) == target.size:
            notices.append(
                f"No held-out answers{whose} are shown to reach an accuracy of {accuracy:.1%}, so every text "
                "will need review. Require less, or give more rows."
            )
        elif missed:
            notices.append(
                f"{counted(len(missed), 'class', 'classes')}{whose} cannot be shown to reach an accuracy of "
                f"{accuracy:.1%}, so these answers will always need review: {listed(missed, 10)}. "
                "Require less, or give more rows."
            )
    return notices
