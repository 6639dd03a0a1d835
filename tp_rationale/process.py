"""Shortcuts for a process that is ours alone, as the command line's is. A caller's Python is left as it is."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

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
