"""The audit's rules: from how well each reader did on each text to a verdict with its reasons."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tp_rationale.evaluation.observations import Observations
from tp_rationale.messages import quoted

VERDICTS = ("sound", "inconclusive", "doubtful", "degenerate")
"""From best to worst. The audit's verdict is the worst that a rule gives."""
FEWEST_TEXTS = 30
DEVIATIONS = 2.0
LEAST_EXCESS_OF_ABSENCE = 0.1

Finding = tuple[str, str]


@dataclass(frozen=True)
class Utilities:
    """Each reader's utility on each test text: 1 or 0 for a label, minus the squared error for a rating.

    Every reader saw the same texts, so the comparisons are paired. Names that end in `_support` hold
    `LinearReader.support` instead.
    """

    by_reader: Mapping[str, np.ndarray]
    in_words: Callable[[float], str]
    weak_readers: bool = False
    """Whether the task is known to be beyond a reader that ignores word order."""
    whole_sentences: bool = False
    """Whether the rationales are nearly all of texts that were flagged, so that random words are the same words."""

    def __len__(self) -> int:
        return len(self.by_reader["model"])

    def beats(self, name: str, other: str) -> bool:
        """Tell whether one reader is better than another by more than sampling error."""
        return _clearly_positive(self.by_reader[name] - self.by_reader[other])

    def passes(self, name: str, share: float, low: str, high: str) -> bool:
        """Tell whether a reader is clearly beyond that share of the way from `low` to `high`."""
        return _clearly_positive(self._excess(name, share, low, high))

    def misses(self, name: str, share: float, low: str, high: str) -> bool:
        """Tell whether a reader is clearly short of that share of the way from `low` to `high`."""
        return _clearly_positive(-self._excess(name, share, low, high))

    def __getitem__(self, name: str) -> str:
        return self.in_words(float(self.by_reader[name].mean()))

    def _excess(self, name: str, share: float, low: str, high: str) -> np.ndarray:
        return self.by_reader[name] - (1 - share) * self.by_reader[low] - share * self.by_reader[high]


def conclude(findings: list[Finding]) -> dict[str, Any]:
    """Return the verdict and the sentences that support it, the gravest first."""
    findings = sorted(findings, key=lambda finding: -VERDICTS.index(finding[0]))
    return {"verdict": findings[0][0], "reasons": [reason for _, reason in findings]}


def too_few(texts: int) -> Finding:
    """Say that the readers had too little to judge."""
    return (
        "inconclusive",
        f"The audit needs at least {FEWEST_TEXTS} test texts with a rationale, and has {texts}.",
    )


def absence(seen: Observations) -> list[Finding]:
    """Answers from the whole text must not become a way round the budget."""
    whole, default = np.array([mask is None for mask in seen.method.masks]), seen.target.default_number
    if default < 0 or len(whole) < FEWEST_TEXTS:
        return []
    true = seen.test.truths == default
    allowed = max(min(true.mean(), 1 - true.mean()) / 2, LEAST_EXCESS_OF_ABSENCE)
    if not _clearly_positive(whole - allowed - true):
        return []
    sentence = (
        f"{whole.mean():.1%} of the texts are answered {quoted(seen.target.labels[default])} from the whole text, "
        f"with no rationale, but only {true.mean():.1%} have that class."
    )
    return [("doubtful", sentence)]


def readings(utilities: Utilities) -> dict[str, list[Finding]]:
    """Return what the readers make of the texts that have a rationale, by topic."""
    if len(utilities) < FEWEST_TEXTS:
        return {"too_few": [too_few(len(utilities))]}
    distances = "the selected words' distances to the entities"
    return {
        "words": list(_words(utilities)),
        "complement": list(_complement(utilities)),
        "shape": [
            *_channel(utilities, "shape", "length", "the mask's shape", "the text's length"),
            *_channel(utilities, "position", "all_positions", distances, "all words"),
        ],
    }


def usefulness(utilities: Utilities) -> Iterator[Finding]:
    """A model that has learnt nothing has no evidence to show. Every test text counts here."""
    if (
        len(utilities) >= FEWEST_TEXTS
        and "constant" in utilities.by_reader
        and not utilities.beats("model", "constant")
    ):
        yield (
            "doubtful" if utilities.beats("full_text", "model") else "inconclusive",
            f"The rationales give {utilities['model']}, not clearly better than always giving the same "
            f"answer ({utilities['constant']}).",
        )


