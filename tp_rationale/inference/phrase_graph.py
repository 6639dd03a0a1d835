"""How phrase players answer: each phrase is read alone and scored, and the answer follows from those that are shown."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tp_rationale.encoders.sentence_encoder import Known
from tp_rationale.inference.enough import Enough, show_enough
from tp_rationale.inference.out_of_distribution import OodDetector
from tp_rationale.inference.passages import find_passages
from tp_rationale.inference.serving_graph import (
    NOTHING_KNOWN,
    Answer,
    Outputs,
    ServingGraph,
    Spans,
    by_case,
    traced,
)
from tp_rationale.players.ensemble import Ensemble
from tp_rationale.players.phrase_players import SERVED, PhrasePlayers, Phrases
from tp_rationale.players.word_players import Networks
from tp_rationale.targets import Targets
from tp_rationale.targets.equations import NEVER
from tp_rationale.text.flat import ahead, any_in, is_best, over, places, positions, ranges, rank, runs, take
from tp_rationale.text.tokenizer import Tokens
from tp_rationale.text.units import FILLER, IDLE, OPENS_WORD, has_role
from tp_rationale.text.words import Words, phrases_of

_FILLER_COUNTS, _NEARLY_AS_HEAVY = 0.4, 0.5
"""An encoder spreads a phrase's meaning over all its words, so filler is a key word only if it stands out."""


class Table(NamedTuple):
    """The phrases of `B` texts, and the `N` words that were read in them."""

    phrases: Phrases
    slots: tf.Tensor  # int32 [N, 2], the text and the place in it of each word's phrase
    tokens: tf.Tensor  # int32 [N], each word's place among the batch's tokens
    roles: tf.Tensor  # int32 [N]
    shares: tf.Tensor  # [N, T, C], each word's part in its phrase's scores


def key_words(weights: tf.Tensor, roles: tf.Tensor, spans: tf.Tensor) -> tf.Tensor:
    """Say of each token of some `spans` whether it is in the heaviest word, or in a heavy neighbour of that."""
    words = runs(has_role(roles, OPENS_WORD) | (spans + 1 != ahead(spans + 1, -1)))
    weights = over("sum", weights, words)
    weights = tf.where(any_in(~has_role(roles, FILLER), words), weights, _FILLER_COUNTS * weights)
    weights = tf.where(any_in(~has_role(roles, IDLE), words), weights, NEVER)
    away = tf.abs(words - over("max", tf.where(is_best(weights, spans), words, 0), spans))
    return (away == 0) | ((away == 1) & (weights > _NEARLY_AS_HEAVY * tf.abs(over("max", weights, spans))))


