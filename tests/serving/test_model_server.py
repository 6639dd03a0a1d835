"""One client for `serve`, and for a real `tensorflow_model_server` where one is on PATH.

The cases follow TF Serving's api_rest.md, json_tensor.cc and http_rest_api_handler_test.cc.
"""

import base64
import shutil

import grpc
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf.json_format import ParseDict
from program import PATIENCE, copy_model
from serving.servers import Serve, TFServing
from several import tags_model
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    predict_pb2,
    prediction_service_pb2_grpc,
)

import tp_rationale

TEXTS = ["I was charged twice. The parcel is late.", "", "🍺 The app crashes, and I cannot log in."]
REAL = pytest.mark.skipif(not shutil.which("tensorflow_model_server"), reason="needs TF Serving")


@pytest.fixture(scope="module", params=[Serve, pytest.param(TFServing, marks=REAL)])
def server(request, tmp_path_factory):
    base = tmp_path_factory.mktemp("served") / "model"
    copy_model(tags_model(tmp_path_factory), base / "1", rows=False)
    with request.param(base) as started:
        started.wait_for("1")
        yield started


@pytest.fixture(scope="module")
def model(server):
    return tp_rationale.load(server.base)


def b64(text):
    return {"b64": base64.b64encode(text).decode()}


def test_rest_gives_python_s_answers(server, model):
    reply = server.predict({"instances": TEXTS})
    assert reply.headers["Content-Type"] == "application/json"
    for row, whole in zip(reply.json()["predictions"], model.explain(TEXTS), strict=True):
        assert (row["status"], row["targets"]) == (whole.status, list(whole.targets))
        for number, each in enumerate(whole.targets.values()):
            count, chances = row["span_count"][number], list(each.probabilities.values())
            assert row["label"][number] == (each.label or "")
            assert row["probabilities"][number][: len(chances)] == pytest.approx(chances, abs=1e-5)
            assert row["span_starts"][number][:count] == [span.start for span in each.spans]
            assert row["span_ends"][number][:count] == [span.end for span in each.spans]


@pytest.mark.parametrize(
    "body",
    [
        {"instances": [{"text": text} for text in TEXTS]},
        {"instances": [b64(text.encode()) for text in TEXTS]},
        {"instances": [{"text": b64(text.encode())} for text in TEXTS]},
        {"instances": TEXTS, "signature_name": "serving_default"},
        {"instances": TEXTS, "signature_name": "", "unknown": 1},
        {"inputs": TEXTS},
        {"inputs": {"text": TEXTS}},
        {"inputs": [TEXTS[0], b64(b""), TEXTS[2]]},
    ],
)
def test_each_form_of_a_request_gives_the_same(server, body):
    rows = server.predict({"instances": TEXTS}).json()["predictions"]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    assert server.predict(body).json() == (
        {"outputs": columns} if "inputs" in body else {"predictions": rows}
    )


def test_a_version_can_be_named_and_a_text_need_not_be_utf8(server):
    reply = server.http.post(f"{server.url}/versions/1:predict", json={"instances": [b64(b"\xff head")]})
    assert reply.json()["predictions"][0]["status"] == "ok"


def test_the_other_signatures(server, model):
    row = {"text": TEXTS[0], "starts": [0, -1], "ends": [9, -1]}
    expected = model.served.run([TEXTS[0].encode()], None, "read", [[(0, 9)]])["predictor"]
    by_row = server.predict({"signature_name": "read", "instances": [row]}).json()
    by_column = server.predict({"signature_name": "read", "inputs": {k: [v] for k, v in row.items()}}).json()
    np.testing.assert_allclose(by_row["predictions"][0]["predictor"], expected[0], rtol=1e-4)
    np.testing.assert_allclose(by_column["outputs"]["predictor"], expected, rtol=1e-4)
    found = server.predict({"signature_name": "passages", "inputs": TEXTS}).json()["outputs"]
    assert found["passage_count"] == [len(each.passages) for each in model.explain(TEXTS, passages=True)]


