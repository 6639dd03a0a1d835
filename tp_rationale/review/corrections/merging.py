"""Putting corrections into a dataset, and saying what they changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain
from typing import NamedTuple

import numpy as np

from tp_rationale.data.class_names import is_for_test
from tp_rationale.data.labels import label_key
from tp_rationale.data.rationales import merged_spans
from tp_rationale.data.splits import text_key
from tp_rationale.errors import RationaleError
from tp_rationale.examples import NO, SPLITS, YES, Dataset, Example, Question
from tp_rationale.messages import Notify, counted, listed, quoted
from tp_rationale.review.corrections.correction import Correction, corrected, moved, unanswered
from tp_rationale.review.corrections.correction_files import PLACES_SHOWN
from tp_rationale.review.corrections.finder import Finder

_NEVER_LEARNT = ("test", "annotated")
_DISPUTES_SHOWN = 50


class Change(NamedTuple):
    """What became of one text. `old` is None for a new one."""

    split: str
    old: Example | None
    new: Example
    correction: Correction


def _latest(corrections: Sequence[Correction], notify: Notify) -> list[Correction]:
    """Drop what a person has overruled: a sitting's earlier files, and their earlier answers in other sittings."""
    found, names = [], set()
    sittings: set[tuple[str, str]] = set()
    answered: set[tuple[str, str]] = set()
    savings = defaultdict(list)
    for each in corrections:
        savings[each.saving].append(each)
    for saving in sorted(filter(None, savings), key=lambda saving: saving.time, reverse=True):
        person, lines = label_key(saving.name), savings[saving]
        if (person, saving.sitting) in sittings:
            names.add(quoted(saving.name))
            continue
        sittings.add((person, saving.sitting))
        for each in lines:
            if (person, text_key(each.text)) in answered:
                names.add(quoted(saving.name))
                each = Correction(each.text, each.place, ignore=each.ignore)
            found.append(each)
        answered |= {(person, text_key(each.text)) for each in lines if each.answers or each.lists_tags}
    if names:
        notify(f"Took the later answers of those who saved more than once: {listed(sorted(names), 20)}.")
    return savings[None] + found


def agreed(
    corrections: Sequence[Correction], questions: Sequence[Question], notify: Notify
) -> list[Correction]:
    """Make one correction of all those about a text. Where their answers differ, none of them is taken."""
    groups = defaultdict(list)
    for correction in _latest(corrections, notify):
        groups[text_key(correction.text)].append(correction)
    found, disputes, marked_otherwise = [], [], []
    for group in groups.values():
        whole = Correction(group[0].text, group[0].place, ignore=[w for each in group for w in each.ignore])
        stated, disputed = [each.stated(questions) for each in group], []
        for name in dict.fromkeys(chain(*stated, *(each.marks for each in group))):
            answers = {own[name] for own in stated if name in own}
            marks = {moved(each.marks[name], each.text, whole.text) for each in group if name in each.marks}
            if len(answers) > 1:
                disputed.append(name)
                continue
            if answers:
                whole.answers[name] = answers.pop()
            if marks:
                whole.marks[name] = merged_spans(chain(*marks)) or ()
        if disputed:
            whole.disputed = True
            views = [
                f"{', '.join(_named(name, own[name]) for name in disputed if name in own)} in {each.place}"
                for each, own in zip(group, stated, strict=True)
                if not own.keys().isdisjoint(disputed)
            ]
            disputes.append(f"  {quoted(whole.text, 60)}: {'; '.join(views)}")
        elif len({str(sorted(each.marks.items())) for each in group if each.marks}) > 1:
            marked_otherwise.append(" and ".join(each.place for each in group if each.marks))
        found.append(whole)
    if disputes:
        rest = [f"  and {len(disputes) - _DISPUTES_SHOWN:,} more"] if disputes[_DISPUTES_SHOWN:] else []
        start = (
            f"Warning: the corrections disagree on {counted(len(disputes), 'text')}. None of these answers was "
            "taken. Delete or change the wrong ones, and train again:"
        )
        notify("\n".join([start, *disputes[:_DISPUTES_SHOWN], *rest]))
    if marked_otherwise:
        notify(
            f"The corrections mark different evidence in {counted(len(marked_otherwise), 'text')}, and all of it "
            f"was taken: {listed([f'({places})' for places in marked_otherwise], PLACES_SHOWN)}."
        )
    return found


