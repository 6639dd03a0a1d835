"""`python -m benchmarks.scores`: `train` and `evaluate` on the presets, and on files as users bring them."""

import json
import os
import re
import tempfile
from pathlib import Path

import click

from benchmarks import tables
from benchmarks.processes import ROOT, Figures, call, python
from tp_rationale.settings.presets import preset_names

_TWEETS = "--text-column text --label-column sentiment --rationale-column selected_text --fraction 0.25"
_ASPECTS = "--text-column text --group-column review_id" + "".join(
    f" --label-column {name}" for name in ("food", "service", "ambiance", "noise")
)
FILES = {
    "tweets": ("train.csv", "test.csv", _TWEETS),
    "banking77": ("train.csv", "test.csv", ""),
    "sms-spam": ("spam.csv", None, ""),
    "fake-news-es": ("train.xlsx", "development.xlsx", "--text-column Text --label-column Category"),
    "movies": ("train.jsonl", "test.jsonl", "--rationale-column rationale --fraction 0.3"),
    "hallmarks": ("train.jsonl", "test.jsonl", "--rationale-column rationales --fraction 0.25"),
    "restaurants": ("train.jsonl", "test.jsonl", "--rationale-column rationales"),
    "cebab": ("train.csv", "dev.csv", _ASPECTS),
}
"""For each folder of `TP_RATIONALE_DATA`: its training file, its test file and the options."""
_PUBLISHED_F1 = {"appearance": 0.872, "aroma": 0.823, "palate": 0.674}
"""The better of DR and MCD (Liu et al., KDD 2023 and NeurIPS 2023), which learn from one rating a review."""
_ONE_RATING = {f"beer-{name}-one-rating": f"beer-{name} --set evidence=gradient" for name in _PUBLISHED_F1}
VARIATIONS = {f"{name}-best": f"{name} --quality best" for name in preset_names()} | _ONE_RATING
RUNS = [*sorted([*preset_names(), *VARIATIONS]), *FILES]
_FAULTS = {
    "cut_words": "cut word",
    "dropped_negations": "negation left out",
    "filler_pieces": "filler piece",
    "unfamiliar": "unfamiliar",
}


def _arguments(name: str, data: Path) -> list[object]:
    if name not in FILES:
        return [*VARIATIONS.get(name, name).split()]
    train, test, options = FILES[name]
    held_out = ["--test", data / name / test] if test else []
    if (dev := data / name / "dev.jsonl").exists():
        held_out += ["--dev", dev]
    return [data / name / train, *held_out, *options.split()]


def measure(name: str, model: Path) -> Figures:
    """Train a run into the folder `model`. Return the training's costs and `evaluate`'s scores."""
    data = Path(os.environ["TP_RATIONALE_DATA"])
    trained = python("cli.py", "train", *_arguments(name, data), "--out", model)
    scores = json.loads(python("cli.py", "evaluate", "--model", model, "--format", "json").output)
    if scores["synthetic"]:
        raise SystemExit(f"{data} lacks the data of {name}. See docs/data.md for the presets' folders.")
    figures = trained.costs | {"scores": scores}
    if name == "cebab":
        figures["edits"] = call("targets", "edits", str(model), str(data / "cebab/dev.csv"))
    return figures


def _percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def score_rows(results: dict[str, Figures]) -> list[list[str]]:
    """Return the table of scores and costs. Tags are scored by micro F1, and all else by accuracy."""
    readers = ["rationale", "full text", "keyword model", "complement"]
    rows = [["run", *readers, "selected", "from absence", "token F1", "CPU s", "GB"]]
    for name, figures in results.items():
        scores = figures["scores"]
        key = "micro_f1" if scores.get("full_text_micro_f1") is not None else "accuracy"
        shares = [
            scores[key],
            scores[f"full_text_{key}"],
            scores["baselines"]["linear"][f"full_text_{key}"],
            *map(scores.get, (f"complement_{key}", "selected_fraction", "whole_text_fraction", "token_f1")),
        ]
        costs = [f"{figures['cpu_seconds']:,.0f}", f"{figures['gigabytes']:.1f}"]
        rows.append([name + (", micro F1" if key == "micro_f1" else ""), *map(_percent, shares), *costs])
    return rows


