"""Which language some texts are in, and its small words in folded form."""

import re
from collections import Counter

from tp_rationale.text.characters import fold
from tp_rationale.text.word_lists import (
    AFTER_VERB,
    CONJUNCTIONS,
    LISTS,
    LOCAL_NEGATIONS,
    NOT_NEGATIONS,
    Lists,
)

OTHER = "other"
"""The code of every language that we have no lists for."""

_NO_LISTS = Lists("", "", "")
_HAN, _KANA = re.compile("[\u3400-\u9fff]"), re.compile("[\u3041-\u30ff]")
_ACCENT = re.compile("[\u0300-\u036f]")
# Small words are 40% and more of running text, and up to 20% of a related language. English has no near
# relative, and is often terse: headlines, queries, logs.
_LEAST_SHARE, _LEAST_ENGLISH_SHARE = 0.22, 0.1


def _folded(*lists: str) -> frozenset[str]:
    return frozenset(fold(word) for words in lists for word in words.split())


def _lists(language: str) -> Lists:
    return LISTS.get(language, _NO_LISTS)


def fillers(language: str) -> frozenset[str]:
    """Return the words that are no evidence by themselves, with and without their accents."""
    own = _lists(language)
    words = _folded(own.fillers, own.contrasts)
    return (words | {_ACCENT.sub("", word) for word in words}) - _folded(own.negations)


def negations(language: str) -> frozenset[str]:
    """Return a language's negations, and those of the others that are not ordinary words in it."""
    own = _lists(language)
    foreign = _folded(*(lists.negations for lists in LISTS.values()))
    return _folded(own.negations) | (foreign - fillers(language) - _folded(own.lookalikes, LOCAL_NEGATIONS))


def negations_after_verb(language: str) -> frozenset[str]:
    """Return the negations that follow their verb. The Polish `nie` is spelt like one, and does not."""
    return (negations(language) & _folded(AFTER_VERB)) - ({"nie"} if language == "pl" else set())


def false_negations(language: str) -> frozenset[str]:
    """Return the pairs of characters in which a negation's character negates nothing."""
    return _folded(NOT_NEGATIONS if language == "zh" else "")


def contrasts(language: str) -> frozenset[str]:
    """Return the words before which a clause ends."""
    return _folded(_lists(language).contrasts, LISTS["en"].contrasts)


def conjunctions(language: str) -> frozenset[str]:
    """Return the words that may join two clauses, or two words."""
    return _folded(CONJUNCTIONS.get(language, ""))


def abbreviations(language: str) -> frozenset[str]:
    """Return the words whose full stop does not end a sentence."""
    return _folded(_lists(language).abbreviations, LISTS["en"].abbreviations)


def find_language(words: Counter[str]) -> str:
    """Return the code of the language that folded `words` are mostly in, or `OTHER`."""
    counts = {word: count for word, count in words.items() if any(letter.isalpha() for letter in word)}
    total = max(sum(counts.values()), 1)
    han, kana = (sum(n for word, n in counts.items() if script.match(word)) for script in (_HAN, _KANA))
    if han + kana > total / 2:
        return "zh" if kana < han / 10 else OTHER
    shares = {
        code: sum(counts.get(word, 0) for word in fillers(code) | _folded(lists.negations)) / total
        for code, lists in LISTS.items()
    }
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= (_LEAST_ENGLISH_SHARE if best == "en" else _LEAST_SHARE) else OTHER


def is_english(words: Counter[str]) -> bool:
    """Say whether folded `words` are mostly English."""
    return find_language(words) == "en"
