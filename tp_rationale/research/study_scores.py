"""Scoring the judges' answers into the paper's table of better, equal and worse."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from rich.console import Console
from rich.text import Text

from tp_rationale.errors import RationaleError
from tp_rationale.inference.highlighting import SYNTHETIC_SCORES
from tp_rationale.messages import printable
from tp_rationale.reports.tables import ScoreTable
from tp_rationale.reports.terminal import print_table
from tp_rationale.research.study_page import Key, Sheet
from tp_rationale.targets.metrics import bootstrap, wilson_interval

OUTCOMES = ("better", "equal", "worse")


def score_study(key: Key, sheets: Sequence[Sheet]) -> dict[str, Any]:
    """Return how often the first model was judged better, equal and worse, and how well judges agree.

    Every text weighs the same, and the intervals count texts and not judgements: more judges of
    one text say little about other texts.
    """
    votes = _votes(key, sheets)
    shares = votes / votes.sum(axis=1, keepdims=True)
    means, preference = shares.mean(axis=0), shares[:, 0] - shares[:, 2]
    ends = np.clip(wilson_interval(means, np.array(len(votes)), 1.96), 0, 1).T
    return {
        "first": key.first,
        "second": key.second,
        "synthetic": key.synthetic,
        "judges": sum(bool(sheet.answers) for sheet in sheets),
        "texts": len(votes),
        "judgements": int(votes.sum()),
        **dict(zip(OUTCOMES, means.tolist(), strict=True)),
        "preference": float(preference.mean()),
        "intervals": dict(zip(OUTCOMES, ends.tolist(), strict=True))
        | bootstrap(lambda rows: {"preference": preference[rows].mean()}, len(votes)),
        **agreement(votes),
    }


def agreement(votes: np.ndarray) -> dict[str, float | None]:
    """Return the share of pairs of judges who agree, and Fleiss's kappa, from `votes [texts, outcomes]`.

    Both use the texts with two judges or more. Kappa is undefined when every vote is the same.
    """
    votes = votes[votes.sum(axis=1) > 1]
    if not len(votes):
        return {"agreement": None, "kappa": None}
    judges = votes.sum(axis=1)
    observed = float(((votes * (votes - 1)).sum(axis=1) / (judges * (judges - 1))).mean())
    by_chance = float(((votes / judges[:, None]).mean(axis=0) ** 2).sum())
    return {
        "agreement": observed,
        "kappa": (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None,
    }


def _votes(key: Key, sheets: Sequence[Sheet]) -> np.ndarray:
    """Return `[texts, outcomes]` for the texts that somebody judged."""
    votes = {number: [0, 0, 0] for number in key.first_sides}
    judges: set[str] = set()
    for sheet in sheets:
        if sheet.study != key.study or not sheet.answers.keys() <= votes.keys():
            raise RationaleError(
                f"The answers of {sheet.judge!r} belong to another study than this key. "
                "Give the key that was made with their page, or leave their file out."
            )
        if sheet.judge.casefold() in judges:
            raise RationaleError(f"Two files hold answers by {sheet.judge!r}. Give only the latest of them.")
        judges.add(sheet.judge.casefold())
        for number, choice in sheet.answers.items():
            outcome = (
                "equal" if choice == "equal" else "better" if choice == key.first_sides[number] else "worse"
            )
            votes[number][OUTCOMES.index(outcome)] += 1
    judged = [row for row in votes.values() if any(row)]
    if not judged:
        raise RationaleError("The files hold no answers. Judge some texts on the page, and save again.")
    return np.array(judged)


def print_study(result: dict[str, Any], console: Console) -> None:
    """Print what `score_study` returned."""
    if result["synthetic"]:
        console.print(Text(SYNTHETIC_SCORES, "bold yellow"))
    console.print(Text(printable(f"{result['first']} against {result['second']}")))
    console.print(Text("Judges: {judges}. Texts: {texts}. Judgements: {judgements}.".format(**result)))
    names = {outcome: outcome.capitalize() for outcome in OUTCOMES} | {"preference": "Better minus worse"}
    rows = [
        [name, f"{result[key]:.1%}", "{:.1%} to {:.1%}".format(*result["intervals"][key])]
        for key, name in names.items()
    ]
    print_table(
        ScoreTable("The first model's rationales", ["Judged", "Share", "95% interval"], rows), console
    )
    console.print()
    if result["agreement"] is None:
        console.print(Text("Agreement needs texts that two judges have answered."))
    else:
        kappa = "undefined" if result["kappa"] is None else f"{result['kappa']:.2f}"
        console.print(
            Text(f"Two judges agree on {result['agreement']:.1%} of texts (Fleiss's kappa {kappa}).")
        )
