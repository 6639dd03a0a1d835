"""Where caches live, and writing files so that a failure leaves nothing half-written.

Arrays are stored as NumPy's `.npz` without pickles, so reading them runs no code.
"""

import hashlib
import os
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from tp_rationale.errors import RationaleError

if TYPE_CHECKING:
    import numpy as np

_MOST_LINKS = 40


class CannotWrite(RationaleError):
    """The disk is full, or the place is not the user's to write to."""


def cache_folder() -> Path:
    """Return the folder for downloads: `$TP_RATIONALE_CACHE`, or else one in the user's cache."""
    if chosen := os.environ.get("TP_RATIONALE_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tp_rationale"


def file_hash(path: Path) -> str:
    """Return a file's SHA-256, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write at `path` into a message for the user."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CannotWrite(
            f"Cannot write {path}: {error.strerror or error}. "
            "Free some space, or choose a place that you may write to."
        ) from error


def _descriptor(path: Path) -> int | None:
    """Return the number of the open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def is_stream(path: Path) -> bool:
    """Tell whether this is a device, a pipe or a file that the shell has opened. None can be replaced."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


@contextmanager
def atomic_file(path: str | Path, mode: str = "w", encoding: str = "utf-8") -> Iterator[IO[Any]]:
    """Open a file that replaces `path` only once the block has ended well."""
    path = Path(path)
    options: dict[str, Any] = {} if "b" in mode else {"encoding": encoding, "newline": ""}
    with writing(path):
        if is_stream(path):
            number = _descriptor(path)  # opening it again by name would empty the file behind it
            with (
                path.open(mode, **options)
                if number is None
                else os.fdopen(os.dup(number), mode, **options) as stream
            ):
                yield stream
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name[:100]}.{uuid.uuid4().hex[:8]}.part")
        try:
            with draft.open(mode, **options) as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


Arrays = dict[str, "np.ndarray"]
_COUNT_OFFSET = -12


def write_arrays(path: Path, arrays: Arrays) -> None:
    """Write arrays, whole or not at all."""
    import numpy as np

    with atomic_file(path, "wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path, remedy: str) -> Arrays:
    """Read arrays. The archive's checksums catch damage."""
    import numpy as np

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


def under(prefix: str, arrays: dict[str, Any]) -> dict[str, Any]:
    """Return the arrays whose names start with `prefix`, without it."""
    return {key.removeprefix(prefix): values for key, values in arrays.items() if key.startswith(prefix)}
