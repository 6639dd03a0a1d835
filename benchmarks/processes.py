"""Measuring a program in a process of its own, so that start-up and peak memory are its own too."""

import compileall
import functools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
EARLIER = "277f12c"
"""The commit that speed is compared with. It runs on the same libraries."""
Figures = dict[str, Any]


class Measured(NamedTuple):
    """A finished process."""

    seconds: float
    cpu_seconds: float
    gigabytes: float
    output: str

    @property
    def costs(self) -> Figures:
        """Wall time, processor time and peak memory."""
        return {"seconds": self.seconds, "cpu_seconds": self.cpu_seconds, "gigabytes": self.gigabytes}


def gigabytes(usage: resource.struct_rusage) -> float:
    """Return a process's peak memory."""
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


@functools.cache
def earlier() -> Path:
    """Return a checkout of `EARLIER`, taken from this clone's history."""
    folder = ROOT / "runs" / EARLIER
    if not (folder / "cli.py").exists():
        archive = subprocess.run(["git", "archive", EARLIER], cwd=ROOT, stdout=subprocess.PIPE, check=False)
        if archive.returncode:
            raise SystemExit(f"This benchmark needs a clone that has commit {EARLIER}: git fetch --unshallow")
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


@functools.cache
def _compile(checkout: Path) -> None:
    """An installed package has its bytecode, so no side pays for that."""
    compileall.compile_dir(checkout / "tp_rationale", quiet=1)


def python(*arguments: object, checkout: Path = ROOT) -> Measured:
    """Run Python in a checkout, and wait for it."""
    _compile(checkout)
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, cwd=checkout, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(command)} failed:\n{errors.read()[-3000:]}")
        return Measured(seconds, usage.ru_utime + usage.ru_stime, gigabytes(usage), output.read())


def call(module: str, function: str, *arguments: object, checkout: Path = ROOT) -> Figures:
    """Run a function of this package in a new process, on a checkout's `tp_rationale`. Add that process's costs."""
    code = (
        f"import json, sys, tp_rationale; sys.path[0] = {str(ROOT)!r}; import benchmarks.{module} as m; "
        f"print(json.dumps(m.{function}(*{arguments!r})))"
    )
    measured = python("-c", code, checkout=checkout)
    figures = json.loads(measured.output.splitlines()[-1])
    return figures | measured.costs
