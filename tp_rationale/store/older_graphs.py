"""Graphs of formats 1 and 2. They can only answer a text, and their review thresholds are constants."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tp_rationale.errors import RationaleError
from tp_rationale.runtime import tf
from tp_rationale.store.session import Spans
from tp_rationale.store.stored import StoredModel

_ENTITY = re.compile(r"<e([12])>.*?</e\1>", re.DOTALL)
_SCOPE = "required_confidence/"
_DOUBT = ("Less", "Max", "SelectV2", "Softmax")
"""The ops that decide doubt, from the last back: `max(where(ok, softmax(...), 0)) < threshold`."""


def _only(text: str, spans: Spans, entities: bool) -> str:
    """Return a text with spaces in place of all but some spans, and of a relation's entities."""
    kept = [" "] * len(text)
    for start, end in [*spans, *(found.span() for found in _ENTITY.finditer(text) if entities)]:
        kept[start:end] = text[start:end]
    return "".join(kept)


def read_alone(model: StoredModel, texts: Sequence[str], spans: Sequence[Spans]) -> np.ndarray:
    """Return the outputs `[N, T, C]` behind the answers to texts that have the chosen words alone."""
    targets, entities = model.targets, model.metadata["config"]["task"] == "relation"
    outputs = np.zeros((len(texts), len(targets), targets.width), np.float32)
    alone = [_only(text, own, entities) for text, own in zip(texts, spans, strict=True)]
    for rows, found in model.served.batches(alone, ("probabilities", "value")):
        for number, target in enumerate(targets):
            if target.labels:
                chances = found["probabilities"].reshape(len(rows), len(targets), -1)[:, number]
                outputs[rows, number] = target.temperature * np.log(np.maximum(chances, 1e-30))
            else:
                values = found["value"].reshape(len(rows), -1)[:, number]
                outputs[rows, number, 0] = (values - target.mean) / target.spread
    return outputs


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
    from tensorflow.core.framework import node_def_pb2

    nodes: list[Any] = []

    def add(op: str, *inputs: str, value: Any = None, **types: "tf.DType") -> str:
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


def rewrite_thresholds(folder: Path, thresholds: np.ndarray) -> None:
    """Put `thresholds [T, C]` in place of the constants."""
    from tensorflow.core.protobuf import saved_model_pb2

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
