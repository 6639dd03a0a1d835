"""Two models' answers to the same rows, side by side."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tp_rationale.errors import RationaleError
from tp_rationale.evaluation.audit.faults import deviations
from tp_rationale.evaluation.pooled_scores import PooledAnswers, TargetAnswers
from tp_rationale.examples import Example
from tp_rationale.inference.results import Explanation
from tp_rationale.targets import Scores, Target
from tp_rationale.targets.metrics import bootstrap, ratio

CHANGES_SHOWN = 10
SIDES = ("served", "candidate")


class ComparedModel(NamedTuple):
    """A model's targets by name, and its explanations of the rows."""

    targets: dict[str, Target]
    explanations: Sequence[Explanation]


def compare_answers(rows: Sequence[Example], served: ComparedModel, candidate: ComparedModel) -> Scores:
    """Return each side's scores on the targets that both have, the candidate's gain, and what changed."""
    sides = (served, candidate)
    shared = [name for name in candidate.targets if name in served.targets]
    answered = {name: pair for name in shared if len((pair := _answers(rows, sides, name))[0].rows)}
    if not answered:
        raise RationaleError(
            "No row has an answer to a target that both models have. Give other rows with --data."
        )
    pools = [PooledAnswers([pair[side] for pair in answered.values()], len(rows)) for side in range(2)]
    first = next(iter(answered.values()))[0]
    measure = "macro_f1" if not any(shared) and first.rare.any() else pools[0].headline

    def gain(drawn: np.ndarray) -> dict[str, float]:
        old, new = (
            pool.macro_f1(drawn) if measure == "macro_f1" else pool.main_scores(drawn)[measure]
            for pool in pools
        )
        return {"gain": old - new if measure == "mse" else new - old}

    result: Scores = {"examples": len(rows)}
    for side, name in enumerate(SIDES):
        parts = [each.parts[target] for each in sides[side].explanations for target in answered]
        result[name] = pools[side].scores() | _sizes(parts)
    result |= {
        "measure": measure,
        **gain(np.arange(len(rows))),
        "gain_interval": bootstrap(gain, len(rows))["gain"],
        **_changes(sides, shared),
        **_turns(answered.values()),
    }
    if any(shared):
        result["targets"] = {name: _of_target(pair, len(answered)) for name, pair in answered.items()}
        return result
    for name in SIDES:  # of one target it is the accuracy
        result[name].pop("micro_f1", None)
    return result


def _answers(rows: Sequence[Example], sides: Sequence[ComparedModel], name: str) -> list[TargetAnswers]:
    targets = [side.targets[name] for side in sides]
    labels = list(dict.fromkeys(label for target in targets for label in target.labels))
    found = []
    for side, target in zip(sides, targets, strict=True):
        offsets = dict(zip(target.labels, target.offsets, strict=False))
        common = replace(target, labels=labels, offsets=[offsets.get(label, 0.0) for label in labels])
        truths = common.truths_of(rows)
        answers = common.decide(common.answers_in([each.parts[name] for each in side.explanations]))
        known = np.flatnonzero(common.is_known(truths))
        found.append(TargetAnswers(common, known, truths[known], answers[known]))
    return found


def _of_target(pair: Sequence[TargetAnswers], among: int) -> Scores:
    """One of many targets will look worse by chance, so the bar rises with their number."""
    old, new = (each.target.utilities(each.truths, each.answers) for each in pair)
    error = np.std(new - old) / np.sqrt(max(len(new) - 1, 1))
    return {
        "examples": len(new),
        **{
            name: each.target.main_scores(each.truths, each.answers)
            for name, each in zip(SIDES, pair, strict=True)
        },
        "worse": bool(len(new) > 1 and np.mean(old - new) > deviations(among) * error),
    }


def _sizes(explanations: Sequence[Explanation]) -> Scores:
    """A longer rationale can buy accuracy. Two models may count words differently, but not characters."""
    cited = [each for each in explanations if each.basis == "spans"]
    selected = sum(span.end - span.start for each in cited for span in each.spans)
    return {
        "mean_pieces": ratio(sum(len(each.spans) for each in cited), len(cited)),
        "selected_characters": ratio(selected, sum(len(each.text) for each in cited)),
        "whole_text_fraction": 1 - ratio(len(cited), len(explanations)),
    }


def _turns(pairs: Iterable[Sequence[TargetAnswers]]) -> Scores:
    """Count the labels that only the candidate has right, and those that only the served model has."""
    turns = Counter[float]()
    for pair in pairs:
        if pair[0].target.labels:
            old, new = (each.target.utilities(each.truths, each.answers) for each in pair)
            turns.update((new - old).tolist())
    return {"now_right": turns[1], "now_wrong": turns[-1]}


def _changes(sides: Sequence[ComparedModel], shared: Sequence[str]) -> Scores:
    changes = Counter(
        (name, old, new)
        for name in shared
        for old, new in zip(
            *([each.parts[name].label for each in side.explanations] for side in sides), strict=True
        )
        if old != new
    )
    old_classes, new_classes = (
        {f"{name}: {label}" if name else label for name in shared for label in side.targets[name].labels}
        for side in sides
    )
    old_targets, new_targets = (side.targets.keys() for side in sides)
    return {
        "changed_labels": changes.total(),
        "commonest_changes": [
            {**({"target": name} if name else {}), "from": old, "to": new, "rows": count}
            for (name, old, new), count in changes.most_common(CHANGES_SHOWN)
        ],
        "added_classes": sorted(new_classes - old_classes),
        "removed_classes": sorted(old_classes - new_classes),
        "added_targets": sorted(new_targets - old_targets),
        "removed_targets": sorted(old_targets - new_targets),
    }
