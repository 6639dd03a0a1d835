"""Evidence from the linear members: each word's exact share of the guess, by a fit that never saw its text."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import tensorflow as tf

from tp_rationale.players.prior import CUES, Cues
from tp_rationale.training.cases import Cases
from tp_rationale.training.events import Row
from tp_rationale.training.evidence.copying import Copying, lesson
from tp_rationale.training.evidence.source import Evidence, soft_mask, within_budget
from tp_rationale.training.loop import Run, play
from tp_rationale.training.material import sample_rows
from tp_rationale.training.members.panel import Panel

_CHUNK = 2000
_COPIED, _SMALLER_SAY = 0.25, 0.12


def _shares(panel: Panel, cases: Cases) -> np.ndarray:
    """Return each flat word's share `[N, C]` of its case's outputs."""
    targets, shares = cases.targets, np.zeros((len(cases.corpus.ids), cases.targets.width), np.float32)
    fits = np.stack([cases.texts.folds[cases.owners], cases.which], axis=1)
    for fold, number in np.unique(fits, axis=0):
        rows = np.flatnonzero((fits == (fold, number)).all(axis=1))
        for name, member in panel.linear.items():
            owners = np.searchsorted(member.texts.examples, cases.texts.examples[cases.owners[rows]])
            kernel = panel.kernels[name][fold, :-1, number * targets.width : (number + 1) * targets.width]
            features = member.by_word[member.texts.corpus.places(owners)].astype(np.float32)
            shares[cases.corpus.places(rows)] += panel.votes.weights[name] * (features @ kernel)
    return shares


def _by_chunk(panel: Panel, cases: Cases, values: Callable[[Cues], tf.Tensor]) -> np.ndarray:
    def chunk(part: Cases) -> np.ndarray:
        corpus = part.corpus
        words = (corpus.rows, corpus.roles.astype(np.int32), corpus.opens_sentence.cumsum(dtype=np.int32))
        cues = Cues(panel.run.config, part.targets, _shares(panel, part), part.full_text, part.which, *words)
        return values(cues).numpy()

    parts = np.array_split(np.arange(len(cases)), -(-len(cases) // _CHUNK))
    return np.concatenate([chunk(cases.take(rows)) for rows in parts])


def prior_of(panel: Panel, cases: Cases) -> np.ndarray | None:
    """Return the flat prior that the serving graph would give the generator, if it gives one."""
    return _by_chunk(panel, cases, lambda cues: cues.prior(panel.cues)) if panel.cues else None


def cues_of(panel: Panel, cases: Cases) -> np.ndarray:
    """Return `[N, CUES]` for the flat words."""
    return _by_chunk(panel, cases, lambda cues: tf.stack([getattr(cues, name) for name in CUES], axis=1))


def from_prior(run: Run, cases: Cases, prior: np.ndarray) -> Evidence:
    """Return the prior as a mask."""
    threshold = float(
        np.clip(within_budget(run.config, cases, prior).rule.threshold, prior.min(), prior.max())
    )
    return Evidence(soft_mask(prior - threshold), start=-threshold)


def smooth_prior(run: Run, panel: Panel, cases: Cases) -> tuple[Panel, list[Row]]:
    """Have the generator copy the prior's best units unaided, and then leave the prior a smaller say.

    Shares rest on single rare words. Learning them over many texts, the generator keeps what they have in common.
    """
    config, asked = run.config, np.flatnonzero(cases.asked)
    words = config.smoothing_steps * config.batch_words / 2
    cases = cases.take(
        asked[sample_rows(config, "smoothing", cases.corpus.lengths[asked], len(asked), words)]
    )
    prior = _by_chunk(panel, cases, lambda cues: cues.usual)
    usual = (np.bincount(cases.corpus.rows, prior) / cases.corpus.lengths)[cases.corpus.rows]
    mask = prior - usual > np.quantile(prior - usual, 1 - _COPIED)
    material = lesson(run, cases, None, mask, np.ones(len(cases)))
    history = play(Copying(run, material, "smoothing", config.smoothing_steps))
    return replace(panel, cues={"usual": _SMALLER_SAY}), history
