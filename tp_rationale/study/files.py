"""The two kinds of file in a study: its key, and one judge's answers."""

from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from tp_rationale.errors import RationaleError

Side = Literal["left", "right"]
File = TypeVar("File", bound=BaseModel)


class Key(BaseModel):
    """Which model stood on which side."""

    study: str
    first: str
    second: str
    synthetic: bool
    first_sides: dict[str, Side]
    """For each text's number on the page, the side of the first model."""
    identical: int
    """Texts that were left out because both models marked the same words."""
    comparable_fraction: float
    """The share of the candidate texts to which both models gave the same label."""


class Sheet(BaseModel):
    """What the page saves for one judge."""

    study: str
    judge: str = Field(min_length=1)
    answers: dict[str, Literal["left", "equal", "right"]]


def read_key(path: Path) -> Key:
    """Read the key that `study make` wrote."""
    return _read(path, Key, "Give --key the .key.json file that `study make` wrote beside the page.")


def read_sheet(path: Path) -> Sheet:
    """Read the answers that a judge saved."""
    return _read(path, Sheet, "Give the files that the judges saved with the page's Save answers button.")


def _read(path: Path, kind: type[File], remedy: str) -> File:
    try:
        return kind.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except OSError as error:
        raise RationaleError(f"Cannot read {path}: {error.strerror or error}. {remedy}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        cause = ": ".join([*map(str, problem["loc"]), problem["msg"]])
        raise RationaleError(f"{path} is not in the expected form ({cause}). {remedy}") from error
