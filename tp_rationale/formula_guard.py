"""What our CSV files do to a cell so that a spreadsheet does not run it, and how that is undone."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

_FORMULA = re.compile(
    r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])"
)  # with the quotes, so that a guard is never ambiguous
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
_SIGNATURE = {"text", "spans", "status", "truncated", "needs_review", "model"}


def is_explained(columns: Iterable[str]) -> bool:
    """Tell whether these are the columns of a file that `explain` wrote."""
    return set(columns) >= _SIGNATURE


def guarded(cell: str) -> str:
    """Put `'` before a cell that a spreadsheet would take for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    """Undo `guarded`."""
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell


def shifted(spans: Any, by: int) -> Any:
    """Move every offset in a list of pairs, or in an object of such lists."""
    if isinstance(spans, dict):
        return {name: shifted(each, by) for name, each in spans.items()}
    return [[start + by, end + by] for start, end in spans]


def read_back(cells: Mapping[str, Any]) -> dict[str, Any]:
    """Return a row of our CSV with no guards, and with `spans` that count in the text as it then is."""
    row = {name: unguarded(cell) if isinstance(cell, str) else cell for name, cell in cells.items()}
    if row.get("text") != cells.get("text"):
        try:
            row["spans"] = json.dumps(shifted(json.loads(row["spans"]), -1), ensure_ascii=False)
        except (KeyError, TypeError, ValueError):  # edited by hand: it is judged if it is used as a rationale
            return row
    return row
