"""The measured tables in docs/. Each stands between `<!-- NAME -->` and `<!-- /NAME -->`."""

import os
import platform
import re
from pathlib import Path

from benchmarks.processes import ROOT
from tp_rationale.files import atomic_file

PAGE, RESULTS, PAPER = "docs/benchmarks.md", "docs/results.md", "docs/paper.md"


def machine() -> str:
    """Say what the figures were measured on."""
    listing = Path("/proc/cpuinfo")
    named = listing.exists() and re.search(r"model name\s*: (.*)", listing.read_text())
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = ", one thread" if os.environ.get("TF_NUM_INTRAOP_THREADS") == "1" else ""
    return f"{named[1] if named else platform.machine()}, {cores} cores{threads}"


def grid(rows: list[list[str]]) -> str:
    """Return rows as Markdown, the heading first. Columns of numbers go to the right."""
    heading, *body = rows
    _, *columns = zip(*rows, strict=True)
    numeric = [any(re.match(r"[*+-]*\d", cell) for cell in column[1:]) for column in columns]
    rule = ["---", *("--:" if each else "---" for each in numeric)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *body))


def markdown(name: str, rows: list[list[str]], measured_on: str) -> str:
    """Return a benchmark's table, with its command and machine."""
    return f"{grid(rows)}\n\n`python -m benchmarks {name}`, on {measured_on}."


def write(name: str, table: str, page: str | Path = PAGE) -> None:
    """Replace a benchmark's table in a page, whose path counts from the project's root."""
    before, opening, rest = (ROOT / page).read_text("utf-8").partition(f"<!-- {name} -->")
    _, closing, after = rest.partition(f"<!-- /{name} -->")
    if not closing:
        raise SystemExit(f"{page} has no place for {name}. Add <!-- {name} --> and <!-- /{name} --> to it.")
    with atomic_file(ROOT / page) as file:
        file.write(f"{before}{opening}\n{table}\n{closing}{after}")
