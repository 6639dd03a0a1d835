"""The rows of an evaluation, tokenized once, with their rationales and the baselines' selections of the same size."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tp_rationale.evaluation.masks import Masks, SpansByTarget
from tp_rationale.evaluation.observations import AnsweredTexts
from tp_rationale.examples import Example
from tp_rationale.store.signatures import answer_with_units
from tp_rationale.store.stored import StoredModel
from tp_rationale.targets import Target
from tp_rationale.text.corpus import Corpus, mask_of, tokenize_corpus
from tp_rationale.text.reading import Reading
from tp_rationale.text.units import OPENS_UNIT


@dataclass(frozen=True)
class TokenizedSplit:
    """Examples with their words."""

    examples: Sequence[Example]
    corpus: Corpus
    entities: bool

    @functools.cached_property
    def texts(self) -> list[str]:
        """The examples' texts."""
        return [example.text for example in self.examples]

    @functools.cached_property
    def offsets(self) -> list[np.ndarray]:
        """For each text, `[words, 2]`."""
        return self.corpus.per_text(self.corpus.offsets)

    @functools.cached_property
    def _words(self) -> list[list[str]]:
        return self.corpus.word_lists()

    def answered(self, target: Target, marks: bool) -> AnsweredTexts:
        """Return the texts with their answers to one target, and with people's `marks` if those are scored."""
        corpus = self.corpus
        human = [example.marked(target.name) if marks else None for example in self.examples]
        return AnsweredTexts(
            self.texts,
            self._words,
            self.offsets,
            target.truths_of(self.examples),
            [
                mask_of(places, spans) if spans else None
                for places, spans in zip(self.offsets, human, strict=True)
            ],
            corpus.per_text(corpus.distances.astype(np.int32)) if self.entities else None,
        )


def tokenize_splits(splits: Mapping[str, Sequence[Example]], reading: Reading) -> dict[str, TokenizedSplit]:
    """Tokenize those splits that have rows, with one vocabulary."""
    corpus = tokenize_corpus([example.text for examples in splits.values() for example in examples], reading)
    ends = np.cumsum([len(examples) for examples in splits.values()])
    return {
        name: TokenizedSplit(examples, corpus.take(np.arange(end - len(examples), end)), reading.entities)
        for (name, examples), end in zip(splits.items(), ends, strict=True)
        if examples
    }


@dataclass(frozen=True)
class MaskedCases:
    """The rationales of a split's first `texts` texts. A case is a text with a target that is answered from spans."""

    texts: int
    owners: np.ndarray  # [cases], each one's text
    which: np.ndarray  # [cases], and its target
    corpus: Corpus  # each one's words
    mask: np.ndarray  # flat

    @classmethod
    def of(cls, split: TokenizedSplit, names: Sequence[str], spans: Sequence[SpansByTarget]) -> "MaskedCases":
        """Return the cases that some spans make."""
        numbers = {name: number for number, name in enumerate(names)}
        cases = [(row, numbers[name], own) for row, each in enumerate(spans) for name, own in each.items()]
        owners, which = np.array([case[:2] for case in cases], int).reshape(-1, 2).T
        masks = [mask_of(split.offsets[row], own) for row, _, own in cases]
        return cls(
            len(spans), owners, which, split.corpus.take(owners), np.concatenate([np.zeros(0, bool), *masks])
        )

    def take(self, cases: np.ndarray) -> "MaskedCases":
        """Return some of the cases."""
        corpus, mask = self.corpus.take(cases), self.mask[self.corpus.places(cases)]
        return MaskedCases(self.texts, self.owners[cases], self.which[cases], corpus, mask)

    def with_mask(self, mask: np.ndarray) -> "MaskedCases":
        """Return the same cases with other words selected."""
        return replace(self, mask=mask)

    @property
    def counts(self) -> np.ndarray:
        """The selected words of each case."""
        return np.bincount(self.corpus.rows, self.mask, len(self.which))

    def of_target(self, number: int) -> Masks:
        """Return each text's mask for one target."""
        masks: list[np.ndarray | None] = [None] * self.texts
        for case in np.flatnonzero(self.which == number):
            first = self.corpus.firsts[case]
            masks[self.owners[case]] = self.mask[first : first + self.corpus.lengths[case]]
        return masks


Rationales = dict[str, MaskedCases]
"""By split. `support` has the spans of `test` that speak for the answer, if a model also shows others."""


def _highest(cases: MaskedCases, scores: np.ndarray, units: np.ndarray) -> MaskedCases:
    """Select each case's best `units` by their words' flat `scores`, up to as many words as it has now."""
    corpus, sizes = cases.corpus, np.bincount(units)[units]
    order = np.lexsort((units, -(np.bincount(units, scores)[units] / sizes), corpus.rows))
    rank = np.argsort(order) - corpus.firsts[corpus.rows]
    middle = np.bincount(units, rank)[units] / sizes
    return cases.with_mask((middle < cases.counts[corpus.rows]) | (middle == (sizes - 1) / 2))


def _units(cases: MaskedCases) -> np.ndarray:
    return np.cumsum(cases.corpus.roles & OPENS_UNIT > 0)


def at_random(cases: MaskedCases, phrases: bool) -> MaskedCases:
    """Select random words, or random `phrases`."""
    units = _units(cases) if phrases else np.arange(len(cases.mask))
    return _highest(cases, np.random.default_rng(0).random(len(units) + 1)[units], units)


def before_the_game(model: StoredModel, split: TokenizedSplit, cases: MaskedCases) -> MaskedCases:
    """Select as a generator of words did after pre-training."""
    read, lengths = answer_with_units(model, split.texts)[1], split.corpus.lengths
    logits = [
        read[row]["logits"][: lengths[row], which]
        for row, which in zip(cases.owners, cases.which, strict=True)
    ]
    return _highest(cases, np.concatenate([np.zeros(0), *logits]), _units(cases))
