"""A SavedModel in the C API of the installed TensorFlow. Its libraries load in a fraction of its Python's time."""

import ctypes
import functools
import os
import sys
import weakref
from collections.abc import Mapping, Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

_INTEGER, _SIZED = 0, 2


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([128 + value % 128]) + _varint(value >> 7)


def field(number: int, value: int | bytes) -> bytes:
    """Encode an integer, a flag or a message. Fields laid end to end are a message, in which later ones win."""
    if isinstance(value, bytes):
        return _varint(8 * number + _SIZED) + _varint(len(value)) + value
    return _varint(8 * number + _INTEGER) + _varint(value % 2**64)


_LIBRARY = "libtensorflow_cc.2.dylib" if sys.platform == "darwin" else "libtensorflow_cc.so.2"
_STRING, _STRING_BYTES, _RESOURCE_EXHAUSTED = 7, 24, 8
_NUMBERS = {1: "float32", 3: "int32", 9: "int64", 10: "bool", 19: "float16"}
_TYPES = {name: number for number, name in _NUMBERS.items()}
_FUNCTIONS: dict[str, tuple[Any, ...]] = {  # the result, then the arguments
    "TF_NewStatus": (c_void_p,),
    "TF_GetCode": (c_int, c_void_p),
    "TF_Message": (c_char_p, c_void_p),
    "TF_DeleteStatus": (None, c_void_p),
    "TF_NewGraph": (c_void_p,),
    "TF_GraphOperationByName": (c_void_p, c_void_p, c_char_p),
    "TF_DeleteGraph": (None, c_void_p),
    "TF_NewSessionOptions": (c_void_p,),
    "TF_SetConfig": (None, c_void_p, c_char_p, c_size_t, c_void_p),
    "TF_DeleteSessionOptions": (None, c_void_p),
    "TF_LoadSessionFromSavedModel": (c_void_p, *[c_void_p] * 4, c_int, *[c_void_p] * 3),
    "TF_SessionRun": (None, *[c_void_p] * 4, c_int, *[c_void_p] * 2, c_int, c_void_p, c_int, *[c_void_p] * 2),
    "TF_DeleteSession": (None, c_void_p, c_void_p),
    "TF_AllocateTensor": (c_void_p, c_int, POINTER(c_int64), c_int, c_size_t),
    "TF_TensorType": (c_int, c_void_p),
    "TF_NumDims": (c_int, c_void_p),
    "TF_Dim": (c_int64, c_void_p, c_int),
    "TF_TensorByteSize": (c_size_t, c_void_p),
    "TF_TensorData": (c_void_p, c_void_p),
    "TF_DeleteTensor": (None, c_void_p),
    "TF_StringInit": (None, c_void_p),
    "TF_StringAssignView": (None, c_void_p, c_char_p, c_size_t),
    "TF_StringGetDataPointer": (c_void_p, c_void_p),
    "TF_StringGetSize": (c_size_t, c_void_p),
}


class NativeError(RuntimeError):
    """TensorFlow refused a model or a request."""


class _Buffer(ctypes.Structure):
    _fields_ = (("data", c_char_p), ("length", c_size_t), ("deallocator", c_void_p))


class _Output(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


@functools.cache
def library() -> ctypes.CDLL | None:
    """Return the C API, or None where the installed TensorFlow has none that loads."""
    import ssl  # noqa: F401  as TensorFlow's Python does, since the library has an SSL of its own

    spec = find_spec("tensorflow")
    home = Path(spec.origin).parent if spec and spec.origin else Path(os.devnull)
    try:
        found = ctypes.CDLL(str(home / _LIBRARY))
        for name, (result, *arguments) in _FUNCTIONS.items():
            function = getattr(found, name)
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError):
        return None
    return found


