"""One training of phrase players from top to bottom: the members, the game, the budget and the calibration."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from tp_rationale.inference.phrase_graph import PhraseGraph
from tp_rationale.players.phrase_players import PhrasePlayers
from tp_rationale.players.weights import get_weights
from tp_rationale.targets import Classes, Targets
from tp_rationale.thresholds import rare_classes
from tp_rationale.thresholds.required_accuracy import Judged
from tp_rationale.training import dev_scores
from tp_rationale.training.cases import Texts
from tp_rationale.training.events import Row
from tp_rationale.training.finishing import Trained, calibrate, default_shifts, find_ood_detector
from tp_rationale.training.held_out import HeldOut
from tp_rationale.training.loop import Run
from tp_rationale.training.phrases.held_out_phrases import Evaluator, HeldOutPhrases
from tp_rationale.training.phrases.members import Members, fit_members
from tp_rationale.training.phrases.phrase_game import describe_game, play_game, scores
from tp_rationale.training.phrases.tolerance import LOOSEST, describe_budget, fit_rule, shorter_phrases
from tp_rationale.training.preparation import Recut

_CALIBRATING_ROWS = 30
_HARDER = " The texts that `review` picks tend to be harder than most."


def _whole_text(evaluator: Evaluator, held: HeldOutPhrases) -> np.ndarray:
    return evaluator(held, LOOSEST).full_text - evaluator.players.offsets.numpy()


def _with_offsets(
    run: Run, evaluator: Evaluator, held: HeldOutPhrases, recall: float | None = None
) -> Targets:
    """Set how readily the players give each rare class, and return the targets that say so."""
    texts = held.table.texts
    judged = Judged(softmax(_whole_text(evaluator, held), axis=2), texts.truth, texts.judged, "")
    targets = rare_classes.for_best_f1(run.targets, judged)
    targets = rare_classes.for_recall(targets, judged, recall) if recall else targets
    evaluator.players.offsets.assign(targets.offsets)
    return targets


def _start(run: Run, texts: Texts) -> tuple[Members, Evaluator]:
    """Fit the members, and build players that add nothing to them yet."""
    members = fit_members(run, texts)
    with run.replicas.strategy.scope():
        players = PhrasePlayers(run.targets, members.held.features.shape[1])
    evaluator = Evaluator(players, run.config.max_words)
    _with_offsets(run, evaluator, members.held)
    return members, evaluator


def train_phrase_players(run: Run, texts: Texts, recut: Recut) -> Trained:
    """Take phrase players through every phase. `recut` gives the texts with the phrases of another config."""
    members, evaluator = _start(run, texts)
    whole_phrases: Row | None = None
    while length := shorter_phrases(run.config, loosest := evaluator(members.held, LOOSEST)):
        length = round(run.replicas.gather(length)[0])
        run.listener.notice(
            f"These phrases are too long for the budget. Learning from ones of about {length} words."
        )
        whole_phrases = whole_phrases or scores(run, loosest)
        run = replace(run, config=run.config.model_copy(update={"phrase_length": length}))
        members, evaluator = _start(run, recut(run.config))
    config, targets, held, ensemble = run.config, run.targets, members.held, members.ensemble
    if len(config.members) > 1:
        run.listener.notice(f"Members that add to the answer: {members.describe()}.")

    game, history = play_game(run, evaluator, held, fit_rule(config, evaluator, held))
    own = held.table.texts
    if game.get("kept"):  # it was played on more flagged texts than there are
        shift = default_shifts(targets, _whole_text(evaluator, held), own, Classes.fit_shift)
        held = replace(held, bias=held.bias + shift)
        ensemble.parts["bias"].assign_add(shift)
    targets = _with_offsets(run, evaluator, held, config.required_recall)
    found = evaluator(held, rule := fit_rule(config, evaluator, held))

    final, history = scores(run, found), [*members.history, *history]
    notices = [game and describe_game(game), describe_budget(config, rule.tolerance, whole_phrases, final)]
    rows, warnings = np.flatnonzero(own.judged.any(axis=1)), members.warnings
    if own.guessed.any() and len(rows) < _CALIBRATING_ROWS:
        final["uncalibrated"] = True
    own = own.take(rows)
    if len(rows):
        history.append({"phase": "final", "step": 0} | final)
        run.listener.checked(history[-1])
        split = "cross-validation" if members.cross_validated else "dev"
        final |= dev_scores.with_interval(run.targets, own, found.outputs[rows], split)
        notices.append(
            dev_scores.describe(final) + (_HARDER if config.classes and config.corrections else "")
        )
        warnings = warnings + dev_scores.warnings(config, run.targets, own, final)
    for notice in filter(None, notices):
        run.listener.notice(str(notice))
    full_text, outputs = (each[rows] - targets.offsets for each in (found.full_text, found.outputs))
    held_out = HeldOut(
        own.examples, full_text, own.examples, outputs, np.zeros_like(own.known), own.truth, own.known
    )
    targets = calibrate(run, targets, texts, held_out)
    networks = run.feeder.networks
    networks.config = config
    graph = PhraseGraph(networks, targets, find_ood_detector(run, texts), ensemble, evaluator.players, rule)
    encoders = members.encoders
    return Trained(
        config,
        graph,
        get_weights(ensemble=ensemble, **evaluator.players.by_name)
        | {k: v.numpy() for k, v in ensemble.parts.items()},
        {
            "calibration": rule._asdict(),
            "members": list(ensemble.members),
            "encoders": {name: each.title for name, each in encoders.items()},
            "layers": {name: each.layer.depth for name, each in encoders.items()},
            "vectors": [
                (each.stored_in, each.layer.size) for each in members.linear.values() if each.is_encoder
            ],
            "revisions": {name: each.revision for name, each in encoders.items() if each.revision},
        },
        history,
        final | ({"game": game} if game else {}),
        warnings,
        held_out,
    )
