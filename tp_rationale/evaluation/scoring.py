"""`evaluate` from top to bottom. Labels and spans come from the exported graph: what is served is what is scored."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tp_rationale.errors import RationaleError
from tp_rationale.evaluation.audit.findings import Grounds
from tp_rationale.evaluation.audit.suggestions import suggest_ignoring
from tp_rationale.evaluation.baselines import Baselines, Rationales
from tp_rationale.evaluation.cases import MaskedCases, TokenizedSplit, tokenize_splits
from tp_rationale.evaluation.guided import GuidedCases
from tp_rationale.evaluation.kinds import Scores
from tp_rationale.evaluation.recording import Recording
from tp_rationale.evaluation.rows import ScoredRows, stored_rows
from tp_rationale.evaluation.spans import read_spans, served_spans
from tp_rationale.evaluation.summary import score_with_grounds
from tp_rationale.examples import ONLY, Example
from tp_rationale.inference.feeder import Feeder
from tp_rationale.inference.results import Explanation
from tp_rationale.inference.selection import Rule
from tp_rationale.store.stored import StoredModel
from tp_rationale.text.reading import Reading

_LEARNT_CHARACTERS = {"train": 7_000_000, "dev": 1_000_000}
"""How much of each split the linear models learn from."""
_EXPLAINED_ROWS, _EXPLAINED_ANSWERS, _ENCODED_CHARACTERS = 15_000, 300_000, 500_000
"""How much of the training split gets rationales, for the readers of masks. The last is for a pretrained encoder."""
NO_TRAINING_ROWS = (
    "The model's folder has no training rows, so the baselines and the audit's readers are left out."
)


class Scored(NamedTuple):
    """The scores, and for each test text what was answered and what is true."""

    scores: Scores
    explanations: Sequence[Explanation]
    truths: list[Any]
    grounds: dict[str, Grounds]


def score_model(model: StoredModel, rows: ScoredRows, spans: str | Path | None, quick: bool) -> Scored:
    """Score a model, or the spans in a file, on labelled rows."""
    stored = {name: stored_rows(model, name) for name in _LEARNT_CHARACTERS}
    learnt = {name: _within(_shuffled(each), _LEARNT_CHARACTERS[name]) for name, each in stored.items()}
    splits = tokenize_splits(
        {"test": rows.test, "annotated": rows.annotated} | learnt, Reading.of(model.config)
    )
    if spans is not None and "train" not in splits:
        raise RationaleError(
            "Another method's spans are read by a predictor that learns from the training rows, and this copy "
            "of the model has none. Use the folder that training made."
        )
    explanations = model.answer(splits["test"].texts)
    feeder, guided = Feeder(model.players.team, splits["test"].corpus), None
    if spans is None and "train" in splits and (guidance := model.guidance()):
        order, rule = _order(len(stored["train"])), Rule(**model.metadata["calibration"])
        guided = GuidedCases.of(guidance, splits["train"], order, feeder, rule)
    own = _served(model, splits, explanations, guided) if spans is None else _given(model, splits, spans)
    recording = Recording(model, splits, explanations, own, feeder)

    if "train" in splits and len(own["test"].mask) and (spans is not None or not quick):
        baselines = Baselines(model.players, feeder, splits["train"], own, guided)
        random = baselines.at_random()
        neutral = baselines.predictor_for(random["train"])
        recording.add_baseline("random", random, neutral)
        if (
            spans is not None
        ):  # the game's players are used to their own generator, and would judge another unfairly
            recording.answer_anew(
                baselines.predictor_for(baselines.own["train"]) if "train" in own else neutral
            )
        if not quick and (weights := model.pretrained_generator()):
            before = baselines.before_the_game(weights)
            recording.add_baseline("pretraining_only", before, baselines.predictor_for(before["train"]))
    elif spans is not None:
        recording.answer_anew(model.players.predictor)

    unsampled = sum(len(stored[name]) - len(learnt[name]) for name in stored)
    observations = recording.observations(unsampled)
    scores, grounds = score_with_grounds(observations, thorough=not quick)
    scores |= {
        "model": model.id,
        "data": rows.origin,
        "synthetic": model.synthetic,
        "variant": model.config.variant,
        "budget": model.config.describe_budget(),
        "method": "model" if spans is None else Path(spans).name,
        "notices": [
            *model.metadata["warnings"],
            *rows.caveats,
            *[NO_TRAINING_ROWS] * ("train" not in splits),
        ],
    }
    scores["audit"]["ignore_suggestions"] = suggest_ignoring(list(observations.values()))
    truths = [{target.name: row.answer(target.question) for target in model.targets} for row in rows.test]
    given = truths if model.targets.several else [each[ONLY] for each in truths]
    return Scored(scores, recording.explanations, given, grounds)


def _order(rows: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(rows)


def _shuffled(examples: list[Example]) -> list[Example]:
    return [examples[row] for row in _order(len(examples))]


def _within(examples: Sequence[Example], characters: int) -> Sequence[Example]:
    sizes = np.cumsum([min(len(example.text), 20_000) for example in examples])
    return examples[: int(np.searchsorted(sizes, characters, side="right"))]


def _served(
    model: StoredModel,
    splits: dict[str, TokenizedSplit],
    on_test: Sequence[Explanation],
    guided: GuidedCases | None,
) -> Rationales:
    """Return the model's rationales for the test and annotated texts, and for the first training texts."""
    found = {"test": on_test}
    if "annotated" in splits:
        found["annotated"] = model.answer(splits["annotated"].texts)
    if "train" in splits and not guided:
        sample = splits["train"].examples[: min(_EXPLAINED_ROWS, _EXPLAINED_ANSWERS // len(model.targets))]
        sample = _within(sample, _ENCODED_CHARACTERS) if model.metadata.get("encoders") else sample
        found["train"] = model.answer([example.text for example in sample])
    return {
        name: MaskedCases.of(splits[name], model.targets.names, list(map(served_spans, explanations)))
        for name, explanations in found.items()
    } | ({"train": guided.rationales()} if guided else {})


def _given(model: StoredModel, splits: dict[str, TokenizedSplit], path: str | Path) -> Rationales:
    """Return another method's rationales for each split whose texts its file covers."""
    given, test = read_spans(path, model.targets), splits["test"].texts
    if missing := sum(text not in given for text in test):
        raise RationaleError(
            f"{path} has no spans for {missing:,} of the {len(test):,} texts to score. "
            "Give a row for each, with the text exactly as it is in the data."
        )
    return {
        name: MaskedCases.of(split, model.targets.names, [given[text] for text in split.texts])
        for name, split in splits.items()
        if name != "dev" and all(text in given for text in split.texts)
    }
