"""Columns, labels, skipped rows and rationales."""

import json

import numpy as np
import pytest

from tp_rationale.datasets.sources import read_examples, texts_from_memory
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.settings.data_settings import DataSettings

PLAIN = DataSettings()
LONG = [f"a ticket about matter number {n}" for n in range(30)]
OTHER = [f"a reply to the customer, no. {n}" for n in range(30)]
KINDS, TEAMS = ["bug", "idea"] * 15, ["red", "blue", "green"] * 10


def test_columns_are_found_by_their_content():
    frame = {"ref": [f"T-{n:032}" for n in range(30)], "what": LONG, "verdict": KINDS, "paid": range(30)}
    examples, notices = read_examples(frame, PLAIN)
    assert (examples[1].text, examples[1].label) == (LONG[1], "idea")
    assert "column 'what'" in notices[0] and "column 'verdict'" in notices[0]


def test_doubt_lists_the_candidates_and_a_choice_ends_it():
    frame = {"asked": LONG, "answered": OTHER, "kind": KINDS, "team": TEAMS}
    with pytest.raises(UsageError, match=r"'asked'.*'answered'.*--text-column"):
        read_examples(frame, PLAIN)
    with pytest.raises(UsageError, match=r"'kind'.*'team'.*--label-column"):
        read_examples(frame, DataSettings(text_column="Asked"))
    with pytest.raises(UsageError, match="no text column 'body'"):
        read_examples(frame, DataSettings(text_column="body"))
    assert read_examples(frame, PLAIN, preferred_columns=("answered", "team"))[0][0].label == "red"
    assert read_examples(frame, DataSettings(text_column="1"), labels=["bug", "idea"])[0][0].label == "bug"


def test_spellings_of_a_label_are_merged_with_a_notice():
    examples, notices = read_examples(LONG[:6], PLAIN, targets=["Spam", "spam ", "Spam", "007", "7", "NA"])
    assert [example.label for example in examples] == ["Spam", "Spam", "Spam", "007", "7", "NA"]
    assert "'spam ' as 'Spam'" in notices[0]


def test_labels_take_the_models_spelling_and_unknown_ones_are_counted():
    examples, notices = read_examples(LONG[:3], PLAIN, ["ham", "1"], targets=["HAM", 1.0, "eggs"])
    assert [example.label for example in examples] == ["ham", "1"]
    assert "Skipped 1 row of 3" in notices[-1] and "'eggs'" in notices[-1]
    with pytest.raises(RationaleError, match="knows none"):
        read_examples(LONG[:1], PLAIN, ["ham"], targets=["eggs"])


def test_skipped_rows_are_named_by_line_and_a_blank_can_be_a_class(write):
    path = write("gaps.csv", 'text,label\n"two\nlines",a\n,a\n\nunlabelled,\ntext,label\nlast,b\n')
    examples, notices = read_examples(path, PLAIN)
    assert len(examples) == 2
    assert all(
        part in " ".join(notices) for part in ("no text: line 4", "no label: line 6", "header: line 7")
    )
    assert [e.label for e in read_examples(path, DataSettings(blank_label="none"))[0]] == ["a", "none", "b"]


def test_regression_reads_plain_numbers_only():
    targets = ["1.5", "2,5", -3, "1,234", "inf", None]
    examples, notices = read_examples(LONG[:6], DataSettings(task="regression"), targets=targets)
    assert [(example.label, example.value) for example in examples] == [(None, 1.5), (None, 2.5), (None, -3)]
    assert "Skipped 2 rows" in notices[0] and "no label: position 5" in notices[1]


def test_relations_need_sound_tags():
    good = ["<e1>a</e1> of <e2>b</e2>", "<e2>b</e2> has <e1>a</e1>"]
    bad = ["no tags", "<e1>a <e2>b</e2></e1>", "<e1> </e1> <e2>b</e2>", good[0] + " <e1>c</e1>"]
    examples, notices = read_examples(good + bad, DataSettings(task="relation"), targets=["x"] * 6)
    assert [example.text for example in examples] == good
    assert "Skipped 4 rows" in notices[0] and "<e1>call</e1>" in notices[0]


@pytest.mark.parametrize(
    ("cell", "spans"),
    [
        (" bad ", ((14, 17),)),
        ("NOT  bad", ((10, 17),)),
        ("[sic]", ((18, 23),)),
        ("[[14, 17], [0, 1]]", ((0, 1), (14, 17))),
        ("[(2, 8), (4, 13)]", ((2, 13),)),
        ([2, 8], ((2, 8),)),
        (np.array([[2, 8]]), ((2, 8),)),
        (json.dumps([{"start": 2, "end": 8, "text": "badges"}]), ((2, 8),)),
        (["not", "bad"], ((10, 13), (14, 17))),
        ("", None),
        ("[]", None),
    ],
)
def test_a_rationale_is_a_substring_or_offsets(cell, spans):
    frame = {"text": ["🍺 badges, not bad [sic]", "fine"], "label": ["a", "b"], "why": [cell, "fine"]}
    examples, notices = read_examples(frame, DataSettings(rationale_column="why"))
    assert examples[0].rationale == spans and "Ignored" not in " ".join(notices)


def test_a_rationale_that_does_not_fit_is_reported():
    frame = {"text": LONG[:3], "label": KINDS[:3], "why": ["ticket", "absent", [[5, 99]]]}
    examples, notices = read_examples(frame, DataSettings(rationale_column="why"))
    assert [example.rationale for example in examples] == [((2, 8),), None, None]
    assert "rationale of 2 rows" in notices[-1]
    with pytest.raises(UsageError, match="no rationale column 'because'"):
        read_examples(frame, DataSettings(rationale_column="because"))


def test_texts_from_memory():
    assert texts_from_memory(np.array([["a"], [None], [np.nan]], dtype=object)) == ["a", "", ""]
    assert texts_from_memory({"a": LONG, "b": OTHER}, preferred_column="b") == OTHER
    with pytest.raises(UsageError, match="got list at position 0"):
        texts_from_memory([["already", "split"]])
    with pytest.raises(UsageError, match="30 texts and 2 labels"):
        read_examples(LONG, PLAIN, targets=["a", "b"])


def test_a_data_frame_is_read_by_position():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(
        {"body": ["one", None, "three"], "y": pandas.array([1, 0, None], "Int64")}, [9, 4, 4]
    )
    assert texts_from_memory(frame) == texts_from_memory(frame["body"]) == ["one", "", "three"]
    assert [(example.text, example.label) for example in read_examples(frame, PLAIN)[0]] == [("one", "1")]


def test_what_cannot_be_seen_makes_no_class():
    examples = read_examples(LONG[:3], PLAIN, targets=["bug", "bug\0", "\x1b[1;31mbug\x1b[0m"])[0]
    assert {example.label for example in examples} == {"bug"}


def test_tensors_are_read_by_their_values():
    class Tensor:
        def __init__(self, values):
            self.numpy = lambda: values

    texts = np.array(["café".encode(), b"two"], object)
    assert texts_from_memory(Tensor(texts)) == texts_from_memory(map(Tensor, texts)) == ["café", "two"]
    assert read_examples(Tensor(texts), PLAIN, targets=Tensor(np.array([1, 0])))[0][0].label == "1"
