"""Meeting a budget of words with phrases: by the tolerance of "enough", and below that by shorter phrases."""

from collections.abc import Callable

import numpy as np

from tp_rationale.inference.enough import TOLERANCE, Enough
from tp_rationale.settings.config import Config
from tp_rationale.training import dev_scores
from tp_rationale.training.events import Row
from tp_rationale.training.phrases.held_out_phrases import Evaluator, HeldOutPhrases, Rationales

LOOSEST = Enough(tolerance=10.0)
"""It asks only for the whole text's answer."""
_FLOORS = (-40.0, 20.0)
_SHORTEST = 2


def fit_rule(config: Config, evaluator: Evaluator, held: HeldOutPhrases) -> Enough:
    """Return the rule that shows the most within the budget, or the loosest if none stays within it."""

    def fits(rule: Enough) -> bool:
        sizes = evaluator(held, rule).sizes
        room = 1.0 if sizes["selected_fraction"] == 1 else 1 - config.headroom
        return dev_scores.spent(config, sizes) <= room and sizes["mean_pieces"] <= (config.pieces or np.inf)

    def search(rule_at: Callable[[float], Enough], low: float, high: float) -> Enough:
        for _ in range(13):
            middle = (low + high) / 2
            low, high = (low, middle) if fits(rule_at(middle)) else (middle, high)
        return rule_at(high)

    if not fits(Enough()):
        return search(
            lambda power: Enough(tolerance=10**power), *np.log10([TOLERANCE, LOOSEST.tolerance]).tolist()
        )
    return (
        search(lambda floor: Enough(floor=floor), *_FLOORS) if config.words or config.fraction else Enough()
    )


def shorter_phrases(config: Config, loosest: Rationales) -> int | None:
    """Return the `phrase_length` to try next, if even the `loosest` rationales are over the budget."""
    sizes, now = loosest.sizes, config.phrase_length
    if dev_scores.spent(config, sizes) <= 1 or now == _SHORTEST:
        return None
    # A rationale is about as many phrases at any length, and phrases that were cut are about 0.7 of the longest.
    wanted = sizes["mean_words"] / sizes["mean_pieces"] / dev_scores.spent(config, sizes) / 0.7
    return max(min(int(wanted), now - 1 if now else int(wanted)), _SHORTEST)


def describe_budget(config: Config, tolerance: float, whole_phrases: Row | None, scores: Row) -> str | None:
    """Say what a tight budget costs. `whole_phrases` are the scores from before they were cut shorter."""
    found = []
    if whole_phrases and dev_scores.has_score(scores):
        name = dev_scores.main_score(scores)
        before, after = (dev_scores.figure(name, each[name]) for each in (whole_phrases, scores))
        found.append(
            f"Whole phrases would show at least {whole_phrases['mean_words']:.1f} words "
            f"({whole_phrases['selected_fraction']:.0%}), so they were cut to about {config.phrase_length} words. "
            f"Held-out {dev_scores.TITLES[name]} is then {after}, against {before}. The answer still follows from "
            "what is shown, but a span may no longer be a phrase that a person would quote."
        )
    if tolerance > TOLERANCE:
        how_far = "any distance" if tolerance >= 1 else f"up to {tolerance:.2f}"
        found.append(
            "To stay within the budget, the shown phrases give the whole text's class, but their probabilities or "
            f"rating may be {how_far} from its own, where {TOLERANCE} is usual."
        )
    if config.max_words:
        found.append("Where max_words stops a rationale early, its answer may differ from the whole text's.")
    return " ".join(found) or None
