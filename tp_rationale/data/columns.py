"""Choosing the text and label columns: as told, by name, or by content. In doubt it lists the candidates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from shlex import quote
from typing import NamedTuple

from tp_rationale import limits
from tp_rationale.data import tags
from tp_rationale.data.answers import only_question
from tp_rationale.data.cells import as_rating, as_text, is_compound
from tp_rationale.data.labels import label_key
from tp_rationale.data.table import (
    ID_NAMES,
    LABEL_NAMES,
    PROSE_NAMES,
    TEXT_NAMES,
    VALUE_NAMES,
    Row,
    Table,
    name_rank,
    plain_name,
)
from tp_rationale.errors import UsageError
from tp_rationale.examples import ONLY, Columns, Schema
from tp_rationale.messages import Notify, listed, printable, quoted
from tp_rationale.settings.data_settings import DataSettings, as_names

_CODE = re.compile(r"(?:https?://|www\.)\S+|\S+@\S+|(?=.*\d)[!-~]+|[\d\s:/.,;()TZ+-]+")
_FEW_ROWS = 20


class Roles(NamedTuple):
    """The columns of a labelled table, by what they hold."""

    texts: list[str]
    labels: list[str]
    rationale: str | None
    group: str | None
    time: str | None


@dataclass
class _Profile:
    """What a sample shows of one column."""

    name: str
    rows: Sequence[Row]

    @cached_property
    def texts(self) -> list[str]:
        cells = (row.get(self.name) for row in self.rows if not row.fault)
        return [text for cell in cells if not is_compound(cell) and (text := as_text(cell).strip())]

    @cached_property
    def values(self) -> list[str]:
        """The texts, and the items of lists."""
        cells = (row.get(self.name) for row in self.rows if not row.fault)
        items = (
            item for cell in cells if is_compound(cell) and not isinstance(cell, Mapping) for item in cell
        )
        return self.texts + [
            text for item in items if not is_compound(item) and (text := as_text(item).strip())
        ]

    @cached_property
    def distinct(self) -> int:
        return len({label_key(value[:200]) for value in self.values})

    @cached_property
    def prose(self) -> float:
        """The mean length of a row's cell, counting none for numbers, dates, links, codes and lists."""
        prose = (
            t for t in self.texts if not _CODE.fullmatch(t[:200]) and not is_compound(tags.written_out(t))
        )
        return sum(map(len, prose)) / max(len(self.rows), 1)

    @property
    def is_prose(self) -> bool:
        """Whether most cells have several words, and are not just the names of a few classes."""
        worded = sum(len(t.split(maxsplit=1)) > 1 or len(t.encode()) > 2 * len(t) for t in self.texts)
        is_varied = not self.repeats or name_rank(self.name, PROSE_NAMES) is not None
        return self.prose >= 8 and worded > len(self.texts) / 2 and is_varied

    @property
    def is_filled(self) -> bool:
        return len(self.values) > len(self.rows) / 4

    @property
    def repeats(self) -> bool:
        return self.distinct <= min(len(self.values) * 0.7, limits.MAX_CLASSES)

    @property
    def is_numeric(self) -> bool:
        return sum(as_rating(value) is not None for value in self.values) > len(self.values) * 0.8


def find_roles(
    table: Table,
    rows: Sequence[Row],
    settings: DataSettings,
    preferred: tuple[Columns, Columns],
    expected: Schema,
    warn: Notify,
) -> Roles:
    """Give each role its columns, judging by a sample of rows. No column has two roles."""
    rationale = find_column(table, settings.rationale_column) or table.rationale
    group = settings.group_column and named_column(table, settings.group_column, "group")
    time = settings.time_column and named_column(table, settings.time_column, "time")
    labels = [named_column(table, name, "label") for name in as_names(settings.label_column)]
    taken = {rationale: "rationale", group: "group", time: "time"}
    for name in labels:
        _require_free(name, "label", taken)
    taken |= dict.fromkeys(labels, "label")
    by_format = {} if settings.text_column else dict.fromkeys(table.labels, "label")
    texts = _texts(table, rows, settings.text_column, preferred[0], taken | by_format, warn)
    taken |= dict.fromkeys(texts, "text")
    labels = labels or _labels(table, _free(table, rows, taken), preferred[1], settings, expected)
    if table.predictions in labels and settings.label_column is None:
        warn(
            f"The labels of {table.name} are a model's own predictions, as it has no other column of labels."
        )
    if settings.text_column is None and not _all_there(table, preferred[0]):
        _point_out_prose(table, texts, _free(table, rows, taken | dict.fromkeys(labels, "label")), warn)
    return Roles(texts, labels, rationale, group, time)


