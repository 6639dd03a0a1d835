"""How a model reads a text: how far, which parts of it, in which units, and with which inputs beside the words."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from tp_rationale.settings.config import Config
from tp_rationale.text.ignoring.ignored import Ignored
from tp_rationale.text.tokenizer import Tokens, tokenize
from tp_rationale.text.units import IDLE, find_roles


class Reading(NamedTuple):
    """The only place that turns the setting `task` into what is read."""

    max_length: int
    entities: bool = False
    """Whether a text marks two entities, whose distances are an input of every encoder."""
    unit: str = "token"
    language: str = "other"
    trims: bool = True
    """Whether a piece of words loses the punctuation at its ends. One that is meant to be a sentence keeps it."""
    ignored: Ignored = Ignored()
    phrase_length: int | None = None
    max_words: int | None = None

    @classmethod
    def of(cls, config: Config) -> "Reading":
        """Return the reading that a config asks for."""
        return cls(
            config.max_length,
            config.task == "relation",
            config.unit,
            config.language,
            config.sentence_weight < 0.5 or config.reads_phrases,
            Ignored.of(config),
            *((config.phrase_length, config.max_words) if config.reads_phrases else ()),
        )

    def __call__(self, texts: tf.Tensor, max_length: int | None = None) -> tuple[Tokens, tf.Tensor]:
        """Return the tokens of `texts [B]`, and their roles in the units."""
        return _traced(self._replace(max_length=0))(texts, max_length or self.max_length)

    def _read(self, texts: tf.Tensor, max_length: tf.Tensor) -> tuple[Tokens, tf.Tensor]:
        tokens = tokenize(texts, max_length, self.entities, self.ignored.hide if self.ignored else None)
        roles = find_roles(tokens, self.unit, self.language, self.phrase_length, self.max_words)
        return tokens, roles if self.trims else tf.bitwise.bitwise_and(roles, ~IDLE)


@functools.cache
def _traced(reading: Reading) -> Callable[[tf.Tensor, int], tuple[Tokens, tf.Tensor]]:
    """Trace the tokenizer once, for training and for the export."""
    return tf.function(
        lambda texts, max_length: reading._read(texts, max_length),
        input_signature=[tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.int32)],
        autograph=False,
    )
