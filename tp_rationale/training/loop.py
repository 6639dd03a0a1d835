"""The loop that every phase of training runs in."""

import itertools
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.errors import RationaleError
from tp_rationale.files import Arrays, under
from tp_rationale.game.batch import Batch, Controls
from tp_rationale.game.learner import Learner
from tp_rationale.game.step import Report
from tp_rationale.inference.feeder import Feeder
from tp_rationale.players.weights import assign, get_weights, set_weights
from tp_rationale.players.word_players import WordPlayers
from tp_rationale.settings.config import Config
from tp_rationale.targets import Targets
from tp_rationale.training.batches import TrainingSet, batch_order, phase_seed
from tp_rationale.training.checkpoints import Checkpoints, pack_json, unpack_json
from tp_rationale.training.events import Listener, Row
from tp_rationale.training.replicas import Replicas

CHECKPOINT_SECONDS = 20.0
"""The clock decides only when a checkpoint is written, never what is learnt."""


@dataclass(frozen=True)
class Run:
    """The surroundings of one training's phases."""

    config: Config
    feeder: Feeder
    replicas: Replicas
    checkpoints: Checkpoints
    listener: Listener
    rows: Path | None = None
    """The folder of the model's rows, where the encoders' vectors of them are kept too."""

    @property
    def players(self) -> WordPlayers:
        """The networks of word players."""
        assert isinstance(self.feeder.networks, WordPlayers)
        return self.feeder.networks

    @property
    def targets(self) -> Targets:
        """What they predict."""
        return self.feeder.networks.targets

    def learner(self, player: keras.Model) -> Learner:
        """Give a player a new optimizer."""
        with self.replicas.strategy.scope():
            return Learner(player, self.config.transformer_rate_scale)


def one_cycle(progress: float) -> float:
    """Return the share of the peak learning rate: up over the first 15%, then down along a cosine."""
    if progress < 0.15:
        return 0.1 + 0.9 * progress / 0.15
    return 0.01 + 0.99 * (1 + math.cos(math.pi * (progress - 0.15) / 0.85)) / 2


class Phase:
    """Some players learning for a number of steps. The weights of its best check are the ones kept."""

    shareable = False
    """Whether it depends on `ClassifierSettings` alone."""

    def __init__(
        self,
        run: Run,
        training_set: TrainingSet,
        name: str,
        steps: int,
        checks: int,
        rate: float,
        **players: keras.Model,
    ) -> None:
        self.run, self.name, self.steps, self.checks, self.rate = run, name, steps, checks, rate
        self.training_set, self.players = training_set, players
        self.learners = {key: run.learner(player) for key, player in players.items()}
        self.rows = np.arange(len(training_set.corpus))
        self.notes: dict[str, float] = {}
        """Numbers that the phase carries from step to step. They are part of a checkpoint."""

    def step(self, batch: Batch, controls: Controls, seed: tf.Tensor) -> Report:
        """Learn from one batch. This is traced."""
        raise NotImplementedError

    def rates(self, progress: float) -> dict[str, float]:
        """Return each player's learning rate."""
        return dict.fromkeys(self.players, self.rate * one_cycle(progress))

    def observe(self, report: dict[str, float]) -> None:
        """Update `notes` after a step."""

    def check(self) -> Row:
        """Score the players on dev. A higher `merit` is better; without one, the last check is kept."""
        return {}


def play(phase: Phase) -> list[Row]:
    """Run a phase, or what is left of it. Leave its players with their best weights, and return its checks."""
    if not phase.steps:
        return []
    run = phase.run
    result = run.checkpoints.read(phase.name, phase.shareable)
    stored = None if result else run.checkpoints.read(f"{phase.name}.progress")
    done = phase.steps if result else unpack_json(stored["state"])["step"] if stored else 0
    run.replicas.agree(
        [phase.name, done],
        "The workers found different checkpoints. Give all of them --resume, and one --out on a shared disk.",
    )
    if result is None:
        result = _take_steps(phase, stored)
        run.checkpoints.write(phase.name, result, phase.shareable)
        run.checkpoints.discard(f"{phase.name}.progress")
    set_weights(result, **phase.players)
    run.listener.advanced(phase.name, phase.steps, phase.steps)
    return unpack_json(result["history"])


def _optimizer_state(phase: Phase) -> Arrays:
    return {
        f"optimizer.{player}.{name}": variable.numpy()
        for player, learner in phase.learners.items()
        for name, variable in learner.state().items()
    }


def _require_finite(phase: Phase, step: int, values: Iterable[float | np.ndarray]) -> None:
    if not all(np.isfinite(value).all() for value in values):
        raise RationaleError(
            f"The loss is no longer a number (NaN or infinite) at step {step} of the {phase.name} phase, "
            "so no model was saved. Lower the learning rates, or leave them at their defaults."
        )


def _take_steps(phase: Phase, stored: Arrays | None) -> Arrays:
    run = phase.run
    state: dict = {"step": 0, "merit": None, "history": [], "reports": []}
    best: Arrays = {}
    if stored:
        state, best = unpack_json(stored["state"]), under("best.", stored)
        phase.notes = unpack_json(stored["notes"])
        set_weights(stored, **phase.players)
        for player, learner in phase.learners.items():
            assign(stored, f"optimizer.{player}", learner.state())

    check_at = {math.ceil(phase.steps * (number + 1) / phase.checks) for number in range(phase.checks)}
    order = batch_order(phase.training_set.corpus.lengths, phase.rows, run.config, phase.name)
    compiled, saved = None, time.monotonic()
    for number, rows in itertools.islice(enumerate(order, 1), state["step"], phase.steps):
        batch = phase.training_set.batch(run.feeder, rows, *run.replicas.share(rows))
        compiled = compiled or run.replicas.compile(phase.step, batch)
        for name, rate in phase.rates((number - 1) / phase.steps).items():
            phase.learners[name].optimizer.learning_rate = rate
        known = phase.notes | {"progress": (number - 1) / phase.steps}
        controls = Controls(*(np.float32(known.get(name, 0.0)) for name in Controls._fields))
        seed = np.array([phase_seed(run.config, phase.name), 1000 * number % 2**30], np.int32)
        report = {name: float(value) for name, value in compiled(batch, controls, seed).items()}
        _require_finite(phase, number, report.values())
        phase.observe(report)
        state["step"] = number
        state["reports"] = [*state["reports"][-49:], report]
        run.listener.advanced(phase.name, number, phase.steps)

        if number in check_at:
            means = {name: float(np.mean([report[name] for report in state["reports"]])) for name in report}
            weights = get_weights(**phase.players)
            _require_finite(phase, number, weights.values())  # a step's loss is from before its update
            scores = phase.check()
            _require_finite(phase, number, scores.values())
            if "merit" in scores:  # so that every worker keeps the same check
                scores["merit"] = run.replicas.gather(scores["merit"])[0]
            row = {"phase": phase.name, "step": number, **means, **scores}
            state["history"].append(row)
            run.listener.checked(row)
            if "merit" not in row or not best or row["merit"] >= state["merit"]:
                state["merit"], best = row.get("merit"), weights
        if number < phase.steps and (number in check_at or time.monotonic() - saved > CHECKPOINT_SECONDS):
            run.checkpoints.write(
                f"{phase.name}.progress",
                get_weights(**phase.players)
                | _optimizer_state(phase)
                | {f"best.{key}": values for key, values in best.items()}
                | {"state": pack_json(state), "notes": pack_json(phase.notes)},
            )
            saved = time.monotonic()
    return best | {"history": pack_json(state["history"])}
