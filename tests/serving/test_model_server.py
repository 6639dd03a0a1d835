"""A real `tensorflow_model_server`, with the batching config in deploy/, where one is on PATH."""

import shutil
import socket
import subprocess
import time

import grpc
import numpy as np
import pytest
import requests
import tensorflow as tf
from program import PATIENCE, ROOT, copy_model, train_on_sample
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

import tp_rationale

pytestmark = pytest.mark.skipif(not shutil.which("tensorflow_model_server"), reason="needs TF Serving")
TEXTS = ["Huge tan head, thick lacing.", "", "🍺 Flat and murky, no head."]


@pytest.fixture
def base(tmp_path, tmp_path_factory):
    return copy_model(train_on_sample(tmp_path_factory).model, tmp_path / "base/1").parent


class Server:
    def __init__(self, base):
        with (
            socket.create_server(("127.0.0.1", 0)) as first,
            socket.create_server(("127.0.0.1", 0)) as second,
        ):
            rest, self.port = (each.getsockname()[1] for each in (first, second))
        self.url, self.http = f"http://127.0.0.1:{rest}/v1/models/model", requests.Session()
        self.http.trust_env = False
        flags = {
            "port": self.port,
            "rest_api_port": rest,
            "model_name": "model",
            "model_base_path": base,
            "enable_batching": "true",
            "batching_parameters_file": ROOT / "deploy/batching.config",
        }
        self.process = subprocess.Popen(
            ["tensorflow_model_server", *(f"--{k}={v}" for k, v in flags.items())]
        )

    def wait_for(self, version):
        """Return once this version, and no other, is available."""
        for _ in range(PATIENCE):
            assert self.process.poll() is None
            try:
                states = self.http.get(self.url, timeout=PATIENCE).json().get("model_version_status", [])
            except requests.ConnectionError:
                states = []
            if [each["version"] for each in states if each["state"] == "AVAILABLE"] == [version]:
                return
            time.sleep(1)
        pytest.fail(f"Version {version} was not served.")


@pytest.fixture
def server(base):
    started = Server(base)
    try:
        started.wait_for("1")
        yield started
    finally:
        started.process.kill()
        started.process.wait()


def test_rest_and_grpc_give_python_s_answers(server, base):
    expected = tp_rationale.load(base).explain(TEXTS)
    reply = server.http.post(f"{server.url}:predict", json={"instances": TEXTS}, timeout=PATIENCE).json()
    for row, each in zip(reply["predictions"], expected, strict=True):
        assert (row["status"], row["label"]) == (each.status, each.label or "")
        assert row["span_starts"][: row["span_count"]] == [span.start for span in each.spans]
        assert row["span_ends"][: row["span_count"]] == [span.end for span in each.spans]

    request = predict_pb2.PredictRequest(model_spec={"name": "model"})
    request.inputs["text"].CopyFrom(tf.make_tensor_proto([*(text.encode() for text in TEXTS), b"\xff head"]))
    with grpc.insecure_channel(f"127.0.0.1:{server.port}", [("grpc.enable_http_proxy", 0)]) as channel:
        outputs = (
            prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, PATIENCE).outputs
        )
    assert list(outputs["status"].string_val) == [b"ok", b"empty", b"ok", b"ok"]
    chances = tf.make_ndarray(outputs["probabilities"])[0]
    np.testing.assert_allclose(chances, list(expected[0].probabilities.values()), atol=1e-5)


def test_the_server_follows_a_promotion_and_a_roll_back(server, base):
    copy_model(base / "1", base / "candidates/7")
    tp_rationale.promote(base)
    server.wait_for("2")
    tp_rationale.roll_back(base)
    server.wait_for("1")
