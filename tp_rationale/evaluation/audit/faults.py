"""Five faults that make a rationale no reason to a person, counted from texts and spans alone."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from tp_rationale.evaluation.audit.span_reading import SpanReader, language_of
from tp_rationale.messages import quoted
from tp_rationale.targets.metrics import wilson_interval

_RULES = {
    "cut_words": (0.005, "A span cuts a typed word in {} of the texts"),
    "dropped_negations": (0.02, "A negation just before a span is left out in {} of the texts that have one"),
    "filler_pieces": (0.03, "A piece is only filler or punctuation in {} of the texts"),
    "unfamiliar": (0.05, "The model finds {} of the texts unlike those of training"),
}
"""For each rate, the most that is acceptable, and how to say that it is higher."""
LIMIT_IN_ONE_CLASS = 0.25
WIDEST_GAP = 0.35
FEWEST_FAULTS = 3


class Objection(NamedTuple):
    """A finding of the audit, with what it is about."""

    verdict: str
    sentence: str
    topic: str
    """A fault's key, or the name of another rule."""
    answer: str | None = None
    """The one answer among whose texts it was found."""


class Faults:
    """The faults of some rationales. `labels` are the answers given, and spans of None an answer from absence."""

    def __init__(
        self,
        texts: Sequence[str],
        spans: Sequence[Sequence[tuple[int, int]] | None],
        labels: Sequence[str | None],
        unfamiliar: Sequence[bool] | np.ndarray | None = None,
    ) -> None:
        reader = SpanReader(language_of(texts[:300]))
        readings = {
            row: reader.read(text, found)
            for row, (text, found) in enumerate(zip(texts, spans, strict=True))
            if found is not None
        }
        rows, read = list(readings), list(readings.values())
        names = np.array(labels, dtype=object)[rows]
        self._classes = {name: names == name for name in sorted(set(names) - {None})}
        self._marks = {  # for each text with spans 1 or 0, or NaN where the fault cannot occur
            "cut_words": np.array([each.cuts_word for each in read], float),
            "dropped_negations": np.array(
                [each.drops_negation if each.has_negation else None for each in read], float
            ),
            "filler_pieces": np.array([each.has_filler_piece for each in read], float),
            "unfamiliar": np.zeros(len(rows)) if unfamiliar is None else np.array(unfamiliar, float)[rows],
        }
        self._rows, self._words = np.array(rows, int), [each.words for each in read]
        self._codes = find_code_words(self._words, self._classes)
        self._worst = max(self._codes, key=lambda name: self._codes[name].least_gap, default=None)

    def measures(self) -> dict[str, Any]:
        """Return the five measures, and under `per_class` the same for each answer."""

        def of(rows: np.ndarray, code: CodeWord | None) -> dict[str, Any]:
            return {
                "examples": int(rows.sum()),
                **{key: _rate(marks[rows])[0] for key, marks in self._marks.items()},
                "code_gap": code and max(code.gap, 0.0),
                "code_word": code.word if code and code.gap > 0 else None,
            }

        everything = np.ones(len(self._marks["cut_words"]), bool)
        return of(everything, None if self._worst is None else self._codes[self._worst]) | {
            "code_class": self._worst,
            "per_class": {name: of(rows, self._codes.get(name)) for name, rows in self._classes.items()},
        }

    def rows(self) -> dict[str, np.ndarray]:
        """Return the texts with each fault, those with a negation, and those in which the code word is selected."""
        family = [] if self._worst is None else self._codes[self._worst].word.split(" / ")
        marks = {key: each == 1 for key, each in self._marks.items()} | {
            "negations": ~np.isnan(self._marks["dropped_negations"]),
            "code_gap": np.array([any(map(each.get, family)) for each in self._words], bool),
        }
        return {key: self._rows[each] for key, each in marks.items()}

    def objections(self, small_words_count: bool = False) -> Iterator[Objection]:
        """Yield one for each measure over its limit: `inconclusive` if that may be chance.

        Where `small_words_count` as evidence, filler is no fault, and nor is selecting it for one class.
        """
        if self._worst is not None and not small_words_count:
            code = self._codes[self._worst]
            if code.gap > WIDEST_GAP and code.least_gap > 0:
                verdict, stands = (
                    ("doubtful", "stands") if code.least_gap > WIDEST_GAP else ("inconclusive", "may stand")
                )
                sentence = (
                    f"{naming(code.word)} that most texts have is selected in {code.rate:.0%} of those answered "
                    f"{quoted(self._worst)} and {code.rate_elsewhere:.0%} of the others: it {stands} for that answer."
                )
                yield Objection(verdict, sentence, "code_gap", self._worst)
        allowance = deviations(len(self._classes))
        for key, (limit, sentence) in _RULES.items():
            rate, least = _rate(self._marks[key])
            if rate is None or (small_words_count and key == "filler_pieces"):
                continue
            within = {name: _rate(self._marks[key][rows], allowance) for name, rows in self._classes.items()}
            name = max(within, key=lambda name: within[name][1], default=None)
            over = sentence.format(f"{rate:.1%}") + f", where {limit:.1%} is the limit"
            if least > limit:
                yield Objection("doubtful", f"{over}.", key)
            elif name is not None and within[name][1] > LIMIT_IN_ONE_CLASS:
                among = f"Among the answers {quoted(name)}: {sentence.format(f'{within[name][0]:.1%}')}."
                yield Objection("doubtful", among, key, name)
            elif (
                rate > limit and least > 0 and key != "unfamiliar"
            ):  # a share of usual texts is flagged by design
                yield Objection("inconclusive", f"{over}, though that may be chance.", key)


