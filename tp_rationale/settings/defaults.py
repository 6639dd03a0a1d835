"""The settings that follow from the data, for whatever no other layer sets.

A field's own default suits typical data. The rules here name only the departures from it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tp_rationale.errors import UsageError
from tp_rationale.settings.config import Config
from tp_rationale.settings.presets import make_config
from tp_rationale.settings.steps import phase_steps

_LONG = 100
_LONG_SENTENCE = 22
"""In prose whose sentences are longer, as in law and science, commas part lists more often than clauses."""
_PHRASE_GAME = {"game_steps": 100, "checks": 1, "masks": 4, "predictor_rate": 1e-4, "generator_rate": 5e-3}
_WITH_MARKS = {"game_steps": 300, "generator_rate": 0.03, "anchor": 10.0}


def clipped_mean(lengths: np.ndarray) -> float:
    """Return a mean in which nothing counts for more than five times the median."""
    return float(np.minimum(lengths, 5 * np.median(lengths)).mean())


class Profile(NamedTuple):
    """What the training rows are like."""

    lengths: np.ndarray
    class_counts: np.ndarray
    """Of the target with the most classes. A rating counts as one."""
    language: str = "en"
    sentences: float = 1.0
    """In the average text, as is the next."""
    cases: float = 1.0
    tags: bool = False
    skewed: bool = False
    """Whether a class is rare."""
    marked_words: float = 0.0
    """In the average rationale, where enough of people's marks are learnt."""


def _budget(config: Config, length: float, classes: int, marked: float) -> dict[str, Any]:
    """A short text needs a larger share of its words than a long one, and many classes need more.

    That is the budget of the game. Unless the user gave one, it is fitted to the accuracy afterwards.
    """
    found: dict[str, Any] = {}
    words = config.words or (config.fraction or 0) * length
    if not words:
        words = max(min(marked or 1.3 * length**0.5 * (1.7 if classes > 10 else 1), 0.58 * length), 1)
        words = min(round(words, 1), config.max_words or math.inf)
        found = {"words": words, "fit_budget": True}
    return found | {"pieces": max(round(words / (3 if length < _LONG else 4)), 2)}


def needs_words(config: Config) -> str | None:
    """Return the setting that only word players can follow, if there is one."""
    if config.task == "relation":
        return "task=relation"
    return None if config.generator == "recurrent" else f"generator={config.generator}"


def _unit(config: Config, data: Profile) -> str:
    setting = needs_words(config)
    if "unit" not in config.model_fields_set:
        if setting or config.dataset != "table" or config.recipe != "default" or config.evidence == "aspects":
            return "word"
        long = clipped_mean(data.lengths) > _LONG or data.lengths.mean() > _LONG_SENTENCE * data.sentences
        return "sentence" if long else "phrase"
    if setting and config.reads_phrases:
        raise UsageError(f"{setting} needs word players. Leave the unit out, or give word or token.")
    return config.unit


def fill_defaults(config: Config, data: Profile) -> Config:
    """Return the config with every setting decided."""
    rows, length, counts = len(data.lengths), clipped_mean(data.lengths), np.sort(data.class_counts)
    unit = _unit(config, data)
    phrases = unit in ("phrase", "sentence")
    if config.required_recall and not phrases:
        raise UsageError("required_recall needs phrase players. Leave it out, or give --unit phrase.")
    small, transformer = rows < 3000, config.encoder == "transformer"
    linear = phrases and config.members != ("bilstm",)
    many = len(counts) > (10 if linear else 5)  # up to ten, other members make up for a narrow network
    departures: list[tuple[bool, dict[str, Any]]] = [
        (True, {"language": data.language, "unit": unit}),
        (small or transformer, {"batch_size": 32}),
        (phrases and transformer, {"batch_size": 16, "batch_words": 1000, "classifier_rate": 1.25e-3}),
        (small or many, {"pretrained_size": 384, "dropout": 0.4}),
        (many, {"units": 128}),
        (data.tags or data.skewed, {"class_weighting": 0.5}),
        (length > _LONG and not phrases, {"evidence_window": 4, "generator_rate": 5e-4}),
        (length > 10 * _LONG and not phrases, {"lstm_window": 256}),
        (not small and "classifier_steps" not in config.model_fields_set, {"classifier_rounds": 3}),
    ]
    found = {key: value for holds, values in departures if holds for key, value in values.items()}
    # An empty `words` asks for the usual budget, whereas an empty `pieces` lifts the ceiling.
    given = config.model_dump(exclude_unset=True, exclude=None if config.words else {"words"})
    batches = make_config(found | given)
    texts_a_step = min(batches.batch_size, max(batches.batch_words / length, 1))
    steps = phase_steps(rows, length, texts_a_step, many, transformer, data.cases, linear)
    game = _PHRASE_GAME | (_WITH_MARKS if config.learn_rationales else {})
    own = game if phrases else _budget(config, length, len(counts), data.marked_words)
    return make_config(found | steps | own | given)
