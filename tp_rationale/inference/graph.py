"""Raw strings to answers and spans: the one graph behind the CLI, the Python API and TF Serving."""

import numpy as np
import tensorflow as tf

from tp_rationale.inference.selection import Rule, opens_piece, select
from tp_rationale.players.lineup import Lineup
from tp_rationale.players.team import backbones_of
from tp_rationale.players.words import Words, keep
from tp_rationale.targets import Targets
from tp_rationale.text.corpus import distinct_forms
from tp_rationale.text.flat import ahead, places
from tp_rationale.text.reading import Reading
from tp_rationale.text.tokenizer import Tokens
from tp_rationale.text.units import PADDING

Outputs = dict[str, tf.Tensor]


def _positions(rows: tf.Tensor, counts: tf.Tensor) -> tf.Tensor:
    """Return the `[row, place in it]` of each item of some sorted `rows`."""
    return tf.stack(
        [rows, tf.range(tf.size(rows)) - tf.gather(tf.cumsum(counts, exclusive=True), rows)], axis=1
    )


def _grid(tokens: Tokens, roles: tf.Tensor, lineup: Lineup) -> Words:
    """Return the texts as a padded batch."""
    typed = tokens.forms if backbones_of(*lineup.served) else tokens.words
    forms, folded, back = distinct_forms(*(tf.concat([[""], each], axis=0) for each in (typed, tokens.words)))
    at = _positions(tokens.rows, tokens.lengths)
    shape = [tf.size(tokens.lengths), tf.maximum(tf.reduce_max(tokens.lengths), 1)]
    opens = tf.scatter_nd(at, tf.cast(tokens.opens_sentence, tf.int32), shape)
    return Words(
        lineup.team.lexicon(folded),
        folded,
        forms,
        ids=tf.scatter_nd(at, back[1:], shape),
        lengths=tokens.lengths,
        distances=tf.scatter_nd(at, tokens.distances, [*shape, 2]),
        sentences=tf.maximum(tf.cumsum(opens, axis=1) - 1, 0),
        roles=tf.scatter_nd(at, roles - PADDING, shape) + PADDING,
    )


def _spans(tokens: Tokens, cases: tf.Tensor, at: tf.Tensor, mask: tf.Tensor, whole: tf.Tensor) -> Outputs:
    """Return the selected pieces as offsets `[B, T, K]`, or one span of all that was read where `whole [B, T]`.

    An entity tag splits a piece into two spans.
    """
    firsts, rows = tf.cumsum(tokens.lengths, exclusive=True), at[:, 0]
    token = tf.gather(firsts, tf.gather(cases[:, 0], rows)) + at[:, 1]
    mask &= ~tf.gather(tf.gather_nd(whole, cases), rows)
    opens = opens_piece(mask, rows) | (mask & tf.gather(tokens.follows_tag, token))
    first, last = places(opens), places(mask & (~ahead(mask, 1) | ahead(opens, 1)))
    rows = tf.gather(rows, first)
    counts = tf.math.unsorted_segment_sum(tf.ones_like(rows), rows, tf.shape(cases)[0])
    pieces = tf.concat([tf.gather(cases, rows), _positions(rows, counts)[:, 1:]], axis=1)
    absent = tf.cast(tf.where(whole), tf.int32)
    slots = tf.concat([pieces, tf.pad(absent, [[0, 0], [0, 1]])], axis=0)
    shape = [*tf.unstack(tf.shape(whole)), tf.maximum(tf.reduce_max(counts), 1)]

    def offsets(side: int, of_pieces: tf.Tensor, of_texts: tf.Tensor) -> tf.Tensor:
        ends = tf.concat([tf.gather(token, of_pieces), tf.gather(of_texts, absent[:, 0])], axis=0)
        return tf.scatter_nd(slots, tf.gather(tokens.offsets[:, side], ends) + 1, shape) - 1

    starts = offsets(0, first, firsts)
    return {
        "span_starts": starts,
        "span_ends": offsets(1, last, firsts + tokens.lengths - 1),
        "span_count": tf.reduce_sum(tf.cast(starts >= 0, tf.int32), axis=2),
    }


