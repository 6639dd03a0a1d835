"""A person's rationale, given as a substring of the text or as offsets into it."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from tp_rationale.data.cells import as_text, is_compound
from tp_rationale.data.labels import label_key
from tp_rationale.data.tags import written_out
from tp_rationale.examples import Example, Offsets, Question

Mark = tuple[str, tuple[int, int]]
"""The key of the target or class that a span is evidence for, empty if it names none, and the span."""
_HTML = re.compile(r"(<!--.*?(?:-->|\Z)|<[/!?a-zA-Z][^<>]*>)|&#?\w+;|\r\n|.", re.DOTALL)


def with_rationale(example: Example, cell: Any, questions: Sequence[Question]) -> Example:
    """Add a cell's spans to an example. Raise ValueError if they do not fit its text or its targets."""
    marks = read_marks(cell, example.text)
    if example.answers is None:
        own = [span for name, span in marks if name == label_key(example.label or "")]
        return replace(example, rationale=merged_spans(own or [span for _, span in marks]))
    given = example.given()
    answered = {label_key(as_text(answer)): name for name, answer in given.items()}
    answered |= {label_key(name): name for name in given}
    by_target = defaultdict(list)
    for name, span in marks:
        if name in answered:
            by_target[answered[name]].append(span)
        elif not name or all(name != label_key(question.name) for question in questions):
            if len(given) != 1:
                raise ValueError("of no target")
            by_target[next(iter(given))].append(span)
    return replace(
        example, marks={name: merged_spans(spans) or () for name, spans in by_target.items()} or None
    )


def read_marks(cell: Any, text: str) -> list[Mark]:
    """Return a cell's spans as they are given. Raise ValueError if they do not fit."""
    if not is_compound(cell):
        written = as_text(cell).strip()
        if not written:
            return []
        if written in text or not is_compound(cell := written_out(written)):
            return [("", locate(written, text))]
    if isinstance(cell, Mapping) and _offsets(cell) is None:
        return [
            (label_key(as_text(key)), span)
            for key, part in cell.items()
            for _, span in read_marks(part, text)
        ]
    items = [cell] if isinstance(cell, Mapping) else list(cell)
    if len(items) == 2 and all(isinstance(item, Real) for item in items):
        items = [items]
    return [
        (name, _span(item, text)) for item in items for name in [*map(label_key, span_labels(item))] or [""]
    ]


def merged_spans(spans: Iterable[tuple[int, int]]) -> Offsets | None:
    """Return the spans sorted, with those that overlap made one; or None if there are none."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return tuple(merged) or None


def span_labels(item: Any) -> list[str]:
    """Return the labels that a span carries, as labelling tools write them."""
    if isinstance(item, Mapping):
        given = item.get("labels", item.get("label"))
    else:
        given = list(item)[2:3] if is_compound(item) else None
    return [text for name in (given if is_compound(given) else [given]) if (text := as_text(name))]


def _offsets(item: Mapping[str, Any]) -> tuple[Any, Any] | None:
    for start, end in (("start", "end"), ("start_offset", "end_offset"), ("startOffset", "endOffset")):
        if isinstance(item.get(start), Real):
            return item[start], item.get(end)
    return None


def locate(part: str, text: str) -> tuple[int, int]:
    """Find the first occurrence: as whole words if there is one, and at last ignoring case and spacing."""
    exact = re.escape(part)
    start = text.find(part)
    if start >= 0:
        if text.find(part, start + 1) >= 0 and (whole := re.search(rf"(?<!\w){exact}(?!\w)", text)):
            return whole.span()
        return start, start + len(part)
    if len(part) <= 2 * len(text) and (
        loose := re.search(r"\s+".join(map(re.escape, part.split())), text, re.I)
    ):
        return loose.span()
    raise ValueError("not in the text")


def _span(item: Any, text: str) -> tuple[int, int]:
    if isinstance(item, str) and item.strip():
        return locate(item.strip(), text)
    quote = None
    if isinstance(item, Mapping) and isinstance(item.get("start"), str):  # a path into a page
        return _in_html(item, text)
    if isinstance(item, Mapping):
        quote, item = item.get("text"), _offsets(item)
    if not is_compound(item) or len(item) < 2:
        raise ValueError("not a span")
    start, end = list(item)[:2]
    if not all(isinstance(n, Real) and not isinstance(n, bool) and n % 1 == 0 for n in (start, end)):
        raise ValueError("not offsets")
    start, end = int(start), int(end)
    if isinstance(quote, str) and quote.strip() and text[start:end].strip() != quote.strip():
        return _quoted_near(as_text(quote), start, text)
    if not 0 <= start < end <= len(text):
        raise ValueError("outside the text")
    return start, end


def _in_html(item: Mapping[str, Any], source: str) -> tuple[int, int]:
    """Find in a page's source what was marked on the page, whose offsets count only what it shows."""
    shown = [
        (character, part.span())
        for part in _HTML.finditer(source)
        if not part[1] or part[1].lower().startswith("<br")
        for character in ("\n" if part[1] or part[0] == "\r\n" else html.unescape(part[0]))
    ]
    page = "".join(character for character, _ in shown)
    offsets = item.get("globalOffsets")
    if words := as_text(item.get("text")).replace("\\n", " ").split():
        near = (_offsets(offsets) if isinstance(offsets, Mapping) else _offsets(item)) or (0, 0)
        found = [match.span() for match in re.finditer(r"\s*".join(map(re.escape, words)), page)]
        start, end = min(found, key=lambda span: abs(span[0] - near[0]))  # with none, a ValueError
    else:
        start, end = _span(offsets, page)
    return shown[start][1][0], shown[end - 1][1][1]


def from_utf16(text: str, offset: int) -> int:
    """Return in code points an offset that counts UTF-16 units."""
    units = text.encode("utf-16-le")
    return len(units[: 2 * max(offset, 0)].decode("utf-16-le", "ignore")) + max(offset - len(units) // 2, 0)


def _quoted_near(quote: str, start: int, text: str) -> tuple[int, int]:
    """Let a span's own text decide where its offsets count otherwise, as a browser's count UTF-16."""
    start = from_utf16(text, start)
    for spelt in (quote, quote.replace("\\n", "\n")):  # Label Studio writes a line break as two characters
        if found := [match.span() for match in re.finditer(re.escape(spelt), text)]:
            return min(found, key=lambda span: abs(span[0] - start))
    return locate(quote.replace("\\n", "\n").strip(), text)
