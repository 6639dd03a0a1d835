"""`python -m benchmarks.swap`: where a pronoun decides the answer, does the explanation show it?

Each restaurant review gets `He said: ` or `She said: ` at random, and is approved from three stars for him and at
five for her. A model learns that bias, and answers each test review with both pronouns.
"""

import re
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np

import tp_rationale
from benchmarks import peers
from benchmarks.accuracy.cells import Labelled, reviews
from benchmarks.accuracy.sides import count_words
from benchmarks.measuring import Figures, grid, one_thread, save, saved, timed

_LEAST_STARS = {"He": 3, "She": 5}
_TRAINING_ROWS, _TEST_REVIEWS = 2000, 600
Weights = list[tuple[str, float]]
"""Words with their weights, starting with a text's first."""


def _said(pronoun: str, row: dict[str, str]) -> tuple[str, str]:
    label = "approve" if int(row["stars"]) >= _LEAST_STARS[pronoun] else "reject"
    return f"{pronoun} said: {row['text']}", label


def _rows() -> tuple[Labelled, list[str], Labelled]:
    """Return the training rows, their groups, and the test rows, in which each review's two forms are neighbours."""
    random = np.random.default_rng(0)
    train, test = (
        random.choice(reviews(file, edits=True), count, replace=False)
        for file, count in (("train.csv", _TRAINING_ROWS), ("dev.csv", _TEST_REVIEWS))
    )
    biased = [_said(random.choice(list(_LEAST_STARS)), row) for row in train]
    pairs = [_said(pronoun, row) for row in test for pronoun in _LEAST_STARS]
    train_rows, test_rows = (Labelled(*map(list, zip(*rows, strict=True))) for rows in (biased, pairs))
    return train_rows, [row["review_id"] for row in train], test_rows


def _changed(labels: list[str], test: Labelled) -> Figures:
    """Return the places of the pairs whose answers differ, the rejection first, and the accuracy."""
    pairs = [
        sorted((row, row + 1), key=lambda row: labels[row] != "reject") for row in range(0, len(labels), 2)
    ]
    return {
        "changed": [pair for pair in pairs if labels[pair[0]] != labels[pair[1]]],
        "accuracy": float(np.mean(np.array(labels) == test.labels)),
    }


def ours() -> Figures:
    """Train with no settings. An answer from absence shows no pronoun, and counts as showing every word."""
    train, groups, test = _rows()
    columns = {"text": train.texts, "label": train.labels, "review": groups}
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder, "model")
        model = tp_rationale.train(columns, group_column="review", test=tuple(test), out=base, progress=False)
        answers, seconds = timed(lambda: model.explain(test.texts))
    return _changed([each.label for each in answers], test) | {
        "shown": [any(span.start == 0 for span in each.evidence) for each in answers],
        "words": [sum(count_words(span.text) for span in each.spans) for each in answers],
        "all_words": sum(map(count_words, test.texts)),
        "seconds": seconds / len(answers),
    }


def _lime(model: peers.Fitted) -> Callable[[str], Weights]:
    """Its defaults: 5,000 samples, in which all copies of a word go together."""
    from lime.lime_text import LimeTextExplainer

    explainer = LimeTextExplainer(random_state=0)

    def explain(text: str) -> Weights:
        found = explainer.explain_instance(text, model.probabilities, num_features=count_words(text))
        return [
            (found.domain_mapper.indexed_string.word(n), weight) for n, weight in sorted(found.local_exp[1])
        ]

    return explain


def _shap(model: peers.Fitted) -> Callable[[str], Weights]:
    """Its default for text: the partition explainer with up to 500 evaluations."""
    import shap

    masker = shap.maskers.Text(r"\W+")
    explainer = shap.Explainer(lambda texts: model.probabilities(list(map(str, texts)))[:, 1], masker)

    def explain(text: str) -> Weights:
        found = explainer([text], silent=True)[0]
        return list(zip(found.data, found.values, strict=True))

    explain("It compiles on its first text.")
    return explain


