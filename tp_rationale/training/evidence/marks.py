"""Evidence from people's marks: the prior's cues are weighed by them, and then the generator copies them."""

import math
from dataclasses import replace

import numpy as np
import scipy.optimize

from tp_rationale.players.prior import CUES
from tp_rationale.training.cases import Cases, Guessed
from tp_rationale.training.events import Row
from tp_rationale.training.evidence.copying import Copying, batches_an_epoch, lesson
from tp_rationale.training.evidence.members import cues_of, prior_of
from tp_rationale.training.evidence.source import soft_mask
from tp_rationale.training.loop import Run, play
from tp_rationale.training.material import sample_rows
from tp_rationale.training.members.panel import Panel
from tp_rationale.training.selecting import select, word_scores

_COVERAGE = (0.3, 0.9)
"""The least and the most of a text's evidence that its marks are taken to cover."""
_SURE, _PULL, _FIRST_SPREAD = 4.0, 2.0, 0.7
_EPOCHS, _LEAST_STEPS, _MOST_WORDS, _CUE_WORDS = 2, 40, 1_500_000, 200_000
_ENOUGH = 100
"""Fewer marked cases cannot judge the generator, nor keep it from learning them by heart."""


def _marked_cases(run: Run, texts: Guessed) -> Cases:
    """Return the cases that have marks. Those speak for the given answer, so it stands in for the guess."""
    classes = np.array([bool(target.labels) for target in run.targets])[:, None]
    lifted = np.where(texts.truth > 0, texts.full_text.max(axis=2, keepdims=True) + _SURE, texts.full_text)
    outputs = np.where(texts.marked[..., None], np.where(classes, lifted, texts.truth), texts.full_text)
    return Cases(run.targets, replace(texts, full_text=outputs.astype(np.float32)), *np.nonzero(texts.marked))


def _weigh_cues(run: Run, panel: Panel, marked: Cases) -> Panel:
    """Return the panel with the prior that best foretells the marks. The fewer they are, the less it changes."""
    cases = marked.take(sample_rows(run.config, "cues", marked.corpus.lengths, len(marked), _CUE_WORDS))
    cues, own = cues_of(panel, cases).astype(np.float64), word_scores(run, cases, None)
    constant, usual = (np.array(CUES) == name for name in ("constant", "usual"))
    mean, spread = cues.mean(axis=0) * ~constant, cues.std(axis=0) + constant + 0.02
    standard = (cues - mean) / spread
    start = usual * np.minimum(panel.cues["usual"] * spread, _FIRST_SPREAD)
    pull = np.where(constant, 1e-4, _PULL)
    # A text's words are far from independent, so a long one counts for little more than a short one.
    weights = (cases.corpus.lengths**-0.75)[cases.corpus.rows]

    def loss(kernel: np.ndarray) -> tuple[float, np.ndarray]:
        logits, away = own + standard @ kernel, kernel - start
        total = weights @ (np.logaddexp(0, logits) - cases.marks * logits) + pull @ away**2
        return total, standard.T @ (weights * (soft_mask(logits) - cases.marks)) + 2 * pull * away

    kernel = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x / spread
    kernel -= constant * (kernel @ mean)
    chiefs = [run.replicas.gather(weight)[0] for weight in kernel.tolist()]
    return replace(panel, cues=dict(zip(CUES, chiefs, strict=True)))


def _coverage(run: Run, cases: Cases) -> np.ndarray:
    """Return how much of each case's evidence is marked, going by how much of its budget the marks fill."""
    config, corpus = run.config, cases.corpus
    room = np.minimum(config.words or (config.fraction or 1) * corpus.lengths, corpus.lengths)
    return np.clip(np.bincount(corpus.rows, cases.marks) / room, *_COVERAGE)


def _judge(run: Run, cases: Cases, prior: np.ndarray | None) -> Row:
    mask, marks = select(run.config, cases, word_scores(run, cases, prior), 0.0).mask, cases.marks > 0
    f1 = float(2 * (mask & marks).sum() / (mask.sum() + marks.sum()))
    return {"token_f1": f1, "merit": f1}


def learn_marks(run: Run, panel: Panel, texts: Guessed) -> tuple[Panel, list[Row]]:
    """Teach the generator every marked case. Those of dev choose among its checks instead, if they are enough."""
    every = _marked_cases(run, texts)
    in_dev = texts.in_dev[every.owners]
    in_dev &= min(in_dev.sum(), (~in_dev).sum()) >= _ENOUGH
    marked, held = (every.take(np.flatnonzero(rows)) for rows in (~in_dev, in_dev))
    if panel.cues:
        panel = _weigh_cues(run, panel, marked)

    # Unmarked cases fill a small set up. They hold the generator to what it would have chosen.
    others = Cases.of(run.config, run.targets, every.texts)
    others = others.take(np.flatnonzero(others.asked & ~others.own(texts.marked)))
    filling = np.random.default_rng(run.config.seed).permutation(len(others))[: max(_ENOUGH - len(marked), 0)]
    cases = replace(
        marked,
        owners=np.append(marked.owners, others.owners[filling]),
        which=np.append(marked.which, others.which[filling]),
    )
    prior, mask, coverage = prior_of(panel, cases), cases.marks, np.ones(len(cases))
    coverage[: len(marked)] = _coverage(run, marked)
    if len(filling):
        mask = np.where(mask < 0, soft_mask(word_scores(run, cases, prior)), mask)

    epochs = np.clip(_MOST_WORDS / len(mask), 1, _EPOCHS)
    steps = max(math.ceil(epochs * batches_an_epoch(run.config, cases)), _LEAST_STEPS)
    held_prior = prior_of(panel, held) if len(held) else None
    judge = (lambda: _judge(run, held, held_prior)) if len(held) else None
    return panel, play(Copying(run, lesson(run, cases, prior, mask, coverage), "marks", steps, judge))
