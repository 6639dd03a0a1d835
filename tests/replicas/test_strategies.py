"""Training on two logical devices, and on two worker processes that talk over loopback."""

import json
import os
import re
import socket
from functools import partial
from signal import SIGKILL, SIGTERM

import numpy as np
import pytest
from crashes.signals import send_at
from program import Fork, invoke, options, refusal
from replicas.update import take_step, use_two_logical_devices
from replicas.whole import train_whole
from several import tasting_notes
from tiny import TINY, write_bert

import tp_rationale
from tp_rationale.training.cluster import worker_number

SHORT = TINY | {"pretraining_steps": 0, "game_steps": 0, "final_steps": 0}
TRAIN = ["train", "beer-single", *options(SHORT), "--variant", "lei"]


def two_workers(folder, *workers):
    """Run a cluster. Each worker is its command and the functions to run before it."""
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]}
    forks = []
    for index, (command, before) in enumerate(workers):
        described = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        environment = {"TF_CONFIG": described, "no_grpc_proxy": "127.0.0.1"}
        forks.append(Fork(*command, folder=folder, before=before, environment=environment, name=str(index)))
    return [fork.result() for fork in forks]


def joint_refusal(results):
    """Return the cause that the workers give. The slower one may see only that the other has gone."""
    assert all(result.exit_code for result in results)
    return " ".join(refusal(result, 2) for result in results if result.exit_code == 2)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    take_step(path := tmp_path_factory.mktemp("alone") / "step.npz")
    return dict(np.load(path))


@pytest.fixture(scope="module")
def mirrored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirrored")
    result = Fork(folder=folder, before=[use_two_logical_devices, partial(take_step, "step.npz")]).result()
    assert result.exit_code == 0, result.stderr
    return [dict(np.load(folder / "step.npz"))]


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    results = two_workers(folder, *(([], [partial(take_step, f"{index}.npz")]) for index in range(2)))
    assert [result.exit_code for result in results] == [0, 0], results
    return [dict(np.load(folder / f"{index}.npz")) for index in range(2)]


@pytest.mark.parametrize("strategy", ["mirrored", "workers"])
def test_the_update_equals_one_process_s(alone, strategy, request):
    assert all(alone[f"report.{name}_norm"] > 0 for name in ("generator", "predictor", "complement"))
    for found in request.getfixturevalue(strategy):
        for name in alone.keys() - {"masks"}:
            # Adam's first step is nearly the gradient's sign, so its moments are the sharper test.
            share = 1e-2 if name.startswith("change") else 1e-4
            tolerance = share * np.abs(alone[name]).max() + 1e-12
            np.testing.assert_allclose(found[name], alone[name], rtol=0, atol=tolerance, err_msg=name)


@pytest.mark.parametrize("strategy", ["mirrored", "workers"])
def test_replicas_draw_different_masks(strategy, request):
    first, second = request.getfixturevalue(strategy)[0]["masks"]
    assert first.any() and second.any()
    assert 16 < (first != second).sum() < 48


def test_two_workers_train_the_model_that_one_does_with_several_targets_and_members(tiny_bert, tmp_path):
    results = two_workers(tmp_path, *[([], [partial(train_whole, tiny_bert, "two")])] * 2)
    assert [result.exit_code for result in results] == [0, 0], results
    one, two = train_whole(tiny_bert, tmp_path / "one"), tp_rationale.load(tmp_path / "two")

    assert len(two.metadata["members"]) == 3
    assert {row["phase"] for row in two.history()} == {"bilstm", "game", "final"}
    for expected, found in zip(one.history(), two.history(), strict=True):
        numbers = {key: value for key, value in expected.items() if not isinstance(value, str)}
        # A difference of two counts of words is near zero, and has the rounding of both.
        assert found.get("excess_words", 0) == pytest.approx(numbers.pop("excess_words", 0), abs=1e-3)
        assert {key: found[key] for key in numbers} == pytest.approx(numbers, rel=1e-3, abs=1e-5)
    texts = list(tasting_notes(30, seed=2)["body"])
    for expected, found in zip(one.explain(texts), two.explain(texts), strict=True):
        assert len(found.targets) == 3
        for name, own in found.targets.items():
            other = expected.targets[name]
            assert [span.text for span in own.spans] == [span.text for span in other.spans]
            assert (own.probabilities or own.value) == pytest.approx(
                other.probabilities or other.value, abs=1e-3
            )


