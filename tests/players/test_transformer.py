import json
import shutil

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from players.building import ENCODERS, VOCABULARY, make_players, make_words
from safetensors.numpy import load_file, save_file

from tp_rationale.encoders import hub
from tp_rationale.encoders.transformer import read_transformer
from tp_rationale.errors import RationaleError
from tp_rationale.text.characters import fold

REFERENCE = {
    "Huge tan head , unaffable café lacing .": [
        [0.2171, 1.0834, 0.3117],
        [0.584, 0.2431, -0.6112],
        [0.5073, 0.3202, 0.0593],
        [0.2808, -0.1307, 0.4888],
        [0.1923, -0.084, -0.0509],
        [0.8827, -0.2357, -2.1732],
        [0.1684, -0.6264, -0.5772],
        [0.5646, -0.197, 0.1831],
    ],
    "Not great": [[-0.4164, -0.4672, 1.0895], [-0.0278, -0.7076, 0.5279]],
}
"""Columns 0, 100 and 383 of MiniLM's last states, averaged over each word's pieces, by transformers 5.27."""
ZEBRA = VOCABULARY.index("zebra")


def test_minilm_gives_the_reference_implementations_states():
    players = make_players(hub.ENGLISH, **ENCODERS["frozen"])
    vocabulary = ["", *map(fold, " ".join(REFERENCE).split())]
    words = make_words(players, [range(1, 9), [9, 10, *[0] * 6]], [8, 2], vocabulary)
    states = players.frozen_transformer(words).numpy()[..., [0, 100, 383]]
    for found, expected in zip(states, REFERENCE.values(), strict=True):
        assert_allclose(found[: len(expected)], expected, atol=5e-3)  # the weights are kept as float16


@pytest.fixture(scope="module")
def players(tiny_bert):
    """Its transformer reads six pieces at a time, between [CLS] and [SEP]."""
    return make_players(tiny_bert, window=8, **ENCODERS["frozen"])


def encode(players, ids, lengths=None):
    return players.frozen_transformer(make_words(players, ids, lengths)).numpy()


def test_a_text_longer_than_the_window_is_read_a_window_at_a_time(players):
    ids = np.random.default_rng(0).integers(1, ZEBRA, (2, 602))
    long = encode(players, ids, [9, 602])
    for text, start, end in [(0, 6, 9), (1, 0, 6), (1, 594, 600), (1, 600, 602)]:
        assert_allclose(long[text, start:end], encode(players, ids[[text], start:end])[0], atol=1e-5)
    assert not long[0, 9:].any()


def test_a_word_that_straddles_two_windows_gets_one_state(players):
    states = encode(players, [[1, 2, 3, 4, ZEBRA, 5]])[0]
    assert states.shape == (6, 16)
    assert np.abs(states).max(axis=1).min() > 0.1


def test_texts_with_no_words_give_zeros(players):
    assert_array_equal(encode(players, [[0], [0]], [0, 0]), np.zeros((2, 1, 16)))


def test_a_shut_gate_reads_as_a_blank(players):
    words, mask = make_words(players, [[1, 2, 3, 4]]), tf.constant([[True, False, True, False]])
    gated = players.frozen_transformer(words, gates=tf.cast(mask, tf.float32))
    assert_allclose(gated, players.frozen_transformer(words.keep(mask, packed=False)), atol=1e-5)


def test_a_tuned_transformer_has_a_gradient_for_every_weight(tiny_bert):
    players = make_players(tiny_bert, task="relation", **ENCODERS["tuned"])
    with tf.GradientTape() as tape:
        outputs = players.predictor(make_words(players, [[1, ZEBRA, 3, 4]]), seed=tf.constant([0, 0]))
    weights = players.predictor.trainable_weights
    assert len(weights) > 2 * 16
    for weight, gradient in zip(weights, tape.gradient(outputs, weights), strict=True):
        assert np.abs(tf.convert_to_tensor(gradient)).max() > 0 or "key.bias" in weight.name, weight.name


def altered(folder, tmp_path, config=None, rename=lambda name: name):
    """Copy a model with other settings, and with its weights renamed, or dropped for None."""
    copy = shutil.copytree(folder, tmp_path / "altered")
    (copy / "config.json").write_text(json.dumps(config or json.loads((folder / "config.json").read_text())))
    weights = load_file(folder / "model.safetensors")
    save_file({rename(key): weights[key] for key in weights if rename(key)}, copy / "model.safetensors")
    return str(copy)


def test_distilbert_names_the_same_weights_otherwise(tiny_bert, tmp_path):
    names = {
        "encoder.": "distilbert.transformer.",
        "self.query": "q_lin",
        "self.key": "k_lin",
        "self.value": "v_lin",
        "attention.output.dense": "attention.out_lin",
        "attention.output.LayerNorm": "sa_layer_norm",
        "intermediate.dense": "ffn.lin1",
        "output.dense": "ffn.lin2",
        "output.LayerNorm": "output_layer_norm",
    }

    def rename(name):
        for old, new in names.items():
            name = name.replace(old, new)
        return name

    config = {"model_type": "distilbert", "activation": "gelu", "n_layers": 2, "n_heads": 2}
    found = read_transformer(altered(tiny_bert, tmp_path, config, rename), 32)
    np.testing.assert_equal(found, read_transformer(str(tiny_bert), 32))


def test_another_architecture_is_refused(tiny_bert, tmp_path):
    with pytest.raises(RationaleError, match="not a BERT or DistilBERT"):
        read_transformer(altered(tiny_bert, tmp_path, {"model_type": "mpnet", "hidden_act": "gelu"}), 32)


def test_a_missing_weight_is_named(tiny_bert, tmp_path):
    folder = altered(tiny_bert, tmp_path, rename=lambda name: None if "1.intermediate" in name else name)
    with pytest.raises(RationaleError, match=r"lacks .*1\.widen"):
        read_transformer(folder, 32)
