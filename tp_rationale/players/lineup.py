"""A trained model's players as they answer: the networks joined by the linear members."""

from typing import Any

import keras
import tensorflow as tf

from tp_rationale.arrays import Arrays, under
from tp_rationale.players.familiarity import Familiarity
from tp_rationale.players.members.committee import NETWORK, Committee, Votes
from tp_rationale.players.members.linear import FEATURES, LinearMember, kind_of
from tp_rationale.players.prior import USUAL, Cues
from tp_rationale.players.team import Team, backbones_of, case_logits
from tp_rationale.players.words import Words


class Lineup:
    """`arrays` has each linear member's under its name, `cues.` and `familiarity.`. `votes` are by player."""

    def __init__(
        self,
        team: Team,
        guided: bool,
        arrays: Arrays,
        votes: dict[str, Votes],
        features: dict[str, keras.layers.Layer] | None = None,
    ) -> None:
        """`features` are the members' layers, where training has built them already."""
        self.team, self.arrays, self.votes = team, arrays, votes
        self.guided = guided
        """Whether the generator's logits are added to a prior from the classifier's linear members."""
        linear = {}
        for name in sorted({name for each in votes.values() for name in each.weights} - {NETWORK}):
            own = under(f"{name}.", arrays)
            linear[name] = LinearMember(features[name] if features else FEATURES[kind_of(name)](own), own)
        # Both players have the same linear members, which learnt from whole texts and so know no code.
        self.classifier = Committee(linear | {NETWORK: team.full_text}, votes["classifier"])
        self.predictor = Committee(linear | {NETWORK: team.predictor}, votes["predictor"])
        known = under("familiarity.", arrays)
        self.familiarity = Familiarity(known) if known else None

    @property
    def consults_classifier(self) -> bool:
        """Whether an answer needs the classifier."""
        return self.team.config.introspective or self.guided or bool(self.team.targets.defaults.any())

    @property
    def served(self) -> list[keras.layers.Layer]:
        """The layers that an answer needs."""
        parts = [self.team.lexicon, self.team.generator, self.predictor, self.familiarity]
        return [part for part in [*parts, self.consults_classifier and self.classifier] if part]

    def logits(
        self, words: Words, cases: tf.Tensor, full_text: tf.Tensor, shares: tf.Tensor | None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the `[case, place]` of each word of the `cases [P, 2]`, and the logit that it is selected by.

        A case is a row of `words` and a target. `full_text [B, T, C]` and `shares` are the classifier's reading.
        """
        config, targets = self.team.config, self.team.targets
        owners, which = tf.unstack(cases, 2, axis=1)
        own = words.take(owners)
        at = tf.cast(tf.where(own.valid), tf.int32)
        guess = targets.guesses(full_text) * float(config.introspective)
        logits = tf.gather_nd(case_logits(self.team.generator(words, guess), own, which, owners), at)
        if not self.guided:
            return at, logits
        rows, places = at[:, 0], at[:, 1]
        shares = tf.reshape(shares, [*tf.unstack(tf.shape(words.ids)), len(targets), targets.width])
        shares = tf.gather_nd(
            shares, tf.stack([tf.gather(owners, rows), places, tf.gather(which, rows)], axis=1)
        )
        about = (rows, tf.gather_nd(own.roles, at), tf.gather_nd(own.sentences, at))
        cues = Cues(config, targets, shares, tf.gather_nd(full_text, cases), which, *about)
        return at, logits + cues.prior(under("cues.", self.arrays) or USUAL)

    def tables(self) -> list[Any]:
        """Return the lookup tables that an export must track."""
        return self.team.lexicon.tables() + [
            table for part in backbones_of(*self.served) for table in part.tables()
        ]
