"""Scores as pure functions of arrays."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

NO_LABEL = -1


def ratio(part: float, whole: float) -> float:
    """Return `part / whole`, or 0 when there is no whole."""
    return float(part / whole) if whole else 0.0


def count_pieces(mask: np.ndarray) -> int:
    """Return the number of runs of selected words."""
    mask = np.asarray(mask, dtype=bool)
    return int(mask[:1].sum() + (mask[1:] & ~mask[:-1]).sum())


def mask_sizes(masks: Sequence[np.ndarray]) -> dict[str, float]:
    """Return the mean words and pieces of the masks, and the share of all words that they select."""
    words = sum(int(np.count_nonzero(mask)) for mask in masks)
    return {
        "mean_words": ratio(words, len(masks)),
        "mean_pieces": ratio(sum(map(count_pieces, masks)), len(masks)),
        "selected_fraction": ratio(words, sum(map(len, masks))),
    }


def class_counts(targets: np.ndarray, predictions: np.ndarray, classes: int = 0) -> np.ndarray:
    """Return int `[classes, 3]`: the rows that are right, predicted and true for each class."""
    targets, predictions = np.asarray(targets, dtype=int), np.asarray(predictions, dtype=int)
    classes = max(classes, targets.max(initial=0) + 1, predictions.max(initial=0) + 1)
    columns = (targets[targets == predictions], predictions, targets)
    return np.stack([np.bincount(column[column >= 0], minlength=classes) for column in columns], axis=1)


def precision_recall_f1(right: float, predicted: float, true: float) -> tuple[float, float, float]:
    """Return the three scores from counts. Each is 0 where it is undefined."""
    return ratio(right, predicted), ratio(right, true), ratio(2 * right, predicted + true)


def macro_f1(targets: np.ndarray, predictions: np.ndarray) -> float:
    """Return the mean F1 of the classes that occur among the targets or the predictions."""
    right, predicted, true = class_counts(targets, predictions).T
    seen = predicted + true > 0
    return ratio((2 * right[seen] / (predicted + true)[seen]).sum(), seen.sum())


def token_counts(masks: Sequence[np.ndarray], human: Sequence[np.ndarray | None]) -> np.ndarray:
    """Return int `[texts, 4]`: the words that both chose, the method chose, the person chose, and all.

    A text without a human rationale gets zeros, so that it adds nothing to any sum.
    """
    counts = np.zeros((len(masks), 4), dtype=int)
    for row, (mask, marked) in enumerate(zip(masks, human, strict=True)):
        if marked is not None and marked.any():
            counts[row] = np.logical_and(mask, marked).sum(), mask.sum(), marked.sum(), len(mask)
    return counts


def token_scores(counts: np.ndarray) -> dict[str, float]:
    """Return micro-averaged scores from `token_counts`, or nothing without human rationales."""
    both, selected, marked, words = counts.sum(axis=0)
    if not marked:
        return {}
    precision, recall, f1 = precision_recall_f1(both, selected, marked)
    return {
        "token_precision": precision,
        "token_recall": recall,
        "token_f1": f1,
        "annotated_examples": int(np.count_nonzero(counts[:, 2])),
        "annotated_fraction": ratio(selected, words),
        "human_fraction": ratio(marked, words),
    }


def probability_drop(full_text: np.ndarray, part: np.ndarray) -> float:
    """Return the mean fall in the probability of the class predicted from the full text.

    This is ERASER's sufficiency when `part` was read from the rationale, and its
    comprehensiveness when it was read from the complement. Both arrays are `[texts, classes]`.
    """
    rows, predicted = np.arange(len(full_text)), full_text.argmax(axis=1)
    return float(np.mean(full_text[rows, predicted] - part[rows, predicted]))


def correlation(targets: np.ndarray, values: np.ndarray) -> float | None:
    """Return Pearson's correlation, or None when either side is constant."""
    if np.ptp(targets) == 0 or np.ptp(values) == 0:
        return None
    return float(np.corrcoef(targets, values)[0, 1])


def calibration_error(probabilities: np.ndarray, targets: np.ndarray, bins: int = 10) -> float:
    """Return the expected calibration error, over bins of confidence of equal width."""
    confidence = probabilities.max(axis=1)
    excess = confidence - (predicted_labels(probabilities) == targets)
    bin_of_row = np.clip((confidence * bins).astype(int), 0, bins - 1)
    return ratio(np.abs(np.bincount(bin_of_row, weights=excess)).sum(), len(targets))