def audit_rows(results: dict[str, Figures]) -> list[list[str]]:
    """Return the table of what a person would object to."""
    rows = [["run", *_FAULTS.values(), "code gap", "verdict"]]
    for name, figures in results.items():
        audit = figures["scores"]["audit"]
        gap = "" if audit.get("code_gap") is None else f"{audit['code_gap']:.2f}"
        rows.append([name, *(_percent(audit.get(key)) for key in _FAULTS), gap, audit["verdict"]])
    return rows


def aspect_rows(results: dict[str, Figures]) -> list[list[str]]:
    """Return the token F1 on multi-aspect beer, beside the published figures."""
    scores = {name: figures["scores"] for name, figures in results.items()}
    rows = [["aspect", "one rating", "best published, one rating", "five ratings", "`beer`, five ratings"]]
    for name, published in _PUBLISHED_F1.items():
        runs = [
            scores.get(f"beer-{name}-one-rating", {}),
            {"token_f1": published},
            scores.get(f"beer-{name}", {}),
            scores["beer"]["targets"][name] if "beer" in scores else {},
        ]
        rows.append([name, *(_percent(run.get("token_f1")) for run in runs)])
    return rows


def _copy_reproduced(folder: Path) -> None:
    """Put each table that `reproduce` left in a folder into its place in the manual, if it has one."""
    for page in (tables.RESULTS, tables.PAPER):
        for name in re.findall(r"<!-- reproduce (\S+) -->", (ROOT / page).read_text("utf-8")):
            if not (file := folder / f"{name}.md").exists():
                continue
            if json.loads(file.with_suffix(".json").read_text("utf-8"))["synthetic"]:
                raise SystemExit(f"{file} was made from the synthetic sample. Run it again on the real data.")
            _title, _notes, scores, *_differences = file.read_text("utf-8").split("\n\n")
            tables.write(f"reproduce {name}", scores.strip(), page)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(RUNS))
@click.option("--out", default="runs/scores", show_default=True, type=click.Path(path_type=Path))
@click.option(
    "--reproduced",
    default="runs",
    show_default=True,
    type=click.Path(path_type=Path),
    help="Where `reproduce` wrote its tables.",
)
@click.option("--write-docs", is_flag=True, help="Put these tables and `reproduce`'s into the manual.")
def main(names: tuple[str, ...], out: Path, reproduced: Path, write_docs: bool) -> None:
    """Measure the named runs that have no result yet, and print the tables of all that have one."""
    if names and not os.environ.get("TP_RATIONALE_DATA"):
        raise click.UsageError("The benchmark needs the real data. Set TP_RATIONALE_DATA to its folder.")
    out.mkdir(parents=True, exist_ok=True)
    files = {name: out / f"{name}.json" for name in RUNS}
    for name in names:
        if not files[name].exists():
            with tempfile.TemporaryDirectory() as folder:
                files[name].write_text(json.dumps(measure(name, Path(folder, name))), "utf-8")
    results = {name: json.loads(file.read_text("utf-8")) for name, file in files.items() if file.exists()}
    if not results:
        raise click.UsageError(f"{out} has no results. Name the runs to measure, such as beer-single.")
    usual = {name: figures for name, figures in results.items() if name not in _ONE_RATING}
    for name, rows, page in (
        ("scores", score_rows(usual), tables.RESULTS),
        ("audit", audit_rows(usual), tables.RESULTS),
        ("aspects", aspect_rows(results), tables.PAPER),
    ):
        click.echo((table := tables.grid(rows)) + "\n")
        if write_docs:
            tables.write(name, table, page)
    if write_docs:
        _copy_reproduced(reproduced)


if __name__ == "__main__":
    main()
