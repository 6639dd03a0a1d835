"""The three sides. Each learns from a cell's training rows alone, and labels its test rows."""

import resource
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_union
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import tp_rationale
from benchmarks.accuracy.cells import SETS, Cell
from benchmarks.accuracy.encoder import embed
from benchmarks.processes import Figures, gigabytes

Answers = tuple[Any, Figures]
"""A label for each test text, and whatever else the side reports."""


def _tuned(model: Any, strengths: list[float], train: Any, labels: list[str], test: Any) -> Answers:
    search = GridSearchCV(model, {"C": strengths}, cv=KFold(3, shuffle=True, random_state=0))
    with warnings.catch_warnings(action="ignore"):  # of rare classes, and of fits that stop at their limit
        search.fit(train, labels)
    return search.predict(test), search.best_params_


def tfidf(cell: Cell, _: Path) -> Answers:
    """A linear SVM on words, pairs of words and runs of two to five characters."""
    train, test = cell.split()
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2),
    )
    known = features.fit_transform(train.texts)
    model = LinearSVC(dual=True, tol=0.01, random_state=0)
    return _tuned(model, [0.03, 0.1, 0.3, 1, 3], known, train.labels, features.transform(test.texts))


def encoder(cell: Cell, out: Path) -> Answers:
    """Logistic regression on the frozen encoder's vectors, centred and scaled to length 1."""
    train, test = cell.split()
    vectors, seconds = embed(SETS[cell.name].encoder, train.texts + test.texts, out / f"{cell.name}.npz")
    started, size = time.process_time(), len(train.texts)
    vectors = normalize(vectors - vectors[:size].mean(axis=0))
    model = LogisticRegression(max_iter=300)
    labels, figures = _tuned(model, [0.3, 1, 3, 10, 30, 100], vectors[:size], train.labels, vectors[size:])
    return labels, figures | {"cpu_seconds": seconds + time.process_time() - started}


def ours(cell: Cell, _: Path) -> Answers:
    """Our answers, each from its rationale. Words are counted between spaces, in answers that have spans."""
    train, test = cell.split()
    budget = {"fraction": fraction} if (fraction := SETS[cell.name].fraction) else {}
    with tempfile.TemporaryDirectory() as folder:
        model = tp_rationale.train(*train, test=tuple(test), out=f"{folder}/model", progress=False, **budget)
        explanations = list(model.explain(test.texts))
    shown = [each for each in explanations if each.basis == "spans"]
    selected = sum(len(span.text.split()) for each in shown for span in each.spans)
    return [each.label for each in explanations], {
        "share_of_words": selected / max(sum(len(each.text.split()) for each in shown), 1),
        "share_whole_text": 1 - len(shown) / len(explanations),
    }


SIDES = {"ours": ours, "tfidf": tfidf, "encoder": encoder}


def measure(side: str, cell: tuple[str, str, int], out: str) -> Figures:
    """Return one side's figures in one cell. The memory is the peak of this process so far."""
    cell = Cell(*cell)
    train, test = cell.split()
    started = time.process_time()
    labels, figures = SIDES[side](cell, Path(out))
    return {
        **cell._asdict(),
        "side": side,
        "digest": cell.digest(),
        "train_rows": len(train.texts),
        "test_rows": len(test.texts),
        "accuracy": float(np.mean(np.array(labels) == np.array(test.labels))),
        "cpu_seconds": time.process_time() - started,
        "gigabytes": gigabytes(resource.getrusage(resource.RUSAGE_SELF)),
    } | figures
