"""The settings that say which data to read, and how."""

import io
import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, field_validator

from tp_rationale.examples import Columns


def as_names(columns: Columns) -> list[str]:
    """Return a setting of none, one or several columns as a list."""
    return [columns] if isinstance(columns, str) else list(columns or ())


def one_or_several(names: list[str]) -> Columns:
    """Undo `as_names`."""
    return names if len(names) > 1 else next(iter(names), None)


def _listed(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    values = () if value is None else value if isinstance(value, list | tuple | set) else [value]
    values = sorted(values, key=str) if isinstance(values, set) else values
    return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in values]


Several = Annotated[
    tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(_listed), PlainSerializer(list)
]
"""A list, or its only item. Commas belong to the items."""


def _described(given: Any) -> Any:
    """Take a mapping, or items such as `delivery=a late parcel`. A description may be a list of phrases."""
    pairs: list[tuple[Any, Any]] = []
    for each in [given] if isinstance(given, Mapping) else _listed(given):
        pairs += each.items() if isinstance(each, Mapping) else [str(each).partition("=")[::2]]
    names = [str(name).strip() for name, _ in pairs]
    if not all(names) or len({name.casefold() for name in names}) < len(names):
        raise ValueError("each class needs a name of its own")
    return {name: "; ".join(map(str, _listed(about))) for name, (_, about) in zip(names, pairs, strict=True)}


class DataSettings(BaseModel):
    """The data part of a config. `None` means: work it out from the file."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    dataset: Literal["table", "beer", "beer-single", "beer-multi", "semeval"] = "table"
    aspect: Literal["appearance", "aroma", "palate"] = "appearance"
    task: Literal["classification", "regression", "relation"] = "classification"

    train_file: str | None = None
    dev_file: str | None = None
    test_file: str | None = None
    text_column: Columns = None
    """Several are joined by a blank line."""
    label_column: Columns = None
    """Several give a target each."""
    rating_columns: list[str] | None = None
    """Which of several label columns are ratings: a list, `a,b` or `none`."""
    tag_separator: str | None = Field(None, min_length=1)
    """What joins the tags in a cell: some characters, `space`, or `none` if a cell is one class."""
    rationale_column: str | None = None
    group_column: str | None = None
    time_column: str | None = None
    blank_label: str | None = None
    """The class that rows with no label get. Left out, such rows only feed the word vectors."""

    classes: Annotated[dict[str, str], BeforeValidator(_described)] = {}
    """Classes to learn from their names, each with its description or none."""

    corrections: Several = ()
    """Files from a review, which are merged into the rows."""
    learn_rationales: bool = False
    ignore: Several = ()
    """Words and phrases that no player reads, as with the next's regular expressions."""
    ignore_pattern: Several = ()

    encoding: str | None = None
    delimiter: str | None = None
    """One character, or `tab`."""
    header: bool | None = None
    """Whether a row names the columns. Without one they are named 1, 2, 3 and so on."""
    sheet: str | None = None
    """The name or the number of a workbook's sheet."""

    split_seed: int = Field(0, ge=0, lt=2**31)
    dev_fraction: float = Field(0.1, gt=0, lt=0.5)
    test_fraction: float = Field(0.1, gt=0, lt=0.5)

    def named_columns(self) -> list[str]:
        """Return every column that the settings name."""
        roles = (
            self.text_column,
            self.label_column,
            self.rationale_column,
            self.group_column,
            self.time_column,
        )
        return [name for role in roles for name in as_names(role)]

    @field_validator("text_column", "label_column")
    @classmethod
    def _a_list_of_one_is_a_name(cls, columns: Columns) -> Columns:
        return one_or_several(list(dict.fromkeys(as_names(columns))))

    @field_validator("rating_columns", mode="before")
    @classmethod
    def _names_in_a_string(cls, names: Any) -> Any:
        if not isinstance(names, str | int):
            return names
        return [] if names == "none" else [name.strip() for name in str(names).split(",")]

    @field_validator("tag_separator")
    @classmethod
    def _named_space(cls, separator: str | None) -> str | None:
        return " " if separator == "space" else separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        if name is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), name)
            except (LookupError, ValueError):
                raise ValueError("must name a text encoding, such as utf-8, cp1250 or shift_jis") from None
        return name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter in ("tab", "\\t"):
            return "\t"
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
            raise ValueError("must be 'tab' or one character that is not a quote or a line break")
        return delimiter
