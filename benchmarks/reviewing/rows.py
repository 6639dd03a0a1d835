"""The data under `TP_RATIONALE_DATA`, and its words as a model with the default settings reads them."""

import os
from pathlib import Path

from tp_rationale.datasets.sources import read_examples
from tp_rationale.evaluation.keyword_model import WordLists
from tp_rationale.examples import Example
from tp_rationale.review.opinions import words_of
from tp_rationale.runtime import load_tensorflow
from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.settings.presets import make_config


def read(file: str, label_column: str) -> list[Example]:
    """Return a file's labelled rows."""
    path = Path(os.environ["TP_RATIONALE_DATA"], file)
    return read_examples(path, DataSettings(text_column="text", label_column=label_column))[0]


def words(rows: list[Example]) -> WordLists:
    """Return each row's words."""
    load_tensorflow(large_matrices=True)
    return words_of(make_config({}), [row.text for row in rows])
