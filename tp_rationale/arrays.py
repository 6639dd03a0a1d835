"""Named arrays on disk. The format is NumPy's `.npz` without pickles, so reading one runs no code."""

import os
import zipfile
import zlib
from pathlib import Path

import numpy as np

from tp_rationale.errors import RationaleError
from tp_rationale.files import atomic_file

Arrays = dict[str, np.ndarray]
_COUNT_OFFSET = -12


def write_arrays(path: Path, arrays: Arrays) -> None:
    """Write arrays, whole or not at all."""
    with atomic_file(path, "wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path, remedy: str) -> Arrays:
    """Read arrays. The archive's checksums catch damage."""
    try:
        with path.open("rb") as stream, zipfile.ZipFile(stream) as archive:
            # No checksum covers the list of members, so it is compared with the count that ends the file.
            stream.seek(_COUNT_OFFSET, os.SEEK_END)
            if int.from_bytes(stream.read(2), "little") != len(archive.namelist()) or archive.testzip():
                raise zipfile.BadZipFile
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise RationaleError(f"{path} is damaged or unreadable. {remedy}") from error


def under(prefix: str, arrays: Arrays) -> Arrays:
    """Return the arrays whose names start with `prefix`, without it."""
    return {key.removeprefix(prefix): values for key, values in arrays.items() if key.startswith(prefix)}
