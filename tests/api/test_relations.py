"""Relations, learnt with word vectors from a file."""

import re

import pytest
from api.scoring import accuracy
from made_up import relation_sample
from word_models import relation_model

ROWS = relation_sample(120, seed=1)
TAG = re.compile("</?e[12]>")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return relation_model(tmp_path_factory)


def test_it_learns_and_its_spans_hold_no_tag(model):
    found = model.explain([row.text for row in ROWS])
    assert accuracy(found, ROWS) > 0.8
    for each in found:
        tags = {place for tag in TAG.finditer(each.text) for place in range(*tag.span())}
        assert each.spans
        for span in each.spans:
            assert span.text == span.text.strip()
            assert not tags & set(range(span.start, span.end))


def test_the_export_knows_a_word_that_only_the_vector_file_has(model):
    texts = [f"<e1>{word}</e1> <e2>{word}</e2>" for word in ("begot", "qqq", "zzz")]
    known, unknown, other = (each.probabilities for each in model.explain(texts))
    assert known != unknown == pytest.approx(other, abs=1e-5)


def test_bad_tags_spoil_only_their_own_rows(model):
    bad = ["no tags", "<e1>one</e1> only", "<e1>a <e2>b</e1> c</e2>", "<e1></e1> <e2>b</e2>"]
    *refused, empty, good = model.explain([*bad, "", ROWS[0].text])
    assert {(each.status, each.label, each.spans, each.needs_review) for each in refused} == {
        ("bad_tags", None, (), True)
    }
    assert empty.status == "empty"
    assert good.spans == model.explain(ROWS[0].text)[0].spans
    assert model.what_if(bad[0], ["tags"]).status == "bad_tags"


def test_a_tag_splits_a_span_and_offsets_count_it(model):
    text = "Thé <e1>fire</e1> was caused by the<e2>bill</e2>."
    asked = model.what_if(text, [(0, len(text))])
    assert [span.text for span in asked.spans] == ["Thé", "fire", "was caused by the", "bill", "."]
    (served,) = model.explain(text)
    again = model.what_if(text, served.spans)
    assert again.spans == served.spans
    assert again.probabilities == pytest.approx(served.probabilities, abs=1e-4)


def test_the_audit_measures_what_positions_give_away(model):
    scores = model.evaluate([row.text for row in ROWS], [row.label for row in ROWS])
    audit = scores["audit"]
    assert 0.15 < audit["position_accuracy"] < scores["accuracy"]
    assert 0.15 < audit["unmasked_position_accuracy"] < audit["reader_on_full_text"]
    assert scores["semeval_macro_f1"] > 0.7
