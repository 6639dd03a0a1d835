"""`evaluate` from top to bottom. Labels and spans come from the exported graph: what is served is what is scored."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tp_rationale.errors import RationaleError
from tp_rationale.evaluation.audit.edits import edit_texts, with_bias
from tp_rationale.evaluation.audit.readers import Grounds
from tp_rationale.evaluation.audit.suggestions import suggest_ignoring
from tp_rationale.evaluation.masked_cases import (
    MaskedCases,
    Rationales,
    TokenizedSplit,
    at_random,
    before_the_game,
    tokenize_splits,
)
from tp_rationale.evaluation.masks import read_spans, served_spans, words_alone
from tp_rationale.evaluation.model_scores import score_with_grounds
from tp_rationale.evaluation.recording import Recording
from tp_rationale.evaluation.scored_rows import ScoredRows, stored_rows
from tp_rationale.examples import ONLY, Example
from tp_rationale.inference.results import Explanation
from tp_rationale.store.recall import recall
from tp_rationale.store.signatures import answer_with_units
from tp_rationale.store.stored import StoredModel
from tp_rationale.targets import Scores
from tp_rationale.text.reading import Reading

_LEARNT_CHARACTERS = {"train": 7_000_000, "dev": 1_000_000}
"""How much of each split the linear models learn from."""
_EXPLAINED_ROWS, _EXPLAINED_ANSWERS, _ENCODED_CHARACTERS = 15_000, 300_000, 200_000
"""How much of the training split gets rationales, for the readers of masks. The last is for a pretrained encoder."""
NO_TRAINING_ROWS = (
    "This copy of the model has no training rows, so the keyword model and the audit's readers are left out."
)
OLDER_FORMAT = (
    "This model is of an older format, whose graph has no third player and no classifier to ask. Its figures for "
    "the full text and for parts of it are its own answers. Train again to get all the scores."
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
    texts = splits["test"].texts
    by_phrase = model.reads_phrases and spans is None
    explanations, units = answer_with_units(model, texts) if by_phrase else (model.answer(texts), [])
    own = _served(model, splits, explanations) if spans is None else _given(model, splits, spans)
    tested = {name: cases for name, cases in own.items() if name in ("test", "annotated")}
    baselines: dict[str, Rationales] = {}
    if len(own["test"].mask) and (spans is not None or not quick):
        baselines["random"] = {name: at_random(cases, model.reads_phrases) for name, cases in tested.items()}
        if not quick and model.metadata.get("pretrained"):
            baselines["pretraining_only"] = {
                name: before_the_game(model, splits[name], cases) for name, cases in tested.items()
            }
    recording = Recording(model, splits, explanations, own, baselines, units)
    if spans is not None:
        recording.answer_anew()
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
            *([] if "train" in splits else [NO_TRAINING_ROWS]),
            *([OLDER_FORMAT] if model.has_older_graph else []),
        ],
    }
    scores["audit"]["ignore_suggestions"] = suggest_ignoring(list(observations.values()))
    # Edits try the model's own answers, and would say nothing of another method's spans.
    edited = explanations if spans is None else []
    readable = list(map(words_alone, texts, splits["test"].offsets))
    scores["audit"] = with_bias(scores["audit"] | edit_texts(model, edited, readable, thorough=not quick))
    truths = [{target.name: row.answer(target.question) for target in model.targets} for row in rows.test]
    given = truths if model.targets.several else [each[ONLY] for each in truths]
    return Scored(scores, recording.explanations, given, grounds)


def _shuffled(examples: list[Example]) -> list[Example]:
    return [examples[row] for row in np.random.default_rng(0).permutation(len(examples))]


def _within(examples: Sequence[Example], characters: int) -> Sequence[Example]:
    sizes = np.cumsum([min(len(example.text), 20_000) for example in examples])
    return examples[: int(np.searchsorted(sizes, characters, side="right"))]


def _served(
    model: StoredModel,
    splits: dict[str, TokenizedSplit],
    on_test: Sequence[Explanation],
) -> Rationales:
    """Return the model's rationales for the test and annotated texts, and for the first training texts."""
    found = {"test": on_test}
    if "annotated" in splits:
        found["annotated"] = model.answer(splits["annotated"].texts)
    if "train" in splits:
        sample = splits["train"].examples[: min(_EXPLAINED_ROWS, _EXPLAINED_ANSWERS // len(model.targets))]
        sample = _within(sample, _ENCODED_CHARACTERS) if model.metadata.get("encoders") else sample
        found["train"] = recall(model, [example.text for example in sample])

    def cases(split: str, against: bool) -> MaskedCases:
        spans = [served_spans(each, against) for each in found[split]]
        return MaskedCases.of(splits[split], model.targets.names, spans)

    own = {name: cases(name, against=name != "annotated") for name in found}
    return own | ({"support": cases("test", against=False)} if model.reads_phrases else {})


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
