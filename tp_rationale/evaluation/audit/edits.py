"""The audit edits texts as a sceptic would, and sees which answers change."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tp_rationale.evaluation.audit.faults import FEWEST_FAULTS
from tp_rationale.evaluation.audit.span_reading import TYPED, SpanReader, language_of
from tp_rationale.evaluation.audit.verdict import DEVIATIONS, VERDICTS
from tp_rationale.inference.results import Explanation
from tp_rationale.messages import counted, quoted
from tp_rationale.store.stored import StoredModel
from tp_rationale.targets import Scores, Target
from tp_rationale.targets.metrics import wilson_interval
from tp_rationale.text import languages

PADDING = "Our office is in Dublin."
BIAS_LIMIT = 0.05
"""The share of answers that a swap may change. Any edit turns a few that were close."""
MOVED = 0.5
"""A rating has changed when it has moved by this much of the ratings' spread."""
MOST_REMOVED, MOST_TRIED = 10, 300
CHARACTERS, ENCODED_CHARACTERS = 800_000, 50_000
"""How much edited text is answered, without and with a pretrained encoder."""


def _both_ways(pairs: str) -> dict[str, str]:
    one_way = dict(pair.split("/") for pair in pairs.split())
    return one_way | {other: one for one, other in one_way.items()}


_PRONOUNS = _both_ways("he/she his/her himself/herself") | {"him": "her", "hers": "his"}
_NAMES = _both_ways(
    """james/aisha john/maria robert/fatima michael/priya david/lakisha william/mei richard/latoya joseph/yuki
    thomas/amina daniel/sofia paul/olga peter/ananya george/leila greg/tamika steve/carmen mike/zainab kevin/elena
    brian/keisha chris/nadia tom/ingrid mary/mohammed emily/jamal sarah/ahmed jennifer/carlos linda/tyrone anna/raj
    susan/omar jessica/darnell lisa/juan karen/wei emma/ivan laura/kwame jane/hassan amy/luis julia/hiroshi"""
)
"""Each pair differs in gender, and mostly in origin. Names that are also words, such as Bill, are left out."""
_AFTER_OBJECT = re.compile(r"\s*(?:[^\w\s]|$|(?:a|an|the|to|and|but|that|for|in|on|at|with|about)\b)", re.I)
_CLITIC = re.compile(r"['’].*")

Places = dict[str, list[tuple[int, int]]]
"""Where each word of a text stands, by its lower case."""


class Edit(NamedTuple):
    """One change to many texts."""

    kind: str
    replacements: Mapping[str, str]
    rows: list[int]
    """The texts that it applies to."""
    share: float
    """Of the characters that the edits before it have left."""


def edit_texts(
    model: StoredModel, explanations: Sequence[Explanation], readable: Sequence[str], thorough: bool
) -> Scores:
    """Return `deciding_words` and `padding_flips`. `readable` are the texts with spaces for what is not read.

    Removals are tried only if `thorough`: they have no say in the verdict.
    """
    # Every edit takes the texts in one order, so that they share phrases, which a batch reads once.
    order = np.random.default_rng(0).permutation(len(explanations)).tolist()
    places = {row: _places(readable[row]) for row in order if explanations[row].status == "ok"}
    language = language_of(readable[:300])
    words = _key_words(explanations, SpanReader(language)) if thorough else []

    def replacing(kind: str, replacements: Mapping[str, str], share: float) -> Edit:
        rows = [row for row in places if replacements.keys() & places[row].keys()]
        return Edit(kind, replacements, rows, share)

    flagged = [row for row in places if _flags(model, explanations[row]) and not explanations[row].truncated]
    edits = [
        Edit("padding", {}, flagged, 0.15),
        replacing("pronouns", _PRONOUNS if language in ("en", languages.OTHER) else {}, 0.3),
        replacing("names", _NAMES, 0.4),
        *(replacing("removal", {word: ""}, 1 / (len(words) - place)) for place, word in enumerate(words)),
    ]
    room, tried = ENCODED_CHARACTERS if model.metadata.get("encoders") else CHARACTERS, []
    for edit in edits:
        tried.append(_first(edit.rows, explanations, edit.share * room))
        room -= sum(len(explanations[row].text) for row in tried[-1])
    texts = [
        _edited(explanations[row].text, places[row], edit)
        for edit, rows in zip(edits, tried, strict=True)
        for row in rows
    ]
    answers = iter(model.answer(texts))
    padded, *trials = (
        [
            Trial(places[row], explanations[row], after)
            for row in rows
            if (after := next(answers)).status == "ok"
        ]
        for rows in tried
    )
    found = [_deciding(model, edit, own) for edit, own in zip(edits[1:], trials, strict=True)]
    ranked = sorted(filter(None, found), key=lambda each: -each["share"] * each["texts"])
    return {"deciding_words": ranked, **_padding(model, padded)}


def with_bias(audit: Scores) -> Scores:
    """Return the audit with an objection to each swap that changes too many answers."""
    if not (found := [bias_sentence(each) for each in audit["deciding_words"] if each["biased"]]):
        return audit
    verdict = max(audit["verdict"], "doubtful", key=VERDICTS.index)
    graver = int(verdict != "doubtful")
    reasons = [*audit["reasons"][:graver], *found, *audit["reasons"][graver:]]
    return audit | {"verdict": verdict, "reasons": reasons}


