"""What the tasks and the threads of one process share, so that it loads a model once."""

import os
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")
_MOST_KEPT = 4
_locks: dict[int, threading.RLock] = {}
_kept: dict[Hashable, Any] = {}


def loading() -> threading.RLock:
    """Return the lock around loading. A forked child has a new one, since its parent's may have been held."""
    return _locks.setdefault(os.getpid(), threading.RLock())


def once(key: Hashable, load: Callable[[], T]) -> T:
    """Return what `load` gave for this key before. The last few are kept, though no task holds them."""
    with loading():
        found = _kept[key] = _kept.pop(key, None) or load()
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
        return found
