"""`python -m benchmarks.release --against DIR`: the command line's processor time, beside another checkout's."""

import json
import statistics
import tempfile
from pathlib import Path

import click

from benchmarks.accuracy.cells import ALL, Cell
from benchmarks.encoder import E5, MINILM, Encoder
from benchmarks.measuring import ROOT, Figures, cli, grid, megabytes, one_thread, save, saved, timed

_CELLS = {"tweets": Cell("tweets", "300"), "beer-single": Cell("beer-single", ALL)}
_SIDES = ("against", "ours", "pytorch")
_CORRECTIONS, _ROUNDS = 50, 3
_ROWS = {
    "train": "`train`, s",
    "retrain": f"`train` again with {_CORRECTIONS} corrections, s",
    "start": "`explain` of one text, s",
    "explain": "`explain` of the test rows, s",
    "bulk": "The same less that of one text, s",
    "evaluate": "`evaluate`, s",
    "model": "The model's folder, MB",
    "rows": "The rows' folder beside it, MB",
    "memory": "`train`'s peak memory, GB",
}


def _corrections(path: Path) -> Path:
    """Write the labels of more tweets. Each is a new text, which costs more than a new label for a known one."""
    known = set(_CELLS["tweets"].split()[0].texts)
    rows = zip(*Cell("tweets", ALL).split()[0], strict=True)
    lines = [json.dumps({"text": text, "label": label}) for text, label in rows if text not in known]
    path.write_text("\n".join(lines[:_CORRECTIONS]), "utf-8")
    return path


def commands(task: str, checkout: Path, scratch: Path) -> Figures:
    """Train, explain, evaluate and train again, with no settings and a new process for each."""
    train, test = _CELLS[task].split()
    base, texts = scratch / "model", test.write(scratch / "test.csv")
    source = [train.write(scratch / "train.csv"), "--test", texts] if task == "tweets" else [task]
    trained = cli("train", *source, "--out", base, checkout=checkout)
    version = Path(trained.output.splitlines()[-1])
    metadata = saved(version / "assets.extra/model.json")
    figures = {
        "train": trained.cpu_seconds,
        "memory": trained.gigabytes,
        "model": megabytes(version),
        "rows": megabytes(scratch / "model.rows"),
        "encoders": ", ".join(name.rpartition("/")[2] for name in metadata["encoders"].values()) or "none",
        "layers": str(sum(metadata.get("layers", {}).values()) or ""),
    }

    def explain(*arguments: object) -> float:
        return cli("explain", "--model", base, *arguments, checkout=checkout).cpu_seconds

    figures["start"] = statistics.median(explain("It looks good.") for _ in range(_ROUNDS))
    figures["explain"] = explain("--input", texts, "--output", scratch / "explained.jsonl")
    figures["bulk"] = figures["explain"] - figures["start"]
    evaluated = cli("evaluate", "--model", base, "--format", "json", checkout=checkout)
    figures |= {"evaluate": evaluated.cpu_seconds, "accuracy": json.loads(evaluated.output)["accuracy"]}
    if task == "tweets":
        again = (*source, "--out", base, "--corrections", _corrections(scratch / "corrections.jsonl"))
        figures["retrain"] = cli("train", *again, checkout=checkout).cpu_seconds
    return figures


def pytorch(task: str) -> Figures:
    """Time each encoder on the test rows, from raw strings, once it is loaded and warm."""
    texts, seconds = _CELLS[task].split()[1].texts, {}
    for name, layers in ((MINILM, 6), (E5, 6), (E5, 12)):
        encode = Encoder(name, layers)
        encode(texts[:32])
        seconds[f"{name}, {layers} layers"] = timed(lambda encode=encode: encode(texts))[1]
    return {"seconds": seconds}


def table(against: Figures, ours: Figures, encoders: Figures, title: str) -> str:
    """Return Markdown. A side that has no result is left blank."""

    def row(name: str, before: float | None, now: float | None) -> list[str]:
        cells = [f"{each:.1f}" if each else "" for each in (before, now)]
        return [name, *cells, f"{before / now:.2f}" if before and now else ""]

    sides = (against, ours)
    rows = [["", title, "now", "ratio"]]
    rows += [
        row(name, against.get(key), ours.get(key)) for key, name in _ROWS.items() if key in against | ours
    ]
    if "retrain" in against | ours:
        ratios = (f"{each['train'] / each['retrain']:.2f}" if each else "" for each in sides)
        rows.append(["The first training over the second", *ratios, ""])
    rows.append(
        ["Test accuracy, %", *(f"{100 * each['accuracy']:.1f}" if each else "" for each in sides), ""]
    )
    rows.append(["Encoders served", *(each.get("encoders", "") for each in sides), ""])
    rows.append(["Their layers", *(each.get("layers", "") for each in sides), ""])
    if not encoders:
        return grid(rows)
    alone = [["alone in PyTorch", "s", f"`explain` over it, {title}", "now"]]
    for name, seconds in encoders["seconds"].items():
        ratios = (f"{each['bulk'] / seconds:.2f}" if each else "" for each in sides)
        alone.append([name.partition("/")[2], f"{seconds:.1f}", *ratios])
    return f"{grid(rows)}\n\n{grid(alone)}"


@click.command()
@click.option(
    "--against",
    required=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Another checkout. It runs on this Python's libraries.",
)
@click.option("--task", default="tweets", show_default=True, type=click.Choice(_CELLS))
@click.option("--side", "sides", multiple=True, type=click.Choice(_SIDES), default=_SIDES)
@click.option("--again", is_flag=True, help="Also measure those of the sides that have a result.")
@click.option("--out", default="runs/release", show_default=True, type=click.Path(path_type=Path))
def main(against: Path, task: str, sides: list[str], again: bool, out: Path) -> None:
    """Measure on one thread, and print the table. `tweets` trains on 300 rows, and `beer-single` is the preset."""
    one_thread()
    files = {side: out / f"{task}.{side}.json" for side in _SIDES}
    files["against"] = out / f"{task}.against-{against.name}.json"
    for side in sides:
        if again or not files[side].exists():
            with tempfile.TemporaryDirectory() as scratch:
                checkout = against if side == "against" else ROOT
                save(
                    files[side],
                    pytorch(task) if side == "pytorch" else commands(task, checkout, Path(scratch)),
                )
    click.echo(table(*map(saved, files.values()), against.name))


if __name__ == "__main__":
    main()