@pytest.mark.parametrize("version", ["", "/versions/1"])
def test_status_and_metadata(server, version):
    status = server.http.get(server.url + version).json()
    fine = {"version": "1", "state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
    assert fine in status["model_version_status"]
    ParseDict(status, get_model_status_pb2.GetModelStatusResponse())

    metadata = server.http.get(f"{server.url}{version}/metadata").json()
    assert metadata["model_spec"] == {"name": "model", "signature_name": "", "version": "1"}
    found = ParseDict(metadata["metadata"]["signature_def"], get_model_metadata_pb2.SignatureDefMap())
    (stored,) = saved_model_pb2.SavedModel.FromString(
        (server.base / "1/saved_model.pb").read_bytes()
    ).meta_graphs
    assert dict(found.signature_def) == dict(stored.signature_def)


@pytest.mark.parametrize(
    ("call", "status", "said"),
    [
        ("GET /v1/foo", 400, "Malformed request"),
        ("POST /v1/foo", 400, "Malformed request"),
        ("GET /v1/models", 400, "Missing model name"),
        ("POST /v1/models", 400, "Malformed request"),
        ("GET /v1/models/model:predict", 400, "Malformed request"),
        ("POST /v1/models/model/version/1:predict", 400, "Malformed request"),
        ("POST /v1/models/model/versions/HELLO:predict", 400, "Malformed request"),
        (f"POST /v1/models/model/versions/{2**64 - 1}:predict", 400, "Failed to convert version"),
        ("POST /v1/models/model/labels/stable:predict", 400, "Unrecognized servable version label"),
        ("POST /v1/models/model:classify", 400, ""),
        ("POST /v1/models/foo:predict", 404, "Servable not found for request: Latest(foo)"),
        (
            "POST /v1/models/model/versions/99:predict",
            404,
            "Servable not found for request: Specific(model, 99)",
        ),
        ("GET /v1/models/foo/metadata", 404, "Servable not found for request"),
        ("GET /v1/models/foo", 404, "Could not find any versions of model foo"),
        ("GET /v1/models/model/versions/99", 404, "Could not find version 99 of model model"),
    ],
)
def test_a_wrong_address(server, call, status, said):
    method, path = call.split()
    reply = server.http.request(method, server.home + path, json={"instances": TEXTS})
    assert reply.status_code == status and said in reply.json()["error"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("", "JSON Parse error: The document is empty"),
        ("instances = [1, 2]", "JSON Parse error"),
        (r'{"instances": ["\ud83d"]}', "JSON Parse error"),
        ('["a"]', "Is not object"),
        ("{}", "Missing 'inputs' or 'instances' key"),
        ('{"instances": ["a"], "inputs": ["a"]}', "only one of 'inputs' or 'instances'"),
        ('{"instances": "a"}', "list/array"),
        ('{"instances": []}', "No values in 'instances' array"),
        ('{"instances": [1, 2]}', "not of expected type: string"),
        ('{"instances": ["a", null]}', "not of expected type: string"),
        ('{"instances": ["a", {"text": "b"}]}', ""),
        ('{"instances": [{"text": "b"}, "a"]}', ""),
        ('{"instances": [{"body": "a"}]}', "Failed to process element: 0"),
        ('{"instances": [{"b64": "!"}]}', "Unable to base64 decode"),
        ('{"inputs": {"body": ["a"]}}', "Missing named input: text"),
        ('{"inputs": "a"}', ""),
        ('{"inputs": ["a"], "signature_name": 1}', "must be a string"),
        ('{"inputs": ["a"], "signature_name": "other"}', "not found in signature def"),
        ('{"instances": ["a"], "signature_name": "read"}', "is a plain list"),
        ('{"inputs": {"text": ["a"], "starts": [[0.5]], "ends": [[1]]}, "signature_name": "read"}', "int32"),
        (
            '{"inputs": {"text": ["a", "b"], "starts": [[0], []], "ends": [[1], []]}, "signature_name": "read"}',
            "",
        ),
    ],
)
def test_a_wrong_body(server, body, said):
    reply = server.http.post(f"{server.url}:predict", data=body)
    assert reply.status_code == 400 and said in reply.json()["error"]


def test_grpc_gives_the_same_answers(server):
    if not isinstance(server, TFServing):
        pytest.skip("serve has no gRPC")
    request = predict_pb2.PredictRequest(model_spec={"name": "model"})
    request.inputs["text"].CopyFrom(tf.make_tensor_proto([*(text.encode() for text in TEXTS), b"\xff head"]))
    with grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}", [("grpc.enable_http_proxy", 0)]) as channel:
        outputs = (
            prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, PATIENCE).outputs
        )
    assert list(outputs["status"].string_val) == [b"ok", b"empty", b"ok", b"ok"]
    expected = server.predict({"inputs": TEXTS}).json()["outputs"]["probabilities"]
    np.testing.assert_allclose(tf.make_ndarray(outputs["probabilities"])[:3], expected, atol=1e-5)


def test_the_server_follows_a_promotion_and_a_roll_back(server):
    copy_model(server.base / "1", server.base / "candidates/7", rows=False)
    tp_rationale.promote(server.base)
    server.wait_for("2")
    tp_rationale.roll_back(server.base)
    server.wait_for("1")
