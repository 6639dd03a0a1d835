import json

import pytest

from tp_rationale.errors import RationaleError
from tp_rationale.evaluation.masks import read_spans
from tp_rationale.targets import Classes, Tag, Targets

TAGS = Targets([Tag("food", ["no", "yes"], "no"), Tag("staff", ["no", "yes"], "no")])
ALL = [{"start": 0, "end": 9, "text": "cold soup"}]


def read(tmp_path, targets, /, **row):
    (tmp_path / "spans.jsonl").write_text(json.dumps({"text": "cold soup"} | row))
    return read_spans(tmp_path / "spans.jsonl", targets)["cold soup"]


def test_an_absent_tag_has_no_spans_in_either_form(tmp_path):
    printed = {"food": {"basis": "spans", "spans": [[0, 4]]}, "staff": {"basis": "whole_text", "spans": ALL}}
    assert read(tmp_path, TAGS, targets=printed, spans=[[0, 4]]) == {"food": ((0, 4),)}
    assert read(tmp_path, TAGS, spans={"food": [[0, 4]]}) == {"food": ((0, 4),)}


@pytest.mark.parametrize(("default", "expected"), [("a", {}), (None, {"": ((0, 9),)})])
def test_only_a_model_with_a_default_class_answers_from_absence(tmp_path, default, expected):
    assert (
        read(tmp_path, Targets([Classes("", ["a", "b"], default)]), basis="whole_text", spans=ALL) == expected
    )


@pytest.mark.parametrize("spans", [[[0, 4]], {"fod": [[0, 4]]}])
def test_spans_must_say_which_target_they_are_for(tmp_path, spans):
    with pytest.raises(RationaleError, match="for each target"):
        read(tmp_path, TAGS, spans=spans)
