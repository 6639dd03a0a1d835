"""Explain a partitioned Parquet data set with Dask."""

import argparse
import json
from pathlib import Path

import dask
import dask.dataframe as dd
import pandas as pd
from distributed import Client

import tp_rationale

ADDED = {"predicted": "string", "needs_review": "bool", "explanation": "string"}


def explain(rows: pd.DataFrame, model: tp_rationale.Model, columns: list[str]) -> pd.DataFrame:
    """Return one partition with the added columns. A worker loads the model for its first, and keeps it."""
    results = model.explain(rows[columns], columns)
    return rows.assign(
        predicted=[each.label for each in results],
        needs_review=[each.needs_review for each in results],
        explanation=[json.dumps(each.to_dict()) for each in results],
    ).astype(ADDED)


def explain_parquet(model: tp_rationale.Model, texts: str, out: str, columns: list[str]) -> None:
    """Write a file into `out` for each partition of `texts`, on the cluster of the current `Client`."""
    rows = dd.read_parquet(texts)
    if missing := [name for name in columns if name not in rows.columns]:
        raise tp_rationale.RationaleError(
            f"{texts} has no column {missing[0]!r}. Name the text among: {', '.join(rows.columns)}."
        )
    explained = rows.map_partitions(explain, dask.delayed(model), columns, meta=dict(rows.dtypes) | ADDED)
    explained.to_parquet(out, write_index=rows.index.name is not None)


def local_cluster() -> Client:
    """Start two workers on this machine, with a core each."""
    one_core = {"threads_per_worker": 1, "env": {"TF_NUM_INTEROP_THREADS": "1"}}
    return Client(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0", **one_core)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model's folder")
    parser.add_argument("texts", help="a folder of Parquet files")
    parser.add_argument("out", help="a new folder")
    parser.add_argument("columns", nargs="*", default=["text"], help="the text columns (default: text)")
    given = parser.parse_args()
    if not Path(given.texts).exists():
        parser.error(f"There is no folder {given.texts}.")
    if any(Path(given.out).glob("*")):
        parser.error(f"{given.out} has files, which would mix with the new ones. Name a new folder.")
    try:
        loaded = tp_rationale.load(given.model)
        with local_cluster():
            explain_parquet(loaded, given.texts, given.out, given.columns)
    except tp_rationale.RationaleError as error:
        parser.error(str(error))
