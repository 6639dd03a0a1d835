"""Labelled texts as arrays, and the cases that the generator plays on: a text with one of its targets."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tp_rationale.settings.config import Config
from tp_rationale.targets import Targets
from tp_rationale.text.corpus import Corpus
from tp_rationale.training.batches import mean_one, phase_seed

_GUESSES_WORTH, FEWEST_LABELS = 15, 10
"""All guesses together weigh as so many labels, so their part fades as labels come."""


class ClassNames(NamedTuple):
    """The phrases that stand for the classes of a model's only target."""

    corpus: Corpus
    classes: np.ndarray


@dataclass(frozen=True)
class Texts:
    """`N` texts that have words, and an answer that is known or is to be guessed."""

    corpus: Corpus
    examples: np.ndarray  # [N], each one's place among the training, the dev and then the unlabelled examples
    truth: np.ndarray  # [N, T, C]
    known: np.ndarray  # bool [N, T]
    in_dev: np.ndarray  # bool [N]
    groups: np.ndarray  # [N], equal for texts that cross-validation must keep together
    ratings: np.ndarray  # [N, A], of every aspect, where the data has ratings beside its targets
    marks: np.ndarray | None = field(default=None, kw_only=True)
    """Objects `[N, T]`, if people's marks are learnt: a bool for each of the text's words, or None."""
    names: ClassNames | None = field(default=None, kw_only=True)
    labelled: float = field(default=np.inf, kw_only=True)
    """The number of training and dev examples."""

    def __len__(self) -> int:
        return len(self.corpus)

    @property
    def guessed(self) -> np.ndarray:
        """Bool `[N]`: the texts that have no label. Their truth is a guess from the classes' names."""
        return self.examples >= self.labelled

    @property
    def judged(self) -> np.ndarray:
        """Bool `[N, T]`: the answers that a score may count. Beside guesses, a few labels are too few."""
        given = self.known & ~self.guessed[:, None]
        return given & (given.sum() >= FEWEST_LABELS or not self.guessed.any())

    def take(self, rows: np.ndarray) -> Self:
        """Return some of the texts."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        arrays = {name: own[rows] for name, own in values.items() if isinstance(own, np.ndarray)}
        return replace(self, corpus=self.corpus.take(rows), **arrays)

    @cached_property
    def marked(self) -> np.ndarray:
        """Bool `[N, T]`: which answers have marks to learn from."""
        if self.marks is None:
            return np.zeros_like(self.known)
        return np.vectorize(lambda mask: mask is not None, [bool])(self.marks)

    def part(self, dev: bool) -> Self:
        """Return the dev texts, or the training texts."""
        return self.take(np.flatnonzero(self.in_dev == dev))

    def rare_classes(self, targets: Targets) -> np.ndarray:
        """Return bool `[T, C]`."""
        counts = self.truth[~self.guessed].sum(axis=0)
        return np.stack([target.rare_classes(own) for target, own in zip(targets, counts, strict=True)])

    def weights(self, targets: Targets, strength: float, among: np.ndarray | bool = True) -> np.ndarray:
        """Return `[N, T]`: each answer's weight, by the rarity of its class, and 0 where it is not known.

        The guesses `among` some texts share a fixed weight.
        """
        rows, which = np.nonzero(self.known)
        weights = np.zeros(self.known.shape, np.float32)
        weights[rows, which] = targets.apply(
            lambda target, truth: target.row_weights(truth, strength), which, self.truth[rows, which]
        )
        weights[self.guessed] *= _GUESSES_WORTH / max(weights[self.guessed & among].sum(), _GUESSES_WORTH)
        return weights


@dataclass(frozen=True)
class PredictedTexts(Texts):
    """Texts with what the classifier makes of them."""

    full_text: np.ndarray  # [N, T, C]

    @classmethod
    def of(cls, texts: Texts, full_text: np.ndarray) -> "PredictedTexts":
        """Return some texts with these outputs."""
        return cls(**{each.name: getattr(texts, each.name) for each in fields(Texts)}, full_text=full_text)


@dataclass(frozen=True)
class Cases:
    """`P` cases of some texts. Their number grows with the answers that have evidence, not with the targets."""

    targets: Targets
    texts: PredictedTexts
    owners: np.ndarray  # [P], each case's text
    which: np.ndarray  # [P], and its target

    @classmethod
    def of(
        cls, config: Config, targets: Targets, texts: PredictedTexts, most_words: float = np.inf
    ) -> "Cases":
        """Return every case with an answer or a guess that is not a default class, and as many that have neither.

        From those the predictor learns what the best evidence looks like when there is none.
        """
        owners, which = np.nonzero(texts.known)
        every = cls(targets, texts, owners, which)
        kept = every.asked | ~targets.is_default(every.truth, which)
        order = np.random.default_rng(phase_seed(config, "cases")).permutation(len(owners))
        for _, rows in targets.each(which[order]):
            own = order[rows]
            kept[own[~kept[own]][: max(kept[own].sum(), 1)]] = True
        order = order[kept[order]]
        words = np.cumsum(texts.corpus.lengths[owners[order]])
        return every.take(np.sort(order[: np.searchsorted(words, most_words) + 1]))

    def __len__(self) -> int:
        return len(self.which)

    def take(self, rows: np.ndarray) -> "Cases":
        """Return some of the cases."""
        return replace(self, owners=self.owners[rows], which=self.which[rows])

    def own(self, values: np.ndarray) -> np.ndarray:
        """Return each case's part of the texts' `values [N, T, ...]`."""
        return values[self.owners, self.which]

    @cached_property
    def corpus(self) -> Corpus:
        """Each case's text."""
        return self.texts.corpus.take(self.owners)

    @cached_property
    def truth(self) -> np.ndarray:
        """`[P, C]`."""
        return self.own(self.texts.truth)

    @cached_property
    def full_text(self) -> np.ndarray:
        """`[P, C]`."""
        return self.own(self.texts.full_text)

    @cached_property
    def guess(self) -> np.ndarray:
        """`[P, T·C]`: what the generator is told of each case's text."""
        return self.targets.guesses(self.texts.full_text).numpy()[self.owners]

    @cached_property
    def asked(self) -> np.ndarray:
        """Bool `[P]`: the cases that a served model would find spans for. The budget counts only those."""
        return ~self.targets.is_default(self.full_text, self.which)

    @cached_property
    def marks(self) -> np.ndarray:
        """The flat mask of people's marks: 1 or 0 in a case that has some, and -1 in any other."""
        flat = np.full(len(self.corpus.ids), -1, np.float32)
        rows = np.flatnonzero(self.own(self.texts.marked))
        if self.texts.marks is not None and len(rows):
            flat[self.corpus.places(rows)] = np.concatenate(self.own(self.texts.marks)[rows])
        return flat

    def weights(self, strength: float) -> np.ndarray:
        """Return `[P]` weights by the rarity of each case's class among its target's cases."""
        return mean_one(
            self.targets.apply(
                lambda target, truth: target.row_weights(truth, strength), self.which, self.truth
            )
        )

    def answered(self, outputs: np.ndarray) -> np.ndarray:
        """Return the texts' outputs `[N, T, C]` as served: the cases' `outputs` where asked, else the classifier's."""
        final = self.texts.full_text.copy()
        final[self.owners[self.asked], self.which[self.asked]] = outputs[self.asked]
        return final
