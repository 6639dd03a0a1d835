"""Files with a text a line and no columns: alone, with fastText's labels, or with a label at one end."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from tp_rationale.data.table import Reading, Row, Table

_FASTTEXT = re.compile(r"(?<!\S)__label__(\S+)")
_SURELY_FASTTEXT = re.compile(r'\s*__label__[^\s,;"]+,?\s|.*\s__label__[^\s,;"]+\s*$')
_QUOTED_FASTTEXT = re.compile(r'"__label__[^\s,;"]+ (?:[^"]|"")*+(?:"\s*)?$')
_LABEL = r"(?P<label>[\w:.+/&-]{1,50})"
_WORDY_LABEL = r"(?P<label>[\w&/ -]{1,50})"
_SHAPES = {
    "a text, '{}' and a label": r"(?P<text>.*\S)\s*(?P<mark>@|:::|\|\|\|)\s*" + _WORDY_LABEL,
    "a label, '{}' and a text": _WORDY_LABEL + r"(?P<mark>@|:::|\|\|\|)\s*(?P<text>.+)",
    "a label, a space and a text": _LABEL + r"(?P<mark> +)(?P<text>.+)",
    "a text, a space and a number": r"(?P<text>.*[^\s,;|])(?P<mark> +)(?P<label>-?\d{1,2})",
}
_OPENING_WORDS = {
    "i",
    "we",
    "my",
    "our",
    "the",
    "this",
    "it",
    "you",
    "what",
    "how",
    "why",
    "hi",
    "hello",
    "please",
}


def plain_lines(lines: Iterable[str], reading: Reading) -> Table:
    """Read each line as a text."""
    rows = (Row(number, {"text": line.rstrip("\r\n")}) for number, line in enumerate(lines, 1))
    return Table(reading.name, ["text"], rows)


def labelled_lines(sample: list[str], lines: Iterable[str], reading: Reading) -> Table | None:
    """Read lines that the sample shows to be of a known shape. Return None for any others."""
    filled = [line.strip() for line in sample if line.strip()]
    marked = [line for line in filled if "__label__" in line]
    if any(_SURELY_FASTTEXT.match(line) or _QUOTED_FASTTEXT.match(line) for line in marked):
        comma = ", " if all(_FASTTEXT.sub("", line).lstrip()[:2] == ", " for line in marked) else ""
        rows = (Row(number, _fasttext(line, comma)) for number, line in _unquoted(lines))
        return Table(reading.name, ["text", "label"], rows, labels=["label"])
    if reading.texts_only or _are_columns(filled):
        return None
    for description, shape in _SHAPES.items():
        pattern = re.compile(shape)
        found = [match for line in filled if (match := pattern.fullmatch(line[:500] + line[500:][-500:]))]
        labels = Counter(match["label"].strip().casefold() for match in found)
        in_company = sum(
            count for label, count in labels.items() if count > 1 and label not in _OPENING_WORDS
        )
        if filled and in_company >= 0.9 * len(filled) and len(labels) <= len(filled) / 2:
            reading.notify(f"Read each line of {reading.name} as {description.format(found[0]['mark'])}.")
            rows = (_shaped(number, line.strip(), pattern) for number, line in enumerate(lines, 1))
            return Table(reading.name, ["text", "label"], rows, labels=["label"])
    return None


def _are_columns(lines: list[str]) -> bool:
    """Tell whether nearly every line has a delimiter that is no punctuation, as it has no space after it."""
    tight = (r"\t", r";\S", r"(?<!\|)\|(?!\|)", r",\S")
    return any(sum(bool(re.search(mark, line)) for line in lines) >= 0.9 * len(lines) for mark in tight)


def _unquoted(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Number fastText's lines. doccano quotes one as a CSV cell if it has a comma, a quote or a line break."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if _QUOTED_FASTTEXT.match(line):
            parts, quotes = [line], line.count('"')
            while quotes % 2 and (following := next(numbered, None)):
                parts.append(following[1])
                quotes += following[1].count('"')
            line = "".join(parts).rstrip()[1:].removesuffix('"').replace('""', '"')
        yield number, line


def _fasttext(line: str, comma: str) -> dict[str, object]:
    line = line.partition(" __comment__")[0]  # doccano's annotators' remarks
    labels = [label.rstrip(",") for label in _FASTTEXT.findall(line)]
    text = _FASTTEXT.sub("", line).strip()
    return {"text": text.removeprefix(comma), "label": labels or None}


def _shaped(number: int, line: str, pattern: re.Pattern[str]) -> Row:
    if match := pattern.fullmatch(line):
        return Row(number, {"text": match["text"], "label": match["label"].strip()})
    return Row(number, {"text": line})
