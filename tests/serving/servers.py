"""`serve` and `tensorflow_model_server`, each in a process of its own."""

import os
import re
import socket
import subprocess
import sys
import tarfile
import time

import pytest
import requests
from program import PATIENCE, ROOT

FORMATS = ROOT / "tests/formats"
OLDER = sorted(FORMATS.glob("[12]/**/model.tar.*"))
"""Models that have no signature but the default one."""


def stored_model(archive, folder):
    with tarfile.open(archive) as file:
        file.extractall(folder, filter="data")
    return folder


def until(condition):
    """Return what a function gives, once that is true."""
    for _ in range(10 * PATIENCE):
        if found := condition():
            return found
        time.sleep(0.1)
    pytest.fail("The server never got there.")


class Server:
    def start(self, base, command, environment=None):
        self.base, self._log, self.http = base, base.with_suffix(".log"), requests.Session()
        self.http.trust_env = False
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=os.environ | (environment or {})
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def home(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def url(self):
        return f"{self.home}/v1/models/{self.base.name}"

    def log(self):
        return self._log.read_text("utf-8")

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def predict(self, body, **options):
        return self.http.post(f"{self.url}:predict", json=body, timeout=PATIENCE, **options)

    def wait_for(self, version):
        """Return once this version, and no other, is available."""

        def available():
            assert self.process.poll() is None, self.log()
            reply = self.http.get(self.url, timeout=PATIENCE).json() if self.listens() else {}
            states = reply.get("model_version_status", [])
            return [each["version"] for each in states if each["state"] == "AVAILABLE"] == [version]

        until(available)


class Serve(Server):
    def __init__(self, base, environment=None, python=()):
        command = [sys.executable, *python, ROOT / "cli.py", "serve", "--model", base, "--port", "0"]
        self.start(base, command, {"TP_RATIONALE_TOKEN": ""} | (environment or {}))

        def announced():
            assert self.process.poll() is None, self.log()
            return re.search(r"POST http://127.0.0.1:(\d+)/", self.log())

        self.port = int(until(announced)[1])


class TFServing(Server):
    """With the batching config in deploy/."""

    def __init__(self, base):
        with (
            socket.create_server(("127.0.0.1", 0)) as first,
            socket.create_server(("127.0.0.1", 0)) as second,
        ):
            self.port, self.grpc_port = (each.getsockname()[1] for each in (first, second))
        flags = {
            "port": self.grpc_port,
            "rest_api_port": self.port,
            "model_name": base.name,
            "model_base_path": base,
            "enable_batching": "true",
            "batching_parameters_file": ROOT / "deploy/batching.config",
        }
        self.start(base, ["tensorflow_model_server", *(f"--{key}={value}" for key, value in flags.items())])
