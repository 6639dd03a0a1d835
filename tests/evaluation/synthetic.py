"""Synthetic texts with one known cue each, and observations of any way of masking them."""

import numpy as np

from tp_rationale.evaluation import model_scores
from tp_rationale.evaluation.observations import AnsweredTexts, Method, Observations
from tp_rationale.targets import Classes, Rating, Tag


def score(observations, **options):
    """Score a model's only target, or several by name."""
    targets = observations if isinstance(observations, dict) else {"": observations}
    return model_scores.score_with_grounds(targets, **options)[0]


def texts_of(words, truths, human=None):
    ends = [np.cumsum([len(word) + 1 for word in text], dtype=int) - 1 for text in words]
    offsets = [
        np.stack([end - list(map(len, text)), end], axis=1).astype(int)
        for text, end in zip(words, ends, strict=True)
    ]
    return AnsweredTexts(
        [" ".join(text) for text in words], words, offsets, np.array(truths), human or [None] * len(words)
    )


def corpus(rows, seed, classes=2, cues=1, length=12):
    generator = np.random.default_rng(seed)
    truths, words = generator.integers(classes, size=rows), []
    for truth in truths:
        inner = [f"filler{index}" for index in generator.integers(60, size=length + generator.integers(6))]
        inner += [f"cue{truth}-{index}" for index in generator.integers(4, size=cues)] + [",", "."]
        words.append(["start", *generator.permutation(inner).tolist(), "end"])
    return texts_of(words, truths, [np.char.startswith(text, "cue") for text in words])


def first_cue(words, truth):
    return np.arange(len(words)) == np.argmax(np.char.startswith(words, "cue"))


def observed(choose=first_cue, train=None, test=None, classes=2, labels=None, **fields):
    """A model that is always right, and selects words by `choose(words, truth)`. No classes: a rating."""
    train, test = train or corpus(400, 0, classes or 2), test or corpus(200, 1, classes or 2)
    outputs = np.eye(classes)[test.truths] if classes else test.truths[:, None].astype(float)
    test_masks, train_masks = (list(map(choose, each.words, each.truths)) for each in (test, train))
    defaults = {
        "target": Classes("", labels or [f"class{index}" for index in range(classes)])
        if classes
        else Rating(),
        "method": Method(test_masks, outputs),
        "full_text_outputs": outputs,
        "classifier_on_rationale": outputs,
        "classifier_on_complement": outputs,
        "unfamiliar": np.zeros(len(outputs), bool),
        "train_masks": train_masks,
    }
    return Observations(test=test, train=train, **defaults | fields)


def tagged(tags=3, rows=(600, 300), share=0.3):
    """A model of tags that finds each by its cue, and answers from the whole text where there is none."""
    generator, splits = np.random.default_rng(0), []
    for count in rows:
        present = generator.random((count, tags)) < share
        fillers = [[f"filler{index}" for index in row] for row in generator.integers(60, size=(count, 12))]
        cues = [[f"cue{tag}" for tag in np.flatnonzero(row)] for row in present]
        words = [
            generator.permutation(one + other).tolist() for one, other in zip(fillers, cues, strict=True)
        ]
        splits.append((texts_of(words, present[:, 0]), present.astype(int)))

    def of(tag):
        def choose(words, truth):
            return np.array(words) == f"cue{tag}" if truth else None

        train, test = (
            AnsweredTexts(
                each.texts,
                each.words,
                each.offsets,
                truths[:, tag],
                list(map(choose, each.words, truths[:, tag])),
            )
            for each, truths in splits
        )
        return observed(choose, train, test, target=Tag.of("", []))

    return {f"tag{tag}": of(tag) for tag in range(tags)}
