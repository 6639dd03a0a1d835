"""What is measured: a data set at a size, on one sample of its rows. Every side gets the same rows."""

import functools
import hashlib
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tp_rationale.datasets.sources import read_examples
from tp_rationale.encoders.hub import ENGLISH, MULTILINGUAL
from tp_rationale.settings.data_settings import DataSettings


class DataSet(NamedTuple):
    """The files and columns of a folder under `TP_RATIONALE_DATA`."""

    train: str
    test: str
    text_column: str = "text"
    label_column: str = "label"
    encoder: str = ENGLISH
    fraction: float | None = None
    """The only setting that our side is given."""


SETS = {
    "tweets": DataSet("train.csv", "test.csv", label_column="sentiment"),
    "banking77": DataSet("train.csv", "test.csv", label_column="category"),
    "fake-news-es": DataSet("train.xlsx", "development.xlsx", "Text", "Category", MULTILINGUAL),
    "movies": DataSet("train.jsonl", "test.jsonl", fraction=0.3),
    "beer-single": DataSet("train.tsv", "test.tsv"),
}
TEN_A_CLASS, ALL = "10-a-class", "all"
SIZES = ["100", "300", TEN_A_CLASS, "1000", ALL]
SAMPLES = 3
_TEST_ROWS = 1000


class Labelled(NamedTuple):
    """Texts and their labels."""

    texts: list[str]
    labels: list[str]

    def take(self, rows: Any) -> "Labelled":
        """Return some of the rows, in the file's order."""
        return Labelled(*([column[row] for row in sorted(rows)] for column in self))


@functools.cache
def _read(name: str, file: str) -> Labelled:
    columns = DataSettings(text_column=SETS[name].text_column, label_column=SETS[name].label_column)
    examples, _ = read_examples(Path(os.environ["TP_RATIONALE_DATA"], name, file), columns)
    return Labelled([each.text for each in examples], [str(each.label) for each in examples])


class Cell(NamedTuple):
    """One sample of one size of one data set."""

    name: str
    size: str
    sample: int

    @property
    def exists(self) -> bool:
        """Whether the benchmark has this cell."""
        if self.size == ALL:
            return self.sample == 0
        if self.size == TEN_A_CLASS:
            return self.name == "banking77"
        return int(self.size) < len(_read(self.name, SETS[self.name].train).texts)

    def split(self) -> tuple[Labelled, Labelled]:
        """Return the training and the test rows. A sample's larger sizes hold its smaller ones."""
        train, test = _read(self.name, SETS[self.name].train), _read(self.name, SETS[self.name].test)
        if self.size == ALL:
            return train, test
        order = np.random.default_rng([1, self.sample]).permutation(len(train.texts))
        if self.size == TEN_A_CLASS:
            labels = np.array(train.labels)[order]
            rows = np.concatenate([order[labels == label][:10] for label in np.unique(labels)])
        else:
            rows = order[: int(self.size)]
        return train.take(rows), test.take(np.random.default_rng(0).permutation(len(test.texts))[:_TEST_ROWS])

    def digest(self) -> str:
        """Return a hash of the rows, by which results from other rows are told apart."""
        return hashlib.sha256(repr(self.split()).encode()).hexdigest()[:12]
