"""The one notion of "the same text": the same words, as a model reads them."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.text.characters import chunks
from tp_rationale.text.flat import take
from tp_rationale.text.ignoring.ignored import Ignored
from tp_rationale.text.tokenizer import MAX_BYTES, tokenize

_KEYS = 2**44
"""Few enough that a key says next to nothing of its text, and enough that a million texts seldom share one."""


@functools.cache
def _traced(ignored: Ignored) -> Callable[[tf.Tensor], tf.Tensor]:
    def keys(texts: tf.Tensor) -> tf.Tensor:
        tokens = tokenize(texts, MAX_BYTES, hide=ignored.hide if ignored else None)
        words = tf.strings.regex_replace(tokens.spelling.folded, r"^(?:[.,!?;]+|(.*))$", r"\1 ")
        joined = tf.strings.unsorted_segment_join(
            take(words, tokens.spelling.ids), tokens.rows, tf.size(texts)
        )
        joined = tf.strings.strip(tf.strings.regex_replace(joined, " +", " "))
        return tf.strings.to_hash_bucket_fast(tf.where(joined == "", texts, joined), _KEYS)

    return tf.function(keys, input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)


def same_text_keys(texts: Sequence[str], settings: DataSettings) -> np.ndarray:
    """Return int64 keys that copies share, whatever their case, spacing, stops, markup and ignored parts."""
    return np.concatenate(
        [_traced(Ignored.of(settings))(tf.constant(each, tf.string)) for each in chunks(texts)]
    )
