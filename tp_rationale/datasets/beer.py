"""The BeerAdvocate reviews of Lei et al. (2016), whole or cut to their appearance section."""

import json
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from tp_rationale.data.streams import name_of, numbered_lines
from tp_rationale.datasets.holdout import take_dev
from tp_rationale.errors import RationaleError
from tp_rationale.examples import Dataset, Example, Question
from tp_rationale.settings.data_settings import DataSettings

ASPECTS = ("appearance", "aroma", "palate")
QUESTIONS = tuple(Question(name, "classes") for name in ASPECTS)
ANNOTATIONS = "annotations.json"
CUT_FILES = ("train.tsv", "dev.tsv", "test.tsv")
REVIEW_LINE = re.compile(r"(?:[01](?:\.\d+)?[ \t]){4}[01](?:\.\d+)?\t")
MOST_DEV_ROWS = 2_000

_NO_ANNOTATIONS = f"There is no {ANNOTATIONS}, so rationales will not be scored against people's."
_SECTION_NAMES = (
    "a appearance aroma d drinkability m mf mouthfeel nose notes o overall presentation s smell t taste"
)
_APPEARANCE = re.compile(r"(?<!\S)(?:a|appearance) :(?!\S)")
_SECTION = re.compile(rf" (?:{_SECTION_NAMES.replace(' ', '|')}|\)) :(?!\S)")


def aspect_of(settings: DataSettings) -> int:
    """Return the number that the files give to the task's aspect."""
    return ASPECTS.index(settings.aspect) if settings.dataset == "beer-multi" else 0


def rated(text: str, ratings: list[float], aspect: int) -> Example:
    """Make an example of a review, which is positive if its aspect is rated above 0.6."""
    return Example(
        text,
        _verdict(ratings[aspect]),
        ratings[aspect],
        other_ratings=(*ratings[:aspect], *ratings[aspect + 1 :]),
    )


def _verdict(rating: float) -> str:
    return "positive" if rating > 0.6 else "negative"


def on_all_aspects(review: Example, asked: Collection[str] = ASPECTS) -> Example:
    """Turn a review that is rated on the first aspect into one that answers those `asked`."""
    ratings = (review.value or 0.0, *review.other_ratings)
    answers = {name: _verdict(ratings[n]) if name in asked else None for n, name in enumerate(ASPECTS)}
    return Example(review.text, answers=answers, other_ratings=ratings)


def read_reviews(path: str | Path, aspect: int) -> list[Example]:
    """Read Lei's format: five ratings, a tab, and the review's tokens."""
    reviews = []
    for number, line in numbered_lines(path):
        if not (ratings := REVIEW_LINE.match(line)):
            raise RationaleError(
                f"{name_of(path)}, line {number}: expected five ratings from 0 to 1, a tab and a review. "
                "Use the file as Lei et al. published it."
            )
        text = " ".join(line[ratings.end() :].split())
        if text:
            reviews.append(rated(text, [float(rating) for rating in ratings[0].split()], aspect))
    return reviews


def cut_to_appearance(reviews: list[Example]) -> list[Example]:
    """Keep each review from `a :` or `appearance :` up to the next section, if it has both ends."""
    sections = []
    for review in reviews:
        if (start := _APPEARANCE.search(review.text)) and (end := _SECTION.search(review.text, start.end())):
            sections.append(replace(review, text=review.text[start.start() : end.start()]))
    return sections


def read_cut(path: str | Path) -> list[Example]:
    """Read a file that is already cut: `label`, a tab, `text`."""
    sections = []
    for number, line in numbered_lines(path):
        label, _, text = line.partition("\t")
        if label in ("negative", "positive") and text:
            sections.append(Example(text, label))
        elif (label, text) != ("label", "text"):
            raise RationaleError(
                f"{name_of(path)}, line {number}: expected 'negative' or 'positive', a tab and a text. "
                "To train on other data, give its file in place of the preset."
            )
    if not sections:
        raise RationaleError(f"{name_of(path)} has no rows. Copy it again.")
    return sections


def read_annotations(path: str | Path, aspect: int) -> list[Example]:
    """Read the annotated reviews, turning the aspect's token spans into offsets."""
    reviews = []
    for number, line in numbered_lines(path):
        try:
            record = json.loads(line)
            tokens = record["x"]
            review = rated(" ".join(tokens), [float(rating) for rating in record["y"]], aspect)
            starts = [0, *accumulate(len(token) + 1 for token in tokens)]
            spans = [(starts[a], starts[min(b, len(tokens))] - 1) for a, b in record[str(aspect)] if a < b]
        except (ValueError, LookupError, TypeError, RecursionError, OverflowError) as error:
            raise RationaleError(
                f"{name_of(path)}, line {number}: expected a JSON object with tokens in 'x', ratings in 'y' "
                f"and spans in '{aspect}'. Use the file as Lei et al. published it."
            ) from error
        reviews.append(replace(review, rationale=tuple(sorted(spans)) or None))
    return reviews


