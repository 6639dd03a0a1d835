"""The signature `passages`: a document's sentences are answered one by one, and those with evidence are listed."""

import numpy as np
import tensorflow as tf

from tp_rationale.inference.serving_graph import Outputs, ServingGraph
from tp_rationale.limits import MAX_DOCUMENT_WORDS
from tp_rationale.text.flat import ahead, encode, places, positions, ranges, take
from tp_rationale.text.reading import Reading
from tp_rationale.text.tokenizer import decode
from tp_rationale.text.units import OPENS_SENTENCE, has_role

_AT_ONCE = 64
_BY_SPAN = ("span_starts", "span_ends", "key_starts", "key_ends", "span_weights")


def _answered(graph: ServingGraph, sentences: tf.Tensor) -> tuple[Outputs, Outputs]:
    """Return the sentences' outputs, and flat those of their spans, each with its `place`: sentence, target, rank."""

    def chunk(start: tf.Tensor) -> tuple[Outputs, Outputs]:
        results, by_text, _ = graph.explain(sentences[start : start + _AT_ONCE])
        found = (results["basis"] == "spans") & (by_text["status"] == "ok")[:, None]
        place = tf.cast(tf.where(found[..., None] & (results["span_starts"] >= 0)), tf.int32)
        spans = {name: tf.gather_nd(results.pop(name), place) for name in _BY_SPAN}
        return results | by_text | {"found": found}, spans | {"place": place + tf.stack([start, 0, 0])}

    traced = tf.function(chunk, input_signature=[tf.TensorSpec([], tf.int32)], autograph=False)
    like = traced.get_concrete_function().structured_outputs

    def step(number: tf.Tensor, so_far: tuple) -> tuple:
        parts = traced(number * _AT_ONCE)
        return number + 1, tf.nest.map_structure(lambda each, part: each.write(number, part), so_far, parts)

    count = tf.size(sentences) // _AT_ONCE + 1
    start = tf.nest.map_structure(lambda each: tf.TensorArray(each.dtype, count, infer_shape=False), like)
    _, found = tf.while_loop(lambda number, _: number < count, step, [0, start], parallel_iterations=1)
    return tf.nest.map_structure(lambda each, own: tf.ensure_shape(each.concat(), own.shape), found, like)


def _laid_out(
    slots: tf.Tensor, values: tf.Tensor, shape: list[tf.Tensor], offsets: bool = False
) -> tf.Tensor:
    padding = tf.constant(-1) if offsets else tf.zeros([], values.dtype)
    return tf.tensor_scatter_nd_update(tf.fill([*shape, *values.shape[1:]], padding), slots, values)


def find_passages(graph: ServingGraph, text: tf.Tensor) -> Outputs:
    """Return `[B, P, ...]` for the `P` passages of each of `B` documents. Offsets count in the document."""
    targets, documents = graph.targets, tf.size(text)
    tokens, roles = Reading.of(graph.config)(text, MAX_DOCUMENT_WORDS)
    opens = has_role(roles, OPENS_SENTENCE)
    rows, starts = (take(each, places(opens)) for each in (tokens.rows, tokens.offsets[:, 0]))
    ends = take(tokens.offsets[:, 1], places(~ahead(~opens, 1)))
    characters = decode(text)
    splits, inside = ranges(*(take(characters.splits, rows) + each for each in (starts, ends)))
    each, spans = _answered(graph, encode(splits, take(characters.points, inside)))

    found = tf.cast(tf.where(each["found"]), tf.int32)
    sentence, slots = found[:, 0], positions(take(rows, found[:, 0]))
    shape = [documents, tf.maximum(tf.reduce_max(slots[:, 1]), 0) + 1]
    results = {
        "passage_starts": _laid_out(slots, take(starts, sentence), shape, offsets=True),
        "passage_ends": _laid_out(slots, take(ends, sentence), shape, offsets=True),
        "passage_targets": _laid_out(slots, found[:, 1], shape, offsets=True),
        "passage_count": tf.math.unsorted_segment_sum(tf.ones_like(sentence), slots[:, 0], documents),
    }
    for name in each.keys() & {"label", "probabilities", "value"}:
        results[name] = _laid_out(slots, tf.gather_nd(each[name], found), shape)
    place = spans.pop("place")
    numbers = tf.scatter_nd(found, tf.range(tf.size(sentence)), tf.shape(each["found"]))
    span_slots = tf.concat([tf.gather(slots, tf.gather_nd(numbers, place[:, :2])), place[:, 2:]], axis=1)
    shape.append(tf.maximum(tf.reduce_max(place[:, 2]), 0) + 1)
    for name, values in spans.items():
        offsets = values.dtype.is_integer
        results[name] = _laid_out(
            span_slots, values + take(starts, place[:, 0]) if offsets else values, shape, offsets
        )

    def share(flags: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_mean(tf.cast(flags, tf.float32), rows, documents)

    if targets.defaults.any():
        results["strongest"] = _strongest(
            each["probabilities"], each["found"], targets.defaults, rows, documents
        )
    ok, unfamiliar = tokens.lengths > 0, share(each["unfamiliar"]) > 0.5
    truncated = tokens.truncated | (share(each["truncated"]) > 0)
    doubtful = share(tf.reduce_any(each["needs_review"], axis=1) & ~each["unfamiliar"]) > 0
    return results | {
        "status": tf.where(ok, "ok", "empty"),
        "truncated": truncated,
        "unfamiliar": unfamiliar,
        "needs_review": doubtful | truncated | unfamiliar | ~ok,
    }


def _strongest(
    chances: tf.Tensor, found: tf.Tensor, defaults: np.ndarray, rows: tf.Tensor, documents: tf.Tensor
) -> tf.Tensor:
    """Return `[B, T, C]`: the probabilities of each document's sentence that is furthest from the default class."""
    distance = tf.cast(found, tf.float32) - tf.reduce_sum(chances * defaults, axis=2)
    best = distance >= tf.gather(tf.math.unsorted_segment_max(distance, rows, documents), rows)
    numbers = tf.where(best, tf.range(tf.size(rows))[:, None], tf.size(rows))
    first = tf.minimum(tf.math.unsorted_segment_min(numbers, rows, documents), tf.size(rows))
    by_target = tf.transpose(tf.pad(chances, [[0, 1], [0, 0], [0, 0]]), [1, 0, 2])
    return tf.transpose(tf.gather(by_target, tf.transpose(first), batch_dims=1), [1, 0, 2])
