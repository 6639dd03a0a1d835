import dataclasses

import numpy as np
import pytest
from reports.samples import explained
from sklearn.metrics import f1_score

from tp_rationale.evaluation.comparison import ComparedModel, compare_answers
from tp_rationale.examples import Example
from tp_rationale.inference.results import Span
from tp_rationale.targets import Classes, Rating, Tag

PRESENT = np.random.default_rng(0).random((200, 3)) < 0.3


def contender(targets, answers):
    """Return a model's side from each text's label or rating for each target."""

    def part(answer):
        if isinstance(answer, str):
            return explained(label=answer, basis="whole_text" if answer == "no" else "spans")
        return explained(label=None, regression=True, value=answer)

    names = [target.name for target in targets]
    whole = [
        dataclasses.replace(explained(label=None), targets=dict(zip(names, map(part, row), strict=True)))
        for row in answers
    ]
    return ComparedModel(dict(zip(names, targets, strict=True)), whole)


def tagger(names, present):
    return contender(
        [Tag(name, ["no", "yes"], "no") for name in names], np.where(present, "yes", "no").tolist()
    )


def test_tags_are_ranked_by_micro_f1_on_those_that_both_models_have():
    rows = [Example("", answers=dict.fromkeys(np.array(list("abc"))[row], "yes")) for row in PRESENT]
    forgetful = PRESENT & [True, False, True]
    found = compare_answers(rows, tagger("abc", PRESENT), tagger("abd", forgetful))
    expected = f1_score(PRESENT[:, :2], forgetful[:, :2], average="micro")
    assert (found["measure"], found["gain"]) == ("micro_f1", pytest.approx(expected - 1))
    assert found["gain_interval"][1] < 0
    assert {name: each["worse"] for name, each in found["targets"].items()} == {"a": False, "b": True}
    assert (found["added_targets"], found["removed_targets"]) == (["d"], ["c"])
    assert found["commonest_changes"] == [
        {"target": "b", "from": "yes", "to": "no", "rows": PRESENT[:, 1].sum()}
    ]


def test_the_rationales_share_of_the_characters_leaves_out_answers_from_the_whole_text():
    def side(end):
        cited = dataclasses.replace(explained(label="a"), text="x" * 20, spans=(Span(2, end, ""),))
        return ComparedModel({"": Classes("", ["a", "b"])}, [cited, explained(label="b", basis="whole_text")])

    found = compare_answers([Example("", "a"), Example("", "b")], side(7), side(12))
    assert [found[name]["selected_characters"] for name in ("served", "candidate")] == [0.25, 0.5]


def test_a_rating_that_got_worse_shows_beside_classes_that_got_better():
    targets = [Classes("food", ["bad", "good"]), Rating("stars")]
    rows = [Example("", answers={"food": "good" if row % 2 else None, "stars": 3.0}) for row in range(100)]
    served = contender(targets, [["bad", 3.0]] * 100)
    found = compare_answers(rows, served, contender(targets, [["good", 3.5], ["good", 4.0]] * 50))
    assert (found["measure"], found["gain"], found["candidate"]["mse"]) == ("accuracy", 1, 0.625)
    assert (found["now_right"], found["now_wrong"]) == (50, 0)
    assert [(each["examples"], each["worse"]) for each in found["targets"].values()] == [
        (50, False),
        (100, True),
    ]


def test_where_a_class_is_rare_losing_it_is_no_gain():
    truths = ["unfair"] * 30 + ["fair"] * 470
    target, rows = Classes("", ["fair", "unfair"]), [Example("", label) for label in truths]

    def side(labels):
        return ComparedModel({"": target}, [explained(label=each) for each in labels])

    result = compare_answers(rows, side(["unfair"] * 65 + ["fair"] * 435), side(["fair"] * 500))
    assert result["candidate"]["accuracy"] > result["served"]["accuracy"]
    assert result["measure"] == "macro_f1" and result["gain_interval"][1] < 0
