"""Evaluations of made-up models that make mistakes, scored as real ones are but without TensorFlow."""

import dataclasses
from functools import cache

import numpy as np
from evaluation.synthetic import corpus, observed, tagged
from reports.samples import explained

from tp_rationale.evaluation.masks import spans_of
from tp_rationale.evaluation.model_scores import score_with_grounds
from tp_rationale.evaluation.observations import Method
from tp_rationale.inference.results import Span
from tp_rationale.reports.evaluation import Evaluation
from tp_rationale.reports.report.automation import ACCURACIES, Thresholds

HISTORY = [
    {"phase": phase, "loss": 0.5, "accuracy": 0.8, "full_text_accuracy": 0.9}
    for phase in ("classifier", "game", "final")
]


def careless(words, truth):
    """Select the cue, and in some texts a comma too."""
    words = np.array(words)
    return np.char.startswith(words, "cue") | (words == ",") & (len(words) % 3 == 0)


def erring(seen, seed=0):
    """Return the observations with answers that are the more often wrong the less sure they are."""
    random, count, size = np.random.default_rng(seed), len(seen.test.texts), len(seen.target.labels)
    truths, masks = seen.test.truths, seen.method.masks
    if size:
        sure = random.uniform(0.55, 1, count)
        answers = np.where(
            random.random(count) < sure, truths, (truths + random.integers(1, 3, count)) % size
        )
        outputs = np.where(np.eye(size, dtype=bool)[answers], sure[:, None], (1 - sure[:, None]) / (size - 1))
        masks = [
            None
            if answer == seen.target.default_number
            else np.arange(len(words)) == 1
            if mask is None
            else mask
            for answer, mask, words in zip(answers, masks, seen.test.words, strict=True)
        ]
    else:
        outputs = truths[:, None] + random.normal(0, 0.25, (count, 1))
    return dataclasses.replace(
        seen, method=Method(masks, outputs), full_text_outputs=outputs, unfamiliar=np.arange(count) % 29 == 0
    )


def explanations_of(seen):
    found, labels = [], seen.target.labels
    for row, text in enumerate(seen.test.texts):
        outputs, mask = seen.method.outputs[row].tolist(), seen.method.masks[row]
        spans = [(0, len(text))] if mask is None else spans_of(mask, seen.test.offsets[row])
        answer = (
            {"label": labels[np.argmax(outputs)], "probabilities": dict(zip(labels, outputs, strict=True))}
            if labels
            else {"label": None, "regression": True, "value": outputs[0]}
        )
        found.append(
            explained(
                text,
                spans=tuple(Span(start, end, text[start:end]) for start, end in spans),
                basis="whole_text" if mask is None else "spans",
                unfamiliar=bool(seen.unfamiliar[row]),
                needs_review=bool(seen.unfamiliar[row]),
                **answer,
            )
        )
    return found


def evaluation_of(targets, thorough=True):
    scores, grounds = score_with_grounds(targets, thorough=thorough)
    parts = {name: explanations_of(seen) for name, seen in targets.items()}
    truths = {
        name: [seen.target.labels[int(each)] if seen.target.labels else each for each in seen.test.truths]
        for name, seen in targets.items()
    }
    if "" not in targets:
        parts[""] = [
            together(dict(zip(targets, each, strict=True))) for each in zip(*parts.values(), strict=True)
        ]
        truths[""] = [dict(zip(targets, each, strict=True)) for each in zip(*truths.values(), strict=True)]
    result = Evaluation(scores | {"model": "made-up/1@0"}, parts[""], truths[""], HISTORY, grounds)
    names = [name for name, seen in targets.items() if seen.target.labels]
    chosen = {accuracy: dict.fromkeys(names, accuracy) for accuracy in ACCURACIES}
    result._thresholds = Thresholds(chosen, 200, "saved models/made-up/1") if names else None
    return result


def together(parts):
    tags = all(each.label in ("no", "yes") for each in parts.values())
    return dataclasses.replace(
        next(iter(parts.values())),
        label=None,
        probabilities={},
        basis="spans",
        targets=parts,
        labels=[name for name, each in parts.items() if each.label == "yes"] if tags else None,
        spans=tuple(span for each in parts.values() for span in each.evidence),
    )


def _classes(count, rows):
    labels = [f"trouble_with_a_payment_abroad_{number}" for number in range(count)]
    train, test = corpus(200, 0, count, length=3), corpus(rows, 1, count, length=3)
    return erring(observed(careless, train, test, count, labels))


def _rating():
    return erring(observed(train=corpus(200, 0, length=3), test=corpus(120, 1, length=3), classes=0))


def _skewed():
    """A fifth of the texts are of two rare classes."""
    train, test = (corpus(rows, seed, 10, length=3) for rows, seed in ((300, 0), (200, 1)))
    for each in (train, test):
        each.truths = np.where(each.truths > 2, 0, each.truths)
    return erring(observed(train=train, test=test, classes=3, labels=["fair", "penalty", "waiver"]))


def _tags():
    return {name: erring(seen, seed) for seed, (name, seen) in enumerate(tagged(rows=(200, 120)).items())}


@cache
def evaluation(kind):
    """Return one of `KINDS`."""
    return evaluation_of(KINDS[kind](), thorough=kind != "many")


KINDS = {
    "classes": lambda: {"": _classes(8, 120)},
    "many": lambda: {"": _classes(22, 1050)},
    "rating": lambda: {"": _rating()},
    "skewed": lambda: {"": _skewed()},
    "tags": _tags,
    "several": lambda: {"topic": _classes(2, 120), "stars": _rating()},
}
