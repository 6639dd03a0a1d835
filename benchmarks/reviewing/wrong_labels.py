"""How many flipped labels are among the first 100 of `review`."""

import tempfile

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict

import tp_rationale
from benchmarks.processes import Figures
from benchmarks.reviewing.rows import read, words
from tp_rationale.data.splits import text_key
from tp_rationale.examples import Example
from tp_rationale.reports.field_names import text_id
from tp_rationale.review.opinions import ngrams, second_opinions
from tp_rationale.review.wrong_labels import suspicions
from tp_rationale.targets import Classes, Targets

ROWS, FLIPPED, FIRST = 3000, 150, 100
_LABELS = ["negative", "positive"]
_SHORT_GAME = {"pretraining_steps": 20, "game_steps": 10, "final_steps": 5, "checks": 1, "words": 6}
"""The held-out outputs are made before the game, so its length does not change the ranking."""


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
        model = tp_rationale.train(*train, test=test, out=folder, progress=False, **_SHORT_GAME)
        return [item.text for item in model.review(limit=FIRST)]


SETS = {"CEBaB's restaurant reviews": (cebab, 3), "Single-aspect beer": (beer, 1)}
"""Each with the number of times that its rows and flips are drawn."""
SIDES = {"`review`": review, "from n-grams alone": without_members, "cross-validated TF-IDF": tfidf}


def measure() -> Figures:
    """Flip 5% of 3,000 labels, and count those that each side ranks among its first 100."""
    table = [["data", "draw", *SIDES]]
    for name, (load, draws) in SETS.items():
        rows = load()
        for seed in range(draws):
            train, flipped, test = sample(rows, seed)
            found = [len(flipped.intersection(side(train, test)[:FIRST])) for side in SIDES.values()]
            table.append([name, *map(str, (seed + 1, *found))])
    return {"table": table}
