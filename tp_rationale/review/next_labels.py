"""Which unlabelled texts are worth labelling: those in doubt, and among them a varied few."""

import dataclasses
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from tp_rationale.data.class_names import is_for_test
from tp_rationale.data.splits import text_key
from tp_rationale.evaluation.keyword_model import WordLists
from tp_rationale.evaluation.scored_rows import stored_rows
from tp_rationale.examples import SPLITS, YES, Example
from tp_rationale.inference.results import Explanation
from tp_rationale.inference.unpacking import together
from tp_rationale.messages import Notify, quoted
from tp_rationale.review.items import Item, on_scale, said
from tp_rationale.review.opinions import STRENGTH, corpus_of, ngrams
from tp_rationale.store.stored import StoredModel
from tp_rationale.targets import Target

Inputs = Iterable[tuple[str, dict[str, Any]]]
_CHUNK = 2048
_COMPARED, _ROUND, _CANDIDATES = 2000, 250, 4
"""A round compares so many texts, and picks so many from `_CANDIDATES` times their number."""
_NEAR_COPY = 0.75
_SURE = 0.8
_TESTED_SHARE, _SAMPLED = 0.3, 20
"""With named classes, this share of a queue is drawn at random, and the rest from so many times its size."""
_TESTED = "It was drawn at random, to measure the accuracy. It will not be learnt from."


def margin_doubts(probabilities: np.ndarray) -> np.ndarray:
    """Return 1 for a row whose two likeliest classes tie, falling to 0 for a certain one."""
    return 1 - np.ptp(np.sort(probabilities, axis=1)[:, -2:], axis=1)


def rank(doubts: np.ndarray, read: Callable[[np.ndarray], WordLists], limit: int) -> list[int]:
    """Return the texts to label, in order. `read` gives the words of some of them.

    Each pick is the doubtful text that most resembles those which no earlier pick stands for.
    """
    shortlist = np.argsort(-doubts, kind="stable")[: _COMPARED + _CANDIDATES * limit]
    features = ngrams(read(shortlist)).astype(np.float32)
    weights = doubts[shortlist].astype(np.float32) + 1e-6
    order: list[int] = []
    while count := min(_ROUND, min(limit, len(shortlist)) - len(order)):
        left = np.delete(np.arange(len(shortlist)), order)[:_COMPARED]
        order += left[_pick(features[left], features[order], weights[left], count)].tolist()
    return shortlist[order].tolist()


def _pick(texts: sparse.csr_matrix, earlier: sparse.csr_matrix, doubts: np.ndarray, count: int) -> np.ndarray:
    """Solve facility location greedily. The `texts` come with the most doubtful first."""
    alike, covered = (texts @ texts.T).toarray(), (texts @ earlier.T).toarray().max(axis=1, initial=0)
    copies = np.maximum(np.tril(alike, -1).max(axis=1), covered) > _NEAR_COPY
    kept = np.argsort(copies, kind="stable")[: _CANDIDATES * count]
    alike, covered, doubts = alike[np.ix_(kept, kept)], covered[kept], doubts[kept]
    picks: list[int] = []
    for _ in range(count):
        gains = np.maximum(alike - covered, 0) @ doubts * doubts
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        covered = np.maximum(covered, alike[picks[-1]])
    return kept[picks]


