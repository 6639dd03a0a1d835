"""Timing `Model.explain` once it is loaded. It uses only what the earlier commit offers too."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

import tp_rationale
from benchmarks.processes import Figures

T = TypeVar("T")
_LONG_TEXTS = 200


def timed(work: Callable[[], T], rounds: int = 1) -> tuple[T, Figures]:
    """Return the work's result, and its median times."""
    clocks = [(time.perf_counter(), time.process_time())]
    for _ in range(rounds):
        result = work()
        clocks.append((time.perf_counter(), time.process_time()))
    wall, processor = np.median(np.diff(clocks, axis=0), axis=0)
    return result, {"wall": wall, "processor": processor}


def rates(predict: Callable[[list[str]], list[str]], rows: list, rounds: int) -> Figures:
    """Return how fast and how well something labels a split's raw texts."""
    texts = [row.text for row in rows]
    predict(texts[:50])
    labels, times = timed(lambda: predict(texts), rounds)
    return {
        "a_second": len(rows) / times["wall"],
        "a_processor_second": len(rows) / times["processor"],
        "accuracy": np.mean([label == row.label for label, row in zip(labels, rows, strict=True)]),
    }


def bulk(path: str, one_thread: bool) -> Figures:
    """Explain the test split."""
    if one_thread:
        os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1")
    model = tp_rationale.load(path)
    return rates(lambda texts: [each.label for each in model.explain(texts)], model.split("test"), rounds=7)


def lengths(path: str, rounds: int) -> Figures:
    """Return the processor seconds for texts of 400 and of 4,000 words, cut from the training rows end to end."""
    model = tp_rationale.load(path)
    words = " ".join(row.text for row in model.split("train")).split()
    model.explain(["warm"])

    def seconds(length: int, rounds: int) -> float:
        starts = np.random.default_rng(0).integers(len(words) - length, size=_LONG_TEXTS)
        texts = [" ".join(words[start : start + length]) for start in starts]
        return timed(lambda: model.explain(texts), rounds)[1]["processor"]

    return {"short": seconds(400, 5), "long": seconds(4000, rounds)}
