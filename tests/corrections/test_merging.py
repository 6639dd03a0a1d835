"""What corrections do to the rows, the splits and the settings, and what is said of it."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tp_rationale import RationaleError, UsageError


def tickets(count=100):
    texts = [f"Ticket {n}: the parcel is late. Regards, Ann" for n in range(count)]
    return pd.DataFrame({"text": texts, "label": [("billing", "delivery")[n % 2] for n in range(count)]})


def other(row):
    return {"billing": "delivery", "delivery": "billing"}[row.label]


def saved(name, *lines):
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return name


@pytest.fixture
def first(train):
    return train(tickets())


def test_a_correction_replaces_its_row_or_adds_one_and_all_is_counted(train, first):
    wrong, right = first.data.train[:2]
    file = saved(
        "ann.jsonl",
        {"text": f" {wrong.text.upper()}", "label": other(wrong).title()},
        {"text": right.text, "label": right.label},
        {"text": "A new one", "label": "biling"},
    )
    new = train(tickets(), corrections=file)
    assert new.texts == first.texts | {"train": [*first.texts["train"], "A new one"]}
    changed = {text: row.label for text, row in new.rows.items() if row != first.rows.get(text)}
    assert changed == {wrong.text: other(wrong), "A new one": "biling"}
    assert "1 relabelled, 1 confirmed, 1 added" in new.said
    assert f"1 from '{wrong.label}' to '{other(wrong)}'" in new.said
    assert "New class 'biling', in 1 row. Is it a slip for 'billing'?" in new.said
    assert not new.config.learn_rationales


def test_the_test_split_is_kept_when_the_data_has_grown_shrunk_and_been_shuffled(train, first):
    grown = tickets(160).sample(frac=1, random_state=0)
    grown = grown[grown.text != first.texts["test"][0]]
    new = train(grown, corrections=[{"text": "A new one", "label": "billing"}], candidate=True)
    assert new.data.test == first.data.test
    assert set(new.texts["dev"]) > set(first.texts["dev"])
    assert sorted(new.texts["train"] + new.texts["dev"]) == sorted(
        {*grown.text, "A new one"} - set(first.texts["test"])
    )
    assert "Kept the 10 test rows of model/1@0, of which the data no longer has 1" in new.said
    assert train(grown).data.test != first.data.test


def test_a_corrected_test_row_is_scored_as_corrected_and_never_learnt(train, first):
    row = first.data.test[0]
    line = {"text": row.text.lower(), "label": other(row), "rationale": "late"}
    new = train(tickets(), corrections=[line])
    assert new.texts == first.texts
    assert new.rows[row.text].label == other(row)
    assert "1 correction is of a test row" in new.said
    assert not new.config.learn_rationales


def test_a_test_row_pasted_through_a_word_processor_is_not_learnt_as_a_new_one(train):
    data = tickets().assign(text=lambda rows: 'It\'s... "café" - ' + rows.text)
    first = train(data)
    text = first.texts["test"][0]
    pasted = "\u200bIt’s… “cafe\u0301” – " + text.partition(" - ")[2]
    late = pasted.index("late")
    new = train(data, corrections={"text": pasted, "label": "billing", "rationale": [[late, late + 4]]})
    assert new.texts == first.texts
    assert [text[start:end] for start, end in new.rows[text].rationale] == ["late"]


def test_another_split_seed_moves_no_row(train, first):
    again = train(tickets(), split_seed=5, corrections={"text": "New", "label": "billing"})
    assert (set(again.texts["dev"]), again.texts["test"]) == (set(first.texts["dev"]), first.texts["test"])


def test_files_frames_and_dicts_may_be_mixed(train):
    lines = [{"text": f"New {number}", "label": "billing"} for number in range(3)]
    new = train(tickets(), corrections=[Path(saved("c.jsonl", lines[0])), pd.DataFrame(lines[1:2]), lines[2]])
    assert sorted(new.texts["train"][-3:]) == ["New 0", "New 1", "New 2"]


def test_the_datas_own_columns_may_be_named_text_and_label(train):
    data = tickets().assign(subject="Help", topics=[["parcel"], ["parcel", "money"], [], []] * 25)
    columns = {"text_column": ["subject", "text"], "label_column": ["label", "topics"]}
    first = train(data, **columns)
    text = first.texts["train"][0]
    line = {"subject": "Help", "text": text.removeprefix("Help\n\n"), "label": "returns", "labels": ["money"]}
    new = train(data, **columns, corrections=line)
    assert new.texts == first.texts
    assert new.rows[text].given() == {"label": "returns", "money": "yes"}


def test_a_new_row_in_a_test_rows_group_is_left_out(train):
    def grouped(count):
        return tickets(count).assign(customer=[n % 50 for n in range(count)])

    first = train(grouped(100), group_column="customer")
    new = train(grouped(150), group_column="customer", corrections=[{"text": "New", "label": "billing"}])
    customers = dict(grouped(150)[["text", "customer"]].values)
    assert new.data.test == first.data.test
    learnt = {customers.get(text) for text in new.texts["train"] + new.texts["dev"]}
    assert learnt.isdisjoint(map(customers.get, new.texts["test"]))
    assert f"Left out {len(new.data.test) // 2} new rows in the groups of test rows" in new.said


def test_test_rows_that_the_user_gives_win_with_a_warning(train, first):
    new = train(tickets(), test=tickets(120)[100:], corrections=[{"text": "New", "label": "billing"}])
    assert new.texts["test"] == list(tickets(120).text[100:])
    assert "the test rows given are not those of model/1@0" in new.said


def test_files_that_disagree_are_reported_and_neither_wins(train, first):
    row, agreed = first.data.train[:2]
    same = {"text": agreed.text, "label": other(agreed)}
    files = [
        saved("ann.jsonl", {"text": row.text, "label": other(row)}, same),
        saved("bo.jsonl", same, {"text": row.text, "label": "returns"}),
    ]
    for order in (files, files[::-1]):
        new = train(tickets(), corrections=order)
        assert (new.rows[row.text], new.rows[agreed.text].label) == (row, other(agreed))
        assert "disagree on 1 text" in new.said
        assert f"'{other(row)}' in ann.jsonl, line 1" in new.said
        assert "'returns' in bo.jsonl, line 2" in new.said


def test_a_persons_later_answer_stands_but_not_over_anothers(train, first):
    def line(name, day, sitting, text, label):
        return {
            "text": text,
            "label": label,
            "saved_by": {"name": name, "time": f"2026-01-0{day}", "sitting": sitting},
        }

    lines = [
        line("ann", 2, "phone", "One", "billing"),
        line("Ann", 1, "desk", "One", "delivery"),
        line("Ann", 1, "desk", "Two", "delivery"),
        line("Ann", 1, "desk", "Three", "delivery"),
        line("Bo", 3, "desk", "Three", "billing"),
    ]
    new = train(tickets(), corrections=lines)
    assert {text: new.rows[text].label for text in new.rows.keys() - first.rows} == {
        "One": "billing",
        "Two": "delivery",
    }
    assert "disagree on 1 text" in new.said and "saved more than once: 'Ann'" in new.said


def test_a_disputed_tag_is_settled_neither_way(train):
    data = tickets().assign(label=[["parcel"], ["parcel", "money"], [], ["money"]] * 25)
    known = next(row for row in train(data).data.train if row.given() == {"parcel": "yes"})
    lines = [
        {"text": text, "labels": tags}
        for text in (known.text, "New")
        for tags in (["parcel"], ["parcel", "money"])
    ]
    new = train(data, corrections=lines)
    assert new.rows[known.text] == known
    assert new.rows["New"].answers == {"parcel": "yes", "money": None}
    assert "Corrections: 2 partly in dispute." in new.said


def test_a_dash_is_no_word_to_ignore(train):
    new = train(tickets(), corrections={"text": "New", "ignore": ["-", "e-mail", ":)"]})
    assert new.config.ignore == (":)", "e-mail")
    assert "left out punctuation" in new.said


def test_a_folder_gives_all_its_files_but_no_clutter(train, first):
    Path("returned/bo").mkdir(parents=True)
    with pytest.raises(RationaleError, match="The folder returned is empty"):
        train(tickets(), corrections="returned")
    rows = first.data.train[:2]
    for name, row in zip(("returned/c.jsonl", "returned/bo/c.jsonl"), rows, strict=True):
        saved(name, {"text": row.text, "label": other(row)})
    for name in (".DS_Store", "~$queue.xlsx", "Thumbs.db"):
        Path("returned", name).write_bytes(bytes(8))
    new = train(tickets(), corrections="returned/")
    assert [new.rows[row.text].label for row in rows] == list(map(other, rows))
    assert "returned/bo/c.jsonl: 1 correction." in new.said
    saved("returned/review.html")
    with pytest.raises(UsageError, match=r"review\.html is a page"):
        train(tickets(), corrections="returned")


def test_marks_turn_learning_on_unless_it_is_off_and_words_join_ignore(train, first):
    text = first.texts["train"][0]
    lines = [{"text": text, "rationale": ["parcel", "late"]}, {"text": text, "ignore": ["Ann", "regards"]}]
    new = train(tickets(), corrections=lines, ignore=["Regards"])
    assert [text[start:end] for start, end in new.rows[text].rationale] == ["parcel", "late"]
    assert (new.config.learn_rationales, new.config.ignore) == (True, ("Regards", "Ann"))
    off = train(tickets(), corrections=lines, learn_rationales=False)
    assert not off.config.learn_rationales
    assert "are not learnt from" in off.said


def test_a_rows_own_marks_go_with_its_label(train):
    marked = tickets().assign(why="late")
    relabelled, confirmed, cleared = train(marked, rationale_column="why").data.train[:3]
    lines = [
        {"text": relabelled.text, "label": other(relabelled)},
        {"text": confirmed.text, "label": confirmed.label},
        {"text": cleared.text, "rationale": []},
    ]
    new = train(marked, rationale_column="why", corrections=lines)
    assert [row.rationale for row in new.data.train[:3]] == [None, confirmed.rationale, None]
    assert "2 with earlier marks removed" in new.said


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"label": "billing"}, "text cannot be found"),
        ({"text": "New", "label": ["billing", "delivery"]}, "several values in place of one label"),
        ({"text": "New", "targets": {"mood": "cross"}}, "no known target"),
        ({"text": "New", "rationale": "New"}, "new texts that have no label"),
        (
            {"text": "New", "label": "billing", "rationale": [[0, 99]]},
            "neither parts of the text nor offsets",
        ),
        ({"text": "New", "label": "?"}, "answers that are no label"),
        ({"text": "New", "lable": "billing"}, "nothing filled in"),
    ],
)
def test_what_cannot_be_used_is_named_with_its_line(train, line, message):
    said = train(tickets(), corrections=saved("c.jsonl", {"text": "Good", "label": "billing"}, line)).said
    assert any(message in notice and "line 2" in notice for notice in said.splitlines())


def test_a_table_made_by_hand_may_name_its_columns_as_the_data_does(train):
    data = tickets().set_axis(["Body", "Team"], axis=1)
    Path("c.csv").write_text("body;team;Evidence;Ignroe\nA lost parcel;Delivery;lost;Ann\n")
    new = train(data, text_column="Body", label_column="Team", corrections="c.csv")
    assert (new.data.train[-1].label, new.data.train[-1].rationale) == ("delivery", ((2, 6),))
    assert "c.csv: these columns were not read: 'ignroe'." in new.said


def test_a_later_training_is_told_of_corrections_that_it_lacks(train, first):
    row = first.data.train[0]
    line = {"text": row.text, "label": other(row), "rationale": "late", "ignore": ["Ann"]}
    second = train(tickets(), corrections=saved("ann.jsonl", line))
    third = train(tickets(), candidate=True)
    assert "that this training lacks: 1 text" in third.said
    assert "1 word to ignore" in third.said
    stored = third.said.rpartition("--corrections ")[2].rstrip(".\n")
    again = train(tickets(), corrections=stored)
    assert (again.rows, again.config.ignore) == (second.rows, ("Ann",))
    assert "lacks" not in again.said


def test_refusals_name_the_cause(train):
    with pytest.raises(RationaleError, match="nothing to correct"):
        train(tickets(), corrections=saved("c.jsonl", {"text": "New", "label": ""}))
    with pytest.raises(UsageError, match="has no column 'text', but 'a'"):
        train(tickets(), corrections=saved("c.jsonl", {"a": "New", "label": "billing"}))
    with pytest.raises(RationaleError, match="corrections leave one"):
        train(tickets(), corrections=tickets().assign(label="billing"))
    with pytest.raises(UsageError, match="is a page, and holds no corrections"):
        train(tickets(), corrections=saved("review.html"))
    with pytest.raises(UsageError, match="needs marks"):
        train(tickets(), learn_rationales=True)
    assert not Path("base").exists()
