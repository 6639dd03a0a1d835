"""A stopped training goes on where it was, and only with what it started with."""

import json
import re
import shutil
from signal import SIGKILL

import pytest
from program import TRAIN_SAMPLE, Fork, invoke, refusal, train_on_sample

import tp_rationale
from tp_rationale.errors import RationaleError
from tp_rationale.store.folders import versions
from tp_rationale.training.checkpoints import open_run


def checks(stderr):
    return [(phase, int(step)) for phase, step in re.findall(r"^(\w+) +(\d+) .*%", stderr, re.MULTILINE)]


def opened(base, manifest, resume, notices):
    return open_run(base, manifest, set(manifest), resume, True, notices.append)


def leave_unfinished(base, manifest):
    with pytest.raises(KeyboardInterrupt), opened(base, manifest, False, []) as folder:
        (folder / "vectors.npz").touch()
        raise KeyboardInterrupt
    return folder


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_ends_training_with_one_hint(stopped, name):
    assert (stopped[name].exit_code, stopped[name].stdout) == (1, "")
    assert stopped[name].stderr.endswith("with --resume to go on from the last checkpoint.\n")
    assert "Traceback" not in stopped[name].stderr


def test_a_killed_export_is_not_a_version(stopped):
    base = stopped["SIGKILL"].base
    assert stopped["SIGKILL"].exit_code == -SIGKILL
    assert list(base.rglob("saved_model.pb"))
    assert [path.name for path in base.iterdir()] == ["unfinished"]


def test_resuming_repeats_no_check(stopped):
    assert checks(stopped["SIGINT"].stderr) == [("classifier", 25), ("classifier", 50)]
    assert checks(stopped["SIGTERM"].stderr) == [("classifier", 75), ("classifier", 100), ("game", 4)]
    assert checks(stopped["SIGKILL"].stderr) == [("game", 8), ("final", 10)]


def test_a_run_stopped_three_times_equals_an_unbroken_one(stopped, tmp_path, tmp_path_factory):
    base = shutil.copytree(stopped["SIGKILL"].base, tmp_path / "base")
    result = Fork(*TRAIN_SAMPLE, "--out", base, "--resume", folder=tmp_path).result()
    assert result.exit_code == 0, result.stderr
    resumed, unbroken = tp_rationale.load(base), tp_rationale.load(train_on_sample(tmp_path_factory).model)
    assert resumed.history() == unbroken.history()
    assert resumed.id == unbroken.id
    assert list(base.iterdir()) == versions(base) == [base / "1"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (["--words", "6"], "words was 8.0 and is now 6.0"),
        (["--set", "split_seed=1"], "the train data has changed"),
    ],
)
def test_resuming_with_a_change_is_refused(unfinished, change, named):
    before = {path: path.read_bytes() for path in unfinished.iterdir()}
    assert named in refusal(invoke(*TRAIN_SAMPLE, "--out", unfinished.parents[1], "--resume", *change), 2)
    assert {path: path.read_bytes() for path in before} == before


def test_a_fresh_start_keeps_an_unfinished_run(tmp_path):
    earlier, notices = leave_unfinished(tmp_path, {"seed": 0}), []
    with opened(tmp_path, {"seed": 0}, False, notices) as folder:
        assert folder != earlier
    assert f"{earlier} is kept" in notices[0]
    with opened(tmp_path, {"seed": 0}, True, []) as folder:
        assert (folder / "vectors.npz").exists()


def test_resume_finds_its_run_among_other_and_damaged_ones(tmp_path):
    runs = sorted(leave_unfinished(tmp_path, {"seed": seed}) for seed in range(3))
    (runs[-1] / "run.json").write_text("{")
    wanted = json.loads((runs[0] / "run.json").read_text())["manifest"]
    with opened(tmp_path, wanted, True, []) as folder:
        assert folder == runs[0]


def test_a_run_that_is_still_going_is_not_resumed(tmp_path):
    with (
        opened(tmp_path, {}, False, []),
        pytest.raises(RationaleError, match="still going"),
        opened(tmp_path, {}, True, []),
    ):
        pass


def test_resume_with_no_run_starts_one_and_says_so(tmp_path):
    notices = []
    with opened(tmp_path, {}, True, notices) as folder:
        assert folder.is_dir()
    assert "starts from the beginning" in notices[0]
    assert list(tmp_path.iterdir()) == []  # the user's own empty folder stays
