"""What the classifier's linear members tell the generator: how much each word speaks for the guess."""

from collections.abc import Mapping
from functools import cached_property
from typing import SupportsFloat

import tensorflow as tf

from tp_rationale.settings.config import Config
from tp_rationale.targets import Targets
from tp_rationale.text.flat import ahead
from tp_rationale.text.units import IDLE, OPENS_UNIT, has_role, is_content, pool

_GAIN, _NEIGHBOURS, _MOST, _NEAR = 2.0, 0.35, 4.0, 3

CUES = (
    "usual",
    "constant",
    "text_length",
    "unit_length",
    "place",
    "edge",
    "content",
    "idle",
    "support",
    "strength",
    "best",
    "nearby",
    "sentence",
    "best_sentence",
)
"""The properties of `Cues` that a prior can weigh. Models store their weights under these names."""
USUAL = {"usual": 1.0}


class Cues:
    """What is known of the flat words of some cases without reading them. Each property is `[N]`.

    Args:
        shares: `[N, C]`, each word's share of its case's outputs.
        outputs: `[cases, C]`, the classifier's. Only an introspective generator may depend on them.
        which: `[cases]`, the cases' targets.
        rows: `[N]`, each word's case.
        sentences: `[N]`, numbers that change where a sentence opens.
    """

    def __init__(
        self,
        config: Config,
        targets: Targets,
        shares: tf.Tensor,
        outputs: tf.Tensor,
        which: tf.Tensor,
        rows: tf.Tensor,
        roles: tf.Tensor,
        sentences: tf.Tensor,
    ) -> None:
        self._config, self._rows, self._roles, self._sentences = config, rows, roles, sentences
        self._cases = tf.size(which)
        if config.introspective:
            direction = tf.gather(targets.equations(which).direction(outputs), rows)
            self._shares = tf.reduce_sum(shares * direction, axis=1)
        else:
            self._shares = targets.equations(tf.gather(which, rows)).strength(shares)
        self.constant = tf.ones_like(self._shares)
        self._lengths = self._per_case("sum", self.constant)

    def prior(self, weights: Mapping[str, SupportsFloat]) -> tf.Tensor:
        """Return the words' logits."""
        return tf.add_n([float(weight) * getattr(self, name) for name, weight in weights.items()])

    def _per_case(self, reduce: str, values: tf.Tensor) -> tf.Tensor:
        reduced = getattr(tf.math, f"unsorted_segment_{reduce}")(values, self._rows, self._cases)
        return tf.gather(reduced, self._rows)

    def _per_run(self, reduce: str, values: tf.Tensor, opens: tf.Tensor) -> tf.Tensor:
        runs = tf.cumsum(tf.cast(opens, tf.int32))
        return tf.gather(
            getattr(tf.math, f"unsorted_segment_{reduce}")(values, runs, tf.size(runs) + 1), runs
        )

    def _per_sentence(self, reduce: str, values: tf.Tensor) -> tf.Tensor:
        opens = (self._sentences != ahead(self._sentences, -1)) | (self._rows != ahead(self._rows, -1))
        return pool(self._per_run(reduce, values, opens), self._roles)

    def _beside(self, values: tf.Tensor, reach: int) -> tf.Tensor:
        """Return the sum over the words within reach of each, itself left out."""
        own, steps = self._rows + 1, [by for by in range(-reach, reach + 1) if by]
        return tf.add_n([tf.where(ahead(own, by) == own, ahead(values, by), 0.0) for by in steps])

    def _standard(self, values: tf.Tensor) -> tf.Tensor:
        """Return each unit's mean, standardised within its case."""
        centred = pool(values, self._roles) - self._per_case("mean", values)
        # The floor keeps rounding noise from ranking the words of a text that has no evidence at all.
        return tf.clip_by_value(
            centred * tf.math.rsqrt(self._per_case("mean", centred**2) + 1e-10), -_MOST, _MOST
        )

    @property
    def usual(self) -> tf.Tensor:
        """The prior of a model that has no marks to learn from."""
        config, shares = self._config, self._shares
        if config.unit == "sentence":  # a sentence may argue both ways, and conclusions tend to come late
            logits = self._standard(tf.nn.relu(shares)) + self.place
        else:  # a word's state takes on its sentence's meaning, so filler gets shares that it has not earned
            # Across phrases, a short neighbour would outshine the one with the evidence.
            near = 0.0 if config.unit == "phrase" else _NEIGHBOURS * self._beside(shares, 1)
            logits = self._standard(shares + near) + self.content
        # Under a budget of words, a short text can spare fewer of its own than a long one.
        return _GAIN * (logits - self.text_length if config.words else logits)

    @property
    def text_length(self) -> tf.Tensor:
        """In log words, as is the next."""
        return tf.math.log(self._lengths)

    @property
    def unit_length(self) -> tf.Tensor:
        return tf.math.log(self._per_run("sum", self.constant, has_role(self._roles, OPENS_UNIT)))

    @cached_property
    def place(self) -> tf.Tensor:
        """From 0 at the text's start to 1 at its end."""
        before = tf.range(tf.size(self._rows)) - tf.searchsorted(self._rows, self._rows)
        return pool(tf.cast(before, tf.float32) / self._lengths, self._roles)

    @property
    def edge(self) -> tf.Tensor:
        """From 0 in the middle to 1 at either end."""
        return tf.square(2 * self.place - 1)

    @cached_property
    def content(self) -> tf.Tensor:
        """The share of the unit that is not filler."""
        return pool(tf.cast(is_content(self._roles), tf.float32), self._roles)

    @property
    def idle(self) -> tf.Tensor:
        """The share that is punctuation or a handle."""
        return pool(tf.cast(has_role(self._roles, IDLE), tf.float32), self._roles)

    @property
    def support(self) -> tf.Tensor:
        """The unit's share of the guess, on a scale that is the same for texts of any length."""
        return pool(tf.math.asinh(self._shares * tf.sqrt(self._lengths)), self._roles)

    @property
    def strength(self) -> tf.Tensor:
        """How much it speaks either way."""
        return self._standard(tf.abs(self._shares))

    @cached_property
    def _lead(self) -> tf.Tensor:
        return tf.nn.relu(self._standard(self._shares))

    @cached_property
    def best(self) -> tf.Tensor:
        """1 for the text's strongest unit. It falls smoothly, so that rounding cannot move it to another."""
        return tf.exp(8 * (self._lead - self._per_case("max", self._lead)))

    @property
    def nearby(self) -> tf.Tensor:
        """How much the words around it speak for the guess."""
        return pool(self._lead + self._beside(self._lead, _NEAR), self._roles) / (2 * _NEAR + 1)

    @property
    def sentence(self) -> tf.Tensor:
        """How much its sentence does."""
        return self._standard(self._per_sentence("mean", self._lead))

    @property
    def best_sentence(self) -> tf.Tensor:
        """Whether its sentence has the strongest unit."""
        return self._per_sentence("max", self.best)
