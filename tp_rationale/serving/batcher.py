"""Running requests that arrive together as one batch."""

import asyncio
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tp_rationale.serving.protocol import Call
from tp_rationale.store.session import Outputs, Session

_WAIT_SECONDS = 0.002
"""For more requests, as in deploy/batching.config."""
_FEWEST_TEXTS, _MOST_TEXTS = 16, 256
_WORKERS = min(os.cpu_count() or 1, 4)


class _Job(NamedTuple):
    session: Session
    call: Call
    costly: bool
    done: asyncio.Future[Outputs]


def _joined(rows: Sequence[np.ndarray]) -> np.ndarray:
    """Join rows from batches of different widths, padded as the graph pads."""
    if len(rows) == 1:
        return rows[0]
    shape, kind = np.max([row.shape[1:] for row in rows], axis=0), rows[0].dtype
    whole = np.full((len(rows), *shape), {"i": -1, "O": b""}.get(kind.kind, 0), kind)
    for place, row in enumerate(rows):
        whole[place:][tuple(slice(size) for size in row.shape)] = row
    return whole


def run_together(session: Session, calls: Sequence[Call]) -> list[Outputs]:
    """Return the outputs of some calls to one signature. A long text does not widen the batch of short ones."""
    texts = [text for call in calls for text in call.texts]
    spans = [own for call in calls for own in call.spans or ()]
    found: dict[int, tuple[Outputs, int]] = {}
    for batch in session.plan([len(text) for text in texts]):
        chosen = [spans[row] for row in batch] if spans else None
        outputs = session.run([texts[row] for row in batch], None, calls[0].signature, chosen)
        found |= {row: (outputs, place) for place, row in enumerate(batch)}
    results, start = [], 0
    for call in calls:
        own = [found[row] for row in range(start, start + len(call.texts))]
        results.append({name: _joined([each[name][at : at + 1] for each, at in own]) for name in outputs})
        start += len(own)
    return results


class Batcher:
    """A queue of calls. Each free worker takes the oldest, with others that can share its batch."""

    def __init__(self) -> None:
        self._waiting: list[_Job] = []
        self._workers: set[asyncio.Task] = set()
        self._gathering = asyncio.Lock()
        self._open_texts = 0

    async def run(self, session: Session, call: Call, costly: bool = False) -> Outputs:
        """Return one call's outputs.

        The texts of a `costly` model are shared out among the workers. With any other, a second run would
        cost more than a second core gains.
        """
        self._waiting.append(job := _Job(session, call, costly, asyncio.get_running_loop().create_future()))
        if len(self._workers) < _WORKERS:
            self._workers.add(asyncio.create_task(self._work()))
        self._open_texts += len(call.texts)
        try:
            return await job.done
        finally:
            self._open_texts -= len(call.texts)

    async def _gather(self) -> list[_Job]:
        async with self._gathering:
            if self._waiting:
                await asyncio.sleep(_WAIT_SECONDS)
            share = min(max(self._open_texts / _WORKERS, _FEWEST_TEXTS), _MOST_TEXTS)
            taken, left, texts = list[_Job](), [], 0
            for job in self._waiting:
                first = self._waiting[0]
                alike = job.session is first.session and job.call.signature == first.call.signature
                if alike and texts < (share if job.costly else _MOST_TEXTS):
                    taken.append(job)
                    texts += len(job.call.texts)
                else:
                    left.append(job)
            self._waiting = left
            return taken

    async def _work(self) -> None:
        while jobs := await self._gather():
            await self._answer(jobs)
        self._workers.discard(asyncio.current_task())

    async def _answer(self, jobs: list[_Job]) -> None:
        try:
            results = await asyncio.to_thread(run_together, jobs[0].session, [job.call for job in jobs])
        except Exception as error:
            if len(jobs) > 1:  # one request must not fail the others
                for job in jobs:
                    await self._answer([job])
            elif not jobs[0].done.done():
                jobs[0].done.set_exception(error)
            return
        for job, outputs in zip(jobs, results, strict=True):
            if not job.done.done():
                job.done.set_result(outputs)
