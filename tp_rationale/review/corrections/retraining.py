"""A training's corrections, in the light of the versions that its base folder already has."""

import contextlib
import functools
import os
import shlex
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tp_rationale.data.answers import only_question
from tp_rationale.data.cells import is_compound
from tp_rationale.data.formats.frames import is_frame
from tp_rationale.data.labels import label_key
from tp_rationale.data.splits import Keys, text_key
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Dataset, Example, Question
from tp_rationale.messages import Notify, counted, ignore, listed, printable, quoted
from tp_rationale.review.corrections import merging
from tp_rationale.review.corrections.correction import Correction
from tp_rationale.review.corrections.correction_files import Reader, opened
from tp_rationale.review.corrections.finder import Finder
from tp_rationale.settings.config import Config
from tp_rationale.store import folders, stored_rows
from tp_rationale.store.metadata import read_metadata
from tp_rationale.store.stored import StoredModel


def sorted_out(corrections: Any) -> tuple[list[Any], list[Any]]:
    """Return the names of files, and the tables in memory: each data frame, and all dicts as one's lines."""
    given = corrections if isinstance(corrections, list | tuple) else [corrections]
    files, frames, lines = list[Any](), list[Any](), list[Any]()
    for each in given:
        is_line = isinstance(each, Mapping) and not is_compound(each.get("text"))
        (lines if is_line else frames if is_frame(each) else files).append(each)
    return files, frames + ([lines] if lines else [])


def with_corrections(
    config: Config,
    dataset: Dataset,
    base: Path,
    sources: Sequence[Any],
    chosen: Sequence[str],
    notify: Notify,
    keys: Callable[[Config, Sequence[str]], list[int]],
) -> tuple[Config, Dataset]:
    """Merge the `sources`, and point out earlier corrections that they lack. The user chose the splits `chosen`."""
    earlier = _earlier_versions(base, bool(sources), notify)
    questions = dataset.questions or [only_question(config)]
    corrections: list[Correction] = []
    if sources:
        if earlier and (dataset.dev or not dataset.classes):
            dataset = _keep_test_split(dataset, questions, earlier[0], chosen, notify)
        finder = Finder(dataset)
        reader = Reader(dataset, questions, config, finder)
        corrections = [each for source in opened(sources) for each in reader.read(source, notify)]
        if not corrections:
            raise RationaleError(
                "There is nothing to correct: no row has a label, marks or words to ignore that can be used. "
                "Fill in the file and save it, or leave out --corrections."
            )
        questions = list(reader.questions.values())
        settled = merging.agreed(corrections, questions, notify)
        merged, changes = merging.merge(dataset, settled, questions, finder, notify)
        for line in merging.describe(changes, dataset, merged, questions):
            notify(line)
        lines = [each.as_line() for each in settled if each.answers or each.marks or each.ignore]
        given, dataset = {row.text for row in dataset.train + dataset.dev}, replace(merged, corrections=lines)
        marked = sum(any(c.correction.marks.values()) for c in changes if c.split in ("train", "dev"))
        config = _with_words(_learning_marks(config, marked, notify), settled, notify)
        groups = {each.text: label_key(each.group) for each in corrections if each.group} | dataset.groups
        spared = given if "test" in chosen else set()
        dataset = _apart_from_test(
            replace(dataset, groups=groups), functools.partial(keys, config), spared, notify
        )
    for model in earlier:
        if notice := _forgotten(model, config, dataset, corrections):
            notify(notice)
            break
    return config, dataset


def named_classes(base: Path, origin: str | None) -> dict[str, Any]:
    """Return the settings that name the classes of a base folder's last model, unless its data was not `origin`."""
    for path in sorted(folders.newest(base), key=os.path.getmtime)[-1:]:
        with contextlib.suppress(RationaleError):  # a damaged model must not stop its replacement
            stored = read_metadata(path)
            if stored["config"].get("classes") and origin in (None, stored["data"]["origin"]):
                return {name: stored["config"][name] for name in ("classes", "default_label")}
    return {}


