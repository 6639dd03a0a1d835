"""The audit as the report shows it: each finding with the texts that it counts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tp_rationale.evaluation.audit.faults import Objection
from tp_rationale.evaluation.audit.readers import Grounds
from tp_rationale.messages import listed
from tp_rationale.reports import tables
from tp_rationale.reports.report.links import Count, Lists
from tp_rationale.reports.report.tallies import Tally

_FAULTS = {
    "cut_words": "A mark cuts a word",
    "dropped_negations": "A negation is left out",
    "filler_pieces": "A marked piece is only filler",
    "unfamiliar": "Unfamiliar, among the texts with marked words",
    "code_gap": "The word that may stand for an answer is marked",
}
_GENERAL = ("too_few", "usefulness", "no_rows")


class Doubt(NamedTuple):
    """An objection to one target's evidence, or to that of all together."""

    target: str
    objection: Objection
    audit: tables.Scores
    texts: Count | None


def doubts(
    tallies: Sequence[Tally], scores: tables.Scores, pooled: Grounds | None, lists: Lists
) -> list[Doubt]:
    """Return the objections that gave the verdict. Of several targets' own, each one's first."""
    found, verdict = [], scores["audit"]["verdict"]
    if pooled and "targets" in scores:
        found = [
            Doubt("", each, scores["audit"], lists.count(_FAULTS[each.topic], pooled.rows[each.topic]))
            for each in pooled.objections
            if each.verdict == verdict
        ]
    for tally in tallies:
        own = [each for each in tally.grounds.objections if each.verdict == verdict]
        for each in own[:1] if tally.name else own:
            texts = (
                _with_fault(tally, each.topic, each.answer, lists.about(tally.name))
                if each.topic in _FAULTS
                else None
            )
            if each.topic == "absence":
                texts = lists.about(tally.name).count(
                    tally.titled("Answered from absence"), tally.known & ~tally.marked, show="absence"
                )
            found.append(Doubt(tally.name, each, tally.scores["audit"], texts))
    return _merged(found)


def _merged(found: list[Doubt]) -> list[Doubt]:
    """Name together the targets of which the page would say the same, as of most rare tags."""
    alike: dict[str | int, list[Doubt]] = defaultdict(list)
    for place, each in enumerate(found):
        alike[each.objection.topic if each.target and each.objection.topic in _GENERAL else place].append(
            each
        )
    return [
        first._replace(target=listed([each.target for each in (first, *others)])) if others else first
        for first, *others in alike.values()
    ]


def reader_table(tally: Tally, lists: Lists) -> tables.ScoreTable:
    """Return what each independent reader scored, with the texts that it got right."""
    table, audit = tables.audit_table(tally.scores), tally.scores["audit"]
    keys = {name: key.format(audit["measure"]) for key, name in tables.READERS.items()}
    for row in table.rows:
        if (right := tally.grounds.rows.get(keys[row[0]])) is not None:
            title = tally.titled(f"An independent reader is right when it sees: {row[0].lower()}")
            row[1] = lists.count(title, right).share(audit["examples"])
    return table


def fault_table(tally: Tally, lists: Lists) -> tables.ScoreTable:
    """Return the table of faults, with the texts behind each share. The answers with the worst come first."""
    table, by_answer = tables.fault_table(tally.scores), tally.scores["audit"].get("per_class", {})
    table.rows[1:] = sorted(
        table.rows[1:], key=lambda row: -max(by_answer[row[0]].get(key) or 0 for key in _FAULTS)
    )
    keys = {heading: key for key, heading in tables.FAULTS.items() if key in _FAULTS and key != "code_gap"}
    for number, row in enumerate(table.rows if tally.grounds.rows else ()):
        answer = row[0] if number else None
        among = _answered(tally, answer)
        row[1] = lists.count(_title(tally, "With marked words", answer), among).bare()
        for column, heading in enumerate(table.headings):
            if key := keys.get(heading):
                base = (
                    among & tally.mask(tally.grounds.rows["negations"])
                    if key == "dropped_negations"
                    else among
                )
                row[column] = _with_fault(tally, key, answer, lists).share(int(base.sum()))
    return table


def pooled_fault_table(scores: tables.Scores, own: Mapping[str, tables.ScoreTable]) -> tables.ScoreTable:
    """Return the faults of several targets, each with the links of its `own` table.

    The first row has none: it counts rationales, of which a text may have several.
    """
    table = tables.fault_table(scores)
    for row in table.rows[1:]:
        linked = dict(zip(own[row[0]].headings[1:], own[row[0]].rows[0][1:], strict=True))
        row[:] = [linked.get(*each) for each in zip(table.headings, row, strict=True)]
    return replace(table, headings=["Rationales" if each == "Texts" else each for each in table.headings])


def _answered(tally: Tally, answer: str | None) -> np.ndarray:
    return tally.marked if answer is None else tally.marked & (tally.groups == answer)


def _title(tally: Tally, title: str, answer: str | None) -> str:
    return tally.titled(title if answer is None else f"{title}, among the answers {answer}")


def _with_fault(tally: Tally, key: str, answer: str | None, lists: Lists) -> Count:
    rows = _answered(tally, answer) & tally.mask(tally.grounds.rows[key])
    return lists.count(_title(tally, _FAULTS[key], answer), rows)
