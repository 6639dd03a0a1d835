"""Evidence from people's marks: a generator of words copies them."""

import math
from dataclasses import replace

import numpy as np

from tp_rationale.training.cases import Cases, Guessed
from tp_rationale.training.events import Row
from tp_rationale.training.evidence.copying import Copying, batches_an_epoch, lesson
from tp_rationale.training.evidence.source import soft_mask
from tp_rationale.training.loop import Run, play
from tp_rationale.training.selecting import select, word_scores

_COVERAGE = (0.3, 0.9)
"""The least and the most of a text's evidence that its marks are taken to cover."""
_SURE = 4.0
_EPOCHS, _LEAST_STEPS, _MOST_WORDS = 2, 40, 1_500_000
_ENOUGH = 100
"""Fewer marked cases cannot judge the generator, nor keep it from learning them by heart."""


def _marked_cases(run: Run, texts: Guessed) -> Cases:
    """Return the cases that have marks. Those speak for the given answer, so it stands in for the guess."""
    classes = np.array([bool(target.labels) for target in run.targets])[:, None]
    lifted = np.where(texts.truth > 0, texts.full_text.max(axis=2, keepdims=True) + _SURE, texts.full_text)
    outputs = np.where(texts.marked[..., None], np.where(classes, lifted, texts.truth), texts.full_text)
    return Cases(run.targets, replace(texts, full_text=outputs.astype(np.float32)), *np.nonzero(texts.marked))


def _coverage(run: Run, cases: Cases) -> np.ndarray:
    """Return how much of each case's evidence is marked, going by how much of its budget the marks fill."""
    config, corpus = run.config, cases.corpus
    room = np.minimum(config.words or (config.fraction or 1) * corpus.lengths, corpus.lengths)
    return np.clip(np.bincount(corpus.rows, cases.marks) / room, *_COVERAGE)


def _judge(run: Run, cases: Cases) -> Row:
    mask, marks = select(run.config, cases, word_scores(run, cases), 0.0).mask, cases.marks > 0
    f1 = float(2 * (mask & marks).sum() / (mask.sum() + marks.sum()))
    return {"token_f1": f1, "merit": f1}


def learn_marks(run: Run, texts: Guessed) -> list[Row]:
    """Teach the generator every marked case. Those of dev choose among its checks instead, if they are enough."""
    every = _marked_cases(run, texts)
    in_dev = texts.in_dev[every.owners]
    in_dev &= min(in_dev.sum(), (~in_dev).sum()) >= _ENOUGH
    marked, held = (every.take(np.flatnonzero(rows)) for rows in (~in_dev, in_dev))

    # Unmarked cases fill a small set up. They hold the generator to what it would have chosen.
    others = Cases.of(run.config, run.targets, every.texts)
    others = others.take(np.flatnonzero(others.asked & ~others.own(texts.marked)))
    filling = np.random.default_rng(run.config.seed).permutation(len(others))[: max(_ENOUGH - len(marked), 0)]
    cases = replace(
        marked,
        owners=np.append(marked.owners, others.owners[filling]),
        which=np.append(marked.which, others.which[filling]),
    )
    mask, coverage = cases.marks, np.ones(len(cases))
    coverage[: len(marked)] = _coverage(run, marked)
    if len(filling):
        mask = np.where(mask < 0, soft_mask(word_scores(run, cases)), mask)

    epochs = np.clip(_MOST_WORDS / len(mask), 1, _EPOCHS)
    steps = max(math.ceil(epochs * batches_an_epoch(run.config, cases)), _LEAST_STEPS)
    judge = (lambda: _judge(run, held)) if len(held) else None
    return play(Copying(run, lesson(run, cases, mask, coverage), "marks", steps, judge))
