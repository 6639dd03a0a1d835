"""One step of the game on fixed masks, under whatever strategy this process finds."""

import numpy as np
from replicas.whole import fixed_masks
from tiny import TINY

from tp_rationale.datasets.sample import beer_reviews
from tp_rationale.examples import Dataset
from tp_rationale.runtime import load_tensorflow
from tp_rationale.settings.presets import load_config
from tp_rationale.training.checkpoints import Checkpoints
from tp_rationale.training.events import Listener

ROWS = 7
"""Two replicas cannot share them evenly."""


def use_two_logical_devices():
    import tensorflow as tf

    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)


def take_step(path):
    """Store the step's report, Adam's moments and the new weights, and the masks that each replica draws."""
    load_tensorflow()
    from unittest import mock

    import tensorflow as tf

    from tp_rationale.game import policy
    from tp_rationale.game.batch import Controls
    from tp_rationale.game.mask_cost import Budget
    from tp_rationale.players.weights import get_weights
    from tp_rationale.training.batches import TrainingSet
    from tp_rationale.training.phases import Playing
    from tp_rationale.training.preparation import prepare
    from tp_rationale.training.replicas import find_replicas
    from tp_rationale.training.start import start_run

    replicas, reviews = find_replicas(), beer_reviews(60)
    config = load_config(None, TINY | {"dropout": 0, "word_dropout": 0, "masks": 2, "unit": "token"})
    prepared = prepare(config, Dataset(reviews[:50], reviews[50:], []), Listener().notice)
    run = start_run(prepared, replicas, Checkpoints(None), Listener())
    corpus, truth = prepared.texts.corpus, prepared.texts.truth[:, 0]
    weights = np.linspace(0.5, 1.5, len(corpus), dtype=np.float32)
    cases = {"which": np.zeros(len(corpus), np.int32), "targets": truth, "full_text": truth, "guess": truth}
    training_set = TrainingSet(corpus, weights=weights, focus=weights[::-1], **cases)
    playing = {name: run.players.by_name[name] for name in ("generator", "predictor", "complement")}
    phase = Playing(run, training_set, Budget.of(run.config, corpus.lengths), None, "game", **playing)
    rows, draw = np.arange(ROWS), policy.sample_masks
    for learner in phase.learners.values():
        learner.optimizer.learning_rate = 0.01
    before = get_weights(**phase.players)

    def drawn_masks(batch, controls, seed):
        own = tf.one_hot(tf.distribute.get_replica_context().replica_id_in_sync_group, replicas.count)
        return {"masks": own[:, None] * draw(tf.fill([1, 64], 0.5), tf.ones([1, 64]), 1, seed)[0]}

    batch = training_set.batch(run.feeder, rows, *replicas.share(rows))
    arguments = batch, Controls(*np.float32([0.3, 0.2, 0.0, 0.0])), np.int32([1, 2])
    with mock.patch.object(policy, "sample_masks", fixed_masks):
        report = replicas.compile(phase.step, batch)(*arguments)
    np.savez(
        path,
        **replicas.compile(drawn_masks, batch)(*arguments),
        **{f"report.{name}": value for name, value in report.items()},
        **{f"change.{name}": value - before[name] for name, value in get_weights(**phase.players).items()},
        **{
            f"optimizer.{name}.{number}": variable.numpy()
            for name, learner in phase.learners.items()
            for number, variable in enumerate(learner.optimizer.variables)
        },
    )
