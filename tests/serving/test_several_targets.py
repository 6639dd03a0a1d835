"""Exports of several targets with phrase players, in TensorFlow's C++ runtime."""

from types import SimpleNamespace

import numpy as np
import pytest
from serving import c_api
from several import mixed_model, tags_model

pytestmark = c_api.NEEDS_COMPILER


@pytest.fixture(scope="module", params=[tags_model, mixed_model], ids=["tags", "mixed"])
def served(request, program, tmp_path_factory):
    model = request.param(tmp_path_factory)
    texts = [row.text for row in model.split("test")[:12]] + ["🍺 Zymurgical: qwzx vbnm"]
    ordinary, awkward = [text.encode() for text in texts], [b"", b"\xff thick", b"charged twice head " * 200]
    batches = [ordinary, awkward + ordinary, ordinary[:1], [b""], []]
    together, among, single, empty, nothing = c_api.serve(program, model.path, batches)
    among = {name: values[len(awkward) :] for name, values in among.items()}
    return SimpleNamespace(
        model=model, texts=texts, together=together, among=among, single=single, empty=empty, nothing=nothing
    )


def spans(outputs):
    """Return the offsets by text and target."""
    by_text = zip(outputs["span_starts"], outputs["span_ends"], outputs["span_count"], strict=True)
    return [
        c_api.spans({"span_starts": starts, "span_ends": ends, "span_count": counts})
        for starts, ends, counts in by_text
    ]


def test_every_output_of_a_target_gains_an_axis(served):
    targets = served.model.targets
    each, classes = [-1, len(targets)], [-1, len(targets), targets.width]
    assert c_api.shapes(served.model.path) == {
        "text": ("string", [-1]),
        "status": ("string", [-1]),
        "truncated": ("bool", [-1]),
        "unfamiliar": ("bool", [-1]),
        "targets": ("string", each),
        "label": ("string", each),
        "labels": ("string", classes),
        "probabilities": ("float32", classes),
        "basis": ("string", each),
        "needs_review": ("bool", each),
        "span_count": ("int32", each),
        "span_starts": ("int32", [*each, -1]),
        "span_ends": ("int32", [*each, -1]),
        "span_weights": ("float32", [*each, -1]),
        "key_starts": ("int32", [*each, -1]),
        "key_ends": ("int32", [*each, -1]),
    } | ({} if targets.are_tags else {"value": ("float32", each)})


def test_it_gives_pythons_answers(served):
    outputs, found = served.together, served.model.explain(served.texts)
    assert outputs["targets"].tolist() == [list(each.targets) for each in found]
    assert outputs["unfamiliar"].tolist() == [each.unfamiliar for each in found]
    assert outputs["unfamiliar"][-1] and outputs["needs_review"][-1].all()
    assert set(outputs["basis"].ravel()) == {"spans", "whole_text"}
    for row, each in enumerate(found):
        for number, answer in enumerate(each.targets.values()):
            own = {name: values[row, number] for name, values in outputs.items() if values.ndim > 1}
            assert (own["label"], own["basis"]) == (answer.label or "", answer.basis)
            assert spans(outputs)[row][number] == [(span.start, span.end) for span in answer.spans]
            named = {label: p for label, p in zip(own["labels"], own["probabilities"], strict=True) if label}
            assert named == pytest.approx(answer.probabilities, abs=1e-4)
            assert own.get("value", 0) == pytest.approx(answer.value or 0, abs=1e-4)


def test_a_row_does_not_depend_on_the_others(served):
    for outputs in (served.among, served.single):
        rows = len(outputs["status"])
        assert spans(outputs) == spans(served.together)[:rows]
        for name in {"probabilities", "value"} & outputs.keys():
            np.testing.assert_allclose(outputs[name], served.together[name][:rows], atol=1e-4)


def test_an_empty_text_and_an_empty_batch_have_no_answers(served):
    assert served.empty["status"].tolist() == ["empty"] and served.empty["needs_review"].all()
    assert not served.empty["span_count"].any() and not served.empty["probabilities"].any()
    assert {len(values) for values in served.nothing.values()} == {0}
