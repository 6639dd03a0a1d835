"""What the benchmarks share: their data, clocks, child processes, kept results and tables."""

import compileall
import functools
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).parents[1]
Figures = dict[str, Any]
T = TypeVar("T")
_THREADS = ("OMP", "OPENBLAS", "MKL", "RAYON", "NUMBA")


def one_thread() -> None:
    """Keep this process and its children to one thread. Call it before PyTorch or TensorFlow loads."""
    names = [
        *(f"{name}_NUM_THREADS" for name in _THREADS),
        "TF_NUM_INTRAOP_THREADS",
        "TF_NUM_INTEROP_THREADS",
    ]
    os.environ.update(dict.fromkeys(names, "1"), TOKENIZERS_PARALLELISM="false")
    threadpool_limits(1)


def data_folder() -> Path:
    """Return the folder of the real data."""
    if not (folder := os.environ.get("TP_RATIONALE_DATA")):
        raise click.UsageError("The benchmark needs the real data. Set TP_RATIONALE_DATA to its folder.")
    return Path(folder).resolve()


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """Return the work's result and its processor seconds."""
    started = time.process_time()
    return work(), time.process_time() - started


def megabytes(folder: Path) -> float:
    """Return the size of a folder's files."""
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


class Finished(NamedTuple):
    """A child process, whose start-up and peak memory are its own."""

    cpu_seconds: float
    gigabytes: float
    output: str


@functools.cache
def _compile(checkout: Path) -> None:
    """An installed package has its bytecode, so no side pays for that."""
    compileall.compile_dir(checkout / "tp_rationale", quiet=1)


def cli(*arguments: object, checkout: Path = ROOT) -> Finished:
    """Run a checkout's command line, and wait for it."""
    _compile(checkout)
    command = [sys.executable, "cli.py", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, cwd=checkout, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise click.ClickException(f"{' '.join(command)} failed:\n{errors.read()[-3000:]}")
        peak = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
        return Finished(usage.ru_utime + usage.ru_stime, peak, output.read())


def processor() -> str:
    """Name what the figures are measured on."""
    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    return named[1] if named else platform.machine()


def save(file: Path, figures: Figures) -> None:
    """Keep a result, with the name of the processor."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(figures | {"processor": processor()}, indent=1), "utf-8")


def saved(file: Path) -> Figures:
    """Return a kept result, which is empty if there is none."""
    return json.loads(file.read_text("utf-8")) if file.exists() else {}


def grid(rows: list[list[str]]) -> str:
    """Return rows as Markdown, the heading first. Columns of numbers go to the right."""
    heading, *body = rows
    _, *columns = zip(*rows, strict=True)
    numeric = [any(re.match(r"[*+-]*\d", cell) for cell in column[1:]) for column in columns]
    rule = ["---", *("--:" if each else "---" for each in numeric)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *body))
