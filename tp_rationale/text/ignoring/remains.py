"""What ignoring does to a user's texts, for the checks and the notices. It runs the tokenizer's own ops."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tp_rationale.data import data_checks
from tp_rationale.examples import Example
from tp_rationale.messages import counted, listed, quoted
from tp_rationale.text.characters import chunks
from tp_rationale.text.ignoring import patterns, phrase_search
from tp_rationale.text.ignoring.ignored import Ignored
from tp_rationale.text.tokenizer import decode

_MOST_NAMED = 20


class Remains(NamedTuple):
    """What is left of some texts."""

    texts: list[str]
    """With a space in place of each ignored character."""
    touched: list[tuple[str, int]]
    """Each phrase and then each pattern, with the number of texts that have it."""


def remains(texts: Sequence[str], ignored: Ignored) -> Remains:
    """Take the ignored parts out of some texts, and count them."""
    keys = phrase_search.distinct(ignored.phrases) if ignored.phrases else []
    by_phrase, by_pattern = np.zeros(len(keys), int), np.zeros(len(ignored.patterns), int)
    left: list[str] = []
    for chunk in chunks(texts):
        text = decode(tf.constant(chunk, tf.string))
        points = np.where(text.markup, ord(" "), text.points)
        rows = np.repeat(np.arange(len(chunk)), np.diff(text.splits))
        for number, found in enumerate(patterns.matched(text, ignored.patterns)):
            by_pattern[number] += len(np.unique(rows[found]))
            points[found] = ord(" ")
        if keys:
            matches = np.transpose(phrase_search.find_phrases(text, ignored.phrases)).tolist()
            np.add.at(by_phrase, [which for _, which in {(rows[at], which) for at, _, which in matches}], 1)
            for start, end, _ in matches:
                points[start:end] = ord(" ")
        left += [
            own[:-1].astype("<u4").tobytes().decode("utf-32-le")
            for own in np.split(points, text.splits[1:])[:-1]
        ]
    counts = dict(zip(keys, by_phrase.tolist(), strict=True))
    of_phrases = [counts[words] for words in phrase_search.words_of(ignored.phrases)] if keys else []
    entries = ignored.phrases + ignored.patterns
    return Remains(left, list(zip(entries, of_phrases + by_pattern.tolist(), strict=True)))


def ignoring_notices(examples: Sequence[Example], ignored: Ignored) -> list[str]:
    """Say how many texts each phrase and pattern touches, and warn of a leak that is left."""
    if not ignored:
        return []
    left = remains([example.text for example in examples], ignored)
    read = [dataclasses.replace(each, text=text) for each, text in zip(examples, left.texts, strict=True)]
    found = sorted((each for each in left.touched if each[1]), key=lambda each: -each[1])
    shown = listed([f"{quoted(entry, 60)} in {count:,}" for entry, count in found], _MOST_NAMED)
    return [
        *([f"Of {counted(len(examples), 'training and dev text')}, ignoring {shown}."] if found else []),
        *(f"Warning: {warning}" for warning in data_checks.ignoring_warnings(left.touched, left.texts)),
        *data_checks.leak_warnings(data_checks.labels_in_texts(read)),
    ]
