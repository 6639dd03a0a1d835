"""SemEval-2010 Task 8 (Hendrickx et al. 2010), read from the release's own files."""

import re
from pathlib import Path

from tp_rationale.data.streams import name_of, numbered_lines
from tp_rationale.datasets.holdout import take_dev
from tp_rationale.errors import RationaleError
from tp_rationale.examples import Dataset, Example
from tp_rationale.settings.data_settings import DataSettings

FILES = ("TRAIN_FILE.TXT", "TEST_FILE_FULL.TXT")
SENTENCE_LINE = re.compile(r'\d+\t"(.*<e[12]>.*)"\s*$')
RELATION_LINE = re.compile(r"(Other|[A-Za-z-]+\(e[12],e[12]\))\s*$")


def read_keyed(path: str | Path) -> list[Example]:
    """Read records of a numbered, quoted sentence, its relation, and a comment."""
    examples = []
    lines = numbered_lines(path)
    for number, line in lines:
        if line.startswith("Comment"):
            continue
        sentence = SENTENCE_LINE.match(line)
        relation = RELATION_LINE.match(next(lines, (0, ""))[1])
        if not sentence or not relation:
            raise RationaleError(
                f"{name_of(path)}, line {number}: expected a number, a tab and a quoted sentence, with its "
                f"relation on the next line. Use {' or '.join(FILES)} as released."
            )
        examples.append(Example(sentence[1], relation[1]))
    if not examples:
        raise RationaleError(f"{name_of(path)} has no sentences. Copy it from the release again.")
    return examples


def find_files(folder: Path, settings: DataSettings) -> list[Path] | None:
    """Return the training and the keyed test file, at any depth under the folder."""
    found = {path.name.upper(): path for path in sorted(folder.rglob("*.[tT][xX][tT]"), reverse=True)}
    return [found[name] for name in FILES] if all(name in found for name in FILES) else None


def load(files: list[Path], settings: DataSettings) -> Dataset:
    """Read the files that `find_files` found."""
    train, test = (read_keyed(path) for path in files)
    return Dataset(*take_dev(train, settings.split_seed), test, origin="SemEval-2010 Task 8")
