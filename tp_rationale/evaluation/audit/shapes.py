"""Readers that see where the selected words stand, and never which words they are."""

from collections.abc import Callable

import numpy as np
from sklearn.model_selection import KFold, cross_val_predict

from tp_rationale.evaluation.masks import Masks, with_spans
from tp_rationale.evaluation.observations import AnsweredTexts, Observations
from tp_rationale.targets.metrics import count_pieces

MOST_ROWS = 6000
FOLDS = 5
REACH = 6
"""Distances to an entity are told apart up to this many words."""

Describe = Callable[[np.ndarray, np.ndarray], list[float]]
"""From a text's mask `[words]` and distances `[words, 2]` to the numbers that a reader sees."""


def describe_length(mask: np.ndarray, distances: np.ndarray) -> list[float]:
    """Give the text's length alone."""
    return [len(mask)]


def describe_shape(mask: np.ndarray, distances: np.ndarray) -> list[float]:
    """Give the text's length, and the number, pieces and places of the selected words."""
    places, length = np.flatnonzero(mask), max(len(mask), 1)
    first, last = (int(places[0]), int(places[-1])) if len(places) else (-1, -1)
    return [
        *(len(mask), len(places), len(places) / length, count_pieces(mask)),
        *(first, length - last, last - first, first / length, last / length),
        *(first == 0, last == length - 1, first % 2, len(places) % 2),
        *np.bincount(places * 8 // length, minlength=8).tolist(),
    ]


def describe_distances(mask: np.ndarray, distances: np.ndarray) -> list[float]:
    """Give the range of the selected words' distances to each entity, and a count for each distance."""
    description: list[float] = []
    for column in distances[np.asarray(mask, dtype=bool)].T:
        description += [column.min(), column.max()] if len(column) else [0, 0]
        description += np.bincount(column.clip(-REACH, REACH) + REACH, minlength=2 * REACH + 1).tolist()
    apart = (distances[:, 0] - distances[:, 1])[np.asarray(mask, dtype=bool)]
    return [*description, apart.mean() if len(apart) else 0]


def describe_all_distances(mask: np.ndarray, distances: np.ndarray) -> list[float]:
    """Give the same for every word, whatever the mask."""
    return describe_distances(np.ones(len(mask), dtype=bool), distances)


def read_channels(seen: Observations, train: AnsweredTexts) -> dict[str, np.ndarray | None]:
    """Return a forest's answers to the test texts from each description that the texts allow."""
    if seen.target.default is not None and len(seen.target.labels) == 2:
        return {}  # every rationale is for the same answer, so a shape has nothing to tell
    channels: dict[str, Describe] = {"shape": describe_shape, "length": describe_length}
    if seen.of_relations:
        channels |= {"position": describe_distances, "all_positions": describe_all_distances}
    return {name: _read(seen, train, describe) for name, describe in channels.items()}


def _read(seen: Observations, train: AnsweredTexts, describe: Describe) -> np.ndarray | None:
    """Without masks for the training texts the forest is cross-validated on the test texts, if there are enough."""
    forest = seen.target.audit_readers()[1]
    forest.set_params(n_estimators=30, min_samples_leaf=8, max_features=0.5, random_state=0)
    test = _descriptions(seen.test, seen.method.masks, describe, with_spans(seen.method.masks))
    masks = seen.train_masks or []
    rows = np.intersect1d(with_spans(masks), np.flatnonzero(seen.target.is_known(train.truths)))[:MOST_ROWS]
    if len(rows):
        return forest.fit(_descriptions(train, masks, describe, rows), train.truths[rows]).predict(test)
    if len(test) < 2 * FOLDS:
        return None
    return cross_val_predict(forest, test, seen.test.truths, cv=KFold(FOLDS, shuffle=True, random_state=0))


def _descriptions(texts: AnsweredTexts, masks: Masks, describe: Describe, rows: np.ndarray) -> np.ndarray:
    distances = texts.distances or [np.zeros((0, 2), dtype=int)] * len(masks)
    return np.array([describe(np.asarray(masks[row]), distances[row]) for row in rows], dtype=np.float32)
