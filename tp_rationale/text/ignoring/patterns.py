r"""A user's regular expression, rewritten so that RE2 matches in the graph what Python would.

RE2 takes `\w`, `\d` and `\s` for ASCII and a line's end for `\n` alone, so these are widened. Its `\b` cannot be.
A pattern that has one is therefore run on a framed text, in which each character stands between two ASCII ones
of its own kind: a word's, a line break, or neither.
"""

import functools
import re
from collections.abc import Iterator

import tensorflow as tf

from tp_rationale.errors import UsageError
from tp_rationale.messages import printable, quoted
from tp_rationale.runtime import silenced_stderr
from tp_rationale.text.flat import encode, matched_by
from tp_rationale.text.tokenizer import Characters

_MARKER = b"\xff"
_SIGN = "\uffff"
"""A noncharacter. It comes second in a frame, so that no match starts inside one."""
_WORD = r"\pL\pM\p{Pc}\pN"
_IN_CLASS = {
    r"\w": _WORD,
    r"\W": r"\pZ\pS\pC\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\x{1f000}-\x{1faff}",  # with emoji newer than RE2
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\s": r"\s\v\x1c-\x1f\x85\pZ",
    r"\S": r"\x00-\x08\x0e-\x1b!-\x84\x86-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}"
    r"\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{10ffff}",
}
_OUTSIDE = {
    **{escape: f"[{members}]" for escape, members in _IN_CLASS.items()},
    r"\W": f"[^{_WORD}]",
    r"\n": r"(?:\r?\n)",
    r"\Z": r"\z",
    "$": r"(?:\r?$|\r?\n\z)",
}
_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[pPx]\{[^{}]*\}|[pP].|x[0-9a-fA-F]{2}|[0-7]{2,3}|.)"
_PART = re.compile(
    r"\\Q(?P<literal>.*?)(?:\\E|\Z)"
    r"|(?P<syntax>\(\?(?:P?<\w+>|[a-zA-Z-]*[:)])|[()|*+?^$]|\{(?:\d+|\d*,\d*)\}|\\[bBAzZ])"
    rf"|(?P<members>\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\])|{_ESCAPE}|.",
    re.DOTALL,
)
"""All but `syntax` and a `literal` match one character."""
_REMEDIES = {
    r"\(\?<?[=!]": "RE2 cannot look ahead or behind. Match the text around it too, or leave that part out.",
    r"\\[1-9]|\(\?P=": "RE2 has no backreferences. Write the repeated part out.",
    r"\{\d*,?\d{3,}\}": "Write + in place of a large count.",
    "": "Correct it, with a backslash before a sign that stands for itself, or give plain words to --ignore.",
}
_PROBE_CHARACTERS = 2_400
"""Over twice the largest count that RE2 takes."""


def _escape(escape: str, wider: dict[str, str]) -> str:
    is_code = len(escape) > 2 and escape[1] in "uU"
    return rf"\x{{{escape[2:]}}}" if is_code else wider.get(escape, escape)


def _widen(part: re.Match[str]) -> str:
    if part["literal"] is not None:
        return "".join(rf"\x{{{ord(character):x}}}" for character in part["literal"])
    if part["members"]:
        return re.sub(_ESCAPE, lambda escape: _escape(escape[0], _IN_CLASS), part[0])
    if part[0].startswith("{,"):
        return "{0" + part[0][1:]
    if part[0] in "iIıİ" and re.match(r"\(\?[ms]*i[ms]*\)", part.string) and "-i" not in part.string:
        return "[iIıİ]"  # one letter to Python, if case does not count
    return _escape(part[0], _OUTSIDE)


def _around_characters(pattern: str, before: str, after: str) -> str:
    return _PART.sub(lambda part: part["syntax"] or f"(?:{before}{part[0]}{after})", pattern)


def _is_framed(pattern: str) -> bool:
    return any(part[0] in (r"\b", r"\B") for part in _PART.finditer(pattern))


def _framed(texts: tf.Tensor) -> tf.Tensor:
    texts = tf.strings.regex_replace(texts, "(?s).", rf" {_SIGN}\0 ")
    texts = tf.strings.regex_replace(texts, f" {_SIGN}([{_WORD}]) ", rf"_{_SIGN}\1_")
    return tf.strings.regex_replace(texts, f" {_SIGN}\n ", f"\n{_SIGN}\n\n")


