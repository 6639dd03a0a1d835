"""A stored model in a process without TensorFlow's Python, in forked children, and in workers."""

import json
import os
import pickle
import runpy
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from program import PATIENCE, ROOT, run

import tp_rationale
from tp_rationale.portable import PortableModel
from tp_rationale.store import c_api, session, stored

STORED = ROOT / "tests/formats"
POSIX = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and a terminal")


def unpacked(number, folder):
    with tarfile.open(STORED / f"{number}/model.tar.gz") as file:
        file.extractall(folder / "fixture/1", filter="data")
    return folder / "fixture/1"


def recorded(number):
    return json.loads((STORED / f"{number}/recorded.json").read_text())["answers"]


@pytest.fixture
def model(tmp_path):
    return tp_rationale.load(unpacked(2, tmp_path))


@pytest.fixture
def loads(monkeypatch):
    """The folders of the graphs that have been loaded."""
    folders, real = [], session._open
    monkeypatch.setattr(session, "_open", lambda folder, *rest: folders.append(folder) or real(folder, *rest))
    monkeypatch.setattr(stored, "_kept", {})
    return folders


def roughly(line):
    """The last digit of a number depends on the texts that shared its batch."""
    return json.loads(line, parse_float=lambda digits: pytest.approx(float(digits), abs=1e-5))


def script(*arguments):
    """Run Python with TensorFlow's usual threads, which a forked child lacks."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("TF_")}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize("number", [1, 2])
def test_explaining_a_text_imports_nothing_heavy(number, tmp_path):
    answer = recorded(number)[0]
    arguments = ["explain", answer["text"], "--model", unpacked(number, tmp_path), "--format", "jsonl"]
    result = run(*arguments, folder=tmp_path, python=["-X", "importtime"])
    assert json.loads(result.stdout)["spans"] == answer["spans"]
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"tensorflow", "keras", "pandas", "scipy", "pydantic", "sklearn"}


def test_without_the_libraries_the_ordinary_session_gives_the_same_outputs(model, monkeypatch):
    texts = [b"", b"\xff a\0b", *(answer["text"].encode() for answer in recorded(2))]
    monkeypatch.setattr(c_api, "_LIBRARY", "absent.so")
    with monkeypatch.context() as patch:
        patch.setattr(session, "_open", session._open.__wrapped__)
        patch.setattr(c_api, "library", c_api.library.__wrapped__)
        ordinary = session.Session(model.path)
    monkeypatch.undo()
    assert type(ordinary._session) is not type(model.served._session)
    for batch in (texts, []):
        np.testing.assert_equal(model.served.run(batch), ordinary.run(batch))


def test_batches_side_by_side_give_the_answers_of_one_after_the_other(model, monkeypatch):
    texts = [answer["text"] * times for answer in recorded(2) for times in range(1, 9)]
    monkeypatch.setattr(session, "_BATCH_TEXTS", 3)
    monkeypatch.setenv("TF_NUM_INTEROP_THREADS", "1")
    alone = model.explain(texts)
    monkeypatch.setenv("TF_NUM_INTEROP_THREADS", "3")
    assert model.explain(texts) == alone and [each.text for each in alone] == texts


def test_long_texts_share_batches_of_bounded_size(model):
    sizes = [22_000] * 200 + [3_000_000] * 2 + [50] * 1000
    plan = list(model.served.plan(sizes))
    assert sorted(row for rows in plan for row in rows) == list(range(len(sizes)))
    assert sum(sizes[rows[0]] == 22_000 for rows in plan) <= 20
    assert all(len(rows) == 1 or len(rows) * sizes[rows[0]] < 1_000_000 for rows in plan)


@pytest.mark.parametrize("wrap", [lambda model: model, PortableModel.of], ids=["by path", "with its files"])
def test_tasks_that_unpickle_a_model_share_one_load(model, wrap, loads):
    pickled, text = pickle.dumps(wrap(model)), recorded(2)[0]["text"]
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: pickle.loads(pickled).explain([text]), range(6)))
    assert len(loads) == 1 and answers == [model.explain([text])] * 6


def test_a_pickle_whose_folder_is_gone_or_holds_another_model_says_so(model, tmp_path):
    pickled = pickle.dumps(model)
    shutil.rmtree(model.path)
    for _ in ("gone", "another"):
        with pytest.raises(tp_rationale.RationaleError, match=r"is not in .* here.*PortableModel"):
            pickle.loads(pickled)
        unpacked(1, tmp_path)


def test_the_dask_recipe_gives_the_results_of_one_process(model, tmp_path):
    pytest.importorskip("distributed")
    import pandas as pd

    texts = [answer["text"] for answer in recorded(2)] + [None]
    rows = pd.DataFrame({"id": range(45), "body": texts * 5, "title": "pale"})
    (tmp_path / "texts").mkdir()
    for number, part in enumerate([rows[:1], rows[:0], rows[1:8], rows[8:9], rows[9:]]):
        part.to_parquet(tmp_path / f"texts/part.{number}.parquet", index=False)
    recipe = (ROOT / "deploy/explain_parquet.py", model.path, tmp_path / "texts", tmp_path / "out")
    script(*recipe, "title", "body")

    found, expected = pd.read_parquet(tmp_path / "out"), model.explain(rows, ["title", "body"])
    assert list(found["id"]) == list(range(45)) and found.index.name is None
    assert list(found["needs_review"]) == [each.needs_review for each in expected]
    for line, each in zip(found["explanation"], expected, strict=True):
        assert each.to_dict() == roughly(line)


def test_the_dask_recipe_names_a_missing_column(model, tmp_path):
    pytest.importorskip("distributed")
    import pandas as pd

    pd.DataFrame({"id": [1], "body": ["pale"]}).to_parquet(tmp_path / "texts.parquet")
    explain_parquet = runpy.run_path(ROOT / "deploy/explain_parquet.py")["explain_parquet"]
    with pytest.raises(tp_rationale.RationaleError, match=r"no column 'text'.*id, body"):
        explain_parquet(model, str(tmp_path / "texts.parquet"), str(tmp_path / "out"), ["text"])


FORKING = """
import os, signal, sys, tp_rationale