def _answers(targets: Targets, outputs: tf.Tensor, from_spans: tf.Tensor, ok: tf.Tensor) -> Outputs:
    """Return the answers of `outputs [B, T, C]`. A model lacks the keys that none of its targets has."""

    def each(name: str) -> np.ndarray:
        return np.array([getattr(target, name) for target in targets], np.float32)

    classes = np.array([bool(target.labels) for target in targets])
    results = {"needs_review": tf.zeros_like(from_spans)}
    if classes.any():
        names = tf.constant(
            [target.labels + [""] * (targets.width - len(target.labels)) for target in targets]
        )
        names, answered = tf.tile(names[None], [tf.size(ok), 1, 1]), ok[:, None] & classes
        temperature = tf.where(from_spans, each("temperature"), each("whole_text_temperature"))
        chances = tf.where(answered[..., None], tf.nn.softmax(outputs / temperature[..., None]), 0.0)
        best = tf.argmax(chances, axis=2)
        needed = tf.gather(targets.thresholds.ravel(), best + np.arange(len(targets)) * targets.width)
        results = {
            "label": tf.where(answered, tf.gather(names, best, batch_dims=2), ""),
            "labels": names,
            "probabilities": chances,
            "needs_review": tf.reduce_max(chances, axis=2) < needed,  # `calibrate` finds this comparison
        }
    if not classes.all():
        results["value"] = tf.where(
            ok[:, None] & ~classes, outputs[..., 0] * each("spread") + each("mean"), 0.0
        )
    return results


def explain(text: tf.Tensor, lineup: Lineup, targets: Targets, rule: Rule) -> Outputs:
    """Return the outputs of the signature `serving_default` for `text [B]`. `targets` are calibrated."""
    config = lineup.team.config
    # One more, empty row spares every op below the case of an empty batch.
    tokens, roles = Reading.of(config)(tf.concat([text, [""]], axis=0))
    words, ok = _grid(tokens, roles, lineup), tokens.lengths > 0
    full_text, shares = tf.zeros([tf.size(ok), targets.outputs]), None
    if lineup.consults_classifier:
        full_text, shares = lineup.classifier.read(words)
    full_text = targets.split(full_text)

    def is_default(outputs: tf.Tensor) -> tf.Tensor:
        defaults = np.array([target.default_number for target in targets])
        return (tf.argmax(outputs, axis=2) == defaults) & ok[:, None]

    # Only a target that the classifier does not find absent costs a mask and a reading.
    asked = ~is_default(full_text)
    cases = tf.cast(tf.where(asked & (ok[:, None] | (tf.range(len(targets)) == 0))), tf.int32)
    at, logits = lineup.logits(words, cases, full_text, shares)
    own = words.take(cases[:, 0])
    mask = select(logits, at[:, 0], tf.gather_nd(own.roles, at), rule, config.max_words)
    chosen = tf.scatter_nd(at, tf.cast(mask, tf.int32), tf.shape(own.ids)) > 0
    read = targets.pick(lineup.predictor(keep(own, chosen, config.packing)), cases[:, 1])
    outputs = tf.tensor_scatter_nd_update(full_text, cases, read)

    whole = is_default(outputs)
    unfamiliar = lineup.familiarity(words) & ok if lineup.familiarity else tf.zeros_like(ok)
    results = _spans(tokens, cases, at, mask, whole) | _answers(targets, outputs, asked, ok)
    results["needs_review"] |= (unfamiliar | ~ok)[:, None]
    results["basis"] = tf.where(whole, "whole_text", "spans")
    if targets.several:
        results["targets"] = tf.tile([targets.names], [tf.size(ok), 1])
    else:
        results = {name: values[:, 0] for name, values in results.items()}
    results |= {
        "status": tf.where(ok, "ok", tf.where(tokens.bad_tags, "bad_tags", "empty")),
        "truncated": tokens.truncated,
        "unfamiliar": unfamiliar,
    }
    return {name: values[:-1] for name, values in results.items()}
