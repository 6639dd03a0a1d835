"""The model beside the keyword model, for the report."""

from collections.abc import Sequence
from typing import NamedTuple

from tp_rationale.reports import tables
from tp_rationale.reports.lists import Count, Lists
from tp_rationale.reports.tallies import Tally

_MEASURES = {"f1": "F1", "accuracy": "Accuracy", "mse": "Squared error"}


class Rivalry(NamedTuple):
    """The model's main score beside the keyword model's. Without an interval there is no `outcome`."""

    key: str
    ours: float
    theirs: float | None
    interval: list[float] | None
    outcome: str | None


def rivalry(scores: tables.Scores) -> Rivalry:
    """Compare by the paired interval: a difference that chance could make is a tie."""
    key = "micro_f1" if "full_text_micro_f1" in scores else next(each for each in _MEASURES if each in scores)
    theirs = scores["baselines"].get("linear", {}).get(f"full_text_{key}")
    interval, outcome = scores.get("intervals", {}).get(f"{key}_minus_linear"), None
    if interval:
        low, high = sorted(-end if key == "mse" else end for end in interval)
        outcome = "better" if low > 0 else "worse" if high < 0 else "tie"
    return Rivalry(key, scores[key], theirs, interval, outcome)


def right_alone(tally: Tally, lists: Lists) -> dict[str, Count]:
    """Return the texts that only the model, and only the keyword model, got right. For one target of classes."""
    if tally.name or "linear_right" not in tally.grounds.rows:
        return {}
    theirs = tally.mask(tally.grounds.rows["linear_right"])
    return {
        "ours": lists.count("Right, where the keyword model is wrong", tally.known & ~tally.wrong & ~theirs),
        "theirs": lists.count("Wrong, where the keyword model is right", tally.wrong & theirs),
    }


def target_table(tallies: Sequence[Tally], noun: str, lists: Lists) -> tables.ScoreTable:
    """Return each target's main score beside the keyword model's, with its mistakes and its verdict."""
    rows = []
    for tally in tallies:
        found = rivalry(tally.scores)
        rows.append(
            [
                tally.name,
                _MEASURES[found.key],
                tables.figure(found.key, found.ours),
                tables.figure(found.key, found.theirs),
                found.outcome or tables.MISSING,
                lists.about(tally.name).count(tally.titled("Mistakes"), tally.wrong).bare(),
                tally.scores["audit"]["verdict"],
            ]
        )
    headings = [noun, "Measure", "This model", "Keyword model", "Comparison", "Mistakes", "Verdict"]
    return tables.ScoreTable(f"{noun}s", headings, rows)
