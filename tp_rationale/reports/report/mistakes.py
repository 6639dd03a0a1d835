"""The report's tables of what was right and wrong, by the model and by the keyword model. Their counts are links."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tp_rationale.messages import significant
from tp_rationale.reports import tables
from tp_rationale.reports.report.links import Count, Lists
from tp_rationale.reports.report.tallies import ClassTally, RatingTally, Tally
from tp_rationale.reports.tables import ScoreTable
from tp_rationale.targets.metrics import NO_LABEL

LARGEST_MATRIX = 20
NO_ANSWER = "(no answer)"


class Matrix(NamedTuple):
    """For each true class, the texts that got each answer."""

    labels: list[str]
    counts: list[list[Count]]


def confusion_table(tallies: Sequence[ClassTally], lists: Lists) -> ScoreTable:
    """Return every pair of a true class and a wrong answer, the commonest first. Tags have no such pairs."""
    found = [
        (tally.names[true], NO_ANSWER if given == NO_LABEL else tally.names[given], count)
        for tally in tallies
        if tally.target.kind != "tag"
        for (true, given), count in _confusions(tally, tally.wrong, lists.about(tally.name)).items()
    ]
    found.sort(key=lambda each: (-each[2].size, each[:2]))
    rows = [[true, given, count.bare()] for true, given, count in found]
    return ScoreTable("Confusions", ["True class", "Answer", "Texts"], rows)


def matrix(tally: ClassTally, lists: Lists) -> Matrix | None:
    """Return the confusion matrix, if it is small enough to read."""
    if tally.target.kind == "tag" or len(tally.names) > LARGEST_MATRIX:
        return None
    found, numbers = _confusions(tally, tally.known, lists), range(len(tally.names))
    counts = [[found.get((true, given), Count(0, "", None)) for given in numbers] for true in numbers]
    return Matrix(tally.target.labels, counts)


def _confusions(tally: ClassTally, among: np.ndarray, lists: Lists) -> dict[tuple[int, int], Count]:
    rows, names = defaultdict(list), [*tally.names, NO_ANSWER]
    for row in np.flatnonzero(among).tolist():
        rows[tally.truths[row], tally.answers[row]].append(row)
    return {
        (true, given): lists.count(
            f"True class {names[true]}, answered {names[given]}", found, true=names[true], answer=names[given]
        )
        for (true, given), found in rows.items()
    }


def class_table(tallies: Sequence[ClassTally], noun: str, lists: Lists) -> ScoreTable:
    """Return each class or tag that is true or given at least once, the least often found first."""
    found = []
    for tally in tallies:
        own = lists.about(tally.name)
        for place, name in enumerate(tally.classes):
            true, given = tally.true_classes == place, tally.known & (tally.given_classes == place)
            texts = int(true.sum())
            row = [
                name,
                own.count(f"Texts of {name}", true, true=name).bare(),
                own.count(f"Found: {name}", true & given, true=name, answer=name).share(texts),
                own.count(f"Missed: {name}", true & ~given, true=name, show="wrong").bare(),
                own.count(f"Wrongly given: {name}", given & ~true, answer=name, show="wrong").bare(),
            ]
            if (true | given).any():
                found.append(((true & given).sum() / texts if texts else 2.0, -texts, row))
    rows = [row for *_, row in sorted(found, key=lambda each: each[:2])]
    return ScoreTable(noun, [noun, "Texts", "Recall", "Missed", "Wrongly given"], rows)


def class_scores(tally: ClassTally, lists: Lists) -> ScoreTable:
    """Return the terminal's table of classes, with the texts behind its figures. Of a tag, only `yes`."""
    table, rows = tables.class_table(tally.scores), []
    for number in tally.target.f1_classes():
        name, true, given = tally.names[number], tally.truths == number, tally.answers == number
        texts = lists.count(f"Texts of {name}", true, true=name)
        found = lists.count(f"Found: {name}", true & given, true=name, answer=name)
        unmarked = lists.count(f"From absence: {name}", true & ~tally.marked, true=name, show="absence")
        cells = {
            "Texts": texts.bare(),
            "Precision": found.share(int((given & tally.known).sum())),
            "Recall": found.share(texts.size),
            "From absence": unmarked.share(texts.size),
        }
        rows.append([cells.get(*each) for each in zip(table.headings, table.rows[number], strict=True)])
    return ScoreTable(table.title, table.headings, rows)


def rating_table(tally: RatingTally, lists: Lists) -> ScoreTable:
    """Return how the texts of each true rating were answered."""
    rows = []
    for place, name in enumerate(tally.classes):
        if (true := tally.true_classes == place).any():
            outcomes = {
                "close": (~tally.wrong, "right"),
                "too high": (tally.wrong & (tally.errors > 0), "wrong"),
                "too low": (tally.wrong & (tally.errors < 0), "wrong"),
            }
            close, high, low = (
                lists.count(f"True rating {name}, answer {outcome}", true & which, true=name, show=show)
                for outcome, (which, show) in outcomes.items()
            )
            texts = lists.count(f"True rating {name}", true, true=name)
            mean = significant(tally.answers[true].mean())
            rows.append([name, texts.bare(), mean, close.share(texts.size), high.bare(), low.bare()])
    headings = ["True rating", "Texts", "Mean answer", "Close", "Too high", "Too low"]
    return ScoreTable("Ratings", headings, rows)


_MEASURES = {"f1": "F1", "accuracy": "Accuracy", "mse": "Squared error", "macro_f1": "Macro-F1"}


class AgainstBaseline(NamedTuple):
    """The model's main score beside the keyword model's. Without an interval there is no `outcome`."""

    key: str
    ours: float
    theirs: float | None
    interval: list[float] | None
    outcome: str | None


def against_baseline(scores: tables.Scores) -> AgainstBaseline:
    """Compare by the paired interval: a difference that chance could make is a tie. Skewed classes go by macro F1."""
    key = "micro_f1" if tables.of_tags(scores) else next(each for each in _MEASURES if each in scores)
    if key == "accuracy" and "rare_recall" in scores:
        key = "macro_f1"
    theirs = scores["baselines"].get("linear", {}).get(f"full_text_{key}")
    interval, outcome = scores.get("intervals", {}).get(f"{key}_minus_linear"), None
    if interval:
        low, high = sorted(-end if key == "mse" else end for end in interval)
        outcome = "better" if low > 0 else "worse" if high < 0 else "tie"
    return AgainstBaseline(key, scores[key], theirs, interval, outcome)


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
        found = against_baseline(tally.scores)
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
