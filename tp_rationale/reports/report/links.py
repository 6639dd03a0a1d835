"""The report's counts. Each is the length of a list of texts, and links to that list, so the two cannot differ."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
from markupsafe import Markup

from tp_rationale.inference.highlighting import on_page
from tp_rationale.messages import counted, printable
from tp_rationale.reports.facets import Facets


class Count(NamedTuple):
    """A number of texts, in the forms in which a page shows it. Without an address it is no link."""

    size: int
    title: str
    address: str | None
    unlisted: int = 0
    """Those for which the page has no room."""

    def bare(self, before: str = "", after: str = "") -> Markup:
        """Return the number, with any words that belong to its link."""
        label = Markup("<bdi>{}</bdi> ").format(on_page(before)) if before else Markup()
        label += Markup("<b>{:,}</b>{}").format(self.size, after)
        if self.address is None:
            return Markup('<span class="count">{}</span>').format(label)
        return Markup('<a class="count" href="{}" title="{}">{}</a>').format(self.address, self.title, label)

    def of(self, noun: str = "text", plural: str | None = None) -> Markup:
        """Return `37 texts`."""
        return self.bare(after=" " + counted(self.size, noun, plural).partition(" ")[2])

    def share(self, total: int) -> Markup:
        """Return `43.7% (38)`."""
        return Markup("{:.1%}&nbsp;({})").format(self.size / total, self.bare()) if total else Markup("–")


class Lists:
    """Makes counts for a page that holds the test texts `held`, in that order. `facets` are of all test texts."""

    def __init__(self, facets: Sequence[Facets], held: Sequence[int]) -> None:
        self._places = {row: place for place, row in enumerate(held)}
        self._whole = len(held) == len(facets)
        self._having: dict[tuple[str, str], set[int]] = defaultdict(set)
        for row, each in enumerate(facets):
            for menu, values in each.items():
                for value in values:
                    self._having[menu, value].add(row)
        self._everything = set(range(len(facets)))
        self._marks: dict[str, str] = {}
        self.listed: dict[str, dict[str, Any]] = {}
        """For the page's script: the lists that its menus cannot make, by keys that another report does not have."""

    def about(self, target: str) -> "Lists":
        """Return a maker of counts for the same page, whose lists show only the marks of one target."""
        own = copy(self)
        own._marks = {"marks": printable(target)} if target else {}
        return own

    def count(
        self, title: str, rows: np.ndarray | Iterable[int], phrase: str = "", **menus: str | None
    ) -> Count:
        """Count some texts, given by number or as a mask.

        The link sets the `menus` if they give just these texts. Otherwise the page gets a list under
        `title`, in which `phrase` is highlighted.
        """
        if isinstance(rows, np.ndarray):
            rows = (np.flatnonzero(rows) if rows.dtype == bool else rows).tolist()
        found, title = set(rows), printable(title)
        if not found or not self._places:
            return Count(len(found), title, None)
        chosen = {menu: value for menu, value in menus.items() if value}
        if not (self._whole and not phrase and found == self._filtered(chosen)):
            places = sorted(self._places[row] for row in found if row in self._places)
            listed = {"title": title, "size": len(found), "places": places, "phrase": phrase}
            key = hashlib.sha256(ascii(listed).encode()).hexdigest()[:10]
            self.listed[key], chosen = listed, {"list": key}
        address = f"#texts?{urlencode(chosen | self._marks)}".rstrip("?")
        return Count(len(found), title, address, sum(row not in self._places for row in found))

    def shown(self, title: str, value: str) -> Count:
        """Count the texts of one choice in the menu `show`."""
        return self.count(title, self._having["show", value], show=value)

    def _filtered(self, menus: Mapping[str, str]) -> set[int]:
        return (
            set.intersection(*(self._having[each] for each in menus.items())) if menus else self._everything
        )
