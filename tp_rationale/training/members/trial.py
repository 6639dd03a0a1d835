"""Trying a sentence encoder on a few texts, before minutes are spent on encoding the rest."""

import numpy as np

from tp_rationale.players.members.committee import NETWORK
from tp_rationale.training.cases import Texts
from tp_rationale.training.loop import Run
from tp_rationale.training.material import sample_rows
from tp_rationale.training.members.linear import Candidate
from tp_rationale.training.members.voting import ENOUGH_DEV, Ballot

_LEAST_ROWS, _ROWS_AN_OUTPUT = 600, 60
_LEAST_GAIN = 0.007
"""As a share of the loss. A trial shows about a third of what all the rows give, and a member needs 2%."""


def trial_rows(run: Run, texts: Texts) -> np.ndarray:
    """Return dev and some training texts, or none if that would save too little or dev could not judge."""
    train, dev = np.flatnonzero(~texts.in_dev), np.flatnonzero(texts.in_dev)
    count = max(_LEAST_ROWS, _ROWS_AN_OUTPUT * run.targets.outputs)
    if len(dev) < ENOUGH_DEV or 2 * (count + len(dev)) > len(texts):
        return dev[:0]
    return np.union1d(dev, train[sample_rows(run.config, "trial", texts.corpus.lengths[train], count)])


def is_promising(run: Run, encoder: Candidate, ngrams: Candidate, network: np.ndarray) -> bool:
    """Whether the encoder beats n-grams on the trial's rows, or adds to the members that learnt from all rows.

    Few rows favour an encoder, so one that fails both will not earn a vote with more.
    """
    targets, texts, part = run.targets, encoder.texts, encoder.first_part()
    known, in_trial = texts.known[texts.in_dev], np.isin(np.arange(len(texts)), encoder.first)
    ballot = Ballot.of(targets, texts, texts.in_dev, run.config.class_weighting)

    def on_dev(name: str, member: Candidate, rows: np.ndarray) -> dict:
        features, learnt = member.by_text[member.texts.in_dev], rows & ~member.texts.in_dev
        kernels = {each: member.fit(targets, each, learnt) for each in member.settings(targets)}
        return {
            (name, each): (features @ kernel[:-1] + kernel[-1]).reshape(*known.shape, -1)[known]
            for each, kernel in kernels.items()
        }

    def loss(outputs: dict) -> float:
        return float(ballot.fit(outputs)[2].mean())

    tried = on_dev("encoder", part, np.ones(len(part.texts), bool))
    if loss(tried) <= loss(on_dev("ngrams", ngrams, in_trial)):
        return True
    others = on_dev("ngrams", ngrams, ~texts.in_dev)
    if NETWORK in run.config.members:
        others[NETWORK, None] = network[texts.in_dev][known]
    return loss(others | tried) < (1 - _LEAST_GAIN) * loss(others)
