"""Fetching a model, from a stand-in for the hub on this machine."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from tp_rationale.encoders import hub
from tp_rationale.encoders.transformer import read_transformer
from tp_rationale.errors import RationaleError

NAME, COMMIT = "owner/model", "c0ffee" * 6 + "0000"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.awake.wait()
        files = {path.name: path.read_bytes() for path in self.server.folder.iterdir()}
        status, code = next(
            (fault for part, fault in self.server.faults.items() if part in f"{self.command} {self.path}"),
            (200, ""),
        )
        if "/resolve/" in self.path:
            body = files[self.path.rpartition("/")[2]]
        elif "/tree/" in self.path:
            listed = [{"type": "file", "path": name, "size": len(files[name]), "oid": "0"} for name in files]
            body = json.dumps(listed).encode()
        else:
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": NAME, "sha": COMMIT, "siblings": siblings}).encode()
        self.send_response(status)
        headers = {"X-Error-Code": code, "X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(body).hexdigest()}
        for key, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tiny_bert, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder = shutil.copytree(tiny_bert, tmp_path / "served")
        server.asked, server.faults, server.awake = [], {}, threading.Event()
        server.awake.set()
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.awake.set()
        server.shutdown()


def test_a_model_is_fetched_once_with_its_revision_and_no_pickle(server, capfd):
    (server.folder / "pytorch_model.bin").write_bytes(b"pickle")
    assert str(read_transformer(NAME, 8)["revision"]) == COMMIT
    assert not any(path.endswith(".bin") for path in server.asked)
    assert not capfd.readouterr().err
    server.asked.clear()
    assert str(read_transformer(NAME, 8)["revision"]) == COMMIT
    assert not server.asked


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("config.json", {"model_type": "mpnet"}, "not a BERT"),
        ("config.json", {"position_embedding_type": "relative_key"}, "absolute positions"),
        ("tokenizer.json", {"model": {"vocab": {"a": 0}, "merges": []}}, "byte-pair"),
        ("tokenizer.json", {"pre_tokenizer": {"type": "ByteLevel"}}, "ByteLevel"),
        ("tokenizer.json", {"model": {"vocab": [["a", -1.0]]}}, r"lacks the piece \[CLS\]"),
    ],
)
def test_an_unsupported_model_is_refused_before_its_weights_are_fetched(server, file, change, message):
    path = server.folder / file
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(RationaleError, match=message):
        read_transformer(NAME, 8)
    assert not any(path.endswith(".safetensors") for path in server.asked)


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ({"/resolve/": (403, "GatedRepo")}, "gated"),
        ({"/": (429, "")}, "rate limit"),
        ({"/": (404, "RepoNotFound")}, "no such model"),
        ({"/": (503, "")}, "503. Try again later"),
    ],
)
def test_the_hubs_refusal_is_named(server, faults, message):
    server.faults = faults
    with pytest.raises(hub.HubUnreachableError, match=message):
        read_transformer(NAME, 8)


@pytest.mark.parametrize("request_", [f"HEAD /{NAME}/resolve/", f"GET /{NAME}/resolve/"])
def test_a_rate_limit_on_files_is_named_and_not_waited_out(server, request_):
    server.faults = {request_: (429, "")}
    with pytest.raises(hub.HubUnreachableError, match="rate limit"):
        hub.open_pretrained(NAME)
    assert len(server.asked) <= 3


def test_a_missing_file_is_named(server):
    (server.folder / "model.safetensors").unlink()
    with pytest.raises(hub.HubUnreachableError, match=r"has no model\.safetensors"):
        hub.open_pretrained(NAME)


def test_a_silent_hub_is_given_up_on(server, monkeypatch):
    monkeypatch.setattr(hub, "_PATIENCE_SECONDS", 0.05)
    server.awake.clear()
    with pytest.raises(hub.HubUnreachableError, match="no answer in time"):
        hub.open_pretrained(NAME)


def test_a_closed_connection_is_named(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(hub.HubUnreachableError, match="Check the network"):
        hub.open_pretrained(NAME)


def test_a_cache_that_cannot_be_written_is_named(server, tmp_path):
    (tmp_path / "cache").write_text("a file, not a folder")
    with pytest.raises(hub.HubUnreachableError, match="cache cannot be written"):
        hub.open_pretrained(NAME)
