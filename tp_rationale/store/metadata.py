"""`assets.extra/model.json`, and the checksums in it that catch a damaged model."""

import json
from pathlib import Path
from typing import Any

from tp_rationale.errors import RationaleError
from tp_rationale.files import atomic_file, file_hash
from tp_rationale.store.folders import EXTRA

FORMAT_VERSION = 1
REMEDY = "Restore the folder from a copy, use an earlier version, or train again."
Metadata = dict[str, Any]
_SHAPE = {"labels": list, "fingerprint": str, "synthetic": bool} | dict.fromkeys(
    ("config", "files", "data", "rating", "calibration", "scores"), dict
)


def write_metadata(folder: Path, metadata: Metadata) -> None:
    """Write `model.json`, with a checksum of every file that is in the folder."""
    files = {
        path.relative_to(folder).as_posix(): file_hash(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    with atomic_file(folder / EXTRA / "model.json") as file:
        json.dump(
            {"format_version": FORMAT_VERSION, **metadata, "files": files}, file, indent=1, allow_nan=False
        )


def read_metadata(folder: Path) -> Metadata:
    """Read `model.json`, refusing a newer format."""
    path = folder / EXTRA / "model.json"
    try:
        metadata = json.loads(path.read_bytes())
        version = int(metadata["format_version"])
        if version > FORMAT_VERSION:
            raise RationaleError(
                f"The model in {folder} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade tp_rationale."
            )
        if not all(isinstance(metadata[key], kind) for key, kind in _SHAPE.items()):
            raise TypeError
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise RationaleError(f"The model is damaged: {path} is missing or unreadable. {REMEDY}") from error
    return metadata


def verify_files(folder: Path, metadata: Metadata, serving: bool) -> None:
    """Check the files of the serving graph, or else those that only evaluation reads."""
    for name, expected in metadata["files"].items():
        if name.startswith(EXTRA) == serving or name == "fingerprint.pb":
            continue
        path = folder / name
        if not path.is_file() or file_hash(path) != expected:
            state = "differs from the file that was saved" if path.exists() else "is missing"
            raise RationaleError(f"The model is damaged: {path} {state}. {REMEDY}")
