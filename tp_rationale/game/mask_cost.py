"""What a mask's size costs the generator, and the prices that steer it to the user's budget."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from tp_rationale.settings.config import Config

_SPREAD = 0.05
"""The cost of a text that takes twice its share: enough to keep easy texts from being starved."""
_INTEGRAL_GAIN, _PROPORTIONAL_GAIN, _SMOOTHING = 0.01, 0.4, 0.1


@dataclass(frozen=True)
class Budget:
    """The user's budget. `mean_words` is what it comes to for the average text."""

    words: float | None
    fraction: float | None
    pieces: float | None
    max_words: int | None
    mean_words: float

    @classmethod
    def of(cls, config: Config, lengths: np.ndarray) -> "Budget":
        """Return the config's budget for texts of these lengths."""
        mean_words = config.words or (config.fraction or 1.0) * float(lengths.mean())
        return cls(config.words, config.fraction, config.pieces, config.max_words, mean_words)

    def shares(self, lengths: tf.Tensor) -> tf.Tensor:
        """Return the words `[B]` that each text would have if all were treated alike."""
        return self.words + 0 * lengths if self.words else self.fraction * lengths


def count_words(masks: tf.Tensor, sizes: tf.Tensor | float = 1.0) -> tf.Tensor:
    """Return `Σ z` over the last axis, where a place has `sizes` words. Probabilities give the expected count."""
    return tf.reduce_sum(masks * sizes, axis=-1)


def count_pieces(masks: tf.Tensor, opens: tf.Tensor | float = 1.0) -> tf.Tensor:
    """Return `Σ z_i·(1 − z_(i−1))` over the words that open a unit: the number of runs, or its expectation."""
    before = tf.concat([tf.zeros_like(masks[..., :1]), masks[..., :-1]], axis=-1)
    return tf.reduce_sum(opens * masks * (1 - before), axis=-1)


def hinge_cost(masks: tf.Tensor, sizes: tf.Tensor, budget: Budget, config: Config) -> tf.Tensor:
    """Return the paper's `λ2·max(words − s, 0) + λ3·2·max(pieces − c, 0)`, over the length, as `[K, B]`."""
    lengths = count_words(sizes)
    cost = config.word_penalty * tf.nn.relu(count_words(masks, sizes) - budget.shares(lengths))
    cost += config.piece_penalty * 2 * tf.nn.relu(count_pieces(masks) - (budget.pieces or 0.0))
    return cost / tf.maximum(lengths, 1)


def priced_cost(
    probabilities: tf.Tensor,
    sizes: tf.Tensor,
    budget: Budget,
    word_price: tf.Tensor,
    piece_price: tf.Tensor,
    opens: tf.Tensor | float = 1.0,
) -> tf.Tensor:
    """Return the expected cost `[B]` of masks drawn from `probabilities [B, L]`, at the current prices.

    It has a closed form, so it adds no noise to the gradient.
    """
    excess = (count_words(probabilities, sizes) - budget.shares(count_words(sizes))) / budget.mean_words
    cost = word_price * excess + _SPREAD * tf.square(excess)
    return cost + piece_price * count_pieces(probabilities, opens) / budget.pieces if budget.pieces else cost


def adapt_price(state: dict[str, float], name: str, excess: float, lowest: float) -> None:
    """Move the price `state[name]` by proportional-integral control. `excess` is relative to the budget."""
    smooth = state.get(f"{name}_excess", 0.0)
    smooth += _SMOOTHING * (min(max(excess, -1.0), 1.0) - smooth)
    total = max(state.get(f"{name}_total", 0.0) + _INTEGRAL_GAIN * smooth, lowest)
    price = max(total + _PROPORTIONAL_GAIN * smooth, lowest)
    state |= {name: price, f"{name}_excess": smooth, f"{name}_total": total}