class PhraseGraph(ServingGraph):
    """The members, and the players on their scores."""

    def __init__(
        self,
        networks: Networks,
        targets: Targets,
        ood_detector: OodDetector,
        ensemble: Ensemble,
        players: PhrasePlayers,
        rule: Enough,
    ) -> None:
        super().__init__(networks, targets, ood_detector, ensemble, *players.by_name.values())
        self.ensemble, self.players, self.rule, self.offsets = ensemble, players, rule, players.offsets
        self.table, self.spans = (tf.function(each, autograph=False) for each in (self._table, self._spans))

    def _table(self, words: Words, mask: tf.Tensor, known: Known) -> Table:
        """Read the words under `mask [B, L]`, phrase by phrase. Equal phrases are read once, and so score the same."""
        phrases, source, target = phrases_of(words, mask)
        count, shape = tf.size(phrases.lengths), self.targets.real.shape
        forms = tf.gather(words.forms, tf.gather_nd(words.ids, source))
        forms = tf.strings.join([tf.where(target[:, 1] == 0, tf.strings.strip(forms), forms), "\n"])
        distinct, same = tf.unique(tf.strings.unsorted_segment_join(forms, target[:, 0], count))
        firsts = tf.math.unsorted_segment_min(tf.range(count), same, tf.size(distinct))
        read = self.ensemble(phrases.take(firsts), known)
        slots = positions(tf.math.segment_max(source[:, 0], target[:, 0]))
        texts, most = tf.size(words.lengths), tf.reduce_max(slots[:, 1]) + 1

        def laid_out(values: tf.Tensor) -> tf.Tensor:
            return tf.scatter_nd(slots, values, [texts, most, *values.shape[1:]])

        shares = tf.gather_nd(read.shares, tf.stack([take(same, target[:, 0]), target[:, 1]], axis=1))
        return Table(
            Phrases(
                laid_out(tf.gather(read.features, same)),
                laid_out(tf.reshape(tf.gather(read.scores, same), [-1, *shape])),
                tf.tile(self.ensemble.parts["bias"].value[None], [texts, 1, 1]),
                laid_out(tf.cast(phrases.lengths, tf.float32)),
                tf.fill([texts], SERVED),
            ),
            tf.gather(slots, target[:, 0]),
            take(tf.cumsum(words.lengths, exclusive=True), source[:, 0]) + source[:, 1],
            tf.gather_nd(words.roles, source),
            tf.reshape(shares, [-1, *shape]),
        )

    def _weights(self, phrases: Phrases, shown: tf.Tensor, outputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each `shown [B, L, T]` phrase's say in its answer, and the direction `[B, T, C]` that is for it.

        With the bias, the weights add up to the rating, or to the answer's lead over its rivals in log-odds.
        """
        pooling, shown = self.players.predictor.pooling, tf.cast(shown, tf.float32)[..., None]
        terms = shown * pooling.terms(self.players.predictor.scores(phrases), phrases.sizes)
        words = tf.reduce_sum(shown * phrases.sizes[..., None, None], axis=1, keepdims=True)
        shares = pooling.shares(terms, tf.reduce_sum(terms, axis=1, keepdims=True), words)
        answer = tf.one_hot(tf.argmax(outputs + self.offsets, axis=2), self.targets.width)
        classes, spread = np.array([[[bool(each.labels)], [each.spread]] for each in self.targets]).swapaxes(
            0, 1
        )
        direction = tf.where(
            classes > 0, answer - tf.nn.softmax(outputs + NEVER * answer), answer * spread.astype(np.float32)
        )
        return tf.reduce_sum(shares * direction[:, None], axis=3), direction

    def _spans(self, tokens: Tokens, table: Table, shown: tf.Tensor, outputs: tf.Tensor) -> Spans:
        """Return the phrases that are `shown [B, L, T]`. One with a gap is several spans, which share its weight."""
        phrase = table.slots[:, 0] * tf.shape(shown)[1] + table.slots[:, 1] + 1
        gap = take(tokens.follows_tag, table.tokens) | (table.tokens != ahead(table.tokens, -1) + 1)
        opens = (phrase != ahead(phrase, -1)) | gap
        firsts = places(opens)
        ends, slots = tf.concat([firsts[1:], tf.shape(opens)], axis=0), tf.gather(table.slots, firsts)
        piece, which = tf.unstack(tf.cast(tf.where(tf.gather_nd(shown, slots)), tf.int32), 2, axis=1)
        order = tf.argsort(take(slots[:, 0], piece) * len(self.targets) + which, stable=True)
        piece, which = take(piece, order), take(which, order)
        firsts, ends, slots = take(firsts, piece), take(ends, piece), tf.gather(slots, piece)
        cases = tf.stack([slots[:, 0], which], axis=1)

        weights, direction = self._weights(table.phrases, shown, outputs)
        weights = tf.gather_nd(weights, tf.concat([slots, which[:, None]], axis=1))
        weights *= tf.cast(ends - firsts, tf.float32) / tf.gather_nd(table.phrases.sizes, slots)

        splits, words = ranges(firsts, ends)
        span = rank(tf.range(tf.size(words)) + 1, splits) - 1
        shares = tf.gather_nd(table.shares, tf.stack([words, take(which, span)], axis=1))
        own_way = tf.gather_nd(direction, cases) * tf.where(weights < 0, -1.0, 1.0)[:, None]
        key = key_words(tf.reduce_sum(shares * tf.gather(own_way, span), 1), take(table.roles, words), span)
        offsets, count = tf.gather(tokens.offsets, take(table.tokens, words)), tf.size(piece)
        values = {"span_weights": weights}
        for name, among in (("span", span), ("key", tf.where(key, span, -1))):
            values[f"{name}_starts"] = tf.math.unsorted_segment_min(offsets[:, 0], among, count)
            values[f"{name}_ends"] = tf.math.unsorted_segment_max(offsets[:, 1], among, count)
        return Spans(cases, values)

    def signatures(self) -> dict[str, Callable[..., Outputs]]:
        return super().signatures() | {"passages": traced(lambda text: find_passages(self, text), lazy=True)}

    def answer(self, tokens: Tokens, words: Words, known: Known) -> Answer:
        table = self.table(words, words.valid, known)
        shown = show_enough(self.players, table.phrases, self.rule, self.config.max_words)
        spans = self.spans(tokens, table, shown.mask, shown.outputs)
        return Answer(
            shown.outputs, tf.ones_like(shown.absent), shown.absent, spans, self._units(tokens, table)
        )

    def read(self, tokens: Tokens, words: Words, mask: tf.Tensor) -> Outputs:
        """The predictor is its own classifier. With its outputs come the spans that it read, and their weights."""
        table, targets = self.table(words, mask, Known(*map(tf.constant, NOTHING_KNOWN))), self.targets
        outputs = targets.split(self.players.predictor(table.phrases))
        shown = tf.tile(table.phrases.valid[..., None], [1, 1, len(targets)])
        return by_case(self.spans(tokens, table, shown, outputs), tf.size(words.lengths), len(targets)) | {
            "predictor": outputs,
            "classifier": outputs,
            "complement": targets.split(self.players.complement(table.phrases)),
        }

    def _units(self, tokens: Tokens, table: Table) -> Outputs:
        """Return all that `evaluate` needs to work out the answer from any of a text's phrases."""
        phrases, offsets = table.phrases, tf.gather(tokens.offsets, table.tokens)
        nothing = tf.fill(tf.shape(phrases.sizes), -1)
        starts = tf.tensor_scatter_nd_min(nothing + tf.int32.max, table.slots, offsets[:, 0])
        kept = tf.cast(phrases.valid, tf.float32)[..., None, None] * self.players.predictor.pooling.eligible
        return {
            "starts": tf.where(phrases.valid, starts, nothing),
            "ends": tf.tensor_scatter_nd_max(nothing, table.slots, offsets[:, 1]),
            "sizes": phrases.sizes,
            "scores": kept * self.players.predictor.scores(phrases),
            "complement_scores": kept * self.players.complement.scores(phrases),
            "bias": phrases.bias,
            "logits": tf.where(phrases.valid[..., None], self.players.generator(phrases), 0.0),
        }
