"""The parts of a text that no player reads: the settings `ignore` and `ignore_pattern`."""

import functools
import operator
from dataclasses import dataclass

import tensorflow as tf

from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.text.flat import covered
from tp_rationale.text.ignoring import patterns
from tp_rationale.text.ignoring.phrase_search import find_phrases
from tp_rationale.text.tokenizer import Characters


@dataclass(frozen=True)
class Ignored:
    """Phrases and regular expressions. Each is looked for in the whole text, so their order does not matter."""

    phrases: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: DataSettings) -> "Ignored":
        """Return what some settings ignore, or refuse a pattern that cannot be used."""
        for pattern in settings.ignore_pattern:
            patterns.compiled(pattern)
        return cls(settings.ignore, settings.ignore_pattern)

    def __bool__(self) -> bool:
        return bool(self.phrases or self.patterns)

    def hide(self, text: Characters) -> tf.Tensor:
        """Say of each code point whether it is ignored."""
        found = patterns.matched(text, self.patterns) if self.patterns else []
        if self.phrases:
            starts, ends, _ = find_phrases(text, self.phrases)
            found.append(covered(starts, ends, tf.size(text.points)))
        return functools.reduce(operator.or_, found)
