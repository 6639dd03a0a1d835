"""One training from top to bottom: the classifier and its members, evidence, the game, calibration."""

from dataclasses import dataclass, replace

import numpy as np

from tp_rationale.arrays import Arrays
from tp_rationale.errors import UsageError
from tp_rationale.game.budget import Budget
from tp_rationale.inference.selection import Rule, apply_rule
from tp_rationale.players.generator import GENERATORS, Generator
from tp_rationale.players.lineup import Lineup
from tp_rationale.players.members.committee import NETWORK
from tp_rationale.players.weights import copy_weights, get_weights
from tp_rationale.settings.config import BudgetSettings, Config
from tp_rationale.targets import Targets
from tp_rationale.training import dev
from tp_rationale.training.budget import describe_trade_off, fit_budget
from tp_rationale.training.cases import Cases, Guessed, Texts
from tp_rationale.training.checkpoints import digest
from tp_rationale.training.classifier import Classified, softened, train_classifier
from tp_rationale.training.events import Row
from tp_rationale.training.evidence.aspects import from_aspects
from tp_rationale.training.evidence.correlation import surprises
from tp_rationale.training.evidence.gradient import from_gradient
from tp_rationale.training.evidence.members import from_prior, prior_of
from tp_rationale.training.evidence.source import Evidence
from tp_rationale.training.familiarity import fit_familiarity
from tp_rationale.training.held_out import HeldOut
from tp_rationale.training.loop import Run, play
from tp_rationale.training.material import Material, mean_one, sample_rows
from tp_rationale.training.members.panel import Panel, convene, weigh_predictor
from tp_rationale.training.phases import Playing, Pretraining, Settling
from tp_rationale.training.selecting import select, word_scores

_CASE_WORDS, _JUDGED_WORDS = 6_000_000, 250_000
_PRETRAINING_SETTINGS = {
    *BudgetSettings.model_fields,
    "generator",
    "sentence_weight",
    "warm_start",
    "pretraining_steps",
}


@dataclass(frozen=True)
class Trained:
    """A finished training, ready to be exported. `config` and `targets` have what was fitted on dev."""

    config: Config
    targets: Targets
    lineup: Lineup
    rule: Rule
    pretrained_generator: Arrays
    """The generator before the game, for the baseline *pre-training only*."""
    history: list[Row]
    scores: Row
    warnings: list[str]
    held_out: HeldOut


def _with_source(run: Run, panel: Panel) -> Run:
    """Decide `evidence: auto`: the linear members' exact shares where there are any."""
    config = run.config
    if config.evidence == "members" and not panel.linear:
        raise UsageError(
            "evidence=members needs a linear member, and none was kept. Leave evidence out, or bilstm out of members."
        )
    if config.evidence != "auto":
        return run
    # A prior would speak for a generator that is being compared, or for one that is to start untaught.
    guided = panel.linear and config.generator == "recurrent" and config.pretraining_steps
    return replace(run, config=config.model_copy(update={"evidence": "members" if guided else "gradient"}))


def _prior(run: Run, panel: Panel, cases: Cases) -> np.ndarray | None:
    return prior_of(panel, cases) if run.config.evidence == "members" else None


def _focus(run: Run, cases: Cases) -> np.ndarray:
    """Return how much each case counts when rationales are rewarded or compared."""
    weights = cases.weights(run.config.class_weighting)
    return mean_one(weights * surprises(cases)) if run.config.evidence == "aspects" else weights


def _material(run: Run, cases: Cases, prior: np.ndarray | None) -> Material:
    """Return the training cases for the game. One whose answer is a default class has no evidence to reward."""
    config, taught = run.config, cases.own(cases.texts.taught)
    guessed = cases.own(softened(run.targets, cases.texts.full_text, 0.5))
    targets = (taught + config.distillation * (guessed - taught)).astype(np.float32)
    present = ~run.targets.is_default(targets, cases.which)
    return Material(
        cases.corpus,
        shares=mean_one(present),
        weights=cases.weights(config.class_weighting),
        focus=mean_one(present * _focus(run, cases)),
        which=cases.which.astype(np.int32),
        targets=targets,
        full_text=cases.full_text,
        guess=cases.guess * np.float32(config.introspective),
        prior=prior,
    )


