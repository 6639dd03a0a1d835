"""Parts of texts that are seldom evidence, and so candidates for ignoring: handles, links, signatures."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from tp_rationale.messages import UNSAFE, quoted

FEWEST_TEXTS = 5
MOST_SUGGESTED = 8
_LEAST_SHARE, _LEAST_SHARE_SET_APART = 0.02, 0.005
"""Of the texts. People repeat closing words by themselves, so those must be commoner than a footer."""
_SCANNED_ROWS, _SCANNED_END, _LONGEST_SIGNATURE = 5_000, 1_000, 80
_MOST = 0.8


class _Kind(NamedTuple):
    name: str
    pattern: str
    """It means the same to Python and to the graph."""
    hint: str
    """What every match holds. It is far quicker to look for."""
    guard: str = ""
    """Unlike RE2, Python would start anew at each letter of a long word."""

    def find(self, texts: Sequence[str]) -> dict[int, list[re.Match[str]]]:
        hint = re.compile(self.hint)
        return _find(
            re.compile(self.guard + self.pattern), [text if hint.search(text) else "" for text in texts]
        )


_KINDS = {
    "quotes": _Kind("Quoted replies", r"(?m)^(?:[^\d\n]*\d.*:\s*\n)?>.*", r"(?m)^>"),
    "earlier_messages": _Kind(
        "Earlier messages",
        r"(?s)(?:-----\s?Original Message|\n_*\s?\nFrom: [^\n]*\n(?:Sent|Date): ).*",
        "Original Message|\nFrom: ",
    ),
    "links": _Kind("Links", r"(?i)(?:https?://|www\.)\S+", r"://|[wW]\."),
    "emails": _Kind("E-mail addresses", r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+", "@", r"(?<![\w.+-])"),
    "handles": _Kind("Handles", r"\B@\w+", "@"),
    "references": _Kind(
        "Reference or phone numbers",
        r"(?:(?:#|\b[A-Z]{2,}[-#]?)\d{4}|\b(?:[A-Za-z]+[-#]?)?\d{5})[\w-]*",
        r"\d\d\d\d",
    ),
    "footers": _Kind("Footers", r"(?ms)^--\s*\n.*", "--"),
    "sign_offs": _Kind(
        "Sign-offs",
        r"(?im)^(?:\w+ )?(?:regards|wishes|sincerely|cheers|thanks|best),\s?(?:\n.*){1,5}\Z",
        r",\s?\n",
    ),
}
_WORD = re.compile(r"\S+")
_LETTER = re.compile(r"[^\W\d_]")
_DELIMITER = re.compile(r"--|[—–~|\[]|-$")
_STOPS = tuple(".!?。！？…")


class Candidate(NamedTuple):
    """Something that many texts have."""

    kind: str
    name: str
    setting: str
    value: str
    found: dict[int, list[re.Match[str]]]
    """By row."""

    def describe(self) -> dict[str, Any]:
        """Return what `check` and the audit both say of it."""
        typed = [matches[0][0] for matches in self.found.values()][:200]
        return {
            "kind": self.kind,
            "name": self.name,
            "example": max(typed, key=typed.count)[:200],
            "setting": self.setting,
            "value": self.value,
            "flag": f"--{self.setting.replace('_', '-')} {shlex.quote(self.value)}",
            "texts": len(self.found),
        }

    @property
    def subject(self) -> str:
        """How a sentence about it begins."""
        example = quoted(" ".join(self.describe()["example"].split()))
        return (
            f"{self.name} such as {example}" if self.setting == "ignore_pattern" else f"{self.name} {example}"
        )


def find_candidates(texts: Sequence[str]) -> list[Candidate]:
    """Return the kinds of thing, and the signatures, that enough texts have."""
    least = max(FEWEST_TEXTS, _LEAST_SHARE_SET_APART * len(texts))
    candidates, rest = [], list(texts)
    for key, kind in _KINDS.items():
        own = kind.find(rest)  # the number in a link is no reference
        for row, matches in own.items():
            rest[row] = matches[0].re.sub("\0", rest[row])
        if len(own) >= least:
            candidates.append(Candidate(key, kind.name, "ignore_pattern", kind.pattern, kind.find(texts)))
    for phrase in _signatures(list(dict.fromkeys(rest[:: len(rest) // _SCANNED_ROWS + 1]))):
        found = _find(_as_pattern(phrase), texts)
        if len(found) >= FEWEST_TEXTS and not UNSAFE.search(phrase):
            candidates.append(Candidate("signature", "The signature", "ignore", phrase, found))
    return candidates


def _find(pattern: re.Pattern[str], texts: Sequence[str]) -> dict[int, list[re.Match[str]]]:
    return {row: found for row, text in enumerate(texts) if (found := list(pattern.finditer(text)))}


def _as_pattern(phrase: str) -> re.Pattern[str]:
    words = r"\s+".join(map(re.escape, phrase.split()))
    return re.compile(rf"(?<![a-z0-9]){words}(?![a-z0-9])", re.IGNORECASE)


class _Ending(NamedTuple):
    """The last words of a text, or those before a link or a number near its end."""

    row: int
    words: list[str]
    opens_line: list[bool]


def _endings(texts: Sequence[str]) -> Iterator[_Ending]:
    for row, text in enumerate(texts):
        for part in text[-_SCANNED_END:].split("\0")[-3:]:
            found = list(_WORD.finditer(part))[-_LONGEST_SIGNATURE:]
            after = [0, *(word.end() for word in found)]
            opens = ["\n" in part[end : word.start()] for end, word in zip(after, found, strict=False)]
            yield _Ending(row, [word[0] for word in found], opens)


def _signatures(texts: Sequence[str]) -> list[str]:
    """Return the runs of words with which many different texts close."""
    least = max(FEWEST_TEXTS, _LEAST_SHARE_SET_APART * len(texts))
    common = max(FEWEST_TEXTS, _LEAST_SHARE * len(texts))

    def search(endings: list[_Ending], size: int) -> dict[str, int]:
        """Given endings that share `size` words, return the signatures among them with their counts."""
        groups = defaultdict(list)
        for each in endings:
            if len(each.words) > size:
                groups[each.words[-size - 1].casefold()].append(each)
        longer = [group for group in groups.values() if len({each.row for each in group}) >= least]
        own = _signature(endings, size, texts, common) if size else None
        if own and _begins(endings, size) and all(len(group) < _MOST * len(endings) for group in longer):
            return {own: len(endings)}
        found = {phrase: count for group in longer for phrase, count in search(group, size + 1).items()}
        return {own: len(endings)} if own and sum(found.values()) < _MOST * len(endings) else found

    found = search(list(_endings(texts)), 0)
    return sorted(found, key=lambda phrase: -found[phrase])[: 4 * MOST_SUGGESTED]


def _is_set_apart(ending: _Ending, size: int) -> bool:
    return ending.opens_line[-size] or bool(_DELIMITER.match(ending.words[-size]))


def _begins(endings: list[_Ending], size: int) -> bool:
    """Tell whether the last `size` words mostly begin a line or a sentence, or follow a dash."""
    begun = sum(
        _is_set_apart(each, size) or "".join(each.words[-size - 1 : -size]).endswith(_STOPS)
        for each in endings
    )
    return begun >= len(endings) / 2


def _signature(endings: list[_Ending], size: int, texts: Sequence[str], common: float) -> str | None:
    """Return the shared words if they are set apart or common, and hardly used but to close a text."""
    words = endings[0].words[-size:]
    phrase = " ".join(words)
    if not _LETTER.search(phrase) or words[0] in _STOPS or phrase.endswith(("?", "？")):
        return None
    apart = sum(_is_set_apart(each, size) for each in endings) >= _MOST * len(endings)
    if not apart and len(endings) < common:
        return None
    anywhere = _as_pattern(phrase.rstrip("".join(_STOPS) + " "))
    too_many = islice(filter(anywhere.search, texts), int(len(endings) / _MOST), None)
    return None if any(too_many) else phrase
