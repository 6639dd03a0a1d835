"""What is worth knowing about labelled texts before training on them."""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from typing import Any

from tp_rationale.data.answers import are_several
from tp_rationale.data.cells import as_number
from tp_rationale.data.labelled import Labelled, has_entities
from tp_rationale.data.splits import text_key
from tp_rationale.examples import YES, Example, Question
from tp_rationale.messages import counted, listed, printable, quoted
from tp_rationale.settings.data_settings import DataSettings

FEW_ROWS = 200
RARE_CLASS_ROWS = 10
SKEW = 5
LONG_TEXT_WORDS = 2_000
_SCANNED_ROWS = 200
_DELIMITER = re.compile("[,;|\t]")


def describe(rows: Labelled) -> dict[str, Any]:
    """Return the counts that `check` reports. Words are counted by whitespace."""
    examples = rows.examples
    copies: dict[str | int, list[int]] = defaultdict(list)  # a text that is all ignored is no copy
    for index, example in enumerate(examples):
        copies[text_key(example.text) or index].append(index)
    conflicts = [same for same in copies.values() if len(same) > 1 and _disagree(rows, same)]
    facts = {
        "labels": {},
        "duplicates": len(examples) - len(copies),
        "conflicts": len(conflicts),
        "conflict_examples": [text_key(examples[same[0]].text)[:80] for same in conflicts[:3]],
        "conflicting_rows": [_conflict(rows, same) for same in conflicts],
        "words": _spread([len(example.text.split()) for example in examples]),
        "characters": _spread([len(example.text) for example in examples]),
        "labels_in_texts": labels_in_texts(examples),
        "rationales": sum(bool(example.rationale or example.marks) for example in examples),
    }
    if not are_several(rows.questions):
        return facts | _answers_to(rows.questions[0], examples)
    tags = Counter({question.name: 0 for question in rows.questions if question.kind == "tag"})
    tags.update(
        name for e in examples for name, answer in e.given().items() if answer == YES and name in tags
    )
    targets = {
        q.name: {
            "kind": q.kind,
            **_answers_to(q, examples),
            "missing": sum(e.answer(q) is None for e in examples),
        }
        for q in rows.questions
        if q.kind != "tag"
    }
    return facts | {"labels": _largest_first(tags), "targets": targets}


def _answers_to(question: Question, examples: list[Example]) -> dict[str, Any]:
    answers = [answer for example in examples if (answer := example.answer(question)) is not None]
    if question.kind == "rating":
        return {"values": _spread(answers or [None])}
    return {"labels": _largest_first(Counter(map(str, answers)))}


def _largest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _disagree(rows: Labelled, same: list[int]) -> bool:
    return any(len({rows.examples[i].answer(q) for i in same} - {None}) > 1 for q in rows.questions)


def _conflict(rows: Labelled, same: list[int]) -> dict[str, Any]:
    def entry(index: int) -> dict[str, Any]:
        unit, _, number = rows.places[index].partition(" ")
        given = dict(rows.examples[index].given())
        answer = {"targets": given} if are_several(rows.questions) else {"label": given.popitem()[1]}
        return {unit: number if unit == "file" else int(number), **answer}

    return {"text": rows.examples[same[0]].text, "rows": [entry(index) for index in same]}


def warnings_about(rows: Labelled, facts: dict[str, Any], settings: DataSettings) -> list[str]:
    """Put into words what in `describe`'s counts may harm a model or flatter its scores."""
    examples = rows.examples
    if are_several(rows.questions):
        warnings = _rare("tags", facts["labels"])
        for name, target in facts["targets"].items():
            warnings += [
                f"In {quoted(name)}: {warning}" for warning in _class_warnings(target.get("labels", {}))
            ]
    else:
        warnings = _class_warnings(facts["labels"])
    if len(examples) < FEW_ROWS:
        warnings.append(f"With only {counted(len(examples), 'row')}, the model and its scores will be rough.")
    if facts["duplicates"]:
        warnings.append(
            f"Duplicates: {counted(facts['duplicates'], 'row')} with the text of an earlier row. "
            "A split made here keeps copies together."
        )
    if facts["conflicts"]:
        shown = ", ".join(
            f"{quoted(c['text'])} ({listed([printable('{} {}'.format(*next(iter(r.items())))) for r in c['rows']])})"
            for c in facts["conflicting_rows"][:3]
        )
        warnings.append(
            f"Conflicting labels on {counted(facts['conflicts'], 'text')}, such as {shown}. "
            "`check --format json` lists them all."
        )
    if facts["words"]["max"] > LONG_TEXT_WORDS:
        warnings.append(
            f"The longest text has {facts['words']['max']:,} words, and the median is "
            f"{facts['words']['median']:,}. "
            "Long texts slow training, and may be cut."
        )
    if not (settings.ignore or settings.ignore_pattern):  # or it is for the tokenizer to say what is left
        warnings += leak_warnings(facts["labels_in_texts"])
    if joined := [example.text for example in examples if _holds_rows(example.text, facts["labels"])]:
        warnings.append(
            f"Rows seem to have run together in {counted(len(joined), 'text')}, such as {quoted(joined[0])}. "
            "Look for a quote that opens a text and is not closed in the same row."
        )
    if settings.task == "classification" and all(has_entities(example.text) for example in examples[:20]):
        warnings.append("The texts mark entities with <e1> and <e2>. To use them, add --set task=relation.")
    return warnings


