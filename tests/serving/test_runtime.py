"""Every kind of export, in TensorFlow's C++ runtime with XLA off and none of this project's code."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
from program import invoke
from serving import c_api
from serving.c_api import spans
from tensorflow_serving.apis import prediction_log_pb2

import tp_rationale

pytestmark = c_api.NEEDS_COMPILER

KINDS = [
    "introspective-minimax",
    "introspective relation",
    "minimax regression transformer",
    "fine-tuned transformer",
    "phrases",
    "lei",
]
TAGGED = "The <e1>call</e1> was about the <e2>bill</e2> "
UNICODE = "🍺 Café İstanbul\u00a0didn't pour a \0 thick head, 泡がない. Zymurgical!"


def warm_up_requests(model):
    records = tf.compat.v1.io.tf_record_iterator(str(model / "assets.extra/tf_serving_warmup_requests"))
    return [prediction_log_pb2.PredictionLog.FromString(record).predict_log.request for record in records]


@pytest.fixture(scope="module", params=KINDS)
def served(request, program, exports):
    model = tp_rationale.load(exports[request.param])
    tags = TAGGED * (model.config.task == "relation")
    texts = [row.text for row in model.split("test")[:12]] + [tags + UNICODE]
    ordinary = [text.encode() for text in texts]
    long = tags + "thick head " * model.config.max_length
    awkward = [
        b"",
        b" \t\n",
        tags.encode() + b"\xff thick \xc3 head \xed\xa0\x80",
        long.encode(),
        b"<e1>thick",
    ]
    warm_up = [list(each.inputs["text"].string_val) for each in warm_up_requests(model.path)]
    batches = [ordinary, awkward + ordinary, ordinary[-1:], [b""], [], *warm_up]
    together, mixed, single, empty, nothing, *warm = c_api.serve(program, model.path, batches)
    return SimpleNamespace(
        model=model,
        texts=texts,
        together=together,
        awkward={name: values[: len(awkward)] for name, values in mixed.items()},
        among_awkward={name: values[len(awkward) :] for name, values in mixed.items()},
        single=single,
        empty=empty,
        nothing=nothing,
        warm=warm,
    )


def numbers(outputs):
    return outputs["value" if "value" in outputs else "probabilities"]


def test_the_signature_is_the_documented_one(served):
    found, classes = c_api.shapes(served.model.path), len(served.model.labels)
    answers = {"value": ("float32", [-1])}
    if classes:
        answers = {"label": ("string", [-1]), "labels": ("string", [-1, classes])}
        answers["probabilities"] = ("float32", [-1, classes])
    if served.model.reads_phrases:
        answers |= {"span_weights": ("float32", [-1, -1])}
        answers |= dict.fromkeys(("key_starts", "key_ends"), ("int32", [-1, -1]))
    assert found == answers | {
        "text": ("string", [-1]),
        "status": ("string", [-1]),
        "needs_review": ("bool", [-1]),
        "truncated": ("bool", [-1]),
        "unfamiliar": ("bool", [-1]),
        "basis": ("string", [-1]),
        "span_count": ("int32", [-1]),
        "span_starts": ("int32", [-1, -1]),
        "span_ends": ("int32", [-1, -1]),
    }


def test_it_gives_the_answers_of_the_command_and_of_python(served):
    result = invoke("explain", *served.texts, "--model", served.model.path, "--format", "jsonl")
    rows, outputs = list(map(json.loads, result.stdout.splitlines())), served.together
    assert rows == [each.to_dict() for each in served.model.explain(served.texts)]
    assert spans(outputs) == [[(span["start"], span["end"]) for span in row["spans"]] for row in rows]
    assert all(spans(outputs))
    for name in (
        "status",
        "needs_review",
        "truncated",
        "unfamiliar",
        "basis",
        *(["label"] if served.model.labels else []),
    ):
        assert outputs[name].tolist() == [row[name] for row in rows]
    if served.model.labels:
        assert outputs["labels"].tolist() == [list(row["probabilities"]) for row in rows]
    expected = [row["value"] if "value" in row else list(row["probabilities"].values()) for row in rows]
    np.testing.assert_allclose(numbers(outputs), expected, rtol=1e-6, atol=1e-5)
    assert np.ptp(expected, axis=0).max() > 1e-3


def test_awkward_rows_get_their_documented_outputs(served):
    outputs, relation = served.awkward, served.model.config.task == "relation"
    assert outputs["status"].tolist() == ["empty", "empty", "ok", "ok", "bad_tags" if relation else "ok"]
    assert outputs["truncated"].tolist() == [False, False, False, True, False]
    ok = outputs["status"] == "ok"
    assert np.isfinite(numbers(outputs)).all() and not numbers(outputs)[~ok].any()
    assert outputs["needs_review"].tolist() == (~ok | outputs["unfamiliar"] | outputs["truncated"]).tolist()
    assert not outputs["unfamiliar"][~ok].any()
    assert [bool(each) for each in spans(outputs)] == ok.tolist()
    if served.model.labels:
        assert (outputs["label"] != "").tolist() == ok.tolist()
    assert served.empty["status"].tolist() == ["empty"]
    assert {len(values) for values in served.nothing.values()} == {0}


def test_a_row_does_not_depend_on_the_others(served):
    assert spans(served.among_awkward) == spans(served.together)
    np.testing.assert_allclose(numbers(served.among_awkward), numbers(served.together), atol=1e-5)
    assert spans(served.single) == spans(served.together)[-1:]
    np.testing.assert_allclose(numbers(served.single), numbers(served.together)[-1:], atol=1e-5)


def test_the_warm_up_requests_run_the_whole_graph(served):
    requests = warm_up_requests(served.model.path)
    assert {request.model_spec.signature_name for request in requests} == {"serving_default"}
    assert [outputs["status"][0] for outputs in served.warm] == ["ok", "ok"]


def test_xla_is_off_in_this_runtime(program, tmp_path):
    double = tf.function(lambda values: 2 * values, jit_compile=True, autograph=False)
    graph = tf.function(lambda text: {"size": double(tf.strings.length(text))}, autograph=False)
    concrete = graph.get_concrete_function(tf.TensorSpec([None], tf.string, name="text"))
    tf.saved_model.save(tf.Module(), str(tmp_path), concrete)
    with pytest.raises(RuntimeError, match="XLA compilation disabled"):
        c_api.serve(program, tmp_path, [[b"text"]])
