"""Making a blind comparison of two models: a page for the judges, and a key that they never see."""

import random
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from tp_rationale.errors import RationaleError
from tp_rationale.files import atomic_file
from tp_rationale.inference.results import Explanation
from tp_rationale.reports.pages import template, unweighed_text

Side = Literal["left", "right"]
File = TypeVar("File", bound=BaseModel)


class Key(BaseModel):
    """Which model stood on which side."""

    study: str
    first: str
    second: str
    synthetic: bool
    first_sides: dict[str, Side]
    """For each text's number on the page, the side of the first model."""
    identical: int
    """Texts that were left out because both models marked the same words."""
    comparable_fraction: float
    """The share of the candidate texts to which both models gave the same label."""


class Sheet(BaseModel):
    """What the page saves for one judge."""

    study: str
    judge: str = Field(min_length=1)
    answers: dict[str, Literal["left", "equal", "right"]]


def read_key(path: Path) -> Key:
    """Read the key that `study make` wrote."""
    return _read(path, Key, "Give --key the .key.json file that `study make` wrote beside the page.")


def read_sheet(path: Path) -> Sheet:
    """Read the answers that a judge saved."""
    return _read(path, Sheet, "Give the files that the judges saved with the page's Save answers button.")


def _read(path: Path, kind: type[File], remedy: str) -> File:
    try:
        return kind.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except OSError as error:
        raise RationaleError(f"Cannot read {path}: {error.strerror or error}. {remedy}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        cause = ": ".join([*map(str, problem["loc"]), problem["msg"]])
        raise RationaleError(f"{path} is not in the expected form ({cause}). {remedy}") from error


@dataclass(frozen=True)
class Study:
    """The judges' page and its key."""

    page: str
    key: Key

    def save(self, page_path: Path) -> Path:
        """Write the page and, beside it, the key. Return the key's path."""
        key_path = new_key_path(page_path)
        with atomic_file(key_path) as key_file, atomic_file(page_path) as page_file:
            key_file.write(self.key.model_dump_json(indent=1) + "\n")
            page_file.write(self.page)
        return key_path


def new_key_path(page_path: Path) -> Path:
    """Return where the key of this page goes, unless an earlier study's key is there."""
    key_path = page_path.parent / f"{page_path.stem}.key.json"
    if key_path.exists():
        raise RationaleError(
            f"{key_path} already exists, and answers to its study cannot be scored without it. "
            "Choose another --output, or delete that file."
        )
    return key_path


def sample_texts(texts: Iterable[str], count: int, seed: int | None = None) -> list[str]:
    """Draw up to `count` texts evenly from a stream of any length, and drop the repeats among them."""
    generator = random.Random(seed)
    sample: list[str] = []
    for seen, text in enumerate(texts):
        if seen < count:
            sample.append(text)
        elif (place := generator.randrange(seen + 1)) < count:
            sample[place] = text
    return list(dict.fromkeys(sample))


def make_study(
    first: Sequence[Explanation], second: Sequence[Explanation], count: int = 100, seed: int | None = None
) -> Study:
    """Pair two models' explanations of the same texts, in random order and on random sides.

    Only texts that get the same label from both are used, so that judges compare rationales and not
    predictions, and only if the rationales differ. Of several targets, one is drawn for each text.
    Whoever knows the seed can work out the sides; without one they cannot be guessed.
    """
    if [each.text for each in first] != [each.text for each in second]:
        raise RationaleError("Both models must explain the same texts. Give them in the same order.")
    generator = random.Random(seed)
    comparable = [found for pair in zip(first, second, strict=True) if (found := _comparable(*pair))]
    if not comparable:
        raise RationaleError(
            f"None of the {len(first)} texts gets the same label from both models, with spans to judge. "
            "Choose two models of one task, and texts that they can read."
        )
    differing = [[pair for pair in each if _marked(pair[1]) != _marked(pair[2])] for each in comparable]
    if not (pairs := [generator.choice(each) if len(each) > 1 else each[0] for each in differing if each]):
        raise RationaleError(
            "Wherever the models give one label, they mark the same words, so there is nothing to judge. "
            "Choose other models, or other texts."
        )
    chosen = generator.sample(pairs, min(count, len(pairs)))
    both: list[Side] = ["left", "right"]
    generator.shuffle(both)
    sides = (both * len(chosen))[: len(chosen)]  # balanced, so that a taste for one side cancels out
    generator.shuffle(sides)
    key = Key(
        study=uuid.uuid4().hex,
        first=first[0].model,
        second=second[0].model,
        synthetic=first[0].synthetic or second[0].synthetic,
        first_sides={str(number): side for number, side in enumerate(sides, start=1)},
        identical=len(comparable) - len(pairs),
        comparable_fraction=len(comparable) / len(first),
    )
    shown = [
        _shown(name, *(pair if side == "left" else pair[::-1]))
        for (name, *pair), side in zip(chosen, sides, strict=True)
    ]
    return Study(template("study.html").render(study=key.study, synthetic=key.synthetic, pairs=shown), key)


def _comparable(one: Explanation, other: Explanation) -> list[tuple[str, Explanation, Explanation]]:
    """Return the targets that both answer alike, and from spans: an answer from absence has none to judge."""
    if not one.status == other.status == "ok":
        return []
    ours, theirs = one.parts, other.parts
    return [
        (name, each, rival)
        for name, each in ours.items()
        if (rival := theirs.get(name)) and each.evidence and rival.evidence and each.label == rival.label
    ]


def _marked(explanation: Explanation) -> set[int]:
    """Return the places of the marked characters. A judge sees no weight, and a space between marks is no matter."""
    places = (place for span in explanation.evidence for place in range(span.start, span.end))
    return {place for place in places if not explanation.text[place].isspace()}


def _shown(target: str, left: Explanation, right: Explanation) -> dict[str, object]:
    """Return all that the template gets of a pair: no model's name, and no confidence that hints at one."""
    answer = left.label
    if left.value is not None and right.value is not None:
        answer = f"a rating of about {(left.value + right.value) / 2:.2f}"
    answer = f"{target} = {answer}" if target else answer
    return {"answer": answer, "left": unweighed_text(left), "right": unweighed_text(right)}
