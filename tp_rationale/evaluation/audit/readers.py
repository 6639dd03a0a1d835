"""The audit: are the rationales fit to read, and do readers that never played the game find evidence in them?"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tp_rationale.evaluation.audit import shapes, verdict
from tp_rationale.evaluation.audit.faults import Faults, Objection
from tp_rationale.evaluation.audit.verdict import FEWEST_TEXTS, Utilities
from tp_rationale.evaluation.keyword_model import Features, LinearReader
from tp_rationale.evaluation.masks import complements, random_masks, spans_of, with_spans, words_alone
from tp_rationale.evaluation.observations import AnsweredTexts, Observations, picked
from tp_rationale.messages import counted, listed
from tp_rationale.targets import Scores, Target

MOST_TARGETS_NAMED = 10
NEARLY_WHOLE = 0.8
_KEYS = {
    "reader": "reader_on_full_text",
    "rationale": "reader_on_rationale",
    "complement": "reader_on_complement",
    "random": "reader_on_random",
    "fresh": "fresh_complement_{}",
    "shape": "mask_shape_{}",
    "length": "text_length_{}",
    "position": "position_{}",
    "all_positions": "unmasked_position_{}",
}

Answers = dict[str, np.ndarray | None]


class Grounds(NamedTuple):
    """What lies behind one target's scores, or the pooled ones, and cannot be told from the answers alone."""

    rows: dict[str, np.ndarray]
    """By a score's key, the texts that it counts: those with a fault, or that a reader got right."""
    objections: list[Objection]
    """What kept the verdict from being sound, the gravest first."""
    target: Target | None = None
    """That of the target. It knows what a text without a rating was counted as."""


def audit(seen: Observations, features: Features | None, thorough: bool) -> Scores:
    """Return each reader's accuracy or squared error, the five faults, the verdict, its reasons and `grounds`."""
    target, tested = seen.target, seen.take(with_spans(seen.method.masks))
    faults = _faults([seen], target.groups(seen.answers))
    findings = _by_topic(
        absence=verdict.absence(seen),
        usefulness=verdict.usefulness(_balanced(seen, _utilities(seen, {"constant": seen.constant_answers}))),
    )
    findings += faults.objections(small_words_count=seen.of_relations)
    answers: Answers = {"fresh": None}
    texts, with_rationale = len(seen.test.texts), len(tested.test.texts)
    if features is None or seen.train is None or seen.constant_answers is None:
        sentence = "The independent readers have no training rows to learn from."
        findings.append(Objection("inconclusive", sentence, "no_rows"))
    elif with_rationale < min(FEWEST_TEXTS, texts):  # as for most of many tags, which then cost little
        findings.append(Objection(*verdict.too_few(with_rationale), "too_few"))
    else:
        answers, supports = _read_words(tested, seen.train, features)
        answers |= shapes.read_channels(tested, seen.train) if thorough else {}
        # Where a class is answered from absence, that is the answer that a rationale has to overturn.
        constant = (
            tested.constant_answers
            if with_rationale == texts
            else np.full(with_rationale, target.default_number)
        )
        utilities = _utilities(tested, answers | {"constant": constant}, **supports)
        findings += _by_topic(**verdict.readings(utilities))
    figures = {
        key.format(target.measure): target.score(tested.test.truths, answers[name])
        for name, key in _KEYS.items()
        if name in answers
    }
    right = {
        key.format(target.measure): with_spans(seen.method.masks)[answers[name] == tested.test.truths]
        for name, key in _KEYS.items()
        if target.labels and answers.get(name) is not None
    }
    return {
        "measure": target.measure,
        **figures,
        **faults.measures(),
        **verdict.conclude([each[:2] for each in findings]),
        "grounds": _grounds(faults.rows() | right, findings)._replace(target=target),
    }


