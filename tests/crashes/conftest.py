import json
import shutil
from functools import partial
from signal import SIGINT, SIGKILL, SIGTERM
from types import SimpleNamespace

import pytest
from crashes.signals import send_at, send_before_publishing
from program import TRAIN_SAMPLE, Fork, once

STOPS = {
    "SIGINT": partial(send_at, SIGINT, "classifier", 60),
    "SIGTERM": partial(send_at, SIGTERM, "game", 6),
    "SIGKILL": partial(send_before_publishing, SIGKILL),
}


@pytest.fixture(scope="session")
def stopped(tmp_path_factory):
    """One training that is stopped three times. For each stop: the output, and a copy of the `base` folder."""

    def fill(folder):
        for number, (name, stop) in enumerate(STOPS.items()):
            resume = ["--resume"] if number else []
            result = Fork(*TRAIN_SAMPLE, "--out", "base", *resume, folder=folder, before=[stop]).result()
            assert (folder / "base").exists(), result.stderr
            shutil.copytree(folder / "base", folder / name)
            (folder / f"{name}.json").write_text(json.dumps(vars(result)))

    folder = once(tmp_path_factory, "stopped-training", fill)
    return {
        name: SimpleNamespace(base=folder / name, **json.loads((folder / f"{name}.json").read_text()))
        for name in STOPS
    }


@pytest.fixture
def unfinished(stopped, tmp_path):
    """The folder of a run that stopped in its first phase, in a base folder of the test's own."""
    (run,) = (shutil.copytree(stopped["SIGINT"].base, tmp_path / "base") / "unfinished").iterdir()
    return run
