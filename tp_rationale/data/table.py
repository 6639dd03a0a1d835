"""What every kind of source is read into: named columns and a stream of rows."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from tp_rationale.messages import Notify, printable

Item = TypeVar("Item")

SAMPLE_ROWS = 1_000
SAMPLE_CHARACTERS = 4_000_000

# What people call their columns. Each role has its names in ranks, the surest first.
TEXT_NAMES = (
    "text texts texto texte testo tekst текст 文本 テキスト",
    "review reviews body content message messages comment comments tweet tweets sentence sentences "
    "description "
    "document utterance query question article post feedback narrative abstract sms input mensaje comentario "
    "commentaire nachricht kommentar inhalt",
)
LABEL_NAMES = (
    "label labels class target y etiqueta clase etiquette classe klasse метка 标签 ラベル",
    "category sentiment intent polarity relation emotion categoria categorie kategorie sentimiento",
    "topic topics tag tags categories cats type spam rating stars score",
)
VALUE_NAMES = ("label target value y", "rating score stars")
ID_NAMES = ("id idx index uuid guid key row no nr url link file filename",)
_OTHER_NAMES = ("date time timestamp created user author name title subject source",)
PROSE_NAMES = (*TEXT_NAMES, "title subject headline summary")

_HEADINGS = frozenset(" ".join(TEXT_NAMES + LABEL_NAMES + VALUE_NAMES + ID_NAMES + _OTHER_NAMES).split())


class Row(NamedTuple):
    """One row, numbered as the user's editor or spreadsheet numbers it."""

    number: int
    cells: dict[str, Any]
    fault: str | None = None
    """Why the cells cannot be trusted, in words that follow "rows with"."""

    def get(self, column: str) -> Any:
        """Return a cell or None. `a.b` also finds `b` inside the object `a`."""
        if column in self.cells:
            return self.cells[column]
        value: Any = self.cells
        for key in column.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value


@dataclass
class Table:
    """A source that is open for reading."""

    name: str
    columns: list[str]
    rows: Iterator[Row]
    unit: str = "line"
    """What a row's number counts."""
    headed: bool = True
    """False where the columns are only numbered."""
    keyed: bool = False
    """True where each row names its own columns, so that `columns` has only those of the first rows."""
    labels: Sequence[str] = ()
    rationale: str | None = None
    """The columns that have these roles by the file's format, unless the user names others."""
    hidden: Collection[str] = ()
    """Columns of a tool's own, which are read only if the user names them."""
    predictions: str | None = None
    """A hidden column of a model's answers, which stands in where there are no labels."""
    layout: Sequence[str] = ()
    """Every column of a grid from left to right, with the stray ones that `columns` leaves out."""

    def place(self, row: Row) -> str:
        """Say where a row is."""
        return f"file {printable(row.cells['file'])}" if self.unit == "file" else f"{self.unit} {row.number}"


@dataclass(frozen=True)
class Reading:
    """What a reader is told beside the settings."""

    name: str
    notify: Notify
    wanted: frozenset[str] = field(default_factory=frozenset)
    """Columns that the caller expects, in the form of `plain_name`: they give the header away."""
    texts_only: bool = False
    """No labels are needed, so the source may be plain lines, and is streamed."""
    votes: bool = True
    """Whether several people's annotations of a text become one row."""


def peek(items: Iterable[Item], size: Callable[[Item], int]) -> tuple[list[Item], Iterator[Item]]:
    """Return a sample of bounded size from the start of a stream, and the whole stream."""
    rest = iter(items)
    sample, characters = [], 0
    for item in rest:
        sample.append(item)
        characters += size(item)
        if len(sample) >= SAMPLE_ROWS or (characters > SAMPLE_CHARACTERS and len(sample) > 2):
            break
    return sample, chain(sample, rest)


def row_size(row: Row) -> int:
    """Return about how many characters a row holds."""
    return len(str(row.cells))


def keyed_table(name: str, rows: Iterable[Row], unit: str) -> Table:
    """Make a table of rows that each name their own columns, as JSON objects do."""
    sample, rows = peek(rows, row_size)
    columns: dict[str, None] = {}
    for row in sample:
        columns.update(dict.fromkeys(_paths(row.cells)))
    return Table(name, list(columns), rows, unit, keyed=True)


def joined(tables: list[Table]) -> Table:
    """Make one table of several, one after another."""
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    return replace(tables[0], columns=columns, rows=chain.from_iterable(table.rows for table in tables))


def _paths(cells: dict[str, Any], depth: int = 3) -> Iterator[str]:
    for key, value in cells.items():
        if isinstance(value, dict) and value and depth:
            yield from (f"{key}.{path}" for path in _paths(value, depth - 1))
        else:
            yield str(key)


def plain_name(name: str) -> str:
    """Return a name as lower-case words with no accents: `reviewText` and ` Review_Text` are the same."""
    words = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    words = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", words))
    return " ".join(re.findall(r"[^\W_]+", words.casefold()))


def name_rank(name: str, ranks: tuple[str, ...]) -> int | None:
    """Return how surely a name has a role, 0 being surest. One that only ends in a known word ranks lower."""
    words = plain_name(name).split()
    for index, known in enumerate(ranks):
        if words and words[-1] in known.split():
            return index if len(words) == 1 else len(ranks) + index
    return None


def is_heading(cell: str, wanted: frozenset[str]) -> bool:
    """Tell whether a cell is the name of an expected or a common column."""
    if len(cell) > 300:
        return False
    name = plain_name(cell)
    if name in wanted:
        return True
    is_identifier = re.fullmatch(r"\w+", cell.strip(' "\ufeff')) is not None
    return is_identifier and name.rpartition(" ")[2] in _HEADINGS