def merge(
    dataset: Dataset,
    corrections: Sequence[Correction],
    questions: Sequence[Question],
    finder: Finder,
    notify: Notify,
) -> tuple[Dataset, list[Change]]:
    """Return the dataset with one correction of each text. No text leaves its split.

    A new one joins train, unless it is among the unlabelled texts that are kept for a test.
    """
    by_name = {question.name: question for question in questions}
    splits = {name: list(getattr(dataset, name)) for name in SPLITS}
    changes, unlabelled, stray = [], [], []
    for correction in (each for each in corrections if each.answers or each.marks):
        places = finder.places.get(text_key(correction.text), [])
        places = [place for place in places if place[0] in _NEVER_LEARNT] or places
        olds = [splits[name][index] for name, index in places]
        start = olds[0] if olds else unanswered(correction.text, questions)
        answered = corrected(start, replace(correction, marks={}), by_name)
        if not olds and not correction.answers:
            unlabelled.append(correction.place)
            continue
        if idle := [n for n, spans in correction.marks.items() if spans and not _has(answered, by_name[n])]:
            stray.append(correction.place)
            correction = replace(
                correction, marks={n: s for n, s in correction.marks.items() if n not in idle}
            )
        news = [corrected(old, correction, by_name) for old in olds or [start]]
        home = "test" if dataset.classes and is_for_test(correction.text) else "train"
        if not olds:
            splits[home].append(news[0])
        for (name, index), new in zip(places, news, strict=False):
            splits[name][index] = new
        first = next((n for n, old in enumerate(olds) if _differences(old, news[n], questions)), 0)
        changes.append(
            Change(places[first][0] if olds else home, olds[first] if olds else None, news[first], correction)
        )
    if unlabelled:
        notify(
            f"Warning: left out the marks of new texts that have no label: {listed(unlabelled, PLACES_SHOWN)}."
        )
    if stray:
        notify(f"Warning: left out marks for absent tags or missing answers: {listed(stray, PLACES_SHOWN)}.")

    _teach_new_classes(splits, changes, questions)
    _fill_in_ratings(splits["train"], dataset.train, questions)
    taught = _classes(replace(dataset, train=splits["train"]).taught, questions)
    asked = (
        [q for q in questions if q in dataset.questions or (q.name, YES) in taught]
        if dataset.questions
        else []
    )
    for question in (question for question in questions if question.kind == "classes"):
        if sum(name == question.name for name, _ in taught) < 2 <= len(_classes(dataset.train, [question])):
            raise RationaleError(
                f"Training needs at least two classes, but the corrections leave one"
                f"{f' in {quoted(question.name)}' if question.name else ''}. Check their labels."
            )
    added = {text_key(change.new.text) for change in changes if change.old is None}
    rest = [text for text in dataset.unlabelled if text_key(text) not in added]
    return replace(dataset, **splits, questions=asked, unlabelled=rest), changes  # type: ignore[arg-type]


def _has(row: Example, question: Question) -> bool:
    """Tell whether a row gives an answer that there can be evidence for."""
    return row.answer(question) not in ((None, NO) if question.kind == "tag" else (None,))


def _classes(rows: Iterable[Example], questions: Sequence[Question]) -> Counter[tuple[str, str]]:
    """Count each class, and each tag that is present."""
    names = {question.name for question in questions if question.kind != "rating"}
    return Counter(
        (n, a) for row in rows for n, a in row.given().items() if n in names and isinstance(a, str)
    )


def _teach_new_classes(
    splits: dict[str, list[Example]], changes: list[Change], questions: Sequence[Question]
) -> None:
    """Move a corrected row from dev to train if train lacks its class."""
    taught = _classes(splits["train"], questions).keys()
    moving = {
        text_key(c.new.text)
        for c in changes
        if c.split == "dev" and _classes([c.new], questions).keys() - taught
    }
    if staying := [row for row in splits["dev"] if text_key(row.text) not in moving]:
        splits["train"] += [row for row in splits["dev"] if text_key(row.text) in moving]
        splits["dev"] = staying


