"""How much of the work a model could do alone: `calibrate`'s thresholds, tried on the test texts."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tp_rationale.inference.results import Explanation
from tp_rationale.reports.report.links import Count, Lists
from tp_rationale.reports.report.rare_findings import RareClass
from tp_rationale.reports.report.tallies import Tally
from tp_rationale.store.held_out_answers import judged_in_training
from tp_rationale.store.stored import StoredModel
from tp_rationale.thresholds import required_accuracy as by_accuracy

ACCURACIES = (0.7, 0.8, 0.9, 0.95)
FOR_TAGS = (0.99,)
"""Most tags are absent from most texts, so the lower accuracies ask little of them."""
USUAL = 0.9


class Thresholds(NamedTuple):
    """What `calibrate` would set."""

    by_accuracy: dict[float, dict[str, float]]
    """For each accuracy, the threshold of each target that has one."""
    held_out: int
    """The rows that they were chosen on. With none, each answer must be that likely by itself."""
    model: str
    """The model's folder in full, since the report may be read anywhere."""
    handled: Mapping[float, float] = {}
    """For each accuracy, the share of the held-out rows that is handled, which is what `calibrate` prints."""


class Level(NamedTuple):
    """What requiring one accuracy does to the test texts."""

    accuracy: float
    thresholds: dict[str, float]
    handled: Count
    left: Count
    mistakes: Count
    """The handled texts that have a wrong label."""
    reached: float | None
    """The accuracy on the handled texts: with several targets, the lowest of theirs."""
    command: tuple[str, ...]
    """In the parts between which a line may break. It is empty if the accuracy is out of reach."""
    recall: float | None
    """The share of the rare classes' texts that get their class, or are left for people."""
    recalls: list[float]
    """The same for each rare class."""


def find_thresholds(model: StoredModel) -> Thresholds | None:
    """Choose thresholds as `calibrate` does, on the rows that training held out. Ratings have none."""
    if not any(target.labels for target in model.targets):
        return None
    judged, found, handled = judged_in_training(model), {}, {}
    for accuracy in ACCURACIES + FOR_TAGS if model.targets.are_tags else ACCURACIES:
        targets = by_accuracy.requiring(model.targets, judged, accuracy)
        found[accuracy] = {each.name: each.review_threshold for each in targets if each.labels}
        if judged:
            handled[accuracy] = by_accuracy.handled(targets, judged)["handled"]
    return Thresholds(found, len(judged.answers) if judged else 0, str(model.path.resolve()), handled)


def levels(
    chosen: Thresholds,
    explanations: Sequence[Explanation],
    tallies: Sequence[Tally],
    rare: Sequence[RareClass],
    lists: Lists,
) -> list[Level]:
    """Apply each accuracy's thresholds as the serving graph would: a text is handled if no target needs review."""
    usable = np.array(
        [each.status == "ok" and not (each.unfamiliar or each.truncated) for each in explanations]
    )
    names = next(iter(chosen.by_accuracy.values()))
    confidences = np.array([[each.parts[name].confidence or 0.0 for name in names] for each in explanations])
    judged = [each for each in tallies if each.name in names]
    wrong, found = np.any([each.wrong for each in judged], axis=0), []
    for accuracy, needed in chosen.by_accuracy.items():
        handled = usable & (confidences >= list(needed.values())).all(axis=1)
        reached = [1 - each.wrong[rows].mean() for each in judged if (rows := handled & each.known).any()]
        kept = [~(handled & each.tally.wrong)[each.true] for each in rare]
        at = f"at a required accuracy of {accuracy:.0%}"
        command = (
            "tp-rationale calibrate",
            f"--model {shlex.quote(chosen.model)}",
            f"--required-accuracy {accuracy}",
        )
        found.append(
            Level(
                accuracy,
                needed,
                lists.count(f"Handled automatically {at}", handled),
                lists.count(f"Left for people {at}", ~handled),
                lists.count(f"Handled automatically but wrongly {at}", handled & wrong),
                min(reached, default=None),
                command if max(needed.values()) <= 1 else (),
                np.concatenate(kept).mean() if kept else None,
                [each.mean() for each in kept],
            )
        )
    return found


def headline(found: Sequence[Level]) -> Level | None:
    """Return the level to quote: the usual one, or the strictest below it that handles any text."""
    return next((each for each in found[::-1] if each.accuracy <= USUAL and each.handled.size), None)
