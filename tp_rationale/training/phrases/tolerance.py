"""Meeting a budget of words with phrases: by the tolerance of "enough", and below that by shorter phrases."""

import numpy as np

from tp_rationale.inference.enough import TOLERANCE
from tp_rationale.settings.config import Config
from tp_rationale.training import dev_scores
from tp_rationale.training.events import Row
from tp_rationale.training.phrases.held_out_phrases import Evaluator, HeldOutPhrases, Rationales

_TIGHTEST, LOOSEST = 1e-7, 10.0
"""The loosest asks only for the whole text's answer."""
_SHORTEST = 2


def fit_tolerance(config: Config, judge: Evaluator, held: HeldOutPhrases) -> float:
    """Return the tightest tolerance that stays within the budget, or the loosest if none does."""

    def fits(tolerance: float) -> bool:
        sizes = judge(held, tolerance).sizes
        room = 1.0 if sizes["selected_fraction"] == 1 else 1 - config.headroom
        return dev_scores.spent(config, sizes) <= room and sizes["mean_pieces"] <= (config.pieces or np.inf)

    low, high = _TIGHTEST if config.words or config.fraction else TOLERANCE, LOOSEST
    if fits(low):
        return low
    for _ in range(12):
        middle = (low * high) ** 0.5
        low, high = (low, middle) if fits(middle) else (middle, high)
    return high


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
    if whole_phrases:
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
