"""Loading TensorFlow without its start-up chatter, and set up for many small ops."""

import ctypes
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def silenced_stderr() -> Iterator[None]:
    """Discard what native code writes to standard error, for which it has no switch."""
    try:
        saved = os.dup(2)
    except OSError:
        yield
        return
    try:
        with open(os.devnull, "w") as sink:  # noqa: PTH123
            os.dup2(sink.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _keep_freed_memory() -> None:
    """Have glibc reuse a step's buffers. Handing them back to the system costs a third of a step's time."""
    trim_threshold, top_pad, mmap_threshold, arena_max = -1, -2, -3, -8
    settings = {trim_threshold: 2**29, top_pad: 2**26, mmap_threshold: 2**25, arena_max: 1}
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting, value in settings.items():
            mallopt(setting, value)


def load_tensorflow(large_matrices: bool = False) -> None:
    """Import TensorFlow, unless the caller already has. Variables that the user has set are respected.

    oneDNN is faster on a transformer's `large_matrices`, and slower on an LSTM's small ones.
    """
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", str(int(large_matrices)))
    _keep_freed_memory()
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") != "3":
        return
    with silenced_stderr():
        import tensorflow as tf

        tf.config.list_physical_devices()
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)
