"""A SavedModel's signatures as TF Serving's metadata lists them, read without TensorFlow."""

from pathlib import Path
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

_TYPES = {
    0: "DT_INVALID",
    1: "DT_FLOAT",
    3: "DT_INT32",
    7: "DT_STRING",
    9: "DT_INT64",
    10: "DT_BOOL",
    19: "DT_HALF",
}


def _all(message: bytes, number: int) -> list[Any]:
    """Return the values of a field, by its number in TensorFlow's meta_graph.proto or tensor_shape.proto."""
    return [each.data for each in UnknownFieldSet(Empty.FromString(message)) if each.field_number == number]


def _one(message: bytes, number: int, default: Any = b"") -> Any:
    return [default, *_all(message, number)][-1]


def _map(message: bytes, number: int) -> list[tuple[str, bytes]]:
    return [(_one(entry, 1).decode(), _one(entry, 2)) for entry in _all(message, number)]


def _tensor(info: bytes) -> dict[str, Any]:
    shape = _one(info, 3)
    sizes = [_one(dim, 1, 0) for dim in _all(shape, 2)]
    dims = [{"size": str(size if size < 2**63 else size - 2**64), "name": ""} for size in sizes]
    return {
        "dtype": _TYPES[_one(info, 2, 0)],
        "tensor_shape": {"dim": dims, "unknown_rank": bool(_one(shape, 3, 0))},
        "name": _one(info, 1).decode(),
    }


def signature_defs(folder: Path) -> dict[str, Any]:
    """Return each signature by its name, in protobuf's JSON form."""
    meta_graph = _one((folder / "saved_model.pb").read_bytes(), 2)
    return {
        name: {
            "inputs": {key: _tensor(info) for key, info in _map(signature, 1)},
            "outputs": {key: _tensor(info) for key, info in _map(signature, 2)},
            "method_name": _one(signature, 3).decode(),
            "defaults": {},
        }
        for name, signature in _map(meta_graph, 5)
    }
