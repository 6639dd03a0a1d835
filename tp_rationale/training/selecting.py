"""The generator's rationales for some cases, with the rule calibrated to a budget."""

from typing import NamedTuple

import numpy as np

from tp_rationale.game.budget import Budget
from tp_rationale.inference.selection import Rule, apply_rule, calibrate
from tp_rationale.settings.config import Config
from tp_rationale.training.cases import Cases
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Run


class Selection(NamedTuple):
    """A flat mask for every case. Its `sizes` are those of the cases that are answered from spans."""

    rule: Rule
    mask: np.ndarray
    sizes: Row


def word_scores(run: Run, cases: Cases) -> np.ndarray:
    """Return the flat logits that the serving graph would select by."""
    guess = cases.guess * np.float32(run.config.introspective)
    return run.feeder.scores(run.team.generator, cases.corpus, guess, cases.which)


def select(
    config: Config, cases: Cases, scores: np.ndarray, headroom: float, most_words: float = np.inf
) -> Selection:
    """Spend the budget on the highest scores. An answer from absence leaves no words for the others to use.

    The rule is fitted on the first cases, up to `most_words`.
    """
    rows = np.flatnonzero(cases.asked) if cases.asked.any() else np.arange(len(cases))
    rows = rows[: np.searchsorted(np.cumsum(cases.corpus.lengths[rows]), most_words) + 1]
    asked, own = cases.corpus.take(rows), scores[cases.corpus.places(rows)]
    rule = calibrate(own, asked, Budget.of(config, asked.lengths), headroom)
    mask, pieces = apply_rule(own, asked, rule, config.max_words)
    sizes = {
        "mean_words": float(mask.sum() / len(rows)),
        "mean_pieces": pieces / len(rows),
        "selected_fraction": float(mask.mean()),
    }
    return Selection(rule, apply_rule(scores, cases.corpus, rule, config.max_words)[0], sizes)
