"""How readily a rare class is given: for the best F1, or for a required recall. Probabilities stay as they are."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tp_rationale.messages import counted, quoted
from tp_rationale.targets import Target, Targets, metrics
from tp_rationale.thresholds.required_accuracy import REVIEW_ALLOWANCE, Judged

_PRIOR_ROWS, _LOWEST_F1 = 10, 0.3
_SHIFTS, _PULL = np.linspace(-1, 1.5, 26), 0.003
_SAFE_MARGIN, _CLEARANCE, _ROUNDS = 1.0, 1e-3, 10
_MOST_LINES = 12


def _each(targets: Targets, judged: Judged) -> Iterator[tuple[Target, np.ndarray, np.ndarray]]:
    """Yield each target with its answers, and the class numbers that they should be."""
    for number, target in enumerate(targets):
        rows = judged.known[:, number] & judged.answers[:, number].any(axis=1)
        yield target, judged.answers[rows, number, : target.size], judged.truth[rows, number].argmax(axis=1)


def for_best_f1(targets: Targets, judged: Judged) -> Targets:
    """Return the targets with offsets wherever a class is rare.

    A class with calibrated probabilities has its best F1 when it is given from half of that F1 on (Lipton et al.
    2014). That needs far fewer rows than trying each threshold does. One shift for all is then tried.
    """

    def fitted(target: Target, answers: np.ndarray, truths: np.ndarray) -> Target:
        target = replace(target, offsets=[])
        if not (rare := target.rare_classes(np.bincount(truths, minlength=target.size))).any():
            return target
        for _ in range(3):
            right, given, true = metrics.class_counts(truths, target.decide(answers), target.size).T
            usual = 2 * right[rare].sum() / (given + true)[rare].sum()
            half = (
                np.maximum((2 * right + _PRIOR_ROWS * usual) / (given + true + _PRIOR_ROWS), _LOWEST_F1) / 2
            )
            offsets = np.log((1 - half) / half) * (np.arange(target.size) != target.default_number)
            target = replace(target, offsets=offsets.round(4).tolist())
        return target

    parts = [(fitted(*each), *each[1:]) for each in _each(targets, judged)]

    def shifted(target: Target, truths: np.ndarray, by: float) -> Target:
        rare = target.rare_classes(np.bincount(truths, minlength=target.size))
        return (
            replace(target, offsets=np.round(target.offsets + by * rare, 4).tolist())
            if target.offsets
            else target
        )

    def quality(by: float) -> float:
        moved = [
            (shifted(target, truths, by), answers, truths)
            for target, answers, truths in parts
            if target.offsets
        ]
        return sum(target.quality(truths, target.decide(answers)) for target, answers, truths in moved)

    best = _SHIFTS[
        np.argmax(gaussian_filter1d([float(quality(by)) for by in _SHIFTS], 3) - _PULL * _SHIFTS**2)
    ]
    return Targets(shifted(target, truths, best) for target, _, truths in parts)


def _background(target: Target, truths: np.ndarray) -> int:
    """Return the class that gives way: the default, or else the commonest."""
    return target.default_number if target.default else int(np.bincount(truths, minlength=1).argmax())


def for_recall(targets: Targets, judged: Judged, recall: float) -> Targets:
    """Return the targets with the least offsets at which each other class is found that often, beyond chance."""

    def fitted(target: Target, answers: np.ndarray, truths: np.ndarray) -> Target:
        if not target.labels or not len(truths):
            return target
        logits, classes = np.log(answers + 1e-30), np.arange(target.size)
        wanted = np.setdiff1d(truths, _background(target, truths))
        offsets = np.where(np.isin(classes, wanted), -np.inf, target.offsets or 0.0)
        leads = {each: logits[truths == each] - logits[truths == each][:, [each]] for each in wanted}
        least = {each: _safe_offset((own + offsets).max(axis=1), recall) for each, own in leads.items()}
        offsets[wanted], tried = list(least.values()), []
        for _ in range(_ROUNDS):  # a class may lose texts to another that was raised, and is then raised too
            right, _, true = metrics.class_counts(truths, (logits + offsets).argmax(axis=1), target.size)[
                wanted
            ].T
            tried.append((np.maximum(recall - right / true, 0).sum(), offsets.round(4).tolist()))
            for each, own in leads.items():
                needs = (own + offsets)[:, classes != each].max(axis=1)
                offsets[each] = max(
                    least[each], np.quantile(needs, recall, method="inverted_cdf") + _CLEARANCE
                )
        return replace(target, offsets=min(tried, key=lambda each: each[0])[1])

    return Targets(fitted(*each) for each in _each(targets, judged))


def _safe_offset(needs: np.ndarray, recall: float) -> float:
    """Return the least of some offsets that enough of them lie under, allowing for sampling error."""
    needs, found = np.sort(needs), np.arange(1, len(needs) + 1) / len(needs)
    enough = metrics.wilson_interval(found, len(needs), REVIEW_ALLOWANCE)[0] >= recall
    return needs[enough.argmax()] + _CLEARANCE if enough.any() else needs[-1] + _SAFE_MARGIN


def findings(targets: Targets, judged: Judged, recall: float | None) -> list[dict[str, Any]]:
    """Return how often each rare class, or with a required `recall` each but the background, is found."""
    found = []
    for target, answers, truths in _each(targets, judged):
        counts = (
            metrics.class_counts(truths, target.decide(answers), target.size)
            if target.labels
            else np.zeros((0, 3))
        )
        passed = metrics.passes(target.decided(answers), target.thresholds)
        for number, own in enumerate(counts):
            told = (
                number != _background(target, truths) if recall else target.rare_classes(counts[:, 2])[number]
            )
            if told and own[2]:
                name = ": ".join(
                    filter(None, (target.name, "" if target.kind == "tag" else target.labels[number]))
                )
                sizes = {"examples": int(own[2]), "per_thousand": 1000 * int(own[1]) / len(truths)}
                missed = passed & (truths == number) & (target.decide(answers) != number)
                sizes["missed_without_review"] = int(missed.sum()) / int(own[2])
                found.append({"class": name, **metrics.named_scores(own), **sizes})
    return found


def describe_findings(targets: Targets, judged: Judged, recall: float | None) -> list[str]:
    """Say what is found of each such class, at what cost, and what cannot be promised."""
    if not (found := sorted(findings(targets, judged, recall), key=lambda each: each["recall"])):
        return []
    flagged = np.zeros(len(judged.answers), bool)
    for number, (target, _, truths) in enumerate(_each(targets, judged)):
        answers = judged.answers[:, number, : target.size]
        flagged |= (
            bool(target.labels)
            & answers.any(axis=1)
            & (target.decide(answers) != _background(target, truths))
        )
    start = f"For a recall of {recall:.0%}, someone" if recall else "Someone"
    lines = [f"{start} must read {1000 * flagged.mean():.0f} flagged texts in a thousand. On held-out rows:"]
    lines += [
        f"  {quoted(each['class'], 60)}: recall {each['recall']:.0%} of {each['examples']:,}, "
        f"precision {each['precision']:.0%}, {each['per_thousand']:.0f} texts in a thousand"
        + (f", {each['missed_without_review']:.0%} missed with no review" if targets.thresholds.any() else "")
        for each in found[:_MOST_LINES]
    ]
    lines += [f"  and {len(found) - _MOST_LINES:,} more"] if found[_MOST_LINES:] else []
    if not recall:
        return ["\n".join([*lines, "--required-recall finds more of them, for more reading."])]
    notices = ["\n".join(lines)]
    # With fewer, even finding every one could be luck.
    if few := [each for each in found if recall ** each["examples"] > 0.05]:
        names = ", ".join(f"{quoted(each['class'], 60)} ({each['examples']})" for each in few[:_MOST_LINES])
        notices.append(
            f"Too few held-out examples to promise that recall: {names}. Their thresholds lean to the safe side. "
            "Label more of them."
        )
    if short := sum(each["recall"] < recall for each in found):
        notices.append(
            f"{counted(short, 'class is', 'classes are')} too like another to be named that often. Their texts are "
            "flagged that often, but some under the other's name."
        )
    return notices
