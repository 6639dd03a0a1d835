"""Texts that the members have not learnt from, and what phrase players make of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tp_rationale.inference.enough import Enough, show_enough
from tp_rationale.inference.feeder import by_length, loose_signature
from tp_rationale.players.phrase_players import PhrasePlayers, Phrases
from tp_rationale.training.events import Row
from tp_rationale.training.phrases.features import PhraseTexts

_BATCH_TEXTS, _BATCH_PHRASES = 1024, 4096


@dataclass(frozen=True)
class HeldOutPhrases:
    """The fields of `Phrases` for `N` texts, with their `P` phrases flat."""

    table: PhraseTexts
    features: np.ndarray  # [P, D]
    scores: np.ndarray  # [P, T, C]
    bias: np.ndarray  # [N, T, C]
    folds: np.ndarray  # [N]

    @cached_property
    def counts(self) -> np.ndarray:
        """`[N]`: the phrases of each text."""
        return np.bincount(self.table.owners)

    def grid(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `[rows, most]` flat indices of some texts' phrases, and which of them are not padding."""
        place = np.arange(self.counts[rows].max())
        valid = place < self.counts[rows, None]
        return (np.searchsorted(self.table.owners, rows)[:, None] + place) * valid, valid

    def batch(self, rows: np.ndarray) -> Phrases:
        """Return some of the texts."""
        index, valid = self.grid(rows)
        sizes, folds = self.table.sizes[index] * valid, self.folds[rows].astype(np.int32)
        return Phrases(self.features[index], self.scores[index], self.bias[rows], sizes, folds)


class Rationales(NamedTuple):
    """What would be served for some held-out texts."""

    table: PhraseTexts
    shown: np.ndarray  # bool [P, T]
    absent: np.ndarray  # bool [N, T]
    outputs: np.ndarray  # [N, T, C] with the targets' offsets added, as are the next three
    full_text: np.ndarray
    complement: np.ndarray
    left_over: np.ndarray
    """The members' own reading of the complement. They never play, so it compares one game with another."""

    @property
    def words(self) -> np.ndarray:
        """`[N, T]`: how many are shown."""
        starts = np.flatnonzero(np.diff(self.table.owners, prepend=-1))
        return np.add.reduceat(self.shown * self.table.sizes[:, None], starts)

    @property
    def sizes(self) -> Row:
        """The size of the rationales, in the answers that have one."""
        asked, words = ~self.absent, float(self.words.sum())
        return {
            "mean_words": words / max(int(asked.sum()), 1),
            "mean_pieces": int(self.shown.sum()) / max(int(asked.sum()), 1),
            "selected_fraction": words / max(int((self.table.texts.corpus.lengths @ asked).sum()), 1),
        }


class Evaluator:
    """Runs the players on held-out texts. Each text is read by the heads of its own fold."""

    def __init__(self, players: PhrasePlayers, max_words: int | None) -> None:
        self.players, self.max_words = players, max_words
        self._traced = None

    def _run(self, phrases: Phrases, rule: tf.Tensor) -> list[tf.Tensor]:
        players, pooling = self.players, self.players.predictor.pooling
        shown = show_enough(players, phrases, Enough(rule[0], rule[1]), self.max_words)
        rest = tf.cast(~shown.mask, tf.float32)[..., None]

        def read(scores: tf.Tensor) -> tf.Tensor:
            total = tf.reduce_sum(rest * pooling.terms(scores, phrases.sizes), axis=1)
            return pooling.outputs(
                total, tf.reduce_sum(rest * phrases.sizes[..., None, None], axis=1), phrases.bias
            )

        readings = [read(players.complement.scores(phrases)), read(phrases.scores)]
        return [
            shown.mask,
            shown.absent,
            *(each + players.offsets for each in (shown.outputs, shown.full_text, *readings)),
        ]

    def __call__(self, held: HeldOutPhrases, rule: Enough) -> Rationales:
        """Return the rationales that a rule gives."""
        shown, order, parts = np.zeros(held.scores.shape[:2], bool), [], []
        for rows in by_length(held.counts, np.arange(len(held.counts)), _BATCH_TEXTS, _BATCH_PHRASES):
            arguments = (held.batch(rows), np.array(rule, np.float32))
            traced = self._traced or tf.function(
                self._run, input_signature=loose_signature(arguments), autograph=False
            )
            self._traced = traced
            mask, *by_text = (each.numpy() for each in traced(*arguments))
            index, valid = held.grid(rows)
            shown[index[valid]] = mask[valid]
            order.append(rows)
            parts.append(by_text)
        back = np.argsort(np.concatenate(order))
        return Rationales(
            held.table, shown, *(np.concatenate(each)[back] for each in zip(*parts, strict=True))
        )
