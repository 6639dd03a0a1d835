"""Running an exported graph, as TF Serving does. TensorFlow's Python is imported only if its C API will not load."""

import os
import sys
from collections import deque
from collections.abc import Container, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tp_rationale import runtime
from tp_rationale.errors import RationaleError
from tp_rationale.store import c_api
from tp_rationale.store.c_api import field
from tp_rationale.store.graph_check import checked_signatures
from tp_rationale.store.metadata import REMEDY, Metadata, read_metadata
from tp_rationale.text.characters import utf8

Outputs = dict[str, np.ndarray]
Spans = Sequence[Sequence[int]]
DEFAULT = "serving_default"
NOTHING_KNOWN: Outputs = {"keys": np.zeros(0, np.int64), "vectors": np.zeros((0, 0), np.float16)}
"""The stored vectors that `units` is given, unless `recall` has some."""
_BATCH_BYTES, _BATCH_TEXTS = 100_000, 384
_TRANSFORMER_BYTES = 40_000
_LONG_BATCH_BYTES, _LONG_BATCH_TEXTS = 800_000, 32
"""A step of the BiLSTM costs nearly as much for one text as for several, so long texts still go together."""
_MOST_THREADS = 8

# Fields of TensorFlow's ConfigProto and RunOptions, by their numbers.
_SOFT_PLACEMENT, _OWN_THREADS, _ONE_THREAD_AN_OP = field(7, True), field(9, True), field(2, 1)
_NO_GRAPPLER, _INLINED = field(10, field(10, field(19, True))), field(10, field(3, field(4, True)))
"""Grappler takes seconds, and saves little. A function that is not inlined would bring it back."""
_IN_THE_CALLER = field(3, -1)
"""Most ops take less time than handing them to another thread. Whole batches run side by side instead."""


def has_transformer(metadata: Metadata) -> bool:
    """Say whether a model has one, and so spends its time on large matrices."""
    stored = metadata["config"]  # the settings' own class would import more, and slow the start
    encoders = (stored.get("encoder"), stored.get("generator_encoder"))
    return bool("transformer" in encoders or stored.get("teacher_vote") or metadata.get("encoders"))


def _threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("TF_NUM_INTEROP_THREADS", "")
    return (asked.isdecimal() and int(asked)) or min(cores, _MOST_THREADS)


_never_closed: list[object] = []


class _PythonSession:
    """What `c_api.NativeSession` is, through TensorFlow's Python. Without a `config` it has the process's own."""

    def __init__(self, folder: Path, config: bytes | None) -> None:
        import tensorflow as tf

        self._options = tf.compat.v1.RunOptions.FromString(_IN_THE_CALLER)
        self._session = tf.compat.v1.Session(
            graph=tf.Graph(), config=config and tf.compat.v1.ConfigProto.FromString(config)
        )
        self._owner = os.getpid()
        try:
            with self._session.graph.as_default():
                tf.compat.v1.saved_model.loader.load(self._session, ["serve"], str(folder))
        except tf.errors.OpError as error:
            raise RuntimeError(error.message) from error

    def __del__(self) -> None:
        if getattr(self, "_owner", None) not in (None, os.getpid()):
            _never_closed.append(self._session)  # a forked child would wait for threads that it does not have

    def run(self, inputs: Mapping[str, np.ndarray], outputs: Sequence[str]) -> list[np.ndarray]:
        return self._session.run(outputs, inputs, self._options)


def _open(folder: Path, large_matrices: bool) -> c_api.NativeSession | _PythonSession:
    config = _SOFT_PLACEMENT + _OWN_THREADS + _NO_GRAPPLER + _INLINED
    if runtime.prepare(large_matrices) and not large_matrices:
        config += _ONE_THREAD_AN_OP
    with runtime.quietly():
        if not (api := c_api.library()):
            runtime.load_tensorflow(large_matrices)
        # Where TensorFlow's Python is in use, it knows the user's choice of GPUs and of their memory.
        if "tensorflow" in sys.modules and runtime.tf.config.list_physical_devices("GPU"):
            return _PythonSession(folder, None)
        return (
            c_api.NativeSession(api, folder, config, _IN_THE_CALLER)
            if api
            else _PythonSession(folder, config)
        )


class Session:
    """A SavedModel's signatures in a session, which loads faster than its Python objects do."""

    def __init__(self, folder: Path, metadata: Metadata | None = None) -> None:
        self.process = os.getpid()
        self._transformer = has_transformer(metadata or read_metadata(folder))
        try:
            self.signatures = checked_signatures(folder)
            with runtime.in_session():
                self._session = _open(folder, self._transformer)
        except (OSError, RuntimeError, ValueError) as error:
            raise RationaleError(
                f"The installed TensorFlow cannot load the model in {folder} "
                f"({str(error).strip().partition(chr(10))[0][:200]}). {REMEDY}"
            ) from error
        self.outputs = list(self.signatures[DEFAULT][1])

    def run(
        self,
        texts: Sequence[bytes],
        names: Container[str] | None = None,
        signature: str = DEFAULT,
        spans: Sequence[Spans] | None = None,
        **others: np.ndarray,
    ) -> Outputs:
        """Answer one batch, with all the outputs or with those among `names`. `read` takes each text's `spans`."""
        inputs, outputs = self.signatures[signature]
        wanted = {name: tensor for name, tensor in outputs.items() if names is None or name in names}
        given = NOTHING_KNOWN | others | {"text": np.array(texts, object)}
        if spans is not None:
            padded = np.full((2, len(spans), max([1, *map(len, spans)])), -1, np.int32)
            for row, own in enumerate(spans):
                padded[:, row, : len(own)] = np.reshape(own, (-1, 2)).T
            given |= {"starts": padded[0], "ends": padded[1]}
        fed = {tensor: given[name] for name, tensor in inputs.items()}
        with runtime.in_session():
            return dict(zip(wanted, self._session.run(fed, list(wanted.values())), strict=True))

    def plan(self, sizes: Sequence[int]) -> Iterator[list[int]]:
        """Yield batches of similar length, as indices of texts that have these numbers of bytes."""
        order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
        start = 0
        while start < len(order):
            longest = sizes[order[start]] + 1
            size = max(_BATCH_BYTES // longest, min(_LONG_BATCH_BYTES // longest, _LONG_BATCH_TEXTS))
            size = min(max(_TRANSFORMER_BYTES // longest if self._transformer else size, 1), _BATCH_TEXTS)
            yield order[start : start + size]
            start += size

    def batches(
        self,
        texts: Sequence[str],
        names: Container[str] | None = None,
        signature: str = DEFAULT,
        spans: Sequence[Spans] | None = None,
        **others: np.ndarray,
    ) -> Iterator[tuple[list[int], Outputs]]:
        """Answer any number of texts, a batch to a core. Yield each batch with its texts' indices."""
        encoded, threads = [utf8(text) for text in texts], _threads()
        plan = list(self.plan([len(text) for text in encoded]))

        def answer(rows: list[int]) -> tuple[list[int], Outputs]:
            own = spans and [spans[row] for row in rows]
            return rows, self.run([encoded[row] for row in rows], names, signature, own, **others)

        if threads == 1 or len(plan) == 1:
            yield from map(answer, plan)
            return
        pool, waiting = ThreadPoolExecutor(threads), deque[Future]()
        try:
            for rows in plan:
                waiting.append(pool.submit(answer, rows))
                if len(waiting) > 2 * threads:
                    yield waiting.popleft().result()
            yield from (each.result() for each in waiting)
        finally:
            pool.shutdown(cancel_futures=True)