def _warm_start(run: Run) -> None:
    config, team = run.config, run.team
    copy_weights(team.classifier, team.predictor)
    copy_weights(team.classifier, team.complement)
    if hasattr(team.generator, "encoder") and config.generator_encoder in (None, config.encoder):
        copy_weights(team.classifier.encoder, team.generator.encoder)


def _find_evidence(
    run: Run, classified: Classified, panel: Panel, texts: Texts, cases: Cases, prior: np.ndarray | None
) -> Evidence:
    if prior is not None:
        return from_prior(panel, cases, prior)
    if run.config.evidence == "aspects":
        return from_aspects(run, texts, cases)
    return from_gradient(run, classified.strongest, cases)


def _pretrain(run: Run, material: Material, evidence: Evidence) -> list[Row]:
    """Start the generator from the evidence. Runs that differ only in the game share that, unless it is a plug-in's."""
    config, generator = run.config, run.team.generator
    if evidence.start is not None and isinstance(
        generator, Generator
    ):  # with its prior it has nothing to copy
        generator.start_at(evidence.start)
        return []
    key = digest([config.introspective, config.model_dump(include=_PRETRAINING_SETTINGS)])
    checkpoints = run.checkpoints.shared_under(key if config.generator in GENERATORS else None)
    return play(Pretraining(replace(run, checkpoints=checkpoints), material))


def _play_game(
    run: Run, panel: Panel, material: Material, held: Cases, prior: np.ndarray | None
) -> list[Row]:
    """Play, and keep the best check on dev. A dev too small to judge the members cannot judge the game either."""
    config, team, focus = run.config, run.team, _focus(run, held)

    def judge() -> Row:
        selection = select(config, held, word_scores(run, held, prior), config.headroom)
        outputs = run.feeder.predict(team.predictor, held.corpus, selection.mask, held.which)
        rest = run.feeder.predict(team.complement, held.corpus, ~selection.mask, held.which)
        return dev.score(held, selection, outputs, rest) | {
            "merit": dev.game_merit(config, held, outputs, rest, focus)
        }

    budget = Budget.of(config, material.corpus.lengths)
    return play(Playing(run, material, budget, None if panel.cross_validated else judge))


def _settle(run: Run, cases: Cases, material: Material, rule: Rule) -> list[Row]:
    """Let both predictors finish learning on the masks that will be served, with the generator fixed."""
    config, team, corpus = run.config, run.team, cases.corpus
    if not config.final_steps:
        return []
    rows = sample_rows(config, "final", corpus.lengths, config.final_steps * config.batch_size)
    sample, places = cases.take(rows), corpus.places(rows)
    scores = word_scores(run, sample, None if material.prior is None else material.prior[places])
    masks = np.zeros(len(corpus.ids), np.float32)
    masks[places] = apply_rule(scores, sample.corpus, rule, config.max_words)[0]
    phase = Settling(
        run,
        replace(material, evidence=masks),
        "final",
        config.final_steps,
        predictor=team.predictor,
        complement=team.complement,
    )
    phase.rows = rows
    return play(phase)


def _judged(run: Run, panel: Panel, texts: Guessed, held: Cases) -> Cases:
    """Return the cases that the served members have not learnt from: dev's, or with cross-validation any."""
    if not panel.cross_validated:
        return held
    rows = sample_rows(run.config, "judged", texts.corpus.lengths, len(texts), _JUDGED_WORDS)
    return Cases.of(run.config, run.targets, texts.take(np.union1d(rows, np.flatnonzero(texts.in_dev))))


def _held_out(panel: Panel, texts: Guessed, judged: Cases, outputs: np.ndarray) -> HeldOut:
    targets = judged.targets
    members = panel.held_out(texts) if panel.linear else texts.full_text[:0]
    whole = targets.is_default(judged.texts.full_text, np.arange(len(targets)))
    return HeldOut(
        texts.examples[: len(members)], members, judged.texts.examples, judged.answered(outputs), whole
    )


