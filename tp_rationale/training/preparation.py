"""From a dataset to arrays, and to a config with nothing left open."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tp_rationale.data.answers import only_question
from tp_rationale.data.class_names import is_for_test, wordings
from tp_rationale.data.labels import label_key
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Dataset, Example
from tp_rationale.files import Arrays, file_hash
from tp_rationale.messages import Notify, counted, listed, quoted
from tp_rationale.settings.config import Config
from tp_rationale.settings.defaults import Profile, clipped_mean, fill_defaults
from tp_rationale.targets import Tag, Target, Targets
from tp_rationale.text import languages
from tp_rationale.text.corpus import Corpus, mask_of, tokenize_corpus
from tp_rationale.text.ignoring.remains import ignoring_notices
from tp_rationale.text.reading import Reading
from tp_rationale.text.same_text import same_text_keys
from tp_rationale.text.units import OPENS_UNIT
from tp_rationale.training.cases import ClassNames, Texts
from tp_rationale.training.default_class import default_by_name, find_default_class

_MOST_UNLABELLED_CHARACTERS = 50_000_000
_MOST_GUESSED_CHARACTERS, _FEWEST_GUESSED, _MOST_GUESSED_DEV = 600_000, 200, 500

Recut = Callable[[Config], Texts]
"""Gives the same texts in the units of another config."""


class Prepared(NamedTuple):
    """The training and dev rows. Of the test rows it has only the keys, by which a model knows them again."""

    config: Config
    targets: Targets
    texts: Texts
    background: Corpus
    """The training texts and the unlabelled ones, which the word vectors are made from."""
    recut: Recut
    seen: Arrays
    """By split, the `same_text_keys` of its rows."""


def _ratings(examples: list[Example]) -> np.ndarray:
    """Return the ratings of every aspect. With one target, its own comes first."""
    if not examples[0].other_ratings:
        return np.zeros((len(examples), 0), np.float32)
    return np.array(
        [(*([] if each.value is None else [each.value]), *each.other_ratings) for each in examples],
        np.float32,
    )


def _to_guess(config: Config, dataset: Dataset) -> list[str]:
    """Return a sample of the unlabelled texts, if there are names to guess their classes by."""
    texts = [text for text in dataset.unlabelled if dataset.classes and not is_for_test(text)]
    order = np.random.default_rng(config.split_seed).permutation(len(texts))
    sizes = np.cumsum([len(texts[row]) for row in order])
    return [
        texts[row] for row in order[: max(np.searchsorted(sizes, _MOST_GUESSED_CHARACTERS), _FEWEST_GUESSED)]
    ]


def _wordings(config: Config, targets: Targets) -> list[tuple[int, str]]:
    """Return the phrases that stand for each class, if they all have some."""
    labels = [] if targets.several else targets[0].labels
    found = [wordings(label, config.classes.get(label, "")) for label in labels]
    named = config.dataset == "table" and config.reads_phrases and (config.classes or all(found))
    return [(number, phrase) for number, own in enumerate(found) for phrase in own if named]


def _usable(
    config: Config, dataset: Dataset, guessed: list[str], targets: Targets, corpus: Corpus, seen: Arrays
) -> Texts:
    labelled = len(dataset.train) + len(dataset.dev)
    examples = dataset.train + dataset.dev + list(map(Example, guessed))
    numbers: dict[str | int, int] = {}
    keys = np.concatenate([seen["train"], seen["dev"], same_text_keys(guessed, config)]).tolist()
    groups = [
        numbers.setdefault(dataset.groups.get(each.text) or key, len(numbers))
        for each, key in zip(examples, keys, strict=True)
    ]
    every = np.arange(len(examples))
    in_dev = (every >= len(dataset.train)) & (every < labelled)
    if dataset.classes:  # the game is played on held-out texts, and labels may be too few to spare any
        in_dev[labelled if guessed else 0 :: 10][:_MOST_GUESSED_DEV] = True
    truth, known = targets.encode(examples)
    texts = Texts(
        corpus.take(every),
        every,
        truth,
        known,
        in_dev,
        np.array(groups),
        _ratings(examples),
        labelled=labelled,
    )
    texts = texts.take(np.flatnonzero((texts.corpus.lengths > 0) & (known.any(axis=1) | texts.guessed)))
    if texts.in_dev.all() or not texts.in_dev.any():
        raise RationaleError(
            "No row of the training or the dev split has both words and one of the training labels. "
            "Check the text and label columns."
        )
    if (config.required_accuracy or config.required_recall) and not texts.judged.any():
        raise UsageError(
            "A required accuracy or recall is set on labelled rows, and there are too few. "
            "Train without it, label some texts with `review`, and give it with those corrections."
        )
    return texts


def _with_default(config: Config, target: Target, train: Texts, number: int, notify: Notify) -> Target:
    """Give a target the catch-all class that the user names, or else the one that the data shows."""
    if config.default_label != "auto" or target.default is not None or not target.labels:
        named = [label for label in target.labels if label_key(label) == label_key(config.default_label)]
        given = config.default_label != "none" and not isinstance(target, Tag)
        return dataclasses.replace(target, default=named[0]) if named and given else target
    rows = np.flatnonzero(train.known[:, number])
    classes = train.truth[rows, number].argmax(axis=1)
    default = default_by_name(config.classes) or find_default_class(
        train.corpus.take(rows), classes, target.labels
    )
    if default is not None:
        notify(
            f"The class {quoted(default)}{f' of {quoted(target.name)}' if target.name else ''} has no evidence of its "
            "own, so it is answered from the whole text. To give it spans, use --default-label none."
        )
    return dataclasses.replace(target, default=default)


def _profile(config: Config, targets: Targets, train: Texts) -> Profile:
    given = "language" in config.model_fields_set
    language = config.language if given else languages.find_language(train.corpus.word_counts())
    widest = int(np.argmax([target.size for target in targets]))
    with_evidence = train.known & ~targets.is_default(train.truth, np.arange(len(targets)))
    return Profile(
        lengths=train.corpus.lengths,
        class_counts=train.truth[:, widest, : targets[widest].size].sum(axis=0),
        language=language,
        sentences=float(train.corpus.opens_sentence.sum() / len(train)),
        cases=float(np.minimum(2 * with_evidence.sum(axis=0), train.known.sum(axis=0)).sum() / len(train)),
        tags=targets.are_tags,
        skewed=bool(train.rare_classes(targets).any()),
        marked_words=marked_words(train),
    )


def prepare(config: Config, dataset: Dataset, notify: Notify) -> Prepared:
    """Tokenize the training and dev rows, and decide the targets and the settings that follow from them."""
    targets = Targets.of(dataset.questions or [only_question(config)], dataset.taught)
    labelled = [example.text for example in dataset.train + dataset.dev]
    guessed, names = _to_guess(config, dataset), _wordings(config, targets)
    sizes = np.cumsum([len(text) for text in dataset.unlabelled])
    others = (
        guessed
        if dataset.classes
        else dataset.unlabelled[: np.searchsorted(sizes, _MOST_UNLABELLED_CHARACTERS)]
    )
    everything = labelled + others + [phrase for _, phrase in names]
    first_name = len(labelled) + len(others)
    for notice in ignoring_notices(dataset.train + dataset.dev, Reading.of(config).ignored):
        notify(notice)
    corpus = tokenize_corpus(everything, Reading.of(config))
    seen = {
        name: same_text_keys([row.text for row in getattr(dataset, name)], config)
        for name in ("train", "dev", "test")
    }
    usable = _usable(config, dataset, guessed, targets, corpus, seen)
    train = usable.part(dev=False)
    targets = Targets(
        _with_default(config, target, train, number, notify) for number, target in enumerate(targets)
    )
    if config.default_label not in ("auto", "none") and all(
        isinstance(each, Tag) or not each.default for each in targets
    ):
        classes = [
            quoted(label) for target in targets if not isinstance(target, Tag) for label in target.labels
        ]
        raise UsageError(
            f"The default label {quoted(config.default_label)} is not one of the classes"
            f"{': ' + listed(classes, 20) if classes else ', as ratings and tags have none'}. Name one, or give none."
        )
    examples = dataset.train + dataset.dev
    marked = with_marks(targets, train, examples) if config.learn_rationales else train
    decided = fill_defaults(config, _profile(config, targets, marked))

    def recut(new: Config) -> Texts:
        """The unit and the language follow from the words, whose numbers stay the same."""
        again = (
            corpus if Reading.of(new) == Reading.of(config) else tokenize_corpus(everything, Reading.of(new))
        )
        read = np.flatnonzero(again.lengths[first_name:])  # a name may be ignored
        named = ClassNames(again.take(first_name + read), np.array([names[each][0] for each in read]))
        own = replace(usable, corpus=again.take(usable.examples), names=named if len(read) else None)
        return with_marks(targets, own, examples) if config.learn_rationales else own

    texts = recut(decided)
    if config.learn_rationales:
        notify(describe_marks(texts, examples))
    if cut := int(corpus.truncated[: len(labelled)].sum()):
        notify(
            f"Texts longer than max_length ({config.max_length:,} words) are read up to there: {cut:,} of them."
        )
    if left_out := len(labelled) - int((~texts.guessed).sum()):
        notify(f"Rows with no words, or with a label that train lacks, are not used: {left_out:,} of them.")
    background = np.append(train.examples[~train.guessed], np.arange(len(labelled), first_name))
    return Prepared(decided, targets, texts, corpus.take(background), recut, seen)


def source_hashes(config: Config) -> dict[str, str]:
    """Return a hash of the vector file, if the config names one: it is data too."""
    path = Path(config.vectors)
    return {"vector": file_hash(path)} if path.is_file() else {}


_ENOUGH = 20


def with_marks(targets: Targets, texts: Texts, examples: Sequence[Example]) -> Texts:
    """Return the texts with their marks. A mark grows to whole units, and a default class has no evidence to mark."""
    corpus, marks = texts.corpus, np.full(texts.known.shape, None, object)
    wanted = texts.known & ~targets.is_default(texts.truth, np.arange(len(targets)))
    for row, number in zip(*np.nonzero(wanted), strict=True):
        if spans := examples[texts.examples[row]].marked(targets[number].name):
            own = slice(corpus.firsts[row], corpus.firsts[row] + corpus.lengths[row])
            units = np.cumsum(corpus.roles[own] & OPENS_UNIT > 0)
            mask = np.isin(units, units[mask_of(corpus.offsets[own], spans)])
            marks[row, number] = mask if mask.any() else None
    return replace(texts, marks=marks)


def marked_words(texts: Texts) -> float:
    """Return how many words people mark for one answer on average, or 0 if too few are marked to tell."""
    if texts.marks is None or texts.marked.sum() < _ENOUGH:
        return 0.0
    masks = texts.marks[texts.marked]
    return float(np.concatenate(masks).mean()) * clipped_mean(np.array(list(map(len, masks))))


def describe_marks(texts: Texts, examples: Sequence[Example]) -> str:
    """Say how many rows' marks are learnt, and why others are not."""
    given = sum(bool(each.rationale or any((each.marks or {}).values())) for each in examples)
    used = int(texts.marked.any(axis=1).sum())
    rest = (
        f" Those of {given - used:,} more are not used: their answer is missing or rests on the absence of evidence, "
        "or the marked words are ignored or beyond max_length."
    )
    return f"Learning from the marks of {counted(used, 'row')}.{rest if given > used else ''}"