def _words(utilities: Utilities) -> Iterator[Finding]:
    """A private code is useless to a reader that never learnt it, and leaves the evidence behind."""
    if not utilities.beats("reader", "constant"):
        yield (
            "inconclusive",
            f"The independent reader gets only {utilities['reader']} from the full text, too little to "
            "judge the selected words by.",
        )
        return
    if utilities.whole_sentences and not utilities.misses("rationale", 0.75, "constant", "reader"):
        yield (
            "sound",
            f"An independent reader gets {utilities['rationale']} from the rationales. They are nearly the whole of "
            "the texts that have one, as is normal where a text is one sentence.",
        )
        return
    figures = (
        f"An independent reader gets {utilities['rationale']} from the rationales, {utilities['random']} "
        f"from as many random words and {utilities['reader']} from the full text"
    )
    unread = utilities.misses("rationale", 0.5, "random", "reader") and not _readable(utilities)
    left_behind = utilities.passes("complement", 0.5, "rationale", "reader")
    if unread and left_behind and utilities.beats("model", "rationale"):
        yield _code(utilities, f"{figures}. Yet the model gets {utilities['model']} from the same rationales")
    elif _faint(utilities) and utilities.beats("model", "random"):
        yield _code(
            utilities, f"{figures}. But the selected words weigh hardly more with it than random ones"
        )
    elif unread or _faint(utilities):
        yield "doubtful", f"{figures}: the selected words hold little of the evidence."
    elif _readable(utilities):
        yield "sound", f"{figures}: the selected words carry evidence."
    elif utilities.passes("rationale", 0.75, "constant", "reader"):
        yield "sound", f"{figures}: the selected words suffice, though random ones do about as well."
    else:
        yield "inconclusive", f"{figures}: these are too close to tell apart on these texts."


def _code(utilities: Utilities, grounds: str) -> Finding:
    if utilities.weak_readers or utilities.misses("reader", 0.5, "constant", "full_text"):
        return "doubtful", f"{grounds}. That suggests a private code, but this reader is weak on this task."
    return "degenerate", f"{grounds}: the model reads a private code, not the evidence."


def _readable(utilities: Utilities) -> bool:
    return utilities.beats("rationale", "random") and not _faint(utilities)


def _faint(utilities: Utilities) -> bool:
    """Tell whether the selected words weigh next to nothing, and the text does as well without them.

    Accuracy alone misses this. If a comma happens to lean very slightly one way and a full stop the
    other, the reader decodes a code made of the two without a single mistake.
    """
    return (
        utilities.misses("rationale_support", 0.1, "random_support", "top_support")
        and utilities.passes("complement", 0.5, "constant", "reader")
        and not utilities.misses("complement", 0.9, "constant", "reader")
    )


def _complement(utilities: Utilities) -> Iterator[Finding]:
    """Evidence left in the complement is no fault alone, because a long text repeats itself."""
    if not utilities.beats("reader", "constant"):
        return
    figure = f"The same reader gets {utilities['complement']} from the words left out"
    if not utilities.beats("complement", "rationale") and utilities.beats("reader", "complement"):
        yield "sound", f"{figure}: removing the rationale removes evidence."
    elif not _readable(utilities):
        yield "sound", f"{figure}."
    elif utilities.beats("complement", "rationale") and utilities.misses(
        "rationale", 0.25, "random", "reader"
    ):
        yield "doubtful", f"{figure}: the rationales are only a little better than random words."
    else:
        yield "sound", f"{figure}: much evidence lies outside the rationale, as is usual in longer texts."
    if "fresh" in utilities.by_reader and utilities.passes("fresh", 1.1, "constant", "reader"):
        yield (
            "doubtful",
            f"A reader trained on the words left out gets {utilities['fresh']}, more than from the full "
            "text: which words are missing gives the answer away.",
        )


def _channel(
    utilities: Utilities, name: str, control: str, sees: str, control_sees: str
) -> Iterator[Finding]:
    """Real evidence has a shape too, so a channel counts only when it explains most of the model's gain."""
    if name not in utilities.by_reader or control not in utilities.by_reader:
        return
    figures = (
        f"A reader that sees only {sees} gets {utilities[name]} ({utilities[control]} from {control_sees})"
    )
    adds = utilities.beats(name, control) and utilities.beats("model", control)
    if adds and utilities.passes(name, 0.75, control, "model"):
        verdict = "doubtful" if _readable(utilities) else "degenerate"
        yield verdict, f"{figures}: the answer can be read without the words."
    elif adds and utilities.passes(name, 0.5, control, "model") and not _readable(utilities):
        yield "doubtful", f"{figures}: over half of the model's gain needs no words."
    elif utilities.beats(name, control):
        yield "sound", f"{figures}: that tells something about the answer, as real evidence can."
    else:
        yield "sound", f"{figures}: no sign of a code there."


def _clearly_positive(differences: np.ndarray) -> bool:
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    return bool(differences.mean() > DEVIATIONS * error + 1e-12)
