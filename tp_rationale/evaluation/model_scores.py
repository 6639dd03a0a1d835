"""The scores of a whole model, with one target or several, as one object that JSON can hold."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tp_rationale.errors import RationaleError
from tp_rationale.evaluation.audit.readers import Grounds, audit_together
from tp_rationale.evaluation.keyword_model import Features, LinearReader, fit_keyword_model
from tp_rationale.evaluation.observations import Observations
from tp_rationale.evaluation.pooled_scores import PooledAnswers, TargetAnswers
from tp_rationale.evaluation.scorecard import Scorecard, absence_scores, rationale_scores, token_intervals
from tp_rationale.examples import ONLY
from tp_rationale.targets import Scores
from tp_rationale.targets.metrics import bootstrap

MOST_TARGETS_WITH_INTERVALS = 20


def score_with_grounds(
    targets: Mapping[str, Observations], *, thorough: bool = True
) -> tuple[Scores, dict[str, Grounds]]:
    """Return the scores, and what the report needs of each target to trace them. `ONLY` names the whole model.

    `thorough=False` leaves out the linear baseline, the intervals and the readers of the mask's shape.
    """
    first = next(iter(targets.values()))
    rows = {name: np.flatnonzero(each.target.is_known(each.test.truths)) for name, each in targets.items()}
    if not any(map(len, rows.values())):
        raise RationaleError("No text to score has an answer. Give a file with labelled rows.")
    features = Features.presence(first.train.words) if first.train else None
    linear = _keyword_models(targets) if thorough and first.train else {}
    cards = {
        name: Scorecard(each.take(rows[name]), linear.get(name))
        for name, each in targets.items()
        if len(rows[name])
    }
    scores = {name: card.scores(features, thorough) for name, card in cards.items()}
    if thorough and len(cards) <= MOST_TARGETS_WITH_INTERVALS:
        scores = {name: scores[name] | {"intervals": card.intervals()} for name, card in cards.items()}
    if ONLY in scores:
        whole = scores[ONLY]
    else:
        unscored = {name: {"kind": each.target.kind, "examples": 0} for name, each in targets.items()}
        whole = _together(cards, scores, rows, len(first.test.texts), thorough)
        whole["targets"] = unscored | scores
    grounds = {}
    for name, card in (scores | {ONLY: whole}).items():
        found = card["audit"].pop("grounds")
        texts = rows[name] if name in rows else np.concatenate([rows[each] for each in cards])
        grounds[name] = found._replace(rows={key: np.unique(texts[each]) for key, each in found.rows.items()})
    return _plain(whole), grounds


def _keyword_models(targets: Mapping[str, Observations]) -> dict[str, tuple[LinearReader, Scores]]:
    """Return each target's linear baseline, which learns from the training and dev rows, and how it did so."""
    found, features = {}, None
    for name, seen in targets.items():
        learnt = [texts for texts in (seen.train, seen.dev) if texts]
        features = features or Features.tfidf([words for texts in learnt for words in texts.words])
        if seen.constant_answers is not None:
            truths = np.concatenate([texts.truths for texts in learnt])
            reader, about = fit_keyword_model(
                seen.target, features, truths, len(learnt[0].words), len(targets)
            )
            about |= {"training_examples": seen.target.is_known(truths).sum(), "sampled": seen.unsampled > 0}
            found[name] = reader, about
    return found


def _together(
    cards: Mapping[str, Scorecard],
    scores: Mapping[str, Scores],
    rows: Mapping[str, np.ndarray],
    texts: int,
    thorough: bool,
) -> Scores:
    def pool(answers: list[Any]) -> PooledAnswers:
        parts = zip(cards.items(), answers, strict=True)
        return PooledAnswers(
            [
                TargetAnswers(card.seen.target, rows[name], card.seen.test.truths, each)
                for (name, card), each in parts
            ],
            texts,
        )

    def full_text(found: PooledAnswers) -> Scores:
        shown = found.scores().items()  # of classes, micro F1 is only the accuracy over again
        return {
            f"full_text_{key}": value for key, value in shown if key != "micro_f1" or key == found.headline
        }

    every = list(cards.values())
    attempts = {
        name: [card.attempts[name] for card in every]
        for name in every[0].attempts
        if all(name in card.attempts for card in every)
    }
    pools = {name: pool([each.answers for each in found]) for name, found in attempts.items()}
    baselines = {name: pools[name].scores() | rationale_scores(found) for name, found in attempts.items()}
    linear = pool([card.linear_full_text for card in every]) if "linear" in baselines else None
    if linear:
        baselines["linear"] |= full_text(linear)
        learnt = [each["baselines"]["linear"] for each in scores.values()]
        baselines["linear"] |= {
            key: max(each[key] for each in learnt) for key in ("training_examples", "sampled")
        }
    masks = [mask for card in every for mask in card.seen.method.masks]
    card = {
        "examples": texts,
        **baselines.pop("model"),
        **absence_scores(masks, [length for card in every for length in card.seen.test.lengths]),
        **full_text(pools["all"]),
        "baselines": baselines,
        "audit": audit_together(
            {name: card.seen for name, card in cards.items()},
            {name: each["audit"] for name, each in scores.items()},
        ),
    }
    if "accuracy" in card:
        card["exact_match"] = pools["model"].exact_match()
    for key in ("complement_accuracy", "complement_mse"):
        if values := [each[key] for each in scores.values() if each.get(key) is not None]:
            card[key] = np.mean(values)
    complements = [outputs for each in every if (outputs := each.seen.method.complement_outputs) is not None]
    if pools["model"].headline == "micro_f1" and complements:
        answers = [each.seen.target.decide(outputs) for each, outputs in zip(every, complements, strict=True)]
        card["complement_micro_f1"] = pool(answers).scores()["micro_f1"]

    def main_scores(drawn: np.ndarray) -> dict[str, float]:
        found = pools["model"].main_scores(drawn)
        if linear:
            key = linear.headline
            found[f"{key}_minus_linear"] = found[key] - linear.main_scores(drawn)[key]
            if key == "accuracy" and "rare_recall" in card:
                found["macro_f1_minus_linear"] = pools["model"].macro_f1(drawn) - linear.macro_f1(drawn)
        return found

    if thorough:
        tokens = np.concatenate([each.tokens for each in attempts["model"]])
        card["intervals"] = bootstrap(main_scores, texts) | token_intervals(tokens)
    return card


def _plain(value: Any) -> Any:
    """Replace NumPy's types by Python's, and numbers that are not finite by None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