def text_columns(
    table: Table, rows: Sequence[Row], chosen: Columns, preferred: Columns, notify: Notify
) -> list[str]:
    """Return the columns of texts in a table that needs no labels."""
    texts = _texts(table, rows, chosen, preferred, {}, notify)
    if chosen is None and not _all_there(table, preferred):
        _point_out_prose(table, texts, _free(table, rows, dict.fromkeys(texts, "text")), notify)
    return texts


def in_words(columns: list[str]) -> str:
    """Write `column 'a'` or `columns 'a', 'b'`."""
    return f"column{'s' if len(columns) > 1 else ''} {listed([quoted(column) for column in columns], 8)}"


def find_column(table: Table, name: str | None) -> str | None:
    """Return the column, or the object of columns, of this name, allowing for case and spacing."""
    if name is None or name in table.columns:
        return name
    has_objects = table.keyed or not table.layout  # in a grid, `3. Why?` is not a part of `3`
    if has_objects and any(_is_within(column, name) for column in table.columns):
        return name
    alike = [column for column in table.columns if plain_name(column) == plain_name(name) != ""]
    return alike[0] if len(alike) == 1 else None


def named_column(table: Table, name: str, role: str) -> str:
    """Return the column that the user asked for by name, or by its number from 1."""
    numbered = {str(number): column for number, column in enumerate(table.layout or table.columns, 1)}
    if column := find_column(table, name) or numbered.get(name):
        return column
    raise UsageError(
        f"{table.name} has no {role} column {quoted(name)}. Its columns are {_listed(table.columns)}."
    )


def listing_columns(table: Table, rows: Sequence[Row], name: str, expects_tags: bool) -> list[str]:
    """Return the columns over which Jira spreads a list by repeating a name, or else just the one.

    Unlike two people's answers, or a class beside its code, they never repeat a value and are not all full.
    """
    same = [name, *(c for number, c in enumerate(table.layout, 1) if c == f"{name} ({number})")]
    if len(same) == 1:
        return same
    lists = [[key for column in same if (key := label_key(as_text(row.get(column))))] for row in rows]
    is_ragged = expects_tags or any(0 < len(values) < len(same) for values in lists)
    repeating = sum(len(set(values)) < len(values) for values in lists)
    return same if is_ragged and not repeating else [name]


Taken = Mapping[str | None, str]
"""The role of each column that has one."""


def _is_within(column: str, name: str | None) -> bool:
    return column == name or column.startswith(f"{name}.")


def _free(table: Table, rows: Sequence[Row], taken: Taken) -> list[_Profile]:
    closed = {*taken, *table.hidden}
    return [
        _Profile(c, rows)
        for c in table.columns
        if closed.isdisjoint((c, c.partition(".")[0], c.rpartition(".")[0]))
    ]


def _require_free(name: str, role: str, taken: Taken) -> None:
    if name in taken:
        raise UsageError(
            f"The {role} and the {taken[name]} need a column each, but both are {quoted(name)}. Name another."
        )


def _there(table: Table, preferred: Columns) -> list[str]:
    return [column for name in as_names(preferred) if (column := find_column(table, name))]


def _all_there(table: Table, preferred: Columns) -> bool:
    return table.headed and 0 < len(_there(table, preferred)) == len(as_names(preferred))


def _point_out_prose(table: Table, texts: list[str], others: list[_Profile], warn: Notify) -> None:
    if unread := [profile.name for profile in others if profile.is_prose]:
        flags = " ".join(
            f"--text-column {printable(quote(c))}" for c in table.columns if c in texts + unread[:3]
        )
        warn(
            f"{table.name} also has prose in {in_words(unread)}, which is not read. To read it too, use {flags}."
        )


def _texts(
    table: Table, rows: Sequence[Row], chosen: Columns, preferred: Columns, taken: Taken, warn: Notify
) -> list[str]:
    if named := [named_column(table, name, "text") for name in as_names(chosen)]:
        for name in named:
            _require_free(name, "text", taken)
        return list(dict.fromkeys(named))
    there, wanted = [name for name in _there(table, preferred) if name not in taken], as_names(preferred)
    if there and (table.headed or len(there) > 1):
        if len(there) < len(wanted):
            warn(f"Training read texts from {in_words(wanted)}, but {table.name} has only {in_words(there)}.")
        return there
    return [_likeliest_text(table, _free(table, rows, taken), next(iter(there), None))]