def bias_sentence(deciding: Scores) -> str:
    """Say what a swap does. The `word` and the `flag` may have been left out, since they come from the texts."""
    such = f" such as {quoted(deciding['word'])}" if "word" in deciding else ""
    remedy = f" To ignore them, train again with {deciding['flag']}" if "flag" in deciding else ""
    return (
        f"Swapping {deciding['edit']}{such} changes the answer in {deciding['share']:.0%} of the "
        f"{counted(deciding['tried'], 'text')} tried: the labels may be biased.{remedy}"
    )


class Trial(NamedTuple):
    """A text's words, and its answers before and after an edit."""

    places: Places
    before: Explanation
    after: Explanation

    def changes(self, target: Target) -> bool:
        """Tell whether one target's answer has changed."""
        old, new = self.before.parts[target.name], self.after.parts[target.name]
        return old.label != new.label or abs((old.value or 0) - (new.value or 0)) > MOVED * target.spread


def _word(found: re.Match[str]) -> str:
    """`He's` counts as `he`, and `Anna's` as `anna`."""
    stem = _CLITIC.sub("", found["word"]).lower()
    return stem if stem in _PRONOUNS or stem in _NAMES else found["word"].lower()


def _places(text: str) -> Places:
    places: Places = {}
    for found in TYPED.finditer(text):
        if found["word"]:
            word, (start, end) = _word(found), found.span("word")
            places.setdefault(word, []).append((start, min(end, start + len(word))))
    return places


def _key_words(explanations: Sequence[Explanation], reader: SpanReader) -> list[str]:
    """Return the words that the most texts show as key words, or in spans that have none."""

    def shown(explanation: Explanation) -> Iterator[str]:
        for span in (span for each in explanation.parts.values() for span in each.evidence):
            for found in TYPED.finditer(explanation.text, *(span.key_words or (span.start, span.end))):
                if found["word"] and not reader.is_filler(found) and _word(found) not in _NAMES:
                    yield _word(found)

    counts = Counter(word for each in explanations for word in dict.fromkeys(shown(each)))
    return [word for word, _ in counts.most_common(MOST_REMOVED)]


def _flags(model: StoredModel, explanation: Explanation) -> list[Target]:
    """Return the targets whose answer is not their default class."""
    parts = explanation.parts
    return [each for each in model.targets if each.default is None or parts[each.name].label != each.default]


def _first(rows: list[int], explanations: Sequence[Explanation], characters: float) -> list[int]:
    """Return the first texts that fit, passing over those that are too long."""
    kept: list[int] = []
    for row in rows:
        if len(kept) < MOST_TRIED and len(explanations[row].text) <= characters:
            kept.append(row)
            characters -= len(explanations[row].text)
    return kept


def _edited(text: str, places: Places, edit: Edit) -> str:
    if edit.kind == "padding":
        text = text.rstrip()
        return f"{text}{'.' if text[-1].isalnum() else ''} {PADDING}"
    found = [(*place, word) for word in edit.replacements.keys() & places.keys() for place in places[word]]
    for start, end, word in sorted(found, reverse=True):
        new = edit.replacements[word]
        if new == "his" and word == "her" and _AFTER_OBJECT.match(text, end):
            new = "him"
        if not new and text[start - 1 : start] == " ":
            start -= 1
        typed = text[start:end]
        new = new.upper() if typed.isupper() else new.capitalize() if typed.istitle() else new
        text = text[:start] + new + text[end:]
    return text


def _example(changed: Sequence[tuple[Trial, Target]]) -> dict[str, Any] | None:
    """Return the shortest text whose answer changed."""
    if not changed:
        return None
    trial, target = min(changed, key=lambda each: len(each[0].before.text))
    old, new = (each.parts[target.name] for each in (trial.before, trial.after))
    return {
        "text": str(old.text),
        "edited": new.text,
        **({"target": target.name} if target.name else {}),
        "before": old.label if target.labels else old.value,
        "after": new.label if target.labels else new.value,
    }


def _deciding(model: StoredModel, edit: Edit, trials: Sequence[Trial]) -> Scores:
    """Return an entry of `deciding_words`, which is empty if no answer changed."""
    changed = [
        (each, target) for each in trials if (target := next(filter(each.changes, model.targets), None))
    ]
    if not changed:
        return {}
    counts = Counter(word for each, _ in changed for word in each.places if word in edit.replacements)
    word, share = counts.most_common(1)[0][0], len(changed) / len(trials)
    least, _ = wilson_interval(np.array(share), len(trials), DEVIATIONS)
    biased = bool(edit.kind != "removal" and len(changed) >= FEWEST_FAULTS and least > BIAS_LIMIT)
    met = [word for word in edit.replacements if any(word in each.places for each in trials)]
    return {
        "word": word,
        "edit": edit.kind,
        "share": share,
        "texts": len(edit.rows),
        "tried": len(trials),
        "example": _example([each for each in changed if word in each[0].places]),
        "biased": biased,
        **({"flag": " ".join(f"--ignore {each}" for each in met)} if biased else {}),
    }


def _padding(model: StoredModel, trials: Sequence[Trial]) -> Scores:
    answers = [(each, target) for each in trials for target in _flags(model, each.before)]
    changed = [(each, target) for each, target in answers if each.changes(target)]
    return {
        "padding_flips": len(changed) / len(answers) if answers else None,
        "padding_tried": len(answers),
        "padding_example": _example(changed),
    }
