"""What `program.Fork` imports once for all its processes. No op has run when they are forked."""

import gc
import importlib

from tp_rationale.runtime import load_tensorflow

gc.set_threshold(200_000)
load_tensorflow()
for name in ("pipeline", "store.export", "training.preparation"):
    importlib.import_module(f"tp_rationale.{name}")
gc.freeze()
