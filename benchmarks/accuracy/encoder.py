"""A frozen sentence encoder as sentence-transformers runs it: its own tokenizer, cut at its limit, mean-pooled."""

import functools
import hashlib
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tp_rationale.encoders.hub import ENGLISH, MULTILINGUAL
from tp_rationale.files import read_arrays, write_arrays
from tp_rationale.runtime import load_tensorflow

_MAX_PIECES = {ENGLISH: 256, MULTILINGUAL: 128}
"""Each model's `max_seq_length`."""
_BATCH = 8


@functools.lru_cache(maxsize=1)
def _load(model: str) -> Callable[[list[str]], np.ndarray]:
    load_tensorflow(large_matrices=True)
    import tensorflow as tf
    from huggingface_hub import try_to_load_from_cache
    from tokenizers import Tokenizer

    from tp_rationale.encoders.transformer import Backbone, Transformer, read_transformer

    arrays = read_transformer(model, _MAX_PIECES[model])
    transformer = Transformer(Backbone(arrays), arrays, tuned=False, entities=False)
    tokenizer = Tokenizer.from_file(try_to_load_from_cache(model, "tokenizer.json"))
    tokenizer.enable_truncation(_MAX_PIECES[model])
    tokenizer.enable_padding()

    @tf.function(input_signature=[tf.TensorSpec([None, None], tf.int32)] * 2, autograph=False)
    def mean_state(pieces: tf.Tensor, valid: tf.Tensor) -> tf.Tensor:
        backbone = transformer.backbone
        inputs = backbone.embed(pieces) + backbone.positions.value[: tf.shape(pieces)[1]]
        states = transformer.encode(inputs, valid > 0, None)
        return tf.reduce_sum(states, axis=1) / tf.cast(tf.reduce_sum(valid, axis=1)[:, None], tf.float32)

    def encode(texts: list[str]) -> np.ndarray:
        batch = tokenizer.encode_batch(texts)
        return mean_state([each.ids for each in batch], [each.attention_mask for each in batch]).numpy()

    return encode


def embed(model: str, texts: list[str], cache: Path) -> tuple[np.ndarray, float]:
    """Return the texts' vectors, and the processor seconds that they took when they were first encoded."""
    keys = {text: hashlib.sha256(f"{model} {text}".encode()).hexdigest()[:16] for text in texts}
    known = {}
    if cache.exists():
        arrays = read_arrays(cache, "Delete it.")
        known = dict(zip(arrays["keys"], zip(arrays["vectors"], arrays["seconds"], strict=True), strict=True))
    if new := sorted((text for text, key in keys.items() if key not in known), key=len):
        encode = _load(model)
        for first in range(0, len(new), _BATCH):
            batch, started = new[first : first + _BATCH], time.process_time()
            vectors = encode(batch)
            seconds = (time.process_time() - started) / len(batch)
            known |= {keys[text]: (vector, seconds) for text, vector in zip(batch, vectors, strict=True)}
        columns = (list(known), *zip(*known.values(), strict=True))
        write_arrays(cache, dict(zip(("keys", "vectors", "seconds"), map(np.array, columns), strict=True)))
    vectors, seconds = zip(*(known[keys[text]] for text in texts), strict=True)
    return np.array(vectors), sum(seconds)
