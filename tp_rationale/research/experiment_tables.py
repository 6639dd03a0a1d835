"""From runs to a table and a plot: means, spread over seeds, and differences paired by seed."""

import importlib.util
import re
from pathlib import Path
from typing import Any

import numpy as np
import scipy.stats

from tp_rationale.files import atomic_file
from tp_rationale.messages import printable
from tp_rationale.research.experiments import FULL_TEXT, Plan, Result

Summary = dict[str, Any]
_USUAL = (
    "accuracy",
    "mse",
    "complement_accuracy",
    "complement_mse",
    "fresh_complement_accuracy",
    "token_precision",
    "token_recall",
    "token_f1",
    "annotated_fraction",
)
_USUAL_FOR_TAGS = ("micro_f1", "macro_f1", "complement_micro_f1", "token_f1")
_USUAL_FOR_A_TARGET = ("accuracy", "mse", "token_f1")
_BUDGET = ("mean_words", "mean_pieces", "selected_fraction")


def _value(scores: dict[str, Any], key: str) -> float | None:
    """Look up a dotted key. A target's name may have dots of its own."""
    for name, inner in scores.items():
        holds = isinstance(inner, dict) and key.startswith(f"{name}.")
        if holds and (found := _value(inner, key.removeprefix(f"{name}."))) is not None:
            return found
    return scores[key] if isinstance(scores.get(key), int | float) else None


def _usual(scores: dict[str, Any]) -> list[str]:
    """Return the columns to try. Tags may be hundreds, and are left to their micro and macro F1."""
    if "full_text_micro_f1" in scores:
        return list(_USUAL_FOR_TAGS)
    names = scores.get("targets", [])
    return [*_USUAL, *(f"targets.{name}.{key}" for key in _USUAL_FOR_A_TARGET for name in names)]


def _on_full_text(key: str) -> str:
    place, dot, name = key.rpartition(".")
    return f"{place}{dot}full_text_{name}"


def describe(values: list[float]) -> dict[str, float | None]:
    """Return the mean, and the sample standard deviation if there are several values."""
    return {"mean": float(np.mean(values)), "sd": float(np.std(values, ddof=1)) if len(values) > 1 else None}


def paired_difference(values: list[float], reference: list[float]) -> dict[str, Any]:
    """Return the mean of the differences seed by seed, with Student's 95% interval if there are several."""
    found: dict[str, Any] = describe(list(np.subtract(values, reference)))
    if found["sd"] is None:
        return found | {"interval": None}
    half = float(scipy.stats.t.ppf(0.975, len(values) - 1)) * found["sd"] / len(values) ** 0.5
    return found | {"interval": [found["mean"] - half, found["mean"] + half]}


def summarise(plan: Plan, results: list[Result]) -> Summary:
    """Return what `reproduce` writes as JSON."""
    reference = plan.reference if plan.reference in plan.arms else next(iter(plan.arms))

    def series(arm: str | None, key: str) -> list[float]:
        found = [_value(result["scores"], key) for result in results if result["arm"] == arm]
        return [value for value in found if value is not None] if None not in found else []

    usual = _usual(results[0]["scores"])
    wanted = plan.columns or [key for key in usual if any(series(arm, key) for arm in plan.arms)]
    columns = wanted + [key for key in _BUDGET if key not in wanted]
    arms = {
        arm: {key: describe(values) for key in columns if (values := series(arm, key))} for arm in plan.arms
    }
    full_text = {
        key: describe(values) for key in columns if (values := series(reference, _on_full_text(key)))
    }
    differences = {
        arm: {
            key: paired_difference(series(arm, key), series(reference, key))
            for key in wanted
            if key in arms[arm] and key in arms[str(reference)]
        }
        for arm in plan.arms
        if arm != reference
    }
    return {
        "table": plan.name,
        "title": plan.title or plan.name,
        "data": results[0]["scores"]["data"],
        "synthetic": any(result["scores"]["synthetic"] for result in results),
        "seeds": plan.seeds,
        "columns": columns,
        "arms": {FULL_TEXT: full_text} | arms,
        "paper": plan.paper,
        "reference": reference,
        "differences": differences,
        "runs": results,
    }


_HEADINGS = {
    "complement_accuracy": "complement",
    "fresh_complement_accuracy": "fresh complement",
    "audit.reader_on_rationale": "reader on rationale",
    "audit.reader_on_complement": "reader on complement",
    "micro_f1": "micro F1",
    "macro_f1": "macro F1",
    "complement_micro_f1": "complement",
    "semeval_macro_f1": "official F1",
    "token_precision": "precision",
    "token_recall": "recall",
    "token_f1": "token F1",
    "mean_words": "words",
    "mean_pieces": "pieces",
    "selected_fraction": "% selected",
    "annotated_fraction": "% selected (annotated)",
}


