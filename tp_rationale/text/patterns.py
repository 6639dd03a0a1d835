r"""A user's regular expression, as RE2 runs it in the graph.

RE2 takes `\w`, `\d` and `\s` for ASCII and a line's end for `\n` alone. People mean more, so a pattern is
widened before it is used.
"""

import functools
import re

import tensorflow as tf

from tp_rationale.errors import UsageError
from tp_rationale.messages import printable, quoted
from tp_rationale.runtime import silenced_stderr
from tp_rationale.text.flat import encode, places, take
from tp_rationale.text.tokenizer import Characters

_MARKER = b"\xff"
"""No UTF-8 text has this byte."""
_IN_CLASS = {
    r"\w": r"\pL\pM\p{Pc}\pN",
    r"\W": r"\pZ\pS\pC\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}",
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\s": r"\s\v\x85\pZ",
}
_OUTSIDE = {
    **{escape: f"[{members}]" for escape, members in _IN_CLASS.items()},
    **{escape.upper(): f"[^{_IN_CLASS[escape]}]" for escape in (r"\w", r"\s")},
    r"\n": r"(?:\r?\n)",
    r"\Z": r"\z",
    "$": r"(?:\r?$|\r?\n\z)",
}
_ESCAPE = r"\\u[0-9a-fA-F]{4}|\\."
_PART = re.compile(
    rf"\\Q.*?(?:\\E|\Z)|(?P<members>\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\])|{_ESCAPE}|\$", re.DOTALL
)
_REMEDIES = {
    r"\(\?<?[=!]": "RE2 cannot look ahead or behind. Match the text around it too, or leave that part out.",
    r"\\[1-9]|\(\?P=": "RE2 has no backreferences. Write the repeated part out.",
    r"\{\d*,?\d{3,}\}": "Write + in place of a large count.",
    "": "Correct it, with a backslash before a sign that stands for itself, or give plain words to --ignore.",
}


def _escape(escape: str, wider: dict[str, str]) -> str:
    return rf"\x{{{escape[2:]}}}" if len(escape) == 6 and escape[1] == "u" else wider.get(escape, escape)


def _boundary(before: str, after: str) -> str:
    r"""Return what stands for a `\b`, which to RE2 lies beside an ASCII letter or digit only."""
    if before.endswith((r"\w+", r"\w*")) or after.startswith((r"\w+", r"\w*")):
        return ""  # the run of letters reaches the boundary by itself
    beside = before[-1:] + after[:1]
    return r"\B" if any(each.isalpha() and not each.isascii() for each in beside) else r"\b"


def _widen(part: re.Match[str]) -> str:
    if part["members"]:
        return re.sub(_ESCAPE, lambda escape: _escape(escape[0], _IN_CLASS), part[0])
    if part[0] == r"\b":
        return _boundary(part.string[: part.start()], part.string[part.end() :])
    return _escape(part[0], _OUTSIDE)


@functools.cache
def compiled(pattern: str) -> bytes:
    """Return the pattern that RE2 is given, or refuse one that it cannot run."""
    widened = _PART.sub(_widen, pattern).encode(errors="replace")
    try:
        with tf.init_scope(), silenced_stderr():
            tf.strings.regex_full_match("", widened)
    except tf.errors.InvalidArgumentError as error:
        fault = re.split(r": | \[Op:", error.message.rpartition(", error: ")[2])[0]
        remedy = next(remedy for sign, remedy in _REMEDIES.items() if re.search(sign, pattern))
        raise UsageError(
            f"The pattern {quoted(pattern, 200)} cannot be used ({printable(fault)}). {remedy}"
        ) from None
    return widened


def matched(text: Characters, patterns: tuple[str, ...]) -> list[tf.Tensor]:
    """Say for each pattern which code points `[P]` it matches. Each sees the texts whole, as they were typed."""
    valid = encode(text.splits, text.points)
    valid = tf.strings.substr(valid, tf.zeros_like(valid, tf.int32), tf.strings.length(valid) - 1)
    found = []
    for pattern in patterns:
        marked = tf.strings.regex_replace(valid, compiled(pattern), _MARKER + rb"\0" + _MARKER)
        line = tf.strings.reduce_join(tf.strings.join([marked, " "]))
        bytes_ = tf.cast(tf.io.decode_raw(line, tf.uint8), tf.int32)
        marker = bytes_ == _MARKER[0]
        opens_point = ~marker & (bytes_ // 64 != 2)
        found.append(take(tf.cumsum(tf.cast(marker, tf.int32)), places(opens_point)) % 2 == 1)
    return found