def _probes(pattern: str) -> Iterator[str]:
    """Yield long texts that repeat a character, or a word of the pattern."""
    words = re.findall(r"\w+", re.sub(_ESCAPE, " ", pattern))
    for unit in dict.fromkeys([*"aA0 ", *printable(pattern), *words[:100]]):
        for spaced in (unit, unit + " "):
            yield spaced * (_PROBE_CHARACTERS // len(spaced) + 1)


def _is_quadratic(widened: str, pattern: str) -> bool:
    """Tell whether RE2 reads to a text's end for each of many matches, as it does with `a.*b|a`."""
    probes = tf.constant(list(_probes(pattern)))
    unfinished = _around_characters(widened, "", r"|\z")  # also matches what could go on to be a match
    rest = tf.strings.regex_replace(probes, unfinished, "", replace_global=False)
    for probe in probes.numpy()[tf.strings.length(rest).numpy() < _PROBE_CHARACTERS / 10]:
        if tf.strings.regex_replace(probe, widened, _MARKER).numpy().count(_MARKER) > 10:
            return True
    return False


def _matches_nothing(widened: str) -> bool:
    only_empty = _around_characters(widened, _SIGN, "")  # these texts lack the sign
    return _MARKER in b"".join(tf.strings.regex_replace(["", "aa"], only_empty, _MARKER).numpy())


def _prefers_nothing(widened: str) -> bool:
    """Tell whether an empty match can come before a real one. Python then takes both, and RE2 the first."""
    if not _matches_nothing(widened):
        return False
    depth, previous = 0, " "
    for part in _PART.finditer(widened):
        syntax = part["syntax"] or " "
        depth += syntax.count("(") - syntax.count(")")
        is_lazy = syntax == "?" and previous[0] in "*?{"
        if is_lazy or (syntax == "|" and _matches_nothing(widened[: part.start()] + ")" * depth)):
            return True
        previous = syntax
    return False


@functools.cache
def compiled(pattern: str) -> bytes:
    """Return the pattern that RE2 is given, or refuse one that it cannot run as Python would, or in good time."""
    widened = _PART.sub(_widen, pattern).encode(errors="replace").decode()
    final = _around_characters(widened, rf"\C{_SIGN}", r"\C") if _is_framed(pattern) else widened
    try:
        with tf.init_scope(), silenced_stderr():
            for each in (widened, final):
                tf.strings.regex_full_match("", each)
            is_slow, is_idle = _is_quadratic(widened, pattern), _prefers_nothing(widened)
    except tf.errors.InvalidArgumentError as error:
        fault = re.split(r": | \[Op:", error.message.rpartition(", error: ")[2])[0]
        remedy = next(remedy for sign, remedy in _REMEDIES.items() if re.search(sign, pattern))
        raise UsageError(
            f"The pattern {quoted(pattern, 200)} cannot be used ({printable(fault)}). {remedy}"
        ) from None
    if is_idle:
        raise UsageError(
            f"The pattern {quoted(pattern, 200)} cannot be used: its first choice is to match nothing. "
            "Make each alternative take a character, as with + in place of *."
        )
    if is_slow:
        raise UsageError(
            f"The pattern {quoted(pattern, 200)} cannot be used: for each short match it may read the rest of the "
            "text in search of a longer one, which takes minutes on a long text. Give the long and the short form "
            "as two patterns, or write a count such as {0,200} in place of * or +."
        )
    return final.encode()


def matched(text: Characters, patterns: tuple[str, ...]) -> list[tf.Tensor]:
    """Say for each pattern which code points `[P]` it matches. Each sees the texts whole, as they were typed."""
    valid = encode(text.splits, text.points)
    valid = tf.strings.substr(valid, tf.zeros_like(valid, tf.int32), tf.strings.length(valid) - 1)
    framed = _framed(valid) if any(map(_is_framed, patterns)) else None
    found = []
    for pattern in patterns:
        texts, width = (framed, 4) if _is_framed(pattern) else (valid, 1)
        marked = tf.strings.regex_replace(texts, compiled(pattern), _MARKER + rb"\0" + _MARKER)
        found.append(matched_by(tf.strings.join([marked, " " * width]))[::width])
    return found