class NativeSession:
    """A model's signatures, which any number of threads may run at once.

    `config` is a serialised `ConfigProto`, and `run_options` a serialised `RunOptions`.
    """

    def __init__(self, api: ctypes.CDLL, folder: Path, config: bytes, run_options: bytes) -> None:
        self._api, self._options = api, _Buffer(run_options, len(run_options))
        options, graph = api.TF_NewSessionOptions(), api.TF_NewGraph()
        try:
            _checked(api, api.TF_SetConfig, options, config, len(config))
            place = (os.fsencode(folder), (c_char_p * 1)(b"serve"), 1)
            self._session = _checked(
                api, api.TF_LoadSessionFromSavedModel, options, None, *place, graph, None
            )
            weakref.finalize(self, _close, api, self._session, os.getpid()).atexit = False
        finally:
            api.TF_DeleteGraph(graph)  # it lasts as long as the session does
            api.TF_DeleteSessionOptions(options)
        self._graph = graph

    def _tensors(self, names: Sequence[str]) -> ctypes.Array:
        parts = [name.encode().partition(b":") for name in names]
        found = [
            _Output(self._api.TF_GraphOperationByName(self._graph, op), int(at or 0)) for op, _, at in parts
        ]
        return (_Output * len(found))(*found)

    def run(self, inputs: Mapping[str, np.ndarray], outputs: Sequence[str]) -> list[np.ndarray]:
        """Return some tensors, given others."""
        api, given, found = self._api, [], (c_void_p * len(outputs))()
        try:
            for values in inputs.values():
                shape = (c_int64 * values.ndim)(*values.shape)
                if values.dtype == object:
                    given.append(
                        api.TF_AllocateTensor(_STRING, shape, values.ndim, _STRING_BYTES * values.size)
                    )
                    for place, each in zip(self._strings(given[-1]), values, strict=True):
                        api.TF_StringInit(place)
                        api.TF_StringAssignView(place, each, len(each))
                else:
                    given.append(
                        api.TF_AllocateTensor(_TYPES[values.dtype.name], shape, values.ndim, values.nbytes)
                    )
                    ctypes.memmove(api.TF_TensorData(given[-1]), values.tobytes(), values.nbytes)
            fed = (self._tensors(list(inputs)), (c_void_p * len(given))(*given), len(given))
            wanted = (self._tensors(outputs), found, len(outputs))
            _checked(
                api, api.TF_SessionRun, self._session, byref(self._options), *fed, *wanted, None, 0, None
            )
            return [self._array(tensor) for tensor in found]
        finally:
            for tensor in filter(None, (*given, *found)):
                api.TF_DeleteTensor(tensor)

    def _strings(self, tensor: int | None) -> range:
        """Return the addresses of a tensor's strings."""
        start = self._api.TF_TensorData(tensor) or 0
        return range(start, start + self._api.TF_TensorByteSize(tensor), _STRING_BYTES)

    def _array(self, tensor: int | None) -> np.ndarray:
        api = self._api
        shape = [api.TF_Dim(tensor, axis) for axis in range(api.TF_NumDims(tensor))]
        content = ctypes.string_at(api.TF_TensorData(tensor), api.TF_TensorByteSize(tensor))
        if (kind := api.TF_TensorType(tensor)) != _STRING:
            return np.frombuffer(content, _NUMBERS[kind]).reshape(shape).copy()
        # Outputs repeat a few short strings, and a short one lies in its own 24 bytes.
        _, firsts, back = np.unique(
            np.frombuffer(content, f"V{_STRING_BYTES}"), return_index=True, return_inverse=True
        )
        places = self._strings(tensor)
        distinct = [
            ctypes.string_at(api.TF_StringGetDataPointer(places[at]), api.TF_StringGetSize(places[at]))
            for at in firsts.tolist()
        ]
        return np.array(distinct, object)[back].reshape(shape)


def _checked(api: ctypes.CDLL, function: Any, *arguments: Any) -> Any:
    """Call a function whose last argument is a status."""
    status = api.TF_NewStatus()
    try:
        result = function(*arguments, status)
        if code := api.TF_GetCode(status):
            kind = MemoryError if code == _RESOURCE_EXHAUSTED else NativeError
            raise kind(api.TF_Message(status).decode(errors="replace"))
        return result
    finally:
        api.TF_DeleteStatus(status)


def _close(api: ctypes.CDLL, session: int, owner: int) -> None:
    if os.getpid() == owner:  # a forked child would wait for threads that it does not have
        _checked(api, api.TF_DeleteSession, session)
