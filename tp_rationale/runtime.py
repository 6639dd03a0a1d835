"""Loading TensorFlow quickly and quietly, set up for many small ops, and only where it cannot hang."""

import atexit
import ctypes
import gc
import importlib
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tp_rationale.errors import RationaleError

_UNUSED = ("matplotlib", "pandas", "scipy.signal")
"""Keras and scikit-learn import these wherever they are installed, for features that we never call."""
_hidden: list[str] = []


def claim() -> None:
    """Say that no other program lives in this process."""
    # Imports and tracing make millions of objects that stay. Looking for garbage among them takes seconds,
    # once as they are made and once more at the exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    _hidden[:] = _UNUSED


@contextmanager
def lean_imports() -> Iterator[None]:
    """Have libraries that are imported here do without their unused extras. Those can still be imported later."""
    absent = [name for name in _hidden if name not in sys.modules]
    sys.modules.update(dict.fromkeys(absent))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]


_OWN_POOLS = "TF_OVERRIDE_GLOBAL_THREADPOOL"


def _python_has_started() -> bool:
    """Tell whether TensorFlow's Python has made its threads. From then on it refuses to change their number."""
    if not (threads := getattr(getattr(sys.modules.get("tensorflow"), "config", None), "threading", None)):
        return False
    before = threads.get_inter_op_parallelism_threads()
    try:
        threads.set_inter_op_parallelism_threads(before + 1)
    except RuntimeError:
        return True
    threads.set_inter_op_parallelism_threads(before)
    return False


@dataclass
class _Process:
    """A forked child has its parent's TensorFlow without the threads, and would wait for them for ever."""

    own_pools: bool = False
    """Whether each new session starts all its threads itself."""
    prepared: bool = False
    served: bool = False
    calls: list[None] = field(default_factory=list)
    """One for each thread that is inside a session now, and may hold its locks."""
    sessions_hang: bool = False
    python_hangs: bool = False

    def forked(self) -> None:
        started = _python_has_started()
        self.sessions_hang |= bool(self.calls) or ((started or self.served) and not self.own_pools)
        self.python_hangs |= started or self.sessions_hang


_process = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process.forked)


def _refuse_if(hangs: bool) -> None:
    if hangs:
        raise RationaleError(
            "This process was forked from one in which TensorFlow had run, so it would hang here. Start workers "
            'with multiprocessing.get_context("spawn") or "forkserver", or fork before the model is first used.'
        )


@contextmanager
def in_session() -> Iterator[None]:
    """Enclose the loading or a run of a serving graph."""
    _refuse_if(_process.sessions_hang)
    _process.served = True
    _process.calls.append(None)
    try:
        yield
    finally:
        _process.calls.pop()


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


def prepare(large_matrices: bool = False) -> bool:
    """Set what TensorFlow's libraries read as they load. Variables that the user has set are respected.

    oneDNN is faster on a transformer's `large_matrices`, and slower on an LSTM's small ones.
    Return whether a session may choose its number of threads, without choosing for the whole process.
    """
    if not _process.prepared and "tensorflow" not in sys.modules:
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", str(int(large_matrices)))
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        _process.own_pools = os.environ.setdefault(_OWN_POOLS, "1") == "1"
        _keep_freed_memory()
    _process.prepared = True
    return _process.own_pools


def quietly() -> AbstractContextManager[None]:
    """Hide TensorFlow's start-up chatter, unless the user has asked for its logs."""
    return silenced_stderr() if os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "3" else nullcontext()


@contextmanager
def plain_graphs() -> Iterator[None]:
    """Run graphs without Grappler, which takes seconds and makes ours no faster."""
    before = tf.config.optimizer.get_experimental_options().get("disable_meta_optimizer", False)
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": before})


def load_tensorflow(large_matrices: bool = False) -> None:
    """Import TensorFlow's Python, unless the caller already has."""
    _refuse_if(_process.python_hangs)
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    prepare(large_matrices)
    if "tensorflow" in sys.modules:
        return
    with quietly(), lean_imports():
        tf.config.list_physical_devices()
    if os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "3":
        for name in ("tensorflow", "absl"):
            logging.getLogger(name).setLevel(logging.ERROR)


class _Deferred:
    def __getattr__(self, name: str) -> object:
        return getattr(importlib.import_module("tensorflow"), name)


if TYPE_CHECKING:
    import tensorflow as tf
else:
    tf = _Deferred()
    """For modules that `explain` imports, and that need TensorFlow only in training."""
