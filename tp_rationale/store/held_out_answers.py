"""A stored model's answers to labelled rows that it has not learnt from."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from tp_rationale.examples import Example
from tp_rationale.store.stored import StoredModel
from tp_rationale.thresholds.required_accuracy import Judged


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
    truth = targets.encode([examples[row] for row in held.judged])
    return Judged(held.answers(targets), *truth, model.scores["split"])
