"""One training of word players from top to bottom: the classifier, evidence, the game, calibration."""

from dataclasses import replace

import numpy as np

from tp_rationale.files import Arrays
from tp_rationale.game.mask_cost import Budget
from tp_rationale.inference.selection import Rule, apply_rule
from tp_rationale.inference.word_graph import WordGraph
from tp_rationale.players.weights import copy_weights, get_weights
from tp_rationale.targets import Targets
from tp_rationale.training import dev_scores
from tp_rationale.training.batches import TrainingSet, mean_one, sample_rows
from tp_rationale.training.cases import Cases, PredictedTexts, Texts
from tp_rationale.training.events import Row
from tp_rationale.training.finishing import Trained, calibrate, default_shifts, find_ood_detector
from tp_rationale.training.held_out import HeldOut
from tp_rationale.training.loop import Run, play
from tp_rationale.training.phases import Playing, Settling, game_set, train_network
from tp_rationale.training.words.aspects import surprises
from tp_rationale.training.words.pretraining import teach_generator
from tp_rationale.training.words.word_budget import (
    Selection,
    describe_trade_off,
    fit_budget,
    select,
    word_scores,
)

_CASE_WORDS = 6_000_000
_UNASKED_EVERY = 3


def _move_thresholds(run: Run, name: str, outputs: np.ndarray, texts: Texts) -> np.ndarray:
    """Have a player give each default class as often as suits it on dev. Return what its outputs gain."""
    shift = default_shifts(run.targets, outputs, texts)
    bias = run.players.by_name[name].head.bias
    bias.assign(bias.numpy() + shift.ravel())
    return shift


def _guessed(run: Run, texts: Texts) -> PredictedTexts:
    """Return the texts with the classifier's outputs."""

    def read_all() -> Arrays:
        parts = {"train": texts.part(dev=False), "dev": texts.part(dev=True)}
        return {name: run.feeder.predict(run.players.classifier, each.corpus) for name, each in parts.items()}

    stored, on_dev = run.checkpoints.stage("full_text", read_all), texts.in_dev
    outputs = np.concatenate([stored["train"], stored["dev"]]).reshape(texts.truth.shape)
    shift = _move_thresholds(run, "classifier", outputs[on_dev], texts.part(dev=True))
    return PredictedTexts.of(texts, outputs + shift)


def _focus(run: Run, cases: Cases) -> np.ndarray:
    """Return how much each case counts when rationales are rewarded or compared."""
    weights = cases.weights(run.config.class_weighting)
    return mean_one(weights * surprises(cases)) if run.config.evidence == "aspects" else weights


def _read(run: Run, held: Cases, selection: Selection) -> tuple[np.ndarray, np.ndarray]:
    """Return the predictor's outputs on some cases' rationales, and the third player's on the rest."""
    return (
        run.feeder.predict(run.players.predictor, held.corpus, selection.mask, held.which),
        run.feeder.predict(run.players.complement, held.corpus, ~selection.mask, held.which),
    )


def _scores(held: Cases, selection: Selection, outputs: np.ndarray, rest: np.ndarray) -> Row:
    answers = held.answered(outputs), held.answered(rest), held.texts.full_text
    return dev_scores.score(held.targets, held.texts, *answers) | selection.sizes


def _play_game(run: Run, training_set: TrainingSet, held: Cases) -> list[Row]:
    """Play, and keep the best check on dev."""
    config, focus = run.config, _focus(run, held)

    def judge() -> Row:
        selection = select(config, held, word_scores(run, held), config.headroom)
        outputs, rest = _read(run, held, selection)
        return _scores(held, selection, outputs, rest) | {
            "merit": dev_scores.game_merit(config, held, outputs, rest, focus)
        }

    playing = {name: run.players.by_name[name] for name in ("generator", "predictor", "complement")}
    return play(
        Playing(run, training_set, Budget.of(config, training_set.corpus.lengths), judge, "game", **playing)
    )


