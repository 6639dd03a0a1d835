"""`python -m benchmarks.scores`: `train` and `evaluate` on the presets, and on files as users bring them."""

import json
import tempfile
from pathlib import Path

import click

from benchmarks.measuring import Figures, cli, data_folder, grid, one_thread, save, saved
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
    "contracts": ("train.csv", "test.csv", "--group-column contract"),
    "cebab": ("train.csv", "dev.csv", _ASPECTS),
}
"""For each folder of `TP_RATIONALE_DATA`: its training file, its test file and the options."""
_PUBLISHED_F1 = {"appearance": 0.872, "aroma": 0.823, "palate": 0.674}
"""The better of DR and MCD (Liu et al., KDD 2023 and NeurIPS 2023), which learn from one rating a review."""
_ONE_RATING = {f"beer-{name}-one-rating": f"beer-{name} --set evidence=gradient" for name in _PUBLISHED_F1}
VARIATIONS = {f"{name}-best": f"{name} --quality best" for name in preset_names()} | _ONE_RATING
VARIATIONS["beer-single-two-players"] = "beer-single --variant introspective"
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
    data = data_folder()
    trained = cli("train", *_arguments(name, data), "--out", model)
    scores = json.loads(cli("evaluate", "--model", model, "--format", "json").output)
    if scores["synthetic"]:
        raise SystemExit(f"{data} lacks the data of {name}. See docs/data.md for the presets' folders.")
    return {"cpu_seconds": trained.cpu_seconds, "gigabytes": trained.gigabytes, "scores": scores}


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


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(RUNS))
@click.option("--out", default="runs/scores", show_default=True, type=click.Path(path_type=Path))
def main(names: tuple[str, ...], out: Path) -> None:
    """Measure the named runs that have no result yet, and print the tables of all that have one."""
    one_thread()
    for name in names:
        if not (file := out / f"{name}.json").exists():
            with tempfile.TemporaryDirectory() as folder:
                save(file, measure(name, Path(folder, name)))
    results = {name: figures for name in RUNS if (figures := saved(out / f"{name}.json"))}
    if not results:
        raise click.UsageError(f"{out} has no results. Name the runs to measure, such as beer-single.")
    usual = {name: figures for name, figures in results.items() if name not in _ONE_RATING}
    click.echo("\n\n".join(map(grid, (score_rows(usual), audit_rows(usual), aspect_rows(results)))))


if __name__ == "__main__":
    main()
