"""The report's line charts, as coordinates for `templates/chart.html`.

The SVG is drawn by a template and not by matplotlib, so that it takes the page's light or dark colours.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

TOP, BOTTOM = 10, 170
"""In pixels. Across, a chart is measured in percent, so that its labels keep their size at any width."""
Point = tuple[float, float]
Tick = tuple[float, str]

_QUARTERS = [(step / 4, f"{step / 4:.0%}") for step in range(5)]
_READS = {"": "rationale", "full_text_": "full text", "complement_": "complement"}
_PANELS = (
    ("Accuracy on dev", "%", {f"{prefix}accuracy": name for prefix, name in _READS.items()}),
    ("Squared error on dev", "", {f"{prefix}mse": name for prefix, name in _READS.items()}),
    ("Size of a rationale on dev", "", {"mean_words": "words", "mean_pieces": "pieces"}),
    ("Training loss (each phase has its own)", "", {"loss": "loss"}),
)


@dataclass(frozen=True)
class Chart:
    """Named lines and their axes."""

    title: str
    x_title: str
    lines: dict[str, list[list[Point]]]
    """For each name, the runs of points that are joined."""
    y_ticks: list[Tick]
    x_ticks: list[Tick]
    dividers: list[float] = field(default_factory=list)
    ring: Point | None = None
    """A point that stands out. A chart that has one has no other markers."""
    ring_title: str = ""


def training_charts(history: Sequence[Mapping[str, Any]]) -> list[Chart]:
    """Chart the history's rows in their order. Each chart shows the phases that measure its numbers."""
    charts = []
    for title, unit, names in _PANELS:
        if rows := [row for row in history if any(_finite(row.get(key)) for key in names)]:
            charts.append(_training_chart(title, unit, names, rows))
    return charts


def _training_chart(
    title: str, unit: str, names: Mapping[str, str], history: Sequence[Mapping[str, Any]]
) -> Chart:
    phases = [
        (name, list(rows)) for name, rows in groupby(range(len(history)), lambda i: history[i]["phase"])
    ]
    # A short phase gets more than its share of the width, so that its name fits.
    widths = [max(len(rows), len(history) / 4) for _, rows in phases]
    edges = [sum(widths[:index]) / sum(widths) for index in range(len(phases) + 1)]
    places = {
        row: start + (end - start) * (order + 0.5) / len(rows)
        for (_, rows), start, end in zip(phases, edges, edges[1:], strict=False)
        for order, row in enumerate(rows)
    }
    x_ticks = [((edges[index] + edges[index + 1]) / 2, name) for index, (name, _) in enumerate(phases)]

    def runs(key: str) -> list[list[Point]]:
        found = [
            [(places[i], history[i][key]) for i in rows if _finite(history[i].get(key))] for _, rows in phases
        ]
        return [run for run in found if run]

    lines = {name: runs(key) for key, name in names.items() if runs(key)}
    return _chart(title, "Checks in each phase of training", lines, unit, x_ticks, edges[1:-1])


def coverage_chart(curve: Sequence[Mapping[str, float]]) -> Chart:
    """Chart accuracy against the share of texts answered."""
    lines = {"accuracy": [[(point["coverage"], point["accuracy"]) for point in curve]]}
    return _chart(
        "Accuracy against the share handled", "Texts handled, surest first", lines, "%", _QUARTERS, []
    )


def precision_chart(name: str, curve: list[Point], chosen: Point, chosen_title: str) -> Chart:
    """Chart precision against recall, both in full, with a ring round the chosen point."""
    lines = {"precision against recall": [curve], "rest": [[chosen, (0.0, 0.0), (1.0, 1.0)]]}
    chart = _chart(name, "Recall across, precision up", lines, "%", _QUARTERS, [])
    return replace(chart, ring=chart.lines.pop("rest")[0][0], ring_title=chosen_title)


def _chart(
    title: str,
    x_title: str,
    lines: dict[str, list[list[Point]]],
    unit: str,
    x_ticks: list[Tick],
    dividers: list[float],
) -> Chart:
    """Scale a chart whose x runs from 0 to 1."""
    values = [y for runs in lines.values() for run in runs for _, y in run]
    ticks = _round_ticks(min(values), max(values))

    def across(x: float) -> float:
        return round(100 * x, 2)

    def up(y: float) -> float:
        return round(BOTTOM - (y - ticks[0]) / (ticks[-1] - ticks[0]) * (BOTTOM - TOP), 1)

    return Chart(
        title,
        x_title,
        {name: [[(across(x), up(y)) for x, y in run] for run in runs] for name, runs in lines.items()},
        [(up(tick), f"{tick * 100 if unit == '%' else tick:.6g}{unit}") for tick in ticks],
        [(across(x), name) for x, name in x_ticks],
        [across(x) for x in dividers],
    )


def _round_ticks(low: float, high: float) -> list[float]:
    """Return from two to seven round numbers that enclose the range."""
    low = min(low, high - (abs(high) * 0.02 or 1))
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * 5 >= high - low)
    return [index * step for index in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def _finite(value: float | None) -> bool:
    return value is not None and math.isfinite(value)
