import pytest

from tp_rationale.runtime import load_tensorflow

load_tensorflow()


@pytest.fixture(params=["eager", "traced"])
def run(request):
    """Call a function, eagerly or as a graph, and return an array. Lists become float tensors."""
    import tensorflow as tf

    def run(function, *arguments):
        tensors = [tf.constant(each, tf.float32) if isinstance(each, list) else each for each in arguments]

        def call():
            return function(*tensors)

        return (tf.function(call, autograph=False) if request.param == "traced" else call)().numpy()

    return run
