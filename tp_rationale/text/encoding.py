"""Python strings to the bytes that the graph takes."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")


def utf8(text: str) -> bytes:
    """Encode a text. A lone surrogate becomes one replacement character, so offsets still hold."""
    return _SURROGATE.sub("\ufffd", text).encode()
