"""This process's place among the workers that `TF_CONFIG` names. Nothing here imports TensorFlow."""

import json
import os

from tp_rationale.errors import UsageError

_JOBS = ("chief", "worker")


def worker_number() -> int | None:
    """Return 0 for the chief and 1, 2, ... for the other workers, or None for a process on its own."""
    try:
        described = json.loads(os.environ.get("TF_CONFIG") or "{}")
        cluster = described.get("cluster", {})
        if others := cluster.keys() - set(_JOBS):
            raise ValueError(f"only a chief and workers take part, got {', '.join(sorted(others))}")
        if not all(isinstance(addresses, list) for addresses in cluster.values()):
            raise ValueError("each job needs a list of addresses")
        tasks = [(job, index) for job in _JOBS for index in range(len(cluster.get(job, [])))]
        if len(tasks) < 2:
            return None
        task = described.get("task", {})
        place = task.get("type"), int(task.get("index", -1))
        if place not in tasks:
            raise ValueError("its task is missing or is not in its cluster")
        return tasks.index(place)
    except (ValueError, TypeError, AttributeError) as error:
        raise UsageError(
            f"TF_CONFIG does not describe a cluster ({error}). Unset it, or write it as "
            '{"cluster": {"worker": ["host1:2222", "host2:2222"]}, "task": {"type": "worker", "index": 0}}.'
        ) from error
