"""What the generator learns before the game: a source's evidence, and then any marks that people made."""

from dataclasses import replace
from typing import NamedTuple

from tp_rationale.players.generator import GENERATORS, Generator
from tp_rationale.players.weights import copy_weights
from tp_rationale.settings.config import BudgetSettings
from tp_rationale.training.cases import Cases, Guessed
from tp_rationale.training.checkpoints import digest
from tp_rationale.training.classifier import Classified
from tp_rationale.training.events import Row
from tp_rationale.training.evidence.aspects import from_aspects
from tp_rationale.training.evidence.gradient import from_gradient
from tp_rationale.training.evidence.marks import learn_marks
from tp_rationale.training.evidence.members import from_prior, prior_of, smooth_prior
from tp_rationale.training.evidence.source import Evidence, soft_mask
from tp_rationale.training.loop import Run, play
from tp_rationale.training.material import Material
from tp_rationale.training.members.panel import Panel
from tp_rationale.training.phases import Pretraining
from tp_rationale.training.selecting import word_scores

_PRETRAINING_SETTINGS = {
    *BudgetSettings.model_fields,
    "generator",
    "sentence_weight",
    "warm_start",
    "pretraining_steps",
}


class Taught(NamedTuple):
    """The panel with its final prior, and the game's material with that prior and the evidence."""

    panel: Panel
    material: Material
    history: list[Row]
    anchor: float
    """How firmly the game holds the generator to the evidence."""


def _warm_start(run: Run) -> None:
    config, team = run.config, run.team
    copy_weights(team.classifier, team.predictor)
    copy_weights(team.classifier, team.complement)
    if hasattr(team.generator, "encoder") and config.generator_encoder in (None, config.encoder):
        copy_weights(team.classifier.encoder, team.generator.encoder)


def _pretrain(run: Run, material: Material, evidence: Evidence) -> list[Row]:
    """Start the generator from the evidence. Runs that differ only in the game share that, unless it is a plug-in's."""
    config, generator = run.config, run.team.generator
    if evidence.start is not None and isinstance(generator, Generator):
        generator.start_at(evidence.start)  # with its prior it has nothing to copy
        return []
    key = digest([config.introspective, config.model_dump(include=_PRETRAINING_SETTINGS)])
    checkpoints = run.checkpoints.shared_under(key if config.generator in GENERATORS else None)
    return play(Pretraining(replace(run, checkpoints=checkpoints), material))


def teach_generator(
    run: Run, classified: Classified, panel: Panel, texts: Guessed, cases: Cases, material: Material
) -> Taught:
    """Give the generator its start."""
    config, generator, history = run.config, run.team.generator, list[Row]()
    if config.warm_start:
        _warm_start(run)
    # Marks on most cases teach all that smoothing would, and more.
    smooths = panel.cues and config.smoothing_steps and texts.marked.sum() < cases.asked.sum() / 2
    if panel.cues and (smooths or texts.marked.any()):
        if isinstance(generator, Generator):
            generator.start_at(-1.0)
        if smooths:
            panel, history = smooth_prior(run, panel, cases)
    elif panel.cues or config.pretraining_steps or config.anchor:
        if (prior := prior_of(panel, cases)) is not None:
            evidence = from_prior(run, cases, prior)
        elif config.evidence == "aspects":
            evidence = from_aspects(run, texts, cases)
        else:
            evidence = from_gradient(run, classified.strongest, cases)
        material = replace(material, prior=prior, evidence=evidence.mask)
        history = [*evidence.history, *_pretrain(run, material, evidence)]
    if texts.marked.any():
        panel, checks = learn_marks(run, panel, texts)
        history += checks
    if not smooths and not texts.marked.any():
        return Taught(panel, material, history, config.anchor)
    prior = prior_of(panel, cases)
    learnt = replace(material, prior=prior, evidence=soft_mask(word_scores(run, cases, prior)))
    return Taught(panel, learnt, history, max(config.anchor, 1.0))