def _likeliest_text(table: Table, profiles: list[_Profile], preferred: str | None) -> str:
    if len(profiles) == 1:
        return profiles[0].name
    longest = max((profile.prose for profile in profiles), default=0)
    plausible = [p for p in profiles if name_rank(p.name, TEXT_NAMES) == 0 or p.prose >= min(15, longest / 2)]
    candidates = _best_named(plausible, TEXT_NAMES)
    if not candidates:
        candidates = [p for p in profiles if p.prose and name_rank(p.name, LABEL_NAMES[:2]) is None]
        candidates = [p for p in candidates if not p.repeats or p.prose == longest]
    candidates = candidates or _best_named(profiles, TEXT_NAMES)
    longest = max((profile.prose for profile in candidates), default=0)
    candidates = [profile for profile in candidates if profile.prose >= longest / 2]
    return _only(table, candidates, preferred, "text")


def _labels(
    table: Table, profiles: list[_Profile], preferred: Columns, settings: DataSettings, expected: Schema
) -> list[str]:
    there = [c for c in _there(table, preferred) if any(_is_within(p.name, c) for p in profiles)]
    if there and (table.headed or len(there) > 1):
        return there
    if by_format := [name for name in table.labels if any(_is_within(p.name, name) for p in profiles)]:
        return by_format
    for name in ("labels", "cats", "targets"):  # an object from each target to its answer
        if name not in table.columns and any(_is_within(p.name, name) for p in profiles):
            return [name]
    asked = {label_key(question.name) for question in expected} - {ONLY}
    if by_name := [profile.name for profile in profiles if label_key(profile.name) in asked]:
        return by_name
    keys = {label_key(v) for q, labels in expected.items() for v in ([q.name] if q.kind == "tag" else labels)}
    if keys:
        holding = [p for p in profiles if sum(label_key(v) in keys for v in p.values) > len(p.values) / 2]
        profiles = holding or profiles
    regression = only_question(settings).kind == "rating"
    if regression:
        profiles = [profile for profile in profiles if profile.is_numeric]
    candidates = _best_named([p for p in profiles if p.values], VALUE_NAMES if regression else LABEL_NAMES)
    if not candidates:
        others = [p for p in profiles if p.is_filled and name_rank(p.name, ID_NAMES) is None]
        candidates = [p for p in others if regression or (p.repeats and p.distinct > 1)]
        candidates = [p for p in candidates if not p.is_prose] or candidates
        if not candidates and not table.predictions:
            candidates = [p for p in others if p.repeats or len(p.rows) <= _FEW_ROWS]
        if len(candidates) > 1 and not there and all(tags.are_flags(p.values) for p in candidates):
            return [profile.name for profile in candidates]
    if table.predictions and not candidates:
        return [table.predictions]
    return [_only(table, candidates or _best_named(profiles, LABEL_NAMES), next(iter(there), None), "label")]


def _best_named(profiles: list[_Profile], ranks: tuple[str, ...]) -> list[_Profile]:
    ranked = [(rank, p) for p in profiles if (rank := name_rank(p.name, ranks)) is not None]
    best = min((rank for rank, _ in ranked), default=None)
    return [profile for rank, profile in ranked if rank == best]


def _only(table: Table, candidates: list[_Profile], fallback: str | None, role: str) -> str:
    if len(candidates) == 1:
        return candidates[0].name
    if fallback:
        return fallback
    if candidates:
        shown = [f"{quoted(p.name)} (such as {quoted(next(iter(p.values), ''), 25)})" for p in candidates]
        raise UsageError(
            f"More than one column of {table.name} could hold the {role}s: {listed(shown, 8)}. "
            f"Choose with --{role}-column, which may be repeated."
        )
    if len(table.columns) < 2:
        raise UsageError(
            f"{table.name} has only one column, and both texts and labels are needed. "
            "Add a label column, train with --class NAME for each class or, if the cells were not told apart, "
            "use --set delimiter=CHARACTER."
        )
    raise UsageError(
        f"No column of {table.name} looks like {role}s. Its columns are {_listed(table.columns)}. "
        f"Choose one with --{role}-column."
        + (" To train with no labels, give --class NAME for each class." if role == "label" else "")
    )


def _listed(columns: list[str]) -> str:
    return listed([quoted(column) for column in columns], 20)
