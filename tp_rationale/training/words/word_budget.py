"""Word players' rationales at a budget, and where the user left it open, the smallest that costs about a point."""

import itertools
from typing import NamedTuple

import numpy as np

from tp_rationale.game.mask_cost import Budget
from tp_rationale.inference.selection import Rule, apply_rule, calibrate
from tp_rationale.settings.config import Config
from tp_rationale.settings.defaults import clipped_mean
from tp_rationale.training.batches import sample_rows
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
    return run.feeder.scores(run.players.generator, cases.corpus, guess, cases.which)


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


_POINT = 0.01
_FIRST, _STEP, _MOST_SHARE = 0.75, 4 / 3, 0.6
_ROWS, _WORDS = 1000, 100_000


def fit_budget(run: Run, cases: Cases, scores: np.ndarray, fixed_pieces: bool) -> tuple[Config, list[Row]]:
    """Return the config with its budget, and the `words`, `share` and `cost` of each one that was tried.

    The cost is the accuracy that the full text's probabilities expect to lose where the rationale gives another
    answer, or for a rating the share of its variance. It needs no labels, so few rows measure it well.
    """
    config = run.config
    asked = np.flatnonzero(cases.asked)
    if not config.fit_budget or not config.words or not len(asked):
        return config, []
    rows = asked[sample_rows(config, "budget", cases.corpus.lengths[asked], _ROWS, _WORDS)]
    scores, cases = scores[cases.corpus.places(rows)], cases.take(rows)
    most = min(_MOST_SHARE * clipped_mean(cases.corpus.lengths), config.max_words or np.inf)
    usual, ceiling = config.words, None if fixed_pieces else config.pieces

    def with_words(words: float) -> Config:
        pieces = max(ceiling, round(ceiling * words / usual)) if ceiling else config.pieces
        return config.model_copy(update={"words": words, "pieces": pieces, "fit_budget": False})

    tried: dict[float, Row] = {}

    def cost(words: float) -> float:
        if words not in tried:
            selection = select(with_words(words), cases, scores, config.headroom)
            outputs = run.feeder.predict(run.players.predictor, cases.corpus, selection.mask, cases.which)
            regrets = run.targets.apply(
                lambda target, *arrays: target.regrets(*arrays), cases.which, outputs, cases.full_text
            )
            lost = run.replicas.gather(float(regrets.mean()))[0]
            tried[words] = {"words": words, "share": selection.sizes["selected_fraction"], "cost": lost}
        return tried[words]["cost"]

    least = select(with_words(1), cases, scores, 0.0).sizes["mean_words"]  # each text keeps its best unit
    first = usual if config.learn_rationales else _FIRST * usual  # no less than people mark
    steps = (max(first, 1.1 * least) * _STEP**number for number in itertools.count())
    ladder = [
        round(max(words, 1), 1)
        for words in [*itertools.takewhile(lambda words: words < 0.9 * most, steps), most]
    ]
    # Where even the largest budget costs over a point, one that costs no more than it is as good.
    chosen = next(words for words in ladder if cost(words) <= _POINT or cost(words) <= cost(ladder[-1]))
    return with_words(chosen), [tried[words] for words in sorted(tried)]


def describe_trade_off(config: Config, tried: list[Row]) -> str:
    """Say what each budget would cost."""
    steps = "; ".join(
        f"{100 * row['cost']:.1f} at {row['words']:g} words ({row['share']:.0%})" for row in tried
    )
    return f"Points lost against the full text: {steps}. The budget is {config.words:g} words; --words sets another."
