"""Settings and models small enough for tests. Importing this does not load TensorFlow."""

import json
import re
import string

import numpy as np
import pytest
from safetensors.numpy import save_file

from tp_rationale.datasets import sample
from tp_rationale.encoders import hub

TINY = {
    "vectors": "corpus",
    "unit": "word",
    "default_label": "none",
    "corpus_size": 16,
    "units": 8,
    "batch_size": 16,
    "classifier_steps": 8,
    "aspect_steps": 3,
    "pretraining_steps": 3,
    "game_steps": 4,
    "final_steps": 2,
    "checks": 2,
}
"""A few steps a phase: enough to run every part, too few to learn much."""
TINY_OPTIONS = [part for key, value in TINY.items() for part in ("--set", f"{key}={value}")]
"""The same for the command line."""
LEARNING = TINY | {
    "units": 16,
    "batch_size": 32,
    "dropout": 0.1,
    "classifier_rate": 0.02,
    "classifier_steps": 150,
    "pretraining_steps": 60,
    "game_steps": 40,
    "final_steps": 30,
    "masks": 2,
    "entropy": 0.05,
    "distillation": 0.0,
    "evidence_window": 1,
    "generator_rate": 1e-3,
    "predictor_rate": 2e-3,
    "complement_rate": 6e-3,
}
"""Enough to learn the synthetic sample. Tracing takes longer than these steps do."""


def require_hub(*names):
    """Skip a test unless these models are in the cache or can be fetched."""
    try:
        for name in names:
            assert hub.open_pretrained(name).weights.is_file()
    except hub.HubUnreachableError as error:
        pytest.skip(str(error))


def write_bert(folder, size=16, layers=2, positions=64, context=0.3):
    """Write a BERT with random weights in the Hugging Face layout.

    `context` is the spread of all weights but the word embeddings. A small one leaves words recognisable.
    """
    characters = string.ascii_lowercase + string.digits
    words = sorted(set(re.findall(r"[a-z]{2,}", repr(sample.EVIDENCE).lower())))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *characters, *words]
    pieces += [f"##{character}" for character in characters]
    random, weights = np.random.default_rng(0), {}

    def add(name, *shape, mean=0.0):
        weights[name] = random.normal(mean, 0.3 if "word_" in name else context, shape).astype(np.float32)

    def add_norm(name):
        add(f"{name}.LayerNorm.weight", size, mean=1.0)
        add(f"{name}.LayerNorm.bias", size)

    for name, rows in (("word", len(pieces)), ("position", positions), ("token_type", 2)):
        add(f"embeddings.{name}_embeddings.weight", rows, size)
    add_norm("embeddings")
    shapes = {f"attention.self.{name}": (size, size) for name in ("query", "key", "value")} | {
        "attention.output.dense": (size, size),
        "intermediate.dense": (2 * size, size),
        "output.dense": (size, 2 * size),
    }
    for layer in range(layers):
        for name, shape in shapes.items():
            add(f"encoder.layer.{layer}.{name}.weight", *shape)
            add(f"encoder.layer.{layer}.{name}.bias", shape[0])
        add_norm(f"encoder.layer.{layer}.attention.output")
        add_norm(f"encoder.layer.{layer}.output")

    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "hidden_size": size,
        "num_hidden_layers": layers,
        "num_attention_heads": 2,
    }
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = {
        "normalizer": {"type": "BertNormalizer", "lowercase": True},
        "model": {"type": "WordPiece", "continuing_subword_prefix": "##", "vocab": vocabulary},
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    save_file(weights, folder / "model.safetensors")
    return folder
