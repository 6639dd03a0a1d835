"""Where output goes, and in which format. No model is needed."""

import os
import signal
import subprocess
import sys

import pytest
from program import ROOT

from tp_rationale.commands.shared import choose_format, open_output
from tp_rationale.errors import UsageError

FORMATS = ("text", "jsonl", "csv", "html", "xlsx")


@pytest.mark.parametrize(
    ("chosen", "output", "expected"),
    [
        *((None, name, "text") for name in (None, "-", "a", "a.txt", "a.log", "a.2024-05", "/dev/stdout")),
        (None, "a.XLSX", "xlsx"),
        (None, "a.htm", "html"),
        ("jsonl", "a.json", "jsonl"),
        ("csv", "a.txt", "csv"),
        ("xlsx", "a", "xlsx"),
    ],
)
def test_the_extension_chooses_the_format(chosen, output, expected):
    assert choose_format(chosen, output, FORMATS) == expected


@pytest.mark.parametrize(
    ("chosen", "output"),
    [
        (None, "a.json"),
        (None, "a.xls"),
        (None, "a.csv.gz"),
        ("csv", "a.xlsx"),
        ("csv", "a.gz"),
        ("xlsx", "a.csv"),
    ],
)
def test_a_file_is_never_given_a_name_that_belies_it(chosen, output):
    with pytest.raises(UsageError, match=rf"a \.{output.split('.')[-1]} file"):
        choose_format(chosen, output, FORMATS)


@pytest.mark.parametrize("mode", ["a", "w"])
@pytest.mark.parametrize("linked", [False, True])
def test_a_file_that_the_shell_opened_is_written_where_it_stands(tmp_path, mode, linked):
    with (tmp_path / "log").open(mode) as log:
        print("before", file=log, flush=True)
        (tmp_path / "link").symlink_to(name := f"/dev/fd/{log.fileno()}")
        with open_output(str(tmp_path / "link") if linked else name) as stream:
            stream.write("ours\n")
        print("after", file=log)
    assert (tmp_path / "log").read_text() == "before\nours\nafter\n"


@pytest.mark.parametrize(("stream", "output", "source"), [("stdin", "own", "-"), ("stdout", None, "own")])
def test_the_input_is_spared_behind_a_redirection(tmp_path, monkeypatch, stream, output, source):
    monkeypatch.chdir(tmp_path)
    (own := tmp_path / "own").write_text("rows")
    with own.open("a+") as file, monkeypatch.context() as patch:
        patch.setattr(sys, stream, file)
        with pytest.raises(UsageError, match="the input"), open_output(output, source):
            pass
    assert own.read_text() == "rows"


def test_a_device_may_be_both_input_and_output():
    with open_output(os.devnull, os.devnull) as stream:
        assert stream.write("x") == 1


def test_a_killed_command_leaves_nothing(tmp_path):
    code = (
        "import os, sys; from tp_rationale.commands.shared import open_output\n"
        "with open_output(sys.argv[1]) as file: file.write('x' * 99999); os.kill(os.getpid(), 9)"
    )
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "out.csv"], cwd=ROOT, check=False)
    assert (done.returncode, list(tmp_path.iterdir())) == (-signal.SIGKILL, [])