def audit_together(targets: Mapping[str, Observations], audits: Mapping[str, Scores]) -> Scores:
    """Return the faults pooled over several targets, and one verdict from theirs."""
    every = list(targets.values())
    faults = _faults(every, [None] * sum(len(each.test.texts) for each in every))
    objections = list(faults.objections(small_words_count=every[0].of_relations))
    findings = [each[:2] for each in objections]
    named = {each: [name for name in audits if audits[name]["verdict"] == each] for each in verdict.VERDICTS}
    for name in (named["degenerate"] + named["doubtful"])[:MOST_TARGETS_NAMED]:
        findings.append((audits[name]["verdict"], f"{name}: {audits[name]['reasons'][0]}"))
    rationales = {each: sum(audits[name]["examples"] for name in named[each]) for each in named}
    # Targets that are too rare to judge do not keep the others from being sound.
    settled = "sound" if rationales["sound"] > rationales["inconclusive"] else "inconclusive"
    for each in reversed(verdict.VERDICTS):
        if named[each]:
            count = f"{len(named[each])} of {counted(len(audits), 'target')}"
            sentence = f"The verdict is {each} for {count}: {listed(named[each], MOST_TARGETS_NAMED)}."
            findings.append((settled if each == "inconclusive" else each, sentence))
    pooled = {key: value for key, value in faults.measures().items() if key != "per_class"}
    widest = max(audits, key=lambda name: audits[name]["code_gap"] or 0)
    pooled |= {key: audits[widest][key] for key in ("code_gap", "code_word", "code_class")}
    return pooled | verdict.conclude(findings) | {"grounds": _grounds(faults.rows(), objections)}


def _by_topic(**findings: Iterable[verdict.Finding]) -> list[Objection]:
    return [Objection(*each, topic) for topic, found in findings.items() for each in found]


def _grounds(rows: dict[str, np.ndarray], findings: list[Objection]) -> Grounds:
    objections = [each for each in findings if each.verdict != "sound"]
    return Grounds(rows, sorted(objections, key=lambda each: -verdict.VERDICTS.index(each.verdict)))


def _faults(targets: Sequence[Observations], labels: Sequence[str | None]) -> Faults:
    return Faults(
        [text for each in targets for text in map(words_alone, each.test.texts, each.test.offsets)],
        [spans for each in targets for spans in map(spans_of, each.method.masks, each.test.offsets)],
        labels,
        np.concatenate([each.unfamiliar for each in targets]),
    )


def _utilities(seen: Observations, answers: Answers, **supports: np.ndarray) -> Utilities:
    answers = answers | {"model": seen.answers, "full_text": seen.target.decide(seen.full_text_outputs)}
    known = {
        name: seen.target.utilities(seen.test.truths, each)
        for name, each in answers.items()
        if each is not None
    }
    shown = [mask.mean() for mask in seen.method.masks if mask is not None and len(mask)]
    whole = seen.target.default is not None and bool(shown) and np.median(shown) >= NEARLY_WHOLE
    return Utilities(known | supports, seen.target.in_words, seen.of_relations, bool(whole))


def _balanced(seen: Observations, utilities: Utilities) -> Utilities:
    """Where a class is rare, each counts alike. Finding it may well cost accuracy."""
    target, truths = seen.target, seen.test.truths
    if not (target.labels and target.rare_classes(np.bincount(truths)).any()):
        return utilities
    weights = target.row_weights(target.as_truth(truths), 1.0)
    by_reader = {name: weights * each for name, each in utilities.by_reader.items()}
    return Utilities(by_reader, lambda share: f"a balanced accuracy of {share:.1%}")


def _read_words(
    seen: Observations, train: AnsweredTexts, features: Features
) -> tuple[Answers, dict[str, np.ndarray]]:
    """Return the independent readers' answers from each part of the test texts, and the support that they find."""
    target, masks, words = seen.target, seen.method.masks, seen.test.words
    rows, (model, _) = np.flatnonzero(target.is_known(train.truths)), target.audit_readers()
    reader = LinearReader(model, features, features.matrix[rows], train.truths[rows])
    chosen = {
        "reader": None,
        "rationale": masks,
        "complement": complements(masks),
        "random": random_masks(masks),
    }
    parts = {name: features.of(words, each) for name, each in chosen.items()}
    answers: Answers = {name: reader.decide(part) for name, part in parts.items()} | {"fresh": None}
    if seen.train_masks is not None and len(rows := rows[rows < len(seen.train_masks)]):
        left = features.of(picked(train.words, rows), complements(picked(seen.train_masks, rows)))
        answers["fresh"] = LinearReader(model, features, left, train.truths[rows]).decide(parts["complement"])
    parts["top"] = features.of(words, reader.top_words(words, masks))
    return answers, {
        f"{name}_support": reader.support(parts[name], seen.test.truths)
        for name in ("rationale", "random", "top")
    }
