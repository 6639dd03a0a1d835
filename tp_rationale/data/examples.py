"""A labelled text, and a task's texts in their splits."""

from dataclasses import dataclass, field

Offsets = tuple[tuple[int, int], ...]


@dataclass(frozen=True, slots=True)
class Example:
    """One text with what is known about it."""

    text: str
    label: str | None = None
    value: float | None = None
    """The rating, for regression."""
    rationale: Offsets | None = None
    """A person's evidence as half-open code-point offsets. Only ever used for scoring."""
    other_ratings: tuple[float, ...] = ()
    """Ratings of the same text on other aspects, whose evidence a rationale should leave out."""


@dataclass
class Dataset:
    """The splits of one task."""

    train: list[Example]
    dev: list[Example]
    test: list[Example]
    annotated: list[Example] = field(default_factory=list)
    """Texts outside the test split that have human rationales, such as the beer annotations."""
    origin: str = ""
    """What the data is, in a few words and with no folder names, for reports."""
    synthetic: bool = False
    notices: list[str] = field(default_factory=list)
    """What the user should hear before training: columns used, rows skipped, warnings."""
    text_column: str | None = None
    label_column: str | None = None
    """The columns that were read, where the data is a table with a header."""
