"""One training of phrase players from top to bottom: the members, the game, the budget and the calibration."""

from dataclasses import replace

import numpy as np

from tp_rationale.inference.phrase_graph import PhraseGraph
from tp_rationale.players.ensemble import NGRAMS
from tp_rationale.players.phrase_players import PhrasePlayers
from tp_rationale.players.weights import get_weights
from tp_rationale.training import dev_scores
from tp_rationale.training.cases import Texts
from tp_rationale.training.events import Row
from tp_rationale.training.finishing import Trained, calibrate, default_shifts, find_ood_detector
from tp_rationale.training.held_out import HeldOut
from tp_rationale.training.loop import Run
from tp_rationale.training.phrases.held_out_phrases import Evaluator
from tp_rationale.training.phrases.members import Members, fit_members
from tp_rationale.training.phrases.phrase_game import describe_game, play_game, scores
from tp_rationale.training.phrases.tolerance import LOOSEST, describe_budget, fit_tolerance, shorter_phrases
from tp_rationale.training.preparation import Recut


def _start(run: Run, texts: Texts) -> tuple[Members, Evaluator]:
    """Fit the members, and build players that add nothing to them yet."""
    members = fit_members(run, texts)
    with run.replicas.strategy.scope():
        team = PhrasePlayers(run.targets, members.held.features.shape[1])
    return members, Evaluator(team, run.config.max_words)


def train_phrase_players(run: Run, texts: Texts, recut: Recut) -> Trained:
    """Take phrase players through every phase. `recut` gives the texts with the phrases of another config."""
    members, judge = _start(run, texts)
    whole_phrases: Row | None = None
    while length := shorter_phrases(run.config, loosest := judge(members.held, LOOSEST)):
        length = round(run.replicas.gather(length)[0])
        run.listener.notice(
            f"These phrases are too long for the budget. Learning from ones of about {length} words."
        )
        whole_phrases = whole_phrases or scores(run, loosest)
        run = replace(run, config=run.config.model_copy(update={"phrase_length": length}))
        members, judge = _start(run, recut(run.config))
    config, targets, held, ensemble = run.config, run.targets, members.held, members.ensemble
    if len(config.members) > 1:
        run.listener.notice(f"Members that add to the answer: {members.describe()}.")

    game, history = play_game(run, judge, held, fit_tolerance(config, judge, held))
    own = held.table.texts
    shift = default_shifts(targets, judge(held, LOOSEST).full_text, own.truth, own.known)
    held = replace(held, bias=held.bias + shift)
    ensemble.parts["bias"].assign_add(shift)
    tolerance = fit_tolerance(config, judge, held)
    found = judge(held, tolerance)

    final = scores(run, found)
    history = [*members.history, *history, {"phase": "final", "step": 0} | final]
    run.listener.checked(history[-1])
    final |= dev_scores.with_interval(
        targets, own, found.outputs, "cross-validation" if members.cross_validated else "dev"
    )
    notices = [game and describe_game(game), describe_budget(config, tolerance, whole_phrases, final)]
    for notice in filter(None, [*notices, dev_scores.describe(final)]):
        run.listener.notice(str(notice))
    held_out = HeldOut(
        own.examples, found.full_text, own.examples, found.outputs, np.zeros_like(found.absent)
    )
    targets = calibrate(run, targets, own, held_out)
    networks = run.feeder.team
    networks.config = config
    graph = PhraseGraph(networks, targets, find_ood_detector(run, texts), ensemble, judge.team, tolerance)
    encoders = {name: each for name, each in members.linear.items() if name != NGRAMS}
    return Trained(
        config,
        graph,
        get_weights(ensemble=ensemble, **judge.team.players)
        | {k: v.numpy() for k, v in ensemble.parts.items()},
        {
            "calibration": {"tolerance": tolerance},
            "members": list(ensemble.members),
            "encoders": {name: each.title for name, each in encoders.items()},
            "revisions": {name: each.revision for name, each in encoders.items() if each.revision},
        },
        history,
        final | ({"game": game} if game else {}),
        dev_scores.warnings(config, targets, own, final),
        held_out,
    )
