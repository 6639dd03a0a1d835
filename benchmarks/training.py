"""`train` and `evaluate` as a user runs them, here and at the earlier commit."""

import csv
import json
import os
import re
import statistics
from pathlib import Path

from benchmarks.processes import EARLIER, ROOT, Figures, Measured, call, earlier, python

_FEW_STEPS = {"checks": 1, "classifier_steps": 10, "pretraining_steps": 5, "game_steps": 5, "final_steps": 5}
_HEADING = ["", EARLIER, "now", "times as fast"]
_TWEETS, _REPEATS = 9000, 3
_PERSONS = {"reader": {"you", "your", "u"}, "writer": {"i", "me", "my"}}


def _train(checkout: Path, source: object, out: Path, **settings: object) -> Measured:
    options = [f"--set={key}={value}" for key, value in settings.items()]
    return python("cli.py", "train", source, "--out", out, *options, checkout=checkout)


def _evaluate(checkout: Path, model: Path) -> Measured:
    return python("cli.py", "evaluate", "--model", model, "--format", "json", checkout=checkout)


def _row(name: str, before: float, now: float) -> list[str]:
    return [name, f"{before:.1f}", f"{now:.1f}", f"{before / now:.2f}"]


def _write_rows(path: Path, rows: list[tuple[str, str]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


def _read_rows(name: str, **dialect: object) -> list[dict[str, str]]:
    with Path(os.environ["TP_RATIONALE_DATA"], name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def _train_and_evaluate(source: object, bases: dict[Path, Path]) -> Figures:
    before, now = (
        {
            "train": _train(checkout, source, base).costs,
            "evaluate": (evaluated := _evaluate(checkout, base)).costs,
            "accuracy": json.loads(evaluated.output)["accuracy"],
        }
        for checkout, base in bases.items()
    )
    times = [
        _row(f"`{command}`, processor seconds", before[command]["cpu_seconds"], now[command]["cpu_seconds"])
        for command in ("train", "evaluate")
    ]
    memory = ["`train`, peak GB", *(f"{each['train']['gigabytes']:.1f}" for each in (before, now)), ""]
    quality = ["Test accuracy from the rationale", *(f"{each['accuracy']:.1%}" for each in (before, now)), ""]
    return {"earlier": before, "now": now, "table": [_HEADING, *times, memory, quality]}


def beer(bases: dict[Path, Path]) -> Figures:
    """The preset `beer-single`. `bases` says where each checkout's model goes, the earlier one's first."""
    return _train_and_evaluate("beer-single", bases)


def ten_classes(scratch: Path) -> Figures:
    """Real tweets in synthetic classes: those with a link, and the rest by sentiment and by whom they name."""

    def label(row: dict[str, str]) -> str:
        words = set(re.findall(r"\w+", row["text"].lower()))
        whom = next((name for name, pronouns in _PERSONS.items() if words & pronouns), "nobody")
        return "link" if "http" in row["text"] else f"{whom} {row['sentiment']}"

    rows = [(row["text"], label(row)) for row in _read_rows("tweets/train.csv")[:_TWEETS]]
    bases = {earlier(): scratch / "old-tweets", ROOT: scratch / "new-tweets"}
    return _train_and_evaluate(_write_rows(scratch / "tweets.csv", rows), bases)


def few_steps(scratch: Path) -> Figures:
    """The median processor time of 25 steps on 500 reviews, with no pretrained vectors."""
    reviews = _read_rows("beer-single/train.tsv", delimiter="\t", quoting=csv.QUOTE_NONE)
    file = _write_rows(scratch / "few.csv", [(row["text"], row["label"]) for row in reviews[::24][:500]])
    sides = {
        "earlier": (earlier(), {}),
        "words": (ROOT, {"unit": "word"}),
        "phrases": (ROOT, {}),
    }
    rounds = [
        [
            _train(checkout, file, scratch / name, vectors="corpus", **_FEW_STEPS, **settings).cpu_seconds
            for name, (checkout, settings) in sides.items()
        ]
        for _ in range(_REPEATS)
    ]
    before, same, more = map(statistics.median, zip(*rounds, strict=True))
    rows = [_row("Word players, processor seconds", before, same), _row("Phrase players", before, more)]
    return dict(zip(sides, (before, same, more), strict=True)) | {"table": [_HEADING, *rows]}


def long_texts(scratch: Path) -> Figures:
    """One pass over 200 texts of 400 words, and one over 200 of 4,000."""
    figures: Figures = {}
    rows = [["processor seconds", "400 words", "4,000 words", "times the work"]]
    for name, checkout in ((EARLIER, earlier()), ("now", ROOT)):
        short, long = (
            call("passes", "one_pass", words, str(scratch), checkout=checkout) for words in (400, 4000)
        )
        figures[name] = {"400": short, "4000": long}
        rows += [
            [
                f"The {phase}, {name}",
                f"{short[phase]:.1f}",
                f"{long[phase]:.1f}",
                f"{long[phase] / short[phase]:.1f}",
            ]
            for phase in ("classifier", "game")
        ]
    return figures | {"table": rows}