def _settle(run: Run, cases: Cases, training_set: TrainingSet, rule: Rule) -> list[Row]:
    """Let both predictors finish learning on the masks that will be served, with the generator fixed."""
    config, players, corpus = run.config, run.players, cases.corpus
    if not config.final_steps:
        return []
    rows = sample_rows(config, "final", corpus.lengths, config.final_steps * config.batch_size)
    sample, masks = cases.take(rows), np.zeros(len(corpus.ids), np.float32)
    masks[corpus.places(rows)] = apply_rule(word_scores(run, sample), sample.corpus, rule, config.max_words)[
        0
    ]
    playing = {"predictor": players.predictor, "complement": players.complement}
    phase = Settling(run, replace(training_set, evidence=masks), "final", config.final_steps, **playing)
    phase.rows = rows
    return play(phase)


def _with_thresholds(run: Run, held: Cases, outputs: np.ndarray) -> np.ndarray:
    """Fit the predictor's thresholds to the cases that it will be asked about, and to some others.

    Fitted on those alone, it could pass any words at all, and the answer would no longer rest on them.
    """
    counted = held.texts.known & ~run.targets.is_default(held.texts.truth, np.arange(len(run.targets)))
    final, asked = held.texts.full_text.copy(), held.asked | (np.arange(len(held)) % _UNASKED_EVERY == 0)
    final[held.owners[asked], held.which[asked]] = outputs[asked]
    counted[held.owners[asked], held.which[asked]] = True
    return outputs + _move_thresholds(run, "predictor", final, replace(held.texts, known=counted))[held.which]


def _with_temperatures(targets: Targets, texts: Texts, held_out: HeldOut) -> Targets:
    return Targets(
        target.calibrated(
            held_out.outputs[known, number, : target.size],
            texts.truth[known, number, : target.size],
            held_out.whole[known, number],
        )
        for number, (target, known) in enumerate(zip(targets, texts.known.T, strict=True))
    )


def train_word_players(run: Run, texts: Texts, fixed_pieces: bool = False) -> Trained:
    """Take word players through every phase. With `fixed_pieces`, a fitted budget keeps its ceiling on pieces."""
    config, targets, players = run.config, run.targets, run.players
    history = train_network(run, texts, players.classifier)
    guessed = _guessed(run, texts)
    cases = Cases.of(config, targets, guessed.part(dev=False), _CASE_WORDS if targets.several else np.inf)
    held = Cases.of(config, targets, guessed.part(dev=True))
    training_set, checks, anchor = teach_generator(
        run, guessed, cases, game_set(config, cases, _focus(run, cases))
    )
    pretrained = players.new_generator() if checks else None
    if pretrained:
        copy_weights(players.generator, pretrained)
    history += checks + _play_game(
        replace(run, config=config.model_copy(update={"anchor": anchor})), training_set, held
    )

    logits = word_scores(run, held)
    config, trade_off = fit_budget(run, held, logits, fixed_pieces)
    if trade_off:
        run.listener.notice(describe_trade_off(config, trade_off))
    selection = select(config, held, logits, config.headroom)
    last = _settle(run, cases, training_set, selection.rule) or [{"phase": "final", "step": 0}]
    outputs, rest = _read(run, held, selection)
    outputs = _with_thresholds(run, held, outputs)
    scores = _scores(held, selection, outputs, rest)
    history.append(last[-1] | scores)
    run.listener.checked(history[-1])
    scores |= dev_scores.with_interval(targets, held.texts, held.answered(outputs), "dev")
    run.listener.notice(dev_scores.describe(scores))

    own, whole = held.texts, targets.is_default(held.texts.full_text, np.arange(len(targets)))
    held_out = HeldOut(
        own.examples[:0], own.full_text[:0], own.examples, held.answered(outputs), whole, own.truth, own.known
    )
    targets = calibrate(run, _with_temperatures(targets, own, held_out), texts, held_out)
    return Trained(
        config,
        WordGraph(players, targets, find_ood_detector(run, texts), selection.rule, pretrained),
        get_weights(**players.by_name),
        {
            "calibration": selection.rule._asdict(),
            "pretrained": bool(pretrained),
            "encoders": {},
            "revisions": {},
        },
        history,
        scores | ({"trade_off": trade_off} if trade_off else {}),
        dev_scores.warnings(config, targets, own, scores),
        held_out,
    )
