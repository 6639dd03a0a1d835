"""What `review --input` gains over labelling at random.

A simulation: the ranking is the product's, but the learner is a linear SVM on n-grams, and not a trained model.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from benchmarks.processes import Figures
from benchmarks.reviewing.rows import read, words
from tp_rationale.evaluation.keyword_model import WordLists
from tp_rationale.review.next_labels import margin_doubts, rank
from tp_rationale.review.opinions import STRENGTH, calibrated, ngrams
from tp_rationale.targets import Classes

SETS = {"banking77": "category", "tweets": "sentiment"}
POOL, START, BATCH, ROUNDS = 6000, 300, 100, 7
_CALIBRATING, _SEEDS, _SHOWN_ROUNDS = 300, 5, [0, 2, 4, ROUNDS]
Choose = Callable[[np.ndarray, Callable[[np.ndarray], WordLists], int], list[int]]
ARMS: dict[str, Choose] = {
    "chance": lambda doubts, _, count: list(range(count)),  # the pool is shuffled
    "doubt alone": lambda doubts, _, count: np.argsort(-doubts)[:count].tolist(),
    "`review`": rank,
}


class Task(NamedTuple):
    """The rows of the training file, and after them those of the test file."""

    target: Classes
    words: WordLists
    features: sparse.csr_matrix
    truth: np.ndarray
    training_rows: int


def load(name: str) -> Task:
    """Read a data set, and compute its features once. No label goes into them."""
    train, test = (read(f"{name}/{split}.csv", SETS[name]) for split in ("train", "test"))
    target, tokens = Classes.of("", [row.label for row in train]), words(train + test)
    return Task(target, tokens, ngrams(tokens), target.encode(train + test), len(train))


def simulate(task: Task, choose: Choose, seed: int) -> Iterator[float]:
    """Yield the test accuracy at the start and after each batch."""
    order = np.random.default_rng([16, seed]).permutation(task.training_rows)
    dev, known, pool = np.split(order[: _CALIBRATING + START + POOL], [_CALIBRATING, _CALIBRATING + START])
    for done in range(ROUNDS + 1):
        used = np.flatnonzero(task.features[known].getnnz(axis=0))
        features = task.features[:, used]
        kernel = task.target.fit_linear(features[known], task.truth[known], STRENGTH)
        outputs = calibrated(task.target, features @ kernel[:-1] + kernel[-1], task.truth, dev)
        yield task.target.scores(outputs, task.truth)[task.training_rows :].mean()
        if done < ROUNDS:
            doubts = margin_doubts(task.target.answers(outputs[pool]))
            picks = choose(doubts, lambda some, pool=pool: [task.words[row] for row in pool[some]], BATCH)
            known, pool = np.append(known, pool[picks]), np.delete(pool, picks)


def measure() -> Figures:
    """Return each arm's accuracy by the number of labels, and its last gain over chance with its standard error."""
    sizes = [f"{START + BATCH * done:,}" for done in _SHOWN_ROUNDS]
    table = [["data", "chosen by", *sizes, f"gain at {sizes[-1]}"]]
    for name in SETS:
        task = load(name)
        runs = {
            arm: 100 * np.array([list(simulate(task, choose, seed)) for seed in range(_SEEDS)])
            for arm, choose in ARMS.items()
        }
        for arm, scores in runs.items():
            gains = scores[:, -1] - runs["chance"][:, -1]
            gain = f"{gains.mean():+.1f} ± {gains.std(ddof=1) / _SEEDS**0.5:.1f}" * (arm != "chance")
            table.append([name, arm, *(f"{each:.1f}" for each in scores.mean(axis=0)[_SHOWN_ROUNDS]), gain])
    return {"table": table}
