"""`explain` as a user runs it, here and at the earlier commit. `models` has each checkout's, the earlier first."""

import statistics
from pathlib import Path

from benchmarks.processes import EARLIER, ROOT, Figures, call, python

Models = dict[Path, str]
_NAMES, _STARTS = (EARLIER, "now"), 5
_RATES = {"usual": "a_second", "one_thread": "a_processor_second"}


def start(models: Models) -> Figures:
    """One text from a cold start, beside importing TensorFlow: the medians of alternating runs."""
    explain = ("cli.py", "explain", "huge tan head, thick lacing", "--model")
    commands = {"`import tensorflow`": (ROOT, "-c", "import tensorflow")} | {
        f"`explain`, {name}": (checkout, *explain, model)
        for name, (checkout, model) in zip(_NAMES, models.items(), strict=True)
    }
    rounds = [
        {
            name: python(*arguments, checkout=checkout).costs
            for name, (checkout, *arguments) in commands.items()
        }
        for _ in range(_STARTS)
    ]
    figures = {
        name: {key: statistics.median(each[name][key] for each in rounds) for key in costs}
        for name, costs in rounds[0].items()
    }
    bare = figures["`import tensorflow`"]
    rows = [["", "seconds", "times the import", "processor seconds", "times the import", "peak GB"]]
    for name, costs in figures.items():
        times = [part for key in ("seconds", "cpu_seconds") for part in (costs[key], costs[key] / bare[key])]
        rows.append([name, *(f"{value:.2f}" for value in (*times, costs["gigabytes"]))])
    return figures | {"table": rows}


def bulk(models: Models) -> Figures:
    """The test split from raw strings, beside a frozen MiniLM in PyTorch."""
    figures = {"MiniLM with logistic regression": call("torch_minilm", "bulk", models[ROOT])} | {
        f"`explain`, {name}": {
            threads: call("stopwatch", "bulk", model, threads == "one_thread", checkout=checkout)
            for threads in _RATES
        }
        for name, (checkout, model) in zip(_NAMES, models.items(), strict=True)
    }
    now, times = figures["`explain`, now"], "now, times as fast"
    rows = [["", "texts a second", times, "on one thread, a processor second", times, "test accuracy"]]
    for name, each in figures.items():
        pairs = [(each[threads][key], now[threads][key]) for threads, key in _RATES.items()]
        speeds = [cell for rate, ours in pairs for cell in (f"{rate:,.0f}", f"{ours / rate:.2f}")]
        rows.append([name, *speeds, f"{each['usual']['accuracy']:.1%}"])
    return figures | {"table": rows}


def long_texts(models: Models) -> Figures:
    """200 texts of 4,000 words against 200 of 400. The earlier commit's slow side is timed once."""
    figures = {
        name: call("stopwatch", "lengths", model, 3 if checkout == ROOT else 1, checkout=checkout)
        for name, (checkout, model) in zip(_NAMES, models.items(), strict=True)
    }
    rows = [["processor seconds", "400 words", "4,000 words", "times the work", "peak GB"]]
    for name, each in figures.items():
        values = (each["short"], each["long"], each["long"] / each["short"], each["gigabytes"])
        rows.append([name, *(f"{value:.2f}" for value in values)])
    return figures | {"table": rows}
