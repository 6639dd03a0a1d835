"""A model's base folder. TF Serving sees the numbered folders directly in it, and nothing else.

<base>/<number>/             served versions; the highest is current
<base>/candidates/<number>/  trained, and waiting for `promote`
<base>/withdrawn/<number>/   rolled back
<base>/unfinished/<run>/     checkpoints
<base>.rows/                 the rows, for their owner alone
"""

import errno
import os
from pathlib import Path

from tp_rationale.errors import RationaleError
from tp_rationale.files import writing

SAVED_MODELS = Path("saved_models")
CANDIDATES, WITHDRAWN = "candidates", "withdrawn"
EXTRA, PROMOTED = "assets.extra", "promoted"


def versions(folder: Path) -> list[Path]:
    """Return the numbered folders in a folder, lowest first."""
    found = [
        path for path in folder.glob("*") if path.name.isascii() and path.name.isdigit() and path.is_dir()
    ]
    return sorted(found, key=lambda path: int(path.name))


def newest(base: Path) -> list[Path]:
    """Return the served version and the newest candidate, or those of them that there are."""
    return versions(base)[-1:] + versions(base / CANDIDATES)[-1:]


def is_version(folder: Path) -> bool:
    """Say whether a folder is one model, sound or damaged, and not a base folder."""
    return (folder / "saved_model.pb").exists() or (folder / EXTRA).exists()


def base_of(version: Path) -> Path:
    """Return the base folder of a version, served or not."""
    home = version.resolve().parent
    return home.parent if home.name in (CANDIDATES, WITHDRAWN) else home


def last_promoted(candidates: Path) -> int:
    """Return the highest number that a promoted candidate had. It has superseded those before it."""
    return max((int(path.suffix[1:]) for path in candidates.glob(f"{PROMOTED}.[0-9]*")), default=0)


def locate(path: str | Path) -> Path:
    """Return the folder that a path means. A bare name may stand for one in `saved_models/`."""
    return SAVED_MODELS / path if not Path(path).exists() and (SAVED_MODELS / path).is_dir() else Path(path)


def find_model(path: str | Path | None) -> Path:
    """Return the version that a path means. With none, return the newest in `saved_models/`."""
    if path is None:
        current = [found[-1] for base in SAVED_MODELS.glob("*") if (found := versions(base))]
        if not current:
            raise RationaleError(
                f"There is no model in {SAVED_MODELS}/ yet. Train one first, for example with "
                "`train beer-single`, or point --model at one."
            )
        return max(current, key=lambda version: version.stat().st_mtime_ns)
    path = locate(path)
    if is_version(path):
        return path
    if found := versions(path):
        return found[-1]
    if waiting := versions(path / CANDIDATES):
        raise RationaleError(f"{path} has only candidates. Promote one, or give --model {waiting[-1]}.")
    raise RationaleError(f"There is no model in {path}. Give a folder that `train` made, or train one first.")


def _flush(*paths: Path) -> None:
    for path in paths if os.name == "posix" else []:
        handle = os.open(path, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def publish(model: Path, folder: Path) -> Path:
    """Rename a whole model to the next free number in `folder`. No number is used twice."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        _flush(*model.rglob("*"), model)
        os.utime(model)
        number = max((int(path.name) for path in versions(folder) + versions(folder / WITHDRAWN)), default=0)
        number = max(number, last_promoted(folder))
        while True:
            number += 1
            try:
                version = model.rename(folder / str(number))
                _flush(folder)  # the checkpoints are deleted next, so a power cut must not undo the rename
                return version
            except OSError as error:  # another training took the number first
                if error.errno not in (errno.EEXIST, errno.ENOTEMPTY, errno.ENOTDIR):
                    raise


def roll_back(base: Path) -> Path:
    """Move the current version to `withdrawn/`, and return the one that is served in its place."""
    served = versions(base)
    if len(served) < 2:
        raise RationaleError(
            f"{base} has no earlier version to go back to. Give a base folder with two or more."
        )
    with writing(base):
        (base / WITHDRAWN).mkdir(exist_ok=True)
        served[-1].rename(base / WITHDRAWN / served[-1].name)
    return served[-2]