def _fill_in_ratings(rows: list[Example], before: list[Example], questions: Sequence[Question]) -> None:
    """In data with ratings beside its labels, give each added row the mean ones of the rows that answer as it does."""
    for index, row in enumerate(rows if before and before[0].other_ratings else ()):
        if not row.other_ratings:
            alike = [
                each for each in before[:5_000] if all(each.answer(q) == row.answer(q) for q in questions)
            ]
            alike = alike or before[:5_000]
            others = tuple(np.mean([each.other_ratings for each in alike], axis=0).tolist())
            values = [each.value for each in alike if each.value is not None]
            value = float(np.mean(values)) if values and row.value is None else row.value
            rows[index] = replace(row, value=value, other_ratings=others)


def _named(name: str, answer: str | float | None) -> str:
    shown = "no answer" if answer is None else quoted(answer) if isinstance(answer, str) else f"{answer:g}"
    return f"{shown} for {quoted(name)}" if name else shown


def _differences(old: Example, new: Example, questions: Sequence[Question]) -> list[str]:
    return [
        f"from {_named('', old.answer(q))} to {_named(q.name, new.answer(q))}"
        for q in questions
        if old.answer(q) != new.answer(q)
    ]


def describe(
    changes: Sequence[Change], before: Dataset, after: Dataset, questions: Sequence[Question]
) -> list[str]:
    """Say what the corrections changed."""
    held = [change for change in changes if change.split in _NEVER_LEARNT]
    lines = [f"Corrections: {_counts([change for change in changes if change not in held], questions)}."]
    differences = Counter(each for c in changes if c.old for each in _differences(c.old, c.new, questions))
    if differences:
        lines.append(f"Relabelled: {listed([f'{n:,} {each}' for each, n in differences.most_common()], 10)}.")
    if held:
        lines.append(
            f"{counted(len(held), 'correction is of a test row', 'corrections are of test rows')} "
            f"({_counts(held, questions)}): {listed([change.correction.place for change in held], 3)}. Such rows "
            "are corrected for `evaluate`, and for both sides of `promote`, but never learnt from."
        )

    known, taught = _classes(before.taught, questions), _classes(after.taught, questions)
    tags = {question.name for question in questions if question.kind == "tag"}

    def shown(name: str, label: str) -> str:
        return quoted(name) if name in tags else _named(name, label)

    for (name, label), rows in _classes((change.new for change in changes), questions).items():
        if (name, label) not in known:
            others = [n if name in tags else c for n, c in known if n == name or {n, name} <= tags]
            close = get_close_matches(name if name in tags else label, others, 1, 0.75)
            lines.append(
                f"New {'tag' if name in tags else 'class'} {shown(name, label)}, in {counted(rows, 'row')}."
                + (" Only test rows have it, so it is not learnt." if (name, label) not in taught else "")
                + (f" Is it a slip for {quoted(close[0])}?" if close else "")
            )
    if gone := [shown(*each) for each in known if each not in taught]:
        lines.append(f"No training row is left of {listed(gone)}.")
    for question in (question for question in questions if question.kind == "rating"):
        scale = [a for row in before.train if isinstance(a := row.answer(question), float)]
        low, high = min(scale), max(scale)
        given = ((c.correction.place, c.correction.answers.get(question.name, low)) for c in changes)
        if odd := [f"{place} ({value:g})" for place, value in given if not low <= float(value) <= high]:
            lines.append(f"Warning: the data's ratings are {low:g} to {high:g}, but not so in {listed(odd)}.")
    return lines


def _counts(changes: Sequence[Change], questions: Sequence[Question]) -> str:
    counts = Counter[str]()
    for _, old, new, correction in changes:
        if correction.disputed:
            counts["partly in dispute"] += 1
        elif old is None:
            counts["added"] += 1
        elif correction.answers:
            counts["relabelled" if _differences(old, new, questions) else "confirmed"] += 1
        counts["with marks"] += any(correction.marks.values())
        lost = old and any(old.marked(q.name) and not new.marked(q.name) for q in questions)
        counts["with earlier marks removed"] += bool(lost)
    order = (
        "relabelled",
        "confirmed",
        "added",
        "partly in dispute",
        "with marks",
        "with earlier marks removed",
    )
    return (
        ", ".join(f"{counts[what]:,} {what}" for what in order if counts[what]) or "no training row changed"
    )
