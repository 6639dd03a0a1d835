"""The Dask recipe on more and more partitions: its workers' memory, and its results beside one process's."""

import json
from pathlib import Path

import pandas as pd
import psutil

import tp_rationale
from benchmarks.processes import Figures
from benchmarks.stopwatch import timed
from deploy.explain_parquet import explain_parquet, local_cluster

_ROWS, _PARTITIONS = 500, (8, 24, 72)


def _gigabytes() -> float:
    return psutil.Process().memory_info().rss / 1e9


def _same(line: str, expected: tp_rationale.Explanation) -> bool:
    found, wanted = json.loads(line), expected.to_dict()
    chances = found.pop("probabilities")
    close = all(abs(chances[label] - chance) < 1e-5 for label, chance in wanted.pop("probabilities").items())
    return close and found == wanted


def explain(path: str, scratch: str) -> Figures:
    """One cluster explains three data sets in turn, each drawn from the test split."""
    model = tp_rationale.load(path)
    texts = pd.DataFrame({"text": [row.text for row in model.split("test")]})
    expected = {each.text: each for each in model.explain(texts)}
    figures: Figures = {}
    rows = [["partitions", "rows", "equal to one process's", "seconds", "the larger worker afterwards, GB"]]
    with local_cluster() as client:
        for count in _PARTITIONS:
            source, out = Path(scratch, f"texts-{count}"), Path(scratch, f"explained-{count}")
            source.mkdir()
            for number in range(count):
                texts.sample(_ROWS, random_state=number).to_parquet(source / f"{number}.parquet", index=False)
            _, times = timed(lambda: explain_parquet(model, str(source), str(out), ["text"]))  # noqa: B023
            memory, found = max(client.run(_gigabytes).values()), pd.read_parquet(out)
            equal = sum(_same(row.explanation, expected[row.text]) for row in found.itertuples())
            figures[str(count)] = {"equal": equal, "wall": times["wall"], "gigabytes": memory}
            rows.append(
                [str(count), f"{count * _ROWS:,}", f"{equal:,}", f"{times['wall']:.1f}", f"{memory:.2f}"]
            )
    return figures | {"table": rows}
