"""One training from top to bottom: the classifier and its members, evidence, the game, calibration."""

from dataclasses import dataclass, replace

import numpy as np

from tp_rationale.arrays import Arrays
from tp_rationale.errors import UsageError
from tp_rationale.game.budget import Budget
from tp_rationale.inference.selection import Rule, apply_rule
from tp_rationale.players.lineup import Lineup
from tp_rationale.players.members.committee import NETWORK
from tp_rationale.players.prior import USUAL
from tp_rationale.players.weights import get_weights
from tp_rationale.settings.config import Config
from tp_rationale.targets import Targets
from tp_rationale.training import dev
from tp_rationale.training.budget import describe_trade_off, fit_budget
from tp_rationale.training.cases import Cases, Guessed, Texts
from tp_rationale.training.classifier import softened, train_classifier
from tp_rationale.training.events import Row
from tp_rationale.training.evidence.correlation import surprises
from tp_rationale.training.evidence.members import prior_of
from tp_rationale.training.familiarity import fit_familiarity
from tp_rationale.training.guidance import Guidance
from tp_rationale.training.held_out import HeldOut
from tp_rationale.training.loop import Run, play
from tp_rationale.training.material import Material, mean_one, sample_rows
from tp_rationale.training.members.panel import Panel, convene, weigh_predictor
from tp_rationale.training.phases import Playing, Settling
from tp_rationale.training.selecting import select, word_scores
from tp_rationale.training.teaching import teach_generator

_CASE_WORDS, _JUDGED_WORDS = 6_000_000, 250_000
_FAR_BEHIND = 0.08
"""In merit, where that is about eight points of accuracy."""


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
    guidance: Guidance


def _linear_members_keep_up(panel: Panel, texts: Guessed) -> bool:
    """Whether on dev they answer about as well as all the members do. If not, their shares miss the evidence."""
    if not panel.linear or NETWORK not in panel.votes.weights:
        return bool(panel.linear)
    targets, known = panel.run.targets, texts.known & texts.in_dev[:, None]
    which, weights = np.nonzero(known)[1], texts.weights(targets, panel.run.config.class_weighting)[known]
    alone, together = (
        dev.merit(targets, outputs[known], texts.truth[known], which, weights)
        for outputs in (panel.held_out(texts), texts.full_text)
    )
    return alone >= together - _FAR_BEHIND


def _with_source(run: Run, panel: Panel, texts: Guessed) -> tuple[Run, Panel]:
    """Decide `evidence: auto`: the linear members' exact shares, unless the network knows far more."""
    config = run.config
    if config.evidence == "members" and not panel.linear:
        raise UsageError(
            "evidence=members needs a linear member, and none was kept. Leave evidence out, or bilstm out of members."
        )
    if config.evidence == "auto":
        # A prior would speak for a generator that is being compared, or for one that is to start untaught.
        allowed = config.generator == "recurrent" and config.pretraining_steps
        guided = allowed and _linear_members_keep_up(panel, texts)
        config = config.model_copy(update={"evidence": "members" if guided else "gradient"})
    if config.evidence == "members":
        panel = replace(panel, cues=USUAL)
        if config.guided_steps is not None:
            config = config.model_copy(update={"game_steps": config.guided_steps})
    return replace(run, config=config), panel


def _focus(run: Run, cases: Cases) -> np.ndarray:
    """Return how much each case counts when rationales are rewarded or compared."""
    weights = cases.weights(run.config.class_weighting)
    return mean_one(weights * surprises(cases)) if run.config.evidence == "aspects" else weights


def _material(run: Run, cases: Cases) -> Material:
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
    )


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
            run.config.per_class,
        )
        for number, (target, known) in enumerate(zip(run.targets, texts.known.T, strict=True))
    )
    for notice in targets.unreached(wanted):
        run.listener.notice(notice)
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
    run, panel = _with_source(run, panel, guessed)
    config, history = run.config, list(classified.history)
    if len(config.members) > 1:
        run.listener.notice(f"Members that add to the answer: {panel.describe()}.")

    cases = Cases.of(
        config, run.targets, guessed.part(dev=False), _CASE_WORDS if run.targets.several else np.inf
    )
    held = Cases.of(config, run.targets, guessed.part(dev=True))
    panel, material, checks, anchor = teach_generator(
        run, classified, panel, guessed, cases, _material(run, cases)
    )
    history += checks
    pretrained = get_weights(generator=run.team.generator) if config.pretraining_steps or checks else {}
    judged = _judged(run, panel, guessed, held)
    prior = prior_of(panel, judged)
    anchored = replace(run, config=config.model_copy(update={"anchor": anchor}))
    history += _play_game(anchored, panel, material, judged, prior)

    logits = word_scores(run, judged, prior)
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
        Guidance.of(cases, material),
    )
