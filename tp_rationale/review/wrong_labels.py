"""Which training rows probably have a wrong label."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tp_rationale.data.splits import text_key
from tp_rationale.evaluation.scored_rows import stored_rows
from tp_rationale.examples import ONLY, YES, Example, JoinedText
from tp_rationale.inference.results import Explanation, Explanations
from tp_rationale.inference.unpacking import spans_at, together
from tp_rationale.messages import Notify, counted, quoted
from tp_rationale.review.items import Answer, Item, on_scale, said
from tp_rationale.review.opinions import corpus_of, ngrams, second_opinions
from tp_rationale.settings.data_settings import as_names
from tp_rationale.store.stored import StoredModel
from tp_rationale.targets import Target

_USUAL_ERRORS = 2.0
"""A rating is in doubt when it is off by more than this many standard deviations of the errors."""
_ALSO_IN_DOUBT = np.log(4)
"""The suspicion from which a row's other answers are questioned beside its worst."""
_WHO = "a model that did not see this text"


class Doubt(NamedTuple):
    """What the second opinion makes of one of a row's answers."""

    suggested: Answer
    reason: str


def suspicions(target: Target, outputs: np.ndarray, examples: Sequence[Example]) -> np.ndarray:
    """Return the log of how much likelier the best other answer is than each row's own."""
    truth, known = target.encode(examples), target.known(examples)
    if target.labels:
        found = np.where(truth > 0, -np.inf, outputs).max(axis=1) - (outputs * truth).sum(axis=1)
    else:
        squares = target.regrets(outputs, truth)
        found = (squares / (squares[known].sum() / max(known.sum(), 1) + 1e-9) - _USUAL_ERRORS**2) / 2
    return np.where(known, found, -np.inf)


def find_wrong_labels(
    model: StoredModel, examples: Sequence[Example], choices: Sequence[list[Any]], limit: int, notify: Notify
) -> list[Item]:
    """Return the likeliest mistakes among the model's training and then dev `examples`, each text once."""
    from tp_rationale.store.recall import text_vectors  # it imports TensorFlow

    corpus = corpus_of(model.config, [each.text for each in examples])
    targets, words, held = model.targets, corpus.word_lists(), model.held_out()
    all_held = held is not None and len(held.rows) == len(examples)
    encoded = None if all_held else text_vectors(model, corpus)
    opinions = second_opinions(targets, examples, ngrams(words), held, encoded)
    found = np.stack([suspicions(*pair, examples) for pair in zip(targets, opinions, strict=True)], axis=1)
    if (checked := _checked(model, examples)).any():
        found[checked] = -np.inf
        rows_checked = counted(checked.any(axis=1).sum(), "row")
        notify(f"Answers that came from corrections are not questioned again: {rows_checked}.")
    worst, seen = found.max(axis=1), {text_key(each.text) for each in stored_rows(model, "test")}
    rows: list[int] = []
    for row in np.argsort(-worst, kind="stable")[: np.isfinite(worst).sum()]:
        if len(rows) < limit and words[row] and (key := text_key(examples[row].text)) not in seen:
            seen.add(key)
            rows.append(row)

    def doubts(row: int) -> dict[str, Doubt]:
        questioned = [number for number in np.argsort(-found[row]) if found[row, number] > _ALSO_IN_DOUBT]
        return {
            targets[n].name: _doubt(targets[n], choices[n], examples[row], opinions[n][row], found[row, n])
            for n in questioned or [found[row].argmax()]
        }

    doubted, columns = list(map(doubts, rows)), as_names(model.metadata["data"]["text_column"])
    answers = model.answer([_with_fields(examples[row].text, columns) for row in rows])
    probed = _with_runners_up(model, answers, doubted)
    return [
        _item(model, examples[row], answers[place], probed[place], doubted[place])
        for place, row in enumerate(rows)
    ]


def _checked(model: StoredModel, examples: Sequence[Example]) -> np.ndarray:
    """Return `[rows, targets]`: the answers that a person gave or confirmed in an earlier review."""
    answered = {
        text_key(line["text"]): [ONLY] if "label" in line else line.get("targets", ())
        for line in model.corrections()
    }
    by_row, names = (answered.get(text_key(each.text), ()) for each in examples), model.targets.names
    return np.array([[name in own for name in names] for own in by_row], bool)


def _doubt(
    target: Target, choices: list[Any], example: Example, outputs: np.ndarray, suspicion: float
) -> Doubt:
    given, answers = example.answer(target.question), target.answers(outputs[None])[0]
    whose, but = (f"{target.name}: " if target.name else ""), "but" if suspicion > 0 else "and"
    if not target.labels:
        expected = on_scale(answers[0], target, [])
        reason = f"{whose}Rated {said(given)}, {but} {_WHO} expects {said(expected)}."
        return Doubt(on_scale(answers[0], target, choices) if suspicion > 0 else given, reason)
    chances = dict(zip(target.labels, answers.clip(0.01, 0.99), strict=True))
    best = target.labels[answers.argmax()] if suspicion > 0 else str(given)
    if target.kind == "tag":
        state = f"{'Tagged' if given == YES else 'Not tagged'} {quoted(target.name, 80)}"
        return Doubt(best, f"{state}, {but} {_WHO} gives that tag {chances[YES]:.0%}.")
    verdict = f"says {quoted(best, 80)}" if best != given else "agrees"
    return Doubt(best, f"{whose}Labelled {quoted(given, 80)}, {but} {_WHO} {verdict} ({chances[best]:.0%}).")


def _with_fields(text: str, columns: Sequence[str]) -> str:
    """A stored text has forgotten its columns. They are plain to see unless a cell has a blank line itself."""
    cells = text.split("\n\n")
    return JoinedText.of(dict(zip(columns, cells, strict=True))) if len(cells) == len(columns) > 1 else text


def _with_runners_up(
    model: StoredModel, answers: Explanations, doubted: Sequence[dict[str, Doubt]]
) -> list[Explanation]:
    """The model has learnt these rows and may repeat a wrong label. Then ask for its evidence of the other."""
    from tp_rationale.attribution.occlusion import extended
    from tp_rationale.attribution.runner_up import add_runners_up

    wanted = [
        row
        for row, (answer, doubts) in enumerate(zip(answers, doubted, strict=True))
        if any(answer.parts[name].label not in (None, doubt.suggested) for name, doubt in doubts.items())
    ]
    probed = extended(model, Explanations(answers[row] for row in wanted), [add_runners_up])
    found = dict(zip(wanted, probed, strict=True))
    return [found.get(row, answer) for row, answer in enumerate(answers)]


def _item(
    model: StoredModel, example: Example, answer: Explanation, probed: Explanation, doubts: dict[str, Doubt]
) -> Item:
    given = {target.name: example.answer(target.question) for target in model.targets}
    suggestions = []
    for name, own in probed.parts.items():
        suggested = doubts[name].suggested if name in doubts else given[name]
        if suggested == given[name] and (marks := example.marked(name)):
            spans = spans_at(answer.text, marks)
        elif own.runner_up and own.runner_up.label == suggested:
            spans = own.runner_up.spans
        else:
            spans = own.evidence if suggested is not None and own.label in (None, suggested) else ()
        fields: dict[str, Any] = {"value" if own.regression else "label": suggested}
        suggestions.append(dataclasses.replace(own, **fields, spans=spans, basis="spans", runner_up=None))
    first, *others = (doubt.reason for doubt in doubts.values())
    reason = " ".join([first, *(each.replace(_WHO, "that model") for each in others)])
    return Item(answer, together(model.targets, suggestions), reason, given)