def read_all_annotations(path: str | Path) -> list[Example]:
    """Read the annotated reviews with the marks of all three aspects."""
    reviews = []
    for same in zip(*(read_annotations(path, aspect) for aspect in range(len(ASPECTS))), strict=True):
        marks = {
            name: review.rationale for name, review in zip(ASPECTS, same, strict=True) if review.rationale
        }
        reviews.append(replace(on_all_aspects(same[0]), marks=marks or None))
    return reviews


def original_names(settings: DataSettings) -> list[str]:
    """Return the names of the task's training and held-out files, as published."""
    aspects = range(len(ASPECTS)) if settings.dataset == "beer" else [aspect_of(settings)]
    return [f"reviews.aspect{aspect}.{part}.txt.gz" for aspect in aspects for part in ("train", "heldout")]


def find_files(folder: Path, settings: DataSettings) -> list[Path] | None:
    """Return the three cut files or the originals, if the folder has all of either."""
    for names in (([*CUT_FILES] if settings.dataset == "beer-single" else []), original_names(settings)):
        choices = [
            (folder / name, folder / name.removesuffix(".gz"), folder / f"{name}.gz") for name in names
        ]
        found = [next((path for path in paths if path.is_file()), None) for paths in choices]
        if found and all(found):
            return [path for path in found if path]
    return None


def load(files: list[Path], settings: DataSettings) -> Dataset:
    """Read the files that `find_files` found."""
    if settings.dataset == "beer":
        return _load_aspects(files, settings)
    if len(files) == len(CUT_FILES):
        if settings.task == "regression":
            raise RationaleError(
                "Regression needs ratings, and the cut beer files have only labels. "
                "Point --data-dir at Lei et al.'s original files."
            )
        train, dev, test = (read_cut(path) for path in files)
        return Dataset(train, dev, test, origin="beer reviews, appearance sections")
    aspect = aspect_of(settings)
    train, test = (read_reviews(path, aspect) for path in files)
    if settings.dataset == "beer-single":
        train, test = cut_to_appearance(train), cut_to_appearance(test)
    if not test:
        raise RationaleError(f"{name_of(files[1])} has no usable reviews. Copy or download it again.")
    if settings.dataset == "beer-single":
        return Dataset(
            *take_dev(train, settings.split_seed), test, origin="beer reviews, appearance sections"
        )

    annotations = files[0].with_name(ANNOTATIONS)
    annotated = read_annotations(annotations, aspect) if annotations.is_file() else []
    unseen = {review.text for review in annotated}
    train = [review for review in train if review.text not in unseen]
    dataset = Dataset(
        *take_dev(train, settings.split_seed, MOST_DEV_ROWS),
        test,
        annotated,
        f"beer reviews, {settings.aspect}",
    )
    dataset.notices += [_NO_ANNOTATIONS] if not annotated else []
    return dataset


def _load_aspects(files: list[Path], settings: DataSettings) -> Dataset:
    """Pool the three aspects' files. No review that any aspect is scored on is trained on."""
    held_out: dict[str, Example] = {}
    asked = defaultdict(set)
    for name, path in zip(ASPECTS, files[1::2], strict=True):
        for review in read_reviews(path, 0):
            held_out.setdefault(review.text, review)
            asked[review.text].add(name)
        if not any(name in names for names in asked.values()):
            raise RationaleError(f"{name_of(path)} has no usable reviews. Copy or download it again.")
    annotations = files[0].with_name(ANNOTATIONS)
    annotated = read_all_annotations(annotations) if annotations.is_file() else []
    unseen = {*held_out, *(review.text for review in annotated)}
    pooled: dict[str, Example] = {}
    for path in files[::2]:
        for review in read_reviews(path, 0):
            if review.text not in unseen and review.text not in pooled:
                pooled[review.text] = on_all_aspects(review)
    return Dataset(
        *take_dev(list(pooled.values()), settings.split_seed, MOST_DEV_ROWS),
        [on_all_aspects(review, asked[text]) for text, review in held_out.items()],
        annotated,
        "beer reviews, three aspects",
        notices=([_NO_ANNOTATIONS] if not annotated else []),
        questions=list(QUESTIONS),
    )