def _apart_from_test(dataset: Dataset, keys: Keys, spared: set[str], notify: Notify) -> Dataset:
    """Leave out the rows that read the same as a test row, or are in its group. The user placed the `spared` ones."""
    tested = {
        *keys([row.text for row in dataset.test]),
        *(dataset.groups.get(row.text) for row in dataset.test),
    } - {None}

    def apart(rows: list[Example]) -> list[Example]:
        own = zip(rows, keys([row.text for row in rows]), strict=True)
        return [
            row
            for row, key in own
            if row.text in spared or tested.isdisjoint((key, dataset.groups.get(row.text)))
        ] or rows

    train, dev = apart(dataset.train), apart(dataset.dev)
    if count := len(dataset.train) + len(dataset.dev) - len(train) - len(dev):
        notify(
            f"Left out of training: {counted(count, 'row')} with the words of a test row, or in its group."
        )
    return replace(dataset, train=train, dev=dev)


def _earlier_versions(base: Path, corrects: bool, notify: Notify) -> list[StoredModel]:
    found = []
    for path in folders.newest(base):
        try:
            if corrects or stored_rows.CORRECTIONS in read_metadata(path)["rows"]:
                found.append(StoredModel(path))
        except RationaleError as error:
            if corrects:
                notify(f"Warning: neither the test split nor the corrections of {path} can be read. {error}")
    return found


def _keep_test_split(
    dataset: Dataset, questions: list[Question], model: StoredModel, chosen: Sequence[str], notify: Notify
) -> Dataset:
    if not model.has_split("test") or set(questions).isdisjoint(target.question for target in model.targets):
        reason = "has other targets" if model.has_split("test") else "no longer has its test rows"
        notify(f"Warning: {model.id} {reason}, so the test split is not taken from it.")
        return dataset
    earlier = {name: model.split(name) if model.has_split(name) else [] for name in ("train", "dev", "test")}
    if "test" not in chosen:
        return keep_splits(dataset, earlier, model.id, "dev" in chosen, notify)
    if {row.text for row in earlier["test"]} == {row.text for row in dataset.test}:
        notify(f"The {counted(len(dataset.test), 'test row')} are those of {model.id}.")
    else:
        notify(
            f"Warning: the test rows given are not those of {model.id}. `promote` compares on the new ones, without "
            "any that it has learnt from."
        )
    return dataset


def _learning_marks(config: Config, marked: int, notify: Notify) -> Config:
    if not marked or config.learn_rationales:
        return config
    if "learn_rationales" in config.model_fields_set:
        notify(
            f"The marks of {counted(marked, 'corrected row')} are not learnt from, as learn_rationales is off."
        )
        return config
    notify(
        "The corrections have marks, which turns learn_rationales on. "
        "To learn from labels alone, use --set learn_rationales=false."
    )
    return config.model_copy(update={"learn_rationales": True})


def _lacking(config: Config, corrections: Sequence[Correction]) -> list[str]:
    """Return the corrections' words that the setting `ignore` does not have."""
    words = {label_key(word): word for each in reversed(corrections) for word in each.ignore}
    return [words[key] for key in sorted(words.keys() - set(map(label_key, config.ignore)))]


def _with_words(config: Config, corrections: Sequence[Correction], notify: Notify) -> Config:
    if not (words := _lacking(config, corrections)):
        return config
    notify(
        f"Added to the setting ignore, so that no player reads them: {listed([quoted(w) for w in words], 50)}."
    )
    return config.model_copy(update={"ignore": (*config.ignore, *words)})


