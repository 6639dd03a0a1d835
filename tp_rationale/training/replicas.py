"""Running one step on one device, on several, or on the workers that `TF_CONFIG` names."""

import functools
import json
import os
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tp_rationale.errors import UsageError
from tp_rationale.game.batch import Batch, Dials
from tp_rationale.game.step import Report
from tp_rationale.inference.reader import loose_signature
from tp_rationale.players.noise import fork

Step = Callable[[Batch, Dials, tf.Tensor], Report]


class Replicas:
    """A `tf.distribute` strategy, and this process's place in it."""

    def __init__(self, strategy: tf.distribute.Strategy, worker: int = 0) -> None:
        self.strategy, self.worker = strategy, worker
        self.count: int = strategy.num_replicas_in_sync
        self.local = len(strategy.extended.worker_devices) if self.count > 1 else 1

    @property
    def chief(self) -> bool:
        """Whether this process is the one that writes."""
        return self.worker == 0

    def share(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return this worker's rows of a batch, and 0.0 for those that only even out the replicas."""
        size = -(-len(rows) // self.count) * self.local
        place = np.arange(self.worker * size, (self.worker + 1) * size)
        return rows[place % len(rows)], (place < len(rows)).astype(np.float32)

    def compile(self, step: Step, example: Batch) -> Step:
        """Return `step` as one `tf.function` that runs on every replica, each with its own seed."""

        def on_replica(batch: Batch, dials: Dials, seed: tf.Tensor) -> Report:
            replica = tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group, tf.int32)
            return step(batch.shard(replica % self.local, self.local), dials, fork(seed, 100 + replica))

        def run(batch: Batch, dials: Dials, seed: tf.Tensor) -> Report:
            if self.count == 1:
                return step(batch, dials, seed)
            reports = self.strategy.run(
                tf.autograph.experimental.do_not_convert(on_replica), (batch, dials, seed)
            )
            return {name: self.strategy.reduce("SUM", value, axis=None) for name, value in reports.items()}

        widths = {
            name: tf.TensorSpec([None, getattr(example, name).shape[1]])
            for name in ("truth", "targets", "full_text", "ratings")
        }
        batch = loose_signature((example,))[0]._replace(**widths)
        signature = [batch, Dials(*[tf.TensorSpec([])] * 3), tf.TensorSpec([2], tf.int32)]
        return tf.function(run, input_signature=signature, autograph=False)


@functools.cache
def find_replicas() -> Replicas:
    """Use the workers in `TF_CONFIG`, or else this machine's GPUs or logical CPUs. Call it before any op."""
    try:
        described = json.loads(os.environ.get("TF_CONFIG") or "{}")
        cluster = described.get("cluster", {})
        chiefs = len(cluster.get("chief", []))
        if chiefs + len(cluster.get("worker", [])) > 1:
            task = described["task"]
            worker = int(task["index"]) + (chiefs if task["type"] == "worker" else 0)
            return Replicas(tf.distribute.MultiWorkerMirroredStrategy(), worker)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(
            f"TF_CONFIG does not describe a cluster ({error}). Unset it, or write it as "
            '{"cluster": {"worker": ["host1:2222", "host2:2222"]}, "task": {"type": "worker", "index": 0}}.'
        ) from error
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return Replicas(
        tf.distribute.MirroredStrategy(devices) if len(devices) > 1 else tf.distribute.get_strategy()
    )
