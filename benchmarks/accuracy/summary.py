"""The table and the curve, from whatever results there are."""

from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmarks.accuracy.cells import ALL, SETS, SIZES, TEN_A_CLASS
from benchmarks.processes import Figures
from benchmarks.tables import grid

_TITLES = {"ours": "ours", "tfidf": "TF-IDF", "encoder": "frozen encoder"}
_STYLES = {"ours": "o-", "tfidf": "s--", "encoder": "^:"}
Grouped = dict[tuple[str, str], dict[str, list[Figures]]]


def _group(results: list[Figures]) -> Grouped:
    """Return each side's samples for each set and size. Only samples that all its sides have are kept."""
    groups: Grouped = defaultdict(lambda: defaultdict(list))
    for each in sorted(results, key=lambda each: (list(SETS).index(each["name"]), SIZES.index(each["size"]))):
        groups[each["name"], each["size"]][each["side"]].append(each)
    for (name, size), sides in groups.items():
        shared = set.intersection(*({each["digest"] for each in runs} for runs in sides.values()))
        if not shared:
            raise SystemExit(
                f"The sides of {name} at {size} share no sample. Run them with the same options."
            )
        for runs in sides.values():
            runs[:] = [each for each in runs if each["digest"] in shared]
    return groups


def _percents(runs: list[Figures], key: str = "accuracy") -> list[float]:
    return [100 * each[key] for each in runs]


def _rows(size: str, runs: list[Figures]) -> str:
    return "10 a class" if size == TEN_A_CLASS else f"{runs[0]['train_rows']:,}"


def table(results: list[Figures]) -> str:
    """Return Markdown: mean accuracies with half their range over the samples, and our shares and costs."""
    columns = ["data", "rows", "samples", *_TITLES.values(), "lead", "words", "whole text", "CPU s", "GB"]
    lines = [columns]
    for (name, size), sides in _group(results).items():
        some = next(iter(sides.values()))
        cells = [name, _rows(size, some), str(len(some))]
        for side in _TITLES:
            scores = _percents(sides.get(side, []))
            spread = f" ± {(max(scores) - min(scores)) / 2:.1f}" if len(scores) > 1 else ""
            cells.append(f"{mean(scores):.1f}{spread}" if scores else "")
        if ours := sides.get("ours"):
            peers = [mean(_percents(runs)) for side, runs in sides.items() if side != "ours"]
            cells += [
                f"{mean(_percents(ours)) - max(peers):+.1f}" if peers else "",
                *(f"{mean(_percents(ours, key)):.0f}%" for key in ("share_of_words", "share_whole_text")),
                f"{mean(each['cpu_seconds'] for each in ours):.0f}",
                f"{max(each['gigabytes'] for each in ours):.1f}",
            ]
        lines.append(cells + [""] * (len(columns) - len(cells)))
    return grid(lines)


def headline(results: list[Figures]) -> str:
    """Return Markdown for 300 rows, ten a class and all, with the best of each line in bold."""
    lines = [["data", "rows", *_TITLES.values()]]
    for (name, size), sides in _group(results).items():
        if size in ("300", TEN_A_CLASS, ALL) and sides.keys() == _TITLES.keys():
            scores = [round(mean(_percents(sides[side])), 1) for side in _TITLES]
            cells = [f"**{score}**" if score == max(scores) else str(score) for score in scores]
            lines.append([name, _rows(size, sides["ours"]), *cells])
    return grid(lines)


def draw_curve(results: list[Figures], path: Path) -> None:
    """Draw accuracy against training rows, a panel for each set. A bar spans the samples."""
    from matplotlib.figure import Figure

    groups = _group(results)
    names = list(dict.fromkeys(name for name, _ in groups))
    figure = Figure(figsize=(1 + 2.4 * len(names), 3.2), layout="constrained")
    legend = {}
    for name, panel in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        sizes = [sides for (each, size), sides in groups.items() if each == name and size != TEN_A_CLASS]
        for number, (side, title) in enumerate(_TITLES.items()):
            if found := [sides[side] for sides in sizes if side in sides]:
                rows, scores = [runs[0]["train_rows"] for runs in found], list(map(_percents, found))
                colour = f"C{number}"
                [legend[title]] = panel.plot(rows, list(map(mean, scores)), _STYLES[side], color=colour, ms=4)
                panel.vlines(rows, list(map(min, scores)), list(map(max, scores)), colour, linewidth=1)
        panel.set(title=name, xscale="log")
        panel.tick_params(which="minor", labelbottom=False)
        panel.xaxis.set_major_formatter("{x:,.0f}")
        panel.grid(alpha=0.3)
    figure.supxlabel("training rows", size="medium")
    figure.supylabel("test accuracy, %", size="medium")
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=len(legend), frameon=False)
    figure.savefig(path, dpi=110)
