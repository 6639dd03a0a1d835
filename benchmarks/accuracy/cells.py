"""What is measured: a data set at a size, on one sample of its rows. Every side gets the same rows."""

import csv
import functools
import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.measuring import data_folder
from tp_rationale.datasets.sources import read_examples
from tp_rationale.settings.data_settings import DataSettings


class DataSet(NamedTuple):
    """The files and columns of a folder under `TP_RATIONALE_DATA`."""

    train: str
    test: str
    text_column: str = "text"
    label_column: str = "label"
    english: bool = True


SETS = {
    "tweets": DataSet("train.csv", "test.csv", label_column="sentiment"),
    "banking77": DataSet("train.csv", "test.csv", label_column="category"),
    "fake-news-es": DataSet("train.xlsx", "development.xlsx", "Text", "Category", english=False),
    "movies": DataSet("train.jsonl", "test.jsonl"),
    "beer-single": DataSet("train.tsv", "test.tsv"),
    "stars": DataSet("train.csv", "dev.csv"),
}
"""`stars` is the reviews of `cebab/` with one or two stars, against those with four or five."""
ALL = "all"
SIZES = ["8-a-class", "10-a-class", "64-a-class", "300", ALL]
_SIZES_OF = {
    "tweets": ["8-a-class", "64-a-class", "300", ALL],
    "banking77": ["10-a-class", "300", ALL],
    "stars": ["8-a-class", "64-a-class"],
}
_TEST_ROWS = 1000


class Labelled(NamedTuple):
    """Texts and their labels."""

    texts: list[str]
    labels: list[str]

    def take(self, rows: Any) -> "Labelled":
        """Return some of the rows, in the file's order."""
        return Labelled(*([column[row] for row in sorted(rows)] for column in self))

    def write(self, path: Path) -> Path:
        """Save the rows as CSV."""
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *zip(*self, strict=True)])
        return path


def reviews(file: str, edits: bool) -> list[dict[str, str]]:
    """Return the rated reviews of `cebab/`. Without `edits`, each `review_id` gives its first."""
    with (data_folder() / "cebab" / file).open(encoding="utf-8", newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if row["stars"]]
    return rows if edits else list({row["review_id"]: row for row in reversed(rows)}.values())


@functools.cache
def _read(name: str, file: str) -> Labelled:
    if name == "stars":
        rated = [row for row in reviews(file, edits=file == SETS[name].test) if row["stars"] != "3"]
        labels = ["high" if int(row["stars"]) > 3 else "low" for row in rated]
        return Labelled([row["text"] for row in rated], labels)
    columns = DataSettings(text_column=SETS[name].text_column, label_column=SETS[name].label_column)
    examples, _ = read_examples(data_folder() / name / file, columns)
    return Labelled([each.text for each in examples], [str(each.label) for each in examples])


class Cell(NamedTuple):
    """One sample of one size of one data set."""

    name: str
    size: str
    sample: int = 0

    @property
    def exists(self) -> bool:
        """Whether the benchmark has this cell."""
        return self.size in _SIZES_OF.get(self.name, ["300", ALL])

    def split(self) -> tuple[Labelled, Labelled]:
        """Return the training and the test rows. A sample's larger sizes hold its smaller ones."""
        train, test = _read(self.name, SETS[self.name].train), _read(self.name, SETS[self.name].test)
        if self.size == ALL:
            return train, test
        order = np.random.default_rng([1, self.sample]).permutation(len(train.texts))
        count, _, a_class = self.size.partition("-")
        if a_class:
            labels = np.array(train.labels)[order]
            rows = np.concatenate([order[labels == label][: int(count)] for label in np.unique(labels)])
        else:
            rows = order[: int(count)]
        return train.take(rows), test.take(np.random.default_rng(0).permutation(len(test.texts))[:_TEST_ROWS])

    def digest(self) -> str:
        """Return a hash of the rows, by which results from other rows are told apart."""
        return hashlib.sha256(repr(self.split()).encode()).hexdigest()[:12]