def coverage(
    probabilities: np.ndarray,
    targets: np.ndarray,
    threshold: float | list[float],
    unfamiliar: np.ndarray | bool = False,
) -> dict[str, Any]:
    """Return accuracy against the share of texts answered: a curve, and the point at `threshold`, or one a class.

    As in serving, an `unfamiliar` text passes no threshold.
    """
    thresholds, kept, accuracies = by_confidence(probabilities, targets)
    steps = np.unique(np.searchsorted(kept, np.arange(1, 21) * len(targets) / 20))
    passed = passes(probabilities, threshold) & np.logical_not(unfamiliar)
    right = (predicted_labels(probabilities) == targets)[passed]
    return {
        "curve": [
            {
                "threshold": thresholds[step],
                "coverage": kept[step] / len(targets),
                "accuracy": accuracies[step],
            }
            for step in steps
        ],
        "threshold": float(np.max(threshold)),
        **({"class_thresholds": threshold} if isinstance(threshold, list) else {}),
        "coverage": len(right) / len(targets),
        "accuracy": right.mean() if len(right) else None,
    }


def bootstrap(statistics: Callable[[np.ndarray], Mapping[str, float]], rows: int) -> dict[str, list[float]]:
    """Return a 95% percentile interval for each statistic, the same at every call.

    `statistics` gets the indices of one resample of the rows.
    """
    generator = np.random.default_rng(0)
    resamples = 1000 if rows <= 10_000 else 300
    draws = [statistics(generator.integers(rows, size=rows)) for _ in range(resamples)]
    return {name: np.percentile([draw[name] for draw in draws], [2.5, 97.5]).tolist() for name in draws[0]}


_LABEL = re.compile(
    "Other|(Cause-Effect|Component-Whole|Content-Container|Entity-Destination|Entity-Origin"
    r"|Instrument-Agency|Member-Collection|Message-Topic|Product-Producer)\((e1,e2|e2,e1)\)"
)


def is_semeval(labels: Sequence[str]) -> bool:
    """Tell whether these are the task's labels."""
    return len(labels) > 1 and all(_LABEL.fullmatch(label) for label in labels)


def semeval_macro_f1(labels: Sequence[str], targets: np.ndarray, predictions: np.ndarray) -> float:
    """Return the mean F1 of the relations among the targets, `Other` left out.

    A relation's two directions are pooled, but a prediction is right only in the right direction.
    """
    counts = class_counts(targets, predictions, len(labels))
    relations = np.array([label.partition("(")[0] for label in labels])
    pooled = [counts[relations == name].sum(axis=0) for name in sorted(set(relations) - {"Other"})]
    scores = [2 * right / (predicted + true) for right, predicted, true in pooled if true]
    return ratio(sum(scores), len(scores))


def named_scores(counts: np.ndarray) -> dict[str, float]:
    """Return `precision`, `recall` and `f1` for one row of `class_counts`."""
    return dict(zip(("precision", "recall", "f1"), precision_recall_f1(*counts), strict=True))


def passes(probabilities: np.ndarray, thresholds: float | Sequence[float]) -> np.ndarray:
    """Say of each row whether it has an answer that reaches the threshold, or that of its class."""
    needed = np.broadcast_to(thresholds, probabilities.shape[1])[probabilities.argmax(axis=1)]
    return (probabilities.max(axis=1) >= needed) & (probabilities.max(axis=1) > 0)


def predicted_labels(probabilities: np.ndarray) -> np.ndarray:
    """Return each row's likeliest class, or `NO_LABEL` for a row of zeros."""
    return np.where(probabilities.max(axis=1) > 0, probabilities.argmax(axis=1), NO_LABEL)


def by_confidence(probabilities: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each distinct confidence, falling, with the count and accuracy of the rows that reach it."""
    negated, group, sizes = np.unique(-probabilities.max(axis=1), return_inverse=True, return_counts=True)
    right = np.bincount(group, weights=predicted_labels(probabilities) == targets)
    return -negated, sizes.cumsum(), right.cumsum() / sizes.cumsum()


def wilson_interval(
    rate: np.ndarray, count: np.ndarray | int, deviations: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower and upper ends of Wilson's interval for a rate seen in `count` trials."""
    weight = deviations**2 / count
    middle = rate + weight / 2
    spread = np.sqrt(weight * rate * (1 - rate) + weight**2 / 4)
    return (middle - spread) / (1 + weight), (middle + spread) / (1 + weight)


def average_precision(scores: np.ndarray, present: np.ndarray) -> float | None:
    """Return the area under the curve of precision against recall, or None if no row has the class."""
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(present, scores)) if present.any() else None
