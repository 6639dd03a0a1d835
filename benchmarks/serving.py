"""`python -m benchmarks.serving MODEL`: `serve` under 32 clients with one text each, beside bulk `explain`."""

import asyncio
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import SplitResult, urlsplit

import click
import numpy as np
import psutil

import tp_rationale
from benchmarks.measuring import ROOT, Figures, grid

CLIENTS = 32


@contextmanager
def _server(model: str) -> Iterator[tuple[psutil.Process, SplitResult]]:
    command = [sys.executable, ROOT / "cli.py", "serve", "--model", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr:
                if found := re.search(r"POST (\S+)", line):
                    yield psutil.Process(process.pid), urlsplit(found[1])
                    return
            raise SystemExit(f"serve did not start: {line}")
        finally:
            process.terminate()


async def _load(url: SplitResult, texts: list[str], clients: int) -> list[float]:
    """Return each request's seconds. The clients are bare sockets, since they share the server's cores."""
    head = f"POST {url.path} HTTP/1.1\r\nHost: {url.netloc}\r\nContent-Length: ".encode()
    requests = iter([json.dumps({"instances": [text]}).encode() for text in texts])
    seconds = []

    async def client() -> None:
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        for body in requests:
            started = time.perf_counter()
            writer.write(head + b"%d\r\n\r\n" % len(body) + body)
            reply = await reader.readuntil(b"\r\n\r\n")
            if not reply.startswith(b"HTTP/1.1 200"):
                raise SystemExit(f"A request failed: {reply!r}")
            await reader.readexactly(int(re.findall(rb"content-length: (\d+)", reply)[0]))
            seconds.append(time.perf_counter() - started)
        writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return seconds


def _rates(process: psutil.Process, count: int, work: Callable[[], object]) -> Figures:
    before, started = sum(process.cpu_times()[:2]), time.perf_counter()
    work()
    return {
        "Texts a second": count / (time.perf_counter() - started),
        "Texts a processor second": count / (sum(process.cpu_times()[:2]) - before),
    }


def _served(server: psutil.Process, url: SplitResult, texts: list[str], clients: int) -> Figures:
    seconds: list[float] = []
    rates = _rates(server, len(texts), lambda: seconds.extend(asyncio.run(_load(url, texts, clients))))
    return rates | {
        "Median, ms": 1000 * np.median(seconds),
        "99th percentile, ms": 1000 * np.percentile(seconds, 99),
        "Resident memory, MB": server.memory_info().rss / 1e6,
    }


@click.command()
@click.argument("model", type=click.Path(exists=True, resolve_path=True))
@click.option(
    "--texts", "count", default=2000, show_default=True, help="Texts in a round, from the stored rows."
)
@click.option("--rounds", default=3, show_default=True, help="Alternating rounds. Their medians are printed.")
def main(model: str, count: int, rounds: int) -> None:
    """Print the table. All but the processor seconds needs an idle machine."""
    loaded = tp_rationale.load(model)
    texts = [row.text for name in ("test", "dev", "train") for row in loaded.split(name)][:count]
    loaded.explain(texts[:CLIENTS])
    with _server(model) as (server, url):
        asyncio.run(_load(url, texts[: 4 * CLIENTS], CLIENTS))
        sides = {
            f"`serve`, {CLIENTS} clients": lambda: _served(server, url, texts, CLIENTS),
            "`serve`, one client": lambda: _served(server, url, texts[:100], 1),
            "bulk `explain`": lambda: _rates(psutil.Process(), len(texts), lambda: loaded.explain(texts)),
        }
        columns = list(zip(*([measure() for measure in sides.values()] for _ in range(rounds)), strict=True))
    rows = [
        [
            key,
            *(
                f"{statistics.median(each[key] for each in runs):,.0f}" if key in runs[0] else ""
                for runs in columns
            ),
        ]
        for key in columns[0][0]
    ]
    click.echo(grid([["", *sides], *rows]))


if __name__ == "__main__":
    main()
