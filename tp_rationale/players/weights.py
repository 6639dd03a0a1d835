"""Players' trained weights, named after the attributes that lead to them: `predictor.head.kernel`."""

from collections import deque
from collections.abc import Iterable
from typing import Any

import keras

from tp_rationale import migrations
from tp_rationale.errors import RationaleError
from tp_rationale.files import Arrays


def _inside(value: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, keras.layers.Layer):  # Keras's own lists go by position, so they come last
        return sorted(vars(value).items(), key=lambda item: item[0].endswith(("_variables", "_layers")))
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, list | tuple) else ()


def named_parts(whole: Any) -> dict[int, tuple[str, Any]]:
    """Return, by its `id`, all that some layers hold, with the shortest path to it."""
    found: dict[int, tuple[str, Any]] = {}
    waiting: deque[tuple[str, Any]] = deque([("", whole)])
    while waiting:
        name, value = waiting.popleft()
        if id(value) not in found:
            found[id(value)] = name, value
            waiting += [(f"{name}.{str(key).lstrip('_')}".lstrip("."), part) for key, part in _inside(value)]
    return found


def named_weights(layer: keras.layers.Layer) -> dict[str, keras.Variable]:
    """Return a layer's trainable weights in Keras's order. Keras's own names count the layers of a process."""
    parts = named_parts(layer)
    return {parts[id(weight)][0]: weight for weight in layer.trainable_weights}


def get_weights(**layers: keras.layers.Layer) -> Arrays:
    """Return the trained weights of some players, each under its player's name."""
    return {
        f"{player}.{name}": weight.numpy()
        for player, layer in layers.items()
        for name, weight in named_weights(layer).items()
    }


def assign(arrays: Arrays, prefix: str, variables: dict[str, keras.Variable]) -> None:
    """Give variables the values that are stored under a prefix, in any format."""
    arrays = migrations.named_arrays(arrays, prefix, list(variables))
    for name, variable in variables.items():
        values = arrays.get(f"{prefix}.{name}")
        if values is None or values.shape != tuple(variable.shape):
            raise RationaleError(
                f"The stored weights do not fit the players at {prefix}.{name}. If a plug-in has changed, use the "
                "one that they were trained with. Otherwise restore the folder from a copy, or train again."
            )
        variable.assign(values)


def set_weights(arrays: Arrays, **layers: keras.layers.Layer) -> None:
    """Undo `get_weights`."""
    for player, layer in layers.items():
        assign(arrays, player, named_weights(layer))


def copy_weights(source: keras.layers.Layer, target: keras.layers.Layer) -> None:
    """Start `target` from the weights of a layer of the same form."""
    set_weights(get_weights(layer=source), layer=target)
