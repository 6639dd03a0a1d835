"""A labelled text, and a task's texts in their splits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Offsets = tuple[tuple[int, int], ...]
Columns = str | list[str] | None
"""A column's name, or the names of several."""
ONLY = ""
"""The name of a model's target when it has just one."""
NO, YES = "no", "yes"
"""A tag's two classes."""
SPLITS = ("train", "dev", "test", "annotated")


class Question(NamedTuple):
    """Something that the rows give answers to. Training makes a target of it."""

    name: str
    kind: str
    """How its answers are written: as `classes`, a `rating` or a `tag`."""


Truth = str | float | Mapping[str, str | float | None]
"""A text's label or rating, or with several targets the same by name."""
Schema = Mapping[Question, Sequence[str]]
"""Questions, each with its classes. A rating has none."""


class JoinedText(str):
    """The cells of several text columns, with a blank line between them."""

    fields: tuple[tuple[str, int, int], ...]
    """Each column's name, and the half-open offsets of its cell."""

    @classmethod
    def of(cls, cells: Mapping[str, str]) -> "JoinedText":
        """Join a row's cells, in their order."""
        text, start = cls("\n\n".join(cells.values())), 0
        text.fields = ()
        for column, cell in cells.items():
            text.fields += ((column, start, start + len(cell)),)
            start += len(cell) + 2
        return text


@dataclass(frozen=True, slots=True)
class Example:
    """One text with what is known about it."""

    text: str
    label: str | None = None
    value: float | None = None
    """The rating, for regression."""
    rationale: Offsets | None = None
    """A person's evidence as half-open code-point offsets. None is unmarked, not "no evidence"."""
    other_ratings: tuple[float, ...] = ()
    """Ratings of the same text on other aspects, whose evidence a rationale should leave out."""
    answers: Mapping[str, str | float | None] | None = None
    """With several targets, in place of `label` and `value`. None is a missing answer. So is a name that
    is left out, unless it is a tag's: that tag is absent."""
    marks: Mapping[str, Offsets] | None = None
    """With several targets, in place of `rationale`."""

    def answer(self, question: Question) -> str | float | None:
        """Return the class or the rating that the row gives, or None."""
        if self.answers is None:
            return self.value if question.kind == "rating" else self.label
        return self.answers.get(question.name, NO if question.kind == "tag" else None)

    def given(self) -> Mapping[str, str | float]:
        """Return the answers that the row states, by their questions' names. An absent tag is not stated."""
        if self.answers is None:
            answer = self.value if self.label is None else self.label
            return {} if answer is None else {ONLY: answer}
        return {name: answer for name, answer in self.answers.items() if answer is not None}

    def marked(self, name: str) -> Offsets | None:
        """Return a person's evidence for a target, or None."""
        return self.rationale if self.marks is None else self.marks.get(name)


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
    text_column: Columns = None
    label_column: Columns = None
    """The columns that were read, where the data is a table with a header."""
    questions: list[Question] = field(default_factory=list)
    """The targets, if there are several or they are tags. Otherwise the setting `task` gives the only one."""
    unlabelled: list[str] = field(default_factory=list)
    """Texts of the training file that have no answer, and are in no split."""
    groups: dict[str, str] = field(default_factory=dict)
    """Each text's group, where a group column is named. Cross-validation keeps a group in one fold."""
    corrections: list[dict[str, Any]] = field(default_factory=list)
    """Those that were merged into the rows, as the lines of a corrections file."""
    classes: list[str] = field(default_factory=list)
    """Those that the user has named. Any split may then be empty."""

    @property
    def probes(self) -> list[str]:
        """Texts to try a new model on."""
        return [row.text for row in self.dev] or self.unlabelled or [row.text for row in self.train]

    @property
    def taught(self) -> list[Example]:
        """The training rows, and one that stands for each named class."""
        return self.train + [Example(name, name) for name in self.classes]
