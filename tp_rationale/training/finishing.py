"""What the training of either family of players ends with."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tp_rationale.files import Arrays
from tp_rationale.inference.out_of_distribution import OodDetector, fit_ood_detector
from tp_rationale.inference.serving_graph import ServingGraph
from tp_rationale.settings.config import Config
from tp_rationale.targets import Target, Targets
from tp_rationale.thresholds.rare_classes import describe_findings
from tp_rationale.thresholds.required_accuracy import requiring, unreached
from tp_rationale.training.cases import Texts
from tp_rationale.training.events import Row
from tp_rationale.training.held_out import HeldOut
from tp_rationale.training.loop import Run

_SETTLED, _ROWS_A_CLASS = 0.98, 5


@dataclass(frozen=True)
class Trained:
    """A finished training, ready to be exported. `config` and the graph's targets have what was fitted on dev."""

    config: Config
    graph: ServingGraph
    weights: Arrays
    """What was learnt, for the fingerprint."""
    fitted: dict[str, Any]
    """More keys of `model.json`."""
    history: list[Row]
    scores: Row
    warnings: list[str]
    held_out: HeldOut


def default_shifts(targets: Targets, outputs: np.ndarray, texts: Texts, fit: Any = None) -> np.ndarray:
    """Return `[T, C]` to add to the texts' `outputs`, so that each default class is given as often as suits it.

    `fit` stands in for each target's own `fit_shift`.
    """

    def shift(target: Target, rows: Any, usual: float) -> float:
        own = (outputs[rows][:, : target.size], texts.truth[rows][:, : target.size])
        return (fit or type(target).fit_shift)(target, *own, usual) if target.default else 0.0

    usual = shift(targets[0], texts.known, 0.0) if targets.are_tags else 0.0
    found = [shift(target, (texts.known[:, number], number), usual) for number, target in enumerate(targets)]
    return targets.defaults * np.array(found, np.float32)[:, None]


def _with_parent(targets: Targets, number: int, texts: Texts) -> Target:
    """Find the target that another's answer settles in nearly every row."""
    target = targets[number]
    for other, parent in enumerate(targets):
        if target.kind == parent.kind == "classes" and parent.size < target.size:
            pairs = texts.truth[:, number, : target.size].T @ texts.truth[:, other, : parent.size]
            usual, rows = pairs.argmax(axis=1), pairs.sum()
            settled = pairs.max(axis=1).sum() >= _SETTLED * rows > _SETTLED * _ROWS_A_CLASS * target.size
            if settled and pairs.any(axis=1).all() and len(set(usual)) == parent.size:
                return replace(
                    target, parent=parent.name, parent_labels=[parent.labels[each] for each in usual]
                )
    return target


def calibrate(run: Run, targets: Targets, texts: Texts, held_out: HeldOut) -> Targets:
    """Say what the held-out answers find of any rare class, and decide which answers need review."""
    config, judged = run.config, held_out.judged_answers(targets, "")
    targets = Targets(_with_parent(targets, number, texts) for number in range(len(targets)))
    notices = []
    if config.required_accuracy:
        targets = requiring(targets, judged, config.required_accuracy, config.per_class)
        notices += unreached(targets, config.required_accuracy)
    for notice in describe_findings(targets, judged, config.required_recall) + notices:
        run.listener.notice(notice)
    return targets


def find_ood_detector(run: Run, texts: Texts) -> OodDetector:
    """Return what flags a text that is unlike these."""
    train, dev = (texts.part(dev=each).corpus for each in (False, True))
    return OodDetector(fit_ood_detector(train, dev, run.feeder.vectors.numpy()))
