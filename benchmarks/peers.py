"""The rivals. Each learns from the training rows alone, and reads as much of a text as it can.

A peer's library is imported only when it is used, so that a table can be printed without it.
"""

import contextlib
import functools
import importlib
import io
import pickle
import warnings
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.accuracy.cells import Labelled
from benchmarks.encoder import MINILM, MULTILINGUAL, Encoder
from benchmarks.measuring import Figures, timed

TITLES = {"tfidf": "TF-IDF", "encoder": "frozen encoder", "model2vec": "model2vec", "setfit": "SetFit"}
_MODULES = {
    "tfidf": [],
    "encoder": ["torch", "transformers.models.bert.modeling_bert"],
    "model2vec": ["torch", "model2vec.train"],
    "setfit": ["torch", "transformers", "sentence_transformers", "setfit"],
}
_SETFIT_ITERATIONS, _SETFIT_PAIRS = 20, 1800
_FEW_ROWS, _MANY_CLASSES = 1000, 10
_LOGISTIC_STRENGTHS = [0.3, 1, 3, 10, 30, 100]

static_option = click.option(
    "--static",
    metavar="NAME",
    help="model2vec's vectors, from the hub or a folder.  [default: distilled from all-MiniLM-L6-v2]",
)


class Task(NamedTuple):
    """What a peer is given."""

    train: Labelled
    english: bool
    static: str | None
    out: Path
    """Where distilled vectors are kept."""

    @property
    def encoder(self) -> str:
        """The transformer for the texts' language."""
        return MINILM if self.english else MULTILINGUAL


class Fitted(NamedTuple):
    """A trained peer."""

    classes: np.ndarray
    probabilities: Callable[[list[str]], np.ndarray]
    save: Callable[[Path], object]
    settings: Figures

    def labels(self, texts: list[str]) -> list[str]:
        """Return each text's likeliest class."""
        return self.classes[self.probabilities(texts).argmax(axis=1)].tolist()


def _tuned(model: Any, strengths: list[float], features: Any, labels: list[str]) -> Any:
    search = GridSearchCV(model, {"C": strengths}, cv=KFold(3, shuffle=True, random_state=0))
    with warnings.catch_warnings(action="ignore"):  # of rare classes, and of fits that stop at their limit
        return search.fit(features, labels).best_estimator_


def _pickle(model: object, folder: Path) -> None:
    (folder / "model.pickle").write_bytes(pickle.dumps(model))


def _tfidf(task: Task) -> Fitted:
    """A linear SVM on words, pairs of words and runs of two to five characters."""
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2),
    )
    known = features.fit_transform(task.train.texts)
    svm = _tuned(
        LinearSVC(dual=True, tol=0.01, random_state=0), [0.03, 0.1, 0.3, 1, 3], known, task.train.labels
    )

    def probabilities(texts: list[str]) -> np.ndarray:
        margins = svm.decision_function(features.transform(texts))
        return softmax(np.stack([-margins, margins], axis=1) if margins.ndim == 1 else margins, axis=1)

    return Fitted(svm.classes_, probabilities, functools.partial(_pickle, (features, svm)), {"C": svm.C})


def _encoder(task: Task) -> Fitted:
    """Logistic regression on the frozen encoder's vectors, centred and scaled to length 1."""
    encode, scale = Encoder(task.encoder), make_pipeline(StandardScaler(with_std=False), Normalizer())
    known = scale.fit_transform(encode(task.train.texts))
    head = _tuned(LogisticRegression(max_iter=300), _LOGISTIC_STRENGTHS, known, task.train.labels)

    def save(folder: Path) -> None:
        encode.network.save_pretrained(folder)
        encode.tokenizer.save_pretrained(folder)
        _pickle((scale, head), folder)

    def probabilities(texts: list[str]) -> np.ndarray:
        return head.predict_proba(scale.transform(encode(texts)))

    return Fitted(head.classes_, probabilities, save, {"encoder": task.encoder, "C": head.C})


def _distilled(folder: Path) -> str:
    if not (folder / "model.safetensors").exists():
        from model2vec.distill import distill

        distill(MINILM).save_pretrained(folder)
    return str(folder)


def _model2vec(task: Task) -> Fitted:
    """Its classifier with its defaults, served as its pipeline, which needs no PyTorch.

    It stops early by a tenth of the rows. Of few rows that is a handful, so then it learns them all until they fit.
    """
    from model2vec.train import StaticModelForClassification

    texts, labels = task.train
    own = {"X_val": texts, "y_val": labels} if len(texts) < _FEW_ROWS else {}
    model = StaticModelForClassification.from_pretrained(task.static)
    with contextlib.redirect_stderr(io.StringIO()):  # a progress bar for each epoch
        pipeline = model.fit(texts, labels, device="cpu", **own).to_pipeline()
    settings = {"static": task.static, "held_out": not own}
    return Fitted(pipeline.classes_, pipeline.predict_proba, pipeline.save_pretrained, settings)


def _setfit(task: Task) -> Fitted:
    """Its defaults, but with 40 pairs a row and at most 1,800 in all.

    By default it learns every pair of rows, which is 24,576 pairs for three classes of 64. Its head's penalty is
    too strong for many classes of a few rows each, so there it is tuned like the frozen encoder's.
    """
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    classes, truth = np.unique(task.train.labels, return_inverse=True)
    iterations = int(np.clip(_SETFIT_PAIRS // (2 * len(truth)), 1, _SETFIT_ITERATIONS))
    model = SetFitModel.from_pretrained(task.encoder, device="cpu")
    arguments = TrainingArguments(
        output_dir=str(task.out / "setfit"),
        num_iterations=iterations,
        save_strategy="no",
        report_to="none",
        show_progress_bar=False,
    )
    rows = Dataset.from_dict({"text": task.train.texts, "label": truth.tolist()})
    with contextlib.redirect_stdout(io.StringIO()):  # its losses
        Trainer(model=model, args=arguments, train_dataset=rows).train()
    if len(classes) > _MANY_CLASSES:
        known = model.encode(task.train.texts, show_progress_bar=False)
        model.model_head = _tuned(LogisticRegression(max_iter=300), _LOGISTIC_STRENGTHS, known, truth)

    def probabilities(texts: list[str]) -> np.ndarray:
        return model.predict_proba(list(texts), as_numpy=True, show_progress_bar=False)

    settings = {"encoder": task.encoder, "pairs": 2 * iterations * len(truth), "C": model.model_head.C}
    return Fitted(classes, probabilities, model.save_pretrained, settings)


_FIT = {"tfidf": _tfidf, "encoder": _encoder, "model2vec": _model2vec, "setfit": _setfit}


def fit(peer: str, task: Task) -> tuple[Fitted, Figures]:
    """Train a peer. Its time includes loading pretrained weights, but neither imports nor distilling."""
    try:
        for module in _MODULES[peer]:
            importlib.import_module(module)
    except ImportError as error:
        raise click.ClickException(f"{error}. Install the peers from benchmarks/requirements.txt.") from error
    if peer == "model2vec" and not task.static:
        task = task._replace(static=_distilled(task.out / "distilled"))
    fitted, seconds = timed(lambda: _FIT[peer](task))
    libraries = ["scikit-learn", *(module.partition(".")[0] for module in _MODULES[peer])]
    versions = {name: version(name) for name in libraries}
    return fitted, {"train_seconds": seconds, "settings": fitted.settings, "versions": versions}
