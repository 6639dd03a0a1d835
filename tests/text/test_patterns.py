"""A pattern matches in the graph what it does in Python, or is refused."""

import random
import re
from pathlib import Path

import pytest

from tp_rationale.checking import check
from tp_rationale.errors import UsageError
from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.text.ignoring.ignored import Ignored
from tp_rationale.text.ignoring.patterns import compiled
from tp_rationale.text.ignoring.remains import remains

_generator = random.Random(0)
PIECES = [*"aébя_1٣-@{,}😀\u00a0\u2003\x1c  \n", "привет", "café", "12345"]
TEXTS = ["".join(_generator.choices(PIECES, k=n % 12)) for n in range(600)]


def left(texts, *patterns):
    return remains(texts, Ignored(patterns=patterns)).texts


def assert_as_in_python(pattern, texts):
    assert left(texts, pattern) == [re.sub(pattern, lambda m: " " * len(m[0]), text) for text in texts]


@pytest.mark.parametrize(
    "pattern",
    [
        r"\b(?:привет|café)\b",
        r"\b(é|a)+\b",
        r"\b[а-я]+\b",
        r"(?i)\bCAFÉ\b|\b\d\b",
        r"\B@\w+",
        r"\Bé\B",
        r"\b\w+",
        r"a\b.\b",
        r"(?m)^\b.|-\b|\b_$",
        r"(?s)\bb.{1,3}",
        r"\b\x61\u00e9?\U0001f600?\055?",
        r"é\d{,3}",
        r"(?:a|b)*",
        r"a{,}b",
        r"a{b|\{,}",
        r"@[\S]+",
        r"[^\S\n]+",
        r"[^\W\d]\s",
    ],
)
def test_a_pattern_matches_what_it_does_in_python(pattern):
    assert_as_in_python(pattern, TEXTS)


def test_spaces_are_pythons_inside_a_class_and_outside():
    characters = ["".join(map(chr, range(1, 0x3100)))]
    for pattern in (r"[\S]", r"\S", r"[^\S]", r"\s"):
        assert_as_in_python(pattern, characters)


@pytest.mark.parametrize("pattern", [r"a.*b|a", r".*[^A-Z]|[A-Z]", r"(?s)ref(?:.*?end)?", r"\b\w+@x|\d"])
def test_a_pattern_that_takes_quadratic_time_is_refused(pattern):
    with pytest.raises(UsageError, match="as two patterns"):
        compiled(pattern)


@pytest.mark.parametrize(
    "pattern",
    [r"a|a.*b", r"a.{0,200}b|a", r"(?s)<.*?>", r"\S+@\S+|\d+", r"x*", r"\w+(?:\s\w+)*", r"^a.*b|^a"],
)
def test_its_quick_relatives_are_not(pattern):
    assert_as_in_python(pattern, TEXTS)


@pytest.mark.parametrize("pattern", [r"\d*|ref", r"(?:a?|b)c?", r".*?", r"\b|a"])
def test_a_pattern_that_would_rather_match_nothing_is_refused(pattern):
    with pytest.raises(UsageError, match="match nothing"):
        compiled(pattern)


def test_turkish_capitals_match_without_case():
    assert_as_in_python("(?i)kırık|iyi", ["KIRIK", "İyi", "kırık iyi"])


def test_the_flag_that_check_gives_takes_the_quotes_out_of_mail():
    found, *_ = check(Path(__file__).parents[1] / "data/shapes/plain-mail.csv", DataSettings())[
        "ignore_suggestions"
    ]
    assert found["name"] == "Quoted replies"
    mail = "Still late: 3 > 2.\r\n\r\nAm 1. Mai 2024 schrieb Ann:\r\n> It left.\r\n>> When?\r\nThanks"
    assert left([mail], found["value"])[0].split() == ["Still", "late:", "3", ">", "2.", "Thanks"]


@pytest.mark.parametrize("opening", ["-----Original Message-----", "", "_" * 32])
def test_outlooks_earlier_messages_are_found_too(opening):
    mails = [f"Late {n}\r\n{opening}\r\nFrom: Ann\r\nSent: Monday\r\n\r\nIt left {n}" for n in range(12)]
    (found,) = check({"text": mails, "label": ["a", "b"] * 6}, DataSettings())["ignore_suggestions"]
    assert left(mails, found["value"])[0].split() == ["Late", "0"]
