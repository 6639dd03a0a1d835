"""The tables and the plots, from whatever results there are."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import click

from benchmarks.accuracy.cells import ALL, SETS
from benchmarks.accuracy.sides import OURS, TITLES
from benchmarks.measuring import Figures, grid

Results = dict[tuple[str, str], dict[str, Figures]]
"""Each side's figures, for each set and size."""
_STYLES = {
    "ours": ("#0072b2", "o"),
    "ours-fastest": ("#56b4e9", "P"),
    "ours-best": ("#002b49", "*"),
    "ours-best-MiniLM": ("#7f7f7f", "*"),
    "tfidf": ("#e69f00", "s"),
    "encoder": ("#009e73", "^"),
    "model2vec": ("#cc79a7", "D"),
    "setfit": ("#d55e00", "v"),
}
_SCORES = {"accuracy": "Accuracy, %", "macro_f1": "Macro F1, %"}
_COSTS = {
    "train_seconds": "Training, processor seconds",
    "texts_a_second": "Texts a processor second",
    "megabytes": "Size on disk, MB",
}
_SHOWN = {"share_of_words": "Words shown, %", "share_whole_text": "Answers from absence, %"}
_COLUMNS = 3


def group(figures: list[Figures]) -> Results:
    """Sort results into cells, and refuse a cell whose sides had different rows."""
    results: Results = defaultdict(dict)
    for each in sorted(figures, key=lambda each: (list(SETS).index(each["name"]), each["train_rows"])):
        results[each["name"], each["size"]][each["side"]] = each
    for (name, size), sides in results.items():
        if len({each["digest"] for each in sides.values()}) > 1:
            raise click.ClickException(
                f"The sides of {name} at {size} had different rows. Measure them again."
            )
    return dict(results)


def _rows(size: str, sides: dict[str, Figures]) -> str:
    return f"{next(iter(sides.values()))['train_rows']:,}" if size == ALL else size.replace("-", " ")


def _table(results: Results, key: str) -> str:
    columns = [side for side in TITLES if any(key in sides.get(side, ()) for sides in results.values())]
    lines = [["data", "rows", *(TITLES[side] for side in columns)]]
    for (name, size), sides in results.items():
        values = {side: each[key] for side, each in sides.items() if key in each}
        if key in _COSTS:
            cells = {side: f"{value:,.{int(value < 10)}f}" for side, value in values.items()}
        else:
            cells = {side: f"{100 * value:.{int(key in _SCORES)}f}" for side, value in values.items()}
        if key in _SCORES:
            best = max(cells.values(), key=float)
            cells = {side: f"**{cell}**" if cell == best else cell for side, cell in cells.items()}
        if cells:
            lines.append([name, _rows(size, sides), *(cells.get(side, "–") for side in columns)])
    return grid(lines) if columns else ""


def tables(results: Results) -> str:
    """Return Markdown: a table for each measure, with the best score of each line in bold."""
    titles = _SCORES | _COSTS | _SHOWN
    parts = [f"{title}:\n\n{table}" for key, title in titles.items() if (table := _table(results, key))]
    processors = sorted({each["processor"] for sides in results.values() for each in sides.values()})
    return "\n\n".join([*parts, f"On one thread of {' and '.join(processors)}. A dash was not measured."])


def _draw(panels: dict[str, dict[str, list[Figures]]], key: str, label: str, path: Path) -> None:
    """Draw each panel's accuracies against `key`. A side's points are joined, and ours are the solid lines."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    def style(side: str) -> dict[str, Any]:
        colour, marker = _STYLES[side]
        size = 10 if marker == "*" else 6
        return {"color": colour, "marker": marker, "ms": size, "ls": "-" if side in OURS else ":"}

    columns, lines = min(len(panels), _COLUMNS), -(-len(panels) // _COLUMNS)
    figure = Figure(figsize=(9.6, 0.8 + 2.6 * lines), layout="constrained")
    for number, (title, sides) in enumerate(panels.items(), 1):
        panel = figure.add_subplot(lines, columns, number)
        for side, runs in sides.items():
            scores = [100 * each["accuracy"] for each in runs]
            panel.plot([each[key] for each in runs], scores, zorder=2 + (side in OURS), **style(side))
        panel.set(title=title, xscale="log")
        panel.margins(0.1)
        low, high = panel.get_xlim()
        if high < 30 * low:
            panel.xaxis.get_major_locator().set_params(subs=(1, 2, 5))
        panel.tick_params(which="minor", labelbottom=False)
        panel.xaxis.set_major_formatter("{x:,.0f}")
        panel.grid(alpha=0.3)
    drawn = [side for side in TITLES if any(side in sides for sides in panels.values())]
    handles = [Line2D([], [], label=TITLES[side], **style(side)) for side in drawn]
    for handle in handles if key != "train_rows" else ():
        handle.set_linestyle("")
    figure.legend(handles=handles, loc="outside upper center", ncols=min(len(handles), 4), frameon=False)
    figure.supxlabel(label, size="medium")
    figure.supylabel("test accuracy, %", size="medium")
    figure.savefig(path, dpi=110)


def draw_curve(results: Results, path: Path) -> None:
    """Draw accuracy against training rows, with a panel for each set."""
    panels: dict[str, dict[str, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    for (name, _), sides in results.items():
        for side, figures in sides.items():
            panels[name][side].append(figures)
    _draw(panels, "train_rows", "training rows", path)


def draw_speed(results: Results, path: Path) -> None:
    """Draw accuracy against speed. Each set is shown at its size that has the most sides, and then the most rows."""
    panels = {}
    for name in dict.fromkeys(name for name, _ in results):
        sizes = [size for each, size in reversed(results) if each == name]
        size = max(sizes, key=lambda size: len(results[name, size]))
        sides = results[name, size]
        title = f"{name}, {_rows(size, sides)}{'' if size.endswith('class') else ' rows'}"
        panels[title] = {side: [figures] for side, figures in sides.items()}
    _draw(
        panels,
        "texts_a_second",
        "texts a processor second (ours are explained, the others only labelled)",
        path,
    )
