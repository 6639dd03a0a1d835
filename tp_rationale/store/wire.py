"""The little of protocol buffers that the C API needs. Their classes come only with TensorFlow's Python."""

import io
from collections.abc import Iterator

_INTEGER, _SIZED = 0, 2


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([128 + value % 128]) + _varint(value >> 7)


def field(number: int, value: int | bytes) -> bytes:
    """Encode an integer, a flag or a message. Fields laid end to end are a message, in which later ones win."""
    if isinstance(value, bytes):
        return _varint(8 * number + _SIZED) + _varint(len(value)) + value
    return _varint(8 * number + _INTEGER) + _varint(value % 2**64)


def contents(message: bytes, number: int) -> Iterator[bytes]:
    """Yield the strings or messages in one field, of a message that has no field of a fixed size."""
    stream = io.BytesIO(message)

    def integer() -> int:
        byte = stream.read(1)[0]
        return byte if byte < 128 else byte - 128 + (integer() << 7)

    while stream.tell() < len(message):
        found, kind = divmod(integer(), 8)
        content = stream.read(integer()) if kind == _SIZED else integer()
        if found == number and isinstance(content, bytes):
            yield content


def entries(message: bytes, number: int) -> dict[str, bytes]:
    """Return a field that maps strings to messages."""
    return {next(contents(each, 1)).decode(): next(contents(each, 2)) for each in contents(message, number)}
