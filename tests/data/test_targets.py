"""Tags, several label columns and several text columns."""

import json
import pickle
from collections import Counter

import numpy as np
import pytest
from made_up import tagged_tickets

from tp_rationale.checking import check
from tp_rationale.datasets.sources import dataset_from_memory, read_examples, stream_texts, texts_from_memory
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Question
from tp_rationale.settings.data_settings import DataSettings

PLAIN = DataSettings()
TEXTS = [f"a ticket about matter number {n}" for n in range(60)]
TAGS = [["a", "b"], ["a"], ["b", "c"], ["c"]] * 15
MATRIX = np.array([[int(tag in row) for tag in "abc"] for row in TAGS])
ASKED = {Question(tag, "tag"): ["no", "yes"] for tag in "abc"}
MIXED = {"text": TEXTS, "stars": [1, 2, 3, 4, 5, "n/a"] * 10, "food": ["good", "bad", ""] * 20}


def build(texts, labels=None, **settings):
    data = dataset_from_memory(DataSettings(**settings), texts, labels)
    by_text = {example.text: example for example in data.train + data.dev + data.test}
    return data, [by_text.get(text) for text in TEXTS]


SPELLINGS = {
    "lists": TAGS,
    "sets": list(map(set, TAGS)),
    "arrays": list(map(np.array, TAGS)),
    "json": list(map(json.dumps, TAGS)),
    "python": list(map(str, TAGS)),
    "numpy": [str(np.array(row)) for row in TAGS],
    **{separator: list(map(separator.join, TAGS)) for separator in (", ", ";", " | ")},
    "columns": {tag: MATRIX[:, n] for n, tag in enumerate("abc")},
    "words": {tag: np.where(MATRIX[:, n], "Yes", "FALSE") for n, tag in enumerate("abc")},
    "crosses": {tag: np.where(MATRIX[:, n], "x", "") for n, tag in enumerate("abc")},
    "objects": [{tag: float(tag in row) for tag in "abc"} for row in TAGS],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_of_tags_gives_the_same_answers(name):
    data, rows = build(TEXTS, SPELLINGS[name])
    assert data.questions == list(ASKED)
    assert [row.answers for row in rows] == [dict.fromkeys(tags, "yes") for tags in TAGS]
    assert read_examples(TEXTS, PLAIN, targets=SPELLINGS[name], questions=ASKED)[0] == rows


@pytest.mark.parametrize("matrix", [MATRIX, MATRIX.tolist(), MATRIX.astype(bool)])
def test_a_matrix_names_its_tags_by_position(matrix):
    data, rows = build(TEXTS, matrix)
    assert [question.name for question in data.questions] == ["0", "1", "2"]
    assert rows[2].answers == {"1": "yes", "2": "yes"}
    assert list(read_examples(TEXTS, PLAIN, targets=matrix, questions=ASKED)[0][2].answers) == ["b", "c"]


def test_lists_of_one_are_an_ordinary_label():
    data, rows = build(TEXTS, [["a"], ["b"], []] * 20)
    assert (data.questions, rows[1].label, data.unlabelled) == ([], "b", TEXTS[2::3])
    assert "feed the word vectors" in " ".join(data.notices)


@pytest.mark.parametrize("cells", [[["a"], ["b"], []], ["['a']", '["b"]', "[]"], ["[a]", "[b]", "[]"]])
def test_empty_lists_beside_lists_of_one_are_pointed_out_and_can_be_read_as_no_tags(cells):
    data, rows = build(TEXTS, cells * 20)
    assert (rows[1].label, rows[2]) == ("b", None)
    assert "20 empty lists as unlabelled" in " ".join(data.notices)
    data, rows = build(TEXTS, cells * 20, tag_separator=",")
    assert [row.answers for row in rows[:3]] == [{"a": "yes"}, {"b": "yes"}, {}]
    assert "empty list" not in " ".join(data.notices)


def test_lists_need_no_quotes_but_a_class_may_have_brackets():
    assert build(TEXTS, [f"[{', '.join(tags)}]" for tags in TAGS])[1][0].answers == {"a": "yes", "b": "yes"}
    assert build(TEXTS, ["[bug]", "[idea]"] * 30)[1][0].label == "[bug]"


@pytest.mark.parametrize(
    "classes",
    [
        ["Cause(e1,e2)", "Cause(e2,e1)", "Part(e1,e2)"],
        ["Loan, card, or lease", "Loan", "Mortgage"],
        ["Hardware|Printer", "Hardware|Laptop", "Other"],
    ],
)
def test_a_separator_in_a_classs_name_makes_no_tags(classes):
    assert [row.label for row in build(TEXTS, classes * 20)[1]] == classes * 20


def test_the_reading_of_joined_cells_is_announced_and_can_be_changed():
    assert "tag_separator=none" in " ".join(build(TEXTS, SPELLINGS[";"])[0].notices)
    assert build(TEXTS, SPELLINGS[";"], tag_separator="none")[1][0].label == "a;b"
    assert build(TEXTS, list(map(" ".join, TAGS)), tag_separator="space")[0].questions == list(ASKED)
    assert "'tag_separator=,'" in " ".join(build(TEXTS, ["Food, drink", "Other"] * 30)[0].notices)


def test_an_empty_list_has_no_tags_and_a_blank_has_no_answer():
    data, rows = build(TEXTS, [[], None, *TAGS[2:]])
    assert (rows[0].answers, data.unlabelled) == ({}, [TEXTS[1]])
    assert build(TEXTS, ["", *SPELLINGS[";"][1:]], blank_label="no")[1][0].answers == {}
    rows = build(TEXTS, {"a": [None, *MATRIX[1:, 0]], "b": MATRIX[:, 1]})[1]
    assert [rows[0].answer(question) for question in ASKED][:2] == [None, "yes"]


def test_label_columns_are_classes_or_ratings_with_missing_answers():
    data, rows = build(MIXED, label_column=["stars", "food"])
    assert data.questions == [Question("stars", "rating"), Question("food", "classes")]
    assert (rows[0].answers, rows[2].answers) == ({"stars": 1, "food": "good"}, {"stars": 3, "food": None})
    assert (rows[5], data.label_column) == (None, ["stars", "food"])
    assert "rating_columns" in " ".join(data.notices) and "'n/a'" in " ".join(data.notices)
    assert build(MIXED, label_column=["stars", "food"], rating_columns="none")[1][0].answers["stars"] == "1"
    with pytest.raises(RationaleError, match="'same' in 'shop'"):
        build(MIXED | {"shop": ["same"] * 60}, label_column=["stars", "shop"])


def test_check_counts_tags_and_lists_other_targets():
    report = check(MIXED | {"tags": TAGS}, DataSettings(label_column=["tags", "food", "stars"]))
    assert report["labels"] == {"a": 30, "b": 30, "c": 30}
    assert report["targets"]["food"] == {"kind": "classes", "labels": {"bad": 20, "good": 20}, "missing": 20}
    assert (report["targets"]["stars"]["values"]["max"], report["targets"]["stars"]["missing"]) == (5, 10)


def test_rows_to_score_lose_only_the_answers_that_the_model_lacks():
    asked = {
        Question("food", "classes"): ["Good"],
        Question("stars", "rating"): [],
        Question("bar", "classes"): ["x"],
    }
    rows, notices = read_examples(MIXED, PLAIN, questions=asked)
    assert [row.given() for row in rows[:2]] == [{"food": "Good", "stars": 1}, {"stars": 2}]
    assert "no answers for 'bar'" in " ".join(notices) and "'food: bad'" in notices[-1]
    rows, notices = read_examples(TEXTS[:2], PLAIN, targets=["A, new", "b"], questions=ASKED)
    assert rows[0].answers == {"a": "yes"} and "'new'" in notices[-1]
    with pytest.raises(RationaleError, match="knows none"):
        read_examples(TEXTS[:1], PLAIN, targets=["new"], questions=ASKED)


def test_rare_tags_reach_every_split():
    texts = [f"text {n}" for n in range(400)]
    labels = [["common"] + [f"rare {n % 40}"] * (n % 40 < 8) for n in range(400)]
    data = dataset_from_memory(PLAIN, texts, labels)
    for part in (data.dev, data.test):
        assert Counter(tag for row in part for tag in row.answers) == {"common": 40} | {
            f"rare {n}": 1 for n in range(8)
        }


def test_each_target_has_its_own_marks(write):
    tickets = tagged_tickets(40, 7, seed=1)
    lines = [{"text": row.text, "labels": list(row.answers), "why": row.marks or {}} for row in tickets]
    path = write("tickets.jsonl", "\n".join(map(json.dumps, lines)))
    assert read_examples(path, DataSettings(rationale_column="why"))[0] == tickets
    assert all(row.answers.keys() == (row.marks or {}).keys() for row in tickets)
    assert len({tag for row in tagged_tickets(2_000, 200) for tag in row.answers}) == 200


def test_groups_are_handed_on():
    data = build(
        {"text": TEXTS, "label": ["a", "b"] * 30, "user": [n // 2 for n in range(60)]}, group_column="user"
    )[0]
    assert data.groups == {text: str(n // 2) for n, text in enumerate(TEXTS)}


def test_text_columns_are_joined_and_found_again(write):
    frame = {"subject": ["Charged twice"] * 60, "body": TEXTS, "team": ["a", "b"] * 30}
    data = build(frame, text_column=["subject", "body"])[0]
    assert data.text_column == ["subject", "body"] and data.train[0].text.startswith(
        "Charged twice\n\na ticket"
    )
    path = write("new.csv", "id,Body,Subject\n7,the rest,Hi\n")
    ((text, others),) = stream_texts(path, PLAIN, print, data.text_column)
    assert (text, others) == ("Hi\n\nthe rest", {"id": "7"})
    assert text.fields == pickle.loads(pickle.dumps(text)).fields == (("Subject", 0, 2), ("Body", 4, 12))
    assert texts_from_memory(frame, preferred_column=data.text_column)[0].fields[0] == ("subject", 0, 13)
    assert texts_from_memory([text])[0].fields == text.fields
    assert DataSettings(text_column=["body"]).text_column == "body"


def test_a_second_column_of_prose_is_never_passed_over_in_silence(write):
    frame = {"subject": ["Charged twice"] * 60, "body": TEXTS, "team": ["a", "b"] * 30}
    assert "--text-column subject --text-column body" in " ".join(build(frame)[0].notices)
    notices = []
    list(stream_texts(write("new.csv", "subject,body\nHello to all,the rest of it\n"), PLAIN, notices.append))
    assert "prose in column 'subject'" in notices[0]
    with pytest.warns(UserWarning, match="prose in column 'subject'"):
        texts_from_memory(frame)


@pytest.mark.parametrize("role", ["rationale", "group", "time"])
def test_no_column_has_two_roles(role):
    frame = {
        "text": TEXTS,
        "what": [f"{text} and more" for text in TEXTS],
        "label": range(60),
        "team": ["a", "b"] * 30,
    }
    assert check(frame, DataSettings(**{f"{role}_column": "label"}))["label_column"] == "team"
    with pytest.raises(UsageError, match=f"text and the {role} need a column each"):
        check(frame, DataSettings(text_column="text", **{f"{role}_column": "text"}))


def test_lists_of_one_tag_or_none_are_that_tag():
    data, rows = build(TEXTS, [["spam"], [], []] * 20)
    assert data.questions == [Question("spam", "tag")]
    assert [row.answers for row in rows] == [{"spam": "yes"}, {}, {}] * 20
