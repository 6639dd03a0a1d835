"""Raw strings to answers and spans: the one graph behind the CLI, the Python API and TF Serving."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.encoders.sentence_encoder import Known
from tp_rationale.inference.out_of_distribution import OodDetector
from tp_rationale.players.word_players import Networks, has_transformer
from tp_rationale.targets import Targets
from tp_rationale.text.corpus import distinct_forms
from tp_rationale.text.flat import positions
from tp_rationale.text.reading import Reading
from tp_rationale.text.tokenizer import Tokens
from tp_rationale.text.units import OPENS_TEXT, OPENS_UNIT, PADDING
from tp_rationale.text.words import Words

Outputs = dict[str, tf.Tensor]

_TEXT = tf.TensorSpec([None], tf.string, name="text")
_STARTS, _ENDS = (tf.TensorSpec([None, None], tf.int32, name=name) for name in ("starts", "ends"))
_KNOWN = Known(
    tf.TensorSpec([None], tf.int64, name="keys"), tf.TensorSpec([None, None], tf.float16, name="vectors")
)
NOTHING_KNOWN = Known(np.zeros(0, np.int64), np.zeros((0, 0), np.float16))


class Spans(NamedTuple):
    """`S` spans, sorted by their text, their target and their place."""

    cases: tf.Tensor  # int32 [S, 2], each one's text and target
    values: Outputs  # [S] each, by the name of the output


class Answer(NamedTuple):
    """What the players made of `B` texts."""

    outputs: tf.Tensor  # [B, T, C]
    from_spans: tf.Tensor  # bool [B, T], whether the predictor gave them, and not the classifier
    absent: tf.Tensor  # bool [B, T], whether they rest on the absence of evidence, in the whole text
    spans: Spans
    units: Outputs
    """What lies behind the choice of a rationale, for every unit of each text."""


def by_case(spans: Spans, texts: tf.Tensor, targets: int) -> Outputs:
    """Lay spans out as `[B, T, K]`. Offsets are padded with -1, and weights with 0."""
    places = positions(spans.cases[:, 0] * targets + spans.cases[:, 1])[:, 1:]
    slots = tf.concat([spans.cases, places], axis=1)
    shape = [texts, targets, tf.maximum(tf.reduce_max(places), 0) + 1]
    padding = {name: -1 if values.dtype.is_integer else 0 for name, values in spans.values.items()}
    return {
        name: tf.scatter_nd(slots, values - padding[name], shape) + padding[name]
        for name, values in spans.values.items()
    }


def traced(
    function: Callable[..., Outputs], *others: tf.TensorSpec, lazy: bool = False
) -> Callable[..., Outputs]:
    """Return a signature that takes `text` and any `others`.

    A `lazy` one is prepared at its first use, and not at every start. It then always gives all its outputs.
    """
    return tf.function(
        lambda *inputs: function(*inputs), autograph=False, experimental_attributes={"_noinline": lazy}
    ).get_concrete_function(_TEXT, *others)


def _without_last(outputs: Outputs) -> Outputs:
    return {name: each[:-1] for name, each in outputs.items()}


class ServingGraph(ABC):
    """A trained model's signatures. Each family of players says how it answers. `targets` are calibrated."""

    def __init__(
        self, networks: Networks, targets: Targets, ood_detector: OodDetector, *layers: keras.layers.Layer
    ) -> None:
        self.networks, self.config, self.targets = networks, networks.config, targets
        self.ood_detector, self.layers = ood_detector, layers
        self.thresholds = tf.Variable(targets.thresholds, trainable=False, name="thresholds")
        """`[T, C]`: the confidence that each answer needs to pass without review."""
        self.offsets = tf.Variable(targets.offsets, trainable=False, name="offsets")
        self.tokenize = tf.function(self._tokenize, input_signature=[_TEXT], autograph=False)
        self._explained = tf.function(self._explain, input_signature=[_TEXT, _KNOWN], autograph=False)

    @abstractmethod
    def answer(self, tokens: Tokens, words: Words, known: Known) -> Answer:
        """Choose each text's rationale, and answer from it."""

    @abstractmethod
    def read(self, tokens: Tokens, words: Words, mask: tf.Tensor) -> Outputs:
        """Return what the `predictor`, the `classifier` and the `complement` make of the words under `mask [B, L]`."""

    def signatures(self) -> dict[str, Callable[..., Outputs]]:
        """Trace the graph. A signature runs only the ops that its outputs need."""
        return {
            "serving_default": traced(self.outputs),
            "units": traced(lambda text, *known: self.outputs(text, Known(*known), True), *_KNOWN, lazy=True),
            "read": traced(self._read, _STARTS, _ENDS, lazy=True),
        }

    def explain(self, text: tf.Tensor, known: Known = NOTHING_KNOWN) -> tuple[Outputs, Outputs, Outputs]:
        """Return the outputs for each text and target, those for each text, and those of its units."""
        return self._explained(text, known)

    def outputs(self, text: tf.Tensor, known: Known = NOTHING_KNOWN, with_units: bool = False) -> Outputs:
        """Return them as clients get them, with no axis for a model's only target."""
        results, by_text, units = self.explain(text, known)
        if self.targets.several:
            by_text["targets"] = tf.tile([self.targets.names], [tf.size(text), 1])
        else:
            results = {name: values[:, 0] for name, values in results.items()}
        return results | by_text | (units if with_units else {})

    def _tokenize(self, text: tf.Tensor) -> tuple[Tokens, Words]:
        """Return the texts' words, flat and as a padded batch. An extra text spares every op an empty batch."""
        tokens, roles = Reading.of(self.config)(tf.concat([text, [""]], axis=0))

        def extended(values: tf.Tensor, last: Any) -> tf.Tensor:
            return tf.concat([values, [last]], axis=0)

        plain, roles = extended(tokens.words, "a"), extended(roles, OPENS_TEXT | OPENS_UNIT)
        typed = extended(tokens.forms, "a") if has_transformer(*self.layers) else plain
        tokens = tokens._replace(
            rows=extended(tokens.rows, tf.size(text)),
            lengths=extended(tokens.lengths[:-1], 1),
            **{name: extended(getattr(tokens, name), [0, 0]) for name in ("offsets", "distances")},
            **{name: extended(getattr(tokens, name), False) for name in ("opens_sentence", "follows_tag")},
        )
        forms, folded, back = distinct_forms(*(tf.concat([[""], each], 0) for each in (typed, plain)))
        at, shape = positions(tokens.rows), [tf.size(tokens.lengths), tf.reduce_max(tokens.lengths)]
        opens = tf.scatter_nd(at, tf.cast(tokens.opens_sentence, tf.int32), shape)
        return tokens, Words(
            self.networks.lexicon(folded),
            folded,
            forms,
            ids=tf.scatter_nd(at, back[1:], shape),
            lengths=tokens.lengths,
            distances=tf.scatter_nd(at, tokens.distances, [*shape, 2]),
            sentences=tf.maximum(tf.cumsum(opens, axis=1) - 1, 0),
            roles=tf.scatter_nd(at, roles - PADDING, shape) + PADDING,
        )

    def _read(self, text: tf.Tensor, starts: tf.Tensor, ends: tf.Tensor) -> Outputs:
        """A word is read if its middle lies in one of its text's spans, which are padded with -1."""
        tokens, words = self.tokenize(text)
        starts, ends = (tf.gather(tf.pad(each, [[0, 1], [0, 0]]), tokens.rows) for each in (starts, ends))
        middle = tf.reduce_sum(tokens.offsets, axis=1, keepdims=True)
        inside = tf.reduce_any((2 * starts <= middle) & (middle <= 2 * ends), axis=1)
        inside |= tokens.rows == tf.size(text)
        mask = tf.scatter_nd(positions(tokens.rows), tf.cast(inside, tf.int32), tf.shape(words.ids)) > 0
        return _without_last(self.read(tokens, words, mask))

    def _explain(self, text: tf.Tensor, known: Known) -> tuple[Outputs, Outputs, Outputs]:
        tokens, words = self.tokenize(text)
        answer, ok, targets = self.answer(tokens, words, known), tokens.lengths > 0, self.targets
        absent, unfamiliar = answer.absent & ok[:, None], self.ood_detector(words) & ok
        results = by_case(answer.spans, tf.size(ok), len(targets))
        # An answer from absence has one span, of all that was read.
        covers = absent[..., None] & (tf.range(tf.shape(results["span_starts"])[2]) == 0)
        for name, reduce, side in (("span_starts", "min", 0), ("span_ends", "max", 1)):
            end = getattr(tf.math, f"unsorted_segment_{reduce}")(
                tokens.offsets[:, side], tokens.rows, tf.size(ok)
            )
            results[name] = tf.where(covers, end[:, None, None], results[name])
        results["span_count"] = tf.reduce_sum(tf.cast(results["span_starts"] >= 0, tf.int32), axis=2)
        results |= self._decode(answer, ok)
        results["needs_review"] |= (unfamiliar | tokens.truncated | ~ok)[:, None]
        results["basis"] = tf.where(absent, "whole_text", "spans")
        by_text = {
            "status": tf.where(ok, "ok", tf.where(tokens.bad_tags, "bad_tags", "empty")),
            "truncated": tokens.truncated,
            "unfamiliar": unfamiliar,
        }
        return _without_last(results), _without_last(by_text), _without_last(answer.units)

    def _decode(self, answer: Answer, ok: tf.Tensor) -> Outputs:
        """Return labels, probabilities and ratings. A model lacks the keys that none of its targets has."""
        targets, outputs = self.targets, answer.outputs

        def each(name: str) -> np.ndarray:
            return np.array([getattr(target, name) for target in targets], np.float32)

        classes = np.array([bool(target.labels) for target in targets])
        results = {"needs_review": tf.zeros_like(answer.absent)}
        if classes.any():
            names = tf.constant(
                [target.labels + [""] * (targets.width - len(target.labels)) for target in targets]
            )
            names, answered = tf.tile(names[None], [tf.size(ok), 1, 1]), ok[:, None] & classes
            temperature = tf.where(answer.from_spans, each("temperature"), each("whole_text_temperature"))
            chances = tf.where(answered[..., None], tf.nn.softmax(outputs / temperature[..., None]), 0.0)
            best = tf.argmax(outputs + self.offsets, axis=2)
            doubtful = (
                tf.reduce_sum(tf.one_hot(best, targets.width) * (chances - self.thresholds), axis=2) < 0
            )
            for child, parent, disagree in targets.contradictions(best):
                doubtful |= disagree[:, None] & np.isin(np.arange(len(targets)), (child, parent))
            results = {
                "label": tf.where(answered, tf.gather(names, best, batch_dims=2), ""),
                "labels": names,
                "probabilities": chances,
                "needs_review": doubtful,
            }
        if not classes.all():
            results["value"] = tf.where(
                ok[:, None] & ~classes, outputs[..., 0] * each("spread") + each("mean"), 0.0
            )
        return results
