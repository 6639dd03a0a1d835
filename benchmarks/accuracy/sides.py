"""Measuring one side on one cell."""

import re
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from sklearn.metrics import accuracy_score, f1_score

import tp_rationale
from benchmarks import peers
from benchmarks.accuracy.cells import SETS, Cell
from benchmarks.encoder import MINILM
from benchmarks.measuring import Figures, T, cli, megabytes, timed

OURS = {
    "ours": [],
    "ours-fastest": ["--quality", "fastest"],
    "ours-best": ["--quality", "best"],
    "ours-best-MiniLM": ["--quality", "best", "--set", f"transformer={MINILM}"],
}
"""The last has SetFit's encoder."""
TITLES = {side: side.replace("-", ", ") for side in OURS} | peers.TITLES
_WARM_UP, _LEAST_SECONDS = 8, 1.0


def count_words(text: str) -> int:
    """Count runs of letters and digits, as LIME and SHAP do."""
    return len(re.findall(r"\w+", text))


def _with_speed(answer: Callable[[list[str]], T], texts: list[str]) -> tuple[T, Figures]:
    """Answer raw texts in one call, once the model is warm. A fast side is timed over several calls."""
    answer(texts[:_WARM_UP])
    times: list[float] = []
    while sum(times) < _LEAST_SECONDS:
        answers, seconds = timed(lambda: answer(texts))
        times.append(seconds)
    return answers, {"texts_a_second": len(texts) / float(np.median(times))}


def _explain(base: Path, texts: list[str]) -> tuple[list[str], Figures]:
    model = tp_rationale.load(base)
    answers, speed = _with_speed(model.explain, texts)
    shown = [each for each in answers if each.evidence]
    words = sum(count_words(span.text) for each in shown for span in each.evidence)
    return [each.label or "" for each in answers], speed | {
        "megabytes": megabytes(model.path),
        "share_of_words": words / max(sum(count_words(each.text) for each in shown), 1),
        "share_whole_text": float(np.mean([each.basis == "whole_text" for each in answers])),
        "settings": {key: model.metadata.get(key) for key in ("members", "encoders")},
    }


def _ours(side: str, cell: Cell, scratch: Path) -> tuple[list[str], Figures]:
    """Training is the whole command, with its imports and its export. Every answer comes with its rationale."""
    train, test = cell.split()
    files = (train.write(scratch / "train.csv"), "--test", test.write(scratch / "test.csv"))
    trained = cli("train", *files, "--out", scratch / "model", *OURS[side])
    # A process sets TensorFlow up for the first model that it loads.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        labels, figures = pool.submit(_explain, scratch / "model", test.texts).result()
    return labels, figures | {"train_seconds": trained.cpu_seconds, "gigabytes": trained.gigabytes}


def _peer(side: str, cell: Cell, scratch: Path, static: str | None, out: Path) -> tuple[list[str], Figures]:
    train, test = cell.split()
    fitted, figures = peers.fit(side, peers.Task(train, SETS[cell.name].english, static, out))
    labels, speed = _with_speed(fitted.labels, test.texts)
    fitted.save(scratch)
    return labels, figures | speed | {"megabytes": megabytes(scratch)}


def measure(side: str, cell: Cell, static: str | None, out: Path) -> Figures:
    """Return a side's scores and costs. Times are processor seconds."""
    train, test = cell.split()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        labels, figures = (
            _ours(side, cell, scratch) if side in OURS else _peer(side, cell, scratch, static, out)
        )
    return {
        **cell._asdict(),
        "side": side,
        "digest": cell.digest(),
        "train_rows": len(train.texts),
        "test_rows": len(test.texts),
        "accuracy": accuracy_score(test.labels, labels),
        "macro_f1": f1_score(test.labels, labels, labels=sorted(set(test.labels)), average="macro"),
    } | figures
