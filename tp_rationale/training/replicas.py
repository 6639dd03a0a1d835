"""Running one step on one device, on several, or on the workers that `TF_CONFIG` names."""

import contextlib
import functools
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tp_rationale.encoders.noise import fork
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.game.batch import Batch, Controls
from tp_rationale.game.step import Report
from tp_rationale.inference.feeder import loose_signature
from tp_rationale.training.checkpoints import digest
from tp_rationale.training.cluster import worker_number

Step = Callable[[Batch, Controls, tf.Tensor], Report]
HUB_DIFFERS = (
    "The workers did not get the same pretrained models, as when only some can reach the Hugging Face hub. "
    "Give all of them the same cache, or set vectors=corpus."
)
_LOST_CONTACT = (
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.DeadlineExceededError,
    tf.errors.UnavailableError,
)


class Replicas:
    """A `tf.distribute` strategy, and this process's place in it."""

    def __init__(self, strategy: tf.distribute.Strategy, worker: int = 0) -> None:
        self.strategy, self.worker = strategy, worker
        self.count: int = strategy.num_replicas_in_sync
        self.local = len(strategy.extended.worker_devices) if self.count > 1 else 1
        self.workers = self.count // self.local

    @property
    def chief(self) -> bool:
        """Whether this process is the one that writes."""
        return self.worker == 0

    def describe(self) -> str:
        """Say which devices take the steps, such as `2 GPUs`."""
        kind = "GPU" if tf.config.list_logical_devices("GPU") else "CPU"
        devices = f"the {kind}" if self.local == 1 else f"{self.local} {kind}s"
        return devices if self.workers == 1 else f"{devices} of each of {self.workers} workers"

    def gather(self, value: float) -> list[float]:
        """Return every worker's value, the chief's first. It waits until all of them have called it."""
        if self.workers == 1:
            return [value]
        mine = np.zeros(self.workers)
        mine[self.worker] = value / self.local
        return self._sum(mine).numpy().tolist()

    @functools.cached_property
    def _sum(self) -> Callable[[np.ndarray], tf.Tensor]:
        def total(values: tf.Tensor) -> tf.Tensor:
            return self.strategy.reduce("SUM", self.strategy.run(tf.identity, (values,)), axis=None)

        return tf.function(
            total, input_signature=[tf.TensorSpec([self.workers], tf.float64)], autograph=False
        )

    def agree(self, value: Any, otherwise: str) -> None:
        """Stop every worker unless all hold the same JSON value. Their gradients would not belong together."""
        if len({round(each) for each in self.gather(int(digest(value)[:10], 16))}) > 1:
            raise UsageError(otherwise)

    @contextlib.contextmanager
    def watch(self) -> Iterator[None]:
        """Turn a lost worker, or a device with no memory left, into a message for the user."""
        try:
            yield
        except tf.errors.ResourceExhaustedError as error:
            raise RationaleError("Out of memory. Lower batch_words, batch_size or max_length.") from error
        except _LOST_CONTACT as error:
            if self.workers == 1:
                raise
            raise RationaleError(
                "Another worker has stopped or cannot be reached. Start every worker again with --resume."
            ) from error

    def share(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return this worker's rows of a batch, and 0.0 for those that only even out the replicas."""
        size = -(-len(rows) // self.count) * self.local
        place = np.arange(self.worker * size, (self.worker + 1) * size)
        return rows[place % len(rows)], (place < len(rows)).astype(np.float32)

    def compile(self, step: Step, example: Batch) -> Step:
        """Return `step` as one `tf.function` that runs on every replica, each with its own seed."""

        def on_replica(batch: Batch, controls: Controls, seed: tf.Tensor) -> Report:
            replica = tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group, tf.int32)
            return step(batch.shard(replica % self.local, self.local), controls, fork(seed, 100 + replica))

        def run(batch: Batch, controls: Controls, seed: tf.Tensor) -> Report:
            if self.count == 1:
                return step(batch, controls, seed)
            reports = self.strategy.run(
                tf.autograph.experimental.do_not_convert(on_replica), (batch, controls, seed)
            )
            return {name: self.strategy.reduce("SUM", value, axis=None) for name, value in reports.items()}

        widths = {
            name: tf.TensorSpec([None, *values.shape[1:]])
            for name in ("targets", "full_text", "guess", "ratings")
            if (values := getattr(example, name)) is not None
        }
        batch = loose_signature((example,))[0]._replace(**widths)
        signature = [
            batch,
            Controls(*[tf.TensorSpec([])] * len(Controls._fields)),
            tf.TensorSpec([2], tf.int32),
        ]
        return tf.function(run, input_signature=signature, autograph=False)


@functools.cache
def find_replicas() -> Replicas:
    """Use the workers in `TF_CONFIG`, or else this machine's GPUs or logical CPUs. Call it before any op."""
    if (worker := worker_number()) is not None:
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
        # TensorFlow has taken SIGTERM for a notice of pre-emption, and would train on through it.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM) or signal.SIG_DFL)
        return Replicas(strategy, worker)
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return Replicas(
        tf.distribute.MirroredStrategy(devices) if len(devices) > 1 else tf.distribute.get_strategy()
    )
