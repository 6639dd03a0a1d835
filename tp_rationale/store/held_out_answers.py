"""A stored model's answers to labelled rows that it has not learnt from."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.special import softmax

from tp_rationale.examples import Example
from tp_rationale.store.signatures import read_spans
from tp_rationale.store.stored import StoredModel
from tp_rationale.thresholds.required_accuracy import Judged


def learnt_from_dev(model: StoredModel) -> bool:
    """Tell whether the dev rows were learnt too: after cross-validation, or in a game on phrases that was kept."""
    return model.scores.get("split") == "cross-validation" or model.scores.get("game", {}).get("kept", False)


def judge(model: StoredModel, examples: Sequence[Example], origin: str, whole_texts: bool = False) -> Judged:
    """Run labelled rows through the serving graph. Which class phrase players give depends on the `whole_texts`."""
    targets, texts = model.targets, [example.text for example in examples]
    answers = np.zeros((len(examples), len(targets), targets.width))
    if whole_texts:
        answers = softmax(read_spans(model, texts, [[(0, len(text))] for text in texts])["predictor"], axis=2)
    for rows, outputs in () if whole_texts else model.served.batches(texts, ("probabilities", "unfamiliar")):
        answers[rows] = outputs["probabilities"].reshape(len(rows), len(targets), -1)
        answers[list(compress(rows, outputs.get("unfamiliar", ())))] = 0.0
    return Judged(answers, *targets.encode(examples), origin)


def judged_in_training(model: StoredModel, whole_texts: bool = False) -> Judged | None:
    """Return the answers that training calibrated on, or None if they can no longer be known."""
    if held := model.held_out():
        return (
            held.judged_answers(model.targets, model.scores["split"], whole_texts)
            if len(held.truth)
            else None
        )
    usable = model.has_split("dev") and not learnt_from_dev(model)
    return judge(model, model.split("dev"), "dev") if usable else None
