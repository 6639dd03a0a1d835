"""Finding the data of a preset: in the folder given, `$TP_RATIONALE_DATA`, or the download cache."""

import os
import re
from pathlib import Path

from tp_rationale.data.streams import as_path, kind_of, numbered_lines, open_bytes
from tp_rationale.datasets import beer, sample, semeval
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Dataset, Example
from tp_rationale.files import cache_folder, writing
from tp_rationale.messages import Notify, printable
from tp_rationale.settings.data_settings import DataSettings

SEMEVAL_REMEDY = (
    "Get the full release of SemEval-2010 Task 8 (SemEval2010_task8_all_data.zip, CC BY 3.0) from the "
    "SemEval-2 site (semeval2.fbk.eu), unpack it, and pass its folder as --data-dir."
)


def load_preset(
    settings: DataSettings, data_dir: str | Path | None, download: bool, notify: Notify
) -> Dataset:
    """Read a preset's files, or make the synthetic sample where there are no beer files at all."""
    reader = semeval if settings.dataset == "semeval" else beer
    own_folder = "beer-multi" if settings.dataset == "beer" else settings.dataset
    if data_dir is not None:
        folder = as_path(data_dir)
        if not folder.is_dir():
            raise RationaleError(
                f"--data-dir {printable(folder)} is not a folder. "
                f"Give the folder that holds {_needed(settings)}."
            )
        if files := reader.find_files(folder, settings) or reader.find_files(folder / own_folder, settings):
            return reader.load(files, settings)
        raise _lacking(folder, settings)

    root = os.environ.get("TP_RATIONALE_DATA")
    shared = as_path(root) / own_folder if root else None
    if shared and (files := reader.find_files(shared, settings)):
        return reader.load(files, settings)
    cache = cache_folder() / ("semeval" if reader is semeval else "beer")
    if download:
        if reader is semeval:
            raise UsageError(f"--download fetches only the beer reviews. {SEMEVAL_REMEDY}")
        annotations = [beer.ANNOTATIONS] if settings.dataset != "beer-single" else []
        fetch_beer(beer.original_names(settings) + annotations, cache, notify)
    if files := reader.find_files(cache, settings):
        return reader.load(files, settings)
    if shared and shared.is_dir() and any(shared.iterdir()):
        raise _lacking(shared, settings)
    if reader is semeval:
        raise RationaleError(f"The SemEval data is not on this machine. {SEMEVAL_REMEDY}")
    return sample.beer_sample(settings)


def _needed(settings: DataSettings) -> str:
    if settings.dataset == "semeval":
        return " and ".join(semeval.FILES)
    cut = f"{', '.join(beer.CUT_FILES)}, or else " if settings.dataset == "beer-single" else ""
    return cut + " and ".join(beer.original_names(settings))


def _lacking(folder: Path, settings: DataSettings) -> RationaleError:
    remedy = (
        SEMEVAL_REMEDY
        if settings.dataset == "semeval"
        else "Give the folder that holds them as --data-dir, or leave that out and use --download."
    )
    return RationaleError(
        f"{printable(folder)} lacks the files of {settings.dataset}: {_needed(settings)}. {remedy}"
    )


def read_preset_file(path: Path, settings: DataSettings) -> list[Example] | None:
    """Read a file that is in the preset's own format. Return None for any other."""
    if settings.dataset == "table" or not kind_of(path)[1]:
        return None
    with open_bytes(path) as (head, _):
        first = head.decode("utf-8-sig", "replace").lstrip().partition("\n")[0]
    if settings.dataset == "semeval":
        is_keyed = semeval.SENTENCE_LINE.match(first) and first.count("\t") == 1
        return semeval.read_keyed(path) if is_keyed else None
    aspect = beer.aspect_of(settings)
    if first.startswith("{") and all(re.search(rf'"{key}"\s*:\s*\[', first) for key in ("x", "y", aspect)):
        return (
            beer.read_all_annotations(path)
            if settings.dataset == "beer"
            else beer.read_annotations(path, aspect)
        )
    if not beer.REVIEW_LINE.match(first):
        return None
    reviews = beer.read_reviews(path, aspect)
    if settings.dataset == "beer-single":
        reviews = beer.cut_to_appearance(reviews)
    elif settings.dataset == "beer":
        reviews = list(map(beer.on_all_aspects, reviews))
    if not reviews:
        raise RationaleError(
            f"{printable(path)} has no review that {settings.dataset} can use. Give another file."
        )
    return reviews


BEER_URL = "https://people.csail.mit.edu/taolei/beer/"
TERMS = (
    "The beer reviews come from BeerAdvocate (McAuley, Leskovec and Jurafsky 2012), which asked for the full "
    "set to be withdrawn. Lei, Barzilay and Jaakkola (2016) offer these subsets for research only."
)
SHA256 = {
    "reviews.aspect0.heldout.txt.gz": "c1cdef0b9e3b08eceb4dd57d87787b6523b3ddae39da9f9977a32f5c288393dd",
    "reviews.aspect1.heldout.txt.gz": "d5dd1d719f80a7637316ebe41e75bb2993557f25e7ccbad5b772d5b6be4e23c4",
    "reviews.aspect2.heldout.txt.gz": "8170d0c5b2804e9ed703e9541ff86319a92bb4e69c60e7c780b2e76f732f1c10",
    "annotations.json": "bb7bc1746bd133ce96be4bd46c2d6eaf265ef4a93b9dee3daf363e7c378a13b0",
}
TIMEOUT_SECONDS = 30


def fetch_beer(names: list[str], folder: Path, notify: Notify) -> None:
    """Download the named files that the folder lacks. Each appears whole and checked, or not at all."""
    notify(TERMS)
    base = os.environ.get("TP_RATIONALE_BEER_URL") or BEER_URL
    for name in names:
        if not (folder / name).is_file():
            url = f"{base.rstrip('/')}/{name}"
            notify(f"Downloading {printable(url)} to {printable(folder)}")
            with writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
                _fetch(url, folder / name)


def _fetch(url: str, path: Path) -> None:
    import pooch
    import requests

    def download(url: str, draft: str, _: object) -> None:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, draft, None)
        if path.name not in SHA256:  # no checksum is known for the training files, so gzip's own must do
            with Path(draft).open("rb") as stream:
                packed = stream.read(2) == b"\x1f\x8b"
            if not packed or not sum(1 for _ in numbered_lines(draft)):
                raise ValueError("not a gzip file of reviews")

    remedy = "Try again, or fetch the files yourself and pass their folder as --data-dir."
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel("ERROR")
    try:
        pooch.retrieve(url, SHA256.get(path.name), path.name, path.parent, downloader=download)
    except requests.RequestException as error:
        answer = error.response
        cause = "the connection failed or broke off" if answer is None else f"HTTP {answer.status_code}"
        raise RationaleError(f"Cannot download {printable(url)}: {cause}. {remedy}") from error
    except (ValueError, RationaleError) as error:
        raise RationaleError(
            f"The download of {printable(url)} failed its checksum, so it was not kept. {remedy}"
        ) from error
    finally:
        logger.setLevel(level)