def test_a_killed_worker_s_job_resumes_and_only_the_chief_writes(tmp_path):
    command = [*TRAIN, "--out", "base"]
    own = [*TRAIN, "--out", "own", "--tensorboard", "logs"]
    chief, killed = two_workers(tmp_path, (command, []), (own, [partial(send_at, SIGKILL, "classifier", 5)]))
    assert killed.exit_code == -SIGKILL
    assert "Start every worker again with --resume" in refusal(chief, 1)
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["base"]

    results = two_workers(tmp_path, ([*command, "--resume"], []), ([*own, "--resume"], []))
    assert "The workers found different checkpoints" in joint_refusal(results)

    terminate = partial(send_at, SIGTERM, "classifier", 5)
    chief, other = two_workers(tmp_path, ([*command, "--resume"], [terminate]), ([*command, "--resume"], []))
    assert chief.exit_code == 1 and "Stopped." in chief.stderr
    assert other.exit_code not in (0, None)

    chief, other = two_workers(tmp_path, *[([*command, "--resume"], [])] * 2)
    assert (chief.exit_code, chief.stdout, other.exit_code, other.stdout) == (0, "base/1\n", 0, ""), (
        chief.stderr
    )
    assert re.findall(r"^classifier +(\d+)", chief.stderr, re.MULTILINE) == ["6", "8"]
    assert [path.name for path in (tmp_path / "base").iterdir()] == ["1"]
    assert tp_rationale.load(tmp_path / "base").explain("a thick head")[0].status == "ok"


def test_workers_with_different_settings_are_refused(tmp_path):
    results = two_workers(tmp_path, (TRAIN, []), ([*TRAIN, "--seed", "1"], []))
    assert "The workers have different data or settings" in joint_refusal(results)


def test_workers_that_get_different_vectors_are_refused(tmp_path):
    """The same name stands for another pretrained model on each."""
    workers = []
    for size in (16, 32):
        (folder := tmp_path / str(size) / "bert").mkdir(parents=True)
        write_bert(folder, size)
        workers.append(([*TRAIN, "--set", "vectors=bert"], [partial(os.chdir, folder.parent)]))
    assert "did not get the same pretrained models" in joint_refusal(two_workers(tmp_path, *workers))


@pytest.mark.parametrize(
    ("described", "number"),
    [
        ({}, None),
        ({"cluster": {"worker": ["a"]}, "task": {"type": "worker", "index": 0}}, None),
        ({"cluster": {"worker": ["a"], "chief": ["b"]}, "task": {"type": "chief", "index": 0}}, 0),
        ({"cluster": {"worker": ["a"], "chief": ["b"]}, "task": {"type": "worker", "index": 0}}, 1),
    ],
)
def test_the_chief_comes_first(described, number, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", json.dumps(described))
    assert worker_number() == number


@pytest.mark.parametrize(
    "described",
    [
        "{",
        "[]",
        '{"cluster": {"worker": "a,b"}}',
        '{"cluster": {"worker": ["a", "b"]}}',
        '{"cluster": {"worker": ["a", "b"]}, "task": {"type": "worker", "index": 2}}',
        '{"cluster": {"worker": ["a"], "ps": ["b"]}, "task": {"type": "worker", "index": 0}}',
    ],
)
def test_a_wrong_cluster_is_refused(described, monkeypatch, tmp_path):
    monkeypatch.setenv("TF_CONFIG", described)
    assert "TF_CONFIG does not describe a cluster" in refusal(invoke(*TRAIN, "--out", tmp_path), 2)
