"""Finding the row that a correction means, also after a spreadsheet has changed its text."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from functools import cached_property

from tp_rationale.data.splits import text_key
from tp_rationale.examples import SPLITS, Dataset
from tp_rationale.formula_guard import unguarded
from tp_rationale.reports.field_names import text_id
from tp_rationale.review.corrections.correction import plain

_ERROR_VALUE = re.compile(r"#[^\s#]{2,14}[?!]|#N/A|#{3,}|Err:\d+")
_ALIKE, _COMPARED = 0.6, 300


def is_lost(cell: str) -> bool:
    """Tell whether a cell is blank, or holds what a spreadsheet makes of a text that it takes for a formula."""
    return not cell.strip() or _ERROR_VALUE.fullmatch(cell.strip()) is not None


def loose_key(text: str) -> str:
    """Return what a text shares with a copy that was pasted through other programs."""
    return text_key(plain(text))


class Finder:
    """A dataset's rows by their text. Copies that differ in case or spacing are one text."""

    def __init__(self, dataset: Dataset) -> None:
        self.places: dict[str, list[tuple[str, int]]] = defaultdict(list)
        """Each key's splits, with its index in them."""
        self._texts = {text_key(text): text for text in dataset.unlabelled}
        for name in SPLITS:
            for index, example in enumerate(getattr(dataset, name)):
                self.places[key := text_key(example.text)].append((name, index))
                self._texts[key] = example.text

    @cached_property
    def _by_id(self) -> dict[str, str]:
        return {text_id(text): text for text in self._texts.values()}

    @cached_property
    def _by_loose_key(self) -> dict[str, str]:
        return {loose_key(text): text for text in self._texts.values()}

    def find(self, cell: str, identifier: str) -> str | None:
        """Return the data's own spelling of a text, if it has the text."""
        for spelling in (cell, unguarded(cell)):
            if found := self._texts.get(text_key(spelling)):
                return found
        found = self._by_id.get(identifier) if identifier else None
        # An id beside quite another text was left behind when the rows were sorted, or written over.
        if found and (is_lost(cell) or _resembles(cell, found)):
            return found
        return self._by_loose_key.get(loose_key(cell))


def _resembles(cell: str, text: str) -> bool:
    """Compare the ASCII letters, which every encoding and every format of numbers or dates keeps."""
    first, second = (re.sub("[^a-z]", "", each.lower())[:_COMPARED] for each in (cell, text))
    return SequenceMatcher(None, first, second, autojunk=False).ratio() > _ALIKE
