"""A player with its own optimizer."""

import keras
import tensorflow as tf

from tp_rationale.players.transformer import PRETRAINED
from tp_rationale.players.weights import named_weights

_CLIP_NORM = 1.0


class _Adam(keras.optimizers.Adam):
    """Adam in one op for each weight, where Keras traces about forty. A pretrained transformer learns more slowly."""

    pretrained_scale = 1.0

    def apply(self, grads: list[tf.Tensor], trainable_variables: list[keras.Variable]) -> None:
        """Move this replica's copies of the weights. Every replica must be given the same gradients."""
        counter, one = self._iterations.value, tf.ones([], self._iterations.dtype)
        step = tf.cast(counter + one, tf.float32)
        first, second, epsilon = map(tf.constant, (self.beta_1, self.beta_2, self.epsilon))
        shared = {"beta1": first, "beta2": second, "epsilon": epsilon}
        shared |= {"beta1_power": first**step, "beta2_power": second**step}
        rate = tf.convert_to_tensor(self.learning_rate)
        for gradient, weight in zip(grads, trainable_variables, strict=True):
            number = self._get_variable_index(weight)
            tf.raw_ops.ResourceApplyAdam(
                var=weight.value.handle,
                m=self._momentums[number].value.handle,
                v=self._velocities[number].value.handle,
                lr=rate * self.pretrained_scale if PRETRAINED in weight.name else rate,
                grad=gradient,
                **shared,
            )
        tf.raw_ops.AssignAddVariableOp(resource=counter.handle, value=one)


class Learner:
    """Takes one player's gradient steps."""

    def __init__(self, player: keras.Model, pretrained_scale: float) -> None:
        self.player = player
        self.variables = [weight.value for weight in player.trainable_weights]
        self.optimizer = _Adam(0.0, name="adam")
        self.optimizer.pretrained_scale = pretrained_scale
        self.optimizer.build(player.trainable_weights)

    def state(self) -> dict[str, keras.Variable]:
        """Return the optimizer's variables by name, in the optimizer's own order."""
        moments = [
            f"{name}.{part}" for name in named_weights(self.player) for part in ("momentum", "velocity")
        ]
        return dict(zip(["iteration", "learning_rate", *moments], self.optimizer.variables, strict=True))

    def tape(self) -> tf.GradientTape:
        """Return a tape that watches this player alone."""
        return _WatchingTape(self.variables)

    def learn(self, tape: tf.GradientTape, loss: tf.Tensor) -> tf.Tensor:
        """Apply the gradient of `loss`, summed over replicas and then clipped. Return its share of the norm."""
        found = tape.gradient(loss, self.variables, unconnected_gradients=tf.UnconnectedGradients.ZERO)
        gradients = [tf.convert_to_tensor(gradient) for gradient in found]
        context = tf.distribute.get_replica_context()
        replicas = context.num_replicas_in_sync
        if replicas > 1:
            gradients = context.all_reduce(tf.distribute.ReduceOp.SUM, gradients)
        norm = tf.linalg.global_norm(gradients)
        scale = _CLIP_NORM / tf.maximum(norm, _CLIP_NORM)
        self.optimizer.apply([gradient * scale for gradient in gradients], self.player.trainable_weights)
        return norm / replicas


class _WatchingTape(tf.GradientTape):
    def __init__(self, variables: list[tf.Variable]) -> None:
        super().__init__(watch_accessed_variables=False)
        self._own = variables

    def __enter__(self) -> tf.GradientTape:
        super().__enter__()
        self.watch(self._own)
        return self
