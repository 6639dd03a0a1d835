"""Reading a SavedModel's graph without TensorFlow, and refusing one that could do more than compute."""

import functools
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory

from tp_rationale.errors import RationaleError
from tp_rationale.messages import listed, quoted

_SCHEMA = {  # the fields that we need, by TensorFlow's numbers. All are read as repeated, so that none can hide
    "SavedModel": {"meta_graphs": (2, "MetaGraph")},
    "MetaGraph": {
        "graphs": (2, "Graph"),
        "savers": (3, "Saver"),
        "collections": (4, ""),
        "signatures": (5, "Entry"),
    },
    "Saver": {"restores": (3, "")},
    "Entry": {"keys": (1, ""), "values": (2, "Signature")},
    "Signature": {"inputs": (1, "Named"), "outputs": (2, "Named")},
    "Named": {"keys": (1, ""), "values": (2, "Name")},
    "Name": {"names": (1, "")},
    "Graph": {"nodes": (1, "Node"), "libraries": (2, "Library")},
    "Library": {"functions": (1, "Function")},
    "Function": {"heads": (1, "Name"), "nodes": (3, "Node")},
    "Node": {"names": (1, ""), "ops": (2, ""), "inputs": (3, ""), "attributes": (5, "")},
}
_SAVING = {b"SaveV2", b"MergeV2Checkpoints", b"ShardedFilename"}
"""Every SavedModel has these in a function for saving its variables, which nothing may call."""
Signatures = dict[str, tuple[dict[str, str], dict[str, str]]]
"""By name, the tensors of each one's inputs and outputs."""


@functools.cache
def _saved_model() -> Any:
    file, field = descriptor_pb2.FileDescriptorProto(name="outline"), descriptor_pb2.FieldDescriptorProto
    for name, fields in _SCHEMA.items():
        described = file.message_type.add(name=name)
        for key, (number, kind) in fields.items():
            kinds: dict[str, Any] = {"type_name": kind} if kind else {"type": field.TYPE_BYTES}
            described.field.add(name=key, number=number, label=field.LABEL_REPEATED, **kinds)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("SavedModel"))


@functools.cache
def _allowed() -> set[bytes]:
    lines = Path(__file__).with_name("allowed_ops.txt").read_bytes().splitlines()
    return {op for line in lines if not line.startswith(b"#") for op in line.split()}


def _forbidden(meta: Any) -> set[bytes]:
    top = [node for graph in meta.graphs for node in graph.nodes]
    functions = [each for graph in meta.graphs for library in graph.libraries for each in library.functions]
    inner = [node for each in functions for node in each.nodes]

    def ops(nodes: Any) -> set[bytes]:
        return {op for node in nodes for op in node.ops}

    def calls(node: Any, name: bytes) -> bool:
        return any(name in each for each in node.attributes)

    found = (ops(top) - _allowed()) | (ops(inner) - _allowed() - _SAVING)
    savers = [
        name for each in functions if ops(each.nodes) & _SAVING for head in each.heads for name in head.names
    ]
    callers = [name for node in top if any(calls(node, each) for each in savers) for name in node.names]
    outputs = [each for entry in meta.signatures for value in entry.values for each in value.outputs]
    wanted = [name for each in outputs for value in each.values for name in value.names]
    wanted += [name for saver in meta.savers for name in saver.restores] + [
        n for node in top for n in node.inputs
    ]
    used = {name.lstrip(b"^").partition(b":")[0] for name in wanted}
    used |= {name for name in callers if any(name in each for each in meta.collections)}
    if used.intersection(callers) or any(calls(node, each) for node in inner for each in savers):
        found |= _SAVING & ops(inner)
    return found


def checked_signatures(folder: Path) -> Signatures:
    """Return a model's signatures, unless its graph has an op that no export of ours has."""
    try:
        metas = _saved_model().FromString((folder / "saved_model.pb").read_bytes()).meta_graphs
    except message.DecodeError as error:
        raise ValueError("saved_model.pb is not a SavedModel") from error
    if found := sorted(op.decode(errors="replace") for meta in metas for op in _forbidden(meta)):
        raise RationaleError(
            f"The graph in {folder} has ops that no model of ours uses ({listed([quoted(op) for op in found])}), and "
            "an op can read or write files. It was not run. Get the model from a source that you trust, or if a "
            "plug-in added them, build it from other layers."
        )

    def tensors(entries: Any) -> dict[str, str]:
        return {each.keys[0].decode(): each.values[0].names[0].decode() for each in entries}

    return {
        entry.keys[0].decode(): (tensors(entry.values[0].inputs), tensors(entry.values[0].outputs))
        for meta in metas
        for entry in meta.signatures
        if not entry.keys[0].startswith(b"_")
    }
