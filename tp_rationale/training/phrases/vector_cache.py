"""An encoder's vectors of the phrases that it has read. They are kept with the rows, so each is encoded once."""

import contextlib
import uuid
from pathlib import Path

import numpy as np

from tp_rationale.encoders.subwords import hashed
from tp_rationale.errors import RationaleError
from tp_rationale.files import read_arrays, write_arrays, writing
from tp_rationale.text.corpus import Corpus


def phrase_keys(phrases: Corpus) -> np.ndarray:
    """Return a key for each phrase as it was typed."""
    return hashed(phrases.as_typed()).numpy()


class VectorCache:
    """Files that are only ever added, so that a killed training keeps what it had encoded."""

    def __init__(self, folder: Path | None, writes: bool = False) -> None:
        self.folder, self.writes = folder, writes

    def fill(self, keys: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Put the stored vectors of some sorted `keys` into `vectors`, and return the places of the others."""
        missing = np.ones(len(keys), bool)
        for path in sorted(self.folder.glob("*.npz")) if self.folder else ():
            with contextlib.suppress(RationaleError):  # a damaged file costs only its time
                stored = read_arrays(path, "")
                _, ours, theirs = np.intersect1d(keys, stored["keys"], return_indices=True)
                vectors[ours], missing[ours] = stored["vectors"][theirs], False
        return np.flatnonzero(missing)

    def add(self, keys: np.ndarray, vectors: np.ndarray) -> None:
        """Store some more."""
        if self.folder and self.writes:
            with writing(self.folder):
                self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            write_arrays(self.folder / f"{uuid.uuid4().hex[:12]}.npz", {"keys": keys, "vectors": vectors})
