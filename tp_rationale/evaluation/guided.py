"""Rationales of the training texts from the guidance that training stored, so no encoder reads them again."""

from dataclasses import dataclass

import numpy as np

from tp_rationale.evaluation.cases import MaskedCases, TokenizedSplit
from tp_rationale.inference.feeder import Feeder
from tp_rationale.inference.selection import Rule, apply_rule
from tp_rationale.training.guidance import Guidance


@dataclass(frozen=True)
class GuidedCases:
    """The game's cases in the order of a split, with the served generator's masks."""

    cases: MaskedCases
    asked: np.ndarray
    guess: np.ndarray
    prior: np.ndarray

    @classmethod
    def of(
        cls, stored: Guidance, train: TokenizedSplit, order: np.ndarray, feeder: Feeder, rule: Rule
    ) -> "GuidedCases":
        """`order` is the shuffle of the training examples, of which `train` has the first."""
        owners = np.argsort(order)[stored.rows]
        kept = np.argsort(owners, kind="stable")
        kept = kept[owners[kept] < len(train.examples)]
        # A later release's tokenizer may split a text differently.
        kept = kept[train.corpus.lengths[owners[kept]] == stored.lengths[kept]]
        priors = np.split(stored.prior, np.cumsum(stored.lengths))
        prior = np.concatenate([priors[case] for case in kept])
        corpus, which, guess = train.corpus.take(owners[kept]), stored.which[kept], stored.guess[kept]
        logits = feeder.scores(corpus, guess, which) + prior
        mask = apply_rule(logits, corpus, rule, feeder.team.config.max_words)[0]
        cases = MaskedCases(len(train.examples), owners[kept], which, corpus, mask)
        return cls(cases, stored.asked[kept], guess, prior)

    def rationales(self) -> MaskedCases:
        """Return the cases that are answered from spans."""
        return self.cases.take(np.flatnonzero(self.asked))

    def logits(self, feeder: Feeder) -> np.ndarray:
        """Return the flat logits of the generator as it is now."""
        return feeder.scores(self.cases.corpus, self.guess, self.cases.which) + self.prior
