"""What the training of either family of players ends with."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tp_rationale.files import Arrays
from tp_rationale.inference.out_of_distribution import OodDetector, fit_ood_detector
from tp_rationale.inference.serving_graph import ServingGraph
from tp_rationale.settings.config import Config
from tp_rationale.targets import Targets
from tp_rationale.thresholds.required_accuracy import Judged, requiring, unreached
from tp_rationale.training.cases import Texts
from tp_rationale.training.events import Row
from tp_rationale.training.held_out import HeldOut
from tp_rationale.training.loop import Run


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


def default_shifts(targets: Targets, outputs: np.ndarray, truth: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return `[T, C]` to add to `outputs [N, T, C]`, so that each default class is given as often as suits it."""
    usual = targets[0].fit_shift(outputs[known], truth[known], 0.0) if targets.are_tags else 0.0
    found = [
        target.fit_shift(outputs[rows, number, : target.size], truth[rows, number, : target.size], usual)
        for number, (target, rows) in enumerate(zip(targets, known.T, strict=True))
    ]
    return targets.defaults * np.array(found, np.float32)[:, None]


def calibrate(run: Run, targets: Targets, texts: Texts, held_out: HeldOut) -> Targets:
    """Fit each target's review thresholds on the answers to some held-out texts."""
    if not (wanted := run.config.required_accuracy):
        return targets
    judged = Judged(held_out.answers(targets), texts.truth, texts.known, "")
    targets = requiring(targets, judged, wanted, run.config.per_class)
    for notice in unreached(targets, wanted):
        run.listener.notice(notice)
    return targets


def find_ood_detector(run: Run, texts: Texts) -> OodDetector:
    """Return what flags a text that is unlike these."""
    train, dev = (texts.part(dev=each).corpus for each in (False, True))
    return OodDetector(fit_ood_detector(train, dev, run.feeder.vectors.numpy()))
