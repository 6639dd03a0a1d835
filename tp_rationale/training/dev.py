"""Scoring the players on the dev split, always after calibrating to the budget."""

from typing import NamedTuple

import numpy as np

from tp_rationale.inference.selection import Rule, apply_rule, calibrate
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Run

_COMPLEMENT_MERIT = 0.25
"""When checkpoints are compared, four points of complement accuracy weigh as one of accuracy, or less."""


class Selection(NamedTuple):
    """The generator's rationales on dev."""

    rule: Rule
    mask: np.ndarray
    pieces: int


def select_on_dev(run: Run) -> Selection:
    """Calibrate the current generator to the budget."""
    corpus = run.dev.corpus
    scores = run.reader.scores(corpus, run.dev.full_text)
    rule = calibrate(scores, corpus.lengths, run.budget, run.config.headroom)
    return Selection(rule, *apply_rule(scores, corpus.rows, rule, run.budget.max_words))


def measure(run: Run, outputs: np.ndarray, prefix: str = "") -> Row:
    """Return `accuracy`, or `mse` in the ratings' own units."""
    if run.task.labels:
        return {f"{prefix}accuracy": float((outputs.argmax(axis=1) == run.dev.truth.argmax(axis=1)).mean())}
    return {f"{prefix}mse": float(np.square(outputs - run.dev.truth).mean() * run.task.spread**2)}


def merit(run: Run, outputs: np.ndarray, weights: np.ndarray) -> float:
    """Return how good outputs are. The true label's probability smooths a small dev split's accuracy."""
    truth = run.dev.truth
    if not run.task.labels:
        return -float(np.average(np.square(outputs - truth)[:, 0], weights=weights))
    right = outputs.argmax(axis=1) == truth.argmax(axis=1)
    return float(
        np.average(0.75 * right + 0.25 * (run.task.answers(outputs) * truth).sum(axis=1), weights=weights)
    )


def score_players(run: Run, selection: Selection) -> Row:
    """Score the predictor, the complement predictor and the classifier."""
    team, dev = run.reader.team, run.dev
    outputs = run.reader.predict(team.predictor, dev.corpus, selection.mask)
    rest = run.reader.predict(team.complement, dev.corpus, ~selection.mask)
    weight = _COMPLEMENT_MERIT * min(run.config.complement_weight, 1) * run.config.third_player
    return {
        **measure(run, outputs),
        **measure(run, rest, "complement_"),
        **measure(run, dev.full_text, "full_text_"),
        "mean_words": float(selection.mask.sum() / len(dev.corpus)),
        "mean_pieces": selection.pieces / len(dev.corpus),
        "selected_fraction": float(selection.mask.mean()),
        "merit": merit(run, outputs, dev.focus) - weight * merit(run, rest, dev.focus),
    }


def warnings(run: Run, scores: Row) -> list[str]:
    """Say what is wrong with a finished model, if anything."""
    found = []
    config, truth = run.config, run.dev.truth
    if run.task.labels:
        own, rest, full, trivial = (
            scores["accuracy"],
            scores["complement_accuracy"],
            scores["full_text_accuracy"],
            float(truth.mean(axis=0).max()),
        )
    else:
        own, rest, full = (-scores[name] for name in ("mse", "complement_mse", "full_text_mse"))
        trivial = -float(truth.var()) * run.task.spread**2
    if own <= trivial + 0.01 * abs(trivial):
        guess = "the majority class" if run.task.labels else "the mean rating"
        found.append(f"The rationales predict no better than {guess} on dev. Check the labels, or add rows.")
    elif rest > own and own - trivial < 0.6 * (full - trivial):
        found.append(
            "The game has collapsed: the words left over predict better than the rationales, which fall far "
            "short of the full text. Try a larger budget, more game_steps or another seed."
        )
    used = (
        scores["mean_words"] / config.words
        if config.words
        else scores["selected_fraction"] / (config.fraction or 1)
    )
    if used > 1.0001:
        found.append("The budget is below one word a text, and a rationale is never empty. Raise the budget.")
    elif used < 0.95:
        found.append(
            f"Only {used:.0%} of the budget can be used on dev: the texts, or max_words, are shorter."
        )
    if scores["selected_fraction"] > 0.9:
        found.append("Nearly every word is selected, so the rationales explain little. Lower the budget.")
    return found
