"""A BERT-family encoder that gives one state a word, for texts of any length."""

import json
import re
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.encoders.hub import ENGLISH, Normalizer, Pretrained, open_pretrained
from tp_rationale.encoders.lexicon import frozen_weight
from tp_rationale.encoders.noise import dropout, fork
from tp_rationale.encoders.subwords import Unigrams, WordPieces, normalize, pack_strings, unpack_strings
from tp_rationale.errors import RationaleError
from tp_rationale.files import Arrays, under
from tp_rationale.text.words import MAX_DISTANCE, Words, distance_ids

PRETRAINED = "pretrained"
"""Starts the name of each weight that is fine-tuned at the lower learning rate."""
Affine = dict[str, tf.Tensor]
"""A `kernel` and a `bias`."""
_DROPOUT = 0.1
_SPECIAL = (("[CLS]", "<s>"), ("[SEP]", "</s>"), ("[MASK]", "<mask>"))
_UNKNOWN = ("[UNK]", "<unk>")
_NEGATION = "(?i)^ ?n(['’‘`´ʼ＇]t)$"
"""A model knows `didn ' t`, and we have `did` and `n't`. It reads `did ' t` much more like that than `did n ' t`."""
_NAMES = {  # ours, then what BERT and DistilBERT call it
    "query": r"attention\.(self\.query|q_lin)",
    "key": r"attention\.(self\.key|k_lin)",
    "value": r"attention\.(self\.value|v_lin)",
    "mix": r"attention\.(output\.dense|out_lin)",
    "mix_norm": r"attention\.output\.LayerNorm|sa_layer_norm",
    "widen": r"intermediate\.dense|ffn\.lin1",
    "narrow": r"output\.dense|ffn\.lin2",
    "narrow_norm": r"output\.LayerNorm|output_layer_norm",
}


def _require_whole(model: Pretrained, arrays: Arrays, layers: object, heads: object) -> None:
    if not isinstance(layers, int) or not isinstance(heads, int):
        missing = ["the number of layers or heads in config.json"]
    else:
        stems = ["first_norm", *(f"{layer}.{ours}" for layer in range(layers) for ours in _NAMES)]
        weights = [f"weights.{stem}.{part}" for stem in stems for part in ("kernel", "bias")]
        missing = [key for key in ("word_embeddings", "position_embeddings", *weights) if key not in arrays]
    if missing:
        raise RationaleError(f"{model.name} lacks {missing[0]}. Save or fetch the whole model again.")


def _require_supported(model: Pretrained) -> None:
    config = model.config
    plain = config.get("hidden_act", config.get("activation")) == "gelu"
    plain &= config.get("position_embedding_type", "absolute") == "absolute"
    if config.get("model_type") not in ("bert", "distilbert") or not plain:
        fault = "is not a BERT or DistilBERT model with GELU and absolute positions"
    elif model.vocabulary.unsupported:
        fault = f"has a tokenizer with a step that we cannot follow ({model.vocabulary.unsupported[0]})"
    elif missing := [
        names[0] for names in (*_SPECIAL, _UNKNOWN) if not {*names} & {*model.vocabulary.pieces}
    ]:
        fault = f"lacks the piece {missing[0]}"
    else:
        return
    raise RationaleError(f"{model.name} {fault}. Choose another model, such as {ENGLISH}.")


def read_transformer(name: str, window: int, depth: int | None = None) -> Arrays:
    """Fetch a model, and return what a `Backbone` and a `Transformer` of its first `depth` layers are made from."""
    model = open_pretrained(name)
    _require_supported(model)
    config, vocabulary = model.config, model.vocabulary
    arrays: Arrays = {}
    for key, values in model.tensors().items():
        stem, _, last = key.rpartition(".")
        part = "bias" if last in ("bias", "beta") else "kernel"
        if values.ndim == 2 and ("layer." in stem or "word_" in stem):  # nearly all of a model's size
            values = values.astype(np.float16)
        if in_layer := re.search(r"layer\.(\d+)\.(.*)", stem):
            ours = next((ours for ours, theirs in _NAMES.items() if re.fullmatch(theirs, in_layer[2])), None)
            if ours and (not depth or int(in_layer[1]) < depth):
                arrays[f"weights.{in_layer[1]}.{ours}.{part}"] = np.ascontiguousarray(values.T)
        elif stem.endswith("embeddings.LayerNorm"):
            arrays[f"weights.first_norm.{part}"] = values
        elif stem.endswith("_embeddings"):
            arrays[stem.rpartition(".")[2]] = values
    layers = config.get("num_hidden_layers", config.get("n_layers"))
    heads = config.get("num_attention_heads", config.get("n_heads"))
    _require_whole(model, arrays, depth or layers, heads)
    arrays["position_embeddings"] = arrays["position_embeddings"][:window] + (
        arrays.pop("token_type_embeddings")[0] if "token_type_embeddings" in arrays else 0
    )
    shape = {
        "layers": depth or layers,
        "heads": heads,
        "epsilon": config.get("layer_norm_eps", 1e-12),
        "normalizer": vocabulary.normalizer._asdict(),
    }
    if vocabulary.scores:
        arrays["piece_scores"] = np.array(vocabulary.scores, np.float32)
    return arrays | {
        "pieces": pack_strings([piece.encode() for piece in vocabulary.pieces]),
        "shape": pack_strings([json.dumps(shape).encode()]),
        "revision": np.array(model.revision),
    }