def in_child(work):
    sys.stdout.flush()
    if not (child := os.fork()):
        signal.alarm(300)
        try:
            print(work())
        except tp_rationale.RationaleError as error:
            print(error)
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0

model = tp_rationale.load(sys.argv[1])
texts = [sys.argv[2] * 5] * 300
expected = model.explain(texts)
print("tensorflow" in sys.modules)
in_child(lambda: model.explain(texts) == expected)
weighed = model.explain(texts[:1], weights=True)
print([span.text for span in weighed[0].spans] == [span.text for span in expected[0].spans])
in_child(lambda: model.explain(texts) == expected)
in_child(lambda: model.explain(texts[:1], weights=True))
"""


@POSIX
def test_tensorflow_can_be_imported_later_and_a_forked_child_never_hangs(model):
    *worked, refused = script("-c", FORKING, model.path, recorded(2)[0]["text"])
    assert worked == ["False", "True", "True", "True"]
    assert "was forked" in refused and '"spawn"' in refused


@POSIX
def test_at_a_terminal_each_line_is_answered_before_the_next_is_typed(model):
    keyboard, terminal = os.openpty()
    command = [sys.executable, ROOT / "cli.py", "explain", "--model", model.path, "--format", "jsonl"]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            for text in ("thin ruby head", "a stunning café colour"):
                os.write(keyboard, f" \n{text}\n".encode())
                found, (expected,) = json.loads(process.stdout.readline()), model.explain([text])
                assert (found["text"], found["spans"]) == (text, expected.to_dict()["spans"])
            os.write(keyboard, b"\x04")
            rest, said = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)
    assert (process.returncode, rest) == (0, b"") and b"Ctrl-D" in said


@POSIX
def test_answers_that_go_from_the_prompt_to_a_file_are_shown_too(model, tmp_path):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"thin ruby head\n\x04")
    command = [sys.executable, ROOT / "cli.py", "explain", "--model", model.path, "--output", "kept.jsonl"]
    with os.fdopen(keyboard), os.fdopen(terminal):
        seen = subprocess.check_output(command, stdin=terminal, cwd=tmp_path, timeout=PATIENCE, text=True)
    kept = json.loads((tmp_path / "kept.jsonl").read_text())
    assert kept["text"] == "thin ruby head"
    assert seen.startswith(f"colour = {kept['targets']['colour']['label']}")
