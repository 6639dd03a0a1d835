import pytest

from tp_rationale import Span, UsageError

TEXT = "Gorgeous ruby color, thick lacing, but thin white head and it looks terrible."


def test_a_rationales_own_spans_give_the_served_answer(tiny_model, unseen):
    for served in tiny_model.explain([row.text for row in unseen[:10]]):
        asked = tiny_model.what_if(served.text, served.spans)
        assert (asked.label, asked.spans) == (served.label, served.spans)
        assert asked.probabilities == pytest.approx(served.probabilities, abs=1e-4)


def test_the_answer_follows_the_spans_alone(tiny_model, unseen):
    right = 0
    for row in unseen[:20]:
        opposite = next(other.text for other in unseen if other.label != row.label)
        asked = tiny_model.what_if(f"{row.text} {opposite} {opposite}", row.rationale)
        assert asked.probabilities == tiny_model.what_if(row.text, row.rationale).probabilities
        right += asked.label == row.label
    assert right >= 16


@pytest.mark.parametrize(
    "spans", ["ruby color", [(9, 19)], [(14, 19), (7, 12)], Span(9, 19, ""), ["uby col"]]
)
def test_spans_snap_to_the_words_that_they_half_cover(tiny_model, spans):
    assert tiny_model.what_if(TEXT, spans).spans == (Span(9, 19, "ruby color"),)


@pytest.mark.parametrize(
    ("text", "spans", "message"),
    [
        (TEXT, ["thi"], "not 2 times"),
        (TEXT, ["amber"], "not 0 times"),
        (TEXT, [(5, 500)], "must lie within"),
        (TEXT, (0, 8), "Give a list of them"),
        (TEXT, None, "Give a list of them"),
        (TEXT, [], "at least one whole word"),
        ([TEXT], [(0, 1)], "takes one text"),
    ],
    ids=["twice", "absent", "outside", "bare pair", "none", "no spans", "several texts"],
)
def test_bad_spans_are_one_message(tiny_model, text, spans, message):
    with pytest.raises(UsageError, match=message):
        tiny_model.what_if(text, spans)
