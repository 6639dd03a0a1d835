"""Explain a partitioned Parquet data set with Dask: python explain_parquet.py MODEL TEXTS OUT COLUMN..."""

import json
import sys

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
    explained = rows.map_partitions(explain, dask.delayed(model), columns, meta=dict(rows.dtypes) | ADDED)
    explained.to_parquet(out)


def local_cluster() -> Client:
    """Start two workers on this machine, with a core each."""
    one_core = {"threads_per_worker": 1, "env": {"TF_NUM_INTEROP_THREADS": "1"}}
    return Client(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0", **one_core)


if __name__ == "__main__":
    folder, texts, out, *columns = sys.argv[1:]
    with local_cluster():
        explain_parquet(tp_rationale.load(folder), texts, out, columns or ["text"])
