"""`assets.extra/model.json`, and the checksums in it that catch a damaged model."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tp_rationale import migrations
from tp_rationale.errors import RationaleError
from tp_rationale.files import atomic_file, file_hash
from tp_rationale.store.folders import EXTRA

FORMAT_VERSION = 3
REMEDY = "Restore the folder from a copy, use an earlier version, or train again."
Metadata = dict[str, Any]


def _checksum(metadata: Metadata) -> str:
    """Return a SHA-256 of the content, whatever its layout."""
    content = {key: value for key, value in metadata.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def write_metadata(folder: Path, metadata: Metadata) -> None:
    """Write `model.json`, with a checksum of every other file in the folder, and of itself."""
    path = folder / EXTRA / "model.json"
    others = [file for file in sorted(folder.rglob("*")) if file.is_file() and file != path]
    files = {file.relative_to(folder).as_posix(): file_hash(file) for file in others}
    whole = {"format_version": FORMAT_VERSION, **metadata, "files": files}
    with atomic_file(path) as file:
        json.dump(whole | {"checksum": _checksum(whole)}, file, indent=1, allow_nan=False)


def damaged(path: Path, state: str) -> RationaleError:
    """Return the error for a model's file that is not as it was saved."""
    return RationaleError(f"The model is damaged: {path} {state}. {REMEDY}")


def read_metadata(folder: Path) -> Metadata:
    """Read `model.json` in the current format, refusing a newer one."""
    path = folder / EXTRA / "model.json"
    try:
        stored = json.loads(path.read_bytes())
        version = int(stored["format_version"])
        if version > FORMAT_VERSION:
            raise RationaleError(
                f"The model in {folder} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade tp_rationale."
            )
        if (version > 1 or "checksum" in stored) and stored["checksum"] != _checksum(stored):
            raise damaged(path, "differs from the file that was saved")
        metadata = migrations.metadata(stored)
        metadata["targets"] = stored.get("targets", metadata["targets"])  # `calibrate` adds them to format 1
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise damaged(path, "is missing or unreadable") from error
    return metadata


def verify_files(folder: Path, metadata: Metadata, names: Iterable[str]) -> None:
    """Check some of a model's files against their checksums."""
    for name in names:
        path = folder / name
        if not path.is_file() or file_hash(path) != metadata["files"].get(name):
            raise damaged(path, "differs from the file that was saved" if path.exists() else "is missing")