def _forgotten(
    model: StoredModel, config: Config, dataset: Dataset, given: Sequence[Correction]
) -> str | None:
    """Say which corrections of an earlier version neither the data nor the present ones hold."""
    path = model.rows_file(stored_rows.CORRECTIONS)
    if not path.exists():
        return None
    finder, questions = Finder(dataset), dataset.questions or [only_question(config)]
    reader = Reader(dataset, questions, config, finder)
    try:
        corrections = reader.read(path, ignore)
    except RationaleError:  # nothing more can be said of a damaged file
        return f"Warning: {model.id} was trained with corrections. Check that they are all given again."
    asked = {question.name: question for question in reader.questions.values()}
    stated = {
        (text_key(each.text), name) for each in given for name in (*each.stated(questions), *each.marks)
    }

    def is_held(correction: Correction) -> bool:
        key = text_key(correction.text)
        rows = [getattr(dataset, split)[index] for split, index in finder.places.get(key, [])]
        answers = [(name, answer) for name, answer in correction.answers.items() if (key, name) not in stated]
        marked = [name for name, spans in correction.marks.items() if spans and (key, name) not in stated]
        return all(
            any(row.answer(asked[name]) == answer for row in rows) for name, answer in answers
        ) and all(any(row.marked(name) for row in rows) for name in marked)

    texts = [quoted(each.text) for each in corrections if not is_held(each)]
    words = [quoted(word) for word in _lacking(config, corrections)]
    parts = [f"{counted(len(texts), 'text')} ({listed(texts, 3)})"] if texts else []
    parts += [f"{counted(len(words), 'word')} to ignore ({listed(words)})"] if words else []
    if not parts:
        return None
    files = listed([printable(name) for name in model.metadata["config"].get("corrections", [])])
    copy = printable(shlex.quote(min(str(path), os.path.relpath(path), key=len)))
    return (
        f"Warning: {model.id} was trained with corrections that this training lacks: {' and '.join(parts)}. "
        f"To keep them, give {f'{files} again, or ' if files else ''}--corrections {copy}."
    )


def require_marks(config: Config, dataset: Dataset) -> None:
    """Refuse to learn from marks where no training row has any."""
    if not config.learn_rationales or any(row.rationale or row.marks for row in dataset.train + dataset.dev):
        return
    if config.rationale_column or any(row.rationale or row.marks for row in dataset.test + dataset.annotated):
        cause, remedy = "no training row has any, and those of test rows are never used", "Mark some"
    else:
        cause, remedy = "no column of them was found", "Name it with --rationale-column"
    raise UsageError(f"--learn-rationales needs marks, but {cause}. {remedy}, or leave the option out.")


def keep_splits(
    dataset: Dataset, earlier: Mapping[str, list[Example]], name: str, own_dev: bool, notify: Notify
) -> Dataset:
    """Return the dataset with the test rows of the version `name`, whose other rows stay where they were too.

    A new row joins dev if chance put it there, and otherwise train. With `own_dev`, the user chose the dev rows.
    """
    was_in = {text_key(row.text): split for split in ("train", "dev", "test") for row in earlier[split]}
    rows = [
        (split, row, text_key(row.text))
        for split in ("train", "dev", "test")
        for row in getattr(dataset, split)
    ]
    if not any(key in was_in for _, _, key in rows):
        notify(f"{name} was trained on quite other texts, so its test split is not kept.")
        return dataset

    tested = defaultdict(list)
    for _, row, key in rows:
        if was_in.get(key) == "test":
            tested[key].append(row)
    groups = {dataset.groups.get(row.text) for copies in tested.values() for row in copies} - {None}
    splits: dict[str, list[Example]] = {"train": [], "dev": []}
    new = related = 0
    for split, row, key in rows:
        if key in tested:
            continue
        if key not in was_in and dataset.groups.get(row.text) in groups:
            related += 1
            continue
        new += key not in was_in
        splits["dev" if (split if own_dev else was_in.get(key, split)) == "dev" else "train"].append(row)
    if not all(splits.values()):
        notify(f"Too few rows are left beside the test split of {name}, so it is not kept.")
        return dataset

    def as_now(old: Example) -> Example:
        """The source's own row, whose label may have been mended since."""
        copies = tested.get(text_key(old.text), [old])
        return max(copies, key=lambda row: (row.text == old.text, row.given() == old.given()))

    test = [as_now(row) for row in earlier["test"]]
    gone = sum(text_key(row.text) not in tested for row in test)
    notify(
        f"Kept the {counted(len(test), 'test row')} of {name}"
        + (f", of which the data no longer has {gone:,}" if gone else "")
        + "."
        + (f" The data has {counted(new, 'new row')} for train and dev." if new else "")
        + (f" Left out {counted(related, 'new row')} in the groups of test rows." if related else "")
    )
    unlabelled = [text for text in dataset.unlabelled if was_in.get(text_key(text)) != "test"]
    return replace(dataset, train=splits["train"], dev=splits["dev"], test=test, unlabelled=unlabelled)
