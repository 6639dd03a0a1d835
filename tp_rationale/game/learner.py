"""A player with its own optimizer."""

import keras
import tensorflow as tf

from tp_rationale.encoders.transformer import PRETRAINED
from tp_rationale.players.weights import named_weights

_CLIP_NORM = 1.0


class _Adam(keras.optimizers.Optimizer):
    """Adam in one op for each weight, where Keras's traces about forty. A pretrained transformer learns more slowly."""

    def __init__(self, weights: list[keras.Variable], pretrained_scale: float) -> None:
        super().__init__(0.0, name="adam")
        self.pretrained_scale = pretrained_scale
        self.build(weights)
        self.moments = [
            [self.add_variable_from_reference(weight, name) for name in ("momentum", "velocity")]
            for weight in weights
        ]

    def apply(self, grads: list[tf.Tensor], trainable_variables: list[keras.Variable]) -> None:
        """Move this replica's copies of the weights. Every replica must be given the same gradients."""
        counter, one = self.iterations.value, tf.ones([], self.iterations.dtype)
        step = tf.cast(counter + one, tf.float32)
        first, second, epsilon = map(tf.constant, (0.9, 0.999, 1e-7))
        shared = {"beta1": first, "beta2": second, "epsilon": epsilon}
        shared |= {"beta1_power": first**step, "beta2_power": second**step}
        rate = tf.convert_to_tensor(self.learning_rate)
        for gradient, weight, (momentum, velocity) in zip(
            grads, trainable_variables, self.moments, strict=True
        ):
            tf.raw_ops.ResourceApplyAdam(
                var=weight.value.handle,
                m=momentum.value.handle,
                v=velocity.value.handle,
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
        self.optimizer = _Adam(player.trainable_weights, pretrained_scale)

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
