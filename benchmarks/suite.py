"""The benchmarks. Each measures both sides of its ratios itself, one after the other."""

import functools
import json
from pathlib import Path

from benchmarks import answering, scores, training
from benchmarks.processes import ROOT, Figures, call, earlier, python
from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.settings.presets import preset_names

_WANTED, _GAME_STEPS = 0.85, 100
_HURRIED = {"classifier_steps": 200, "classifier_rate": 0.008, "pretraining_steps": 50, "checks": 40}
"""Settings for reaching 85% soon, at the cost of the final accuracy."""


class Suite:
    """Each public method is a benchmark. Its figures may hold a `table`: rows of text, the heading first."""

    def __init__(self, scratch: Path, models: Path, limit_minutes: float) -> None:
        self._scratch, self._limit_seconds = scratch, 60 * limit_minutes
        self._models, self._material = models, str(scratch / "material.npz")

    def _base(self, checkout: Path) -> Path:
        return self._models / ("new-beer" if checkout == ROOT else "old-beer")

    def _model(self, checkout: Path = ROOT) -> str:
        """Return the base folder of a checkout's `beer-single` model, which is trained if there is none."""
        if not any(self._base(checkout).glob("[0-9]*")):
            python("cli.py", "train", "beer-single", "--out", self._base(checkout), checkout=checkout)
        return str(self._base(checkout))

    def _both_models(self) -> answering.Models:
        return {checkout: self._model(checkout) for checkout in (earlier(), ROOT)}

    @functools.cached_property
    def _our_step(self) -> Figures:
        return call("ours", "game_speed", _GAME_STEPS, self._material)

    def training(self) -> Figures:
        """The whole `train beer-single`, beside the earlier commit."""
        return training.beer({checkout: self._base(checkout) for checkout in (earlier(), ROOT)})

    def overhead(self) -> Figures:
        """A training of a few steps, beside the earlier commit."""
        return training.few_steps(self._scratch)

    def classes(self) -> Figures:
        """`train` and `evaluate` on 9,000 tweets in 10 classes, beside the earlier commit."""
        return training.ten_classes(self._scratch)

    def length(self) -> Figures:
        """Training on texts of 4,000 words against 400, beside the earlier commit."""
        return training.long_texts(self._scratch)

    def step(self) -> Figures:
        """Texts a second in the game, beside PyTorch."""
        ours, theirs = self._our_step, call("torch_step", "game_speed", self._material)
        speeds = [side["texts_a_second"] for side in (theirs, ours)]
        row = [
            "Texts a processor second",
            *(f"{each:,.0f}" for each in speeds),
            f"{speeds[1] / speeds[0]:.2f}",
        ]
        return {
            "ours": ours,
            "pytorch": theirs,
            "ratio": speeds[1] / speeds[0],
            "gflops": theirs["gflop_a_step"] / ours["step_seconds"],
            "table": [["", "PyTorch", "ours", "times as fast"], row],
        }

    def explaining(self) -> Figures:
        """Explanations beside LIME and plain predictions; latency and size."""
        return call("explaining", "throughput", self._model())

    def start(self) -> Figures:
        """`explain` from a cold start, beside importing TensorFlow."""
        return answering.start(self._both_models())

    def bulk(self) -> Figures:
        """Explanations a second, beside the earlier commit and a frozen MiniLM in PyTorch."""
        return answering.bulk(self._both_models())

    def documents(self) -> Figures:
        """Explaining texts of 4,000 words against 400, beside the earlier commit."""
        return answering.long_texts(self._both_models())

    def partitions(self) -> Figures:
        """The Dask recipe's memory and results."""
        return call("partitions", "explain", self._model(), str(self._scratch))

    def scale(self) -> Figures:
        """An epoch with ten times the rows or the length, and `explain --input` with ten times the rows."""
        sizes = {"usual": (2000, 1), "rows": (20_000, 1), "length": (2000, 10)}
        figures: Figures = {name: call("ours", "epoch", *size) for name, size in sizes.items()}
        for name in ("rows", "length"):
            figures[name]["ratio"] = figures[name]["epoch_seconds"] / figures["usual"]["epoch_seconds"]
        lines = "".join(json.dumps({"text": review.text}) + "\n" for review in beer_reviews(10_000))
        for times in (1, 10):
            file = self._scratch / "texts.jsonl"
            file.write_text(lines * times)
            options = ("--input", file, "--format", "jsonl", "--output", self._scratch / "explained.jsonl")
            measured = python("cli.py", "explain", "--model", self._model(), *options)
            figures[f"explain_{10_000 * times}"] = measured.costs
        return figures

    def race(self) -> Figures:
        """From the start to 85% on dev, beside the authors' settings. Unless they get there, a lower bound."""
        _ = self._our_step  # it stores PyTorch's material
        theirs = call("torch_paper", "to_accuracy", self._material, _WANTED, self._limit_seconds)
        figures = {"pytorch": theirs}
        for name, settings in (("default", {}), ("hurried", _HURRIED)):
            ours = call("ours", "to_accuracy", _WANTED, str(self._scratch / name), settings)
            figures[name] = ours | {"ratio": theirs["seconds"] / ours["seconds"] if ours["reached"] else None}
        return figures

    def presets(self) -> Figures:
        """Time, memory and test scores of each preset."""
        return {name: scores.measure(name, self._scratch / name) for name in preset_names()}

    def tables(self) -> Figures:
        """The same for files as users bring them."""
        return {name: scores.measure(name, self._scratch / name) for name in scores.FILES}

    def tags(self) -> Figures:
        """Training and serving with 200 tags, beside 10."""
        few, many = (call("targets", "many_tags", tags) for tags in (10, 200))
        ratios = {key: many[key] / few[key] for key in ("train_seconds", "graph_seconds", "explain_seconds")}
        return {"10": few, "200": many, "ratios": ratios}

    def wrong_labels(self) -> Figures:
        """Flipped labels among the first 100 of `review`, beside cross-validated TF-IDF."""
        return call("reviewing.wrong_labels", "measure") | {"page": "docs/review.md"}

    def next_labels(self) -> Figures:
        """Labelling what `review --input` picks, beside labelling at random."""
        return call("reviewing.next_labels", "measure") | {"page": "docs/review.md"}


NAMES = [name for name in vars(Suite) if not name.startswith("_")]
