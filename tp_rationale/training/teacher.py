"""A pretrained transformer as a teacher, so that the players that are served can stay small."""

import numpy as np
import tensorflow as tf
from sklearn.linear_model import LogisticRegression, Ridge

from tp_rationale.arrays import Arrays
from tp_rationale.players.words import Words
from tp_rationale.training.loop import Run


def frozen_teacher(run: Run) -> Arrays:
    """Encode each training text once with the frozen transformer, and fit a linear model to that."""
    transformer, corpus, truth = run.reader.team.frozen_transformer, run.train.corpus, run.train.truth

    def pool(words: Words, _: tf.Tensor) -> tf.Tensor:
        return tf.math.l2_normalize(tf.reduce_sum(transformer(words.compact()), axis=1), axis=1)

    features = np.zeros((len(corpus), transformer.size), np.float32)
    for rows, values in run.reader.each_batch("pool", transformer, pool, corpus, corpus.lengths.__getitem__):
        features[rows] = values
    if not run.task.labels:
        return {"soft_labels": Ridge(0.1).fit(features, truth[:, 0]).predict(features)[:, None]}
    model = LogisticRegression(C=20, max_iter=200).fit(features, truth.argmax(axis=1))
    soft = np.zeros_like(truth)
    soft[:, model.classes_] = model.predict_proba(features)
    return {"soft_labels": soft}