def _heading(key: str) -> str:
    if key.startswith("targets."):
        target, _, score = key.removeprefix("targets.").rpartition(".")
        return f"{target}: {_heading(score)}"
    return _HEADINGS.get(key, key)


def _scale(key: str) -> tuple[float, int]:
    """Return the factor and the decimals that a score is shown with. Rates are percentages."""
    if key.endswith(("mse", "correlation", "sufficiency", "comprehensiveness")):
        return 1, 4
    return (1, 1) if key.rpartition(".")[2].startswith("mean_") else (100, 1)


def _text(name: str) -> str:
    return re.sub(r"([|<>\[\]*`\\])", r"\\\1", printable(name))


def _cell(key: str, found: dict[str, Any] | None, published: float | None) -> str:
    factor, decimals = _scale(key)
    ours = f"{factor * found['mean']:.{decimals}f}" if found else "–"
    spread = f" ± {factor * found['sd']:.{decimals}f}" if found and found["sd"] is not None else ""
    return ours + spread + (f" ({published:g})" if published is not None else "")


def _difference(key: str, found: dict[str, Any] | None) -> str:
    if not found:
        return "–"
    factor, decimals = _scale(key)
    mean, *ends = (f"{factor * value:+.{decimals}f}" for value in [found["mean"], *(found["interval"] or [])])
    return f"{mean} [{', '.join(ends)}]" if ends else mean


def _table(columns: list[str], rows: dict[str, list[str]]) -> list[str]:
    lines = [["arm", *(_text(_heading(key)) for key in columns)], ["---"] + ["--:"] * len(columns)]
    return [
        "| " + " | ".join(line) + " |"
        for line in lines + [[_text(arm), *cells] for arm, cells in rows.items()]
    ]


def markdown(summary: Summary) -> str:
    """Return the scores beside the paper's, the budget that each arm used, and the paired differences."""
    columns, paper, several = summary["columns"], summary["paper"], len(summary["seeds"]) > 1
    notes = [f"Data: {_text(summary['data'])}.", f"Seeds: {', '.join(map(str, summary['seeds']))}."]
    notes += ["Each figure is a mean ± standard deviation."] * several
    notes += ["The paper's figures, from a draft of it, are in brackets."] if paper else []
    notes += ["**These scores come from the synthetic sample, and say nothing about real data.**"] * summary[
        "synthetic"
    ]
    rows = {
        arm: [_cell(key, scores.get(key), paper.get(arm, {}).get(key)) for key in columns]
        for arm, scores in summary["arms"].items()
    }
    lines = [f"## {_text(summary['title'])}", "", " ".join(notes), "", *_table(columns, rows)]
    if differences := summary["differences"]:
        compared = [key for key in columns if any(key in each for each in differences.values())]
        rows = {
            arm: [_difference(key, each.get(key)) for key in compared] for arm, each in differences.items()
        }
        how = ", paired by seed, with 95% intervals" if several else ""
        lines += ["", f"Differences from {_text(summary['reference'])}{how}:", "", *_table(compared, rows)]
    return "\n".join(lines) + "\n"


def can_plot() -> bool:
    """Say whether the extra `plots` is installed."""
    return importlib.util.find_spec("matplotlib") is not None


def plot(summary: Summary, path: Path) -> None:
    """Draw a panel for each of the first scores, with a dot for each arm and a cross for the paper's figure."""
    from matplotlib.figure import Figure

    arms = list(summary["arms"])
    columns = [key for key in summary["columns"] if not key.startswith("mean_")][:3]
    figure = Figure(figsize=(2.5 + 2.6 * len(columns), 1.4 + 0.34 * len(arms)), layout="constrained")
    panels = figure.subplots(1, len(columns), sharey=True, squeeze=False)[0]
    marks = {}
    for panel, key in zip(panels, columns, strict=True):
        factor = _scale(key)[0]
        for row, arm in enumerate(arms):
            if found := summary["arms"][arm].get(key):
                spread = found["sd"] and factor * found["sd"]
                marks["ours"] = panel.errorbar(
                    factor * found["mean"], row, xerr=spread, fmt="o", color="#0b62a4"
                )
            if (published := summary["paper"].get(arm, {}).get(key)) is not None:
                marks["paper"] = panel.scatter(published, row, marker="x", color="#b8500f")
        panel.set_xlabel(_heading(key) + (" (%)" if factor == 100 else ""), parse_math=False)
        panel.grid(color="0.9")
        panel.set_axisbelow(True)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(arms)), arms, parse_math=False)
    panels[0].set_ylim(len(arms) - 0.5, -0.5)
    figure.legend(marks.values(), marks, loc="outside upper right", ncols=2, frameon=False)
    title = summary["title"] + (" (synthetic sample)" if summary["synthetic"] else "")
    figure.suptitle(title, x=0.01, ha="left", parse_math=False)
    with atomic_file(path, "wb") as file:
        figure.savefig(file, format="png", dpi=110)
