"""The settings that say which data to read, and how."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class DataSettings(BaseModel):
    """The data part of a config. `None` means: work it out from the file."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    dataset: Literal["table", "beer-single", "beer-multi", "semeval"] = "table"
    aspect: Literal["appearance", "aroma", "palate"] = "appearance"
    task: Literal["classification", "regression", "relation"] = "classification"

    train_file: str | None = None
    dev_file: str | None = None
    test_file: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    rationale_column: str | None = None
    group_column: str | None = None
    time_column: str | None = None
    blank_label: str | None = None
    """The class that rows with no label get. Left out, such rows are skipped."""

    split_seed: int = Field(0, ge=0, lt=2**31)
    dev_fraction: float = Field(0.1, gt=0, lt=0.5)
    test_fraction: float = Field(0.1, gt=0, lt=0.5)
