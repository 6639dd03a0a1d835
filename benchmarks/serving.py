"""`python -m benchmarks.serving MODEL`: `serve` under 32 clients with one text each, beside bulk `explain`."""

import asyncio
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import SplitResult, urlsplit

import click
import numpy as np
import psutil

import tp_rationale
from benchmarks.processes import ROOT, Figures, python
from benchmarks.stopwatch import timed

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


async def _load(url: SplitResult, texts: list[str], count: int, clients: int) -> list[float]:
    """Return each request's seconds. The clients are bare sockets, since they share the server's cores."""
    head = f"POST {url.path} HTTP/1.1\r\nHost: {url.netloc}\r\nContent-Length: ".encode()
    bodies = [json.dumps({"instances": [text]}).encode() for text in texts]
    requests = itertools.islice(itertools.cycle(bodies), count)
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


def _phase(server: psutil.Process, url: SplitResult, texts: list[str], count: int, clients: int) -> Figures:
    before = sum(server.cpu_times()[:2])
    seconds, times = timed(lambda: asyncio.run(_load(url, texts, count, clients)))
    return {
        "a_second": count / times["wall"],
        "a_processor_second": count / (sum(server.cpu_times()[:2]) - before),
        "median_ms": 1000 * np.median(seconds),
        "p99_ms": 1000 * np.percentile(seconds, 99),
    }


def _medians(rounds: list[Figures]) -> Figures:
    return {key: round(statistics.median(each[key] for each in rounds), 2) for key in rounds[0]}


def _start(model: str) -> Figures:
    """Seconds from a cold start to the first answer."""
    started = time.perf_counter()
    with _server(model) as (_, url):
        asyncio.run(_load(url, ["a text"], 1, 1))
        seconds = time.perf_counter() - started
    return {"serve": seconds, "explain": python("cli.py", "explain", "a text", "--model", model).seconds}


@click.command()
@click.argument("model", type=click.Path(exists=True, resolve_path=True))
@click.option(
    "--texts", "count", default=2000, show_default=True, help="Texts in a round, from the stored rows."
)
@click.option("--rounds", default=3, show_default=True, help="Alternating rounds. Their medians are printed.")
@click.option("--requests", default=100_000, show_default=True, help="Requests over which memory is watched.")
def main(model: str, count: int, rounds: int, requests: int) -> None:
    """Print the figures as JSON."""
    loaded = tp_rationale.load(model)
    texts = [row.text for name in ("test", "dev", "train") for row in loaded.split(name)][:count]
    figures = {"model": loaded.id, "texts": len(texts), "cores": os.cpu_count()}
    figures["mean_words"] = round(np.mean([len(text.split()) for text in texts]))
    figures["load_average_before"] = round(psutil.getloadavg()[0], 1)
    figures["start_seconds"] = _medians([_start(model) for _ in range(rounds)])
    loaded.explain(texts[:CLIENTS])
    with _server(model) as (server, url):
        _phase(server, url, texts, 4 * CLIENTS, CLIENTS)
        bulk, served, memory = [], [], {}
        for _ in range(rounds):
            times = timed(lambda: loaded.explain(texts))[1]
            bulk.append(
                {
                    "a_second": len(texts) / times["wall"],
                    "a_processor_second": len(texts) / times["processor"],
                }
            )
            served.append(_phase(server, url, texts, len(texts), CLIENTS))
        figures |= {"bulk": _medians(bulk), "clients": _medians(served)}
        figures["share_of_bulk"] = {
            key: round(figures["clients"][key] / rate, 2) for key, rate in figures["bulk"].items()
        }
        figures["one_client"] = _medians([_phase(server, url, texts, 100, 1)])
        for tenth in range(11 if requests else 0):
            if tenth:
                _phase(server, url, texts, requests // 10, CLIENTS)
            memory[tenth * (requests // 10)] = round(server.memory_info().rss / 1e6, 1)
    click.echo(json.dumps(figures | {"resident_megabytes_after": memory}, indent=1))


if __name__ == "__main__":
    main()
