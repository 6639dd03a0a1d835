"""The baselines that need the players: each is read by a predictor that has learnt from masks of its own kind."""

import keras
import numpy as np
import tensorflow as tf

from tp_rationale.arrays import Arrays
from tp_rationale.evaluation.cases import MaskedCases, TokenizedSplit
from tp_rationale.evaluation.guided import GuidedCases
from tp_rationale.game.budget import Budget
from tp_rationale.inference.feeder import Feeder
from tp_rationale.inference.selection import apply_rule, calibrate
from tp_rationale.players.lineup import Lineup
from tp_rationale.players.members.committee import NETWORK, Committee
from tp_rationale.players.weights import copy_weights, get_weights, set_weights
from tp_rationale.players.words import Words
from tp_rationale.text.corpus import Corpus
from tp_rationale.training.checkpoints import Checkpoints
from tp_rationale.training.events import Listener
from tp_rationale.training.loop import Run, play
from tp_rationale.training.material import Material, mean_one
from tp_rationale.training.phases import Settling
from tp_rationale.training.replicas import Replicas

_STEPS, _CALIBRATION_WORDS = 200, 100_000

Rationales = dict[str, MaskedCases]
"""By split."""


def random_mask(corpus: Corpus, counts: np.ndarray) -> np.ndarray:
    """Return a flat mask with `counts[text]` words of each text, chosen at random."""
    order = np.lexsort((np.random.default_rng(0).random(len(corpus.ids)), corpus.rows))
    rank = np.argsort(order) - corpus.firsts[corpus.rows]
    return rank < counts[corpus.rows]


class Baselines:
    """Other selections for the cases that the method answers from spans. Each has a `train` part to learn from."""

    def __init__(
        self,
        lineup: Lineup,
        feeder: Feeder,
        train: TokenizedSplit,
        own: Rationales,
        guided: GuidedCases | None,
    ) -> None:
        self._lineup, self._feeder, self._team = lineup, feeder, lineup.team
        self._learns = (
            NETWORK in lineup.predictor.members
        )  # the other members have only ever read whole texts
        texts = own["train"].texts if "train" in own else len(train.examples)
        self._truth, known = self._team.targets.encode(train.examples[:texts])
        known = known & (train.corpus.lengths[:texts, None] > 0)
        self._guided = guided
        self.own = own | {"train": guided.cases if guided else self._lessons(train.corpus, known, own)}

    def at_random(self) -> Rationales:
        """Select random words, as many in each case as the method does."""
        return {
            name: cases.with_mask(random_mask(cases.corpus, cases.counts)) for name, cases in self.own.items()
        }

    def before_the_game(self, weights: Arrays) -> Rationales:
        """Select as the generator did after pre-training, with a rule that spends the same budget."""
        generator, config = self._team.generator, self._team.config
        played = get_weights(generator=generator)
        set_weights(weights, generator=generator)
        try:
            scores = {name: self._logits(cases) for name, cases in self.own.items()}
        finally:
            set_weights(played, generator=generator)
        lessons = self.own["train"]
        absent = self._team.targets.is_default(self._truth[lessons.owners, lessons.which], lessons.which)
        rows = np.flatnonzero(
            ~absent & (lessons.corpus.firsts < _CALIBRATION_WORDS)
        )  # absence spends no budget
        some = lessons.corpus.take(rows)
        rule = calibrate(scores["train"][lessons.corpus.places(rows)], some, Budget.of(config, some.lengths))
        return {
            name: cases.with_mask(apply_rule(scores[name], cases.corpus, rule, config.max_words)[0])
            for name, cases in self.own.items()
        }

    def predictor_for(self, lessons: MaskedCases) -> keras.Model:
        """Return the predictor with a new network, which started from the classifier and has learnt such masks."""
        team, config, lineup = self._team, self._team.config, self._lineup
        if not self._learns:
            return lineup.predictor
        network = team.new_predictor("baseline", config.encoder)
        copy_weights(team.classifier, network)
        truth = self._truth[lessons.owners, lessons.which]
        weights = team.targets.apply(
            lambda each, own: each.row_weights(own, config.class_weighting), lessons.which, truth
        )
        material = Material(
            lessons.corpus,
            weights=mean_one(weights),
            which=lessons.which.astype(np.int32),
            targets=truth,
            evidence=lessons.mask.astype(np.float32),
        )
        run = Run(config, self._feeder, Replicas(tf.distribute.get_strategy()), Checkpoints(None), Listener())
        steps = min(_STEPS, 2 * config.final_steps) if config.final_steps else _STEPS
        play(Settling(run, material, "baseline", steps, predictor=network))
        return Committee({**lineup.predictor.members, NETWORK: network}, lineup.votes["predictor"])

    def _lessons(self, corpus: Corpus, known: np.ndarray, own: Rationales) -> MaskedCases:
        """Return the training cases that have evidence, and as many that have none, as the game does.

        They have the method's masks, or where it gives none, random ones of its usual size.
        """
        targets, given = self._team.targets, own.get("train")
        absent = targets.is_default(self._truth, np.arange(len(targets)))
        present = known & ~absent
        owners, which = np.nonzero(
            present | (known & absent & ((known & absent).cumsum(0) <= present.sum(0)))
        )
        if not self._learns:
            needed = np.cumsum(corpus.lengths[owners]) - corpus.lengths[owners] < _CALIBRATION_WORDS
            owners, which = owners[needed], which[needed]
        cases = corpus.take(owners)
        mask = random_mask(cases, cases.lengths * own["test"].mask.mean())
        if given is not None:
            keys = owners * len(targets) + which, given.owners * len(targets) + given.which
            _, ours, theirs = np.intersect1d(*keys, return_indices=True)
            mask[cases.places(ours)] = given.mask[given.corpus.places(theirs)]
        return MaskedCases(len(known), owners, which, cases, mask)

    def _logits(self, cases: MaskedCases) -> np.ndarray:
        lineup, targets = self._lineup, self._team.targets
        if self._guided and cases is self._guided.cases:
            return self._guided.logits(self._feeder)

        def run(words: Words, which: tf.Tensor) -> tf.Tensor:
            words = words.compact()
            full_text, shares = lineup.classifier.read(words)
            own = tf.stack([tf.range(tf.size(which)), which], axis=1)
            at, logits = lineup.logits(words, own, targets.split(full_text), shares)
            return tf.scatter_nd(at, logits, tf.shape(words.ids))

        return self._feeder.per_word(
            "logits", lineup.classifier, run, cases.corpus, cases.which.astype(np.int32)
        )