class Backbone(keras.layers.Layer):
    """What all players' transformers share, frozen: the word pieces and their embeddings."""

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(name="backbone")
        self.shape: dict[str, Any] = json.loads(unpack_strings(arrays["shape"])[0])
        pieces = unpack_strings(arrays["pieces"])
        self.pieces: Unigrams | WordPieces
        if "piece_scores" in arrays:
            self.pieces = Unigrams(pieces, arrays["piece_scores"])
        else:
            self.pieces = WordPieces(pieces, strip_accents=False)
        self.opener, self.closer, self.blank = (
            next(pieces.index(name.encode()) for name in names if name.encode() in pieces)
            for names in _SPECIAL
        )
        self.embeddings = frozen_weight(self, "embeddings", arrays["word_embeddings"])
        self.positions = frozen_weight(self, "positions", arrays["position_embeddings"])
        self.built = True

    def call(self, forms: tf.Tensor) -> tf.Tensor:
        """Return the pieces `[V, P]` of tokens as typed, padded with -1. One with none is the blank."""
        pieces = self.pieces(self.normalized(tf.strings.regex_replace(forms, _NEGATION, r"\1")))
        return tf.concat([tf.where(pieces[:, :1] < 0, self.blank, pieces[:, :1]), pieces[:, 1:]], axis=1)

    def normalized(self, words: tf.Tensor) -> tf.Tensor:
        """Return words as the model's own tokenizer has them before it splits them."""
        return normalize(words, Normalizer(**self.shape["normalizer"]), isinstance(self.pieces, WordPieces))

    def embed(self, pieces: tf.Tensor) -> tf.Tensor:
        """Return the float32 embeddings of pieces."""
        return tf.cast(tf.gather(self.embeddings.value, pieces), tf.float32)


