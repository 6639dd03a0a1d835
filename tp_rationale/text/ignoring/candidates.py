"""Parts of texts that are seldom evidence, such as handles and signatures, and which of them predict the answer."""

import math
import re
import shlex
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from tp_rationale.examples import Example, Question
from tp_rationale.messages import UNSAFE, counted, quoted
from tp_rationale.text.html_tags import plain_text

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


def find_candidates(texts: Sequence[str], plain: Sequence[str] | None = None) -> list[Candidate]:
    """Return the kinds of thing, and the signatures, that enough texts have.

    As in a model, patterns see the `texts` as typed, and phrases see them `plain`, without any markup.
    """
    plain = plain or texts
    least = max(FEWEST_TEXTS, _LEAST_SHARE_SET_APART * len(texts))
    candidates, rest, words = [], list(texts), list(plain)
    for key, kind in _KINDS.items():
        own = kind.find(rest)  # the number in a link is no reference
        for row, matches in own.items():
            rest[row], words[row] = (matches[0].re.sub("\0", each[row]) for each in (rest, words))
        if len(own) >= least:
            candidates.append(Candidate(key, kind.name, "ignore_pattern", kind.pattern, kind.find(texts)))
    for phrase in _signatures(list(dict.fromkeys(words[:: len(words) // _SCANNED_ROWS + 1]))):
        found = _find(_as_pattern(phrase), plain)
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


_CHANCE = 0.001
_LEAST_GAP, _LEAST_DEVIATIONS = 0.2, 0.5
"""In the share of a class, and in a rating."""
_LEAST_HARMLESS_SHARE = 0.01
_VARYING = re.compile(r"\d+|(?<=\w)/.*")


class _Lean(NamedTuple):
    """How some rows' answers differ from the others'."""

    surprise: float
    """Minus the logarithm of a bound on the chance of so large a difference."""
    words: str


def suggest_ignoring(examples: Sequence[Example], questions: Sequence[Question]) -> list[dict[str, Any]]:
    """Return the candidates with whether each predicts an answer. Those that do come first."""
    texts = [example.text for example in examples]
    candidates = find_candidates(texts, list(map(plain_text, texts)))
    answers = [_Answers(examples, question) for question in questions] if candidates else []
    found: list[dict[str, Any]] = []
    for candidate in candidates:
        groups = _groups(candidate)
        bar = math.log(len(groups) * sum(len(each.counts) for each in answers) / _CHANCE)
        leans = [
            (lean, name) for name, rows in groups.items() for each in answers for lean in each.leans(rows)
        ]
        lean, name = max(leans, default=(_Lean(0, ""), ""))
        predicts, count = lean.surprise > bar, len(candidate.found)
        sentence = f"{candidate.subject}: in {counted(count, 'text')} ({count / len(examples):.0%})"
        if predicts:
            which = f"of the {len(groups[name]):,} with {quoted(name)}," if name else "of those,"
            sentence += f". That predicts the label: {which} {lean.words}."
        else:
            sentence += ". No sign that this predicts the label."
        if predicts or count >= _LEAST_HARMLESS_SHARE * len(examples):
            found.append(candidate.describe() | {"predicts_label": predicts, "sentence": sentence})
    return sorted(found, key=lambda each: (not each["predicts_label"], -each["texts"]))[:MOST_SUGGESTED]


def _groups(candidate: Candidate) -> dict[str, set[int]]:
    """Return the rows that have a candidate, and those of each common form of it: a handle, a site, a prefix."""
    forms = defaultdict(set)
    for row, matches in candidate.found.items():
        for match in matches:
            forms[_VARYING.sub("…", " ".join(match[0].casefold().split()))].add(row)
    common = {form: rows for form, rows in forms.items() if FEWEST_TEXTS <= len(rows) < len(candidate.found)}
    return common | {"": set(candidate.found)}


class _Answers:
    """The rows' answers to one question."""

    def __init__(self, examples: Sequence[Example], question: Question) -> None:
        self._question = question
        self._given: dict[int, Any] = {
            row: answer for row, each in enumerate(examples) if (answer := each.answer(question)) is not None
        }
        self.counts = Counter(self._given.values())
        rated = question.kind == "rating" and self._given
        self._sum = sum(self._given.values()) if rated else 0.0
        self._spread = statistics.pstdev(self._given.values()) if rated else 0.0

    def leans(self, rows: set[int]) -> Iterator[_Lean]:
        """Yield each way in which the answers of some rows are far from those of the rest."""
        own, name = [self._given[row] for row in rows if row in self._given], self._question.name
        others, of = len(self._given) - len(own), f" for {quoted(name)}" if name else ""
        if min(len(own), others) < FEWEST_TEXTS:
            return
        if self._question.kind == "rating":
            mean, elsewhere = sum(own) / len(own), (self._sum - sum(own)) / others
            if self._spread and (gap := abs(mean - elsewhere) / self._spread) > _LEAST_DEVIATIONS:
                yield _Lean(
                    gap**2 / (2 / len(own) + 2 / others),
                    f"the mean rating{of} is {mean:.3g}, against {elsewhere:.3g} for the rest",
                )
            return
        for label, count in Counter(own).items():
            outside, usual = self.counts[label] - count, self.counts[label] / len(self._given)
            share, elsewhere = count / len(own), outside / others
            if share - elsewhere > _LEAST_GAP:
                yield _Lean(
                    len(own) * _divergence(share, usual) + others * _divergence(elsewhere, usual),
                    f"{share:.0%} are {quoted(label)}{of}, against {elsewhere:.0%} of the rest",
                )


def _divergence(share: float, usual: float) -> float:
    return sum(p * math.log(p / q) for p, q in ((share, usual), (1 - share, 1 - usual)) if p)