def leak_warnings(shares: dict[str, float]) -> list[str]:
    """Put into words what `labels_in_texts` finds."""
    shown = listed([f"{quoted(label)} ({share:.0%})" for label, share in shares.items()])
    return (
        [
            f"Label names appear in most of their own class's texts: {shown}. If they were added with the "
            "labels, remove them or use --ignore, or the model will select nothing else."
        ]
        if shares
        else []
    )


def ignoring_warnings(touched: list[tuple[str, int]], left: list[str]) -> list[str]:
    """Warn of phrases and patterns that touch no text, and of texts of which nothing is `left`."""
    warnings = []
    if idle := [quoted(entry, 60) for entry, count in touched if not count]:
        warnings.append(
            f"No text has {listed(idle, 20)} to ignore. Check the spelling and the shell's quotes: "
            "--ignore takes whole words, and --ignore-pattern a regular expression in which case counts."
        )
    if empty := sum(not text.strip() for text in left):
        warnings.append(
            f"All of {counted(empty, 'text')} is ignored, and such a text gets no answer. "
            "If that is not meant, ignore less."
        )
    return warnings


def overlaps(splits: dict[str, list[Example]]) -> list[str]:
    """Warn of texts that a later split shares with an earlier one."""
    warnings = []
    earlier: dict[str, set[str]] = {}
    for name, examples in splits.items():
        keys = [text_key(example.text) for example in examples]
        for other, seen in earlier.items():
            if shared := sum(key in seen for key in keys):
                warnings.append(
                    f"Overlap between splits: {shared:,} of the {counted(len(keys), 'text')} in {name} "
                    "also in "
                    f"{other}, which flatters the scores."
                )
        earlier[name] = set(keys) - {""}
    return warnings


def _holds_rows(text: str, labels: dict[str, int]) -> bool:
    """Tell whether every line break in a text has a label and a delimiter beside it, as between two rows."""
    lines = [_DELIMITER.split(line.rstrip("\r")) for line in text.split("\n")] if "\n" in text else []
    return bool(lines) and all(
        (len(before) > 1 and before[-1] in labels) or (len(after) > 1 and after[0] in labels)
        for before, after in pairwise(lines)
    )


def _spread(numbers: list[Any]) -> dict[str, Any]:
    numbers = sorted(numbers)
    middle, high = numbers[len(numbers) // 2], numbers[int(len(numbers) * 0.95)]
    return {"min": numbers[0], "median": middle, "p95": high, "max": numbers[-1]}


def _class_warnings(counts: dict[str, int]) -> list[str]:
    if len(counts) < 2:
        return [
            f"Every row has the label {quoted(label)}, and training needs two classes." for label in counts
        ]
    warnings = []
    largest, *_, smallest = counts
    if counts[largest] > SKEW * counts[smallest]:
        warnings.append(
            f"The classes are imbalanced: {quoted(largest)} has {counted(counts[largest], 'row')} and "
            f"{quoted(smallest)} has {counts[smallest]:,}. Judge by macro-F1, not by accuracy alone."
        )
    warnings += _rare("classes", counts)
    alike = defaultdict(list)
    for label in counts:
        alike[re.sub(r"(?<=[^\W\d])[\s_-]+(?=\w)|[.,;:!'\"]+$|^['\"]+", "", label.casefold())].append(
            quoted(label)
        )
    if twins := [" and ".join(labels) for labels in alike.values() if len(labels) > 1]:
        warnings.append(
            f"Labels that differ only in punctuation are kept apart: {listed(twins)}. "
            "Spell them alike if they are one."
        )
    if len(counts) > 20 and all(as_number(label) is not None for label in counts):
        warnings.append(
            "The labels are many different numbers. If they are ratings, use --set task=regression."
        )
    return warnings


def _rare(what: str, counts: dict[str, int]) -> list[str]:
    rare = [f"{quoted(label)} ({n})" for label, n in reversed(counts.items()) if n < RARE_CLASS_ROWS]
    return (
        [f"Rare {what}, with under {RARE_CLASS_ROWS} rows: {listed(rare)}. Add rows, or merge them."]
        if rare
        else []
    )


def labels_in_texts(examples: list[Example]) -> dict[str, float]:
    """Return the labels that most of their own texts spell out and few others do, with the first share."""
    texts: dict[str, list[Example]] = defaultdict(list)
    for example in examples:
        if example.label is not None and len(texts[example.label]) < _SCANNED_ROWS:
            texts[example.label].append(example)
    spread = examples[:: len(examples) // _SCANNED_ROWS + 1]
    found = {}
    for label, own in texts.items():
        name = r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]+", label[:100].casefold())))
        pattern = re.compile(rf"(?<![a-z0-9]){name}(?![a-z0-9])")
        share = _share(pattern, own)
        if (
            len(own) >= 5
            and share > 0.5
            and _share(pattern, [e for e in spread if e.label != label]) < share / 2
        ):
            found[label] = round(share, 3)
    return found


def _share(pattern: re.Pattern[str], examples: list[Example]) -> float:
    return sum(bool(pattern.search(example.text.casefold())) for example in examples) / max(len(examples), 1)
