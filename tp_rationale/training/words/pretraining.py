"""What the generator learns before the game: a source's evidence, and then any marks that people made."""

from dataclasses import replace
from typing import NamedTuple

from tp_rationale.players.weights import copy_weights
from tp_rationale.players.word_players import GENERATORS
from tp_rationale.settings.config import BudgetSettings
from tp_rationale.training.batches import TrainingSet
from tp_rationale.training.cases import Cases, PredictedTexts
from tp_rationale.training.checkpoints import digest
from tp_rationale.training.events import Row
from tp_rationale.training.loop import Run, play
from tp_rationale.training.phases import Pretraining
from tp_rationale.training.words.aspects import from_aspects
from tp_rationale.training.words.learning_marks import learn_marks
from tp_rationale.training.words.saliency import from_gradient, soft_mask
from tp_rationale.training.words.word_budget import word_scores

_PRETRAINING_SETTINGS = {
    *BudgetSettings.model_fields,
    "generator",
    "sentence_weight",
    "warm_start",
    "pretraining_steps",
}


class Taught(NamedTuple):
    """The game's training set with the evidence."""

    training_set: TrainingSet
    history: list[Row]
    anchor: float
    """How firmly the game holds the generator to the evidence."""


def _warm_start(run: Run) -> None:
    config, players = run.config, run.players
    copy_weights(players.classifier, players.predictor)
    copy_weights(players.classifier, players.complement)
    if hasattr(players.generator, "encoder") and config.generator_encoder in (None, config.encoder):
        copy_weights(players.classifier.encoder, players.generator.encoder)


def _pretrain(run: Run, training_set: TrainingSet) -> list[Row]:
    """Start the generator from the evidence. Runs that differ only in the game share that, unless it is a plug-in's."""
    config = run.config
    key = digest([config.introspective, config.model_dump(include=_PRETRAINING_SETTINGS)])
    checkpoints = run.checkpoints.shared_under(key if config.generator in GENERATORS else None)
    return play(Pretraining(replace(run, checkpoints=checkpoints), training_set))


def teach_generator(run: Run, texts: PredictedTexts, cases: Cases, training_set: TrainingSet) -> Taught:
    """Give the generator its start."""
    config, history = run.config, list[Row]()
    if config.warm_start:
        _warm_start(run)
    if config.pretraining_steps or config.anchor:
        evidence = (
            from_aspects(run, texts, cases) if config.evidence == "aspects" else from_gradient(run, cases)
        )
        training_set = replace(training_set, evidence=evidence.mask)
        history = [*evidence.history, *_pretrain(run, training_set)]
    if not texts.marked.any():
        return Taught(training_set, history, config.anchor)
    history += learn_marks(run, texts)
    return Taught(
        replace(training_set, evidence=soft_mask(word_scores(run, cases))), history, max(config.anchor, 1.0)
    )
