"""A frozen MiniLM with logistic regression, in PyTorch. It answers from the whole text and explains nothing."""

from collections.abc import Callable

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from transformers import AutoModel, AutoTokenizer

import tp_rationale
from benchmarks.processes import Figures
from benchmarks.stopwatch import rates
from tp_rationale.encoders.hub import ENGLISH

_BATCH, _MAX_PIECES = 32, 256
"""The defaults of sentence-transformers, which also sorts texts by length."""


def _encoder() -> Callable[[list[str]], np.ndarray]:
    tokenizer = AutoTokenizer.from_pretrained(ENGLISH)
    network = AutoModel.from_pretrained(ENGLISH, use_kernels=False).eval()  # fetch no code from the hub

    @torch.inference_mode()
    def encode(texts: list[str]) -> np.ndarray:
        pieces = tokenizer(texts, truncation=True, max_length=_MAX_PIECES)["input_ids"]
        order = np.argsort([len(each) for each in pieces])
        vectors = np.zeros((len(texts), network.config.hidden_size), np.float32)
        for start in range(0, len(texts), _BATCH):
            rows = order[start : start + _BATCH]
            batch = tokenizer.pad({"input_ids": [pieces[row] for row in rows]}, return_tensors="pt")
            states = network(**batch).last_hidden_state * batch["attention_mask"][..., None]
            vectors[rows] = torch.nn.functional.normalize(states.sum(dim=1)).numpy()
        return vectors

    return encode


def bulk(model: str) -> Figures:
    """Fit it on a stored model's training rows, and time its test answers: as it comes, and on one thread."""
    train, test = map(tp_rationale.load(model).split, ("train", "test"))
    encode, head = _encoder(), LogisticRegression(C=10, max_iter=1000)
    head.fit(encode([row.text for row in train]), [row.label for row in train])
    usual = rates(lambda texts: head.predict(encode(texts)), test, rounds=1)
    torch.set_num_threads(1)
    return {"usual": usual, "one_thread": rates(lambda texts: head.predict(encode(texts)), test, rounds=1)}