class Transformer(keras.layers.Layer):
    """Encodes the words that it is given afresh, in windows, and averages each word's pieces."""

    def __init__(self, backbone: Backbone, arrays: Arrays, tuned: bool, entities: bool) -> None:
        super().__init__()
        self.backbone, self.tuned = backbone, tuned
        self.window, self.size = backbone.positions.shape
        given = under("weights.", arrays)
        self.parts = {}
        """Tuned layers each have weights of their own. Frozen ones have them stacked, and run as one loop."""
        for name in sorted(given):
            layer, _, part = name.partition(".")
            if tuned:
                self.parts[name] = self.add_weight(given[name].shape, "zeros", name=f"{PRETRAINED}.{name}")
                self.parts[name].assign(given[name])
            elif layer == "first_norm":
                self.parts[name] = frozen_weight(self, name, given[name])
            elif layer == "0":
                layers = [given[f"{number}.{part}"] for number in range(backbone.shape["layers"])]
                self.parts[part] = frozen_weight(self, part, np.stack(layers))
        self.distances = None
        if entities and tuned:
            self.distances = self.add_weight((2, 2 * MAX_DISTANCE + 2, self.size), "zeros", name="distances")
        signature = [tf.TensorSpec([None, None, self.size]), tf.TensorSpec([None, None], tf.bool)]
        # Frozen layers are traced, and exported, once for all their uses.
        self._traced = tf.function(
            lambda inputs, valid: self.encode(inputs, valid, None), signature, autograph=False
        )
        self.built = True

    def call(self, words: Words, seed: tf.Tensor | None = None, gates: tf.Tensor | None = None) -> tf.Tensor:
        """Return `[B, L, size]`."""
        spelled = tf.gather(self.backbone(words.forms), words.ids)
        found = tf.cast(tf.where((spelled >= 0) & words.valid[..., None]), tf.int32)
        text, word = found[:, 0], found[:, :2]
        texts, length = tf.shape(words.ids)[0], tf.shape(words.ids)[1]

        # Lay the pieces out in windows, each between its own [CLS] and [SEP].
        room = self.window - 2
        counts = tf.math.unsorted_segment_sum(tf.ones_like(text), text, texts)
        position = tf.range(tf.size(text)) - tf.gather(tf.cumsum(counts, exclusive=True), text)
        needed = (counts + room - 1) // room
        window = tf.gather(tf.cumsum(needed, exclusive=True), text) + position // room
        slots = tf.stack([window, position % room + 1], axis=1)
        filled = tf.math.unsorted_segment_sum(tf.ones_like(text), window, tf.reduce_sum(needed))[:, None]
        grid = [tf.size(filled), tf.maximum(tf.reduce_max(filled), 0) + 2]
        column = tf.range(grid[1])[None]
        ids = tf.scatter_nd(slots, tf.gather_nd(spelled, found), grid)
        ids = tf.where(
            column == 0, self.backbone.opener, tf.where(column == filled + 1, self.backbone.closer, ids)
        )

        inputs = self.backbone.embed(ids)
        if self.distances is not None:
            rows = tf.gather_nd(distance_ids(words), word)
            extra = tf.gather(self.distances.value[0], rows[:, 0]) + tf.gather(
                self.distances.value[1], rows[:, 1]
            )
            inputs += 0.3 * tf.scatter_nd(slots, extra, [*grid, self.size])
        if gates is not None:
            shut = tf.scatter_nd(slots, 1 - tf.gather_nd(gates, word), grid)[..., None]
            inputs += shut * (self.backbone.embed(self.backbone.blank) - inputs)
        inputs += self.backbone.positions.value[: grid[1]]
        valid = column <= filled + 1
        frozen = not self.tuned and gates is None
        states = (
            self._traced(inputs, valid)
            if frozen
            else self.encode(inputs, valid, seed if self.tuned else None)
        )
        by_word = tf.math.unsorted_segment_mean(
            tf.gather_nd(states, slots), text * length + word[:, 1], texts * length
        )
        return tf.reshape(by_word, [texts, length, self.size])

    def encode(self, inputs: tf.Tensor, valid: tf.Tensor, seed: tf.Tensor | None) -> tf.Tensor:
        """Run the layers on embedded pieces `[W, T, size]`, of which `valid [W, T]` are not padding."""
        # The dense layers, which are most of the work, skip the padding.
        real = tf.cast(tf.where(valid), tf.int32)
        first = {name: weight.value for name, weight in under("first_norm.", self.parts).items()}
        states = self._norm(first, tf.gather_nd(inputs, real))

        def step(layer: Any, states: tf.Tensor) -> tuple[Any, tf.Tensor]:
            mixed = _dense(self._weights(layer, "mix"), self._attend(layer, states, real, valid))
            mixed = dropout(mixed, _DROPOUT, fork(seed, 2 * layer))
            states = self._norm(self._weights(layer, "mix_norm"), states + mixed)
            wide = _dense(self._weights(layer, "widen"), states)
            wide *= 0.5 + 0.5 * tf.math.erf(wide * 0.5**0.5)
            narrow = dropout(
                _dense(self._weights(layer, "narrow"), wide), _DROPOUT, fork(seed, 2 * layer + 1)
            )
            return layer + 1, self._norm(self._weights(layer, "narrow_norm"), states + narrow)

        layers = self.backbone.shape["layers"]
        if self.tuned:
            for layer in range(layers):
                _, states = step(layer, states)
        else:  # every node is traced, stored and loaded, and twelve layers would be a sixth of the graph
            _, states = tf.while_loop(
                lambda layer, _: layer < layers, step, [0, states], parallel_iterations=1
            )
        return tf.scatter_nd(real, states, tf.shape(inputs))

    def _weights(self, layer: Any, name: str) -> Affine:
        if self.tuned:
            return {part: weight.value for part, weight in under(f"{layer}.{name}.", self.parts).items()}
        return {
            part: tf.gather(weight.value, layer) for part, weight in under(f"{name}.", self.parts).items()
        }

    def _attend(self, layer: Any, states: tf.Tensor, real: tf.Tensor, valid: tf.Tensor) -> tf.Tensor:
        """Mix `states [N, size]` within their windows. `real [N, 2]` holds their places in `valid`."""
        heads = self.backbone.shape["heads"]
        grid = [tf.shape(valid)[0], tf.shape(valid)[1], heads, self.size // heads]

        def by_head(name: str) -> tf.Tensor:
            values = tf.reshape(_dense(self._weights(layer, name), states), [-1, *grid[2:]])
            return tf.transpose(tf.scatter_nd(real, values, grid), [0, 2, 1, 3])

        likeness = tf.matmul(by_head("query"), by_head("key"), transpose_b=True) * grid[3] ** -0.5
        attention = tf.nn.softmax(likeness + tf.where(valid, 0.0, -1e9)[:, None, None])
        mixed = tf.transpose(tf.matmul(attention, by_head("value")), [0, 2, 1, 3])
        return tf.reshape(tf.gather_nd(mixed, real), [-1, self.size])

    def _norm(self, weights: Affine, values: tf.Tensor) -> tf.Tensor:
        centred = values - tf.reduce_mean(values, axis=1, keepdims=True)
        variance = tf.reduce_mean(centred * centred, axis=1, keepdims=True)
        scale = tf.math.rsqrt(variance + self.backbone.shape["epsilon"])
        return tf.nn.bias_add(centred * scale * weights["kernel"], weights["bias"])


def _dense(weights: Affine, values: tf.Tensor) -> tf.Tensor:
    return tf.nn.bias_add(tf.matmul(values, tf.cast(weights["kernel"], tf.float32)), weights["bias"])