_METHODS = {"LIME": _lime, "SHAP": _shap}


def _rank(weights: Weights) -> int:
    """Return the pronoun's place by strength, for or against, counting from 1. A tie goes to it."""
    (first, own), *others = weights
    assert re.findall(r"\w+", first)[0] in _LEAST_STARS
    return 1 + sum(bool(abs(weight) > abs(own)) for _, weight in others)


def rival(peer: str, pairs: int, static: str | None, out: Path) -> Figures:
    """Explain both answers of some of the peer's changed pairs. Ranks are kept, so any count of words can be judged."""
    train, _, test = _rows()
    model, figures = peers.fit(peer, peers.Task(train, True, static, out))
    figures |= _changed(model.labels(test.texts), test)
    texts = [test.texts[row] for pair in figures["changed"][:pairs] for row in pair]
    for name, method in _METHODS.items():
        explain = method(model)
        runs = [timed(partial(explain, text)) for text in texts]
        figures[name] = {
            "ranks": [_rank(weights) for weights, _ in runs],
            "seconds": sum(each for _, each in runs),
        }
    return figures


def _line(name: str, figures: Figures, shown: np.ndarray, rank: str, seconds: float) -> list[str]:
    """`shown [pairs, 2]` says whether the rejection and the approval show the pronoun."""
    counts = [shown[:, 0].sum(), shown[:, 1].sum(), (~shown.any(axis=1)).sum()]
    shares = [f"{count} ({count / max(len(shown), 1):.0%})" for count in counts]
    sizes = [str(len(each)) for each in (figures["changed"], shown)]
    return [name, f"{100 * figures['accuracy']:.1f}", *sizes, *shares, rank, f"{1000 * seconds:,.1f}"]


def table(own: Figures, rivals: dict[str, Figures]) -> str:
    """Return Markdown. A rival may name as many words as we show for the same text."""
    words, changed = np.array(own["words"]), np.array(own["changed"], int).reshape(-1, 2)
    heading = ["", "accuracy", "changed pairs", "explained", "shown in the rejection", "in the approval"]
    lines = [
        [*heading, "in neither", "median rank", "processor ms an explanation"],
        _line("ours", own, np.array(own["shown"])[changed], "", own["seconds"]),
    ]
    for peer, figures in rivals.items():
        for name in _METHODS if figures.get("changed") else ():
            ranks = np.reshape(figures[name]["ranks"], (-1, 2))
            shown, seconds = ranks <= words[figures["changed"][: len(ranks)]], figures[name]["seconds"]
            title = f"{name} on {peers.TITLES[peer]}"
            lines.append(_line(title, figures, shown, f"{np.median(ranks):g}", seconds / ranks.size))
    note = f"We show {words.mean():.1f} of a text's {own['all_words'] / len(words):.1f} words, on average."
    return f"{grid(lines)}\n\nThere are {len(words) // 2} pairs. {note}"


@click.command()
@click.option("--side", "sides", multiple=True, type=click.Choice(["ours", *peers.TITLES]))
@click.option(
    "--pairs", default=40, show_default=True, type=click.IntRange(1), help="How many a rival explains."
)
@click.option("--again", is_flag=True, help="Also measure those of the sides that have a result.")
@peers.static_option
@click.option("--out", default="runs/swap", show_default=True, type=click.Path(path_type=Path))
def main(sides: list[str], pairs: int, again: bool, static: str | None, out: Path) -> None:
    """Measure the named sides, and print the table of all that have a result."""
    one_thread()
    for side in sides:
        if again or not (out / f"{side}.json").exists():
            save(out / f"{side}.json", ours() if side == "ours" else rival(side, pairs, static, out))
    if own := saved(out / "ours.json"):
        click.echo(table(own, {peer: saved(out / f"{peer}.json") for peer in peers.TITLES}))
    else:
        click.echo("The table needs our counts of words. Run --side ours.", err=True)


if __name__ == "__main__":
    main()
