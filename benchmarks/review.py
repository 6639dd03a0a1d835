"""`python -m benchmarks.review`: the wrong labels that `review` finds, and what its choice of texts gains."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict

import tp_rationale
from benchmarks.measuring import data_folder, grid, one_thread
from tp_rationale.data.splits import text_key
from tp_rationale.datasets.sources import read_examples
from tp_rationale.evaluation.keyword_model import WordLists
from tp_rationale.examples import Example
from tp_rationale.reports.field_names import text_id
from tp_rationale.review.next_labels import margin_doubts, rank
from tp_rationale.review.opinions import STRENGTH, calibrated, corpus_of, ngrams, second_opinions
from tp_rationale.review.wrong_labels import suspicions
from tp_rationale.runtime import load_tensorflow
from tp_rationale.settings.data_settings import DataSettings
from tp_rationale.settings.presets import make_config
from tp_rationale.targets import Classes, Targets


def read(file: str, label_column: str) -> list[Example]:
    """Return a file's labelled rows."""
    path = data_folder() / file
    return read_examples(path, DataSettings(text_column="text", label_column=label_column))[0]


def words(rows: list[Example]) -> WordLists:
    """Return each row's words."""
    load_tensorflow(large_matrices=True)
    return corpus_of(make_config({}), [row.text for row in rows]).word_lists()


ROWS, FLIPPED, FIRST = 3000, 150, 100
_LABELS = ["negative", "positive"]


def cebab() -> list[Example]:
    """Restaurant reviews with one or two stars, or with four or five. Many are edits of another."""
    rated = [(row.text, float(row.label or 3)) for row in read("cebab/train.csv", "stars")]
    return [Example(text, _LABELS[stars > 3]) for text, stars in rated if stars != 3]


def beer() -> list[Example]:
    """What reviews say of a beer's look, labelled by their rating of it."""
    rows = read("beer-single/train.tsv", "label")
    names = dict(zip(sorted({row.label or "" for row in rows}), _LABELS, strict=True))
    return [Example(row.text, names[row.label or ""]) for row in rows]


def sample(rows: list[Example], seed: int) -> tuple[list[Example], set[str], list[Example]]:
    """Return the training rows, the texts among them whose label is flipped, and a few others to test on."""
    distinct = list({text_key(row.text): row for row in rows}.values())
    drawn = [distinct[n] for n in np.random.default_rng([16, seed]).permutation(len(distinct))]
    flipped = [Example(row.text, _LABELS[row.label == _LABELS[0]]) for row in drawn[:FLIPPED]]
    train = sorted(flipped + drawn[FLIPPED:ROWS], key=lambda row: text_id(row.text))
    return train, {row.text for row in flipped}, drawn[ROWS : ROWS + 100]


def tfidf(train: list[Example], _: list[Example]) -> list[str]:
    """Logistic regression on words and pairs in five folds, each with its own strength, ranked by its doubt."""
    texts, truth = [row.text for row in train], np.array([row.label == _LABELS[1] for row in train])
    features = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2).fit_transform(texts)
    model = GridSearchCV(
        LogisticRegression(solver="liblinear"), {"C": [1, 3, 10]}, cv=3, scoring="neg_log_loss"
    )
    odds = cross_val_predict(model, features, truth, cv=5, method="decision_function")
    return [texts[row] for row in np.argsort(np.where(truth, odds, -odds))]


def without_members(train: list[Example], _: list[Example]) -> list[str]:
    """Our ranking for a model that has no held-out outputs. It does not depend on the model."""
    target = Classes("", _LABELS)
    (outputs,) = second_opinions(Targets([target]), train, ngrams(words(train)))
    return [train[row].text for row in np.argsort(-suspicions(target, outputs, train))]


def review(train: list[Example], test: list[Example]) -> list[str]:
    """A model with the default members, and its queue."""
    train, test = (([row.text for row in rows], [row.label for row in rows]) for rows in (train, test))
    with tempfile.TemporaryDirectory() as folder:
        model = tp_rationale.train(*train, test=test, out=Path(folder, "model"), progress=False)
        return [item.text for item in model.review(limit=FIRST)]


FLIPPED_SETS = {"CEBaB's restaurant reviews": (cebab, 3), "Single-aspect beer": (beer, 1)}
"""Each with the number of times that its rows and flips are drawn."""
SIDES = {"`review`": review, "from n-grams alone": without_members, "cross-validated TF-IDF": tfidf}


def wrong_labels() -> list[list[str]]:
    """Flip 5% of 3,000 labels, and count those that each side ranks among its first 100."""
    table = [["data", "draw", *SIDES]]
    for name, (load, draws) in FLIPPED_SETS.items():
        rows = load()
        for seed in range(draws):
            train, flipped, test = sample(rows, seed)
            found = [len(flipped.intersection(side(train, test)[:FIRST])) for side in SIDES.values()]
            table.append([name, *map(str, (seed + 1, *found))])
    return table


POOLED_SETS = {"banking77": "category", "tweets": "sentiment"}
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
    train, test = (read(f"{name}/{split}.csv", POOLED_SETS[name]) for split in ("train", "test"))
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
        yield (outputs.argmax(axis=1) == task.truth.argmax(axis=1))[task.training_rows :].mean()
        if done < ROUNDS:
            doubts = margin_doubts(task.target.answers(outputs[pool]))
            picks = choose(doubts, lambda some, pool=pool: [task.words[row] for row in pool[some]], BATCH)
            known, pool = np.append(known, pool[picks]), np.delete(pool, picks)


def next_labels() -> list[list[str]]:
    """Return each arm's accuracy by the number of labels, and its last gain over chance with its standard error.

    A simulation: the ranking is the product's, but the learner is a linear SVM on n-grams, and not a trained model.
    """
    sizes = [f"{START + BATCH * done:,}" for done in _SHOWN_ROUNDS]
    table = [["data", "chosen by", *sizes, f"gain at {sizes[-1]}"]]
    for name in POOLED_SETS:
        task = load(name)
        runs = {
            arm: 100 * np.array([list(simulate(task, choose, seed)) for seed in range(_SEEDS)])
            for arm, choose in ARMS.items()
        }
        for arm, scores in runs.items():
            gains = scores[:, -1] - runs["chance"][:, -1]
            gain = f"{gains.mean():+.1f} ± {gains.std(ddof=1) / _SEEDS**0.5:.1f}" if arm != "chance" else ""
            table.append([name, arm, *(f"{each:.1f}" for each in scores.mean(axis=0)[_SHOWN_ROUNDS]), gain])
    return table


TABLES = {"wrong-labels": wrong_labels, "next-labels": next_labels}


@click.command()
@click.argument("name", type=click.Choice(TABLES))
def main(name: str) -> None:
    """Print how many wrong labels a queue finds, or what its texts teach."""
    one_thread()
    click.echo(grid(TABLES[name]()))


if __name__ == "__main__":
    main()
