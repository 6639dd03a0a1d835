"""Raw strings to labels and spans: the one graph behind the CLI, the Python API and TF Serving."""

import tensorflow as tf

from tp_rationale.game.losses import guess
from tp_rationale.inference.selection import Rule, opens_piece, select
from tp_rationale.inference.task import Calibration, Task
from tp_rationale.players.team import Team
from tp_rationale.players.words import Words, keep
from tp_rationale.text.tokenizer import Tokens, ahead, places, tokenize


def _grid(tokens: Tokens, team: Team) -> tuple[Words, tf.Tensor]:
    """Return the texts as a padded batch, and each word's `[text, place]` in it."""
    distinct, back = tf.unique(tf.concat([[""], tokens.words], axis=0))
    position = tf.range(tf.size(tokens.rows)) - tf.gather(
        tf.cumsum(tokens.lengths, exclusive=True), tokens.rows
    )
    at = tf.stack([tokens.rows, position], axis=1)
    shape = [tf.size(tokens.lengths), tf.maximum(tf.reduce_max(tokens.lengths), 1)]
    opens = tf.scatter_nd(at, tf.cast(tokens.opens_sentence, tf.int32), shape)
    words = Words(
        *team.look_up(distinct, spell=team.config.uses_transformer),
        ids=tf.scatter_nd(at, back[1:], shape),
        lengths=tokens.lengths,
        distances=tf.scatter_nd(at, tokens.distances, [*shape, 2]),
        sentences=tf.maximum(tf.cumsum(opens, axis=1) - 1, 0),
    )
    return words, at


def _spans(tokens: Tokens, mask: tf.Tensor) -> dict[str, tf.Tensor]:
    """Return the pieces of a flat mask as offsets. An entity tag splits a piece into two spans."""
    opens = opens_piece(mask, tokens.rows) | (mask & tokens.follows_tag)
    first, last = places(opens), places(mask & (~ahead(mask, 1) | ahead(opens, 1)))
    rows = tf.gather(tokens.rows, first)
    counts = tf.math.unsorted_segment_sum(tf.ones_like(rows), rows, tf.size(tokens.lengths))
    at = tf.stack(
        [rows, tf.range(tf.size(rows)) - tf.gather(tf.cumsum(counts, exclusive=True), rows)], axis=1
    )
    shape = [tf.size(counts), tf.maximum(tf.reduce_max(counts), 1)]
    return {
        "span_starts": tf.scatter_nd(at, tf.gather(tokens.offsets[:, 0], first) + 1, shape) - 1,
        "span_ends": tf.scatter_nd(at, tf.gather(tokens.offsets[:, 1], last) + 1, shape) - 1,
        "span_count": counts,
    }


def explain(text: tf.Tensor, team: Team, task: Task, calibration: Calibration) -> dict[str, tf.Tensor]:
    """Return the outputs of the signature `serving_default` for `text [B]`."""
    config = team.config
    # One more, empty row spares every op below the case of an empty batch.
    tokens = tokenize(tf.concat([text, [""]], axis=0), config.max_length, config.task == "relation")
    words, at = _grid(tokens, team)
    guessed = (
        guess(team.full_text(words)) if config.introspective else tf.zeros([tf.size(text) + 1, task.outputs])
    )
    scores = tf.gather_nd(team.generator(words, guessed), at)
    mask = select(scores, tokens.rows, Rule(calibration.threshold, calibration.piece_gain), config.max_words)
    chosen = tf.scatter_nd(at, tf.cast(mask, tf.int32), tf.shape(words.ids)) > 0
    outputs = team.predictor(keep(words, chosen, config.packing))

    ok = tokens.lengths > 0
    results = _spans(tokens, mask) | {
        "status": tf.where(ok, "ok", tf.where(tokens.bad_tags, "bad_tags", "empty")),
        "truncated": tokens.truncated,
        "needs_review": ~ok,
    }
    if task.labels:
        probabilities = tf.where(ok[:, None], tf.nn.softmax(outputs / calibration.temperature), 0.0)
        results |= {
            "label": tf.where(ok, tf.gather(task.labels, tf.argmax(probabilities, axis=1)), ""),
            "labels": tf.tile([task.labels], [tf.size(ok), 1]),
            "probabilities": probabilities,
            "needs_review": ~ok | (tf.reduce_max(probabilities, axis=1) < calibration.review_threshold),
        }
    else:
        results["value"] = tf.where(ok, outputs[:, 0] * task.spread + task.mean, 0.0)
    return {name: values[:-1] for name, values in results.items()}
