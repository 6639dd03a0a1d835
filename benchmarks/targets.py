"""Several targets: what many tags cost, and whether an aspect's spans follow people's edits of that aspect."""

import csv
import difflib
import re
import tempfile
import time
from collections import defaultdict

import tp_rationale
from benchmarks.processes import Figures
from tp_rationale.datasets.sample import tagged_tickets

_TRAINING_ROWS, _EXPLAINED_ROWS = 4000, 2000
_VERDICTS = {"negative", "positive"}


def many_tags(tags: int) -> Figures:
    """Processor seconds to train on synthetic tickets and to explain others, in the graph and in Python."""
    rows = tagged_tickets(_TRAINING_ROWS + _EXPLAINED_ROWS, tags, 0)
    texts, labels = [row.text for row in rows], [sorted(row.given()) for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        model = tp_rationale.train(
            texts[:_TRAINING_ROWS], labels[:_TRAINING_ROWS], out=folder, progress=False
        )
        trained = time.process_time()
        for _ in model.served.batches(texts[_TRAINING_ROWS:]):
            pass
        served = time.process_time()
        found = model.explain(texts[_TRAINING_ROWS:])
    pairs = [
        (set(each.labels or ()), set(true)) for each, true in zip(found, labels[_TRAINING_ROWS:], strict=True)
    ]
    return {
        "train_seconds": trained,
        "graph_seconds": served - trained,
        "explain_seconds": time.process_time() - served,
        "micro_f1": 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs),
    }


def _new_words(original: str, edited: str) -> list[tuple[int, int]]:
    before, after = (list(re.finditer(r"\w+", text.lower())) for text in (original, edited))
    matcher = difflib.SequenceMatcher(
        None, [word[0] for word in before], [word[0] for word in after], autojunk=False
    )
    return [
        word.span()
        for kind, _, _, start, end in matcher.get_opcodes()
        if kind != "equal"
        for word in after[start:end]
    ]


def edits(model: str, file: str) -> Figures:
    """Of CEBaB's edits that add words and flip an aspect, the share whose spans for it hold such a word.

    An answer from absence marks nothing, and so is a miss.
    """
    reviews = defaultdict(list)
    with open(file, encoding="utf-8", newline="") as stream:  # noqa: PTH123
        for row in csv.DictReader(stream):
            reviews[row["review_id"]].append(row)
    flips = [
        (row["text"], aspect, added)
        for rows in reviews.values()
        for original in [row for row in rows if not row["edited"]][:1]
        for row in rows
        if (aspect := row["edited"])
        and {row[aspect], original[aspect]} == _VERDICTS
        and (added := _new_words(original["text"], row["text"]))
    ]
    found = tp_rationale.load(model).explain([text for text, _, _ in flips])
    hits = [
        any(
            span.start < end and start < span.end
            for span in each.targets[aspect].evidence
            for start, end in added
        )
        for each, (_, aspect, added) in zip(found, flips, strict=True)
    ]
    return {"flips": len(hits), "share": sum(hits) / len(hits)}
