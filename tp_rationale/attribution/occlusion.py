"""Asking a stored model about many selections of words at once, as for the weights of word players' spans."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tp_rationale.inference.results import Explanation, Explanations
from tp_rationale.inference.unpacking import together
from tp_rationale.store.signatures import read_spans
from tp_rationale.store.stored import StoredModel
from tp_rationale.targets import Target
from tp_rationale.text.corpus import mask_of, offsets_of, tokenize_corpus
from tp_rationale.text.reading import Reading

_TEXTS_AT_ONCE = 128


class Case(NamedTuple):
    """One text's answer for one target."""

    row: int
    which: int
    target: Target
    answer: Explanation

    def with_answer(self, **fields: Any) -> "Case":
        """Return the case with some fields of its answer changed."""
        return self._replace(answer=dataclasses.replace(self.answer, **fields))

    def support(self, outputs: np.ndarray, label: str | None) -> np.ndarray:
        """Return a label's log-odds, or the rating, for each of the predictor's `outputs [N, T, C]`."""
        own = outputs[:, self.which, : self.target.size].astype(np.float64)
        if label is None:
            return self.target.answers(own)[:, 0]
        number, own = self.target.labels.index(label), own / self.target.temperature
        return own[:, number] - np.logaddexp.reduce(np.delete(own, number, axis=1), axis=1)


class Asker:
    """Some texts, and the predictor to read them. A *selection* is the sorted places of some words of a text."""

    def __init__(self, model: StoredModel, texts: Sequence[str]) -> None:
        reading = Reading.of(model.config)
        if reading.unit == "token":  # the predictor reads the same, and what we choose cuts no typed word
            reading = reading._replace(unit="word")
        self.model, self.texts, self.corpus = model, texts, tokenize_corpus(texts, reading)
        self.offsets = self.corpus.per_text(self.corpus.offsets)

    def pieces(self, case: Case) -> list[np.ndarray]:
        """Return the selection under each span of an answer."""
        offsets = self.offsets[case.row]
        return [np.flatnonzero(mask_of(offsets, [(span.start, span.end)])) for span in case.answer.spans]

    def read(self, questions: Sequence[tuple[int, Sequence[np.ndarray]]]) -> list[np.ndarray]:
        """Return the outputs `[selections, T, C]` for each pair of a text's row and selections of it."""
        flat = [(row, selection) for row, selections in questions for selection in selections]
        spans = [offsets_of(self.offsets[row], selection) for row, selection in flat]
        outputs = read_spans(self.model, [self.texts[row] for row, _ in flat], spans)["predictor"]
        return np.split(outputs, np.cumsum([len(selections) for _, selections in questions], dtype=int))[:-1]


Probe = Callable[[Asker, list[Case]], Iterator[Case]]
"""Yields the cases that it adds to, each with its new answer."""


def extended(model: StoredModel, explanations: Explanations, probes: Sequence[Probe]) -> Explanations:
    """Return explanations with what the probes add to each target's answer."""
    targets, results = model.targets, list(explanations)
    answered = [place for place, each in enumerate(results) if each.status == "ok"]
    for first in range(0, len(answered), _TEXTS_AT_ONCE):
        batch = answered[first : first + _TEXTS_AT_ONCE]
        asker = Asker(model, [results[place].text for place in batch])
        cases = {
            (row, which): Case(row, which, target, results[place].parts[target.name])
            for row, place in enumerate(batch)
            for which, target in enumerate(targets)
        }
        for probe in probes:
            cases |= {(case.row, case.which): case for case in probe(asker, list(cases.values()))}
        for row, place in enumerate(batch):
            results[place] = together(targets, [cases[row, which].answer for which in range(len(targets))])
    return Explanations(results)


def _each_left_out(pieces: list[np.ndarray]) -> list[np.ndarray]:
    """Return the whole rationale, and then the rationale without each piece."""
    whole = np.concatenate(pieces)
    return [whole, *(np.setdiff1d(whole, piece) for piece in pieces)]


def add_weights(asker: Asker, cases: list[Case]) -> Iterator[Case]:
    """Weigh the spans of each answer that rests on spans."""
    cases = [case for case in cases if case.answer.evidence]
    readings = asker.read([(case.row, _each_left_out(asker.pieces(case))) for case in cases])
    for case, outputs in zip(cases, readings, strict=True):
        whole, *without = case.support(outputs, case.answer.label)
        yield case.with_answer(
            spans=tuple(
                dataclasses.replace(span, weight=float(f"{whole - left:.5g}"))
                for span, left in zip(case.answer.spans, without, strict=True)
            )
        )
