from collections import Counter
from datetime import date, timedelta

import pytest

from tp_rationale.datasets.sources import dataset_from_memory, load_dataset
from tp_rationale.errors import RationaleError
from tp_rationale.settings.data_settings import DataSettings

TEXTS = [f"text {n}" for n in range(200)]
LABELS = ["rare" if n % 5 == 0 else "common" for n in range(200)]


def split(texts=TEXTS, labels=LABELS, **settings):
    data = dataset_from_memory(DataSettings(**settings), texts, labels)
    return data.train, data.dev, data.test


def numbers(examples):
    return [int(example.text.split()[1]) for example in examples]


def test_the_split_is_stratified_seeded_and_loses_nothing():
    train, dev, test = split()
    assert Counter(e.label for e in dev) == Counter(e.label for e in test) == {"common": 16, "rare": 4}
    assert sorted(numbers(train + dev + test)) == list(range(200))
    assert split() == (train, dev, test) != split(split_seed=1)


def test_copies_of_a_text_stay_together():
    parts = split(TEXTS + [f" {text.upper()}" for text in TEXTS], LABELS * 2)
    assert [set(Counter(numbers(part)).values()) for part in parts] == [{2}] * 3


def test_many_small_classes_all_reach_train_and_still_fill_the_other_splits():
    labels = [n // 2 for n in range(199)] + ["alone"]
    train, dev, test = split(labels=labels)
    assert {example.label for example in train} == set(map(str, labels))
    assert len(dev) >= 15 and len(test) >= 15


def test_ratings_are_spread_over_the_splits():
    dev = split(labels=range(200), task="regression")[1]
    assert Counter(example.value // 40 for example in dev) == dict.fromkeys(range(5), 4)


def test_groups_stay_together():
    frame = {"text": TEXTS, "label": LABELS, "user": [n // 10 for n in range(200)]}
    groups = [{n // 10 for n in numbers(part)} for part in split(frame, None, group_column="user")]
    assert [len(part) for part in groups] == [16, 2, 2]
    with pytest.raises(RationaleError, match="too few different groups"):
        split(frame | {"user": ["one"] * 200}, None, group_column="user")


def test_the_newest_rows_are_the_test_but_a_new_class_reaches_train():
    days = [f"{date(2024, 1, 1) - timedelta(n):%d/%m/%Y}" for n in range(200)]
    frame = {"text": TEXTS, "label": ["new", "new", *LABELS[2:]], "day": days}
    train, dev, test = split(frame, None, time_column="day")
    assert (numbers(test), numbers(dev)) == ([0, *range(2, 20)], list(range(20, 40)))
    assert numbers(train)[0] == 1


def latest(first, second):
    """Return the time of the rows that go to test, where half of all rows have each."""
    frame = {"text": TEXTS, "label": LABELS, "day": [first] * 100 + [second] * 100}
    data = dataset_from_memory(DataSettings(time_column="day"), frame, dev=(["a text of dev"], ["rare"]))
    (time,) = {frame["day"][n] for n in numbers(data.test)}
    return time


def test_times_are_never_guessed():
    assert latest("2024-03-01", "2024-03-01T01:00:00+02:00") == "2024-03-01"
    assert latest("2024-03-01T01:00:00+00:30", "2024-03-01") == "2024-03-01T01:00:00+00:30"
    with pytest.raises(RationaleError, match="day or the month"):
        latest("01/02/2024", "02/01/2024")
    with pytest.raises(RationaleError, match="'soon'"):
        latest("2024-01-02", "soon")


def test_a_test_file_is_used_whole_with_the_training_files_columns_and_spelling(write):
    train = write(
        "train.csv", "text,verdict\n" + "".join(f"{t},{y}\n" for t, y in zip(TEXTS, LABELS, strict=True))
    )
    test = write("test.csv", "label,verdict,text\nx,RARE,text 0\ny,Common,fresh\nz,unseen,other\n")
    data = load_dataset(DataSettings(train_file=str(train), test_file=str(test)))
    assert [example.label for example in data.test] == ["rare", "common"]
    assert (len(data.train), len(data.dev), data.origin, data.label_column) == (
        180,
        20,
        "train.csv",
        "verdict",
    )
    assert "Overlap between splits: 1 of" in data.notices[-2] and "'unseen'" in data.notices[-1]


def test_dev_may_be_given_in_memory():
    data = dataset_from_memory(DataSettings(), TEXTS, LABELS, dev=(["mine"], ["rare"]))
    assert ([example.text for example in data.dev], len(data.test)) == (["mine"], 20)


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (TEXTS, ["a"] * 200, "at least two classes"),
        (TEXTS[:4], LABELS[:4], "at least 10 rows"),
        (["same", "other"] * 10, ["a", "b"] * 10, "too few different texts"),
    ],
)
def test_data_that_cannot_train_is_refused(texts, labels, message):
    with pytest.raises(RationaleError, match=message):
        split(texts, labels)


@pytest.mark.parametrize(
    "months", [("12.2023", "01.2024"), ("12/2023", "1/2024"), ("2024.9", "2024.10"), ("Dec 2023", "Jan 2024")]
)
def test_months_are_in_order(months):
    assert latest(*months) == latest(*reversed(months)) == months[1]
