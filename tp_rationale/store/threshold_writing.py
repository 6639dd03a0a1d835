"""Putting other review thresholds into an export. Nothing else in it changes, whichever release wrote it."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import node_def_pb2
from tensorflow.core.protobuf import saved_model_pb2

from tp_rationale.errors import RationaleError
from tp_rationale.targets import Targets

_VARIABLE = "{}/.ATTRIBUTES/VARIABLE_VALUE"
_SCOPE = "required_confidence/"
_DOUBT = ("Less", "Max", "SelectV2", "Softmax")
"""The ops that decide doubt, from the last back: `max(where(ok, softmax(...), 0)) < threshold`."""


def _doubts(function: Any) -> list[tuple[Any, str]]:
    """Return each comparison of a confidence with its threshold, and the name of its probabilities."""
    nodes = {node.name: node for node in function.node_def}

    def follows(node: Any, ops: tuple[str, ...]) -> bool:
        if node is None or node.op != ops[0]:
            return False
        return len(ops) == 1 or any(follows(nodes.get(name.split(":")[0]), ops[1:]) for name in node.input)

    found = [node for node in function.node_def if follows(node, _DOUBT)]
    return [(node, nodes[node.input[0].split(":")[0]].input[0]) for node in found]


def _lookup(probabilities: str, thresholds: np.ndarray) -> list[Any]:
    """Return nodes whose last gives the threshold of each likeliest class."""
    nodes: list[Any] = []

    def add(op: str, *inputs: str, value: Any = None, **types: tf.DType) -> str:
        node = node_def_pb2.NodeDef(name=f"{_SCOPE}{len(nodes)}", op=op, input=inputs)
        if value is not None:
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value, types["dtype"]))
        for name, kind in types.items():
            node.attr[name].type = kind.as_datatype_enum
        nodes.append(node)
        return f"{node.name}:{'z' if op == 'AddV2' else 'output'}:0"

    last, first = (add("Const", value=axis, dtype=tf.int32) for axis in (-1, 0))
    starts = add("Const", value=np.arange(len(thresholds)) * thresholds.shape[1], dtype=tf.int64)
    table = add("Const", value=thresholds.ravel(), dtype=tf.float32)
    answers = add("ArgMax", probabilities, last, T=tf.float32, Tidx=tf.int32, output_type=tf.int64)
    places = add("AddV2", answers, starts, T=tf.int64)
    add("GatherV2", table, places, first, Tparams=tf.float32, Tindices=tf.int64, Taxis=tf.int32)
    return nodes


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


def _rewrite_graph(folder: Path, thresholds: np.ndarray) -> None:
    path = folder / "saved_model.pb"
    saved = saved_model_pb2.SavedModel.FromString(path.read_bytes())
    functions = saved.meta_graphs[0].graph_def.library.function
    places = [(function, *doubt) for function in functions for doubt in _doubts(function)]
    if not places:
        raise RationaleError(
            "This model's graph has no review threshold to set. Train it again with --required-accuracy."
        )
    for function, comparison, probabilities in places:
        nodes = _lookup(probabilities, thresholds)
        comparison.input[1] = f"{nodes[-1].name}:output:0"
        for earlier in [node for node in function.node_def if node.name.startswith(_SCOPE)]:
            function.node_def.remove(earlier)
        function.node_def.extend(nodes)
    path.write_bytes(saved.SerializeToString(deterministic=True))


def set_thresholds(folder: Path, targets: Targets, format_version: int) -> None:
    """Have an export follow the targets' thresholds. Before format 3 they were constants in its graph."""
    if format_version < 3:
        _rewrite_graph(folder, targets.thresholds)
    else:
        _set_variables(folder, thresholds=targets.thresholds, offsets=targets.offsets)
    (folder / "fingerprint.pb").unlink(missing_ok=True)  # it is optional, and no longer true
