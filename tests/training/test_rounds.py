"""The classifier takes another round for as long as dev improves. Each round's merits are given."""

from types import SimpleNamespace

import numpy as np
import pytest
from players.building import make_players
from training.guessed_texts import guessed

from tp_rationale.training import phases


@pytest.mark.parametrize(
    ("members", "merits", "kept"),
    [
        pytest.param("bilstm", [[0.6, 0.8, 0.8, 0.8]], 1, id="level early"),
        pytest.param("bilstm", [[0.6, 0.7, 0.8, 0.79]], 1, id="past its best"),
        pytest.param("bilstm", [[0.6, 0.79, 0.8, 0.8], [0.7, 0.802, 0.8, 0.8]], 2, id="a small gain"),
        pytest.param("bilstm,ngrams", [[0.6, 0.79, 0.8, 0.8]], 1, id="too small beside other members"),
        pytest.param("bilstm,ngrams", [[0.6, 0.7, 0.8, 0.8], [0.7, 0.7, 0.7, 0.79]], 1, id="a worse round"),
        pytest.param(
            "bilstm",
            [[0.1, 0.2, 0.3, 0.4], [0.4, 0.4, 0.5, 0.5], [0.5, 0.6, 0.7, 0.8]],
            3,
            id="the last that is allowed",
        ),
    ],
)
def test_rounds_go_on_while_dev_improves_and_the_best_is_kept(monkeypatch, members, merits, kept):
    players, played = (
        make_players(classifier_rounds=3, classifier_rate=0.4, members=members, unit="phrase"),
        [],
    )

    def play(phase):
        played.append(phase)
        players.classifier.head.bias.assign([len(played)] * 2)
        return [{"merit": merit} for merit in merits[len(played) - 1]]

    monkeypatch.setattr(phases, "Classifying", lambda run, texts, held, name, steps, rate, _: (name, rate))
    monkeypatch.setattr(phases, "play", play)
    run = SimpleNamespace(config=players.config, targets=players.targets)
    history = phases.train_network(
        run, guessed(["a", "b"], np.float32(np.eye(2)[:, None])), players.classifier
    )
    assert played == [("classifier", 0.4), ("classifier-2", 0.2), ("classifier-3", 0.1)][: len(merits)]
    assert len(history) == 4 * len(merits)
    assert players.classifier.head.bias.numpy()[0] == kept
