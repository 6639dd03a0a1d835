"""Why not the second most likely class? The units that speak best for it, as the predictor reads them.

Phrase players have scored each phrase already. Word players are asked about a unit twice.
 Read alone, it *lifts* the class's log-odds over an even guess. Left out of the
whole text, it lets them *fall*. Either by itself takes words such as "food" for evidence.
"""

from collections.abc import Iterator

import numpy as np

from tp_rationale.attribution.occlusion import Asker, Case
from tp_rationale.attribution.what_if import as_spans
from tp_rationale.inference.results import RunnerUp
from tp_rationale.store.signatures import answer_with_units
from tp_rationale.text import units
from tp_rationale.text.corpus import mask_of

_SHORTLIST, _MOST_PHRASES = 8, 3
_LEAST_LIFT, _LEAST_FALL = -1.5, 0.25
_LEAST_ATTRIBUTION = {"spans": 1.5, "whole_text": 0.6}
"""Of the fall plus half the lift. An answer from absence has no strong evidence, so the nearest is shown."""
_SHARE_OF_BEST = 0.6


def _candidates(asker: Asker) -> list[list[np.ndarray]]:
    """Return each text's units that have content. A negation comes with all that it governs."""
    corpus, roles = asker.corpus, asker.corpus.roles.astype(np.int32)
    opens = roles & units.OPENS_UNIT > 0
    starts = opens & (roles & units.IN_SCOPE == 0)
    solid = units.pool(units.is_content(roles).numpy().astype(np.float32), roles).numpy() > 0
    kept = units.complete(solid, roles | units.OPENS_TEXT * starts).numpy()
    found = []
    for own, groups in zip(corpus.per_text(kept), corpus.per_text(starts.cumsum()), strict=True):
        places = np.flatnonzero(own)
        found.append(np.split(places, np.flatnonzero(np.diff(groups[places])) + 1) if len(places) else [])
    return found


def _second(case: Case) -> str:
    chances = case.answer.probabilities
    return max((label for label in chances if label != case.answer.label), key=chances.__getitem__)


def _shortlist(case: Case, alone: np.ndarray) -> dict[int, float]:
    """Return the lifts of the best units, by their numbers, from the outputs for each unit `alone`."""
    lifts = case.support(alone, _second(case)) + np.log(case.target.size - 1)
    return {unit: lifts[unit] for unit in np.argsort(-lifts)[:_SHORTLIST] if lifts[unit] >= _LEAST_LIFT}


def _attributions(
    asker: Asker, cases: list[Case], candidates: list[list[np.ndarray]]
) -> Iterator[dict[int, float]]:
    """Yield the attribution of each unit that speaks for each case's runner-up. A text's targets share readings."""
    tried: dict[int, list[int]] = {case.row: [] for case in cases}
    alone = dict(zip(tried, asker.read([(row, candidates[row]) for row in tried]), strict=True))
    shortlists = [_shortlist(case, alone[case.row]) for case in cases]
    for case, lifts in zip(cases, shortlists, strict=True):
        tried[case.row] = sorted({*tried[case.row], *lifts})

    def each_left_out(row: int) -> list[np.ndarray]:
        whole = np.arange(len(asker.offsets[row]))
        return [whole, *(np.delete(whole, candidates[row][unit]) for unit in tried[row])]

    within = dict(zip(tried, asker.read([(row, each_left_out(row)) for row in tried]), strict=True))
    for case, lifts in zip(cases, shortlists, strict=True):
        whole, *without = case.support(within[case.row], _second(case))
        falls = dict(zip(tried[case.row], whole - np.array(without), strict=True))
        yield {unit: falls[unit] + max(lifts[unit], 0) / 2 for unit in lifts if falls[unit] >= _LEAST_FALL}


def _from_scores(asker: Asker, cases: list[Case]) -> Iterator[Case]:
    """Give each case the phrases that speak most for its runner-up, of those that speak for it above all."""
    _, tables = answer_with_units(asker.model, asker.texts)
    for case in cases:
        table, second, offsets = tables[case.row], _second(case), asker.offsets[case.row]
        scores, number = table["scores"][:, case.which, : case.target.size], case.target.labels.index(second)
        leads = scores[:, number] - np.delete(scores, number, axis=1).max(axis=1)
        best = np.argsort(-leads, kind="stable")[:_MOST_PHRASES]
        best = np.sort(best[leads[best] > max(_SHARE_OF_BEST * leads.max(), 0)])
        masks = [mask_of(offsets, [(table["starts"][phrase], table["ends"][phrase])]) for phrase in best]
        spans = tuple(span for mask in masks for span in as_spans(case.answer.text, offsets, mask))
        yield case.with_answer(runner_up=RunnerUp(second, spans))


def add_runners_up(asker: Asker, cases: list[Case]) -> Iterator[Case]:
    """Give each class its runner-up. A catch-all class has no spans."""
    cases = [case for case in cases if len(case.target.labels) > 1]
    yield from (case.with_answer(runner_up=RunnerUp(_second(case), ())) for case in cases)
    cases = [case for case in cases if _second(case) != case.target.default]
    if asker.model.reads_phrases:
        yield from _from_scores(asker, cases)
        return
    candidates = _candidates(asker)
    for case, attributions in zip(cases, _attributions(asker, cases, candidates), strict=True):
        if attributions:
            offsets, room = asker.offsets[case.row], sum(map(len, asker.pieces(case)))
            bar = max(_LEAST_ATTRIBUTION[case.answer.basis], _SHARE_OF_BEST * max(attributions.values()))
            mask = np.zeros(len(offsets), bool)
            for unit in sorted(attributions, key=attributions.__getitem__, reverse=True):
                words = candidates[case.row][unit]
                mask[words] = attributions[unit] >= bar and mask.sum() + len(words) <= room
            yield case.with_answer(
                runner_up=RunnerUp(_second(case), as_spans(case.answer.text, offsets, mask))
            )
