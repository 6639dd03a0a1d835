"""What each span of word players' rationale is worth: the predictor reads the rationale again without it."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from tp_rationale.probes.asking import Asker, Case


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
