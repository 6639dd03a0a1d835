"""Reading word vectors in the text formats of GloVe and word2vec."""

import gzip
import re
import zlib
from collections.abc import Container
from pathlib import Path

import numpy as np

from tp_rationale.errors import RationaleError
from tp_rationale.text.characters import fold

COMMON_WORDS = 100_000
"""How many words from the top of a file are kept although the corpus lacks them."""
_LONGEST_LINE = 1_000_000
_NUMBER = re.compile(r"-?\d+\.\d+(e-?\d+)?")


def read_vector_file(path: Path, wanted: Container[bytes]) -> tuple[list[bytes], np.ndarray]:
    """Return the file's commonest words and those in `wanted`, folded, with their vectors."""
    vectors: dict[bytes, np.ndarray] = {}
    size = number = 0
    try:
        with path.open("rb") as raw:
            opener = gzip.open if raw.read(2) == b"\x1f\x8b" else open
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
                fields = [field for field in line.strip("\r\n").replace("\t", " ").split(" ") if field]
                if not fields or (number == 1 and len(fields) == 2 and all(map(str.isdigit, fields))):
                    continue
                size = size or len(fields) - 1
                if not 0 < size < len(fields) or len(line) == _LONGEST_LINE:
                    raise ValueError("the wrong number of values")
                spelling = fields[:-size]  # a few GloVe words hold spaces
                if len(spelling) > 1 and _NUMBER.fullmatch(spelling[-1]):
                    raise ValueError("too many values")
                word = fold(" ".join(spelling)).encode()
                if word.startswith(b"##"):  # no text has such a word, and it would pass for a word piece
                    continue
                if word not in vectors and (number <= COMMON_WORDS or word in wanted):
                    values = np.array(fields[-size:], np.float64)
                    if not (np.abs(values) < 1e6).all():
                        raise ValueError("a value that is out of range")
                    vectors[word] = values.astype(np.float32)
    except (OSError, EOFError, zlib.error) as error:
        raise RationaleError(f"Cannot read the vectors in {path}: {error}. Check the file.") from error
    except ValueError as error:
        raise RationaleError(
            f"Line {number} of {path} is not a word followed by {size or 'some'} numbers. "
            "Give vectors in the text format of GloVe or word2vec; binary files are not read."
        ) from error
    if not vectors:
        raise RationaleError(f"{path} holds no vectors. Give a GloVe or word2vec text file.")
    return list(vectors), np.stack(list(vectors.values()))
