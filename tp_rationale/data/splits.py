"""Setting rows aside for dev and test. Copies of a text, and the rows of a group, stay together."""

import random
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import groupby

from tp_rationale.data.cells import read_times
from tp_rationale.data.labelled import Labelled
from tp_rationale.data.labels import label_key
from tp_rationale.errors import RationaleError
from tp_rationale.examples import Example
from tp_rationale.messages import Notify, listed, quoted

Keys = Callable[[Sequence[str]], Iterable[Hashable]]
"""Gives each text a key that its copies share."""
Unit = list[int]
"""The indices of rows that go to the same split."""
Trait = tuple[str, str | int | None]
"""A question's name with a class, or with the quantile of a rating."""

_VALUE_STRATA = 5


def text_key(text: str) -> str:
    """Return what copies of a text share, whatever their case and spacing."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def text_keys(texts: Sequence[str]) -> list[str]:
    """Stand in for the model's own keys, which need TensorFlow."""
    return list(map(text_key, texts))


def split(
    rows: Labelled, fractions: dict[str, float], seed: int, notify: Notify, keys: Keys = text_keys
) -> dict[str, list[Example]]:
    """Return `train` and each split named in `fractions`, in the source's order. Train keeps every class."""
    units = _units(rows, keys)
    if rows.times:
        held = _by_time(rows, units, fractions, notify)
    else:
        random.Random(seed).shuffle(units)
        held = _stratified(_traits(rows), units, fractions)
    if not all(held.values()):
        kept_together = "times" if rows.times else "groups" if rows.groups else "texts"
        raise RationaleError(
            f"{rows.name} has too few different {kept_together} to set some aside for "
            f"{' and '.join(fractions)} "
            "and still train on every class. Add rows, or give those splits as --dev and --test."
        )
    places = {index: name for name, indices in held.items() for index in indices}
    splits: dict[str, list[Example]] = {name: [] for name in ("train", *fractions)}
    for index, example in enumerate(rows.examples):
        splits[places.get(index, "train")].append(example)
    return splits


def groups_of(rows: Labelled) -> dict[str, str]:
    """Return the group of each text that has one. Groups that share a text count as one."""
    groups = {}
    for unit in _units(rows) if rows.groups else ():
        if name := max(label_key(rows.groups[index]) for index in unit):
            groups.update({rows.examples[index].text: name for index in unit})
    return {text: label_key(group) for text, group in rows.unlabelled_groups.items() if group} | groups


def _units(rows: Labelled, same: Keys = text_keys) -> list[Unit]:
    """Join rows that share a text or a group, by union-find."""
    parents = list(range(len(rows.examples)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for keys in (map(str, same([example.text for example in rows.examples])), map(label_key, rows.groups)):
        first: dict[str, int] = {}
        for index, key in enumerate(keys):
            if key:
                parents[root(index)] = root(first.setdefault(key, index))
    units = defaultdict(list)
    for index in range(len(parents)):
        units[root(index)].append(index)
    return list(units.values())


def _traits(rows: Labelled) -> list[list[Trait]]:
    """Return each row's classes, present tags and quantiles."""
    ratings = {
        q.name: sorted(a for e in rows.examples if isinstance(a := e.answer(q), float))
        for q in rows.questions
        if q.kind == "rating"
    }

    def trait(name: str, answer: str | float) -> Trait:
        if isinstance(answer, str):
            return name, answer
        return name, bisect_left(ratings[name], answer) * _VALUE_STRATA // len(ratings[name])

    return [
        [trait(name, answer) for name, answer in example.given().items()] or [("", None)]
        for example in rows.examples
    ]


def _stratified(traits: list[list[Trait]], units: list[Unit], fractions: dict[str, float]) -> dict[str, Unit]:
    """Spread each stratum evenly. A row's stratum is its rarest trait, which chance would spread worst."""
    in_train = Counter(trait for row in traits for trait in row)
    strata = [min(row, key=lambda trait: (in_train[trait], trait[0])) for row in traits]
    totals = Counter(strata)
    free = {number: Counter(strata[index] for index in unit) for number, unit in enumerate(units)}
    held: dict[str, Unit] = {name: [] for name in fractions}

    def traits_of(number: int) -> Counter[Trait]:
        return Counter(trait for index in units[number] for trait in traits[index])

    def can_spare(number: int) -> bool:
        return all(in_train[trait] > count for trait, count in traits_of(number).items())

    def take(number: int, name: str) -> None:
        in_train.subtract(traits_of(number))
        del free[number]
        held[name] += units[number]

    # What rounding leaves over goes to the next class, so that many small classes still fill a split.
    owed = 0.0
    for name, fraction in fractions.items():
        needed = {}
        for stratum, total in totals.items():
            needed[stratum] = min(round(total * fraction + owed), in_train[stratum] - 1)
            owed += total * fraction - needed[stratum]
        for number, counts in list(free.items()):
            # A unit is taken if that lowers the squared distance from the wanted counts.
            if sum(count * (2 * needed[s] - count) for s, count in counts.items()) > 0 and can_spare(number):
                take(number, name)
                for stratum, count in counts.items():
                    needed[stratum] -= count
        if not held[name] and (spare := [number for number in free if can_spare(number)]):
            take(min(spare, key=lambda number: len(units[number])), name)
    return held


def _by_time(
    rows: Labelled, units: list[Unit], fractions: dict[str, float], notify: Notify
) -> dict[str, Unit]:
    """Give test the newest rows and dev those before. A unit's time is that of its first row."""
    times = read_times(rows.times, rows.name)
    timed = sorted((min(times[index] for index in unit), unit) for unit in units)
    moments = [[unit for _, unit in same] for _, same in groupby(timed, key=lambda pair: pair[0])]
    later: dict[str, list[Unit]] = {name: [] for name in fractions}
    for position, name in reversed(list(enumerate(fractions))):
        size = 0
        while len(moments) > position + 1 and size < max(round(fractions[name] * len(times)), 1):
            moment = moments.pop()
            later[name] += moment
            size += sum(map(len, moment))

    def classes(unit: Unit) -> set[tuple[str, str]]:
        return {(name, a) for i in unit for name, a in rows.examples[i].given().items() if isinstance(a, str)}

    seen = classes([index for moment in moments for unit in moment for index in unit])
    held: dict[str, Unit] = {name: [] for name in fractions}
    late: set[tuple[str, str]] = set()
    for name in fractions:
        for unit in reversed(later[name]):
            if new := classes(unit) - seen:
                seen |= new
                late |= new
            else:
                held[name] += unit
    if late:
        shown = listed(sorted(quoted(f"{name}: {label}" if name else label) for name, label in late))
        notify(
            f"Some classes occur only in the newest rows, so the first row of each went to train: {shown}."
        )
    return held
