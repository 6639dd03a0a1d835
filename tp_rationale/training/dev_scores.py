"""Scoring the players on held-out texts."""

from dataclasses import replace
from typing import Any

import numpy as np

from tp_rationale.settings.config import Config
from tp_rationale.targets import Target, Targets
from tp_rationale.targets.metrics import wilson_interval
from tp_rationale.training.cases import Cases, Texts
from tp_rationale.training.events import Row

_COMPLEMENT_MERIT = 0.25
"""When checkpoints are compared, four points of complement accuracy weigh as one of accuracy, or less."""
_BETTER = {"micro_f1": 1, "accuracy": 1, "mse": -1}
TITLES = {"micro_f1": "micro F1", "accuracy": "accuracy", "mse": "squared error"}


def main_score(scores: Row) -> str:
    """Return the name of the score that a model is judged by."""
    return next(name for name in _BETTER if name in scores)


def has_score(scores: Row) -> bool:
    """Tell whether there were labels to score by."""
    return not scores.keys().isdisjoint(_BETTER)


def figure(name: str, value: float) -> str:
    """Write a score."""
    return f"{value:.3g}" if name == "mse" else f"{value:.1%}"


def _utilities(target: Target, outputs: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return target.utilities(*(target.decide(target.answers(each)) for each in (truth, outputs)))


def measure(targets: Targets, texts: Texts, outputs: np.ndarray, prefix: str = "") -> Row:
    """Return `accuracy`, `mse` in the ratings' own units, or both, for `outputs [N, T, C]`. Tags add `micro_f1`."""
    judged = texts.judged
    which, outputs, truth = np.nonzero(judged)[1], outputs[judged], texts.truth[judged]
    scores = np.abs(targets.apply(_utilities, which, outputs, truth))
    names = np.array([target.measure for target in targets])[which]
    row = {f"{prefix}{name}": float(scores[names == name].mean()) for name in np.unique(names)}
    if targets.are_tags:
        found, present = ~targets.is_default(outputs, which), ~targets.is_default(truth, which)
        row[f"{prefix}micro_f1"] = float(2 * (found & present).sum() / max(found.sum() + present.sum(), 1))
    return row


def quality(targets: Targets, texts: Texts, outputs: np.ndarray) -> float:
    """Return the targets' mean accuracy, F1 where a class is rare, or explained share of a rating's variance."""

    def own(target: Target, rows: Any) -> float:
        answers = (target.answers(each[rows][:, : target.size]) for each in (texts.truth, outputs))
        return target.quality(*map(target.decide, answers)) / target.spread**2

    known = [(target, (texts.known[:, number], number)) for number, target in enumerate(targets)]
    return float(np.mean([own(target, rows) for target, rows in known if rows[0].any()]))


def merit(
    targets: Targets, outputs: np.ndarray, truth: np.ndarray, which: np.ndarray, weights: np.ndarray
) -> float:
    """Return how good some cases' outputs are, the higher the better."""
    return float(
        np.average(
            targets.apply(lambda target, *arrays: target.merits(*arrays), which, outputs, truth),
            weights=weights,
        )
    )


def score(
    targets: Targets, texts: Texts, final: np.ndarray, complement: np.ndarray, full_text: np.ndarray
) -> Row:
    """Score the `final` outputs `[N, T, C]`, beside the third player's and the classifier's."""
    absent = targets.is_default(final, np.arange(len(targets)))[texts.known]
    return {
        **measure(targets, texts, final),
        **measure(targets, texts, complement, "complement_"),
        **measure(targets, texts, full_text, "full_text_"),
        **({"whole_text_share": float(absent.mean())} if targets.defaults.any() else {}),
    }


def game_merit(
    config: Config, cases: Cases, outputs: np.ndarray, complement: np.ndarray, focus: np.ndarray
) -> float:
    """Return the predictor's merit, less some of the third player's."""
    own, rest = (
        merit(cases.targets, each, cases.truth, cases.which, focus) for each in (outputs, complement)
    )
    return own - _COMPLEMENT_MERIT * min(config.complement_weight, 1) * config.third_player * rest


def interval(targets: Targets, texts: Texts, outputs: np.ndarray) -> tuple[str, list[float]]:
    """Return the name of the main score, and its 95% interval from a bootstrap over the texts."""
    scores = measure(targets, texts, outputs)
    name = main_score(scores)
    draws = np.random.default_rng(0).integers(len(texts), size=(max(200 // len(targets), 40), len(texts)))
    found = [
        measure(targets, replace(texts, truth=texts.truth[rows], known=texts.known[rows]), outputs[rows])
        for rows in draws
    ]
    mean, error = scores[name], float(np.std([each[name] for each in found if name in each]))
    if _BETTER[name] < 0:
        return name, [max(mean - 1.96 * error, 0.0), mean + 1.96 * error]
    trials = (
        mean * (1 - mean) / error**2 if error and 0 < mean < 1 else len(texts)
    )  # a perfect score is not certain
    return name, [float(end) for end in wilson_interval(np.array(mean), np.array(trials), 1.96)]


def with_interval(targets: Targets, texts: Texts, outputs: np.ndarray, split: str) -> Row:
    """Return which rows some outputs were scored on, and the interval of their main score."""
    name, ends = interval(targets, texts, outputs)
    return {"split": split, "rows": len(texts), f"{name}_interval": ends}


def describe(scores: Row) -> str:
    """Say the main score with its interval, and which rows it is from."""
    name = main_score(scores)
    title = TITLES[name][0].upper() + TITLES[name][1:]
    low, high = scores[f"{name}_interval"]
    source = "on dev" if scores["split"] == "dev" else "by cross-validation"
    absent = (
        f" {scores['whole_text_share']:.0%} of the answers rest on the absence of evidence."
        if "whole_text_share" in scores
        else ""
    )
    return (
        f"{title} {source}, over {scores['rows']:,} rows: {figure(name, scores[name])} "
        f"(95% interval {figure(name, low)} to {figure(name, high)}).{absent}"
    )


def spent(config: Config, sizes: Row) -> float:
    """Return the share of the budget of words that rationales of these sizes use, or 0 if there is none."""
    if config.words:
        return sizes["mean_words"] / config.words
    return sizes["selected_fraction"] / config.fraction if config.fraction else 0.0


def warnings(config: Config, targets: Targets, texts: Texts, scores: Row) -> list[str]:
    """Say what is wrong with a finished model, if anything."""
    found = []
    name = main_score(scores)
    commonest = texts.truth.sum(axis=0) / np.maximum(texts.known.sum(axis=0), 1)[:, None]
    trivial = _BETTER[name] * measure(targets, texts, np.broadcast_to(commonest, texts.truth.shape))[name]
    own, rest, full = (_BETTER[name] * scores[prefix + name] for prefix in ("", "complement_", "full_text_"))
    if name == "accuracy" and texts.rare_classes(targets).any():
        pass  # finding a rare class may well cost accuracy, and its recall is told apart from this
    elif own <= trivial + 0.01 * abs(trivial):
        guess = "the majority class" if _BETTER[name] > 0 else "the mean rating"
        found.append(f"The rationales predict no better than {guess} on dev. Check the labels, or add rows.")
    elif rest > own and own - trivial < 0.6 * (full - trivial):
        found.append(
            "The game has collapsed: the words left over predict better than the rationales, which fall far "
            "short of the full text. Try a larger budget, more game_steps or another seed."
        )
    if not (config.words or config.fraction):
        return found
    used = spent(config, scores)
    if used > 1.0001:
        found.append(
            "The budget is below the least that an answer needs, and a rationale is never empty. "
            "Raise it, or choose a smaller --unit."
        )
    elif scores["selected_fraction"] > 0.9:
        found.append("Nearly every word is selected, so the rationales explain little. Lower the budget.")
    elif used < 0.95 and not config.reads_phrases:
        found.append(
            f"Only {used:.0%} of the budget can be used on dev: the texts or max_words are shorter, or units too long."
        )
    return found