def naming(word: str | None) -> str:
    """Return how an objection names a code word, or what stands there in a report that must quote no text."""
    return "A word" if word is None else f"The word {quoted(word, 80)}"


def _rate(marks: np.ndarray, allowance: float = 2.0) -> tuple[float | None, float]:
    """Return the share of texts with a fault, and the least that it could be beyond chance."""
    marks = marks[~np.isnan(marks)]
    if not len(marks):
        return None, 0.0
    least, _ = wilson_interval(marks.mean(), np.asarray(len(marks)), allowance)
    return float(marks.mean()), float(least) if marks.sum() >= FEWEST_FAULTS else 0.0


MOST_TEXTS = 0.5
FEWEST_WITH_WORD = 5
_RAREST_MEMBER, _MEMBERS_OVERLAP, _FAMILY_COVERS = 0.05, 0.02, 0.8


class CodeWord(NamedTuple):
    """How much more often a word is selected in one class, among the texts that have it."""

    word: str
    rate: float
    rate_elsewhere: float
    least_gap: float
    """The gap that remains when sampling error is allowed for."""

    @property
    def gap(self) -> float:
        """The gap as it was counted."""
        return self.rate - self.rate_elsewhere


def deviations(comparisons: int) -> float:
    """Return the standard errors that one of many comparisons exceeds by chance as rarely as one exceeds two."""
    return float(-ndtri(0.0228 / max(comparisons, 1)))


def find_code_words(
    words: Sequence[Mapping[str, bool]], classes: Mapping[str, np.ndarray]
) -> dict[str, CodeWord]:
    """Return each class's likeliest code word. `words` says of each text's words whether they are selected."""
    found: dict[str, CodeWord] = {}
    candidates = list(_candidates(words))
    allowance = deviations(len(candidates) * len(classes))
    for word, has, selected in candidates:
        for name, inside in classes.items():
            counts = np.array([np.count_nonzero(has & side) for side in (inside, ~inside)])
            if counts.min() < FEWEST_WITH_WORD:
                continue
            rates = np.array([np.count_nonzero(selected & side) for side in (inside, ~inside)]) / counts
            low, high = wilson_interval(rates, counts, allowance)
            least = (
                rates[0] - rates[1] - np.hypot(rates[0] - low[0], high[1] - rates[1])
            )  # Newcombe's interval
            if name not in found or least > found[name].least_gap:
                found[name] = CodeWord(word, float(rates[0]), float(rates[1]), float(least))
    return found


def _candidates(words: Sequence[Mapping[str, bool]]) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield each word that most texts have, with the texts that have it and those in which it is selected.

    Words of which nearly every text has exactly one, such as the names of three branches, count as one.
    """
    counts = Counter(word for text in words for word in text).most_common()
    common = [word for word, count in counts if count >= max(_RAREST_MEMBER * len(words), FEWEST_WITH_WORD)]
    has = {word: np.array([word in text for text in words]) for word in common}
    taken: set[str] = set()
    for place, first in enumerate(common):
        family, covered = [first], has[first]
        for word in common[place + 1 :] if covered.mean() <= MOST_TEXTS and first not in taken else ():
            if (covered & has[word]).sum() <= _MEMBERS_OVERLAP * has[word].sum():
                family, covered = [*family, word], covered | has[word]
        if covered.mean() > (MOST_TEXTS if len(family) == 1 else _FAMILY_COVERS):
            taken.update(family)
            selected = np.array([any(text.get(word) for word in family) for text in words])
            yield " / ".join(family), covered, selected
