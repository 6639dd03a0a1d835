"""Running the program as a user does: in this process, in a new one, or in a fork that has TensorFlow."""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import filelock
from click.testing import CliRunner
from tiny import LEARNING

from tp_rationale.commands.main import main, program
from tp_rationale.store.folders import base_of
from tp_rationale.store.metadata import read_metadata
from tp_rationale.store.stored_rows import carry_rows

ROOT = Path(__file__).parents[1]
PATIENCE = 600
"""Seconds after which a process counts as hung."""
_SAME_ARITHMETIC = {
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "TF_NUM_INTRAOP_THREADS": "2",
    "TF_NUM_INTEROP_THREADS": "2",
}
"""Processes have several threads, as a user's do, so the tests of resuming show that those change no result."""
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["preloaded"])


def options(settings):
    return [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]


SAMPLE_SETTINGS = LEARNING | {
    "classifier_steps": 100,
    "pretraining_steps": 30,
    "game_steps": 8,
    "final_steps": 10,
}
TRAIN_SAMPLE = ["train", "beer-single", *options(SAMPLE_SETTINGS)]


def invoke(*arguments, stdin=None):
    """Run a command in this process. An exception that would be a traceback fails the test."""
    return CliRunner().invoke(program, list(map(str, arguments)), stdin, catch_exceptions=False)


def refusal(result, status):
    """Return the one message of a command that failed with this exit status."""
    assert (result.exit_code, result.stdout) == (status, ""), result.stderr
    assert result.stderr.count("Error: ") == 1
    assert "Traceback" not in result.stderr
    return result.stderr.partition("Error: ")[2]


def run(*arguments, folder, stdin="", python=()):
    """Run `python cli.py` in a folder, with no word from the environment on TensorFlow's logs."""
    environment = {key: value for key, value in os.environ.items() if key != "TF_CPP_MIN_LOG_LEVEL"}
    done = subprocess.run(
        [sys.executable, *python, ROOT / "cli.py", *arguments],
        cwd=folder,
        env=environment | _SAME_ARITHMETIC,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
        check=False,
    )
    return SimpleNamespace(exit_code=done.returncode, stdout=done.stdout, stderr=done.stderr)


def _in_fork(folder, logs, environment, before, arguments):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for number, log in enumerate(logs, 1):
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), number)
    for step in before:
        step()
    if arguments:
        sys.argv = ["tp-rationale", *map(str, arguments)]
        main()


class Fork:
    """A process of its own that runs the functions `before` and then a command. It starts at once."""

    def __init__(self, *arguments, folder, before=(), environment=None, name="fork"):
        self.logs = [folder / f"{name}.{stream}" for stream in ("stdout", "stderr")]
        start = (folder, self.logs, dict(os.environ) | (environment or {}), before, arguments)
        self.process = _FORKS.Process(target=_in_fork, args=start, daemon=True)
        paths = {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests")])}
        with mock.patch.dict(os.environ, paths | _SAME_ARITHMETIC):
            self.process.start()

    def result(self):
        self.process.join(PATIENCE)
        status = self.process.exitcode
        if status is None:
            self.process.kill()
        stdout, stderr = (log.read_text("utf-8") for log in self.logs)
        return SimpleNamespace(exit_code=status, stdout=stdout, stderr=stderr)


def copy_model(model, folder, rows=True):
    """Copy a version into a base folder, and unless told otherwise its rows to their place beside that."""
    path = Path(getattr(model, "path", model))
    shutil.copytree(path, folder)
    if rows:
        carry_rows(path, read_metadata(path)["rows"], base_of(folder))
    return folder


def once(tmp_path_factory, name, fill):
    """Return a folder that `fill(folder)` has filled, once for all of pytest-xdist's workers."""
    home = tmp_path_factory.getbasetemp()
    folder = (home.parent if "PYTEST_XDIST_WORKER" in os.environ else home) / name
    with filelock.FileLock(folder.with_suffix(".lock")):
        if not folder.with_suffix(".done").exists():
            shutil.rmtree(folder, ignore_errors=True)  # left by an attempt that failed
            folder.mkdir()
            fill(folder)
            folder.with_suffix(".done").touch()
    return folder


def train_on_sample(tmp_path_factory):
    """Return the `folder`, the output and the `model` of one unbroken `train beer-single` with no data."""

    def fill(folder):
        result = run(*TRAIN_SAMPLE, folder=folder)
        assert result.exit_code == 0, result.stderr
        (folder / "result.json").write_text(json.dumps(vars(result)))

    folder = once(tmp_path_factory, "sample-training", fill)
    result = json.loads((folder / "result.json").read_text())
    return SimpleNamespace(folder=folder, model=folder / result["stdout"].strip(), **result)
