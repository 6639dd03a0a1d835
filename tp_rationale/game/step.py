"""One step of the three-player game."""

import tensorflow as tf

from tp_rationale.encoders.noise import fork
from tp_rationale.game import policy
from tp_rationale.game.batch import Batch, Controls, Units
from tp_rationale.game.learner import Learner
from tp_rationale.game.mask_cost import Budget, count_pieces, count_words, hinge_cost, priced_cost
from tp_rationale.game.policy import code_loss, imitation_loss
from tp_rationale.game.rewards import REWARDS, Outcome
from tp_rationale.players.word_players import case_logits
from tp_rationale.plugins import registered
from tp_rationale.settings.config import Config
from tp_rationale.targets import Targets

Report = dict[str, tf.Tensor]
"""Scalars that are summed over replicas."""


def _own(targets: Targets, outputs: tf.Tensor, which: tf.Tensor | None) -> tf.Tensor:
    return targets.split(outputs) if which is None else targets.pick(outputs, which)


def fit(
    learner: Learner, targets: Targets, units: Units, batch: Batch, seed: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Take one step of a predicting player on `units`. Return its loss and its gradient's norm."""
    with learner.tape() as tape:
        outputs = _own(targets, learner.player(units, seed=seed), batch.which)
        loss = tf.reduce_sum(batch.weights * targets.equations(batch.which).loss(outputs, batch.targets))
    return loss, learner.learn(tape, loss)


def generate(generator: Learner, units: Units, batch: Batch, seed: tf.Tensor) -> tf.Tensor:
    """Return the logits `[B, L]` of each case's mask."""
    return case_logits(generator.player(units, batch.guess, seed=seed), units, batch.which)


class Game:
    """The generator, the predictor and the complement predictor, each with a tape and an optimizer."""

    def __init__(
        self,
        config: Config,
        targets: Targets,
        budget: Budget,
        generator: Learner,
        predictor: Learner,
        complement: Learner,
    ) -> None:
        self.config, self.targets, self.budget = config, targets, budget
        self.generator, self.predictor, self.complement = generator, predictor, complement
        self.reward = registered("reward", config.reward, REWARDS)

    def step(self, batch: Batch, controls: Controls, seed: tf.Tensor) -> Report:
        """Draw masks, and move each player once."""
        config, units = self.config, batch.units.compact()
        valid, sizes = tf.cast(units.valid, tf.float32), units.sizes
        opens = policy.unit_openers(units.roles) * valid
        reinforce = config.estimator == "reinforce"

        with self.generator.tape() as tape:
            logits = generate(self.generator, units, batch, fork(seed, 1))
            probabilities = policy.explore(logits, config.exploration)
            drawn = policy.sample_masks(probabilities, opens, config.masks if reinforce else 1, fork(seed, 2))
            drawn = tf.stop_gradient(drawn)
            masks = policy.as_shown(drawn, units.roles)
            if reinforce:
                with tape.stop_recording():
                    rewards = self._rewards(units, masks, batch)
                baseline = controls.baseline if config.baseline == "moving" else policy.others_mean(rewards)
                losses = policy.reinforce_loss(
                    policy.log_probability(probabilities, drawn, opens), rewards - baseline
                )
            else:
                rewards = self._rewards(units, policy.straight_through(masks, probabilities * valid), batch)
                losses = -rewards[0]
            chosen = tf.sigmoid(logits) * valid
            costs = -config.entropy * policy.mean_entropy(logits, valid)
            if config.anchor:
                costs += config.anchor * imitation_loss(logits, batch.evidence, valid)
            if config.penalty == "adaptive":
                costs += priced_cost(
                    chosen, sizes, self.budget, controls.word_price, controls.piece_price, opens
                )
            if config.unit == "word":
                costs += code_loss(chosen, batch.words, batch.which, tf.argmax(batch.full_text, axis=1))
            loss = tf.reduce_sum(batch.focus * losses + batch.shares * costs)
        generator_norm = self.generator.learn(tape, loss)

        mask = masks[0] > 0
        with tf.control_dependencies(
            [generator_norm]
        ):  # the rewards must come from the weights before this step
            rationale, rest = units.keep(mask, config.packing), units.keep(~mask, config.packing)
        predictor_loss, predictor_norm = fit(self.predictor, self.targets, rationale, batch, fork(seed, 3))
        complement_loss, complement_norm = fit(self.complement, self.targets, rest, batch, fork(seed, 4))

        likeliest = tf.cast(chosen > 0.5, tf.float32)
        shown = policy.as_shown(likeliest[None], units.roles)[0]
        expected_words, lengths = count_words(chosen + shown - likeliest, sizes), count_words(valid, sizes)

        def mean(values: tf.Tensor) -> tf.Tensor:
            return tf.reduce_sum(batch.shares * values)

        return {
            "loss": predictor_loss,
            "complement_loss": complement_loss,
            "reward": mean(tf.reduce_mean(rewards, axis=0)),
            "excess_words": mean(expected_words - self.budget.shares(lengths)),
            "pieces": mean(count_pieces(shown)),
            "share": mean(count_words(masks[0], sizes) / tf.maximum(lengths, 1)),
            "generator_norm": generator_norm,
            "predictor_norm": predictor_norm,
            "complement_norm": complement_norm,
        }

    def _rewards(self, units: Units, masks: tf.Tensor, batch: Batch) -> tf.Tensor:
        """Return what each of `masks [K, B, L]` earns, as `[K, B]`."""
        config = self.config

        def read(learner: Learner, part: tf.Tensor) -> tf.Tensor:
            if config.estimator == "straight-through":
                return self.targets.pick(learner.player(units, gates=part[0]), batch.which)[None]
            flat = tf.reshape(part, [-1, tf.shape(part)[2]]) > 0
            outputs = learner.player(units.repeat(config.masks).keep(flat, config.packing))
            outputs = self.targets.pick(outputs, tf.tile(batch.which, [config.masks]))
            return tf.reshape(outputs, [config.masks, -1, outputs.shape[-1]])

        complement = read(self.complement, 1 - masks) if config.third_player else None
        rewards = self.reward(
            Outcome(
                read(self.predictor, masks),
                complement,
                batch.full_text,
                batch.targets,
                self.targets.equations(batch.which),
            ),
            config,
        )
        if config.penalty == "hinge":
            rewards -= hinge_cost(masks, units.sizes, self.budget, config)
        return rewards
