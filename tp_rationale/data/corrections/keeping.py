"""Giving new rows the splits of an earlier version, so that the two can be compared."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from tp_rationale.data.splits import text_key
from tp_rationale.examples import Dataset, Example
from tp_rationale.messages import Notify, counted


def keep_splits(
    dataset: Dataset, earlier: Mapping[str, list[Example]], name: str, own_dev: bool, notify: Notify
) -> Dataset:
    """Return the dataset with the test rows of the version `name`, whose other rows stay where they were too.

    A new row joins dev if chance put it there, and otherwise train. With `own_dev`, the user chose the dev rows.
    """
    was_in = {text_key(row.text): split for split in ("train", "dev", "test") for row in earlier[split]}
    rows = [
        (split, row, text_key(row.text))
        for split in ("train", "dev", "test")
        for row in getattr(dataset, split)
    ]
    if not any(key in was_in for _, _, key in rows):
        notify(f"{name} was trained on quite other texts, so its test split is not kept.")
        return dataset

    tested = defaultdict(list)
    for _, row, key in rows:
        if was_in.get(key) == "test":
            tested[key].append(row)
    groups = {dataset.groups.get(row.text) for copies in tested.values() for row in copies} - {None}
    splits: dict[str, list[Example]] = {"train": [], "dev": []}
    new = related = 0
    for split, row, key in rows:
        if key in tested:
            continue
        if key not in was_in and dataset.groups.get(row.text) in groups:
            related += 1
            continue
        new += key not in was_in
        splits["dev" if (split if own_dev else was_in.get(key, split)) == "dev" else "train"].append(row)
    if not all(splits.values()):
        notify(f"Too few rows are left beside the test split of {name}, so it is not kept.")
        return dataset

    def as_now(old: Example) -> Example:
        """The source's own row, whose label may have been mended since."""
        copies = tested.get(text_key(old.text), [old])
        return max(copies, key=lambda row: (row.text == old.text, row.given() == old.given()))

    test = [as_now(row) for row in earlier["test"]]
    gone = sum(text_key(row.text) not in tested for row in test)
    notify(
        f"Kept the {counted(len(test), 'test row')} of {name}"
        + f", of which the data no longer has {gone:,}" * bool(gone)
        + "."
        + f" The data has {counted(new, 'new row')} for train and dev." * bool(new)
        + f" Left out {counted(related, 'new row')} in the groups of test rows." * bool(related)
    )
    unlabelled = [text for text in dataset.unlabelled if was_in.get(text_key(text)) != "test"]
    return replace(dataset, train=splits["train"], dev=splits["dev"], test=test, unlabelled=unlabelled)
