"""Named arrays on disk. The format is NumPy's `.npz` without pickles, so reading one runs no code."""

import zipfile
from pathlib import Path

import numpy as np

from tp_rationale.errors import RationaleError
from tp_rationale.files import atomic_file

Arrays = dict[str, np.ndarray]


def write_arrays(path: Path, arrays: Arrays) -> None:
    """Write arrays, whole or not at all."""
    with atomic_file(path, "wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path, remedy: str) -> Arrays:
    """Read arrays. The archive's checksums catch damage."""
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
            return {name: file[name] for name in file.files}
    except (OSError, ValueError, EOFError, TypeError, NotImplementedError, zipfile.BadZipFile) as error:
        raise RationaleError(f"{path} is damaged or unreadable. {remedy}") from error


def under(prefix: str, arrays: Arrays) -> Arrays:
    """Return the arrays whose names start with `prefix`, without it."""
    return {key.removeprefix(prefix): values for key, values in arrays.items() if key.startswith(prefix)}
