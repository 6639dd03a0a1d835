"""Stored models find their weights by these names, so a change to one needs a new format."""

import keras
import numpy as np
import pytest
from players.building import ENCODERS, make_players

from tp_rationale.errors import RationaleError
from tp_rationale.players.weights import get_weights, named_weights, set_weights

LSTM = [
    f"encoder.bilstm.directions.{direction}.cell.{part}"
    for direction in (0, 1)
    for part in ("kernel", "recurrent_kernel", "bias")
]
HEAD = ["head.kernel", "head.bias"]


def test_names_are_the_attributes_that_lead_to_the_weights():
    for players in (make_players(variant="introspective"), make_players(variant="introspective")):
        assert list(named_weights(players.predictor)) == LSTM + HEAD
        assert list(named_weights(players.generator)) == [*LSTM, *HEAD, "embedding.kernel", "embedding.bias"]


def test_a_tuned_transformer_and_the_entities_have_names_too(tiny_bert):
    predictor = make_players(tiny_bert, task="relation", **ENCODERS["tuned"]).predictor
    names = list(named_weights(predictor))
    assert len(names) == len(predictor.trainable_weights)
    assert [name for name in names if not name.startswith("encoder.transformer.parts.")] == [
        "encoder.inputs.entities.distances",
        "encoder.transformer.distances",
        *LSTM,
        *HEAD,
    ]
    assert "encoder.transformer.parts.1.value.kernel" in names


def test_weights_still_find_their_place_after_a_layer_is_added():
    class Player(keras.Model):
        def __init__(self, *names):
            super().__init__()
            for name in names:
                setattr(self, name, keras.layers.Dense(2))
                getattr(self, name).build((None, 2))

    before, after = Player("first", "last"), Player("added", "last", "first")
    stored = get_weights(player=before)
    set_weights(get_weights(player=after) | stored, player=after)
    np.testing.assert_array_equal(after.first.kernel, before.first.kernel)
    np.testing.assert_array_equal(after.last.kernel, before.last.kernel)
    with pytest.raises(RationaleError, match=r"player\.added\.kernel"):
        set_weights(stored, player=after)


def test_weights_of_another_size_are_one_message():
    with pytest.raises(RationaleError, match=r"do not fit .*predictor\.encoder"):
        set_weights(
            get_weights(predictor=make_players(units=3).predictor), predictor=make_players().predictor
        )
