"""What `serve` adds to TF Serving's protocol, which test_model_server.py covers: guards, batches and stopping."""

import asyncio
import http.client
import json
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from program import PATIENCE, copy_model, invoke, refusal
from serving.servers import FORMATS, OLDER, Serve, stored_model, until
from several import tags_model

import tp_rationale
from tp_rationale.serving import batcher, guard, protocol
from tp_rationale.serving.protocol import Call
from tp_rationale.serving.watcher import Watcher

SECRET = "a confidential amber head"
TOKEN = "0123456789abcdef"
ONE = {"instances": [SECRET]}


@pytest.fixture
def base(tmp_path):
    return stored_model(FORMATS / "1/model.tar.gz", tmp_path / "beer/1").parent


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    base = stored_model(FORMATS / "1/model.tar.gz", tmp_path_factory.mktemp("served") / "beer/1").parent
    with Serve(base, python=["-X", "importtime"]) as started:
        yield started


def begun(server, length):
    """Return a connection whose request has been taken in, and whose body is still to be sent."""
    connection = socket.create_connection(("127.0.0.1", server.port), PATIENCE)
    head = f"POST /v1/models/beer:predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
    connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
    return connection, connection.recv(1000)


def test_it_does_not_import_tensorflow_or_log_a_text(server):
    assert server.predict(ONE).ok and server.http.get(server.home).ok
    assert server.http.post(f"{server.home}/explain", json={"text": SECRET}).ok
    for body in ({"instances": [[SECRET]]}, {"instances": [{SECRET: 1}]}, SECRET):
        assert SECRET not in server.predict(body).text
    server.http.get(f"{server.home}/{SECRET}")
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in server.log().splitlines()}
    assert "uvicorn" in imported and not imported & {"tensorflow", "keras"}
    assert "confidential" not in server.log()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "[::1]:8501"}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9001"}, 403),
        ({"Host": "elsewhere.example", "Origin": "http://elsewhere.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(server, headers, status):
    assert server.predict(ONE, headers=headers).status_code == status
    assert server.http.get(server.home, headers=headers).status_code == status


@pytest.mark.parametrize("path", ["/1/saved_model.pb", "/v1/models/beer/versions/1/assets.extra/model.json"])
def test_no_file_is_served(server, path):
    reply = server.http.get(server.home + path)
    assert reply.status_code in (400, 404) and reply.json().keys() == {"error"}


def test_a_large_request_is_refused(server):
    connection, reply = begun(server, guard.MOST_BYTES + 1)
    connection.close()
    assert reply.startswith(b"HTTP/1.1 413")
    for body in (b" " * (guard.MOST_BYTES + 1), iter([b" " * guard.MOST_BYTES, b" "])):
        reply = server.http.post(f"{server.url}:predict", data=body)
        assert reply.status_code == 413 and "4 MB" in reply.json()["error"]
    assert "Split it" in server.predict({"instances": [""] * 1025}).json()["error"]


def test_a_full_queue_refuses_until_it_has_room(server):
    waiting = [begun(server, 10)[0] for _ in range(guard.MOST_REQUESTS)]
    reply = server.predict(ONE)
    for connection in waiting:
        connection.close()
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "1")
    until(lambda: server.predict(ONE).ok)
    assert "Traceback" not in server.log()


def test_a_port_in_use_gets_one_sentence(server, base):
    said = refusal(invoke("serve", "--model", base, "--port", server.port), 1)
    assert said == f"Port {server.port} is in use, so choose another with --port.\n"


@pytest.mark.parametrize("token", ["", "short"])
def test_another_host_needs_a_token(token, monkeypatch):
    monkeypatch.setenv("TP_RATIONALE_TOKEN", token)
    assert "Set TP_RATIONALE_TOKEN" in refusal(invoke("serve", "--host", "0.0.0.0", "--model", "none"), 2)


def test_a_token_is_required_once_set_and_ctrl_c_lets_a_request_end(base):
    with Serve(base, environment={"TP_RATIONALE_TOKEN": TOKEN}) as server:
        right = {"Authorization": f"Bearer {TOKEN}"}
        for wrong in ("", "Bearer wrong", "Bearer é", "Basic !", "Basic é", TOKEN):
            assert server.predict(ONE, headers={"Authorization": wrong}).status_code == 401
        assert server.http.get(server.home).status_code == 401
        assert server.http.get(server.home, auth=("anyone", TOKEN)).ok
        assert server.predict(ONE, headers=right | {"Host": "a-name.example"}).ok
        assert server.predict(ONE, headers=right | {"Origin": "http://elsewhere.example"}).status_code == 403

        body, connection = json.dumps(ONE).encode(), http.client.HTTPConnection("127.0.0.1", server.port)
        connection.request("POST", "/v1/models/beer:predict", headers=right | {"Content-Length": len(body)})
        assert server.predict(ONE, headers=right).ok
        server.process.send_signal(signal.SIGINT)
        until(lambda: not server.listens())
        connection.send(body)
        assert json.load(connection.getresponse())["predictions"][0]["status"] == "ok"
        assert server.process.wait(PATIENCE) == 0
        assert TOKEN not in server.log() and "Traceback" not in server.log()


def test_no_request_is_dropped_as_versions_come_and_go(base, tmp_path):
    damaged = copy_model(base / "1", tmp_path / "damaged", rows=False)
    (damaged / "saved_model.pb").write_bytes(b"cut short")
    stored_model(FORMATS / "2/model.tar.gz", base / "candidates/1")
    finished = Event()

    def client():
        found = []
        while not finished.wait(0.05):
            found.append(server.predict(ONE))
        return found

    with Serve(base) as server, ThreadPoolExecutor() as pool:
        replies = pool.submit(client)
        try:
            tp_rationale.promote(base)
            until(lambda: "targets" in server.predict(ONE).json()["predictions"][0])
            tp_rationale.roll_back(base)
            until(lambda: "targets" not in server.predict(ONE).json()["predictions"][0])
            damaged.rename(base / "3")
            until(lambda: "Version 3 is not served. The model is damaged" in server.log())
        finally:
            finished.set()
        assert {reply.status_code for reply in replies.result()} == {200}
        states = server.http.get(server.url).json()["model_version_status"]
    assert [(each["version"], each["state"], each["status"]["error_code"]) for each in states] == [
        ("3", "END", "DATA_LOSS"),
        ("2", "END", "OK"),
        ("1", "AVAILABLE", "OK"),
    ]


def test_a_damaged_version_is_named_once_and_served_when_mended(base):
    (copy_model(base / "1", base / "2") / "saved_model.pb").unlink()
    (watcher := Watcher(str(base), (log := []).append)).start()
    watcher.check()
    assert (watcher.current.number, len(log)) == (1, 1)
    shutil.copy(base / "1/saved_model.pb", base / "2")
    watcher.check()
    assert watcher.current.number == 2
    shutil.rmtree(base)
    watcher.check()
    assert watcher.current.session.run([b"head"])["status"][0] == b"ok"


def test_one_version_is_served_alone_under_its_base_folder_s_name(base):
    copy_model(base / "1", base / "2")
    (watcher := Watcher(str(base / "1"), print)).start()
    watcher.check()
    assert (watcher.name, watcher.current.number) == ("beer", 1)


def test_calls_that_arrive_together_share_a_batch_and_fail_alone(base, monkeypatch):
    session, sizes = tp_rationale.load(base).served, []
    texts = [b"thick tan head. " * (number % 4) + b"no lacing" for number in range(32)]
    expected, run = [session.run([text])["probabilities"] for text in texts], session.run

    def counted(texts, *others):
        sizes.append(len(texts))
        if b"too much" in texts:
            raise MemoryError
        return run(texts, *others)

    async def ask(texts, costly=False):
        queue = batcher.Batcher()
        calls = [queue.run(session, Call("serving_default", [text], None, True), costly) for text in texts]
        return await asyncio.gather(*calls, return_exceptions=True)

    monkeypatch.setattr(session, "run", counted)
    for outputs, alone in zip(asyncio.run(ask(texts)), expected, strict=True):
        assert outputs["probabilities"] == pytest.approx(alone, abs=1e-5)
    monkeypatch.setattr(batcher, "_WORKERS", 2)
    asyncio.run(ask(texts, costly=True))
    assert sizes == [32, 16, 16]
    assert list(map(type, asyncio.run(ask([b"head", b"too much"])))) == [dict, MemoryError]


@pytest.mark.parametrize("archive", OLDER, ids=lambda path: path.parent.name)
def test_an_older_format_gives_its_recorded_answers(archive, tmp_path):
    (watcher := Watcher(str(stored_model(archive, tmp_path / "old/1")), print)).start()
    session = watcher.current.session
    answers = json.loads(archive.with_name("recorded.json").read_text())["answers"]
    call = protocol.read_call(
        json.dumps({"instances": [each["text"] for each in answers]}).encode(), session.signatures
    )
    rows = json.loads(protocol.reply(call, *batcher.run_together(session, [call])))["predictions"]
    assert rows[0].keys() == watcher.current.signatures["serving_default"]["outputs"].keys()
    for row, answer in zip(rows, answers, strict=True):
        labels = [each.get("label") or "" for each in answer.get("targets", {"": answer}).values()]
        assert np.ravel(row["label"]).tolist() == labels


@pytest.mark.parametrize("signature", ["serving_default", "passages"])
def test_batches_of_different_widths_are_joined_as_one(signature, tmp_path_factory, monkeypatch):
    model = tags_model(tmp_path_factory)
    texts = [b"", *(row.text.encode() for row in model.split("test")[:8])]
    monkeypatch.setattr(model.served, "plan", lambda sizes: [[row] for row in reversed(range(len(sizes)))])
    (found,) = batcher.run_together(model.served, [Call(signature, texts, None, True)])
    for name, whole in model.served.run(texts, None, signature).items():
        assert found[name].dtype == whole.dtype
        assert found[name] == pytest.approx(whole, abs=1e-4), name
