"""Learning from the classes' names: guesses for unlabelled texts, and a head start for a few labelled ones.

Both are linear discriminant analysis on the encoders' vectors, in which a class's name counts as one of its texts.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tp_rationale.messages import counted, listed, quoted
from tp_rationale.targets import Target
from tp_rationale.training.cases import Texts
from tp_rationale.training.phrases.features import Features, PhraseTexts, unit_length
from tp_rationale.training.phrases.linear_fit import Bags, Fit

_ROUNDS, _NAME_ROWS, _SHRINKAGE = 4, 0.7, 6.0
_PRIOR = 0.1
"""The power of a class's size in its odds. At 1, a class that starts small dwindles with every round."""
_NEAR = 0.15
"""A text that is less like every name than this starts in the default class."""
_ALMOST_NOTHING, _ALIKE, _SHOWN_CLASSES = 0.1, 0.8, 100
_SHOWN_RANKS = np.array([0, 0.1, 0.25])
"""The most typical phrases of a class all say the same, so some come from further down."""


def _discriminant(texts: np.ndarray, members: np.ndarray, names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the kernel `[D, C]`, and each class's squared distance from the origin. `members [N, C]` is one-hot."""
    sizes, sums = members.sum(axis=0)[:, None], members.T @ texts
    scatter = (texts.T @ texts - sums.T @ (sums / np.maximum(sizes, 1))) / len(texts)
    scatter += _SHRINKAGE * max(np.trace(scatter), 0.2) / len(scatter) * np.eye(len(scatter))
    means = (sums + _NAME_ROWS * names) / (sizes + _NAME_ROWS)
    kernel = np.linalg.solve(scatter, means.T).astype(np.float32)
    return kernel, (means * kernel.T).sum(axis=1)


def fit_prototypes(features: np.ndarray, bags: Bags, names: np.ndarray | None) -> Fit:
    """Return a member that goes by the direction of each class's mean. Of so few texts, its length is noise."""
    texts = unit_length(bags.summing() @ features)
    names = np.zeros((bags.truth.shape[2], texts.shape[1])) if names is None else names
    kernel, distances = _discriminant(texts, bags.truth[:, 0], names)
    kernel /= np.sqrt(distances + 1e-9)
    kernel /= (texts @ kernel).std() + 1e-9
    return Fit(kernel, *np.zeros((2, len(names)), np.float32))


def _guess(texts: np.ndarray, names: np.ndarray, default: int) -> np.ndarray:
    """Give each text its nearest name, and then the class whose texts it is most like, several times over."""
    classes, centre = np.eye(len(names), dtype=np.float32), 0.0
    named = np.arange(len(names)) != default
    for _ in range(_ROUNDS + 1):
        members = classes[np.where(named, (texts - centre) @ names.T, _NEAR).argmax(axis=1)]
        # The texts' own mean lies in their commonest class, which the mean of the classes does not.
        centre = (members.T @ texts / (members.sum(axis=0)[:, None] + 1)).mean(axis=0)
    for _ in range(_ROUNDS):
        kernel, distances = _discriminant(texts, members, names * named[:, None])
        odds = texts @ kernel - distances / 2 + _PRIOR * np.log(members.sum(axis=0) + 1)
        members = classes[odds.argmax(axis=1)]
    return members


def with_guesses(
    target: Target, table: PhraseTexts, encoders: Iterable[Features]
) -> tuple[Texts, list[str], list[str]]:
    """Return the texts with a guess for each unlabelled one that the encoders read, what to show, and warnings."""
    encoders, texts = list(encoders), table.texts
    rows = np.all([each.read for each in encoders], axis=0)
    phrases, bags = table.of(rows), Bags.of(table, rows, texts.known)
    features = unit_length(np.hstack([each.of(phrases) for each in encoders]))
    vectors = unit_length(bags.summing() @ features)
    names = unit_length(np.hstack([each.names for each in encoders if each.names is not None]))
    members = np.where(
        texts.guessed[rows, None], _guess(vectors, names, target.default_number), bags.truth[:, 0]
    )
    truth, known = texts.truth.copy(), texts.known.copy()
    truth[rows, 0], known[rows] = members, True

    sizes, means = members.sum(axis=0), unit_length(members.T @ vectors)
    owners = members.argmax(axis=1)[bags.owners]
    typical = np.argsort(-(features * means[owners]).sum(axis=1))
    lines = [
        f"The classes among {counted(len(members), 'text')}, with typical phrases. Is each as you meant?"
    ]
    for number in np.argsort(-sizes, kind="stable")[:_SHOWN_CLASSES]:
        own = phrases[typical[owners[typical] == number]]
        shown = _distinct(table, own[(_SHOWN_RANKS * len(own)).astype(int)]) if len(own) else []
        lines.append(f"  {quoted(target.labels[number])} ({sizes[number]:,.0f}): {', '.join(shown)}")
    return replace(texts, truth=truth, known=known), lines, list(_warnings(target, sizes, means))


def _distinct(table: PhraseTexts, phrases: np.ndarray) -> list[str]:
    typed = [each.decode(errors="replace") for each in table.corpus.take(phrases).as_typed()]
    return [quoted(each, 60) for each in {each.casefold(): each for each in typed}.values()]


def _warnings(target: Target, sizes: np.ndarray, means: np.ndarray) -> Iterator[str]:
    names, named = list(map(quoted, target.labels)), np.arange(target.size) != target.default_number
    if empty := [names[each] for each in np.flatnonzero(named & (sizes < _ALMOST_NOTHING * sizes.mean()))]:
        yield f'Almost no text was taken for {listed(empty)}. If that is wrong, use --class "NAME=DESCRIPTION".'
    alike = np.triu(means @ means.T, 1)
    pairs = sorted(zip(*np.nonzero(alike > _ALIKE), strict=True), key=lambda pair: -alike[pair])
    if shown := [f"{names[first]} and {names[second]}" for first, second in pairs]:
        yield f"Some classes' texts look alike: {listed(shown)}. Merge them, or describe how they differ."