def _calibrate(run: Run, texts: Texts, held_out: HeldOut) -> Targets:
    """Fit each target's temperatures and review threshold."""
    final, whole, wanted = held_out.outputs, held_out.whole, run.config.required_accuracy
    targets = Targets(
        target.calibrated(
            final[known, number, : target.size],
            texts.truth[known, number, : target.size],
            whole[known, number],
            wanted,
        )
        for number, (target, known) in enumerate(zip(run.targets, texts.known.T, strict=True))
    )
    if any(target.review_threshold > 1 for target in targets):
        run.listener.notice(
            f"No part of dev reaches an accuracy of {wanted:.1%}, so every text will need review."
        )
    return targets


def _final_scores(run: Run, panel: Panel, cases: Cases, selection: dev.Selection, outputs: np.ndarray) -> Row:
    """Score the model as it will be served. The third player has learnt the training rows, so dev alone tests it."""
    rest = run.feeder.predict(run.team.complement, cases.corpus, ~selection.mask, cases.which)
    scores, in_dev = dev.score(cases, selection, outputs, rest), cases.texts.in_dev
    scores |= dev.measure(
        run.targets, cases.texts.part(dev=True), cases.answered(rest)[in_dev], "complement_"
    )
    name, interval = dev.interval(run.targets, cases.texts, cases.answered(outputs))
    split = "cross-validation" if panel.cross_validated else "dev"
    return scores | {"split": split, "rows": len(cases.texts), f"{name}_interval": interval}


def train_players(run: Run, texts: Texts, fixed_pieces: bool = False) -> Trained:
    """Take the players through every phase. With `fixed_pieces`, a fitted budget keeps its ceiling on pieces."""
    classified = train_classifier(run, texts)
    panel, guessed = convene(run, texts, classified)
    run = _with_source(run, panel)
    config, history = run.config, list(classified.history)
    if len(config.members) > 1:
        run.listener.notice(f"Members that add to the answer: {panel.describe()}.")

    cases = Cases.of(
        config, run.targets, guessed.part(dev=False), _CASE_WORDS if run.targets.several else np.inf
    )
    held = Cases.of(config, run.targets, guessed.part(dev=True))
    material = _material(run, cases, _prior(run, panel, cases))
    if config.warm_start:
        _warm_start(run)
    if config.pretraining_steps or config.anchor or material.prior is not None:
        evidence = _find_evidence(run, classified, panel, texts, cases, material.prior)
        material = replace(material, evidence=evidence.mask)
        history += [*evidence.history, *_pretrain(run, material, evidence)]
    pretrained = get_weights(generator=run.team.generator) if config.pretraining_steps else {}
    history += _play_game(run, panel, material, held, _prior(run, panel, held))

    judged = _judged(run, panel, guessed, held)
    logits = word_scores(run, judged, _prior(run, panel, judged))
    config, trade_off = fit_budget(run, panel, judged, logits, fixed_pieces)
    if trade_off:
        run.listener.notice(describe_trade_off(config, trade_off))
    selection = select(config, judged, logits, config.headroom)
    last = _settle(run, cases, material, selection.rule) if NETWORK in panel.votes.weights else []
    votes, outputs = weigh_predictor(panel, judged, selection.mask)
    scores = _final_scores(run, panel, judged, selection, outputs)
    history.append(
        (last or [{"phase": "final", "step": 0}])[-1]
        | {key: value for key, value in scores.items() if isinstance(value, float)}
    )
    run.listener.checked(history[-1])
    run.listener.notice(dev.describe(scores))

    known = fit_familiarity(
        texts.part(dev=False).corpus, texts.part(dev=True).corpus, run.feeder.vectors.numpy()
    )
    arrays = panel.arrays() | {f"familiarity.{key}": values for key, values in known.items()}
    features = {name: member.layer for name, member in panel.linear.items()}
    lineup = Lineup(
        run.team,
        config.evidence == "members",
        arrays,
        {"classifier": panel.votes, "predictor": votes},
        features,
    )
    warnings = dev.warnings(config, run.targets, judged.texts, scores)
    scores |= {"trade_off": trade_off} if trade_off else {}
    held_out = _held_out(panel, guessed, judged, outputs)
    return Trained(
        config,
        _calibrate(run, judged.texts, held_out),
        lineup,
        selection.rule,
        pretrained,
        history,
        scores,
        warnings,
        held_out,
    )