def find_next_labels(
    model: StoredModel,
    examples: Sequence[Example],
    choices: Sequence[list[Any]],
    inputs: Inputs,
    limit: int,
    notify: Notify,
) -> list[Item]:
    """Return the inputs to label next. `examples` are the model's training rows."""
    from tp_rationale.store.recall import recall  # it imports TensorFlow

    skipped = Counter[str]()
    rows = _new(model, inputs, skipped)
    tested: list[tuple[str, dict[str, Any]]] = []
    if model.config.classes:
        random.Random(model.id).shuffle(rows)
        tested = [row for row in rows if is_for_test(row[0])][: int(_TESTED_SHARE * limit)]
        rows = [row for row in rows if not is_for_test(row[0])][: _SAMPLED * limit]
        limit -= len(tested)
    texts = [text for text, _ in rows]
    expected = _expected_ratings(model, examples, texts)
    doubts, usable = np.zeros((len(texts), len(model.targets))), np.zeros(len(texts), bool)
    for first in range(0, len(texts), _CHUNK):
        answers = enumerate(recall(model, texts[first : first + _CHUNK]), first)
        for row, answer in answers:
            usable[row] = answer.status == "ok"
            if usable[row]:
                doubts[row] = [_doubt(each, answer, expected, row) for each in model.targets]
            else:
                skipped["no words" if answer.status == "empty" else "broken entity tags"] += 1
    if skipped:
        notify("Texts left out: " + ", ".join(f"{why} ({count:,})" for why, count in skipped.items()) + ".")
    if not len(pool := np.flatnonzero(usable)):
        return []
    order = pool[
        rank(
            doubts[pool].sum(axis=1),
            lambda some: corpus_of(model.config, [texts[pool[n]] for n in some]).word_lists(),
            limit,
        )
    ]
    items = []
    for row, answer in zip(order, model.answer([texts[row] for row in order]), strict=True):
        suggestions = [
            own if own.value is None else dataclasses.replace(own, value=on_scale(own.value, target, levels))
            for own, target, levels in zip(answer.parts.values(), model.targets, choices, strict=True)
        ]
        target = model.targets[doubts[row].argmax()]
        reason = _reason(target, answer, expected[target.name][row] if target.name in expected else None)
        items.append(Item(answer, together(model.targets, suggestions), reason, columns=rows[row][1]))
    for place, (answer, (_, columns)) in enumerate(
        zip(model.answer([row[0] for row in tested]), tested, strict=True)
    ):
        if answer.status == "ok":  # spread out, so that someone who stops early has some
            items.insert(3 * place + 2, Item(answer, answer, _TESTED, columns=columns))
    return items


def _new(model: StoredModel, inputs: Inputs, skipped: Counter[str]) -> list[tuple[str, dict[str, Any]]]:
    seen = {
        text_key(each.text): "already among the model's rows"
        for s in SPLITS
        for each in stored_rows(model, s)
    }
    seen[""], rows = "no words", []
    for text, columns in inputs:
        if (key := text_key(text)) in seen:
            skipped[seen[key]] += 1
        else:
            seen[key] = "copies of another"
            rows.append((text, columns))
    return rows


def _expected_ratings(
    model: StoredModel, examples: Sequence[Example], texts: list[str]
) -> dict[str, np.ndarray]:
    """A rating has no probability, so its doubt is how far a ridge regression on the whole text differs."""
    ratings = [each for each in model.targets if not each.labels and each.known(examples).any()]
    if not (ratings and texts):
        return {}
    corpus = corpus_of(model.config, [*(each.text for each in examples), *texts])
    features, expected = ngrams(corpus.word_lists()), {}
    for target in ratings:
        rows = np.flatnonzero(target.known(examples))
        kernel = target.fit_linear(features[rows], target.encode(examples)[rows], STRENGTH)
        expected[target.name] = target.answers(features[len(examples) :] @ kernel[:-1] + kernel[-1])[:, 0]
    return expected


def _doubt(target: Target, answer: Explanation, expected: dict[str, np.ndarray], row: int) -> float:
    own = answer.parts[target.name]
    if own.value is None:
        return margin_doubts(np.array([list(own.probabilities.values())]))[0]
    return (
        np.tanh(abs(own.value - expected[target.name][row]) / target.spread) if target.name in expected else 0
    )


def _reason(target: Target, answer: Explanation, expected: float | None) -> str:
    own, whose = answer.parts[target.name], (f"{target.name}: " if target.name else "")
    likeliest = sorted(own.probabilities.items(), key=lambda pair: -pair[1])[:2]
    if own.value is not None and expected is not None:
        ours, other = (said(on_scale(value, target, [])) for value in (own.value, expected))
        reason = f"{whose}The model says {ours}, and a simpler one that reads the whole text says {other}."
    elif not likeliest or likeliest[0][1] > _SURE:
        reason = "It is here for variety." + (" The model is fairly sure of it." if likeliest else "")
    elif target.kind == "tag":
        reason = f"The model is unsure of the tag {quoted(target.name, 80)} ({own.probabilities[YES]:.0%})."
    else:
        both = " and ".join(f"{quoted(label, 80)} ({chance:.0%})" for label, chance in likeliest)
        reason = f"{whose}The model is unsure between {both}."
    return reason + (" It is unlike the texts of training." if answer.unfamiliar else "")
