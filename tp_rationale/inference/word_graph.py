"""How word players answer: the generator reads the whole text, and the predictor only what it selects."""

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.encoders.sentence_encoder import Known
from tp_rationale.inference.out_of_distribution import OodDetector
from tp_rationale.inference.selection import Rule, opens_piece, select
from tp_rationale.inference.serving_graph import Answer, Outputs, ServingGraph, Spans
from tp_rationale.players.word_players import WordPlayers, case_logits
from tp_rationale.targets import Targets
from tp_rationale.text.flat import ahead, places, take
from tp_rationale.text.tokenizer import Tokens
from tp_rationale.text.words import Words


class WordGraph(ServingGraph):
    """`pretrained` is the generator as it was before the game, if it had learnt anything by then."""

    def __init__(
        self,
        players: WordPlayers,
        targets: Targets,
        ood_detector: OodDetector,
        rule: Rule,
        pretrained: keras.Model | None,
    ) -> None:
        super().__init__(players, targets, ood_detector, *players.by_name.values())
        self.players, self.rule, self.pretrained = players, rule, pretrained

    def _full_text(self, words: Words) -> tf.Tensor:
        if self.config.introspective or self.targets.defaults.any():
            return self.targets.split(self.players.classifier(words))
        return self.targets.split(tf.zeros([tf.size(words.lengths), self.targets.outputs]))

    def _generate(self, generator: keras.Model, words: Words, full_text: tf.Tensor) -> tf.Tensor:
        return generator(words, self.targets.guesses(full_text) * float(self.config.introspective))

    def answer(self, tokens: Tokens, words: Words, known: Known) -> Answer:
        targets, full_text = self.targets, self._full_text(words)
        defaults = np.array([target.default_number for target in targets])
        # Only a target that the classifier does not find absent costs a mask and a reading.
        asked = tf.argmax(full_text, axis=2) != defaults
        last = tf.range(tf.size(words.lengths)) == tf.size(words.lengths) - 1
        cases = tf.cast(tf.where((asked & (words.lengths > 0)[:, None]) | last[:, None]), tf.int32)
        own, (owners, which) = words.take(cases[:, 0]), tf.unstack(cases, 2, axis=1)
        at = tf.cast(tf.where(own.valid), tf.int32)
        logits = case_logits(self._generate(self.players.generator, words, full_text), own, which, owners)
        rows = at[:, 0]
        mask = select(
            tf.gather_nd(logits, at), rows, tf.gather_nd(own.roles, at), self.rule, self.config.max_words
        )
        chosen = tf.scatter_nd(at, tf.cast(mask, tf.int32), tf.shape(own.ids)) > 0
        read = targets.pick(self.players.predictor(own.keep(chosen, self.config.packing)), which)
        outputs = tf.tensor_scatter_nd_update(full_text, cases, read)
        absent = tf.argmax(outputs, axis=2) == defaults

        token = take(tf.cumsum(tokens.lengths, exclusive=True), take(owners, rows)) + at[:, 1]
        mask &= ~take(tf.gather_nd(absent, cases), rows)
        opens = opens_piece(mask, rows) | (
            mask & take(tokens.follows_tag, token)
        )  # what is not read ends a span
        first, final = places(opens), places(mask & (~ahead(mask, 1) | ahead(opens, 1)))
        offsets = {
            "span_starts": take(tokens.offsets[:, 0], take(token, first)),
            "span_ends": take(tokens.offsets[:, 1], take(token, final)),
        }
        spans = Spans(tf.gather(cases, take(rows, first)), offsets)
        return Answer(outputs, asked, absent, spans, self._before_the_game(words, full_text))

    def read(self, tokens: Tokens, words: Words, mask: tf.Tensor) -> Outputs:
        kept = words.keep(mask, self.config.packing)
        names = ("predictor", "classifier", "complement")
        return {name: self.targets.split(self.players.by_name[name](kept)) for name in names}

    def _before_the_game(self, words: Words, full_text: tf.Tensor) -> Outputs:
        """Return the `logits [B, L, T]` of the generator as it was then."""
        if not self.pretrained:
            return {}
        logits = self._generate(self.pretrained, words, full_text)
        return {
            "logits": (logits if logits.shape.rank == 3 else logits[..., None]) + tf.zeros(len(self.targets))
        }
