import numpy as np
import pytest

from tp_rationale.examples import Example
from tp_rationale.review.next_labels import rank
from tp_rationale.review.opinions import ngrams, second_opinions
from tp_rationale.review.wrong_labels import suspicions
from tp_rationale.targets import Classes, Rating, Targets
from tp_rationale.training.held_out import HeldOut

WRONG = {7, 50, 121}
SIDES = [(row + (row in WRONG)) % 2 for row in range(150)]


def suspects(target, examples, held=None, encoded=None):
    features = ngrams([row.text.split() for row in examples])
    (outputs,) = second_opinions(Targets([target]), examples, features, held, encoded)
    return set(np.argsort(-suspicions(target, outputs, examples))[: len(WRONG)])


@pytest.mark.parametrize(
    "target", [Classes("", ["0", "1"]), Rating.of("", [0, 1])], ids=["classes", "rating"]
)
def test_wrong_answers_come_first_even_if_they_have_copies(target):
    texts = [f"{('awful', 'superb')[row % 2]} meal n{row} a{row} b{row}" for row in range(150)]
    examples = [Example(text, str(side), side) for text, side in zip(texts, SIDES, strict=True)]
    assert suspects(target, examples) == WRONG
    copied = examples + [examples[7]] * 5
    assert {copied[row] for row in suspects(target, copied)} <= {examples[row] for row in WRONG}


def test_held_out_outputs_find_what_n_grams_cannot():
    examples = [Example(f"meal {chr(0x4E00 + row)}", str(side)) for row, side in enumerate(SIDES)]
    target, rows = Classes("", ["0", "1"]), np.random.default_rng(0).permutation(150)
    held = HeldOut(rows, 3 * np.eye(2, dtype=np.float32)[rows % 2, None], *[None] * 5)
    assert suspects(target, examples, held) == WRONG != suspects(target, examples)


@pytest.mark.parametrize(
    "target", [Classes("", ["0", "1"]), Rating.of("", [0, 1])], ids=["classes", "rating"]
)
def test_vectors_find_them_among_the_rows_that_training_did_not_hold_out(target):
    examples = [Example(f"meal {chr(0x4E00 + row)}", str(side), side) for row, side in enumerate(SIDES)]
    rows, dev = np.arange(5, 150), np.arange(130, 150)
    held = HeldOut(dev, target.encode(examples)[dev, None], *[None] * 5)
    encoded = rows, np.eye(2, dtype=np.float32)[rows % 2]
    assert suspects(target, examples, held, encoded) == WRONG != suspects(target, examples, held)


def test_what_to_label_is_doubtful_and_varied():
    topics = ["my card is lost", "refund for the flight", "cannot reset a password", "lovely weather today"]
    words = [f"{topic} {number}".split() for topic in topics for number in range(20)]
    doubts = np.repeat([0.9, 0.6, 0.5, 0.01], 20)

    def ranked(limit):
        return rank(doubts, lambda rows: [words[row] for row in rows], limit)

    assert {row // 20 for row in ranked(15)[:3]} == {0, 1, 2}
    assert sorted(ranked(500)) == list(range(80))
