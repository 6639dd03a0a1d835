"""Putting other review thresholds into an export. Nothing else in it changes, whichever release wrote it."""

from pathlib import Path

import numpy as np
import tensorflow as tf

from tp_rationale.store.older_graphs import rewrite_thresholds
from tp_rationale.targets import Targets

_VARIABLE = "{}/.ATTRIBUTES/VARIABLE_VALUE"


def _set_variables(folder: Path, **variables: np.ndarray) -> None:
    prefix = str(folder / "variables" / "variables")
    reader = tf.train.load_checkpoint(prefix)
    values = {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}
    values |= {_VARIABLE.format(name): each for name, each in variables.items()}
    tensors = [tf.constant(each) for each in values.values()]
    try:
        tf.raw_ops.SaveV2(
            prefix=prefix, tensor_names=list(values), shape_and_slices=[""] * len(values), tensors=tensors
        )
    except tf.errors.OpError as error:
        raise OSError(error.message.strip().splitlines()[-1][-120:]) from error


def set_thresholds(folder: Path, targets: Targets, older_graph: bool) -> None:
    """Have an export follow the targets' thresholds."""
    if older_graph:
        rewrite_thresholds(folder, targets.thresholds)
    else:
        _set_variables(folder, thresholds=targets.thresholds, offsets=targets.offsets)
    (folder / "fingerprint.pb").unlink(missing_ok=True)  # it is optional, and no longer true
