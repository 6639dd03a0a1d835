"""A scikit-learn classifier."""

import tempfile
import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from tp_rationale.data.cells import as_text, is_compound
from tp_rationale.data.formats.frames import is_frame, label_columns
from tp_rationale.data.labels import label_key, tidy
from tp_rationale.datasets.sources import texts_from_memory
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import YES
from tp_rationale.files import CannotWrite
from tp_rationale.inference.results import Explanations
from tp_rationale.messages import quoted
from tp_rationale.pipeline import train
from tp_rationale.portable import PortableModel
from tp_rationale.settings.presets import override

_FITTED = ("classes_", "model_", "_names", "_text_column", "_indicator")
_TAGS_AS_A_MATRIX = "For tags, give a matrix of 0 and 1, as MultiLabelBinarizer makes."


class WrongInput(UsageError, ValueError):
    """A mistake in the rows or the parameters. scikit-learn's tools expect a ValueError."""


class RationaleClassifier(ClassifierMixin, BaseEstimator):
    """Predicts from a rationale. `X` is texts or a data frame, and `y` labels or an indicator matrix of tags.

    `settings` holds any other settings; a parameter that is not None overrides it. The fitted model is
    `model_`, which travels inside a pickle.
    """

    def __init__(
        self,
        words: float | None = None,
        fraction: float | None = None,
        pieces: float | None = None,
        variant: str | None = None,
        seed: int | None = None,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.words, self.fraction, self.pieces = words, fraction, pieces
        self.variant, self.seed, self.settings = variant, seed, settings

    def fit(self, X: Any, y: Any) -> Self:
        """Train on the rows, of which a tenth is dev. A failure leaves the estimator unfitted."""
        for name in _FITTED:
            self.__dict__.pop(name, None)
        own = {key: value for key, value in self.get_params().items() if value is not None}
        others = own.pop("settings", {})
        settings = override({"test_fraction": 1e-9, **others, "tag_separator": "none"}, own)
        if settings.get("task") == "regression":
            raise WrongInput("RationaleClassifier predicts classes. For ratings, use tp_rationale.train.")
        text_column = settings.pop("text_column", None)
        try:
            texts, (answers, columns) = texts_from_memory(X, text_column), _answers(y)
            labels: Any
            if answers.ndim == 2:
                classes, names = np.arange(len(columns)), _distinct(columns)
                labels = dict(zip(names, answers.T.astype(int).tolist(), strict=True))
            else:
                classes, numbers = np.unique(answers, return_inverse=True)
                names = _distinct(classes)
                labels = [names[number] for number in numbers]
            with tempfile.TemporaryDirectory(prefix="tp-rationale-") as folder:
                model = PortableModel.of(
                    train(texts, labels, out=f"{folder}/model", progress=False, **settings)
                )
        except CannotWrite:
            raise
        except RationaleError as error:
            raise WrongInput(str(error)) from error
        self.classes_, self.model_, self._names, self._text_column = classes, model, names, text_column
        self._indicator = answers.dtype if answers.ndim == 2 else None
        return self

    def explain(self, X: Any) -> Explanations:
        """Return each text's prediction with its rationale."""
        check_is_fitted(self)
        return self.model_.explain(X, self._text_column)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return `[texts, classes]` in the order of `classes_`, or each tag's probability of being present.

        A text with no words gets equal shares of the classes, and 0 for every tag.
        """
        explanations = self.explain(X)
        if self._indicator is not None:
            tags = [each.targets[name] for each in explanations for name in self._names]
            return self._matrix([tag.probabilities.get(YES, 0.0) for tag in tags])
        shares = [each.probabilities.get(name, 0.0) for each in explanations for name in self._names]
        found = self._matrix(shares) + 1e-12
        return found / found.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """Return one of `classes_` for each text, or an indicator matrix, by each tag's own threshold."""
        check_is_fitted(self)
        if self._indicator is None:
            numbers = {name: number for number, name in enumerate(self._names)}
            return self.classes_[[numbers.get(each.label or "", 0) for each in self.explain(X)]]
        present = [each.targets[name].label == YES for each in self.explain(X) for name in self._names]
        return self._matrix(present).astype(self._indicator)

    def _matrix(self, values: list[Any]) -> np.ndarray:
        return np.reshape(values, (-1, len(self._names)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.classifier_tags.multi_label = True
        tags.input_tags.two_d_array = False
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if files := self.__dict__.pop("model_files", None):  # as the first release pickled it
            self.model_ = PortableModel(files)
            names = {label_key(label): label for label in self.model_.labels}
            self._names = [names.get(label_key(as_text(name)), "") for name in self.classes_]
            self._text_column, self._indicator = (self.settings or {}).get("text_column"), None


def _answers(y: Any) -> tuple[np.ndarray, list[str]]:
    """Return labels `[texts]` or indicators `[texts, tags]`, and the names of their columns."""
    if y is None:
        raise UsageError("RationaleClassifier requires y to be passed, but the target y is None.")
    if hasattr(y, "__array__") and not is_frame(y):
        y = np.asarray(y)
    columns = label_columns(y, "y", {})
    cells = [cell for column in columns.values() for cell in column]
    if missing := sum(not tidy(as_text(cell)) for cell in cells):
        raise UsageError(f"Every row needs a label, but {missing:,} have none, or NaN. Drop those rows.")
    if any(map(is_compound, cells)):
        widths = {len(cell) if isinstance(cell, list | tuple | np.ndarray) else 0 for cell in cells}
        if len(widths) > 1 or 0 in widths:
            raise UsageError(f"The rows of y hold collections of labels. {_TAGS_AS_A_MATRIX}")
        return _answers(np.array(cells))
    answers = np.array(list(columns.values())).T
    if len(columns) == 1:
        answers = column_or_1d(answers if np.ndim(y) == 2 else answers[:, 0], warn=True)
        check_classification_targets(answers)
        if len(set(answers)) == 1:
            raise UsageError(f"y has only one class, {quoted(answers[0])}. Add rows of another.")
    elif not np.isin(answers, (0, 1)).all():
        raise UsageError(
            f"y has several columns. {_TAGS_AS_A_MATRIX} For other targets, use tp_rationale.train."
        )
    return answers, list(columns)


def _distinct(labels: Iterable[Any]) -> list[str]:
    """Name the classes for the model, which would merge `Billing` and `billing`. To scikit-learn they differ."""
    names: dict[str, str] = {}
    for label in labels:
        name = plain = tidy(as_text(label))
        number = 1
        while label_key(name) in names:
            name = f"{plain} ({(number := number + 1)})"
        if name != plain:
            warnings.warn(
                f"{quoted(label)} and {quoted(names[label_key(plain)])} differ only in case or spacing, and are "
                f"kept apart: explanations call the former {quoted(name)}. If they are one class, spell them alike.",
                stacklevel=3,
            )
        names[label_key(name)] = name
    return list(names.values())
